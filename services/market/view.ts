// The point-in-time view of stored market data. It returns only what was known by the close of its date: a bar, split
// or dividend from its own date, an article from its publication time, and a filing from the day after it was filed.
// The imported market, the live market and a backtest's frozen inputs all read through it. It calls no vendor.
import type { Db } from "../../db/database.ts";
import { loadLatestDigests } from "../../db/filings/briefs.ts";
import { readCache } from "../../db/market/cache.ts";
import { loadArticles } from "../../db/market/news.ts";
import { listPricedTickers, loadSeries, loadSeriesMetadata } from "../../db/market/series.ts";
import { loadCompanyFacts } from "../../db/research/company-facts.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { getSession, getLatestTradingDay } from "../../domain/market/calendar.ts";
import type { Market } from "../../domain/market/market.ts";
import type { Article } from "../../domain/market/news.ts";
import type { Split, Series } from "../../domain/market/series.ts";
import type { FiledFigure } from "../../domain/market/statements.ts";
import { listFiledFigures, selectFiledBefore, type FilerFacts } from "../../domain/research/filer-facts.ts";

export interface MarketView {
  /** Bars from `from`, and all splits and dividends. A ticker that is not stored is absent from the map. */
  loadHistory(tickers: readonly string[], from: IsoDate): Promise<Map<string, Series>>;
  /** Splits after `since`. It reads no bars. */
  loadSplits(tickers: readonly string[], since: IsoDate): Promise<Map<string, Split[]>>;
  /** Imported articles published from the instant `from`, oldest first. */
  loadNews(ticker: string, from: string): Promise<Article[]>;
  /** The sorted tickers that have had a price. */
  listPricedTickers(): Promise<string[]>;
  /** SEC companyfacts. Live research sets `includesSameDay`, which adds the filings of the view's own date. */
  loadFilerFacts(
    tickers: readonly string[],
    options?: { includesSameDay: boolean },
  ): Promise<Map<string, FilerFacts[]>>;
  /**
   * Figures from SEC companyfacts, oldest filing first. Undefined unless a copy was stored after `storedSince`, or was
   * imported after `importedSince`.
   */
  loadFiledFigures(ticker: string, storedSince: Date, importedSince?: Date): Promise<FiledFigure[] | undefined>;
  /** The digest of each ticker's latest 10-K brief. */
  loadAnnualReports(tickers: string[]): ReturnType<typeof loadLatestDigests>;
}

export function createMarketView(db: Db, source: Market["source"], date: IsoDate): MarketView {
  return {
    loadHistory: (tickers, from) => loadSeries(db, source, tickers, { from, to: date }),

    async loadSplits(tickers, since) {
      const metadataByTicker = await loadSeriesMetadata(db, source, tickers);
      const isInRange = (split: Split): boolean => split.date > since && split.date <= date;
      return new Map([...metadataByTicker].map(([ticker, { splits }]) => [ticker, splits.filter(isInRange)]));
    },

    loadNews: (ticker, from) =>
      loadArticles(db, ticker, from, getSession(getLatestTradingDay(date)).closesAt.toISOString()),

    listPricedTickers: () => listPricedTickers(db, source, date),

    async loadFilerFacts(tickers, options) {
      const firstUnknownDate = options?.includesSameDay ? addDays(date, 1) : date;
      const rows = await loadCompanyFacts(db, tickers);
      return new Map(
        rows.map(({ ticker, filers }) => [ticker, filers.map((filer) => selectFiledBefore(filer, firstUnknownDate))]),
      );
    },

    async loadFiledFigures(ticker, storedSince, importedSince = storedSince) {
      const [row] = await loadCompanyFacts(db, [ticker]);
      const isCurrent = row !== undefined && row.storedAt > (row.isImported ? importedSince : storedSince);
      let figures = isCurrent ? listFiledFigures(row.filers) : undefined;
      // Earlier releases cached the figures themselves, and those copies still serve backtests.
      if (!figures?.length) {
        const cached = (await readCache(db, "statements", [ticker], storedSince)).get(ticker);
        figures = (cached as FiledFigure[] | undefined) ?? figures;
      }
      return figures?.filter(({ filed }) => filed < date);
    },

    loadAnnualReports: (tickers) => loadLatestDigests(db, tickers, date),
  };
}
