// Loads the fundamentals and price figures of many tickers, through an in-memory cache of computed results.
import type { Db } from "../../db/database.ts";
import { addDays } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ByTicker, LookupResult } from "../../domain/market/market.ts";
import { TECHNICALS_HISTORY_DAYS } from "../../domain/market/technicals.ts";
import {
  computeCompanyFigures,
  type CompanyFigures,
  type YahooStatements,
} from "../../domain/research/company-figures.ts";
import type { Fundamentals } from "../../domain/research/fundamentals.ts";
import { MAX_SCREEN_TICKERS } from "../../domain/research/screen-request.ts";
import {
  DOWNLOAD_PENDING,
  downloadCompanyData,
  type CompanyDownloads,
  type DownloadOptions,
} from "./company-downloads.ts";
import type { ResearchContext } from "./context.ts";

const MAX_CACHE_ENTRIES = MAX_SCREEN_TICKERS + 2_000;
/** Tickers that are read and computed at once. It bounds memory, and the time for which the event loop is blocked. */
const BATCH_SIZE = 25;
/** Imported prices may lack splits. To detect that, they are read back to the date of the latest public float. */
const HISTORY_DAYS = { yahoo: TECHNICALS_HISTORY_DAYS, files: 640 };

interface CacheEntry {
  version: string;
  yahoo: YahooStatements | undefined;
  company: CompanyFigures;
}

const cacheByDatabase = new WeakMap<Db, Map<string, CacheEntry>>();

function getCache(db: Db): Map<string, CacheEntry> {
  const cache = cacheByDatabase.get(db) ?? new Map<string, CacheEntry>();
  cacheByDatabase.set(db, cache);
  return cache;
}

/** Evicts the oldest entries beyond `MAX_CACHE_ENTRIES`. */
function trimCache(cache: Map<string, CacheEntry>): void {
  for (const key of cache.keys()) {
    if (cache.size <= MAX_CACHE_ENTRIES) return;
    cache.delete(key);
  }
}

function findProblem(...results: (LookupResult<unknown> | undefined)[]): LookupResult<never> | undefined {
  return results.find((result): result is LookupResult<never> => result?.missing !== undefined);
}

/** A failed download is the reason for a missing result, or a note on a result from the stored copy. */
function applyDownloadProblems(company: CompanyFigures, { prices, edgar, yahoo }: CompanyDownloads): CompanyFigures {
  const { ticker, fundamentals } = company;
  const pending: LookupResult<never> = DOWNLOAD_PENDING;
  if ([prices, edgar, yahoo].includes(pending)) return { ticker, fundamentals: pending, prices: pending };
  const problem = findProblem(edgar, yahoo, prices);
  if (!problem) return company;
  const note = `The stored data could not be refreshed: ${problem.missing}.`;
  return {
    ticker,
    fundamentals: fundamentals.value
      ? { value: { ...fundamentals.value, notes: [...fundamentals.value.notes, note] } }
      : (findProblem(edgar, yahoo) ?? fundamentals),
    prices: company.prices.value ? company.prices : (findProblem(prices) ?? company.prices),
  };
}

/** Returns one item for each distinct ticker, in no defined order. Callers must not modify it, since it is cached. */
export async function loadCompanyFigures(
  context: ResearchContext,
  tickers: readonly string[],
  options: DownloadOptions,
): Promise<CompanyFigures[]> {
  const { db, view, market, date, isLive } = context;
  const cache = getCache(db);
  const getCacheKey = (ticker: string): string => `${market.source}/${date}/${isLive}/${ticker}`;
  // Versions are read before the data, so a concurrent write can only cause an extra computation.
  const states = await downloadCompanyData(context, [...new Set(tickers)], options);
  const companies: CompanyFigures[] = [];
  const uncachedStates: typeof states = [];
  for (const state of states) {
    const { version, downloads } = state;
    const entry = cache.get(getCacheKey(version.ticker));
    const isCurrent = entry?.version === version.version && entry.yahoo === downloads.yahoo?.value;
    if (isCurrent) companies.push(applyDownloadProblems(entry.company, downloads));
    else uncachedStates.push(state);
  }
  for (let start = 0; start < uncachedStates.length; start += BATCH_SIZE) {
    const batch = uncachedStates.slice(start, start + BATCH_SIZE);
    const batchTickers = batch.map(({ version }) => version.ticker);
    const [seriesByTicker, filersByTicker] = await Promise.all([
      view.loadHistory(batchTickers, addDays(date, -HISTORY_DAYS[market.source])),
      view.loadFilerFacts(batchTickers, { includesSameDay: isLive }),
    ]);
    for (const { version, downloads } of batch) {
      const { ticker } = version;
      const yahoo = downloads.yahoo?.value;
      const data = { series: seriesByTicker.get(ticker), filers: filersByTicker.get(ticker) ?? [], yahoo };
      const company = computeCompanyFigures(ticker, date, data);
      cache.set(getCacheKey(ticker), { version: version.version, yahoo, company });
      companies.push(applyDownloadProblems(company, downloads));
    }
  }
  trimCache(cache);
  return companies;
}

/** Returns each ticker's fundamentals on `context.date`. A source failure is returned, and not thrown. */
export async function loadFundamentals(
  context: ResearchContext,
  tickers: readonly string[],
  timeoutMs?: number,
): Promise<ByTicker<Fundamentals>> {
  const companies = await loadCompanyFigures(context, tickers, { needsStatements: true, timeoutMs });
  const fundamentalsByTicker = new Map(companies.map(({ ticker, fundamentals }) => [ticker, fundamentals]));
  return (ticker) => fundamentalsByTicker.get(ticker) ?? { missing: "it was not looked up" };
}

/** Throws `unavailable` for a source failure, and `not-found`, with `hints`, if the ticker has no current figures. */
export async function loadTickerFundamentals(
  context: ResearchContext,
  ticker: string,
  hints: readonly string[] = [],
): Promise<Fundamentals> {
  const result = (await loadFundamentals(context, [ticker]))(ticker);
  if (result.missing === undefined) return result.value;
  const message = `${ticker} has no fundamentals: ${result.missing}.`;
  throw result.failed ? new DomainError("unavailable", message) : new DomainError("not-found", [message, ...hints]);
}
