// Periodically makes Temporal's workflows and Schedules match the rows in Postgres.
import { setTimeout as sleep } from "node:timers/promises";
import { WorkflowExecutionAlreadyStartedError, type Client } from "@temporalio/client";
import pLimit from "p-limit";
import { resumeJob } from "../db/jobs.ts";
import { markAbandonedCallsLost, markScopeCallsLost } from "../db/llm/budget.ts";
import { listUnprocessedPortfolios } from "../db/portfolio/end-of-day.ts";
import { listFailedSummaries } from "../db/prediction/conversations.ts";
import { raiseBudgetAlertIfNeeded } from "../services/alerts.ts";
import { removeUnusedFiles } from "../services/prediction/file-cleanup.ts";
import { reconcileSchedules, syncCollectionSchedule } from "../services/temporal-schedules.ts";
import { tryStartEndOfDay } from "../services/workflows.ts";
import { JOB_WORKFLOWS, REVIEW_WORKFLOW, RUN_WORKFLOW } from "../workflows/contracts.ts";
import type { ServerDependencies } from "./dependencies.ts";
import { listOpenWork } from "./open-work.ts";
import { isNamespaceReady } from "./temporal.ts";

const MIN_INTERVAL_MS = 20_000;
const MAX_INTERVAL_MS = 60_000;
/** A gap this long between two passes means that the process was stopped or its machine was suspended. */
const OUTAGE_THRESHOLD_MS = 300_000;
const INTERVAL_TO_DURATION_RATIO = 30;
const PROBE_INTERVAL_MS = 2_000;
const CONCURRENCY = 8;

async function listRunningWorkflowIds(temporal: Client): Promise<Set<string>> {
  const types = [RUN_WORKFLOW, REVIEW_WORKFLOW, ...Object.values(JOB_WORKFLOWS)];
  const query = `ExecutionStatus = "Running" and WorkflowType in ("${types.join('", "')}")`;
  return new Set(await Array.fromAsync(temporal.workflow.list({ query }), ({ workflowId }) => workflowId));
}

/** Starts a workflow for each open row in Postgres that has no running one. */
export async function reconcileWorkflows({ db, temporal }: Pick<ServerDependencies, "db" | "temporal">): Promise<void> {
  for (const id of await listFailedSummaries(db)) await resumeJob(db, id, undefined);
  const [openWork, runningIds] = await Promise.all([listOpenWork(db), listRunningWorkflowIds(temporal)]);
  const workWithoutWorkflow = openWork.filter(({ options }) => !runningIds.has(options.workflowId));
  await pLimit(CONCURRENCY).map(workWithoutWorkflow, ({ id, type, options, attempts }) =>
    temporal.workflow.start(type, options).catch(async (error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      // The workflow ran and was terminated externally. Restarting it would bill work that the user has stopped.
      await markScopeCallsLost(db, id);
      await attempts?.cancel();
    }),
  );
  await markAbandonedCallsLost(db);
}

/** Starts the processing that fell due during an outage, without waiting for the Schedule. */
async function startEndOfDayProcessing(dependencies: ServerDependencies): Promise<void> {
  const { db, market } = dependencies;
  const portfolioIds = await listUnprocessedPortfolios(db, (await market.getTime()).date, market.source);
  if (portfolioIds.length > 0) await tryStartEndOfDay(dependencies);
}

/**
 * Reconciles immediately and then periodically, so that start-up and recovery share one code path. Returns a stop
 * function.
 */
export async function startReconciler(dependencies: ServerDependencies): Promise<() => Promise<void>> {
  const runTask = (task: (taskDependencies: ServerDependencies) => Promise<void>): Promise<void> =>
    task(dependencies).catch((error: unknown) =>
      dependencies.log.warn({ err: error }, `Reconciler task ${task.name} failed`),
    );
  const shutdownController = new AbortController();
  async function runReconcileLoop(): Promise<void> {
    let lastPassAt = -Infinity;
    while (!shutdownController.signal.aborted) {
      if (Date.now() - lastPassAt > OUTAGE_THRESHOLD_MS) await runTask(startEndOfDayProcessing);
      lastPassAt = Date.now();
      const passStartMs = performance.now();
      for (const task of [raiseBudgetAlertIfNeeded, reconcileSchedules, syncCollectionSchedule, removeUnusedFiles])
        await runTask(task);
      // With many portfolios a pass is slowest while they all run, so the pause grows with the pass's duration.
      const pauseMs = Math.min(
        MAX_INTERVAL_MS,
        Math.max(MIN_INTERVAL_MS, (performance.now() - passStartMs) * INTERVAL_TO_DURATION_RATIO),
      );
      await waitForNextPass(pauseMs);
      if (!shutdownController.signal.aborted) await runTask(reconcileWorkflows);
    }
  }
  /**
   * Waits for `pauseMs`. Returns early when the namespace is ready again after a Temporal outage or data loss, so that
   * workflows are restored immediately.
   */
  async function waitForNextPass(pauseMs: number): Promise<void> {
    let wasReady = true;
    for (const deadline = performance.now() + pauseMs; performance.now() < deadline;) {
      await sleep(PROBE_INTERVAL_MS, undefined, { signal: shutdownController.signal }).catch(() => undefined);
      if (shutdownController.signal.aborted) return;
      const isReady = await isNamespaceReady(dependencies.temporal);
      if (isReady && !wasReady) return;
      if (
        !isReady &&
        (await dependencies.prepareNamespace().then(
          () => true,
          () => false,
        ))
      )
        return;
      wasReady = isReady;
    }
  }
  await runTask(reconcileWorkflows);
  const reconcileLoop = runReconcileLoop();
  return () => (shutdownController.abort(), reconcileLoop);
}
