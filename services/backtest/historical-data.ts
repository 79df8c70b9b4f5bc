// Loads historical prices, news and statements for backtests. Completed periods are cached indefinitely, under keys
// that do not depend on the current date.
import type { Db } from "../../db/database.ts";
import { readCache, writeCache } from "../../db/market/cache.ts";
import type { Config } from "../../domain/backtest/config.ts";
import { getGridDateRange, type DecisionDate } from "../../domain/backtest/grid.ts";
import { getNewsWindow } from "../../domain/backtest/snapshot.ts";
import { DAY_MS, toUtcDate, addDays, findEarliestDate, type IsoDate } from "../../domain/core/dates.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import type { Article } from "../../domain/market/news.ts";
import type { Series } from "../../domain/market/series.ts";
import type { FiledFigure } from "../../domain/market/statements.ts";
import { FINNHUB_FREE_DAYS, type FetchNews } from "../../providers/finnhub.ts";
import type { Edgar } from "../../providers/sec.ts";
import type { CallYahoo } from "../../providers/yahoo/client.ts";
import { downloadCompanyFacts } from "../market/company-facts.ts";
import { createMarketView } from "../market/view.ts";
import type { YahooHistory } from "../market/yahoo-history.ts";

export interface HistoricalDataDependencies {
  db: Db;
  now: () => Date;
  /** Returns the market date. Imported prices after it are excluded. */
  getMarketDate: () => Promise<IsoDate | undefined>;
  /** The external data sources. Undefined with `COUNCIL_MARKET=files`, which makes no network requests. */
  externalSources?: {
    yahoo: YahooHistory;
    callYahoo: CallYahoo;
    edgar: Edgar | undefined;
    finnhub: FetchNews | undefined;
  };
}

export interface DataRequest {
  config: Config;
  grid: DecisionDate[];
  offline: boolean;
}

function createCacheMissError(subject: string): DomainError {
  return new DomainError(
    "unavailable",
    `${subject} is not cached, and this backtest is offline. Run it once with downloads allowed.`,
    { code: "set-option", id: "offline" },
  );
}

export async function loadPriceHistory(
  { db, getMarketDate, externalSources }: HistoricalDataDependencies,
  ticker: string,
  { config, grid, offline }: DataRequest,
): Promise<Series> {
  const { from, to } = getGridDateRange(grid);
  if (config.source === "files") {
    const lastDate = findEarliestDate(to, await getMarketDate());
    const history = (await createMarketView(db, "files", lastDate).loadHistory([ticker], from)).get(ticker);
    if (!history && ticker === config.benchmark)
      throw new DomainError(
        "invalid",
        `No prices were imported for ${ticker}, which is the benchmark. Import them, or set another benchmark.`,
        { code: "set-option", id: "benchmark" },
      );
    if (!history) throw new DomainError("invalid", `No prices were imported for ${ticker}.`, { code: "import-prices" });
    return history;
  }
  if (!externalSources) throw new DomainError("invalid", "Yahoo is off while COUNCIL_MARKET=files.");
  const history = await externalSources.yahoo.loadHistoricalSeries(
    ticker,
    { from, to, decidedThrough: grid.at(-1)?.session ?? to },
    offline,
  );
  if (history === "not-cached") throw createCacheMissError(`The history of ${ticker}`);
  if (history.missing !== undefined)
    throw new DomainError(history.failed ? "unavailable" : "invalid", `${ticker}: ${history.missing}.`);
  return history.value;
}

export interface NewsHistory {
  /** Deduplicated, oldest first. */
  articles: Article[];
  /** Whether any week is outside the Finnhub plan's coverage. A covered week with no articles is not a gap. */
  hasGaps: boolean;
}

/** The cache lifetime of an empty response for a week outside the Finnhub plan's coverage. */
const UNCOVERED_LIFETIME_MS = 7 * DAY_MS;

async function loadFinnhubNews(
  { db, now }: HistoricalDataDependencies,
  fetchNews: FetchNews,
  ticker: string,
  { grid, offline }: DataRequest,
): Promise<NewsHistory> {
  const weeks = grid
    .map(getNewsWindow)
    .filter(({ through }) => through <= now().toISOString())
    .map(({ after, through }) => ({ from: after.slice(0, 10), to: through.slice(0, 10), key: `${ticker}/${through}` }));
  const keys = weeks.map(({ key }) => key);
  const stored = (await readCache(db, "finnhub", keys, new Date(0))) as Map<string, Article[]>;
  const uncovered = await readCache(
    db,
    "finnhub-uncovered",
    keys,
    new Date(offline ? 0 : now().getTime() - UNCOVERED_LIFETIME_MS),
  );
  const firstCoveredDay = addDays(toUtcDate(now()), -FINNHUB_FREE_DAYS);
  let isTickerCovered = true;
  for (const { from, to, key } of weeks) {
    if (stored.has(key) || uncovered.has(key)) continue;
    if (offline) throw createCacheMissError(`The news of ${ticker} for ${to}`);
    const articles: Article[] | undefined = isTickerCovered ? await fetchNews(ticker, from, to) : undefined;
    isTickerCovered = articles !== undefined;
    const isAnswered = articles !== undefined && (articles.length > 0 || from >= firstCoveredDay);
    if (isAnswered) stored.set(key, articles);
    await writeCache(db, isAnswered ? "finnhub" : "finnhub-uncovered", [[key, articles ?? []]], now());
  }
  return { articles: [...stored.values()].flat(), hasGaps: keys.some((key) => !stored.has(key)) };
}

export async function loadNewsHistory(
  dependencies: HistoricalDataDependencies,
  ticker: string,
  dataRequest: DataRequest,
): Promise<NewsHistory> {
  const [first, last] = [dataRequest.grid[0], dataRequest.grid.at(-1)] as [DecisionDate, DecisionDate];
  const imported = await createMarketView(dependencies.db, dataRequest.config.source, last.session).loadNews(
    ticker,
    getNewsWindow(first).after,
  );
  const fetched =
    dependencies.externalSources?.finnhub &&
    (await loadFinnhubNews(dependencies, dependencies.externalSources.finnhub, ticker, dataRequest));
  const byKey = new Map(
    [...(fetched?.articles ?? []), ...imported].map((article) => [article.at + article.title, article]),
  );
  return {
    articles: [...byKey.keys()].sort().map((key) => byKey.get(key) as Article),
    hasGaps: fetched?.hasGaps ?? false,
  };
}

/**
 * Returns null if `config.fundamentals` is `none`, or if it is `current` and neither the cache nor EDGAR is available.
 */
export async function loadStatementHistory(
  { db, now, externalSources }: HistoricalDataDependencies,
  ticker: string,
  { config, grid, offline }: DataRequest,
): Promise<FiledFigure[] | null> {
  if (config.fundamentals === "none") return null;
  const lastDate = grid.at(-1)?.date ?? "";
  // A cached copy is valid if it was stored after `lastDate`. If `lastDate` is not past, it must be under a day old.
  const yesterday = now().getTime() - (offline ? Infinity : DAY_MS);
  const minStoredAt =
    config.fundamentals === "edgar" && lastDate < toNewYorkDate(now())
      ? Date.parse(lastDate) + DAY_MS
      : Math.max(0, yesterday);
  const view = createMarketView(db, config.source, config.fundamentals === "edgar" ? lastDate : toUtcDate(now()));
  const edgar = externalSources?.edgar;
  // An imported copy of any age is valid if EDGAR cannot replace it.
  const minImportedAt = edgar && !offline ? minStoredAt : 0;
  const stored = await view.loadFiledFigures(ticker, new Date(minStoredAt), new Date(minImportedAt));
  if (stored) return stored;
  if (!edgar && config.fundamentals === "current") return null;
  if (!edgar)
    throw new DomainError(
      "invalid",
      `The fundamentals "edgar" need SEC_USER_AGENT, and a server that is not on COUNCIL_MARKET=files. Without them, import the companyfacts of ${ticker}.`,
      { code: "set-option", id: "fundamentals" },
    );
  if (offline) throw createCacheMissError(`The statements of ${ticker}`);
  await downloadCompanyFacts({ db, now }, edgar, ticker).catch((error: unknown) => {
    throw new DomainError("unavailable", `EDGAR failed for ${ticker}: ${getErrorMessage(error)}.`);
  });
  return (await view.loadFiledFigures(ticker, new Date(0))) ?? null;
}
