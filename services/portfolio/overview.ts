// Computes the totals and the leaderboard across portfolios.
import { loadClosingValues, loadFirstCloseDates } from "../../db/portfolio/overview.ts";
import { listPortfolios } from "../../db/portfolio/portfolios.ts";
import { loadOpeningFeeRates } from "../../db/portfolio/record.ts";
import { findEarliestDate } from "../../domain/core/dates.ts";
import { sumDecimals, toCash } from "../../domain/core/money.ts";
import { roundToSixDecimals } from "../../domain/core/statistics.ts";
import { USD } from "../../domain/market/currency.ts";
import { listChartDates, combineReturns, type ValueHistory, type Overview } from "../../domain/portfolio/overview.ts";
import { computeReturn } from "../../domain/portfolio/valuation.ts";
import { loadBenchmarkLevels } from "../market/benchmark.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { computePortfolioValuations, type PortfolioValuation } from "./valuation.ts";

export async function buildOverview(dependencies: MarketDependencies & { benchmark: string }): Promise<Overview> {
  const { db, market, benchmark } = dependencies;
  const [{ date: today }, allPortfolios, firstDates, feeRates] = await Promise.all([
    market.getTime(),
    listPortfolios(db, { archived: true }),
    loadFirstCloseDates(db),
    loadOpeningFeeRates(db, market.source),
  ]);
  const storedPortfolios = allPortfolios.filter(({ archivedAt }) => archivedAt === null);
  const archived = allPortfolios.flatMap(({ id, persona, archivedAt }) =>
    archivedAt ? { id, name: persona.name } : [],
  );
  const pastDates = listChartDates(today, findEarliestDate(...firstDates.values()));
  const dates = [...pastDates, today];
  const levelDates = [...new Set([...dates, ...firstDates.values()])].sort();
  const [closes, levels, valuations] = await Promise.all([
    loadClosingValues(db, pastDates),
    loadBenchmarkLevels(market, benchmark, levelDates),
    computePortfolioValuations(dependencies, storedPortfolios),
  ]);
  const levelByDate = new Map(levelDates.map((date, index) => [date, levels.value?.[index] ?? null]));
  const views = storedPortfolios.map(({ id, startingAmount, persona: { name, mode, model, currency } }, index) => {
    const valuation = valuations[index] as PortfolioValuation;
    return {
      id,
      name,
      mode,
      model,
      currency,
      startingAmount,
      returnFraction: computeReturn(startingAmount, valuation.value),
      ...valuation,
      values: [...(closes.get(id) ?? pastDates.map(() => null)), Number(valuation.value)],
    };
  });
  const buildBenchmarkHistory = ({ id, startingAmount }: (typeof views)[number]): ValueHistory => {
    const firstDate = firstDates.get(id);
    const shares =
      Number(startingAmount) / (1 + Number(feeRates.get(id) ?? 0)) / (levelByDate.get(firstDate ?? "") ?? NaN);
    const values = dates.map((date) =>
      firstDate === undefined || date < firstDate ? null : shares * (levelByDate.get(date) ?? NaN),
    );
    return { startingAmount: Number(startingAmount), values };
  };
  const totals = [...Map.groupBy(views, ({ currency }) => currency)].map(([currency, group]) => {
    const sumField = (field: "value" | "cash" | "startingAmount") => sumDecimals(group.map((view) => view[field]));
    const gain = sumField("value").minus(sumField("startingAmount"));
    const returnFraction = roundToSixDecimals(gain.div(sumField("startingAmount")).toNumber());
    const benchmarkReturns = combineReturns(group.map(buildBenchmarkHistory));
    return {
      currency,
      value: toCash(sumField("value")),
      cash: toCash(sumField("cash")),
      gain: toCash(gain),
      returnFraction,
      returns: combineReturns(
        group.map(({ startingAmount, values }) => ({ startingAmount: Number(startingAmount), values })),
      ),
      benchmarkReturns: currency === USD && benchmarkReturns.every(Number.isFinite) ? benchmarkReturns : null,
    };
  });
  const portfolios = views
    .toSorted((first, second) => second.returnFraction - first.returnFraction)
    .map(
      ({ id, name, mode, model, currency, value, returnFraction, pricedHoldings: priced, upkeepProblem, values }) => {
        const stale = upkeepProblem !== null || priced.some(({ priceProblem }) => priceProblem !== null);
        return { id, name, mode, model, currency, value, returnFraction, holdings: priced.length, stale, values };
      },
    );
  const benchmarkValues = dates.map((date) => levelByDate.get(date) ?? null);
  return { dates, totals, portfolios, archived, benchmark: { ticker: benchmark, values: benchmarkValues } };
}
