// Compares a portfolio with its shadow account and the benchmark.
import Big from "big.js";
import type { Db } from "../../db/database.ts";
import { loadCloses, deriveShadowId } from "../../db/portfolio/end-of-day.ts";
import { sumFeesSinceImport, loadImportDate, loadPostings, loadTradeDays } from "../../db/portfolio/ledger.ts";
import { loadPortfolio, type Portfolio } from "../../db/portfolio/portfolios.ts";
import {
  listAcceptanceRates,
  listManualProposalIds,
  sumModelCosts,
  loadOpeningFeeRates,
} from "../../db/portfolio/record.ts";
import { findEarliestDate, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toCash, type Cash } from "../../domain/core/money.ts";
import { roundToSixDecimals } from "../../domain/core/statistics.ts";
import { convertPrice, USD } from "../../domain/market/currency.ts";
import { CRYPTO, NYSE } from "../../domain/market/exchange-calendars.ts";
import { mapLookupResult, type LookupResult } from "../../domain/market/market.ts";
import type { BenchmarkComparison } from "../../domain/portfolio/brief.ts";
import { assertSameSource, validateMarketDate } from "../../domain/portfolio/checks.ts";
import { computeResult, sampleValues, type Comparison, type Point } from "../../domain/portfolio/performance.ts";
import { computeReviewEffect } from "../../domain/portfolio/review-effect.ts";
import { toValuation, computeReturn } from "../../domain/portfolio/valuation.ts";
import { loadBenchmarkLevels } from "../market/benchmark.ts";
import { loadExchangeRates, type ExchangeRates } from "../market/currency-conversion.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { projectShadowAccount } from "./shadow.ts";
import { computeAccountValuation, computePortfolioValuation, type PortfolioValuation } from "./valuation.ts";

/**
 * Returns the value on each of `dates` of `start` invested in the benchmark, with dividends reinvested and one buy fee.
 */
function computeBenchmarkCurve(
  levels: (number | null)[],
  dates: IsoDate[],
  start: Cash,
  feeRate: string,
  rates: ExchangeRates,
): LookupResult<Cash[]> {
  const convertedLevels = dates.map(
    (date, index) => Number(levels[index]) * Number((rates.on(USD, date) ?? { rate: 0 }).rate ?? 1),
  );
  const missingDate = dates[convertedLevels.indexOf(0)];
  if (missingDate !== undefined) return { missing: `it has no price or exchange rate for ${missingDate}` };
  const shares = Number(start) / (1 + Number(feeRate)) / (convertedLevels[0] as number);
  return { value: convertedLevels.map((level) => (shares * level).toFixed(2) as Cash) };
}

function listValuationWarnings(valuation: PortfolioValuation): string[] {
  const { upkeepProblem } = valuation;
  const priceWarnings = toValuation(valuation).holdings.flatMap(({ ticker, priceProblem }) =>
    priceProblem ? [`${ticker} is at its last known price: ${priceProblem}.`] : [],
  );
  return [...(upkeepProblem ? [upkeepProblem] : []), ...priceWarnings];
}

type PerformanceDependencies = MarketDependencies & { benchmark: string };

/** An imported portfolio starts from its first closing value, plus the fees paid since the import. */
async function loadStartingValue(
  db: Db,
  portfolio: Portfolio,
  importedOn: IsoDate | undefined,
  firstClose: Point,
): Promise<Cash> {
  if (importedOn === undefined) return portfolio.startingAmount;
  return toCash((await sumFeesSinceImport(db, portfolio.id, firstClose.date)).plus(firstClose.value));
}

async function loadBenchmarkCurve(
  { db, market, benchmark }: PerformanceDependencies,
  id: string,
  { dates, start, isImported, rates }: { dates: IsoDate[]; start: Cash; isImported: boolean; rates: ExchangeRates },
): Promise<LookupResult<Cash[]>> {
  const [feeRate, levels] = await Promise.all([
    isImported
      ? loadPortfolio(db, id, 1).then(({ persona }) => persona.feeRate)
      : loadOpeningFeeRates(db, market.source, id).then((feeRates) => feeRates.get(id) ?? "0"),
    loadBenchmarkLevels(market, benchmark, dates),
  ]);
  return mapLookupResult(levels, (value) => computeBenchmarkCurve(value, dates, start, feeRate, rates));
}

/** Returns the two total returns of `comparePortfolio`, without its curves. Null if there is no closing value yet. */
export async function compareWithBenchmark(
  dependencies: PerformanceDependencies,
  portfolio: Portfolio,
  current: Point,
): Promise<BenchmarkComparison | null> {
  const { db, market, benchmark: benchmarkTicker } = dependencies;
  const { id, persona } = portfolio;
  const [[firstClose], [firstShadowClose], importedOn] = await Promise.all([
    loadCloses(db, id, 1),
    loadCloses(db, deriveShadowId(id, market.source), 1),
    loadImportDate(db, id),
  ]);
  const from = findEarliestDate(current.date, firstClose?.date, firstShadowClose?.date);
  if (!firstClose || from === current.date) return null;
  const [start, rates] = await Promise.all([
    loadStartingValue(db, portfolio, importedOn, firstClose),
    loadExchangeRates(market, [USD], persona.currency, from),
  ]);
  if (Big(start).lte(0)) return null;
  const curve = await loadBenchmarkCurve(dependencies, id, {
    dates: [from, current.date],
    start,
    isImported: importedOn !== undefined,
    rates,
  });
  const benchmarkReturn = mapLookupResult(curve, (values) => ({ value: computeReturn(start, values.at(-1) as Cash) }));
  return { from, returnFraction: computeReturn(start, current.value), benchmarkTicker, benchmarkReturn };
}

/** Compares the portfolio's performance with that of its shadow account and of the benchmark. */
export async function comparePortfolio(
  dependencies: PerformanceDependencies,
  portfolio: Portfolio,
): Promise<Comparison> {
  const { db, market } = dependencies;
  const { id, persona } = portfolio;
  const { currency, crypto } = persona;
  assertSameSource(portfolio, market.source);
  const time = await market.getTime();
  const [user, shadow] = await Promise.all([
    computePortfolioValuation(dependencies, portfolio),
    projectShadowAccount(dependencies, portfolio, time),
  ]);
  const dateError = validateMarketDate(portfolio, time) ?? validateMarketDate(shadow.account, time);
  if (dateError !== undefined) throw new DomainError("conflict", dateError);

  const [agent, userCloses, modelCostUsd, lines, importedOn, tradeDays, manualProposalIds] = await Promise.all([
    computeAccountValuation(dependencies, shadow, currency),
    loadCloses(db, id),

    sumModelCosts(db, id),
    listAcceptanceRates(db, market.source, id).then(([acceptance]) => ({
      valid: acceptance?.valid ?? 0,
      accepted: acceptance?.accepted ?? 0,
    })),
    loadImportDate(db, id),
    loadTradeDays(db, id),
    listManualProposalIds(db, id),
  ]);
  const review = computeReviewEffect(
    { ledger: await loadPostings(db, id), valuation: toValuation(user) },
    { ledger: shadow.ledger, valuation: toValuation(agent) },
    manualProposalIds,
  );
  const isPast = ({ date }: Point): boolean => date < time.date;
  const closeDates = [...new Set([...userCloses, ...shadow.closes].filter(isPast).map(({ date }) => date))].sort();
  // On a non-trading day, the current value replaces the last closing value.
  const dates =
    (crypto ? CRYPTO : NYSE).isTradingDay(time.date) || closeDates.length === 0
      ? [...closeDates, time.date]
      : closeDates;
  const [from = time.date, to = time.date] = [dates[0], dates.at(-1)];
  const firstClose = userCloses[0] ?? { date: time.date, value: user.value };
  const start = await loadStartingValue(db, portfolio, importedOn, firstClose);
  if (Big(start).lte(0))
    throw new DomainError("conflict", `${id} started from ${start}, so it has no return to compare.`);
  const buildCurve = (closes: Point[], valuation: PortfolioValuation): Cash[] =>
    sampleValues(dates, closes, start).with(-1, valuation.value);
  const userCurve = buildCurve(userCloses, user);
  const agentCurve = buildCurve(shadow.closes, agent);

  const rates = await loadExchangeRates(market, [USD], currency, from);
  const { value: benchmark, missing } = await loadBenchmarkCurve(dependencies, id, {
    dates,
    start,
    isImported: importedOn !== undefined,
    rates,
  });
  const usdConversion = rates.on(USD, to);
  const modelCost = Big(modelCostUsd).eq(0) || usdConversion ? convertPrice(modelCostUsd, usdConversion ?? {}) : null;
  const basis = { dates, start, benchmark, crypto };
  const problems = [
    ...listValuationWarnings(user),
    ...listValuationWarnings(agent),
    ...(missing === undefined ? [] : [`There is no ${dependencies.benchmark} to compare with: ${missing}.`]),
    ...(modelCost ? [] : [`The model bill is in dollars, and there is no exchange rate to ${currency}.`]),
  ];
  return {
    portfolioId: id,
    model: persona.model,
    currency,
    from,
    to,
    startingValue: start,
    user: computeResult(userCurve, modelCost, basis),
    agent: computeResult(agentCurve, modelCost, basis),
    benchmarkTicker: dependencies.benchmark,
    benchmark: benchmark ? computeResult(benchmark, Big(0), basis) : null,
    modelBillUsd: modelCostUsd,
    lines,
    acceptanceRate: lines.valid > 0 ? roundToSixDecimals(lines.accepted / lines.valid) : null,
    review,
    isImported: importedOn !== undefined,
    curve: dates.map((date, index) => ({
      date,
      user: userCurve[index] as Cash,
      agent: agentCurve[index] as Cash,
      benchmark: benchmark?.[index] ?? null,
    })),
    tradeDays,
    problems: [...new Set(problems)],
  };
}
