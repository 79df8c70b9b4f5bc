// A rate limiter that all processes share through Postgres.
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "drizzle-orm";
import type { Db } from "./database.ts";

/**
 * Returns a function that waits for the next permitted request to `service`. Requests are spaced evenly across all
 * processes that share the database.
 */
export function createRateLimiter(
  db: Db,
  service: string,
  { requests, perMs }: { requests: number; perMs: number },
): () => Promise<void> {
  const requestInterval = sql`make_interval(secs => ${perMs / requests / 1_000})`;
  return async () => {
    const { rows } = await db.execute<{ wait_ms: string }>(sql`
      insert into service_turns values (${service}, clock_timestamp())
      on conflict (service) do update set last_turn_at = greatest(service_turns.last_turn_at + ${requestInterval}, clock_timestamp())
      returning extract(epoch from last_turn_at - clock_timestamp()) * 1000 as wait_ms`);
    await sleep(Math.max(0, Number(rows[0]?.wait_ms)));
  };
}
