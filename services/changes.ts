// Batches the change feed for clients, so that a bulk write is one message and not thousands.
import type { Change, ChangeTable } from "../domain/core/change.ts";
import type { Dependencies } from "./dependencies.ts";

const BATCH_MS = 10;
const MAX_IDS_PER_TABLE = 50;

/** `reset` means that changes may have been lost, so a client must read everything again. */
export type ChangeBatch = Change[] | "reset";

export function createChangeService({ changes }: Pick<Dependencies, "changes">) {
  return {
    subscribeToChanges(listener: (batch: ChangeBatch) => void): Disposable {
      const idsByTable = new Map<ChangeTable, Set<string | null>>();
      let timer: NodeJS.Timeout | undefined;

      function flushBatch(): void {
        const batch = [...idsByTable].flatMap(([table, ids]) =>
          (ids.size > MAX_IDS_PER_TABLE ? [null] : [...ids]).map((id) => ({ table, id })),
        );
        idsByTable.clear();
        timer = undefined;
        listener(batch);
      }

      const subscription = changes.subscribe((change) => {
        if (change === "reset") return listener(change);
        idsByTable.getOrInsertComputed(change.table, () => new Set()).add(change.id);
        timer ??= setTimeout(flushBatch, BATCH_MS);
      });
      return {
        [Symbol.dispose](): void {
          clearTimeout(timer);
          subscription[Symbol.dispose]();
        },
      };
    },
  };
}
