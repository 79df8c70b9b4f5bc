// The steps that collect Kalshi's market snapshots and daily files into Parquet.
import { appendFile, writeFile as writeText } from "node:fs/promises";
import { join } from "node:path";
import { deriveJobId, loadJob } from "../../db/jobs.ts";
import { findCollectionSchedule, openCollection } from "../../db/prediction/collections.ts";
import { markBackfilled, replaceFiles, type NewFile } from "../../db/prediction/files.ts";
import { toUtcDate, type IsoDate } from "../../domain/core/dates.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import { listMissingDays, type CollectionInput, type FileKind } from "../../domain/prediction/data.ts";
import {
  assertAnyMarketRead,
  describeMissingFiles,
  describeSkippedMarkets,
  describeUnreadableFiles,
  type Gap,
} from "../../domain/prediction/gaps.ts";
import { formatMarketTitle, type Market, type MarketEvent, type Skipped } from "../../domain/prediction/market.ts";
import type { MarketRow } from "../../providers/duckdb/tables.ts";
import { OutageError } from "../../providers/kalshi/client.ts";
import { streamDownloads } from "../../providers/kalshi/daily.ts";
import type { PredictionDependencies } from "./dependencies.ts";
import { removeInvalidFiles } from "./file-cleanup.ts";
import { runInTemporaryDirectory, listStoredFiles, writeFile, type StoredFile } from "./store.ts";

/** The number of markets fetched and stored per backfill step. */
const BACKFILL_BATCH_SIZE = 5_000;
const MAX_SETTLED_FILES = 30;

/** A description of the skipped records, or null if there are none. */
type SkipNote = string | null;

export interface BackfillResult {
  more: boolean;
  note: SkipNote;
}

function toMarketRow(market: Market, event: MarketEvent | undefined, capturedAt: Date): MarketRow {
  return {
    ticker: market.ticker,
    event_ticker: market.eventTicker,
    series_ticker: event?.seriesTicker ?? null,
    title: formatMarketTitle(market, event),
    category: event?.category ?? null,
    mutually_exclusive: event?.mutuallyExclusive ?? null,
    status: market.status,
    yes_bid: market.yesBid,
    yes_ask: market.yesAsk,
    last_price: market.lastPrice,
    volume: market.volume,
    volume_24h: market.volume24h,
    open_interest: market.openInterest,
    close_time: market.closeTime,
    strike_type: market.strikeType,
    floor_strike: market.floorStrike,
    cap_strike: market.capStrike,
    rules: market.rules,
    result: market.result,
    settlement_value: market.settlementValue,
    captured_at: capturedAt.toISOString(),
  };
}

const toJsonLines = (rows: readonly Partial<MarketRow>[]): string =>
  rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const filterFilesByKind = (files: readonly StoredFile[], ...kinds: FileKind[]): StoredFile[] =>
  files.filter(({ kind }) => kinds.includes(kind));

/**
 * Partitions the markets in `jsonLinesPath` into settled and unsettled files, and commits them with `additionalFiles`.
 */
async function storeMarkets(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  jsonLinesPath: string,
  signal: AbortSignal,
  additionalFiles: NewFile[] = [],
): Promise<void> {
  const { name, write } = dependencies.kalshi.data;
  const files = await listStoredFiles(dependencies);
  const added = [...additionalFiles];
  for (const kind of ["settled", "unsettled"] as const) {
    added.push(
      await writeFile(dependencies, temporaryDirectory, { kind, part: "all", days: [] }, (target) =>
        write(kind, [target, jsonLinesPath, files], signal),
      ),
    );
  }
  const replacedFiles = filterFilesByKind(
    files,
    "unsettled",
    ...additionalFiles.map(({ kind }) => kind).filter((kind) => kind === "latest"),
  );
  if (!(await replaceFiles(dependencies.db, name, replacedFiles, added)))
    throw new Error(`Another collector modified the files of market set ${name} concurrently`);
}

async function captureSnapshot(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  signal: AbortSignal,
): Promise<SkipNote> {
  const { source, data } = dependencies.kalshi;
  const capturedAt = dependencies.now();
  const jsonLinesPath = join(temporaryDirectory, "markets.jsonl");
  await writeText(jsonLinesPath, "");
  const skipped: Skipped[] = [];
  let marketCount = 0;
  let eventCount = 0;
  for await (const events of source.streamOpenEvents()) {
    signal.throwIfAborted();
    skipped.push(...events.flatMap((event) => event.skipped ?? []));
    eventCount += events.length;
    marketCount += events.flatMap(({ markets }) => markets).length;
    await appendFile(
      jsonLinesPath,
      toJsonLines(events.flatMap((event) => event.markets.map((market) => toMarketRow(market, event, capturedAt)))),
    );
  }
  assertAnyMarketRead(marketCount, skipped, eventCount);
  const fileMetadata = { part: toUtcDate(capturedAt), days: [] };
  const latest = await writeFile(dependencies, temporaryDirectory, { kind: "latest", ...fileMetadata }, (target) =>
    data.write("latest", [target, jsonLinesPath], signal),
  );
  const quotes = await writeFile(dependencies, temporaryDirectory, { kind: "snapshots", ...fileMetadata }, (target) =>
    data.write("snapshot", [target, latest.path], signal),
  );
  await storeMarkets(dependencies, temporaryDirectory, jsonLinesPath, signal, [latest, quotes]);
  return describeSkippedMarkets(skipped, "listed market");
}

async function syncDay(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  day: IsoDate,
  signal: AbortSignal,
): Promise<Gap | null> {
  const { name, dailyUrl = "", write } = dependencies.kalshi.data;
  let parseError: string | null = null;
  try {
    for await (const json of streamDownloads(dailyUrl, day, join(temporaryDirectory, "day"), signal)) {
      try {
        const file = await writeFile(
          dependencies,
          temporaryDirectory,
          { kind: "daily", part: day.slice(0, 7), days: [day] },
          (target) => write("daily", [target, json, day], signal),
        );
        await replaceFiles(dependencies.db, name, [], [file]);
        return null;
      } catch (error) {
        // An unreadable file fails only its own day. An unavailable host is retried.
        if (!(error instanceof DomainError)) throw error;
        parseError = toSingleLine(error.message.replaceAll(`${temporaryDirectory}/`, ""), 160);
      }
    }
  } catch (error) {
    throw new Error(`The daily file for ${day} could not be fetched: ${getErrorMessage(error)}`, { cause: error });
  }
  return { day, fault: parseError };
}

async function fetchMarketDetails(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  tickers: string[],
  signal: AbortSignal,
): Promise<SkipNote> {
  if (tickers.length === 0) return null;
  const { source } = dependencies.kalshi;
  const capturedAt = dependencies.now();
  const jsonLinesPath = join(temporaryDirectory, "markets.jsonl");
  const { markets, skipped } = await source.fetchMarkets(tickers);
  const events = new Map(
    (await source.fetchEvents(markets.map(({ eventTicker }) => eventTicker))).map((event) => [event.ticker, event]),
  );
  const foundTickers = new Set(markets.map(({ ticker }) => ticker));
  const unreadableTickers = new Set(skipped.map(({ market }) => market));
  // Store a placeholder for each ticker that was not returned, so that later collections do not request it again.
  const placeholderRows = tickers
    .filter((ticker) => !foundTickers.has(ticker))
    .map((ticker) => ({
      ticker,
      status: unreadableTickers.has(ticker) ? "unreadable" : "unknown",
      captured_at: capturedAt.toISOString(),
    }));
  await writeText(
    jsonLinesPath,
    toJsonLines([
      ...markets.map((market) => toMarketRow(market, events.get(market.eventTicker), capturedAt)),
      ...placeholderRows,
    ]),
  );
  await storeMarkets(dependencies, temporaryDirectory, jsonLinesPath, signal);
  return describeSkippedMarkets(skipped, "earlier market");
}

async function backfillTitles(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  signal: AbortSignal,
): Promise<BackfillResult> {
  const files = await listStoredFiles(dependencies);
  const pendingFiles = filterFilesByKind(files, "daily")
    .filter(({ backfilled }) => !backfilled)
    .reverse();
  const tickers = new Set<string>();
  const completedFileNames = [] as string[];
  for (const daily of pendingFiles) {
    const untitled = await dependencies.kalshi.data.write(
      "untitled",
      [temporaryDirectory, daily, files, BACKFILL_BATCH_SIZE],
      signal,
    );
    for (const ticker of untitled) tickers.add(ticker);
    if (untitled.length < BACKFILL_BATCH_SIZE) completedFileNames.push(daily.name);
    if (tickers.size >= BACKFILL_BATCH_SIZE) break;
  }
  const note = await fetchMarketDetails(dependencies, temporaryDirectory, [...tickers], signal);
  await markBackfilled(dependencies.db, completedFileNames);
  return { more: completedFileNames.length < pendingFiles.length, note };
}

/** Merges daily files by month and snapshot files by day, because a query opens every file. */
async function mergeFiles(
  dependencies: PredictionDependencies,
  temporaryDirectory: string,
  signal: AbortSignal,
): Promise<void> {
  const { name, write } = dependencies.kalshi.data;
  const today = toUtcDate(dependencies.now());
  for (const files of Map.groupBy(
    filterFilesByKind(await listStoredFiles(dependencies), "daily", "snapshots", "settled"),
    ({ kind, part }) => kind + part,
  ).values()) {
    const [{ kind, part }] = files as [StoredFile];
    if (kind === "settled" ? files.length <= MAX_SETTLED_FILES : files.length === 1 || today.startsWith(part)) continue;
    const fileMetadata = {
      kind,
      part,
      days: files.flatMap(({ days }) => days).sort(),
      backfilled: files.every(({ backfilled }) => backfilled),
    };
    await replaceFiles(dependencies.db, name, files, [
      await writeFile(dependencies, temporaryDirectory, fileMetadata, (target) =>
        write("merge", [target, kind, files], signal),
      ),
    ]);
  }
}

export function createCollectorSteps(dependencies: PredictionDependencies) {
  const { db, now, kalshi } = dependencies;
  const runCollectorStep = <Result>(runStep: (temporaryDirectory: string) => Promise<Result>): Promise<Result> =>
    runInTemporaryDirectory(dependencies, runStep).catch((error: unknown) =>
      // Rethrow an outage as a plain `Error`, which Temporal retries. No client is blocked on a collection.
      Promise.reject(error instanceof OutageError ? new Error(error.message) : error),
    );

  async function loadMissingDays(id: string): Promise<Map<string, IsoDate[]>> {
    const [{ input }, files] = await Promise.all([loadJob<CollectionInput>(db, id), listStoredFiles(dependencies)]);
    return kalshi.data.dailyUrl === undefined ? new Map() : listMissingDays(input.since, toNewYorkDate(now()), files);
  }

  return {
    /** Returns the id of the job that the Schedule is to run, or null while another collection runs. */
    async openScheduledCollection(key: string): Promise<string | null> {
      const schedule = await findCollectionSchedule(db);
      const id = deriveJobId("collection", key);
      const running = schedule && (await openCollection(db, id, key, schedule.since));
      return running?.id === id ? id : null;
    },

    async snapshotMarkets(signal: AbortSignal): Promise<SkipNote> {
      await removeInvalidFiles(dependencies);
      return runCollectorStep((temporaryDirectory) => captureSnapshot(dependencies, temporaryDirectory, signal));
    },

    listMonthsToSync: async (id: string): Promise<string[]> => [...(await loadMissingDays(id)).keys()],

    /** Returns the days that are still not stored. */
    syncMonth: (id: string, month: string, signal: AbortSignal): Promise<Gap[]> =>
      runCollectorStep(async (temporaryDirectory) => {
        const gaps: Gap[] = [];
        for (const day of (await loadMissingDays(id)).get(month) ?? []) {
          const gap = await syncDay(dependencies, temporaryDirectory, day, signal);
          if (gap) gaps.push(gap);
        }
        return gaps;
      }),

    /** Fetches the markets that are no longer listed as open. */
    fetchClosedMarkets: (signal: AbortSignal): Promise<SkipNote> =>
      runCollectorStep(async (temporaryDirectory) => {
        const closedTickers = await kalshi.data.write(
          "departed",
          [temporaryDirectory, await listStoredFiles(dependencies), BACKFILL_BATCH_SIZE * 4],
          signal,
        );
        return fetchMarketDetails(dependencies, temporaryDirectory, closedTickers, signal);
      }),
    /** Fetches one batch of the markets that traded and have no title. */
    backfillMarketTitles: (signal: AbortSignal): Promise<BackfillResult> =>
      runCollectorStep((temporaryDirectory) => backfillTitles(dependencies, temporaryDirectory, signal)),

    mergeFiles: (signal: AbortSignal): Promise<void> =>
      runCollectorStep((temporaryDirectory) => mergeFiles(dependencies, temporaryDirectory, signal)),

    describeGaps: (gaps: Gap[]): Promise<{ unreadable: SkipNote; absent: SkipNote }> =>
      Promise.resolve({ unreadable: describeUnreadableFiles(gaps), absent: describeMissingFiles(gaps) }),
  };
}
