// Collects the data for a run's brief, and resolves the run's models and budget.
import { buildBriefing, buildBriefEvidence } from "../../agents/portfolio/briefing.ts";
import { formatProposalContext } from "../../agents/portfolio/proposal-context.ts";
import { listRecentFeedback, listStandingGuidance } from "../../db/portfolio/guidance.ts";
import { loadEntries } from "../../db/portfolio/ledger.ts";
import type { Portfolio } from "../../db/portfolio/portfolios.ts";
import { loadRun } from "../../db/portfolio/runs.ts";
import { listUniverses } from "../../db/research/universes.ts";
import { listOpenOrders } from "../../db/review/orders.ts";
import { findAgentNotes } from "../../db/review/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toCash } from "../../domain/core/money.ts";
import type { Deliberation, Mode } from "../../domain/deliberation/deliberation.ts";
import { sumDividendsByTicker, listTheses, type Brief } from "../../domain/portfolio/brief.ts";
import { assertSameSource, computeAvailableBalance, validateMarketDate } from "../../domain/portfolio/checks.ts";
import { isTrade } from "../../domain/portfolio/ledger.ts";
import { listModelsByRole, getRunRules, getRoleModel, getResearchOptions } from "../../domain/portfolio/persona.ts";
import type { TradingRules } from "../../domain/portfolio/proposal.ts";
import { buildReflection } from "../../domain/portfolio/reflection.ts";
import { listTickers, toValuation } from "../../domain/portfolio/valuation.ts";
import type { Dependencies } from "../dependencies.ts";
import { selectResearchTools } from "../research/tool-registry.ts";
import { processPendingAccountEvents } from "./account-events.ts";
import { isPastMarketDate, getResearchScope, loadMarketBrief } from "./market-brief.ts";
import { compareWithBenchmark } from "./performance.ts";
import { loadProposalOrigin } from "./proposal-origin.ts";
import { computeAccountValuation } from "./valuation.ts";

async function buildBrief(
  dependencies: Dependencies,
  portfolio: Portfolio,
  runGuidance: string | null,
): Promise<Brief> {
  const { db, market } = dependencies;
  const { id, persona, startingAmount } = portfolio;
  assertSameSource(portfolio, market.source);
  const time = await market.getTime();
  const { date, fillPolicy } = time;
  const dateError = validateMarketDate(portfolio, time);
  if (dateError !== undefined) throw new DomainError("conflict", dateError);
  const trackedTickers = [...new Set([...listTickers(portfolio.lots), ...persona.watchlist])];
  const valuationPromise = processPendingAccountEvents(dependencies, portfolio, time).then((update) =>
    computeAccountValuation(dependencies, update, persona.currency),
  );
  const [
    { book: balance, upkeepProblem: processingProblem, ...pricedBalance },
    marketBrief,
    [entries, openOrders, feedback, comparison],
    standingGuidance,
    agentNotes,
  ] = await Promise.all([
    valuationPromise,
    loadMarketBrief(dependencies, trackedTickers, date, persona.currency),
    // Read after the valuation, which processes pending days and so may append entries.
    valuationPromise.then(({ value }) =>
      Promise.all([
        loadEntries(db, id),
        listOpenOrders(db, id),
        listRecentFeedback(db, id),
        compareWithBenchmark(dependencies, portfolio, { date, value }),
      ]),
    ),
    listStandingGuidance(db, id, date),
    findAgentNotes(db, id, market.source),
  ]);
  const trades = entries.filter(isTrade);
  const lastTradeDate = trades.at(-1)?.date ?? date;
  if (fillPolicy.hasFixedPrices && lastTradeDate > date) {
    throw new DomainError(
      "conflict",
      `${id} last traded on ${lastTradeDate}, after the market's date of ${date}. Advance the market date, and unset an earlier COUNCIL_AS_OF.`,
    );
  }
  const { name, strategy } = persona;
  return {
    ...marketBrief,
    name,
    strategy,
    rules: getRunRules(persona, balance),
    startingAmount,
    valuation: toValuation(pricedBalance),
    upkeepProblem: processingProblem,
    spendable: toCash(computeAvailableBalance(balance, openOrders).cash),
    openOrders,
    trades,
    reflection: buildReflection(entries, persona.currency),
    feedback,
    runGuidance,
    standingGuidance,
    universe: persona.universe,
    theses: listTheses(balance.lots, trades),
    dividends: sumDividendsByTicker(entries),
    comparison,
    agentNotes,
  };
}

export interface RunSetup {
  deliberation: Deliberation;
  rules: TradingRules;
  missing: string[];
  /** Set if no ticker has a current price, in which case no proposed line could pass validation. */
  outage: string | undefined;
}

interface RunOptions {
  id: string;
  mode: Mode;
  guidance: string | null;
  maxCostUsd?: string | null;
  revises?: string | null;
}

/** Builds the deliberation and trading rules of a run or a preview. The caller stores them. */
export async function setUpRun(
  dependencies: Dependencies,
  portfolio: Portfolio,
  { id, mode, guidance, maxCostUsd, revises }: RunOptions,
): Promise<RunSetup> {
  const { db, catalog } = dependencies;
  const { persona } = portfolio;
  const time = await dependencies.market.getTime();
  const options = isPastMarketDate(time) ? { ...persona, maxSearches: 0 } : persona;
  const revised = revises ? await loadProposalOrigin(db, revises) : undefined;
  const modelNames = revised
    ? [["agent", getRoleModel(persona, revised.decidingRole)] as const]
    : listModelsByRole(persona, mode);
  const models = modelNames.map(([role, name]) => [role, catalog.resolve(name, options)] as const);
  const contextTokens = Math.min(...models.map(([, model]) => model.contextTokens));
  const researchOptions = {
    ...getResearchOptions(persona),
    scope: getResearchScope(time),
    idPrefix: revised && `revision${revised.deliberationIds.length}`,
  };
  const runGuidance = revised ? (await loadRun(db, revised.deliberationIds[0] as string)).guidance : guidance;
  const [brief, research] = await Promise.all([
    buildBrief(dependencies, portfolio, runGuidance),
    selectResearchTools(dependencies, researchOptions, portfolio.id),
  ]);
  const { briefing, missing } = buildBriefing(brief, contextTokens);
  if (revised) {
    const proposalText = formatProposalContext(revised.proposal, revised.toolCalls, contextTokens);
    briefing.core += `\n\n${proposalText}\n\n## The reviewer's comment\n${guidance}\n\n${dependencies.prompts("revise")}`;
  }
  const deliberation = {
    id,
    portfolioId: portfolio.id,
    plan: { mode, ...persona.debate, sections: briefing.sections.map((section) => section.id) },
    briefing: { ...briefing, research, inheritedDeliberationIds: revised?.deliberationIds },
    briefEvidence: buildBriefEvidence(brief, briefing.sections),
    cast: Object.fromEntries(models),
    budget: { scope: id, capUsd: maxCostUsd ?? persona.maxCostPerRunUsd, batch: false },
  };
  const quotes = brief.tickers.map(({ quote }) => quote);
  const diagnosticQuote =
    quotes.find((quote) => "failed" in quote) ?? (persona.watchlist.length > 0 ? quotes[0] : undefined);
  const outage = quotes.some(({ value }) => value && !value.stale)
    ? undefined
    : (diagnosticQuote?.missing ??
      (diagnosticQuote?.value &&
        `The last price of ${diagnosticQuote.value.ticker} is from ${diagnosticQuote.value.date}`));
  if (research?.universe !== undefined && (await listUniverses(db, research.universe)).length === 0)
    missing.push(`the universe ${research.universe}: it is not imported, so screens of it fail`);
  return { deliberation, rules: brief.rules, missing, outage };
}
