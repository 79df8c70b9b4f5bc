// The steps that collect an evaluation's filings and score each against its XBRL.
import { scoreFiling } from "../../agents/filings/judge.ts";
import { loadFiling, type FilingRow } from "../../db/filings/filings.ts";
import { listCases, saveCases, saveScore, listUnscoredFilings, type NewCase } from "../../db/filings/scores.ts";
import { loadJob } from "../../db/jobs.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { listScorableCases } from "../../domain/filings/cases.ts";
import { getCommonFigureSet } from "../../domain/filings/figure-set.ts";
import { formatFilingLabel } from "../../domain/filings/filing.ts";
import type { CaseSetInput } from "../../domain/filings/requests.ts";
import { auditEvidence, buildFailedScore } from "../../domain/filings/score.ts";
import { createModelClientFactory, type LlmDependencies } from "../llm.ts";
import { createPipeline } from "./analysis.ts";
import { locateFilings, attachGroundTruth, type FilingDependencies } from "./load-filing.ts";

async function collectCases(
  dependencies: FilingDependencies,
  jobId: string,
  { tickers, years, filings }: CaseSetInput,
): Promise<NewCase[]> {
  const buildUnreadCase = (label: string, problem: string): NewCase[] => [{ jobId, key: label, label, problem }];
  // An unreadable filing counts against the score. An EDGAR outage fails the job.
  const catchUnreadable = (label: string, cases: Promise<NewCase[]>): Promise<NewCase[]> =>
    cases.catch((error: unknown) =>
      error instanceof DomainError && error.kind !== "unavailable"
        ? buildUnreadCase(label, error.message)
        : Promise.reject(error),
    );
  async function auditFiling(filingPromise: Promise<FilingRow>): Promise<NewCase[]> {
    const { id, about, evidence, truth } = await attachGroundTruth(dependencies, await filingPromise);
    return [
      {
        jobId,
        key: id,
        filingId: id,
        label: formatFilingLabel({ ...about, periodEnd: about.periodEnd ?? truth?.periodEnd ?? null }),
        audit: auditEvidence(evidence, truth),
      },
    ];
  }
  async function collectTickerCases(ticker: string): Promise<NewCase[]> {
    const cases: NewCase[] = [];
    const locations = await locateFilings(dependencies, ticker, { count: years }).catch((error: unknown) => {
      if (!(error instanceof DomainError) || error.kind === "unavailable") throw error;
      cases.push({ jobId, key: ticker, label: ticker, skipReason: error.message });
      return [];
    });
    // Sequential, to limit the number of documents in memory.
    for (const { year, loadFiling: loadLocatedFiling } of locations)
      cases.push(...(await catchUnreadable(`${ticker} ${year}`, auditFiling(loadLocatedFiling()))));
    return cases;
  }
  const caseGroups = await Promise.all([
    ...tickers.map(collectTickerCases),
    ...filings.map(async (filingInput) =>
      "id" in filingInput
        ? auditFiling(loadFiling(dependencies.db, filingInput.id))
        : buildUnreadCase(filingInput.name, filingInput.problem),
    ),
  ]);
  return caseGroups.flat();
}

export function createEvaluationSteps(dependencies: LlmDependencies & FilingDependencies) {
  const { db } = dependencies;
  return {
    /** Fetches and audits the job's filings, unless its cases are already stored. Calls no model. */
    async gatherCases(id: string): Promise<void> {
      if ((await listCases(db, id)).length > 0) return;
      await saveCases(db, await collectCases(dependencies, id, (await loadJob<CaseSetInput>(db, id)).input));
    },

    /** Returns the filings that have a ground truth and no score yet. */
    async listUnscoredCases(id: string): Promise<{ versionId: string; filingIds: string[] }> {
      const { versionId } = (await loadJob<CaseSetInput>(db, id)).input;
      const rows = await listCases(db, id);
      const cases = listScorableCases(rows);
      if (cases.length === 0) {
        const reason =
          rows.find(({ problem }) => problem)?.problem ??
          rows.find(({ skipReason }) => skipReason)?.skipReason ??
          "None has inline XBRL. Add the companyfacts files of these companies, and start a new evaluation.";
        throw new DomainError("invalid", `No filing can be scored. ${reason}`);
      }
      return { versionId, filingIds: await listUnscoredFilings(db, id, versionId, cases) };
    },

    async scoreCase(id: string, versionId: string, filingId: string, signal: AbortSignal): Promise<void> {
      const [job, filing, cases] = await Promise.all([
        loadJob<CaseSetInput>(db, id),
        loadFiling(db, filingId),
        listCases(db, id),
      ]);
      if (!filing.truth) throw new DomainError("invalid", `Filing ${filingId} has no ground truth.`);
      const figureSet = getCommonFigureSet(cases);
      const pipeline = await createPipeline(dependencies, job, filing, { versionId, figureSet }, signal);
      const judgeClientFactory = createModelClientFactory(dependencies, job, filingId, job.input.judge, signal);
      const score = await scoreFiling(pipeline, judgeClientFactory, filing.truth, job.attempt).catch((error: unknown) =>
        // A candidate version that exceeds the context window gets a failed score. For the baseline version, this is a
        // configuration error.
        error instanceof DomainError && error.kind === "invalid" && versionId !== job.input.versionId
          ? buildFailedScore(toSingleLine(error.message, 500))
          : Promise.reject(error),
      );
      await saveScore(db, { jobId: id, versionId, filingId, score });
    },
  };
}
