// The `Market` implementation for stored prices: the market view of one date, with closes as quotes. It serves imported
// prices, and Yahoo's prices on a past date.
import type { Db } from "../../db/database.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { toPrice } from "../../domain/core/money.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import { getOldestCurrentDay, getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import {
  MACRO_SERIES,
  mapLookupResult,
  toMacroReading,
  REPLAY_FILL_POLICY,
  type ByTicker,
  type Market,
  type LookupResult,
  type Quote,
} from "../../domain/market/market.ts";
import { listHeldIssues, type Series } from "../../domain/market/series.ts";
import { createMarketView } from "./view.ts";

const RECENT_DAYS = 10;
const NOT_STORED = {
  files: { missing: "not among the imported tickers" },
  yahoo: { missing: "its prices are not cached" },
};
const NOT_IN_FILES = { missing: "imported prices have none" };

function toQuote(series: Series, date: IsoDate): LookupResult<Quote> {
  const { ticker, name, currency, bars } = series;
  const previousBar = bars.at(-2);
  const bar = bars.at(-1);
  const calendar = getExchangeCalendar(ticker);
  if (!bar) return { missing: `it has no price on or before ${date}` };
  const heldIssue = listHeldIssues(series).findLast((issue) => issue.subject === "bar" && issue.endDate > bar.date);
  return {
    value: {
      ...(heldIssue && { validationProblem: `its bar of ${heldIssue.date} is held for review` }),
      ...(bar.isHalted && { isHalted: true }),
      ticker,
      price: toPrice(bar.close),
      currency,
      timeZone: calendar.timeZone,
      names: name === null ? [] : [name],
      date: bar.date,
      at: calendar.getSession(bar.date).closesAt.toISOString(),
      open: bar.open ? toPrice(bar.open) : null,
      previousClose: previousBar ? toPrice(previousBar.close) : null,
      stale: bar.date < getOldestCurrentDay(date, calendar),
    },
  };
}

interface StoredMarketOptions {
  db: Db;
  now: () => Date;
  source: Market["source"];
  /** Returns the market date, or undefined if no prices are imported. */
  findMarketDate: () => Promise<IsoDate | undefined>;
  /** Downloads the bars that are not stored yet. Without it, the market makes no network requests. */
  refreshHistory?: Market["getHistory"];
}

export function createStoredMarket({ db, now, source, findMarketDate, refreshHistory }: StoredMarketOptions): Market {
  const getMarketDate = async (): Promise<IsoDate> => (await findMarketDate()) ?? toNewYorkDate(now());
  const getNotImported = (): Promise<ByTicker<never>> => Promise.resolve(() => NOT_IN_FILES);

  async function loadHistory(tickers: readonly string[], from: IsoDate, date: IsoDate): Promise<ByTicker<Series>> {
    const downloads = await refreshHistory?.(tickers, from);
    const seriesByTicker = await createMarketView(db, source, date).loadHistory(tickers, from);
    return (ticker) => {
      const download = downloads?.(ticker);
      const value = seriesByTicker.get(ticker);
      return download?.missing !== undefined ? download : value ? { value } : NOT_STORED[source];
    };
  }

  async function loadQuotes(tickers: readonly string[]): Promise<ByTicker<Quote>> {
    const date = await getMarketDate();
    const recent = await loadHistory(tickers, addDays(date, -RECENT_DAYS), date);
    // For a ticker with no recent bars, fall back to its last bar, so that holdings can still be valued.
    const inactiveTickers = tickers.filter((ticker) => recent(ticker).value?.bars.length === 0);
    const older = await createMarketView(db, source, date).loadHistory(inactiveTickers, "0001-01-01");
    const toTickerQuote = (ticker: string): LookupResult<Quote> =>
      mapLookupResult(recent(ticker), (series) => toQuote(older.get(ticker) ?? series, date));
    const resultByTicker = new Map(tickers.map((ticker) => [ticker, toTickerQuote(ticker)]));
    return (ticker) => resultByTicker.get(ticker) ?? NOT_STORED[source];
  }

  return {
    source,
    getTime: async () => ({ now: now(), date: await getMarketDate(), fillPolicy: REPLAY_FILL_POLICY }),
    getQuotes: loadQuotes,
    getHistory: async (tickers, from) => loadHistory(tickers, from, await getMarketDate()),
    async getSplits(tickers, since) {
      const downloads = await refreshHistory?.(tickers, since);
      const resultByTicker = await createMarketView(db, source, await getMarketDate()).loadSplits(tickers, since);
      return (ticker) => {
        const download = downloads?.(ticker);
        return download?.missing !== undefined ? download : { value: resultByTicker.get(ticker) ?? [] };
      };
    },
    searchListings: () => Promise.resolve({ value: [] }),
    getCompanyFacts: getNotImported,
    getFilings: getNotImported,
    getHeadlines: getNotImported,
    async getMacroReadings() {
      const resultByTicker = await loadQuotes(MACRO_SERIES.map(({ ticker }) => ticker));
      return (ticker) => mapLookupResult(resultByTicker(ticker), toMacroReading);
    },
  };
}
