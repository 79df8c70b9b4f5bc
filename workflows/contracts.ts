// The names and start options that clients and workflows share. It is in the workflow bundle, so its imports are
// minimal.
import { defineSearchAttributeKey, type SearchAttributePair } from "@temporalio/common";
import type { JobKind } from "../domain/core/job.ts";

export const QUEUES = {
  /** Runs: briefs and model calls. */
  live: "live",
  /** Backtests, 10-K jobs and collections, which would otherwise starve the other queues. */
  batch: "batch",
  /** Reviews and fills, which slow activities must not block. */
  execution: "execution",
} as const;

export const SIGNALS = {
  approve: "approve",
  reject: "reject",
  /** The workflow's rows have changed. */
  recheck: "recheck",
} as const;

export const PORTFOLIO_ID = defineSearchAttributeKey("PortfolioId", "KEYWORD");

/** The failure type of a model call that would exceed a spending cap. */
export const CAPPED_FAILURE_TYPE = "Capped";

export interface RunInput {
  runId: string;
  portfolioId: string;
}

interface StartOptions<Input> {
  workflowId: string;
  taskQueue: string;
  /** Starting a workflow that is running joins it. */
  workflowIdConflictPolicy: "USE_EXISTING";
  args: [Input];
  staticSummary: string;
  typedSearchAttributes: SearchAttributePair[];
}

export function buildPortfolioAttributes(portfolioId: string): SearchAttributePair[] {
  return [{ key: PORTFOLIO_ID, value: portfolioId }];
}

export function getRunWorkflowId(runId: string, attempt = 1): string {
  return attempt === 1 ? `run/${runId}` : `run/${runId}/attempt-${attempt}`;
}

export function getReviewWorkflowId(proposalId: string): string {
  return `review/${proposalId}`;
}

export const RUN_WORKFLOW = "portfolioRun";

export const JOB_WORKFLOWS: Record<JobKind, string> = {
  backtest: "backtest",
  analysis: "filingAnalysis",
  evaluation: "filingEvaluation",
  optimization: "optimization",
  collection: "kalshiCollection",
  turn: "analystTurn",
  summary: "conversationSummary",
  tickerAnalysis: "deliberationJob",
  question: "deliberationJob",
};
/** A user waits for these jobs, so they are not queued behind batch work. */
const INTERACTIVE_JOB_KINDS: JobKind[] = ["turn", "summary", "tickerAnalysis", "question"];
export const REVIEW_WORKFLOW = "proposalReview";

/** Each attempt of a run or job executes once: starting a closed workflow id fails. */
const REJECT_DUPLICATE_POLICY = { workflowIdReusePolicy: "REJECT_DUPLICATE" } as const;

export function buildRunOptions(
  runId: string,
  portfolioId: string,
  attempt = 1,
): StartOptions<RunInput> & typeof REJECT_DUPLICATE_POLICY {
  return {
    ...REJECT_DUPLICATE_POLICY,
    workflowId: getRunWorkflowId(runId, attempt),
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: QUEUES.live,
    args: [{ runId, portfolioId }],
    staticSummary: `Run of ${portfolioId}`,
    typedSearchAttributes: buildPortfolioAttributes(portfolioId),
  };
}

export function buildReviewOptions(proposalId: string, portfolioId: string): StartOptions<string> {
  return {
    workflowId: getReviewWorkflowId(proposalId),
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: QUEUES.execution,
    args: [proposalId],
    staticSummary: `Proposal of ${portfolioId}: signal approve or reject`,
    typedSearchAttributes: buildPortfolioAttributes(portfolioId),
  };
}

/** Each `attempt` has a separate workflow id. */
export function buildJobOptions({
  kind,
  id,
  attempt,
}: {
  kind: JobKind;
  id: string;
  attempt: number;
}): StartOptions<string> & typeof REJECT_DUPLICATE_POLICY {
  return {
    ...REJECT_DUPLICATE_POLICY,
    workflowId: attempt === 1 ? `${kind}/${id}` : `${kind}/${id}/attempt-${attempt}`,
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: INTERACTIVE_JOB_KINDS.includes(kind) ? QUEUES.live : QUEUES.batch,
    args: [id],
    staticSummary: kind,
    typedSearchAttributes: [],
  };
}

/**
 * A leg may be unhedged while a crashed worker's task times out, so the timeout is shorter than the default of ten
 * seconds.
 */
export function buildKalshiReviewOptions(proposalId: string): StartOptions<string> & { workflowTaskTimeout: "3s" } {
  return { ...buildReviewOptions(proposalId, "Kalshi"), typedSearchAttributes: [], workflowTaskTimeout: "3s" };
}

export const COLLECTION_SCHEDULE = "kalshi-collection";
export const SCHEDULED_COLLECTION_WORKFLOW = "scheduledCollection";
export const SCHEDULED_RUN_WORKFLOW = "scheduledRun";
export const END_OF_DAY_WORKFLOW = "dailyUpkeep";
export const ALERT_WORKFLOW = "sendAlert";

export const END_OF_DAY_SCHEDULE = "upkeep";
export const SCHEDULE_PREFIX = "portfolio/";

export function buildScheduledRunOptions(portfolioId: string): StartOptions<string> {
  return {
    workflowId: `slot/${portfolioId}`,
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: QUEUES.live,
    args: [portfolioId],
    staticSummary: `Slot of ${portfolioId}`,
    typedSearchAttributes: buildPortfolioAttributes(portfolioId),
  };
}

export function buildAlertOptions(id: string): StartOptions<string> {
  return {
    workflowId: `alert/${id}`,
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: QUEUES.live,
    args: [id],
    staticSummary: "Alert",
    typedSearchAttributes: [],
  };
}

/**
 * The revision of each workflow type's code, where it is not 1. Raise it with any change that a running workflow could
 * not replay, in the type itself or in a child of it. The next start then restarts its open work from Postgres.
 */
export const WORKFLOW_REVISIONS: Record<string, number> = {
  analystTurn: 2,
  backtest: 2,
  conversationSummary: 2,
  dailyUpkeep: 2,
  debateMode: 2,
  filingAnalysis: 2,
  filingEvaluation: 2,
  kalshiCollection: 2,
  optimization: 2,
  portfolioRun: 2,
  researchMode: 2,
  scheduledCollection: 2,
  scheduledRun: 2,
  simpleMode: 2,
};
