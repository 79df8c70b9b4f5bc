// End-of-day processing of an account: splits, dividends, stops and targets, and a closing value for each day.
import Big from "big.js";
import { addDays, countDaysBetween, findEarliestDate, type IsoDate } from "../core/dates.ts";
import { toCash, toPrice, sumDecimals, type Cash, type Price } from "../core/money.ts";
import { convertPrice, pickCurrencyConversion, type CurrencyConversion } from "../market/currency.ts";
import { CRYPTO, NYSE, getOldestCurrentDay, getExchangeCalendar } from "../market/exchange-calendars.ts";
import type { FillPolicy } from "../market/market.ts";
import {
  adjustBarsForSplits,
  compareDates,
  computeSplitRatio,
  type Bar,
  type Series,
  type Split,
  type Dividend,
} from "../market/series.ts";
import { applyEntryToAccount, type AccountState } from "./account-state.ts";
import { buildDividendEntry, type FindConversion } from "./dividends.ts";
import {
  computeAmount,
  computeFee,
  getHoldingStartDate,
  sumShares,
  type AccountBalance,
  type Lot,
  type Posting,
} from "./ledger.ts";
import { fillShadowOrder } from "./shadow.ts";
import { findExitTrigger } from "./standing-orders.ts";
import { listTickers } from "./valuation.ts";

/** An order that has no opening price after this many days is cancelled. It covers the longest market holiday. */
export const MAX_MARKET_CLOSURE_DAYS = 10;

export interface EndOfDayInputs {
  through: IsoDate;
  /** With `tradesAtClose`, a day's trades follow its stops and change its closing value. */
  fillPolicy: FillPolicy;
  crypto: boolean;
  feeRate: string;
  series: ReadonlyMap<string, Series>;
  splits: (ticker: string) => readonly Split[];
  /** Returns undefined if that day has no exchange rate. */
  findConversion: FindConversion;
  /** Set to reprocess the days from `from` onward. */
  revision?: {
    from: IsoDate;
    settleDividend: (series: Series, dividend: Dividend, result: EndOfDayResult) => Posting[] | undefined;
  };
}

export interface EndOfDayResult extends AccountState {
  postings: Posting[];
  closes: { date: IsoDate; value: Cash }[];
  /** Dividends that are deferred until an exchange rate is available. */
  deferredDividends: { ticker: string; date: IsoDate }[];
}

export function buildSplitPostings(
  { lots }: AccountBalance,
  splits: EndOfDayInputs["splits"],
  through = "9999",
): Posting[] {
  const dueEntries = listTickers(lots).flatMap((ticker) =>
    splits(ticker)
      .filter(({ date }) => date <= through && lots.some((lot) => lot.ticker === ticker && lot.levelOn < date))
      .map(({ date, ratio }) => ({ kind: "SPLIT", date, ticker, ratio: String(ratio) }) as const),
  );
  return dueEntries.sort(compareDates).map((entry) => {
    const firstLot = lots.find((lot) => lot.ticker === entry.ticker && lot.levelOn < entry.date);
    return {
      cause: `split/${entry.date}/${firstLot?.id}${firstLot?.renamedBy ? `/${firstLot.renamedBy}` : ""}`,
      entry,
    };
  });
}

/** Returns the earliest date from which the account's bars must be processed. */
export function findFirstUnprocessedDay({
  lastProcessedDate,
  lots,
  marks,
  shadowOrders,
}: AccountState): IsoDate | undefined {
  const markDates = lots.map((lot) => marks[lot.ticker]?.date ?? getHoldingStartDate(lot));
  return findEarliestDate(
    lastProcessedDate ?? undefined,
    ...new Set([...markDates, ...shadowOrders.map(({ date }) => date)]),
  );
}

export function applyPostings(result: EndOfDayResult, postings: readonly (Posting | undefined)[]): void {
  for (const posting of postings.filter((candidate) => candidate !== undefined)) {
    Object.assign(result, applyEntryToAccount(result, posting.entry));
    result.postings.push(posting);
  }
}

/**
 * A bar that is split-adjusted through `levelOn`, because a late bar may predate a split that the lots already reflect.
 */
interface AdjustedBar extends CurrencyConversion {
  ticker: string;
  bar: Bar;
  levelOn: IsoDate;
}

function buildExitPosting(lot: Lot, adjustedBar: AdjustedBar, feeRate: string): Posting | undefined {
  const trigger = lot.ticker === adjustedBar.ticker ? findExitTrigger(lot, adjustedBar.bar) : undefined;
  if (!trigger) return undefined;
  const gapNote = trigger.price === trigger.level ? "" : ", in a gap";
  const entry = {
    kind: "SELL",
    date: adjustedBar.bar.date,
    ticker: lot.ticker,
    name: lot.name,
    quantity: lot.quantity,
    price: trigger.price,
    ...pickCurrencyConversion(adjustedBar),
    fee: computeFee(computeAmount(lot.quantity, convertPrice(trigger.price, adjustedBar)), feeRate),
    stopLossPrice: null,
    takeProfitPrice: null,
    reasoning: `Its ${trigger.kind} of ${trigger.level} was reached${gapNote}.`,
    lot: lot.id,
  } as const;
  return { cause: `${trigger.kind}/${lot.id}${lot.restoreCount ? `/${lot.restoreCount + 1}` : ""}`, entry };
}

type FindBar = (ticker: string, date: IsoDate) => Bar | undefined;

function listUnprocessedBars(
  result: EndOfDayResult,
  inputs: EndOfDayInputs,
  findBar: FindBar,
  date: IsoDate,
): AdjustedBar[] {
  return [...Map.groupBy(result.lots, ({ ticker }) => ticker)].flatMap(([ticker, lots]): AdjustedBar[] => {
    const series = inputs.series.get(ticker);
    const bar = findBar(ticker, date);
    const isUnprocessed =
      (result.marks[ticker]?.date ?? "") < date && lots.some((lot) => getHoldingStartDate(lot) <= date);
    if (!series || !bar || bar.close <= 0 || !isUnprocessed) return [];
    const conversion =
      inputs.findConversion(series.currency, date) ??
      pickCurrencyConversion(result.marks[ticker] ?? (lots.at(-1) as Lot));
    const splitAdjustedThrough = [date, ...lots.map((lot) => lot.levelOn)].sort().at(-1) as IsoDate;
    const splits = inputs.splits(ticker);

    return [
      {
        ticker,
        bar: adjustBarsForSplits(splitAdjustedThrough, [bar], splits)[0] as Bar,
        levelOn: splitAdjustedThrough,
        ...conversion,
      },
    ];
  });
}

/** Pays on the shares held at the close before the ex-dividend date, whether or not that date has a bar. */
function payDividend(
  result: EndOfDayResult,
  inputs: EndOfDayInputs,
  series: Series,
  dividend: Dividend,
): Posting[] | undefined {
  const { ticker } = series;
  const { date } = dividend;
  const lots = result.lots.filter((lot) => lot.ticker === ticker && getHoldingStartDate(lot) < date);
  const shareCount = sumDecimals([
    ...lots.map((lot) => Big(lot.quantity).div(computeSplitRatio(series.splits, date, lot.levelOn))),
    ...result.soldSince.filter((sale) => sale.ticker === ticker && sale.date === date).map((sale) => sale.quantity),
  ]);
  if (shareCount.eq(0)) return [];
  const entry = buildDividendEntry(series, dividend, shareCount, lots, inputs.findConversion);
  return entry && (Big(entry.amount).gt(0) ? [{ cause: `dividend/${ticker}/${date}`, entry }] : []);
}

/** Fills the shadow orders that are due by `date`. Without `findBar`, it fills only those with a known price. */
function fillDueShadowOrders(result: EndOfDayResult, inputs: EndOfDayInputs, date: IsoDate, findBar?: FindBar): void {
  result.shadowOrders = result.shadowOrders.filter((order) => {
    const { line } = order;
    if (order.date > date || (order.atOpen && !findBar)) return true;
    // Drop the shadow order if `order.date` is stale relative to `lastProcessedDate`. This happens when `COUNCIL_AS_OF`
    // is decreased.
    if (
      inputs.fillPolicy.hasFixedPrices &&
      result.lastProcessedDate &&
      order.date < getOldestCurrentDay(result.lastProcessedDate, getExchangeCalendar(line.ticker))
    )
      return false;
    if (!order.atOpen) {
      applyPostings(result, [
        fillShadowOrder(result, order, {
          date: order.date,
          price: line.price as Price,
          ...pickCurrencyConversion(line),
        }),
      ]);
      return false;
    }
    const series = inputs.series.get(line.ticker);
    const bar = findBar?.(line.ticker, date);
    const open = bar?.isHalted ? undefined : bar?.open;
    if (!series || !open) return countDaysBetween(order.date, date) < MAX_MARKET_CLOSURE_DAYS;
    const conversion = inputs.findConversion(series.currency, date) ?? pickCurrencyConversion(line);
    const hasSplit = computeSplitRatio(inputs.splits(line.ticker), line.pricedOn ?? date, date) !== 1;
    if (!hasSplit)
      applyPostings(result, [fillShadowOrder(result, order, { date, price: toPrice(open), ...conversion })]);
    return false;
  });
}

function computeClosingValue({ cash, lots, marks }: AccountState, inputs: EndOfDayInputs, date: IsoDate): Cash {
  const values = [...Map.groupBy(lots, ({ ticker }) => ticker)].map(([ticker, tickerLots]) => {
    const latestLot = tickerLots.at(-1) as Lot;
    const mark = marks[ticker] ?? latestLot;
    const unitPrice = Big(mark.price).div(
      computeSplitRatio(inputs.splits(ticker), mark.levelOn, date > latestLot.levelOn ? date : latestLot.levelOn),
    );
    return computeAmount(sumShares(tickerLots, ticker), convertPrice(unitPrice, mark));
  });
  return toCash(sumDecimals(values).plus(cash));
}

/**
 * Processes each unprocessed day in order. The result is the same whether the days are processed together or
 * separately.
 */
export function processEndOfDay(account: AccountState, inputs: EndOfDayInputs): EndOfDayResult {
  const result: EndOfDayResult = {
    ...account,
    marks: { ...account.marks },
    postings: [],
    closes: [],
    deferredDividends: [],
  };
  const dividendsByDate = Map.groupBy(
    [...inputs.series.values()].flatMap((series) => series.dividends.map((dividend) => ({ series, dividend }))),
    ({ dividend }) => dividend.date,
  );
  const barsByTicker = new Map(
    [...inputs.series].map(([ticker, series]) => [ticker, new Map(series.bars.map((bar) => [bar.date, bar]))]),
  );
  const findBar: FindBar = (ticker, date) => barsByTicker.get(ticker)?.get(date);
  const calendar = inputs.crypto ? CRYPTO : NYSE;
  const processBars = (date: IsoDate): void => {
    for (const adjustedBar of listUnprocessedBars(result, inputs, findBar, date)) {
      applyPostings(
        result,
        result.lots.map((lot) => buildExitPosting(lot, adjustedBar, inputs.feeRate)),
      );
      const { ticker, bar, levelOn: splitAdjustedThrough } = adjustedBar;
      result.marks[ticker] = {
        date,
        levelOn: splitAdjustedThrough,
        price: toPrice(bar.close),
        ...pickCurrencyConversion(adjustedBar),
      };
    }
  };
  const firstDay = findEarliestDate(findFirstUnprocessedDay(account), inputs.revision?.from);
  for (let date = firstDay; date !== undefined && date <= inputs.through; date = addDays(date, 1)) {
    const today = date;
    applyPostings(result, buildSplitPostings(result, inputs.splits, today));
    for (const { series, dividend } of dividendsByDate.get(today) ?? []) {
      const isProcessed = today <= (account.lastProcessedDate ?? "");
      if (isProcessed && !inputs.revision) continue;
      const postings = isProcessed
        ? inputs.revision?.settleDividend(series, dividend, result)
        : payDividend(result, inputs, series, dividend);
      if (postings) applyPostings(result, postings);
      else result.deferredDividends.push({ ticker: series.ticker, date: today });
    }
    if (inputs.fillPolicy.tradesAtClose) processBars(today);
    fillDueShadowOrders(result, inputs, today, findBar);
    processBars(today);
    result.soldSince = result.soldSince.filter((sale) => sale.date > today);
    const tradedToday =
      inputs.fillPolicy.tradesAtClose &&
      today === result.lastProcessedDate &&
      result.lots.every((lot) => getHoldingStartDate(lot) <= today);
    const needsClosingValue = result.lastProcessedDate === null || today > result.lastProcessedDate || tradedToday;
    if (!needsClosingValue) continue;
    if (calendar.isTradingDay(today))
      result.closes.push({ date: today, value: computeClosingValue(result, inputs, today) });
    result.lastProcessedDate = today;
  }
  applyPostings(
    result,
    result.shadowOrders.some(({ atOpen }) => !atOpen) ? buildSplitPostings(result, inputs.splits) : [],
  );
  fillDueShadowOrders(result, inputs, "9999");
  const heldTickers = new Set(listTickers(result.lots));
  return {
    ...result,
    marks: Object.fromEntries(Object.entries(result.marks).filter(([ticker]) => heldTickers.has(ticker))),
  };
}
