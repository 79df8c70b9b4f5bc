// A pool of worker threads for CPU-heavy tasks.
import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import { getBuildPath } from "../config/built.ts";
import { DomainError } from "../domain/core/errors.ts";
import type { Dependencies } from "../services/dependencies.ts";
import type { TaskKind, TaskReply } from "./compute-thread.ts";

const MAX_THREADS = 4;
const IDLE_TIMEOUT_MS = 300_000;

export function unwrapReply(reply: TaskReply): unknown {
  if ("domainError" in reply)
    throw new DomainError(reply.domainError.kind, reply.domainError.reasons, reply.domainError.advice);
  return reply.value;
}

/**
 * Creates the runners of CPU-bound tasks, which would block the API. Threads start on demand and exit after
 * `IDLE_TIMEOUT_MS`.
 */
export function createComputeThreads(
  shutdownSignal: AbortSignal,
): Pick<Dependencies, "compute" | "readFiling" | "splitFiling" | "parseState" | "parseFactsUpload"> {
  const maxThreads = Math.min(MAX_THREADS, availableParallelism());
  let pool: Piscina | undefined;
  const createTaskRunner =
    (kind: TaskKind, name?: string) =>
    <Result>(...args: unknown[]): Promise<Result> => {
      pool ??= new Piscina({
        filename: getBuildPath("compute-thread.js"),
        minThreads: 0,
        maxThreads,
        idleTimeout: IDLE_TIMEOUT_MS,
      });
      return pool.run({ kind, name, args }).then(unwrapReply) as Promise<Result>;
    };
  shutdownSignal.addEventListener("abort", () => void pool?.destroy());
  return {
    readFiling: createTaskRunner("filings", "readFiling"),
    splitFiling: createTaskRunner("sections", "splitFiling"),
    parseState: createTaskRunner("state", "parseState"),
    parseFactsUpload: createTaskRunner("companyFacts", "parseFactsUpload"),
    compute: {
      grade: createTaskRunner("backtest", "grade"),
      conclude: createTaskRunner("backtest", "conclude"),
      scripts: createTaskRunner("backtest", "scripts"),
      estimate: createTaskRunner("backtest", "estimate"),
      transcript: createTaskRunner("backtest", "transcript"),
      wake() {
        for (let threadIndex = 0; threadIndex < maxThreads; threadIndex++)
          createTaskRunner("backtest")().catch(() => undefined);
      },
    },
  };
}
