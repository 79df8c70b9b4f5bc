// The workflow of an optimization.
import { continueAsNew } from "@temporalio/workflow";
import { awaitAllSettledOrThrow } from "../agents/deliberation/await-all.flow.ts";
import type { Split } from "../domain/optimizer/experiment.ts";
import { gatherCases, scoreCase } from "./filings.ts";
import { runJob, completeJob } from "./jobs.ts";
import { createLocalActivityProxy, RETRIES, createActivityProxy } from "./steps.ts";

/** Scores `versionIds` sequentially, so that a later version reuses the stored answers of unchanged stages. */
async function scoreVersions(id: string, split: Split, ...versionIds: string[]): Promise<void> {
  for (const versionId of versionIds) {
    const filingIds = await createLocalActivityProxy(`${split} ${versionId}`).listUnscoredInSplit(id, split, versionId);
    // An outage fails the job, which can be resumed. Scoring it as zero would bias the comparison.
    await awaitAllSettledOrThrow(filingIds.map((filingId) => scoreCase(id, versionId, filingId)));
  }
}

/** Runs one experiment, or the final evaluation on the test split. Returns true if the optimization continues. */
async function runExperiment(id: string): Promise<boolean> {
  await gatherCases(id);
  const { baselineId, bestId } = await createLocalActivityProxy("find the best so far").getVersionIds(id);
  await scoreVersions(id, "screen", bestId);
  const nextExperiment = await createLocalActivityProxy("go on or stop").planNextExperiment(id);
  if ("stop" in nextExperiment) {
    await scoreVersions(id, "test", baselineId, bestId);
    await completeJob(id, nextExperiment.stop);
    return false;
  }
  const candidateId = await createActivityProxy(`propose ${nextExperiment.number}`, RETRIES.capped).proposeExperiment(
    id,
    nextExperiment.number,
  );
  if (candidateId === null) return true;
  for (const split of ["screen", "validation"] as const) {
    await scoreVersions(id, split, bestId, candidateId);
    if (!(await createLocalActivityProxy(`compare on ${split}`).judgeExperiment(id, nextExperiment.number, split)))
      break;
  }
  return true;
}

/** All state is in Postgres, so the workflow continues as new after each experiment. */
export async function optimization(id: string): Promise<void> {
  if (await runJob(id, () => runExperiment(id))) await continueAsNew<typeof optimization>(id);
}
