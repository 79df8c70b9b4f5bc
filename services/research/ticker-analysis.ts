// Starts and reads the analysis of one ticker, which needs no portfolio and proposes no trade.
import { ratingAnswerSchema, type RatingFacts } from "../../agents/research/rating.ts";
import { buildTickerBriefing } from "../../agents/research/ticker-briefing.ts";
import { getJobBudget, listJobs, toJobView, type JobRow } from "../../db/jobs.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { loadJobResults } from "../../db/research/jobs.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import {
  getDecidingRole,
  listRoles,
  listTurnNotes,
  type Deliberation,
  type Turn,
} from "../../domain/deliberation/deliberation.ts";
import { normalizeSources } from "../../domain/llm/answer.ts";
import type { ModelOptions } from "../../domain/llm/model.ts";
import { getResearchOptions, getRoleModel } from "../../domain/portfolio/persona.ts";
import { createEvidenceBuilder } from "../../domain/research/evidence.ts";
import { describeUnknownCitations } from "../../domain/research/evidence-text.ts";
import {
  ratingResultSchema,
  type RatingResult,
  type TickerAnalysis,
  type TickerAnalysisInput,
  type TickerAnalysisRequest,
} from "../../domain/research/ticker-analysis.ts";
import { DEFAULT_MAX_TOOL_CALLS } from "../../domain/research/tool-call.ts";
import type { Dependencies } from "../dependencies.ts";
import { startJob, waitForJob } from "../jobs.ts";
import { getResearchScope, isPastMarketDate, loadMarketBrief } from "../portfolio/market-brief.ts";
import { loadEvidenceInputs } from "./evidence.ts";
import { selectResearchTools } from "./tool-registry.ts";

const DEFAULT_STRATEGY = "Judge whether the stock will beat the market over the next twelve months.";
const DEFAULT_MODEL_OPTIONS: ModelOptions = { maxSearches: 5, maxOutputTokens: 12_000 };
const DEFAULT_DEBATE = { rounds: 1, includeNeutral: false };
const DEFAULT_CAP_USD = "5";

type AnalysisJob = JobRow<TickerAnalysisInput>;

export async function buildRatingDeliberation(dependencies: Dependencies, job: AnalysisJob): Promise<Deliberation> {
  const { ticker, portfolioId, strategy, plan, cast } = job.input;
  const time = await dependencies.market.getTime();
  const [brief, research] = await Promise.all([
    loadMarketBrief(dependencies, [ticker], time.date),
    selectResearchTools(dependencies, { ...job.input.research, scope: getResearchScope(time) }, portfolioId),
  ]);
  const { briefing, briefEvidence } = buildTickerBriefing(brief, strategy);
  return {
    id: job.id,
    portfolioId,
    plan: { ...plan, sections: briefing.sections.map(({ id }) => id) },
    briefing: { ...briefing, research },
    briefEvidence,
    cast,
    budget: getJobBudget(job),
  };
}

export async function buildRatingResult(
  { db }: Dependencies,
  deliberation: Deliberation,
  turns: Map<string, Turn>,
  decision: Turn,
): Promise<RatingResult> {
  const { ticker, date, missing } = deliberation.briefing.facts as RatingFacts;
  const { evidence: citedIds, ...answer } = ratingAnswerSchema.parse(JSON.parse(decision.text));
  const buildEvidence = createEvidenceBuilder(await loadEvidenceInputs(db, deliberation));
  const summary = buildEvidence(answer.summary, ticker, citedIds);
  const bullCase = buildEvidence(answer.bullCase, ticker, []);
  const bearCase = buildEvidence(answer.bearCase, ticker, []);
  const parts = [summary, bullCase, bearCase];
  const unknownIds = [...new Set(parts.flatMap(({ unknownCitations }) => unknownCitations))];
  return {
    ...answer,
    date,
    evidence: [
      ...new Map(parts.flatMap(({ citations }) => citations).map((citation) => [citation.id, citation])).values(),
    ],
    figures: { summary: summary.figures, bullCase: bullCase.figures, bearCase: bearCase.figures },
    sources: normalizeSources([...turns.values()].flatMap(({ sources }) => sources)),
    missing,
    notes: [...listTurnNotes(turns), ...(unknownIds.length > 0 ? [describeUnknownCitations(unknownIds)] : [])],
  };
}

export function createTickerAnalysisService(dependencies: Dependencies) {
  const { db, market, catalog, defaultModels } = dependencies;

  async function loadAnalysisViews(jobs: AnalysisJob[]): Promise<TickerAnalysis[]> {
    const results = await loadJobResults(
      db,
      jobs.map(({ id }) => id),
    );
    return jobs.map((job) => {
      const { ticker, portfolioId, plan, cast } = job.input;
      const model = cast[getDecidingRole(plan.mode)]?.name as string;
      return {
        ...toJobView(job),
        ticker,
        portfolioId,
        mode: plan.mode,
        model,
        ...ratingResultSchema.optional().parse(results.get(job.id)),
      };
    });
  }

  const loadAnalysisView = async (job: AnalysisJob): Promise<TickerAnalysis> =>
    (await loadAnalysisViews([job]))[0] as TickerAnalysis;

  /** Throws before any model is billed if there is nothing to analyze. */
  async function assertPriced(ticker: string): Promise<void> {
    const lookup = (await market.getQuotes([ticker]))(ticker);
    if (lookup.missing === undefined) return;
    const advice = market.source === "files" ? ({ code: "list-prices" } as const) : undefined;
    throw new DomainError(
      lookup.failed ? "unavailable" : "not-found",
      `No price for ${ticker}: ${lookup.missing}.`,
      advice,
    );
  }

  return {
    async startTickerAnalysis(request: TickerAnalysisRequest, key: string): Promise<TickerAnalysis> {
      const { ticker } = request;
      const portfolio = request.portfolio === undefined ? undefined : await loadPortfolio(db, request.portfolio);
      const persona = portfolio?.persona;
      const plan = { mode: request.mode ?? persona?.mode ?? "debate", ...(persona?.debate ?? DEFAULT_DEBATE) };
      const configuredOptions = persona ?? DEFAULT_MODEL_OPTIONS;
      const options = isPastMarketDate(await market.getTime())
        ? { ...configuredOptions, maxSearches: 0 }
        : configuredOptions;
      const modelNames = listRoles(plan).map(
        (role) =>
          [
            role,
            request.model ?? (persona ? getRoleModel(persona, role) : defaultModels.COUNCIL_ANALYSIS_MODEL),
          ] as const,
      );
      const problems = new Set(modelNames.flatMap(([, name]) => catalog.validateModel(name, options)));
      if (problems.size > 0) throw new DomainError("invalid", [...problems]);
      await assertPriced(ticker);
      const input: TickerAnalysisInput = {
        ticker,
        portfolioId: portfolio?.id ?? null,
        strategy: persona?.strategy ?? DEFAULT_STRATEGY,
        plan,
        cast: Object.fromEntries(modelNames.map(([role, name]) => [role, catalog.resolve(name, options)])),
        research: persona ? getResearchOptions(persona) : { maxCalls: DEFAULT_MAX_TOOL_CALLS, watchlist: [] },
      };
      const maxCostUsd = request.maxCostUsd ?? persona?.maxCostPerRunUsd ?? DEFAULT_CAP_USD;
      return loadAnalysisView(
        await startJob(dependencies, { kind: "tickerAnalysis", key, request, input, maxCostUsd }),
      );
    },

    listTickerAnalyses: async ({ ticker, ...page }: ListRequest & { ticker?: string }): Promise<TickerAnalysis[]> =>
      loadAnalysisViews(await listJobs(db, "tickerAnalysis", page, { ticker })),

    getTickerAnalysis: async (id: string, waitMs: number): Promise<TickerAnalysis> =>
      loadAnalysisView(await waitForJob(dependencies, id, waitMs, "tickerAnalysis")),
  };
}
