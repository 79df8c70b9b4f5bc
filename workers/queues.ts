// Starts a Temporal worker for each task queue.
import { setFlagsFromString } from "node:v8";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import type { Logger } from "pino";
import { wrapActivityErrors } from "../activities/failures.ts";
import { createExecutionActivities, createLiveActivities, createBatchActivities } from "../activities/index.ts";
import { getBuildPath } from "../config/built.ts";
import { getErrorMessage } from "../domain/core/errors.ts";
import { createServices } from "../services/index.ts";
import { createReviewSteps } from "../services/review/review.ts";
import { QUEUES } from "../workflows/contracts.ts";
import type { ServerDependencies } from "./dependencies.ts";
import { createKalshiExecution } from "./kalshi.ts";
import type { TemporalTarget } from "./temporal.ts";

const COMMON_WORKER_OPTIONS = {
  // Reviews are idle for days, and replaying an evicted one is fast.
  maxCachedWorkflows: 100,
  stickyQueueScheduleToStartTimeout: "1s",
  maxHeartbeatThrottleInterval: "1s",
  maxEagerActivityReservationsPerWorkflowTask: 10,
  // Allows a billed model call that is almost complete to finish.
  shutdownGraceTime: "5s",
} satisfies Partial<WorkerOptions>;

let runtimeInstalled = false;

function installRuntime(log: Logger): void {
  if (runtimeInstalled) return;
  runtimeInstalled = true;
  const logger = new DefaultLogger("WARN", ({ level, message, meta }) => {
    const { workflowId, activityType, error } = meta ?? {};
    log[level === "ERROR" ? "error" : "warn"](
      { workflowId, activityType, cause: error && getErrorMessage(error) },
      message,
    );
  });
  // The service handles OS signals itself, because the workers must stop before Postgres and Temporal.
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { forward: {}, filter: { core: "ERROR", other: "ERROR" } } },
  });
}

/**
 * Limits the semi-space of the threads that `startThreads` creates. Otherwise a busy workflow thread retains 128 MB.
 */
async function runWithSmallYoungHeaps<Result>(startThreads: () => Promise<Result>): Promise<Result> {
  setFlagsFromString("--max-semi-space-size=8");
  return startThreads().finally(() => setFlagsFromString("--max-semi-space-size=0"));
}

function buildWorkerOptions(dependencies: ServerDependencies, batchDependencies: ServerDependencies): WorkerOptions[] {
  const { shutdownSignal } = dependencies;
  const executionActivities = createExecutionActivities(
    createReviewSteps(dependencies),
    createKalshiExecution(dependencies),
  );
  return [
    {
      taskQueue: QUEUES.live,
      activities: wrapActivityErrors(createLiveActivities(createServices(dependencies), shutdownSignal)),
      maxConcurrentActivityTaskExecutions: 200,
    },
    {
      taskQueue: QUEUES.batch,
      activities: wrapActivityErrors(createBatchActivities(createServices(batchDependencies), shutdownSignal)),
      maxConcurrentActivityTaskExecutions: 500,
      // Every running cell is a workflow, and an evicted one must be replayed at each turn.
      maxCachedWorkflows: 250,
    },
    { taskQueue: QUEUES.execution, activities: wrapActivityErrors(executionActivities) },
  ];
}

export interface Workers {
  /** Rejects if a worker fails. */
  running: Promise<unknown>;
  stop(this: void): Promise<void>;
}

export async function startWorkers(
  dependencies: ServerDependencies,
  batchDb: ServerDependencies["db"],
  target: TemporalTarget,
): Promise<Workers> {
  installRuntime(dependencies.log);
  const connection = await NativeConnection.connect(target.options);
  const commonOptions = {
    ...COMMON_WORKER_OPTIONS,
    connection,
    namespace: target.namespace,
    workflowBundle: { codePath: getBuildPath("workflows.js") },
  };
  const workers = await runWithSmallYoungHeaps(() =>
    Promise.all(
      buildWorkerOptions(dependencies, { ...dependencies, db: batchDb }).map((queueOptions) =>
        Worker.create({ ...commonOptions, ...queueOptions }),
      ),
    ),
  );
  const runPromises = workers.map((worker) => worker.run());
  return {
    running: Promise.all(runPromises),
    async stop() {
      for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
      await Promise.allSettled(runPromises);
      await connection.close();
    },
  };
}
