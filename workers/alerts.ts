// Starts a delivery workflow for each alert that is not sent yet.
import { setTimeout as sleep } from "node:timers/promises";
import { listUnsentAlertIds } from "../db/alerts.ts";
import { ALERT_WORKFLOW, buildAlertOptions } from "../workflows/contracts.ts";
import type { ServerDependencies } from "./dependencies.ts";

/** The interval after which the workflow of every unsent alert is started again, in case Temporal has lost it. */
const REDISPATCH_INTERVAL_MS = 60_000;

/** Starts a workflow for each alert as it is raised, until the returned function is called. */
export function dispatchAlerts({ db, changes, temporal, log }: ServerDependencies): () => Promise<void> {
  let isStopped = false;
  let startedIds = new Set<string>();

  async function dispatchPendingAlerts(): Promise<void> {
    const isNew = (id: string): boolean => !startedIds.has(id);
    const unsentIds = await changes.watch(
      { table: "alerts" },
      REDISPATCH_INTERVAL_MS,
      () => listUnsentAlertIds(db),
      (ids) => isStopped || ids.some(isNew),
    );
    const newIds = unsentIds.filter(isNew);
    for (const id of newIds) if (!isStopped) await temporal.workflow.start(ALERT_WORKFLOW, buildAlertOptions(id));
    startedIds = new Set(newIds.length > 0 ? unsentIds : []);
  }

  const dispatchLoop = (async () => {
    while (!isStopped) {
      await dispatchPendingAlerts().catch(
        (error: unknown) => (log.warn({ err: error }, "Could not start an alert delivery workflow"), sleep(1_000)),
      );
    }
  })();
  return () => ((isStopped = true), dispatchLoop);
}
