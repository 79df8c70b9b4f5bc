// Stores jobs and their status transitions.
import { and, desc, eq, getTableColumns, inArray, sql } from "drizzle-orm";
import { createKeyReuseError, DomainError, type Advice } from "../domain/core/errors.ts";
import { deriveId } from "../domain/core/hash.ts";
import { JOB_TRAITS, RESUMABLE_STATUSES, findJobKind, type Job, type JobKind } from "../domain/core/job.ts";
import type { ListRequest } from "../domain/core/list.ts";
import type { Budget } from "../domain/deliberation/deliberation.ts";
import type { Db } from "./database.ts";
import { jobs } from "./schema/jobs.ts";
import { spending } from "./schema/llm.ts";
import { buildWordFilter } from "./search.ts";

const MAX_CONCURRENT_CALLS = 8;

/** The column values that a resume sets in `jobs` or `runs`. */
export const RESUME_COLUMN_VALUES = {
  status: "running",
  reason: null,
  endedAt: null,
  resumedAt: sql`now()`,
  attempt: sql`attempt + 1`,
} as const;

type JobColumns = typeof jobs.$inferSelect;
export type JobRow<Input = unknown> = Omit<JobColumns, "input"> & { input: Input; costUsd: string };

export function deriveJobId(kind: JobKind, key: string): string {
  return deriveId(JOB_TRAITS[kind].idPrefix, key);
}

/** The total cost of a scope. The query must left-join `spending` on the scope. */
export const scopeCostUsd = sql<string>`trim_scale(coalesce(${spending.usd}, 0))`;

const LISTING_ADVICE: Partial<Record<JobKind, Advice>> = {
  backtest: { code: "list-backtests" },
  analysis: { code: "list-filing-jobs" },
  evaluation: { code: "list-filing-jobs" },
  optimization: { code: "list-optimizations" },
};

export function createJobNotFoundError(id: string, kind = findJobKind(id)): DomainError {
  const noun = kind ? JOB_TRAITS[kind].noun : "job";
  return new DomainError("not-found", `There is no ${noun} ${id}.`, kind && LISTING_ADVICE[kind]);
}

function selectJobs(db: Db) {
  return db
    .select({ ...getTableColumns(jobs), costUsd: scopeCostUsd })
    .from(jobs)
    .leftJoin(spending, eq(spending.scope, jobs.id));
}

export async function loadJob<Input>(db: Db, id: string, kind?: JobKind): Promise<JobRow<Input>> {
  const [job] = await selectJobs(db).where(and(eq(jobs.id, id), kind && eq(jobs.kind, kind)));
  if (!job) throw createJobNotFoundError(id, kind);
  return job as JobRow<Input>;
}

/** Lists the newest jobs of `kind` whose input has the values in `inputFilter`. */
export async function listJobs<Input>(
  db: Db,
  kind: JobKind,
  { limit, offset = 0, search }: ListRequest,
  inputFilter: Record<string, string | undefined> = {},
): Promise<JobRow<Input>[]> {
  // The input is read only for this kind, because a JSON operator fails on a document that contains NUL.
  const matches = Object.entries(inputFilter).map(([key, value]) =>
    value === undefined ? undefined : sql`case when ${jobs.kind} = ${kind} then ${jobs.input}->>${key} = ${value} end`,
  );
  return (await selectJobs(db)
    .where(
      and(eq(jobs.kind, kind), ...matches, buildWordFilter(search, [jobs.id, jobs.status, jobs.reason, jobs.input])),
    )
    .orderBy(desc(jobs.startedAt))
    .limit(limit)
    .offset(offset)) as JobRow<Input>[];
}

export function listRunningJobs(db: Db): Promise<Pick<JobColumns, "id" | "kind" | "attempt">[]> {
  return db
    .select({ id: jobs.id, kind: jobs.kind, attempt: jobs.attempt })
    .from(jobs)
    .where(eq(jobs.status, "running"));
}

export type NewJob<Input> = Pick<JobRow<Input>, "id" | "kind" | "input" | "requestHash" | "maxCostUsd">;

export async function createJob<Input>(db: Db, job: NewJob<Input>): Promise<JobRow<Input>> {
  await db
    .insert(jobs)
    .values({ ...job, status: "running" })
    .onConflictDoNothing();
  const stored = await loadJob<Input>(db, job.id);
  if (stored.requestHash !== job.requestHash) throw createKeyReuseError();
  return stored;
}

/** Returns false, and changes nothing, if the job is not running or its attempt number differs from `attempt`. */
export async function endJob(
  db: Db,
  id: string,
  finalState: Pick<JobColumns, "status" | "reason">,
  attempt?: number,
): Promise<boolean> {
  const { rowCount } = await db
    .update(jobs)
    .set({ ...finalState, endedAt: sql`now()` })
    .where(and(eq(jobs.id, id), eq(jobs.status, "running"), attempt ? eq(jobs.attempt, attempt) : undefined));
  return rowCount === 1;
}

export async function resumeJob(db: Db, id: string, maxCostUsd: string | undefined): Promise<JobRow> {
  await db
    .update(jobs)
    .set({ ...RESUME_COLUMN_VALUES, maxCostUsd })
    .where(and(eq(jobs.id, id), inArray(jobs.status, RESUMABLE_STATUSES)));
  const job = await loadJob(db, id);
  if (job.status === "done") throw new DomainError("conflict", `${id} is done, so there is nothing to resume.`);
  return job;
}

/** Increments the attempt number of a running row if it equals `attempt`, which gives the row a new workflow id. */
export async function startNextAttempt(db: Db, table: "runs" | "jobs", id: string, attempt: number): Promise<void> {
  await db.execute(sql`
    update ${sql.identifier(table)} set attempt = attempt + 1 where id = ${id} and attempt = ${attempt} and status = 'running'`);
}

export function getJobBudget({ id, kind, maxCostUsd, resumedAt }: JobRow): Budget {
  const { isInteractive, raisedBy } = JOB_TRAITS[kind];
  return {
    scope: id,
    capUsd: maxCostUsd,
    batch: !isInteractive,
    raisedBy,
    concurrency: MAX_CONCURRENT_CALLS,
    since: resumedAt?.toISOString(),
  };
}

export function toJobView({ id, status, reason, costUsd, maxCostUsd, startedAt, endedAt }: JobRow): Job {
  return {
    id,
    status,
    reason,
    costUsd,
    maxCostUsd,
    startedAt: startedAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}
