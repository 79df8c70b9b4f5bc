// Downloads Yahoo's bars and corporate actions when the stored series is out of date.
import type { Db } from "../../db/database.ts";
import { loadSeriesMetadata, updateSeries, type SeriesMetadata } from "../../db/market/series.ts";
import { addDays, MINUTE_MS, type IsoDate } from "../../domain/core/dates.ts";
import { getUpcomingSession, getLatestSession, toNewYorkDate, getSession } from "../../domain/market/calendar.ts";
import { PUBLICATION_DELAY_MS, getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import { SPLITS_KNOWN_AFTER_MS, type Market, type LookupResult } from "../../domain/market/market.ts";
import { mergeDownload } from "../../domain/market/merge.ts";
import type { Series } from "../../domain/market/series.ts";
import { isTicker } from "../../domain/market/ticker.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import { fetchSeries } from "../../providers/yahoo/prices.ts";
import { toFailedLookup } from "./cache.ts";
import { createMarketView } from "./view.ts";

const SOURCE = "yahoo";
/** The number of stored days that a refresh fetches again, because Yahoo revises recent bars and dividends. */
const OVERLAP_DAYS = 45;
/**
 * The minimum download range. It covers a brief's history, so that a shorter request does not cause a second download.
 */
const MIN_HISTORY_DAYS = 400;
/** How long an unknown ticker is cached, so that a delisted holding is not requested on every portfolio read. */
const UNKNOWN_TICKER_TTL_MS = 15 * MINUTE_MS;

export const UNKNOWN_TO_YAHOO = { missing: "Yahoo does not know this ticker" };

export interface YahooHistory extends Pick<Market, "getHistory" | "getSplits"> {
  /**
   * Returns the series for `span`, refreshing it only if the stored copy does not cover `span.to`. If `offline`,
   * returns `not-cached` unless the stored copy covers `span.decidedThrough`.
   */
  loadHistoricalSeries(
    ticker: string,
    span: { from: IsoDate; to: IsoDate; decidedThrough: IsoDate },
    offline: boolean,
  ): Promise<LookupResult<Series> | "not-cached">;
}

/** Stores bars and corporate actions without split adjustment, so that they remain valid after a later split. */
export function createYahooHistory({
  db,
  now,
  call: callYahoo,
}: {
  db: Db;
  now: () => Date;
  call: CallYahoo;
}): YahooHistory {
  const pendingUpdates = new Map<string, Promise<unknown>>();
  const unknownUntil = new Map<string, number>();

  /** Downloads `ticker` unless its stored series is current. Returns the failed lookup, or undefined on success. */
  async function updateHistory(
    ticker: string,
    from: IsoDate,
    isCurrent: (metadata: SeriesMetadata) => boolean,
  ): Promise<LookupResult<never> | undefined> {
    const metadata = (await loadSeriesMetadata(db, SOURCE, [ticker])).get(ticker);
    const isCovered = metadata !== undefined && metadata.coveredFrom <= from;
    if (isCovered && isCurrent(metadata)) return undefined;
    const storedAt = now();
    if (storedAt.getTime() < (unknownUntil.get(ticker) ?? 0)) return UNKNOWN_TO_YAHOO;
    const defaultStart = addDays(toNewYorkDate(storedAt), -MIN_HISTORY_DAYS);
    const coveredFrom = isCovered ? metadata.coveredFrom : from < defaultStart ? from : defaultStart;
    const start = isCovered && metadata.lastDate ? addDays(metadata.lastDate, -OVERLAP_DAYS) : coveredFrom;
    const fetched = await fetchSeries(callYahoo, ticker, start, storedAt).catch((error: unknown) =>
      toFailedLookup("Yahoo", error),
    );
    if (fetched === undefined) unknownUntil.set(ticker, storedAt.getTime() + UNKNOWN_TICKER_TTL_MS);
    if (fetched === undefined || !("series" in fetched)) return fetched ?? UNKNOWN_TO_YAHOO;
    await updateSeries(db, SOURCE, ticker, { coveredFrom, storedAt }, (stored) =>
      mergeDownload(stored, fetched.series, fetched.latest),
    );
    return undefined;
  }

  async function refreshHistories(
    tickers: readonly string[],
    from: IsoDate,
    isCurrent: (metadata: SeriesMetadata) => boolean,
  ): Promise<Map<string, LookupResult<never> | undefined>> {
    const metadataByTicker = await loadSeriesMetadata(db, SOURCE, tickers);
    const staleTickers = [...new Set(tickers)].filter((ticker) => {
      const metadata = metadataByTicker.get(ticker);
      return isTicker(ticker) && !(metadata && metadata.coveredFrom <= from && isCurrent(metadata));
    });
    const results = staleTickers.map(async (ticker) => {
      // Serialize the updates of each ticker, so that a concurrent caller reuses the first download.
      const update = Promise.allSettled([pendingUpdates.get(ticker)]).then(() =>
        updateHistory(ticker, from, isCurrent),
      );
      pendingUpdates.set(ticker, update);
      return [ticker, await update] as const;
    });
    return new Map(await Promise.all(results));
  }

  return {
    async getHistory(tickers, from) {
      const problems = await refreshHistories(tickers, from, ({ ticker, storedAt }) => {
        // A download within `SETTLING_MS` of a close may lack that day's bar, so it expires after that period.
        const { closesAt } = getUpcomingSession(
          new Date(storedAt.getTime() - PUBLICATION_DELAY_MS),
          getExchangeCalendar(ticker),
        );
        return now().getTime() < closesAt.getTime() + (storedAt < closesAt ? 0 : PUBLICATION_DELAY_MS);
      });
      const storedByTicker = await createMarketView(db, SOURCE, toNewYorkDate(now())).loadHistory(tickers, from);
      return (ticker) => {
        const value = storedByTicker.get(ticker);
        // Yahoo deletes a delisted ticker's history, so fall back to the stored series.
        const problem = problems.get(ticker);
        return value && (!problem || problem === UNKNOWN_TO_YAHOO) ? { value } : (problem ?? UNKNOWN_TO_YAHOO);
      };
    },
    async loadHistoricalSeries(ticker, { from, to, decidedThrough }, offline) {
      const createCoverageTest =
        (day: IsoDate) =>
        ({ storedAt }: SeriesMetadata) =>
          storedAt >= getSession(day).closesAt || now() < getUpcomingSession(storedAt).closesAt;
      const metadata = (await loadSeriesMetadata(db, SOURCE, [ticker])).get(ticker);
      // If `decidedThrough` is in the future, incomplete coverage is not a cache miss.
      const hasFutureDates = metadata !== undefined && toNewYorkDate(now()) < decidedThrough;
      if (
        offline &&
        !(metadata && metadata.coveredFrom <= from && (hasFutureDates || createCoverageTest(decidedThrough)(metadata)))
      )
        return "not-cached";
      const problem = offline
        ? undefined
        : (await refreshHistories([ticker], from, createCoverageTest(to))).get(ticker);
      const value = (await createMarketView(db, SOURCE, to).loadHistory([ticker], from)).get(ticker);
      return problem ?? (value ? { value } : UNKNOWN_TO_YAHOO);
    },
    async getSplits(tickers, since) {
      const getFreshnessLimit = (ticker: string): number =>
        Math.min(
          getLatestSession(now(), getExchangeCalendar(ticker)).opensAt.getTime() + SPLITS_KNOWN_AFTER_MS,
          now().getTime() - MINUTE_MS,
        );
      const problems = await refreshHistories(
        tickers,
        since,
        ({ ticker, storedAt }) => storedAt.getTime() >= getFreshnessLimit(ticker),
      );
      // An exchange east of New York may already be in the next day's session.
      const storedByTicker = await createMarketView(db, SOURCE, addDays(toNewYorkDate(now()), 1)).loadSplits(
        tickers,
        since,
      );
      return (ticker) => problems.get(ticker) ?? { value: storedByTicker.get(ticker) ?? [] };
    },
  };
}
