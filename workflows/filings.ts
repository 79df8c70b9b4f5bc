// The workflows of a 10-K brief and an evaluation.
import { awaitAllSettledOrThrow } from "../agents/deliberation/await-all.flow.ts";
import { runJob, completeJob } from "./jobs.ts";
import { createLocalActivityProxy, RETRIES, createActivityProxy } from "./steps.ts";

export function filingAnalysis(id: string): Promise<void> {
  return runJob(id, async () => {
    const { filingId, analysed: isAnalysed } = await createActivityProxy("get the filing", RETRIES.few).obtainFiling(
      id,
    );
    if (isAnalysed)
      return completeJob(id, "This model has read it with these skills before, so its brief was not bought again.");
    for (const stage of ["extractor", "analyst", "synthesizer"] as const) {
      await createActivityProxy(stage, RETRIES.capped).runStage(id, filingId, stage);
    }
    await completeJob(id);
  });
}

export function gatherCases(id: string): Promise<void> {
  return createActivityProxy("get and audit the filings", RETRIES.few).gatherCases(id);
}

export function scoreCase(id: string, versionId: string, filingId: string): Promise<void> {
  return createActivityProxy(`score ${filingId}`, RETRIES.capped).scoreCase(id, versionId, filingId);
}

/** Loads and audits the filings, then scores them concurrently. */
export function filingEvaluation(id: string): Promise<void> {
  return runJob(id, async () => {
    await gatherCases(id);
    const { versionId, filingIds } = await createLocalActivityProxy("find what is left").listUnscoredCases(id);
    // An outage fails the job, which can be resumed. It is unrelated to the skills, so it is not scored as zero.
    await awaitAllSettledOrThrow(filingIds.map((filingId) => scoreCase(id, versionId, filingId)));
    await completeJob(id);
  });
}
