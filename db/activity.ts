// Queries for model calls by day, recent failures and the names in spending reports.
import { sql } from "drizzle-orm";
import type { JobKind } from "../domain/core/job.ts";
import type { Db } from "./database.ts";

export const ACTIVITY_DAYS = 30;
const WINDOW_START = sql`now() - make_interval(days => ${ACTIVITY_DAYS})`;

const RECENT_CALL_COUNT = 10;
const MAX_LISTED_FAILURES = 200;

/**
 * A request that the application ended says nothing about its model. A call has no latency if its run stopped before it
 * settled, and a cancellation aborts a streamed call.
 */
const IS_INTERRUPTED = sql`(status in ('failed', 'lost') and (latency_ms is null or (
  coalesce(error, '') ~* 'abort|cancel' and scope in (select id from jobs where jobs.status = 'cancelled'))))`;
/** An answer is unusable if it was still invalid after a repair turn. Then the answer under repair was unusable too. */
const IS_FAILED = sql`(case when status = 'answered' then is_unusable or (deliberation_id, step, part) in (
    select deliberation_id, step, case part when 'repair' then 'answer' else 'search' end
    from model_calls where is_unusable and started_at > ${WINDOW_START})
  else status <> 'reserved' and not ${IS_INTERRUPTED} end)`;

export type DailyCallStatistics = {
  date: string;
  model: string;
  role: string;
  calls: number;
  failed: number;
  costUsd: string;
  meanLatencyMs: number | null;
};

export async function listCallsByDay(db: Db): Promise<DailyCallStatistics[]> {
  const { rows } = await db.execute<DailyCallStatistics>(sql`
    select (started_at at time zone 'UTC')::date::text as date, model, role, count(*)::int as calls,
      count(*) filter (where ${IS_FAILED})::int as failed,
      trim_scale(sum(cost_usd))::text as "costUsd", avg(latency_ms)::int as "meanLatencyMs"
    from model_calls where started_at > ${WINDOW_START} group by 1, 2, 3 order by 1, 2, 3`);
  return rows;
}

/** Lists every UTC date from the first call of the period through today, including the dates without a call. */
export async function listActivityDates(db: Db): Promise<string[]> {
  const { rows } = await db.execute<{ date: string }>(sql`
    select day::date::text as date from generate_series(
      (select date_trunc('day', min(started_at) at time zone 'UTC') from model_calls where started_at > ${WINDOW_START}),
      now() at time zone 'UTC', interval '1 day') as day order by 1`);
  return rows.map(({ date }) => date);
}

export type RecentOutcomes = {
  model: string;
  callCount: number;
  failedCount: number;
  hasLatestFailed: boolean;
  latestError: string;
};

/** Summarizes each model's last `RECENT_CALL_COUNT` finished calls of the past 24 hours. */
export async function listRecentOutcomes(db: Db): Promise<RecentOutcomes[]> {
  const { rows } = await db.execute<RecentOutcomes>(sql`
    select model, count(*)::int as "callCount", count(*) filter (where is_failed)::int as "failedCount",
      bool_or(is_failed and recency = 1) as "hasLatestFailed",
      coalesce((array_agg(error order by recency) filter (where is_failed))[1], 'Its answer was unusable.') as "latestError"
    from (
      select model, error, ${IS_FAILED} as is_failed, row_number() over (partition by model order by id desc) as recency
      from model_calls where started_at > now() - interval '1 day' and status <> 'reserved' and not ${IS_INTERRUPTED}
    ) as calls where recency <= ${RECENT_CALL_COUNT} group by model order by model`);
  return rows;
}

/** Lists the months that have a paid model call, newest first. */
export async function listSpendingMonths(db: Db): Promise<string[]> {
  const { rows } = await db.execute<{ month: string }>(
    sql`select scope as month from spending where scope ~ '^[0-9]{4}-[0-9]{2}$' order by 1 desc`,
  );
  return rows.map(({ month }) => month);
}

/** Maps the id of each portfolio, including an archived one, to its persona's name. */
export async function listPortfolioNames(db: Db): Promise<Map<string, string>> {
  const { rows } = await db.execute<{ id: string; name: string }>(sql`
    select id, persona ->> 'name' as name
    from portfolios join persona_versions on portfolio_id = id and version = persona_version`);
  return new Map(rows.map(({ id, name }) => [id, name]));
}

export type BilledJob = { id: string; kind: JobKind; date: string };

export async function listBilledJobs(db: Db, month: string): Promise<BilledJob[]> {
  const { rows } = await db.execute<BilledJob>(sql`
    select id, kind, (started_at at time zone 'UTC')::date::text as date
    from jobs where id in (select scope from model_calls where month = ${month})`);
  return rows;
}

export type RunFailure = { runId: string; portfolioId: string; status: string; reason: string; at: string };

export async function listRecentFailures(db: Db): Promise<RunFailure[]> {
  const { rows } = await db.execute<RunFailure>(sql`
    select id as "runId", portfolio_id as "portfolioId", status, reason, to_json(started_at) as at
    from runs where status in ('failed', 'capped') and started_at > ${WINDOW_START} order by started_at desc limit ${MAX_LISTED_FAILURES}`);
  return rows;
}
