// The child process that runs DuckDB and the script engine, with an empty environment. Their internal limits are soft,
// so the process is killed when it exceeds its time or memory limit.
import { Worker } from "node:worker_threads";
import { getErrorMessage } from "../domain/core/errors.ts";
import { DATA_TASKS } from "../providers/duckdb/tasks.ts";

export interface DataRequest {
  name: keyof typeof DATA_TASKS;
  args: unknown[];
}
export type DataReply = ({ value: unknown } | { error: string }) & { rssMb: number };

// Runs on its own thread, because a script can block the main one indefinitely. It also ends this process if the server
// has exited.
const WATCHDOG_SCRIPT = `
  const { workerData: { maxBytes, parent } } = require("node:worker_threads");
  setInterval(() => (process.memoryUsage.rss() > maxBytes || process.ppid !== parent) && process.kill(process.pid, "SIGKILL"), 20);`;
const [maxMb, parentPid] = process.argv.slice(2).map(Number) as [number, number];
new Worker(WATCHDOG_SCRIPT, { eval: true, workerData: { maxBytes: maxMb * 2 ** 20, parent: parentPid } }).unref();

process.on("message", ({ name, args }: DataRequest) => {
  void (DATA_TASKS[name] as (...taskArgs: unknown[]) => Promise<unknown>)(...args)
    .then(
      (value) => ({ value }),
      (error: unknown) => ({ error: getErrorMessage(error) }),
    )
    .then((reply) => process.send?.({ ...reply, rssMb: process.memoryUsage.rss() / 2 ** 20 } satisfies DataReply));
});
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
