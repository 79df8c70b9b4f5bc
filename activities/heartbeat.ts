// Heartbeats for long activities, and deduplication of work that a retried attempt would repeat.
import { Context } from "@temporalio/activity";

const HEARTBEAT_INTERVAL_MS = 500;

/**
 * Sends heartbeats while `operation` runs. Temporal needs them to detect a dead worker and to deliver a cancellation.
 */
export async function runWithHeartbeat<Result>(operation: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_INTERVAL_MS);
  try {
    return await operation(context.cancellationSignal);
  } catch (error) {
    context.cancellationSignal.throwIfAborted();
    throw error;
  } finally {
    clearInterval(timer);
  }
}

/**
 * Temporal retries a timed-out attempt within seconds. An operation that no retry joins within this timeout is aborted.
 */
const ORPHAN_TIMEOUT_MS = 60_000;

interface InFlightOperation<Result> {
  result: Promise<Result>;
  controller: AbortController;
  orphanTimer?: NodeJS.Timeout;
}

type Operation<Args extends unknown[], Result> = (...args: [...Args, AbortSignal]) => Promise<Result>;

/** Wraps `operation`, whose last parameter is an abort signal, as an activity that sends heartbeats. */
export function addHeartbeat<Args extends unknown[], Result>(
  operation: Operation<Args, Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => runWithHeartbeat((signal) => operation(...args, signal));
}

/**
 * Like `addHeartbeat`, for an operation that is billed. A missed heartbeat, as when Temporal restarts, does not abort
 * it: it continues, and the next attempt with the same arguments on this worker joins it. A cancellation aborts its
 * signal, and the activity then waits for it to end.
 */
export function addSingleFlight<Args extends unknown[], Result>(
  operation: Operation<Args, Result>,
  shutdownSignal: AbortSignal,
): (...args: Args) => Promise<Result> {
  const inFlightByKey = new Map<string, InFlightOperation<Result>>();
  shutdownSignal.addEventListener("abort", () => inFlightByKey.forEach(({ controller }) => controller.abort()));

  function startOperation(key: string, args: Args): InFlightOperation<Result> {
    const controller = new AbortController();
    const startedOperation = {
      controller,
      result: operation(...args, controller.signal).finally(() => inFlightByKey.delete(key)),
    };
    inFlightByKey.set(key, startedOperation);
    return startedOperation;
  }

  return (...args) =>
    runWithHeartbeat((signal) => {
      const key = JSON.stringify(args);
      const context = Context.current();
      const inFlight = inFlightByKey.get(key) ?? startOperation(key, args);
      clearTimeout(inFlight.orphanTimer);
      return new Promise((resolve, reject) => {
        inFlight.result.then(resolve, reject);
        signal.addEventListener("abort", () => {
          const { timedOut, notFound, workerShutdown } = context.cancellationDetails ?? {};
          if (workerShutdown) reject(signal.reason);
          if (!timedOut && !notFound) return inFlight.controller.abort();
          inFlight.orphanTimer = setTimeout(() => inFlight.controller.abort(), ORPHAN_TIMEOUT_MS).unref();
          reject(signal.reason);
        });
      });
    });
}
