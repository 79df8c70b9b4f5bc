// Fills due orders and processes pending days, in date order. Commands, the end-of-day Schedule and changes to the
// prices call these functions. A read never does.
import pLimit from "p-limit";
import { saveProcessingProblem } from "../../db/portfolio/end-of-day.ts";
import { loadPortfolio, listPortfolios, type Portfolio } from "../../db/portfolio/portfolios.ts";
import { fillOrders, listOpenOrderRows, type OrderRow } from "../../db/review/orders.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { getErrorMessage } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { getConversion } from "../../domain/market/currency.ts";
import { getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import type { MarketTime, Market } from "../../domain/market/market.ts";
import { validatePriceSource, validateMarketDate } from "../../domain/portfolio/checks.ts";
import { findFillSession } from "../../domain/portfolio/orders.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import { resolveFillPrices, type FillDecisions } from "../review/fill-prices.ts";
import {
  advanceAccount,
  getLastProcessableDay,
  hasUnprocessedDays,
  type MarketDependencies,
  type AccountUpdate,
} from "./end-of-day.ts";

/**
 * Fills one proposal's `listOpenOrders` where possible. Returns the retry delay in milliseconds if any is still waiting.
 */
export async function fillProposal(
  { db, market }: MarketDependencies,
  portfolio: Portfolio,
  openOrders: [OrderRow, ...OrderRow[]],
  { account, splits: heldSplits, problem }: AccountUpdate,
  time: MarketTime,
): Promise<number | undefined> {
  const cancelReason = validateMarketDate(account, time);
  if (cancelReason !== undefined) {
    await fillOrders(db, openOrders[0], time.date, () => ({ cancelReason }));
    return undefined;
  }
  const orders = openOrders.map(({ order }) => order);
  const { getFillDecision, waitMs }: FillDecisions = await resolveFillPrices(
    convertMarketCurrency(market, portfolio.persona.currency),
    {
      orders,
      approvedAt: openOrders[0].approvedAt,
      heldSplits,
      blockReason: validatePriceSource(portfolio, market.source) ?? problem,
    },
    time,
  );
  return (await fillOrders(db, openOrders[0], time.date, getFillDecision)) ? waitMs : undefined;
}

function findFillDate({ approvedAt, order }: OrderRow, time: MarketTime): IsoDate | undefined {
  return findFillSession(approvedAt, time, getExchangeCalendar(order.ticker))?.date;
}

/** Returns the unchanged account if this server's price source or market date cannot process it. */
export function findBlockedAccount(
  { market }: MarketDependencies,
  portfolio: Portfolio,
  time: MarketTime,
): AccountUpdate | undefined {
  const sourceProblem = validatePriceSource(portfolio, market.source);
  if (sourceProblem !== undefined)
    return { account: portfolio, splits: () => ({ missing: sourceProblem }), problem: null };
  const problem = validateMarketDate(portfolio, time);
  return problem === undefined ? undefined : { account: portfolio, splits: () => ({ value: [] }), problem };
}

/**
 * Processes the portfolio's unprocessed days. An open order fills on the date of its fill session, in sequence with
 * those days, so that its stop applies from that date.
 */
export async function processPendingAccountEvents(
  dependencies: MarketDependencies,
  portfolio: Portfolio,
  time: MarketTime,
): Promise<AccountUpdate> {
  const blockedUpdate = findBlockedAccount(dependencies, portfolio, time);
  if (blockedUpdate) return blockedUpdate;
  const through = getLastProcessableDay(time, portfolio.persona);
  const openOrderRows = time.fillPolicy.tradesAtClose ? [] : await listOpenOrderRows(dependencies.db, portfolio.id);
  const days = [...new Set(openOrderRows.flatMap((row) => findFillDate(row, time) ?? []))]
    .filter((day) => day <= through)
    .sort();
  let current = portfolio;
  for (const day of days) {
    const accountUpdate = await advanceAccount(dependencies, current, time, addDays(day, -1), day);
    const due = openOrderRows.filter((row) => findFillDate(row, time) === day);
    for (const rows of Map.groupBy(due, ({ proposalId }) => proposalId).values()) {
      await fillProposal(dependencies, current, rows as [OrderRow], accountUpdate, time);
    }
    current = { ...(await loadPortfolio(dependencies.db, portfolio.id)), persona: portfolio.persona };
  }
  const update = await advanceAccount(dependencies, current, time, through);
  if (update.problem !== portfolio.processingProblem)
    await saveProcessingProblem(dependencies.db, portfolio.id, update.problem);
  return update;
}

/** Lower than the connection pool size, so that connections remain available for approvals. */
export const ACCOUNT_CONCURRENCY = 4;

/** Whether a foreign holding has a later price than its currency pair. */
async function hasOutdatedRate(market: Market, { lots, persona }: Portfolio): Promise<boolean> {
  const holdings = lots
    .map(({ ticker, currency = persona.currency }) => ({
      ticker,
      pairs: getConversion(currency, persona.currency).pairs,
    }))
    .filter(({ pairs }) => pairs.length > 0);
  if (holdings.length === 0) return false;
  const quotes = await market.getQuotes([...new Set(holdings.flatMap(({ ticker, pairs }) => [ticker, ...pairs]))]);
  const getLastDate = (ticker: string): IsoDate => quotes(ticker).value?.date ?? "";
  return holdings.some(({ ticker, pairs }) => pairs.every((pair) => getLastDate(pair) < getLastDate(ticker)));
}

export function isProcessingDue(portfolio: Portfolio, time: MarketTime): boolean {
  const through = getLastProcessableDay(time, portfolio.persona);
  return portfolio.hasRechecks || hasUnprocessedDays(portfolio, through, time.fillPolicy);
}

/** Stores an error as the portfolio's processing problem, so that it does not stop the other portfolios. */
export function recordProcessingError({ db }: MarketDependencies, id: string, error: unknown): Promise<void> {
  return saveProcessingProblem(db, id, `End-of-day processing failed: ${toSingleLine(getErrorMessage(error), 500)}`);
}

/**
 * Processes every portfolio that is due, including archived ones. Called after each change to prices or the market
 * date.
 */
export async function processDuePortfolios(
  dependencies: MarketDependencies,
  { signal, isImport = false }: { signal?: AbortSignal; isImport?: boolean } = {},
): Promise<void> {
  const { db, market } = dependencies;
  const [portfolios, time] = await Promise.all([listPortfolios(db, { archived: true }), market.getTime()]);
  const due = portfolios.filter((portfolio) => isProcessingDue(portfolio, time));
  await pLimit(ACCOUNT_CONCURRENCY).map(due, async (portfolio) => {
    signal?.throwIfAborted();
    // The currency pair may be the next import, and a sale that is entered at an old rate cannot be corrected.
    if (isImport && (await hasOutdatedRate(market, portfolio))) return;
    await processPendingAccountEvents(dependencies, portfolio, time).catch((error: unknown) =>
      recordProcessingError(dependencies, portfolio.id, error),
    );
  });
}

/** Processes the portfolio's pending days and returns the updated portfolio. For commands only, because it writes. */
export async function loadProcessedPortfolio(dependencies: MarketDependencies, id: string): Promise<Portfolio> {
  const { db, market } = dependencies;
  await processPendingAccountEvents(dependencies, await loadPortfolio(db, id), await market.getTime());
  return loadPortfolio(db, id);
}
