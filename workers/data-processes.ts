// A pool of child processes with time and memory limits, for SQL and scripts.
import { fork, type ChildProcess } from "node:child_process";
import pLimit from "p-limit";
import { getBuildPath } from "../config/built.ts";
import { DomainError } from "../domain/core/errors.ts";
import { truncateText, stripControlCharacters } from "../domain/core/text.ts";
import type { DataTasks, RunDataTask } from "../providers/duckdb/tasks.ts";
import type { DataReply, DataRequest } from "./data-process.ts";

const IDLE_TIMEOUT_MS = 300_000;
/** A process whose resident memory reaches this size is killed instead of reused. */
const MAX_REUSABLE_RSS_MB = 300;
const MAX_ERROR_CHARS = 2_000;

export interface PoolLimits {
  processes: number;
  seconds: number;
  memoryMb: number;
  /** The names of the settings for `seconds` and `memoryMb`, for error messages. */
  settingNames?: { seconds: string; memory: string };
}

/**
 * Creates a pool in which each process runs one task at a time. Start-up takes about 0.3 s, so healthy processes are
 * reused.
 */
export function createDataProcessPool<Names extends keyof DataTasks>(
  { processes, seconds, memoryMb, settingNames }: PoolLimits,
  shutdownSignal: AbortSignal,
): RunDataTask<Names> {
  const idleTimers = new Map<ChildProcess, NodeJS.Timeout>();
  const runWithConcurrencyLimit = pLimit(processes);
  shutdownSignal.addEventListener("abort", () => idleTimers.forEach((_timer, child) => child.kill("SIGKILL")));

  function acquireProcess(): ChildProcess {
    for (const [child, timer] of idleTimers) return (clearTimeout(timer), idleTimers.delete(child), child);
    const child = fork(getBuildPath("data-process.js"), [String(memoryMb), String(process.pid)], {
      env: {},
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    return child
      .on("error", () => child.kill("SIGKILL"))
      .on("exit", () => (clearTimeout(idleTimers.get(child)), idleTimers.delete(child)));
  }

  async function runTask(request: DataRequest, cancellationSignal: AbortSignal | undefined): Promise<unknown> {
    const timeoutSignal = AbortSignal.timeout(seconds * 1_000);
    const abortSignal = AbortSignal.any(cancellationSignal ? [shutdownSignal, cancellationSignal] : [shutdownSignal]);
    abortSignal.throwIfAborted();
    const child = acquireProcess();
    const killSignal = AbortSignal.any([timeoutSignal, abortSignal]);
    const { promise, resolve } = Promise.withResolvers<DataReply | undefined>();
    const killChild = (): void => void child.kill("SIGKILL");
    const handleExit = (): void => resolve(undefined);
    killSignal.addEventListener("abort", killChild);
    // A process that fails to spawn emits `error` without `exit`, and may have no IPC channel.
    let processErrorMessage: string | undefined;
    const recordFailure = (error: Error): void => ((processErrorMessage = error.message), handleExit());
    child.once("message", resolve).once("exit", handleExit).once("error", recordFailure);
    if (child.pid !== undefined) child.send(request);
    const reply = await promise;
    killSignal.removeEventListener("abort", killChild);
    child.off("exit", handleExit).off("error", recordFailure);
    if (reply && reply.rssMb < MAX_REUSABLE_RSS_MB && !killSignal.aborted)
      idleTimers.set(child, setTimeout(killChild, IDLE_TIMEOUT_MS).unref());
    else killChild();
    if (reply && "value" in reply) return reply.value;
    abortSignal.throwIfAborted();
    if (reply) throw new DomainError("invalid", truncateText(stripControlCharacters(reply.error), MAX_ERROR_CHARS));
    if (!timeoutSignal.aborted && child.signalCode === null)
      throw new Error(
        `DuckDB's process could not run task ${request.name} (${processErrorMessage ?? `exit code ${child.exitCode}`})`,
      );
    const [limit, setting] = timeoutSignal.aborted
      ? [`${seconds} seconds`, settingNames?.seconds]
      : [`${memoryMb} MB of memory`, settingNames?.memory];
    throw new DomainError("invalid", `It was stopped at the limit of ${limit}${setting ? ` (${setting})` : ""}.`);
  }

  return (name, args, signal) => runWithConcurrencyLimit(() => runTask({ name, args }, signal)) as never;
}
