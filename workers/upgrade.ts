// Upgrades a home's stored state at start-up, after the migrations and before the workers start.
import { WorkflowNotFoundError } from "@temporalio/client";
import { acquireAdvisoryLock } from "../db/database.ts";
import { saveVersion } from "../db/filings/skills.ts";
import { findHomeState, saveHomeState } from "../db/home-state.ts";
import { validateStoredSeries } from "../db/market/issues.ts";
import { WORKFLOW_REVISIONS } from "../workflows/contracts.ts";
import type { ServerDependencies } from "./dependencies.ts";
import { listOpenWork } from "./open-work.ts";

/**
 * Terminates each running workflow whose revision has changed, since it cannot replay. Its row's attempt is incremented
 * first, so that a crash in between is not mistaken for a manual termination. The reconciler then restarts it.
 */
async function terminateChangedWorkflows({ db, temporal, log }: ServerDependencies): Promise<void> {
  await db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "workflow revisions");
    const storedRevisions = (await findHomeState(tx, "workflowRevisions")) ?? {};
    const changedTypes = Object.keys({ ...storedRevisions, ...WORKFLOW_REVISIONS }).filter(
      (type) => (storedRevisions[type] ?? 1) !== (WORKFLOW_REVISIONS[type] ?? 1),
    );
    if (changedTypes.length === 0) return;
    const query = `ExecutionStatus = "Running" and WorkflowType in ("${changedTypes.join('", "')}")`;
    const outdatedIds = new Set(
      await Array.fromAsync(temporal.workflow.list({ query }), ({ workflowId }) => workflowId),
    );
    // Temporal's visibility list is eventually consistent, so the ids from the open rows are added too.
    for (const { type, options, attempts } of await listOpenWork(db)) {
      if (!changedTypes.includes(type)) continue;
      outdatedIds.add(options.workflowId);
      await attempts?.startNext();
    }
    for (const workflowId of outdatedIds) {
      await temporal.workflow
        .getHandle(workflowId)
        .terminate("Its code has changed. The work goes on in a new workflow.")
        .catch((error: unknown) => error instanceof WorkflowNotFoundError || Promise.reject(error));
    }
    await saveHomeState(tx, "workflowRevisions", WORKFLOW_REVISIONS);
    log.info({ changedTypes, workflowCount: outdatedIds.size }, "Restarted the open work of changed workflows");
  });
}

export async function upgradeHome(
  dependencies: ServerDependencies,
  { runsWorkers }: { runsWorkers: boolean },
): Promise<void> {
  const { db, shippedSkills } = dependencies;
  await validateStoredSeries(db);
  await saveVersion(db, { skills: shippedSkills, parentId: null, note: "Shipped with Trade Council" });
  if (runsWorkers) await terminateChangedWorkflows(dependencies);
}
