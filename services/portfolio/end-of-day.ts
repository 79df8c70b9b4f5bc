// Loads the market data for an account's unprocessed days, and processes them. `advanceAccount` stores the result under
// the account's row lock, and `projectAccount` only returns it. If the source fails, the days stay unprocessed.
import type { Db } from "../../db/database.ts";
import { saveEndOfDayResult } from "../../db/portfolio/end-of-day.ts";
import { listRechecks, type StoredRecheck } from "../../db/portfolio/rechecks.ts";
import { addDays, findEarliestDate, type IsoDate } from "../../domain/core/dates.ts";
import { getLatestTradingDay } from "../../domain/market/calendar.ts";
import { getLastFinishedDay, getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import {
  loadSplits,
  type ByTicker,
  type Market,
  type MarketTime,
  type FillPolicy,
} from "../../domain/market/market.ts";
import type { Split } from "../../domain/market/series.ts";
import { applyEntryToAccount, type AccountState } from "../../domain/portfolio/account-state.ts";
import {
  findFirstUnprocessedDay,
  processEndOfDay,
  buildSplitPostings,
  type EndOfDayResult,
} from "../../domain/portfolio/end-of-day.ts";
import { getHoldingStartDate, type Posting } from "../../domain/portfolio/ledger.ts";
import type { Persona } from "../../domain/portfolio/persona.ts";
import { listRevisedTickers, reviseAccount } from "../../domain/portfolio/revision.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import { loadExchangeRates } from "../market/currency-conversion.ts";

export interface MarketDependencies {
  db: Db;
  market: Market;
}

export type PortfolioAccount = AccountState & { id: string; persona: Persona; hasRechecks: boolean };

/** The maximum delay with which a live source lists a dividend. A sold ticker is refreshed for this many days. */
const LATE_DIVIDEND_DAYS = 45;
/** The lookback that includes the last close before the first unprocessed day. */
const PREVIOUS_CLOSE_DAYS = 14;

export interface AccountUpdate {
  account: AccountState;
  splits: ByTicker<Split[]>;
  /** Set if the price source failed, in which case the days after `lastProcessedDate` remain unprocessed. */
  problem: string | null;
}

export function getLastProcessableDay({ fillPolicy, date, now }: MarketTime, { crypto }: Persona): IsoDate {
  return fillPolicy.hasFixedPrices ? date : getLastFinishedDay(now, crypto);
}

export function hasUnprocessedDays(
  { lastProcessedDate, lots, marks, shadowOrders }: AccountState,
  through: IsoDate,
  { hasFixedPrices }: FillPolicy,
): boolean {
  if (shadowOrders.length > 0 || (lastProcessedDate !== null && lastProcessedDate < through)) return true;
  // An import can add bars for a holding without changing the market date.
  return (
    hasFixedPrices &&
    lots
      .filter((lot) => marks[lot.ticker]?.date !== through)
      .some(
        (lot) =>
          (marks[lot.ticker]?.date ?? getHoldingStartDate(lot)) <
          getLatestTradingDay(through, getExchangeCalendar(lot.ticker)),
      )
  );
}

function listAccountTickers({ lots, shadowOrders, soldSince }: AccountState): string[] {
  return listTickers([...lots, ...soldSince, ...shadowOrders.map(({ line }) => line)]);
}

interface AccountPlan extends Omit<AccountUpdate, "account"> {
  /** The rechecks that `processDays` resolves. */
  rechecks: StoredRecheck[];
  /**
   * Undefined if there is nothing to process. Returns undefined if `account` has a ticker whose prices were not loaded.
   */
  processDays?: (account: AccountState, ledger: Posting[]) => EndOfDayResult | undefined;
}

/** Loads the data required to process the days up to `through`, and then the splits up to `splitsThrough`. */
async function planAccountUpdate(
  dependencies: MarketDependencies,
  portfolioAccount: PortfolioAccount,
  time: MarketTime,
  through: IsoDate,
  splitsThrough?: IsoDate,
): Promise<AccountPlan> {
  const { db, market } = dependencies;
  const {
    id,
    persona: { currency, crypto, feeRate },
  } = portfolioAccount;
  const { fillPolicy } = time;
  const rechecks = portfolioAccount.hasRechecks ? await listRechecks(db, id) : [];
  const [revisedFrom] = rechecks.map(({ date }) => date).sort();
  const isDue = revisedFrom !== undefined || hasUnprocessedDays(portfolioAccount, through, fillPolicy);
  const from = isDue ? findEarliestDate(findFirstUnprocessedDay(portfolioAccount), revisedFrom) : undefined;
  const soldSince = findEarliestDate(
    fillPolicy.hasFixedPrices ? "9999" : addDays(through, -LATE_DIVIDEND_DAYS),
    revisedFrom,
  );
  const tickers = [
    ...new Set([
      ...listAccountTickers(portfolioAccount),
      ...listRevisedTickers(portfolioAccount, soldSince),
      ...listTickers(rechecks),
    ]),
  ];
  const [splits, history] = await Promise.all([
    loadSplits(market, time.date, [
      ...portfolioAccount.lots.map((lot) => ({ ticker: lot.ticker, since: lot.levelOn })),
      // Unprocessed bars may precede a split that is already in the ledger, so also load splits since the last mark.
      ...portfolioAccount.lots.map((lot) => ({
        ticker: lot.ticker,
        since: portfolioAccount.marks[lot.ticker]?.date ?? getHoldingStartDate(lot),
      })),
      ...rechecks.map(({ ticker, date }) => ({ ticker, since: date })),
      ...portfolioAccount.shadowOrders.map(({ line, date }) => ({ ticker: line.ticker, since: line.pricedOn ?? date })),
    ]),
    from === undefined ? undefined : market.getHistory(tickers, addDays(from, -PREVIOUS_CLOSE_DAYS)),
  ]);
  // Fetching the history can create a recheck. Plan again, so that it is processed in date order.
  if (
    history &&
    (await listRechecks(db, id)).some((recheck) => !rechecks.some((knownRecheck) => knownRecheck.id === recheck.id))
  )
    return planAccountUpdate(dependencies, { ...portfolioAccount, hasRechecks: true }, time, through, splitsThrough);
  const getSplits = (ticker: string): Split[] => splits(ticker).value ?? [];
  const series = new Map(tickers.flatMap((ticker) => history?.(ticker).value ?? []).map((item) => [item.ticker, item]));
  const rates = await loadExchangeRates(
    market,
    [...series.values()].flatMap((item) => [
      item.currency,
      ...item.dividends.flatMap((dividend) => dividend.currency ?? []),
    ]),
    currency,
    from ?? through,
  );
  const failure =
    history &&
    (tickers.flatMap((ticker) => [history(ticker), splits(ticker)]).find((item) => "failed" in item)?.missing ??
      rates.failure);
  const problem = failure
    ? `Stops and dividends after ${portfolioAccount.lastProcessedDate ?? from} are not entered yet: ${failure}`
    : null;
  const canProcess = from !== undefined && problem === null;
  if (!canProcess && buildSplitPostings(portfolioAccount, getSplits, splitsThrough).length === 0)
    return { splits, problem, rechecks: [] };
  const processingContext = {
    through,
    fillPolicy,
    crypto,
    feeRate,
    series,
    splits: getSplits,
    findConversion: rates.on,
  };
  return {
    splits,
    problem,
    rechecks: canProcess ? rechecks : [],
    processDays(account, ledger) {
      if (listAccountTickers(account).some((ticker) => !tickers.includes(ticker))) return undefined;
      const result = !canProcess
        ? { ...account, postings: [], closes: [], deferredDividends: [] }
        : rechecks.length > 0
          ? reviseAccount(account, processingContext, ledger, rechecks)
          : processEndOfDay(account, processingContext);
      return { ...result, postings: [...result.postings, ...buildSplitPostings(result, getSplits, splitsThrough)] };
    },
  };
}

/**
 * Processes and stores the days up to `through`, and then the splits up to `splitsThrough`. No other function stores
 * processed days.
 */
export async function advanceAccount(
  dependencies: MarketDependencies,
  portfolioAccount: PortfolioAccount,
  time: MarketTime,
  through: IsoDate,
  splitsThrough?: IsoDate,
): Promise<AccountUpdate> {
  const { processDays, rechecks, ...update } = await planAccountUpdate(
    dependencies,
    portfolioAccount,
    time,
    through,
    splitsThrough,
  );
  if (!processDays) return { ...update, account: portfolioAccount };
  const { account, isProcessed } = await saveEndOfDayResult(
    dependencies.db,
    portfolioAccount.id,
    rechecks,
    processDays,
  );
  // If a concurrent fill added a ticker after the lookups, retry to load its prices.
  return isProcessed
    ? { ...update, account }
    : advanceAccount(dependencies, { ...portfolioAccount, ...account }, time, through, splitsThrough);
}

/** Applies the splits that the ledger lacks, so that the account's shares match current quotes. */
export function applyPendingSplits(account: AccountState, splits: ByTicker<Split[]>): AccountState {
  return buildSplitPostings(account, (ticker) => splits(ticker).value ?? []).reduce(
    (state, { entry }) => applyEntryToAccount(state, entry),
    account,
  );
}

/**
 * Computes what `advanceAccount` would store, without writing it. `ledger` is used only if `portfolioAccount` has
 * rechecks.
 */
export async function projectAccount(
  dependencies: MarketDependencies,
  portfolioAccount: PortfolioAccount,
  ledger: Posting[],
  time: MarketTime,
): Promise<AccountUpdate & Pick<EndOfDayResult, "closes" | "postings">> {
  const through = getLastProcessableDay(time, portfolioAccount.persona);
  const { processDays, splits, problem } = await planAccountUpdate(dependencies, portfolioAccount, time, through);
  const result = processDays?.(portfolioAccount, ledger);
  return {
    account: applyPendingSplits(result ?? portfolioAccount, splits),
    splits,
    problem,
    closes: result?.closes ?? [],
    postings: result?.postings ?? [],
  };
}
