// Lists the rows that need a running workflow. Postgres is the source of truth, so each can be restarted from its row.
import type { WorkflowStartOptions } from "@temporalio/client";
import type { Db } from "../db/database.ts";
import { endJob, listRunningJobs, startNextAttempt } from "../db/jobs.ts";
import { endRun, listRunningRuns } from "../db/portfolio/runs.ts";
import { listActiveProposals } from "../db/prediction/proposals.ts";
import { listOpenReviews } from "../db/review/proposals.ts";
import {
  JOB_WORKFLOWS,
  buildJobOptions,
  buildKalshiReviewOptions,
  REVIEW_WORKFLOW,
  buildReviewOptions,
  RUN_WORKFLOW,
  buildRunOptions,
} from "../workflows/contracts.ts";

export interface OpenWork {
  id: string;
  type: string;
  options: WorkflowStartOptions;

  /** Set for runs and jobs, whose attempts each run once. A review restarts under the same workflow id. */
  attempts?: { cancel(): Promise<unknown>; startNext(): Promise<void> };
}

const TERMINATED = { status: "cancelled", reason: "Its workflow was terminated in Temporal." } as const;

export async function listOpenWork(db: Db): Promise<OpenWork[]> {
  const [runs, jobs, reviews, kalshiProposals] = await Promise.all([
    listRunningRuns(db),

    listRunningJobs(db),
    listOpenReviews(db),
    listActiveProposals(db),
  ]);
  return [
    ...reviews.map(({ id, portfolioId }) => ({
      id,
      type: REVIEW_WORKFLOW,
      options: buildReviewOptions(id, portfolioId),
    })),
    ...kalshiProposals.map(({ id }) => ({ id, type: REVIEW_WORKFLOW, options: buildKalshiReviewOptions(id) })),
    ...runs.map(({ id, portfolioId, attempt }) => ({
      id,
      type: RUN_WORKFLOW,
      options: buildRunOptions(id, portfolioId, attempt),

      attempts: {
        cancel: () => endRun(db, id, TERMINATED, attempt),
        startNext: () => startNextAttempt(db, "runs", id, attempt),
      },
    })),
    ...jobs.map((job) => ({
      id: job.id,
      type: JOB_WORKFLOWS[job.kind],
      options: buildJobOptions(job),
      attempts: {
        cancel: () => endJob(db, job.id, TERMINATED, job.attempt),
        startNext: () => startNextAttempt(db, "jobs", job.id, job.attempt),
      },
    })),
  ];
}
