// Stores price series. Every write is validated, and requests rechecks of the accounts that it affects.
import { and, asc, between, eq, inArray, max, sql, type SQL } from "drizzle-orm";
import type { NewAlert } from "../../domain/core/alert.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount } from "../../domain/core/text.ts";
import { hasLevelChanged, mergeImport, type MergeResult } from "../../domain/market/merge.ts";
import type { Bar, Series } from "../../domain/market/series.ts";
import { listNewlyHeld, findFirstAdditions, listOverturnedDates } from "../../domain/market/validation/validate.ts";
import { raiseAlerts } from "../alerts.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { buildDoubtfulExitAlerts } from "../portfolio/doubtful-exits.ts";
import { requestRechecks } from "../portfolio/rechecks.ts";
import { priceSeries, priceYears, type PackedBar } from "../schema/market.ts";
import { portfolios } from "../schema/portfolio.ts";

export type SeriesMetadata = typeof priceSeries.$inferSelect;

const ALL_TIME = { from: "0001-01-01", to: "9999-12-31" };

function packBar({ date, open, high, low, close, volume, payoutFactor, isHalted }: Bar): PackedBar {
  const day = date.slice(5);
  if (isHalted) return [day, open, high, low, close, volume, payoutFactor, isHalted];
  return payoutFactor === 1
    ? [day, open, high, low, close, volume]
    : [day, open, high, low, close, volume, payoutFactor];
}

function getYear(date: IsoDate): number {
  return Number(date.slice(0, 4));
}

function buildTickerFilter(
  table: typeof priceSeries | typeof priceYears,
  source: string,
  tickers: readonly string[],
): SQL | undefined {
  return and(eq(table.source, source), inArray(table.ticker, [...tickers]));
}

export async function loadSeriesMetadata(
  db: Db,
  source: string,
  tickers: readonly string[],
): Promise<Map<string, SeriesMetadata>> {
  if (tickers.length === 0) return new Map();
  const metadataRows = await db
    .select()
    .from(priceSeries)
    .where(buildTickerFilter(priceSeries, source, tickers));
  return new Map(metadataRows.map((metadata) => [metadata.ticker, metadata]));
}

/** Returns each ticker's bars from `from` through `to`, and all its splits, dividends and issues through `to`. */
export async function loadSeries(
  db: Db,
  source: string,
  tickers: readonly string[],
  { from, to }: { from: IsoDate; to: IsoDate } = ALL_TIME,
): Promise<Map<string, Series>> {
  if (tickers.length === 0) return new Map();
  const inRange = and(
    buildTickerFilter(priceYears, source, tickers),
    between(priceYears.year, getYear(from), getYear(to)),
  );
  const metadataRows = await loadSeriesMetadata(db, source, tickers);
  if (metadataRows.size === 0) return new Map();
  const years = await db.select().from(priceYears).where(inRange).orderBy(asc(priceYears.year));
  const isWithinEndDate = ({ date }: { date: IsoDate }): boolean => date <= to;
  const seriesByTicker = new Map<string, Series>();
  for (const { ticker, name, currency, splits, dividends, issues } of metadataRows.values()) {
    seriesByTicker.set(ticker, {
      ticker,
      name,
      currency,
      bars: [],
      splits: splits.filter(isWithinEndDate),
      dividends: dividends.filter(isWithinEndDate),
      issues: issues?.filter(isWithinEndDate),
    });
  }
  for (const { ticker, year, bars } of years) {
    const unpacked = seriesByTicker.get(ticker)?.bars ?? [];
    for (const [day, open, high, low, close, volume, payoutFactor = 1, isHalted] of bars) {
      const date = `${year}-${day}`;
      if (date < from || date > to) continue;
      const bar = { date, open, high, low, close, volume, payoutFactor };
      unpacked.push(isHalted ? { ...bar, isHalted } : bar);
    }
  }
  return seriesByTicker;
}

function buildHeldAlerts(source: string, previous: Series | undefined, series: Series): NewAlert[] {
  const { ticker } = series;
  const issues = listNewlyHeld(previous, series);
  const latest = issues.at(-1);
  if (!latest) return [];
  const others =
    issues.length > 1 ? ` ${formatCount(issues.length - 1, "other record")} of ${ticker} also failed.` : "";
  return [
    {
      cause: `price-held/${source}/${ticker}/${latest.subject}/${latest.date}`,
      kind: "price-held",
      portfolioId: null,
      title: `The ${latest.subject} of ${ticker} on ${latest.date} is held for review`,
      text: `${latest.problem} It moves no money unless you accept it.${others}`,
      path: "/prices",
    },
  ];
}

/** Replaces `previous` with `validated`, raises alerts for held records, and requests rechecks of affected accounts. */
async function saveSeries(
  tx: Db,
  source: string,
  previous: Series | undefined,
  validated: Series,
  coverage: { coveredFrom: IsoDate; storedAt: Date },
  knownFrom?: IsoDate,
): Promise<void> {
  const { bars, ...series } = validated;
  const doubtfulExits = await buildDoubtfulExitAlerts(
    tx,
    source,
    series.ticker,
    listOverturnedDates(previous, validated),
  );
  await raiseAlerts(tx, [...buildHeldAlerts(source, previous, validated), ...doubtfulExits]);
  await requestRechecks(tx, source, series.ticker, findFirstAdditions(previous, validated, knownFrom));
  const metadata = { source, ...series, ...coverage, lastDate: bars.at(-1)?.date ?? null };
  const target = [priceSeries.source, priceSeries.ticker];
  await tx.insert(priceSeries).values(metadata).onConflictDoUpdate({ target, set: metadata });
  await tx.delete(priceYears).where(buildTickerFilter(priceYears, source, [series.ticker]));
  const years = [...Map.groupBy(bars, ({ date }) => getYear(date))];
  if (years.length === 0) return;
  const rows = years.map(([year, yearBars]) => ({ source, ticker: series.ticker, year, bars: yearBars.map(packBar) }));
  await tx.insert(priceYears).values(rows);
}

/**
 * Replaces a series with `update(stored)` under an advisory lock. If `coverage` is undefined, the stored coverage is
 * kept.
 */
export function updateSeries(
  db: Db,
  source: string,
  ticker: string,
  coverage: { coveredFrom: IsoDate; storedAt: Date } | undefined,
  update: (stored: Series | undefined) => Series,
): Promise<Series> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, source === "files" ? "series:files" : `series:${source}:${ticker}`);
    const stored = (await loadSeries(tx, source, [ticker])).get(ticker);
    const series = update(stored);
    const metadata = (await loadSeriesMetadata(tx, source, [ticker])).get(ticker);
    const { coveredFrom, storedAt } = coverage ?? (metadata as SeriesMetadata);
    // Records before the previous `coveredFrom` need no recheck, because no account has requested those dates.
    await saveSeries(
      tx,
      source,
      stored,
      series,
      { coveredFrom, storedAt },
      coverage && (metadata?.coveredFrom ?? "9999"),
    );
    return series;
  });
}

/**
 * Returns the comma-separated accounts that have a lot of `ticker` for which `isAffected` is true. A shadow account is
 * labelled with its portfolio's id.
 */
async function listHolders(
  tx: Db,
  ticker: string,
  isAffected: (splitAdjustedThrough: IsoDate) => boolean,
): Promise<string> {
  const accounts = await tx
    .select({ id: portfolios.id, lots: portfolios.lots })
    .from(portfolios)
    .where(eq(portfolios.priceSource, "files"));
  return accounts
    .filter(({ lots }) => lots.some((lot) => lot.ticker === ticker && isAffected(lot.levelOn)))
    .map(({ id }) => id.replace(/\/.*/, "'s agent alone"))
    .join(", ");
}

/**
 * Throws if the import changes the split adjustment or currency of a held ticker, which would produce a false gain or
 * loss and could trigger stop orders.
 */
async function assertHoldingsUnaffected(
  tx: Db,
  storedSeries: Series,
  { series, splitWarning: unlistedSplitWarning }: MergeResult,
  replace: boolean,
): Promise<void> {
  if (!replace && unlistedSplitWarning === undefined) return;
  const { ticker, currency } = storedSeries;
  const holders = await listHolders(
    tx,
    ticker,
    (splitAdjustedThrough) =>
      !replace || currency !== series.currency || hasLevelChanged(splitAdjustedThrough, storedSeries, series),
  );
  if (holders === "") return;
  throw new DomainError(
    "conflict",
    replace
      ? `${ticker} is held by ${holders}, at another price level than this file's. Undo the buy if its price was wrong, or else sell first or use another COUNCIL_HOME.`
      : `${ticker} is held by ${holders}. ${unlistedSplitWarning} If the move is real, allow the import to replace stored prices.`,
    replace ? undefined : { code: "set-option", id: "replace" },
  );
}

function describeNewIssues(previous: Series | undefined, series: Series): string[] {
  const countRepairs = (item: Series | undefined): number =>
    item?.issues?.filter(({ status }) => status === "repaired").length ?? 0;
  const repairCount = countRepairs(series) - countRepairs(previous);
  const [first, ...others] = listNewlyHeld(previous, series);
  const countSuffix = others.length > 0 ? `, with ${formatCount(others.length, "other record")}` : "";
  return [
    ...(repairCount > 0
      ? [`Made ${formatCount(repairCount, "repair")} to records that contradicted their neighbours.`]
      : []),
    ...(first ? [`The ${first.subject} of ${first.date} is held for review${countSuffix}. ${first.problem}`] : []),
  ];
}

/** Calls `runImport` in one transaction with a function that stores a series. If it throws, no series is stored. */
export function runSeriesImport<Result>(
  db: Db,
  replace: boolean,
  runImport: (storeSeries: (importedSeries: Series) => Promise<string[]>) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "series:files");
    return runImport(async (importedSeries) => {
      const stored = (await loadSeries(tx, "files", [importedSeries.ticker])).get(importedSeries.ticker);
      const merged = mergeImport(stored, importedSeries, replace);
      const { series, notes } = merged;
      if (stored) await assertHoldingsUnaffected(tx, stored, merged, replace);
      const coverage = { coveredFrom: series.bars[0]?.date ?? ALL_TIME.to, storedAt: new Date() };
      await saveSeries(tx, "files", stored, series, coverage);
      return [...notes, ...describeNewIssues(stored, series)];
    });
  });
}

export async function findLastStoredDay(db: Db, source: string): Promise<IsoDate | undefined> {
  const [row] = await db
    .select({ day: max(priceSeries.lastDate) })
    .from(priceSeries)
    .where(eq(priceSeries.source, source));
  return row?.day ?? undefined;
}

export function listSeries(
  db: Db,
  source: string,
): Promise<{ ticker: string; name: string | null; from: IsoDate; to: IsoDate | null; bars: number }[]> {
  const { ticker, name, coveredFrom, lastDate } = priceSeries;
  return db
    .select({ ticker, name, from: coveredFrom, to: lastDate, bars: sql<number>`sum(${priceYears.barCount})::int` })
    .from(priceSeries)
    .innerJoin(priceYears, and(eq(priceYears.source, priceSeries.source), eq(priceYears.ticker, ticker)))
    .where(eq(priceSeries.source, source))
    .groupBy(priceSeries.source, ticker)
    .orderBy(ticker);
}

/** Returns the sorted tickers that have a bar on or before `date`. */
export async function listPricedTickers(db: Db, source: string, date: IsoDate): Promise<string[]> {
  const { ticker, year, bars } = priceYears;
  const hasEarlierYear = sql`exists (select from ${priceYears} where ${priceYears.source} = ${source}
    and ${ticker} = ${priceSeries.ticker} and ${year} < ${getYear(date)})`;
  const firstDayOfYear = sql`(select ${bars} -> 0 ->> 0 from ${priceYears} where ${priceYears.source} = ${source}
    and ${ticker} = ${priceSeries.ticker} and ${year} = ${getYear(date)})`;
  const rows = await db
    .select({ ticker: priceSeries.ticker })
    .from(priceSeries)
    .where(and(eq(priceSeries.source, source), sql`(${hasEarlierYear} or ${firstDayOfYear} <= ${date.slice(5)})`));
  return rows.map((row) => row.ticker).sort();
}
