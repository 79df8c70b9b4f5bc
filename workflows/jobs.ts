// Records how a job's workflow ended.
import { CancellationScope } from "@temporalio/workflow";
import { classifyFailure, createLocalActivityProxy, RETRIES } from "./steps.ts";

export function completeJob(id: string, reason: string | null = null): Promise<void> {
  return createLocalActivityProxy("done", RETRIES.always).endJob(id, "done", reason);
}

/** Runs `operation`. On an error it records the status `cancelled`, `capped` or `failed` for `id`, and rethrows. */
export async function runJob<Result>(
  id: string,
  operation: () => Promise<Result>,
  recordFailure?: (id: string, status: ReturnType<typeof classifyFailure>["status"], reason: string) => Promise<void>,
): Promise<Result> {
  try {
    return await operation();
  } catch (error) {
    const { status, reason } = classifyFailure(error);
    await CancellationScope.nonCancellable(() =>
      (recordFailure ?? createLocalActivityProxy(status, RETRIES.always).endJob)(id, status, reason),
    );
    throw error;
  }
}
