// Counts rows by state for the Prometheus metrics.
import { sql } from "drizzle-orm";
import type { Db } from "./database.ts";

/** Counts rows by kind and state. The counts come from the database, so they include all workers. */
export async function countRowsByState(db: Db): Promise<{ kind: string; state: string; count: number }[]> {
  const { rows } = await db.execute<{ kind: string; state: string; count: string }>(sql`
    select 'runs' as kind, status as state, count(*) as count from runs group by 2
    union all select 'proposals', status, count(*) from proposals where run_id is not null group by 2
    union all select 'orders', status, count(*) from orders group by 2
    union all select 'backtests', status, count(*) from jobs where kind = 'backtest' group by 2
    union all select 'slots', coalesce(outcome, runs.status), count(*) from slots left join runs on runs.id = run_id group by 2
    union all select 'schedules', case when paused_because is not null then 'paused'
      when due_at < now() - interval '5 minutes' then 'overdue' else 'on' end, count(*) from schedules group by 2
    union all select 'alerts', case when settled_at is null then 'unsent'
      when error is null then 'delivered' else 'failed' end, count(*) from alerts group by 2`);
  return rows.map((row) => ({ ...row, count: Number(row.count) }));
}
