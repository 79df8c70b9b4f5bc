// Values stored accounts at current quotes. Nothing here changes an account.
import type { Portfolio } from "../../db/portfolio/portfolios.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import {
  mapLookupResult,
  loadSplits,
  type ByTicker,
  type Quote,
  type MarketTime,
  type Market,
} from "../../domain/market/market.ts";
import type { Split } from "../../domain/market/series.ts";
import type { AccountBalance, Lot } from "../../domain/portfolio/ledger.ts";
import {
  computePricedBalance,
  listTickers,
  toValuation,
  computeReturn,
  type PricedBalance,
} from "../../domain/portfolio/valuation.ts";
import type { PortfolioView } from "../../domain/portfolio/view.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import { findBlockedAccount } from "./account-events.ts";
import {
  applyPendingSplits,
  getLastProcessableDay,
  type MarketDependencies,
  type AccountUpdate,
} from "./end-of-day.ts";

export interface PortfolioValuation extends PricedBalance {
  book: AccountBalance;
  upkeepProblem: string | null;
}

function buildValuation({ account, splits, problem }: AccountUpdate, quotes: ByTicker<Quote>): PortfolioValuation {
  // Until a ticker's splits are known, its quote may not match the stored number of shares.
  const getTrustedQuote: ByTicker<Quote> = (ticker) => mapLookupResult(splits(ticker), () => quotes(ticker));
  return { ...computePricedBalance(account, getTrustedQuote), book: account, upkeepProblem: problem };
}

export async function computeAccountValuation(
  { market }: MarketDependencies,
  update: AccountUpdate,
  currency: string,
): Promise<PortfolioValuation> {
  return buildValuation(
    update,
    await convertMarketCurrency(market, currency).getQuotes(listTickers(update.account.lots)),
  );
}

function findProcessingProblem(portfolio: Portfolio, time: MarketTime): string | null {
  const { processingProblem, lastProcessedDate, persona } = portfolio;
  const lastDay = getLastProcessableDay(time, persona);
  // A first trade at the close leaves that date unprocessed, but no stop or dividend can apply on it.
  const expectedDate = time.fillPolicy.tradesAtClose ? addDays(lastDay, -1) : lastDay;
  const isLate = lastProcessedDate !== null && lastProcessedDate < expectedDate;
  if (processingProblem !== null) return processingProblem;
  if (isLate) return `Stops and dividends after ${lastProcessedDate} are not entered yet.`;
  return portfolio.hasRechecks ? "A price or dividend that arrived late is not entered yet." : null;
}

export function loadHoldingSplits(market: Market, date: IsoDate, lots: readonly Lot[]): Promise<ByTicker<Split[]>> {
  const holdings = lots.map(({ ticker, levelOn }) => ({ ticker, since: levelOn }));
  return loadSplits(market, date, holdings);
}

/** Requests the splits once for all portfolios, and the quotes once for each currency. */
export async function computePortfolioValuations(
  dependencies: MarketDependencies,
  portfolios: readonly Portfolio[],
): Promise<PortfolioValuation[]> {
  const { market } = dependencies;
  const time = await market.getTime();
  const listLots = (group: readonly Portfolio[]): Lot[] => group.flatMap(({ lots }) => lots);
  const byCurrency = Map.groupBy(portfolios, ({ persona }) => persona.currency);
  const [splits, quotesByCurrency] = await Promise.all([
    loadHoldingSplits(market, time.date, listLots(portfolios)),
    Promise.all(
      [...byCurrency].map(async ([currency, group]) => {
        const quotes = await convertMarketCurrency(market, currency).getQuotes(listTickers(listLots(group)));
        return [currency, quotes] as const;
      }),
    ).then((entries) => new Map(entries)),
  ]);
  return portfolios.map((portfolio) =>
    buildValuation(
      findBlockedAccount(dependencies, portfolio, time) ?? {
        account: applyPendingSplits(portfolio, splits),
        splits,
        problem: findProcessingProblem(portfolio, time),
      },
      quotesByCurrency.get(portfolio.persona.currency) as ByTicker<Quote>,
    ),
  );
}

export async function computePortfolioValuation(
  dependencies: MarketDependencies,
  portfolio: Portfolio,
): Promise<PortfolioValuation> {
  return (await computePortfolioValuations(dependencies, [portfolio]))[0] as PortfolioValuation;
}

export async function loadPortfolioView(
  dependencies: MarketDependencies,
  portfolio: Portfolio,
): Promise<PortfolioView> {
  return toPortfolioView(portfolio, await computePortfolioValuation(dependencies, portfolio));
}

export function toPortfolioView(portfolio: Portfolio, valuation: PortfolioValuation): PortfolioView {
  const { cash, value, holdings } = toValuation(valuation);
  const { id, personaVersion, startingAmount, persona, archivedAt, lastProcessedDate } = portfolio;
  const { name, mode, model, runFrequency, watchlist, currency, crypto } = persona;
  return {
    id,
    name,
    personaVersion,
    mode,
    model,
    runFrequency,
    currency,
    archived: archivedAt !== null,
    watchlist,
    assetClass: crypto ? "crypto" : "stocks",
    startingAmount,
    cash,
    value,
    returnFraction: computeReturn(startingAmount, value),
    holdings,
    lastProcessedDate,
    upkeepProblem: valuation.upkeepProblem,
  };
}
