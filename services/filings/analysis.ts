// The steps that load a 10-K and run the three stages of its brief.
import { runAnalyst, runExtractor, runPipeline, type Pipeline } from "../../agents/filings/pipeline.ts";
import { findMatchingBrief, saveBrief } from "../../db/filings/briefs.ts";
import { loadFiling, type FilingRow } from "../../db/filings/filings.ts";
import { loadVersion } from "../../db/filings/skills.ts";
import { loadJob, type JobRow } from "../../db/jobs.ts";
import { addDays } from "../../domain/core/dates.ts";
import type { Findings, Stage } from "../../domain/filings/brief.ts";
import { detectFigureSet, ORIGINAL_FIGURE_SET, type FigureSet } from "../../domain/filings/figure-set.ts";
import type { AnalysisInput } from "../../domain/filings/requests.ts";
import { MOCK } from "../../domain/llm/label.ts";
import type { Model } from "../../domain/llm/model.ts";
import { FILING_DEADLINE_DAYS } from "../../domain/market/statements.ts";
import { createModelClientFactory, type LlmDependencies } from "../llm.ts";
import { locateFilings, type FilingDependencies } from "./load-filing.ts";

export async function createPipeline(
  dependencies: LlmDependencies,
  job: JobRow<{ model: Model }>,
  filing: FilingRow,
  { versionId, figureSet }: { versionId: string; figureSet: FigureSet },
  signal: AbortSignal,
): Promise<Pipeline> {
  const { skills } = await loadVersion(dependencies.db, versionId);
  return {
    ...createModelClientFactory(dependencies, job, filing.id, job.input.model, signal),
    evidence: filing.evidence,
    skills,
    figureSet,
  };
}

export function createAnalysisSteps(dependencies: LlmDependencies & FilingDependencies) {
  const { db } = dependencies;

  function publishBrief({ id, input }: JobRow<AnalysisInput>, filing: FilingRow, findings: Findings): Promise<void> {
    const { ticker, periodEnd, filedOn } = filing.about;
    const unknownThrough = periodEnd && (filedOn ?? addDays(periodEnd, FILING_DEADLINE_DAYS));
    const briefContent = {
      versionId: input.versionId,
      model: input.model.name,
      findings,
    };
    return saveBrief(db, {
      jobId: id,
      filingId: filing.id,
      ticker: input.ticker ?? ticker,
      periodEnd,
      unknownThrough,
      ...briefContent,
    });
  }

  return {
    /** `analysed` is true if a brief by this model and these skills already exists, and was reused for this job. */
    async obtainFiling(id: string): Promise<{ filingId: string; analysed: boolean }> {
      const job = await loadJob<AnalysisInput>(db, id);
      const { filingId, ticker = "", year, versionId, model, fresh, figureSet = ORIGINAL_FIGURE_SET } = job.input;
      const filing = await (filingId === undefined
        ? (await locateFilings(dependencies, ticker, { count: 1, year }))[0].loadFiling()
        : loadFiling(db, filingId));
      const matchingBrief =
        fresh || model.name === MOCK
          ? undefined
          : await findMatchingBrief(db, { filingId: filing.id, versionId, model: model.name });
      const isReusable = matchingBrief !== undefined && detectFigureSet(matchingBrief.findings.extraction) >= figureSet;
      if (isReusable) await publishBrief(job, filing, matchingBrief.findings);
      return { filingId: filing.id, analysed: isReusable };
    },

    /** Runs `stage`, reusing the stored answers of earlier stages. The `synthesizer` stage stores the brief. */
    async runStage(id: string, filingId: string, stage: Stage, signal: AbortSignal): Promise<void> {
      const [job, filing] = await Promise.all([loadJob<AnalysisInput>(db, id), loadFiling(db, filingId)]);
      const { versionId, figureSet = ORIGINAL_FIGURE_SET } = job.input;
      const pipeline = await createPipeline(dependencies, job, filing, { versionId, figureSet }, signal);
      if (stage === "synthesizer") return publishBrief(job, filing, await runPipeline(pipeline));
      const extraction = await runExtractor(pipeline);
      if (stage === "analyst") await runAnalyst(pipeline, extraction);
    },
  };
}
