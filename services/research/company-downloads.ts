// Downloads the prices and statements that a set of tickers lacks. Each download is stored when it ends, and the
// remaining ones continue after the caller's timeout, so a later call resumes a slow one.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { loadCompanyVersions, type CompanyVersion } from "../../db/research/company-versions.ts";
import { addDays, countDaysBetween, DAY_MS, HOUR_MS, MINUTE_MS } from "../../domain/core/dates.ts";
import { getLatestTradingDay } from "../../domain/market/calendar.ts";
import type { ByTicker, LookupResult, Market } from "../../domain/market/market.ts";
import { TECHNICALS_HISTORY_DAYS } from "../../domain/market/technicals.ts";
import type { YahooStatements } from "../../domain/research/company-figures.ts";
import { MAX_PERIOD_AGE_DAYS } from "../../domain/research/fundamentals.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import { fetchReportedFigures } from "../../providers/yahoo/fundamentals.ts";
import { createCachedLoader, createPerKeyFetcher, toFailedLookup } from "../market/cache.ts";
import { downloadCompanyFacts } from "../market/company-facts.ts";
import type { ResearchContext } from "./context.ts";

/** The result of each download that a ticker needed. */
export interface CompanyDownloads {
  prices?: LookupResult<null>;
  edgar?: LookupResult<null>;
  yahoo?: LookupResult<YahooStatements>;
}
type DownloadKind = keyof CompanyDownloads;

export interface DownloadOptions {
  /** If false, only prices are downloaded. */
  needsStatements: boolean;
  /** Default: it waits for every download. */
  timeoutMs?: number | undefined;
}

/** The result of a download that had not ended at the timeout. */
export const DOWNLOAD_PENDING = { missing: "its data is still downloading", failed: true };

/** Tickers in progress for one call. The low number keeps other callers near the front of each rate limiter's queue. */
const CONCURRENCY = 6;
/** How long this process reuses a download's result. For EDGAR, the stored row shows whether it is current. */
const SUCCESS_LIFETIME_MS = { prices: 15 * MINUTE_MS, yahoo: 15 * MINUTE_MS, edgar: 0 };
const FAILURE_LIFETIME_MS = MINUTE_MS;
const YAHOO_LIFETIME_MS = 12 * HOUR_MS;

interface Download {
  promise: Promise<LookupResult<unknown>>;
  result?: LookupResult<unknown>;
  expiresAtMs: number;
}

/** Live contexts share one `Market`. A context of a past date has its own. */
const downloadsByMarket = new WeakMap<Market, Map<string, Download>>();

function findDownload({ market, now }: ResearchContext, kind: DownloadKind, ticker: string): Download | undefined {
  const download = downloadsByMarket.get(market)?.get(`${kind}/${ticker}`);
  return download && now().getTime() < download.expiresAtMs ? download : undefined;
}

function loadYahooStatements(
  context: ResearchContext,
  callYahoo: CallYahoo,
  ticker: string,
): Promise<ByTicker<YahooStatements>> {
  const fetchStatements = createPerKeyFetcher<YahooStatements>("Yahoo", async () => ({
    fetchedOn: context.date,
    figures: await fetchReportedFigures(callYahoo, ticker, context.date),
  }));
  return createCachedLoader(context, "yahoo-statements", YAHOO_LIFETIME_MS, fetchStatements).get([ticker]);
}

async function runDownload(
  context: ResearchContext,
  kind: DownloadKind,
  ticker: string,
): Promise<LookupResult<unknown>> {
  const { market, edgar, callYahoo, date } = context;
  if (kind === "yahoo" && callYahoo) return (await loadYahooStatements(context, callYahoo, ticker))(ticker);
  if (kind === "edgar" && edgar) await downloadCompanyFacts(context, edgar, ticker);
  if (kind !== "prices") return { value: null };
  const history = (await market.getHistory([ticker], addDays(date, -TECHNICALS_HISTORY_DAYS)))(ticker);
  return history.missing === undefined ? { value: null } : history;
}

/** Joins the download if it is in progress, or if its result has not expired. It never rejects. */
function startDownload(context: ResearchContext, kind: DownloadKind, ticker: string): Promise<LookupResult<unknown>> {
  const existing = findDownload(context, kind, ticker);
  if (existing) return existing.promise;
  const download: Download = {
    expiresAtMs: Infinity,
    promise: runDownload(context, kind, ticker)
      .catch((error: unknown) => toFailedLookup(kind === "edgar" ? "EDGAR" : "Yahoo", error))
      .then((result) => {
        const isFailure = result.missing !== undefined && result.failed;
        const lifetimeMs = isFailure ? FAILURE_LIFETIME_MS : SUCCESS_LIFETIME_MS[kind];
        download.expiresAtMs = context.now().getTime() + lifetimeMs;
        return (download.result = result);
      }),
  };
  const downloads = downloadsByMarket.get(context.market) ?? new Map<string, Download>();
  downloadsByMarket.set(context.market, downloads.set(`${kind}/${ticker}`, download));
  return download.promise;
}

/** Returns a function that lists the downloads which the stored data of a ticker still needs. */
function createDownloadPlanner(
  { market, edgar, callYahoo, date, isLive, now }: ResearchContext,
  needsStatements: boolean,
): (version: CompanyVersion) => DownloadKind[] {
  const firstDate = addDays(date, -TECHNICALS_HISTORY_DAYS);
  const lastTradingDay = getLatestTradingDay(date);
  // A copy that was stored after a past date is complete for that date.
  const minStoredAtMs = Math.min(now().getTime() - DAY_MS, isLive ? Infinity : Date.parse(date) + DAY_MS);
  return ({ pricesFrom, pricesTo, factsStoredAtMs, lastFiledOn }) => {
    const hasPrices = pricesFrom !== null && pricesFrom <= firstDate && (pricesTo ?? "") >= lastTradingDay;
    const kinds: DownloadKind[] = market.source === "yahoo" && !hasPrices ? ["prices"] : [];
    if (!needsStatements) return kinds;
    if (edgar && (factsStoredAtMs ?? 0) <= minStoredAtMs) return [...kinds, "edgar"];
    const isSecFiler = lastFiledOn !== null && countDaysBetween(lastFiledOn, date) <= MAX_PERIOD_AGE_DAYS;
    return callYahoo && !isSecFiler ? [...kinds, "yahoo"] : kinds;
  };
}

/** Returns the results by ticker, and the tickers' versions after the downloads. */
export async function downloadCompanyData(
  context: ResearchContext,
  tickers: readonly string[],
  { needsStatements, timeoutMs }: DownloadOptions,
): Promise<{ version: CompanyVersion; downloads: CompanyDownloads }[]> {
  const { db, market } = context;
  const listNeededKinds = createDownloadPlanner(context, needsStatements);
  const resultsByKey = new Map<string, LookupResult<unknown>>();
  const findResult = (kind: DownloadKind, ticker: string): LookupResult<unknown> | undefined => {
    const key = `${kind}/${ticker}`;
    const result = resultsByKey.get(key) ?? findDownload(context, kind, ticker)?.result;
    if (result) resultsByKey.set(key, result);
    return result;
  };
  const listUnfinishedKinds = (version: CompanyVersion): DownloadKind[] =>
    listNeededKinds(version).filter((kind) => !findResult(kind, version.ticker));

  async function downloadTicker(ticker: string): Promise<void> {
    // The version is read again, because another caller may have stored the data, and after EDGAR's response.
    const [version] = (await loadCompanyVersions(db, market.source, [ticker])) as [CompanyVersion];
    const kinds = listUnfinishedKinds(version);
    await Promise.all(
      kinds.map(async (kind) => resultsByKey.set(`${kind}/${ticker}`, await startDownload(context, kind, ticker))),
    );
    if (kinds.includes("edgar")) await downloadTicker(ticker);
  }

  let versions = await loadCompanyVersions(db, market.source, tickers);
  const staleTickers = versions
    .filter((version) => listUnfinishedKinds(version).length > 0)
    .map(({ ticker }) => ticker);
  if (staleTickers.length > 0) {
    await waitWithTimeout(pLimit(CONCURRENCY).map(staleTickers, downloadTicker), timeoutMs);
    versions = await loadCompanyVersions(db, market.source, tickers);
  }
  return versions.map((version) => {
    const results = listNeededKinds(version).map((kind) => [
      kind,
      findResult(kind, version.ticker) ?? DOWNLOAD_PENDING,
    ]);
    return { version, downloads: Object.fromEntries(results) as CompanyDownloads };
  });
}

/** Resolves when `work` ends or after `timeoutMs`, whichever is first. `work` is not cancelled. */
async function waitWithTimeout(work: Promise<unknown>, timeoutMs: number | undefined): Promise<void> {
  const timeout = timeoutMs === undefined ? [] : [sleep(timeoutMs, undefined, { ref: false })];
  await Promise.race([work, ...timeout]);
}
