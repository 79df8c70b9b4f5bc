// Kills a worker after it claims a schedule occurrence and before it starts the run's workflow.
// That interval lasts milliseconds, so a deferred trigger blocks the claim's COMMIT until the worker is killed.
import { SCHEDULE_PREFIX } from "../../workflows/contracts.ts";
import type { Clients } from "./clients.ts";
import type { Cluster } from "./cluster.ts";

const LOCK_KEY = 1;

/** The trigger has no effect unless `killDuringClaim` holds the advisory lock. */
export async function installClaimTrigger({ pool }: Clients, portfolioId: string): Promise<void> {
  await pool.query(`
    create function block_claim() returns trigger language plpgsql as
      $$ begin perform pg_advisory_xact_lock_shared(${LOCK_KEY}); return null; end $$;
    create constraint trigger block_claim after insert on slots deferrable initially deferred for each row
      when (new.portfolio_id = '${portfolioId}' and new.run_id is not null) execute function block_claim()`);
}

/**
 * Calls `advanceClock`, which must make an occurrence of `portfolioId` due. Returns false if no worker was killed,
 * because the occurrence was skipped or a kill of Postgres released the lock.
 */
export async function killDuringClaim(
  cluster: Cluster,
  { pool, waitUntil, triggerSchedule }: Clients,
  portfolioId: string,
  advanceClock: () => Date,
): Promise<boolean> {
  const lockHolder = await waitUntil("a Postgres connection", () => pool.connect());
  try {
    await lockHolder.query(`select pg_advisory_lock(${LOCK_KEY})`).catch(() => undefined);
    const simulatedTime = advanceClock();
    await triggerSchedule(SCHEDULE_PREFIX + portfolioId);
    const { workerName } = await waitUntil(`the claim of an occurrence of ${portfolioId}`, async () => {
      const { rows } = await pool.query(
        `select application_name as "workerName" from pg_locks join pg_stat_activity using (pid)
           where locktype = 'advisory' and classid = 0 and objid = ${LOCK_KEY} and not granted
         union all select null from schedules where portfolio_id = $1 and due_at > $2`,
        [portfolioId, simulatedTime],
      );
      return rows[0];
    });
    if (workerName === null) return false;
    await cluster.kill(workerName);
    // If this query succeeds, the lock was held at the time of the kill.
    return await lockHolder.query("select 1").then(
      () => true,
      () => false,
    );
  } finally {
    // Closing the connection releases the lock, and Postgres completes the killed worker's COMMIT.
    lockHolder.release(true);
  }
}
