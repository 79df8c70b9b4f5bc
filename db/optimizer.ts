// Stores the optimizer's experiments.
import { asc, eq, sql } from "drizzle-orm";
import type { Case } from "../domain/filings/cases.ts";
import { compareScores, type Comparison } from "../domain/optimizer/experiment.ts";
import type { Experiment } from "../domain/optimizer/optimization.ts";
import type { Db } from "./database.ts";
import { loadScores } from "./filings/scores.ts";
import { experiments } from "./schema/optimizer.ts";

export async function listExperiments(db: Db, jobId: string): Promise<Experiment[]> {
  const rows = await db.select().from(experiments).where(eq(experiments.jobId, jobId)).orderBy(asc(experiments.number));
  return rows.map(({ experiment }) => experiment);
}

/** Inserts or updates `experiment`. A stored experiment is updated only while its status is `running`. */
export async function saveExperiment(db: Db, jobId: string, experiment: Experiment): Promise<void> {
  await db
    .insert(experiments)
    .values({ jobId, number: experiment.number, experiment })
    .onConflictDoUpdate({
      target: [experiments.jobId, experiments.number],
      set: { experiment },
      setWhere: sql`experiments.experiment ->> 'status' = 'running'`,
    });
}

/** Returns null unless both versions have a score for every case. */
export async function compareVersions(
  db: Db,
  jobId: string,
  cases: readonly Case[],
  beforeId: string,
  afterId: string,
): Promise<Comparison | null> {
  const [before, after] = await Promise.all([loadScores(db, jobId, beforeId), loadScores(db, jobId, afterId)]);
  const pairs = cases.map(({ filingId, company }) => ({
    company,
    before: before.get(filingId)?.score ?? NaN,
    after: after.get(filingId)?.score ?? NaN,
  }));
  return pairs.some((pair) => Number.isNaN(pair.before + pair.after)) ? null : compareScores(pairs);
}

/** Returns the job's mean cost per filing, its mean cost per proposal, and its largest single reservation. */
export async function loadMeasuredCosts(
  db: Db,
  jobId: string,
): Promise<{ filingUsd: string; proposalUsd: string; reservedUsd: string }> {
  const { rows } = await db.execute<{ filingUsd: string; proposalUsd: string; reservedUsd: string }>(sql`
    select coalesce(sum(usd) filter (where role <> 'proposer'), 0)::text as "filingUsd",
      coalesce(sum(usd) filter (where role = 'proposer'), 0)::text as "proposalUsd",
      coalesce(max(reserved), 0)::text as "reservedUsd"
    from (
      select role, sum(cost_usd) / count(distinct (deliberation_id, step)) as usd, max(reserved_usd) as reserved
      from model_calls where scope = ${jobId} and status = 'answered' group by role) as by_role`);
  return rows[0] as (typeof rows)[number];
}
