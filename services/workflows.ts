// Starts, signals and cancels the workflow of a database row. The row is the source of truth and is updated first, so
// most of these calls may fail: the reconciler retries them.
import { setTimeout as sleep } from "node:timers/promises";
import { WorkflowNotFoundError, type Client, type WorkflowStartOptions } from "@temporalio/client";
import { DomainError, getErrorMessage } from "../domain/core/errors.ts";
import { SIGNALS, END_OF_DAY_SCHEDULE, END_OF_DAY_WORKFLOW, QUEUES } from "../workflows/contracts.ts";

const CLOSE_TIMEOUT_MS = 10_000;
const POLL_INTERVAL_MS = 50;

type WorkflowState = "running" | "closed" | "absent";

export interface WorkflowDependencies {
  temporal: Client;
  temporalUiUrl: string | null;
  /** Registers the search attribute again after Temporal has lost its database. */
  prepareNamespace: () => Promise<void>;
  reportError: (error: unknown) => void;
}

const TEMPORAL_DEADLINE_MS = 5_000;

/**
 * Runs `call` with a deadline of `TEMPORAL_DEADLINE_MS`, because the client otherwise retries an unavailable server for
 * a long time.
 */
export function callTemporalWithDeadline<Result>(
  { temporal, prepareNamespace }: WorkflowDependencies,
  call: (temporal: Client) => Promise<Result>,
): Promise<Result> {
  const callOnce = (): Promise<Result> =>
    temporal.withDeadline(Date.now() + TEMPORAL_DEADLINE_MS, () => call(temporal));
  return callOnce()
    .catch((error: unknown) =>
      // Temporal has restarted with an empty database.
      /search attribute/i.test(getErrorMessage(error)) ? prepareNamespace().then(callOnce) : Promise.reject(error),
    )
    .catch((error: unknown) => {
      throw new DomainError(
        "unavailable",
        `Temporal did not confirm the request. It is safe to repeat. ${getErrorMessage(error)}`,
      );
    });
}

/** Best-effort start. If Temporal is unavailable, the reconciler starts the workflow later. */
export async function tryStartWorkflow(
  dependencies: WorkflowDependencies,
  type: string,
  options: WorkflowStartOptions,
): Promise<void> {
  await callTemporalWithDeadline(dependencies, ({ workflow }) => workflow.start(type, options)).catch(
    dependencies.reportError,
  );
}

/** Tells a workflow that its rows have changed. If the signal is lost, the workflow reads them when its timer fires. */
export async function trySignalRecheck(dependencies: WorkflowDependencies, workflowId: string): Promise<void> {
  await callTemporalWithDeadline(dependencies, ({ workflow }) =>
    workflow.getHandle(workflowId).signal(SIGNALS.recheck),
  ).catch(() => undefined);
}

export function buildTemporalUrl({ temporal, temporalUiUrl }: WorkflowDependencies, workflowId: string): string | null {
  const { namespace } = temporal.options;
  return temporalUiUrl && `${temporalUiUrl}/namespaces/${namespace}/workflows/${encodeURIComponent(workflowId)}`;
}

function getWorkflowState(dependencies: WorkflowDependencies, workflowId: string): Promise<WorkflowState> {
  return callTemporalWithDeadline(dependencies, ({ workflow }) =>
    workflow
      .getHandle(workflowId)
      .describe()
      .then(
        ({ status }) => (status.name === "RUNNING" ? "running" : "closed"),
        (error: unknown) => (error instanceof WorkflowNotFoundError ? "absent" : Promise.reject(error)),
      ),
  );
}

/** Cancels the workflow, waits up to `CLOSE_TIMEOUT_MS` for it to close, and returns its last state. */
async function stopWorkflow(dependencies: WorkflowDependencies, workflowId: string): Promise<WorkflowState> {
  let state = await getWorkflowState(dependencies, workflowId);
  if (state === "running") {
    await callTemporalWithDeadline(dependencies, ({ workflow }) =>
      workflow
        .getHandle(workflowId)
        .cancel()
        .catch((error: unknown) => error instanceof WorkflowNotFoundError || Promise.reject(error)),
    );
  }
  for (const deadline = Date.now() + CLOSE_TIMEOUT_MS; state === "running" && Date.now() < deadline;) {
    await sleep(POLL_INTERVAL_MS);
    state = await getWorkflowState(dependencies, workflowId);
  }
  return state;
}

/**
 * Calls `cancelRow`, and then cancels the workflow. A cancelled row blocks new model calls, so a Temporal error is only
 * reported.
 */
export async function cancelWork(
  dependencies: WorkflowDependencies,
  { id, status, workflowId }: { id: string; status: string; workflowId: string },
  cancelRow: () => Promise<unknown>,
): Promise<WorkflowState> {
  if (status !== "running" && status !== "cancelled")
    throw new DomainError("conflict", `${id} has already ended: ${status}.`);
  if (status === "cancelled") return "closed";
  await cancelRow();
  return stopWorkflow(dependencies, workflowId).catch((error: unknown) => {
    dependencies.reportError(error);
    return "running";
  });
}

/**
 * Stops the previous attempt's workflow, and throws if it is still running: a new attempt would duplicate its in-flight
 * requests.
 */
export async function awaitLastAttempt(
  dependencies: WorkflowDependencies,
  { id, status, workflowId }: { id: string; status: string; workflowId: string },
): Promise<void> {
  if (status !== "running" && (await stopWorkflow(dependencies, workflowId)) === "running")
    throw new DomainError(
      "conflict",
      `${id} is still storing the answers that were in flight. Resume it when they have arrived.`,
    );
}

/** Starts the workflow of the end-of-day Schedule now, or joins it if it is running. */
export function tryStartEndOfDay(dependencies: WorkflowDependencies): Promise<void> {
  return tryStartWorkflow(dependencies, END_OF_DAY_WORKFLOW, {
    workflowId: END_OF_DAY_SCHEDULE,
    workflowIdConflictPolicy: "USE_EXISTING",
    taskQueue: QUEUES.live,
  });
}
