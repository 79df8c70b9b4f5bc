// Stores an immutable copy of a backtest's market data, so that later imports cannot change its results.
import pLimit from "p-limit";
import type { BacktestTasks, BacktestSetup } from "../../agents/backtest/tasks.ts";
import { containsNews, loadInputs, saveInputs, filterStoredHashes } from "../../db/backtest/data.ts";
import { describeIdenticalArms, type Config, isEarlierPolicy } from "../../domain/backtest/config.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import { packInputs, hashInputs, type InputHashes } from "../../domain/backtest/inputs.ts";
import { buildModelsByRole, type BacktestRunOptions } from "../../domain/backtest/job.ts";
import type { Manifest } from "../../domain/backtest/report.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Series } from "../../domain/market/series.ts";
import {
  loadNewsHistory,
  loadPriceHistory,
  loadStatementHistory,
  type HistoricalDataDependencies,
  type DataRequest,
} from "./historical-data.ts";
import { prepareSeries } from "./gradable-series.ts";

/** Limits memory use while keeping the worker threads and the database utilized. */
export const TICKER_CONCURRENCY = 4;

export interface BacktestDependencies extends HistoricalDataDependencies {
  /** Runs in worker threads. */
  compute: BacktestTasks & { wake(): void };
  codeRevision: () => Promise<string>;
  promptVersion: string;
}

export interface FrozenData {
  data: Manifest["data"];
  warnings: string[];
}

/**
 * The benchmark's key in the manifest. It is separate from the same ticker's key, whose inputs also have news and
 * statements.
 */
const BENCHMARK_KEY = "benchmark";

async function freezeTicker(
  dependencies: BacktestDependencies,
  key: string,
  dataRequest: DataRequest,
  loadBenchmark: () => Promise<Series>,
): Promise<{ hashes: InputHashes; dataGaps: string[] }> {
  const { config } = dataRequest;
  const ticker = key === BENCHMARK_KEY ? config.benchmark : key;
  const stored = await (key === BENCHMARK_KEY ? loadBenchmark() : loadPriceHistory(dependencies, ticker, dataRequest));
  const { series, facts } = isEarlierPolicy(config)
    ? { series: stored, facts: {} }
    : await prepareSeries(dependencies, dataRequest, stored, (await loadBenchmark()).currency);
  if (series.bars.length === 0 && key === BENCHMARK_KEY)
    throw new DomainError("invalid", `The benchmark, ${ticker}, has no prices from ${config.start} to ${config.end}.`);
  if (series.bars.length > 0 && series.bars.every(({ open }) => open === null)) {
    throw new DomainError(
      "invalid",
      `${ticker} has no opening prices, which entries and exits need. Import a file with an Open column.`,
    );
  }
  const [news, statements] =
    key === BENCHMARK_KEY
      ? [{ articles: [], hasGaps: false }, null]
      : await Promise.all([
          loadNewsHistory(dependencies, ticker, dataRequest),
          loadStatementHistory(dependencies, ticker, dataRequest),
        ]);
  const inputs = packInputs(series, { news: news.articles, statements, ...facts });
  const hashes = hashInputs(inputs);
  await saveInputs(dependencies.db, hashes.inputs, inputs);
  const dataGaps = [
    key !== BENCHMARK_KEY && config.fundamentals !== "none" && !statements?.length && "No statements could be had for",
    news.hasGaps && "Finnhub's plan does not cover every week of news for",
    facts.held !== undefined && "Windows that depend on a price that is held for review are not graded for",
  ];
  return { hashes, dataGaps: dataGaps.filter((dataGap) => dataGap !== false) };
}

/**
 * Stores a copy of each ticker's current data. A replay uses the copies in `replayOf.data`, or data with the same
 * hashes.
 */
export async function freezeData(
  dependencies: BacktestDependencies,
  config: Config,
  { offline, replayOf }: BacktestRunOptions,
  signal?: AbortSignal,
): Promise<FrozenData> {
  // Start the worker threads now, so that they load their modules while the data is read.
  dependencies.compute.wake();
  const dataRequest = { config, grid: buildDateGrid(config), offline };
  let benchmark: Promise<Series> | undefined;
  const loadBenchmark = (): Promise<Series> =>
    (benchmark ??= loadPriceHistory(dependencies, config.benchmark, dataRequest));
  const storedHashes = await filterStoredHashes(
    dependencies.db,
    Object.values(replayOf?.data ?? {}).map(({ inputs }) => inputs),
  );
  const limit = pLimit({ concurrency: TICKER_CONCURRENCY, rejectOnClear: true });
  const frozen = await limit
    .map([BENCHMARK_KEY, ...config.tickers], async (key) => {
      signal?.throwIfAborted();
      const expected = replayOf?.data[key];
      const frozenTicker =
        expected && storedHashes.has(expected.inputs)
          ? { hashes: expected, dataGaps: [] }
          : await freezeTicker(dependencies, key, dataRequest, loadBenchmark);
      if (replayOf && frozenTicker.hashes.inputs !== expected?.inputs) {
        throw new DomainError(
          "conflict",
          `The stored data for ${key} is not what the manifest hashed, so the backtest cannot be replayed.`,
        );
      }
      return { key, ...frozenTicker };
    })
    .finally(() => limit.clearQueue());
  const tickersByGap = Map.groupBy(
    frozen.flatMap(({ key, dataGaps }) => dataGaps.map((dataGap) => ({ key, dataGap }))),
    ({ dataGap }) => dataGap,
  );
  return {
    data: Object.fromEntries(frozen.map(({ key, hashes }) => [key, hashes])),
    warnings: [...tickersByGap].map(
      ([dataGap, items]) => `${dataGap} ${toSingleLine(items.map(({ key }) => key).join(", "), 200)}.`,
    ),
  };
}

export async function loadBacktestSetup(
  { db }: BacktestDependencies,
  config: Config,
  { models, research }: BacktestRunOptions,
  data: Manifest["data"],
): Promise<BacktestSetup & { identicalArmsReason: string | undefined }> {
  const benchmarkHash = data[BENCHMARK_KEY]?.inputs ?? "";
  const hasNews =
    config.paired?.dimension === "sentiment" &&
    (await containsNews(
      db,
      Object.values(data).map(({ inputs }) => inputs),
    ));
  const identicalArmsReason = describeIdenticalArms(config, hasNews);
  const modelsByArm = buildModelsByRole(config, identicalArmsReason === undefined ? models : models.slice(0, 1));
  return {
    config,
    modelsByArm,
    research,
    benchmark: await loadInputs(db, benchmarkHash),
    benchmarkHash,
    identicalArmsReason,
  };
}
