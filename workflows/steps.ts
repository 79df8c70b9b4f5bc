// Activity proxies with their retry policies, and the classification of failures.
import {
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  rootCause,
  type LocalActivityInterfaceFor,
  type ActivityInterfaceFor,
  type RetryPolicy,
} from "@temporalio/workflow";
import type { Activities } from "../activities/index.ts";
import { CAPPED_FAILURE_TYPE } from "./contracts.ts";

const BACKOFF = { initialInterval: "500ms", maximumInterval: "30s" } as const;

export const RETRIES = {
  /** Status updates are retried for as long as the database is unavailable. */
  always: { ...BACKOFF, maximumInterval: "5s" },
  /** A model call counts its own attempts, and stops sooner. This also allows for dead workers. */
  capped: { ...BACKOFF, maximumAttempts: 25 },
  /** For activities that call an external source, where the user needs a failure reported early. */
  few: { ...BACKOFF, maximumAttempts: 5 },
} satisfies Record<string, RetryPolicy>;

/** Creates an activity proxy with the `retry` policy. `summary` is its label in the Temporal UI. */
export function createActivityProxy(summary: string, retry: RetryPolicy): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    summary,
    retry,
    startToCloseTimeout: "2h",
    heartbeatTimeout: "5s",
    cancellationType: "WAIT_CANCELLATION_COMPLETED",
  });
}

/**
 * For steps that call no model and usually take milliseconds. They run on the same worker, which saves two round trips
 * to the server.
 */
export function createLocalActivityProxy(
  summary: string,
  retry: RetryPolicy = RETRIES.capped,
): LocalActivityInterfaceFor<Activities> {
  return proxyLocalActivities<Activities>({
    summary,
    retry,
    startToCloseTimeout: "5m",
    localRetryThreshold: "2s",
  });
}

export function getFailureReason(error: unknown): string {
  return rootCause(error) ?? String(error);
}

export function hasFailureType(type: string, error: unknown): boolean {
  if (error instanceof ApplicationFailure && error.type === type) return true;
  return error instanceof Error && hasFailureType(type, error.cause);
}

/** Maps `error` to the final status and reason of a run or job. */
export function classifyFailure(error: unknown): { status: "cancelled" | "capped" | "failed"; reason: string } {
  if (isCancellation(error)) return { status: "cancelled", reason: "You cancelled it." };
  return { status: hasFailureType(CAPPED_FAILURE_TYPE, error) ? "capped" : "failed", reason: getFailureReason(error) };
}
