// The `Market` implementation for live data from Yahoo, FRED and EDGAR.
import type { Db } from "../../db/database.ts";
import { addDays, HOUR_MS, MINUTE_MS } from "../../domain/core/dates.ts";
import { getLatestSession, toNewYorkDate, getLatestTradingDay } from "../../domain/market/calendar.ts";
import { FOREIGN_HOLIDAY_DAYS, getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import {
  MACRO_SERIES,
  mapLookupResult,
  toMacroReading,
  TWO_YEAR_YIELD,
  LIVE_FILL_POLICY,
  type ByTicker,
  type MacroReading,
  type Market,
  type LookupResult,
  type Quote,
} from "../../domain/market/market.ts";
import type { Filing } from "../../domain/market/research.ts";
import { isTicker } from "../../domain/market/ticker.ts";
import { isIndicator } from "../../domain/market/validation/bars.ts";
import { isUnitFactor } from "../../domain/market/validation/levels.ts";
import { fetchFredReading } from "../../providers/fred.ts";
import type { Edgar } from "../../providers/sec.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import { fetchQuotes, searchListings, fetchChartQuote, type LiveQuote } from "../../providers/yahoo/prices.ts";
import { fetchCompanyFacts, fetchHeadlines } from "../../providers/yahoo/research.ts";
import { createCachedLoader, toFailedLookup, createPerKeyFetcher } from "./cache.ts";
import { UNKNOWN_TO_YAHOO, type YahooHistory } from "./yahoo-history.ts";

const LIFETIME_MS = { quote: MINUTE_MS, news: 15 * MINUTE_MS, company: 12 * HOUR_MS };

export interface YahooMarketDependencies {
  db: Db;
  now: () => Date;
  call: CallYahoo;
  yahoo: YahooHistory;
  /** If undefined, filings come from Yahoo. */
  edgar: Edgar | undefined;
  fredUrl: string | undefined;
}

/**
 * Returns an error message if `price` and `previousClose` differ by a currency unit factor, which is a source error.
 */
function findQuoteContradiction({ ticker, price, previousClose }: LiveQuote): string | undefined {
  const isComparable = !isIndicator(ticker) && Number(price) > 0 && Number(previousClose) > 0;
  return isComparable && isUnitFactor(Number(price) / Number(previousClose))
    ? `its quote of ${price} contradicts its previous close of ${previousClose}`
    : undefined;
}

export function createYahooMarket(dependencies: YahooMarketDependencies): Market {
  const { now, call: callYahoo, edgar, fredUrl } = dependencies;

  async function fetchAllQuotes(tickers: string[]): Promise<Map<string, LookupResult<LiveQuote>>> {
    try {
      const quoteByTicker = new Map((await fetchQuotes(callYahoo, tickers)).map((value) => [value.ticker, { value }]));
      return new Map(tickers.map((ticker) => [ticker, quoteByTicker.get(ticker) ?? UNKNOWN_TO_YAHOO]));
    } catch (error) {
      // The quote endpoint requires a crumb and is rate-limited first. Fall back to the chart endpoint.
      const fetchFallbackQuote = async (ticker: string): Promise<[string, LookupResult<LiveQuote>]> => {
        const value = await fetchChartQuote(callYahoo, ticker, now()).catch(() => undefined);
        return [ticker, value ? { value } : toFailedLookup("Yahoo", error)];
      };
      return new Map(await Promise.all(tickers.map(fetchFallbackQuote)));
    }
  }

  /**
   * Marks a quote as stale if it predates the previous session. An illiquid stock may have no trade in the current one.
   */
  function markStaleQuotes(quotes: ByTicker<LiveQuote>): ByTicker<Quote> {
    return (ticker) => {
      if (!isTicker(ticker)) return { missing: "it is not a ticker" };
      const calendar = getExchangeCalendar(ticker);
      const maxInactiveDays = calendar.holidaysKnown ? 1 : FOREIGN_HOLIDAY_DAYS;
      const oldestCurrentDate = getLatestTradingDay(
        addDays(getLatestSession(now(), calendar).date, -maxInactiveDays),
        calendar,
      );
      return mapLookupResult(quotes(ticker), (quote) => ({
        value: { ...quote, stale: quote.date < oldestCurrentDate, validationProblem: findQuoteContradiction(quote) },
      }));
    };
  }

  const quotes = createCachedLoader(dependencies, "quote", LIFETIME_MS.quote, fetchAllQuotes);
  const indices = createCachedLoader(dependencies, "index", LIFETIME_MS.news, fetchAllQuotes);
  const yields = createCachedLoader(
    dependencies,
    "yield",
    LIFETIME_MS.news,
    createPerKeyFetcher("FRED", (id) => fetchFredReading(fredUrl, id, toNewYorkDate(now()))),
  );
  const headlines = createCachedLoader(
    dependencies,
    "headlines",
    LIFETIME_MS.news,
    createPerKeyFetcher("Yahoo", (ticker) => fetchHeadlines(callYahoo, ticker)),
  );
  const searches = createCachedLoader(
    dependencies,
    "search",
    LIFETIME_MS.company,
    createPerKeyFetcher("Yahoo", (name) => searchListings(callYahoo, name)),
  );
  const companies = createCachedLoader(
    dependencies,
    "company",
    LIFETIME_MS.company,
    createPerKeyFetcher("Yahoo", (ticker) => fetchCompanyFacts(callYahoo, ticker)),
  );
  const edgarFilings =
    edgar &&
    createCachedLoader(
      dependencies,
      "filings",
      LIFETIME_MS.company,
      createPerKeyFetcher("EDGAR", edgar.fetchRecentFilings),
    ).get;

  async function loadYahooFilings(tickers: readonly string[]): Promise<ByTicker<Filing[]>> {
    const facts = await companies.get(tickers);
    return (ticker) =>
      mapLookupResult(facts(ticker), ({ filings, isCompany }): LookupResult<Filing[]> =>
        filings || !isCompany
          ? { value: filings ?? [] }
          : { missing: "Yahoo has none. Set SEC_USER_AGENT to ask EDGAR" },
      );
  }

  return {
    source: "yahoo",
    getTime: () => Promise.resolve({ now: now(), date: toNewYorkDate(now()), fillPolicy: LIVE_FILL_POLICY }),
    getQuotes: async (tickers, options) =>
      markStaleQuotes(await (options?.fresh ? quotes.refresh : quotes.get)(tickers.filter(isTicker))),
    getHistory: dependencies.yahoo.getHistory,
    getSplits: dependencies.yahoo.getSplits,
    searchListings: async (name) => (await searches.get([name]))(name),
    getCompanyFacts: companies.get,
    getFilings: edgarFilings ?? loadYahooFilings,
    getHeadlines: headlines.get,
    async getMacroReadings(): Promise<ByTicker<MacroReading>> {
      const indexTickers = MACRO_SERIES.map(({ ticker }) => ticker).filter((ticker) => ticker !== TWO_YEAR_YIELD);
      const [levels, twoYear] = await Promise.all([indices.get(indexTickers), yields.get([TWO_YEAR_YIELD])]);
      return (ticker) =>
        ticker === TWO_YEAR_YIELD ? twoYear(ticker) : mapLookupResult(markStaleQuotes(levels)(ticker), toMacroReading);
    },
  };
}
