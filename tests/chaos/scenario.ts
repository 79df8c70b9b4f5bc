// The simulated market: its trading days, prices and corporate actions, and the fake vendor that serves them.
import { getNextTradingDay, NEW_YORK, toNewYorkDate, toZonedInstant } from "../../domain/market/calendar.ts";
import { startFakeMarket, type FakeMarket } from "../support/fake-market.ts";

/** A Friday, so that the first orders that wait for the open do so over a weekend. */
const FIRST_DATE = "2026-07-10";
const DAY_COUNT = 250;
const INITIAL_SPLIT_PRICE = 80;

/** The model buys this ticker, which pays dividends and reaches `STOP_PRICE`. */
export const TRADED_TICKER = "ACME";
/** Bought once during setup, because a split between a proposal and its fill cancels the order. */
export const SPLIT_TICKER = "SPLT";
export const STOP_PRICE = 45;
/** In New York time, on weekdays. The clock skips 13:00, so that occurrence is recorded as missed. */
export const SCHEDULE_HOURS = [10, 13, 17];

export interface MarketDay {
  date: string;
  /** Of `TRADED_TICKER`, whose quote is `close` throughout the session. Only `low` ever reaches `STOP_PRICE`. */
  bar: { open: number; high: number; low: number; close: number };
  /** For each share of `TRADED_TICKER`. */
  dividend: number;
  /** Of `SPLIT_TICKER`. 1 means no split. */
  splitRatio: number;
}

/** The day at index 1 has a dividend, a stop and a split, so two days cover every kind of event. */
function buildMarketDay(date: string, index: number): MarketDay {
  return {
    date,
    bar: {
      open: (5_010 + (index % 5) * 10) / 100,
      high: 51,
      low: index % 3 === 1 ? STOP_PRICE - 1 : 49,
      close: (5_005 + (index % 7) * 10) / 100,
    },
    dividend: (11 + (index % 13)) / 100,
    splitRatio: { 1: 2, 7: 0.5 }[index % 12] ?? 1,
  };
}

function listMarketDays(): MarketDay[] {
  const days = [];
  for (let date = FIRST_DATE; days.length < DAY_COUNT; date = getNextTradingDay(date))
    days.push(buildMarketDay(date, days.length));
  return days;
}

export const MARKET_DAYS = listMarketDays();

export function getMarketDay(index: number): MarketDay {
  const day = MARKET_DAYS[index];
  if (!day) throw new RangeError(`The day index ${index} is not below DAY_COUNT (${DAY_COUNT})`);
  return day;
}

export function getMarketTime(dayIndex: number, newYorkTime: string): Date {
  return toZonedInstant(getMarketDay(dayIndex).date, newYorkTime, NEW_YORK);
}

/** Serves `MARKET_DAYS` up to `getTime()`, and constant prices before them. */
export async function startScenarioMarket(getTime: () => Date): Promise<FakeMarket> {
  const market = await startFakeMarket(getTime);
  const splits = MARKET_DAYS.filter(({ splitRatio }) => splitRatio !== 1).map(({ date, splitRatio }) => ({
    date,
    ratio: splitRatio,
  }));
  const getBar = (date: string) => MARKET_DAYS.find((day) => day.date === date)?.bar ?? { open: 50, close: 50 };
  const getSplitTickerPrice = (date: string): number =>
    splits.reduce((price, split) => (split.date <= date ? price / split.ratio : price), INITIAL_SPLIT_PRICE);
  market.companies["SPY"] = { name: "Index fund", price: 500, quoteType: "ETF" };
  market.companies[TRADED_TICKER] = {
    name: "Acme",
    get price() {
      return getBar(toNewYorkDate(getTime())).close;
    },
    get open() {
      return getBar(toNewYorkDate(getTime())).open;
    },
    bar: getBar,
    dividends: MARKET_DAYS.map(({ date, dividend }) => ({ date, amount: dividend })),
  };
  market.companies[SPLIT_TICKER] = {
    name: "Split",
    get price() {
      return getSplitTickerPrice(toNewYorkDate(getTime()));
    },
    bar: (date) => ({ close: getSplitTickerPrice(date) }),
    splits,
  };
  return market;
}
