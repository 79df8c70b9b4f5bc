// Runs a price or news import on a worker thread.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { getBuildPath } from "../config/built.ts";
import { DomainError } from "../domain/core/errors.ts";
import type { TaskReply } from "./compute-thread.ts";
import type { Importers } from "./import-thread.ts";
import { unwrapReply } from "./threads.ts";

const MAX_HEAP_MB = 2_048;
const runSerially = pLimit(1);

/** Runs one import at a time on a worker thread, because parsing a million rows would block the API for seconds. */
export function runImport<Kind extends keyof Importers>(
  databaseUrl: string,
  kind: Kind,
  readBody: () => Promise<ArrayBuffer>,
): ReturnType<Importers[Kind]> {
  return runSerially(async () => {
    const options = { workerData: { kind, databaseUrl }, resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB } };
    const thread = new Worker(getBuildPath("import-thread.js"), options);
    try {
      const bodySent = readBody().then((body) => thread.postMessage(body, [body]));
      const [[reply]] = (await Promise.all([once(thread, "message"), bodySent])) as [[TaskReply], void];
      return unwrapReply(reply);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      throw new DomainError(
        "too-large",
        `The ${kind} import has too many rows for the heap limit of ${MAX_HEAP_MB} MB. Nothing was imported: split it into smaller requests.`,
      );
    } finally {
      await thread.terminate();
    }
  }) as ReturnType<Importers[Kind]>;
}
