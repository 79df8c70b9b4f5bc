// Stores uploaded filings, and starts and reads the jobs that analyze or evaluate them.
import { z } from "zod";
import { listAnalysisJobs, listBriefs } from "../../db/filings/briefs.ts";
import { listFilings, loadFiling, saveGroundTruth, toFilingView } from "../../db/filings/filings.ts";
import { loadScores, listCases } from "../../db/filings/scores.ts";
import { toJobView, listJobs, type JobRow } from "../../db/jobs.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { filingBriefSchema, type AnalysisHead } from "../../domain/filings/brief.ts";
import { listSkippedTickers } from "../../domain/filings/cases.ts";
import { formatEvidence } from "../../domain/filings/evidence.ts";
import { CURRENT_FIGURE_SET, getCommonFigureSet } from "../../domain/filings/figure-set.ts";
import { DEFAULT_TICKERS, filingSchema, MAX_FILING_BYTES } from "../../domain/filings/filing.ts";
import { extractCompanyFactsTruth } from "../../domain/filings/ground-truth.ts";
import {
  analysisRequestSchema,
  evaluationRequestSchema,
  type CaseSetInput,
  type CaseSetRequest,
  type AnalysisInput,
  type FilingDefaults,
} from "../../domain/filings/requests.ts";
import { buildFailedScore, computeOverallScore, type Evaluation } from "../../domain/filings/score.ts";
import type { Model } from "../../domain/llm/model.ts";
import type { Dependencies } from "../dependencies.ts";
import { resolveUsableModel, waitForJob, startJob } from "../jobs.ts";
import { importFiling } from "./load-filing.ts";
import { resolveVersionId } from "./skills.ts";

type FilingView = z.output<typeof filingSchema>;

function toAnalysisHead(
  job: JobRow<AnalysisInput>,
  brief?: Awaited<ReturnType<typeof listBriefs>>[number],
): AnalysisHead {
  const { subject, model, versionId, ticker } = job.input;
  const filing = brief && toFilingView(brief.filing);
  return {
    ...toJobView(job),
    subject,
    model: model.name,
    skillsVersion: versionId,
    filing: filing ? { ...filing, ticker: ticker ?? filing.ticker } : null,
    rating: brief?.findings.brief.rating ?? null,
  };
}

/** Resolves the model `name`. Its error names the request's `field`, because a request has up to three models. */
export function resolveRequestModel(
  dependencies: Dependencies,
  field: "model" | "judge" | "proposer",
  name: string,
): Model {
  try {
    return resolveUsableModel(dependencies, name);
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    throw new DomainError(error.kind, error.reasons, error.advice ?? { code: "set-option", id: field });
  }
}

export async function planCaseSet(dependencies: Dependencies, request: CaseSetRequest): Promise<CaseSetInput> {
  const { tickers, filings, years } = request;
  if (tickers && filings) throw new DomainError("invalid", "Give tickers or files, not both.");
  return {
    tickers: filings ? [] : [...new Set(tickers ?? DEFAULT_TICKERS)],
    filings: filings ?? [],
    years,
    model: resolveRequestModel(dependencies, "model", request.model ?? dependencies.defaultModels.COUNCIL_FILING_MODEL),
    judge: resolveRequestModel(dependencies, "judge", request.judge ?? dependencies.defaultModels.COUNCIL_JUDGE_MODEL),
    versionId: await resolveVersionId(dependencies, request.skillsVersion),
  };
}

export function createFilingService(dependencies: Dependencies) {
  const { db, defaultModels } = dependencies;

  async function loadEvaluationView(job: JobRow<CaseSetInput>): Promise<Evaluation> {
    const { model, judge, versionId } = job.input;
    const [rows, scores] = await Promise.all([listCases(db, job.id), loadScores(db, job.id, versionId)]);
    const cases = rows
      .filter(({ skipReason }) => skipReason === null)
      .map(({ label, audit, problem, key }) => ({
        label,
        audit,
        result: problem === null ? (scores.get(key) ?? null) : buildFailedScore(problem),
      }));
    const overall = job.status === "done" ? computeOverallScore(cases.flatMap(({ result }) => result ?? [])) : null;
    return {
      ...toJobView(job),
      model: model.name,
      judge: judge.name,
      skillsVersion: versionId,
      figureSet: getCommonFigureSet(rows),
      cases,
      skipped: listSkippedTickers(rows),
      overall,
    };
  }

  return {
    importFiling: async ({ name, content }: { name: string; content: string }): Promise<FilingView> =>
      toFilingView(await importFiling(dependencies, name, content)),

    listFilings: (request: ListRequest): Promise<FilingView[]> => listFilings(db, request),

    getDefaults: (): FilingDefaults => ({
      model: defaultModels.COUNCIL_FILING_MODEL,
      judge: defaultModels.COUNCIL_JUDGE_MODEL,
      tickers: DEFAULT_TICKERS,
      hasEdgar: dependencies.externalSources?.edgar !== undefined,
      maxFileBytes: MAX_FILING_BYTES,
    }),

    async addCompanyFacts(filingId: string, companyFacts: Record<string, unknown>): Promise<FilingView> {
      const { accession } = (await loadFiling(db, filingId)).about;
      if (accession === null)
        throw new DomainError(
          "invalid",
          "The filing does not state its accession number, so no facts can be matched to it.",
        );
      const truth = extractCompanyFactsTruth(companyFacts, accession);
      if (truth) await saveGroundTruth(db, filingId, truth);
      return toFilingView(await loadFiling(db, filingId));
    },

    async startAnalysis(request: z.output<typeof analysisRequestSchema>, key: string): Promise<AnalysisHead> {
      const { ticker, year, filingId, fresh, maxCostUsd } = request;
      const subject = filingId === undefined ? (ticker ?? "") : (await loadFiling(db, filingId)).about.source;
      const model = resolveRequestModel(dependencies, "model", request.model ?? defaultModels.COUNCIL_FILING_MODEL);
      const versionId = await resolveVersionId(dependencies, request.skillsVersion);
      const input: AnalysisInput = {
        ticker,
        year,
        filingId,
        subject,
        fresh,
        model,
        versionId,
        figureSet: CURRENT_FIGURE_SET,
      };
      return toAnalysisHead(await startJob(dependencies, { kind: "analysis", key, request, input, maxCostUsd }));
    },

    async listAnalyses(request: ListRequest): Promise<AnalysisHead[]> {
      const jobs = await listAnalysisJobs(db, request);
      const jobIds = jobs.map(({ id }) => id);
      const briefs = new Map((await listBriefs(db, jobIds)).map((brief) => [brief.jobId, brief]));
      return jobs.map((job) => toAnalysisHead(job, briefs.get(job.id)));
    },

    async getAnalysis(id: string, waitMs: number): Promise<AnalysisHead | z.output<typeof filingBriefSchema>> {
      const job = await waitForJob<AnalysisInput>(dependencies, id, waitMs, "analysis");
      const [brief] = job.status === "done" ? await listBriefs(db, [id]) : [];
      if (!brief) return toAnalysisHead(job);
      const { evidence } = await loadFiling(db, brief.filing.id);
      return {
        ...toAnalysisHead(job, brief),
        ...brief.findings,
        evidence: formatEvidence(evidence),
        sections: evidence,
      };
    },

    async startEvaluation(request: z.output<typeof evaluationRequestSchema>, key: string): Promise<Evaluation> {
      const job = { key, request, input: await planCaseSet(dependencies, request), maxCostUsd: request.maxCostUsd };
      return loadEvaluationView(await startJob(dependencies, { kind: "evaluation", ...job }));
    },

    async listEvaluations(request: ListRequest): Promise<Omit<Evaluation, "cases">[]> {
      const jobs = await listJobs<CaseSetInput>(db, "evaluation", request);
      return (await Promise.all(jobs.map(loadEvaluationView))).map(({ cases: _cases, ...head }) => head);
    },

    getEvaluation: async (id: string, waitMs: number): Promise<Evaluation> =>
      loadEvaluationView(await waitForJob(dependencies, id, waitMs, "evaluation")),
  };
}
