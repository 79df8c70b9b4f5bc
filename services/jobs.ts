// The life cycle that every kind of job shares: start, wait, cancel, resume and end.
import { resumeBacktest } from "../db/backtest/backtests.ts";
import type { Db } from "../db/database.ts";
import { createJob, resumeJob, toJobView, endJob, deriveJobId, loadJob, type JobRow } from "../db/jobs.ts";
import { markScopeCallsLost } from "../db/llm/budget.ts";
import { resumeCollection } from "../db/prediction/collections.ts";
import { appendEvents, resumeTurn } from "../db/prediction/conversations.ts";
import { DomainError } from "../domain/core/errors.ts";
import { hashValue } from "../domain/core/hash.ts";
import { CANCELLED, findJobKind, type JobKind, type JobStatus, type Job } from "../domain/core/job.ts";
import { toSingleLine } from "../domain/core/text.ts";
import { JOB_MODEL_OPTIONS, type Model } from "../domain/llm/model.ts";
import type { ConversationJob } from "../domain/prediction/conversation.ts";
import { JOB_WORKFLOWS, buildJobOptions } from "../workflows/contracts.ts";
import type { Dependencies } from "./dependencies.ts";
import { tryStartWorkflow, awaitLastAttempt, cancelWork } from "./workflows.ts";

/** Resume functions for the job kinds that validate or update more than the row in `jobs`. */
const RESUME_BY_KIND: Partial<Record<JobKind, typeof resumeJob>> = {
  backtest: resumeBacktest,
  collection: resumeCollection,
  turn: resumeTurn,
};

/** Resolves the model `name`. Throws a `DomainError` if its configuration is invalid. */
export function resolveUsableModel({ catalog }: Dependencies, name: string): Model {
  const problems = catalog.validateModel(name, JOB_MODEL_OPTIONS);
  if (problems.length > 0) throw new DomainError("invalid", problems);
  return catalog.resolve(name, JOB_MODEL_OPTIONS);
}

export async function launchJob<Input>(dependencies: Dependencies, job: JobRow<Input>): Promise<JobRow<Input>> {
  if (job.status === "running") await tryStartWorkflow(dependencies, JOB_WORKFLOWS[job.kind], buildJobOptions(job));
  return job;
}

export async function startJob<Input>(
  dependencies: Dependencies,
  { key, request, ...job }: { kind: JobKind; key: string; request: object; input: Input; maxCostUsd: string },
): Promise<JobRow<Input>> {
  return launchJob(
    dependencies,
    await createJob(dependencies.db, { ...job, id: deriveJobId(job.kind, key), requestHash: hashValue(request) }),
  );
}

export function waitForJob<Input>(
  { db, changes }: Dependencies,
  id: string,
  waitMs: number,
  kind?: JobKind,
): Promise<JobRow<Input>> {
  return changes.watch(
    { table: "jobs", id },
    waitMs,
    () => loadJob<Input>(db, id, kind),
    ({ status }) => status !== "running",
  );
}

/** Ends the job. For an analyst turn, also appends the `end` event for which clients wait. */
function finishJob(db: Db, id: string, status: JobStatus, reason: string | null): Promise<void> {
  return db.transaction(async (tx) => {
    await markScopeCallsLost(tx, id);
    await endJob(tx, id, buildFinalState(id, status, reason));
    if (findJobKind(id) !== "turn") return;
    const turn = await loadJob<ConversationJob>(tx, id);
    await appendEvents(tx, turn, [
      { type: "end", status: turn.status, reason: turn.reason, turnCostUsd: turn.costUsd },
    ]);
  });
}

function buildFinalState(id: string, status: JobStatus, reason: string | null): Pick<JobRow, "status" | "reason"> {
  const isInterruption = status === "cancelled" && findJobKind(id) === "turn";
  return { status, reason: isInterruption ? "You interrupted it." : reason && toSingleLine(reason, 2_000) };
}

export async function cancelJob(dependencies: Dependencies, id: string, kind?: JobKind): Promise<void> {
  const { db } = dependencies;
  const job = await loadJob(db, id, kind);
  const { status, reason } = CANCELLED;
  const state = await cancelWork(dependencies, { ...job, ...buildJobOptions(job) }, () =>
    endJob(db, id, buildFinalState(id, status, reason)),
  );
  if (state === "absent") await finishJob(db, id, status, reason);
}

export async function restartJob(
  dependencies: Dependencies,
  id: string,
  maxCostUsd: string | undefined,
  kind?: JobKind,
): Promise<JobRow> {
  const job = await loadJob(dependencies.db, id, kind);
  await awaitLastAttempt(dependencies, { ...job, ...buildJobOptions(job) });
  return launchJob(dependencies, await (RESUME_BY_KIND[job.kind] ?? resumeJob)(dependencies.db, id, maxCostUsd));
}

export function createJobService(dependencies: Dependencies) {
  const { db } = dependencies;
  return {
    getJob: async (id: string, waitMs: number): Promise<Job> => toJobView(await waitForJob(dependencies, id, waitMs)),
    async cancelJob(id: string): Promise<Job> {
      await cancelJob(dependencies, id);
      return toJobView(await loadJob(db, id));
    },
    resumeJob: async (id: string, maxCostUsd: string | undefined): Promise<Job> =>
      toJobView(await restartJob(dependencies, id, maxCostUsd)),
    endJob: (id: string, status: JobStatus, reason: string | null): Promise<void> => finishJob(db, id, status, reason),
  };
}
