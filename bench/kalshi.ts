// Benchmarks of Kalshi data collection and queries.
import { createWriteStream, mkdirSync, readFileSync, statSync, createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { DuckDBInstance, type DuckDBConnection } from "@duckdb/node-api";
import { openDatabase } from "../db/database.ts";
import { replaceFiles } from "../db/prediction/files.ts";
import { addDays, toUtcDate } from "../domain/core/dates.ts";
import type { DataFile } from "../domain/prediction/data.ts";
import { quoteLiteral } from "../providers/duckdb/tables.ts";
import { listMispriced, startFakeKalshi } from "../tests/support/fake-kalshi.ts";
import type { Rest } from "../tests/support/rest.ts";
import {
  getDatabaseUrl,
  reportMeasurement,
  sampleDurations,
  getServerPid,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

const MONTH_COUNT = 66;
const DAYS_PER_MONTH = 28;
const MARKETS_PER_DAY = 54_200;
const KNOWN_MARKET_COUNT = 900_000;
const DAILY_FILE_BYTES = 300e6;
const AGGREGATE_SQL =
  "select report_ticker, sum(daily_volume) as volume, avg(high - low) as spread, count(*) as days from";

const buildTickerSql = (column: string): string => `'KX' || (${column} % 2000) || '-26-' || ${column}`;

/**
 * Generates 100 million rows in the collector's layout: one file per month, sorted by ticker. Each market lasts about
 * four months.
 */
async function generateDataFiles(connection: DuckDBConnection, directory: string): Promise<DataFile[]> {
  const files: DataFile[] = [];
  async function writeParquet(file: Omit<DataFile, "name" | "rows">, select: string): Promise<void> {
    const name = `${file.kind}-${file.part}.parquet`;
    const copied = await connection.runAndReadAll(
      `copy (${select}) to ${quoteLiteral(join(directory, name))} (compression zstd, row_group_size 61440)`,
    );
    files.push({ ...file, name, rows: Number(copied.getRows()[0]?.[0]) });
  }
  mkdirSync(directory, { recursive: true });
  for (let month = 0; month < MONTH_COUNT; month++) {
    const firstDay = toUtcDate(Date.UTC(2021, 6 + month));
    const buildCentsSql = (salt: number): string => `((hash(n, d, ${salt}) % 49 + ${salt}) / 100)::decimal(9,4)`;
    await writeParquet(
      { kind: "daily", part: firstDay.slice(0, 7), days: [firstDay] },
      `select date '${firstDay}' + d::int as date, ${buildTickerSql("n")} as ticker, 'KX' || (n % 2000) as report_ticker, 'Binary Option' as payout_type, 'active' as status,
        ${buildCentsSql(50)} as high, ${buildCentsSql(1)} as low, (hash(d, n) % 5000)::decimal(18,2) as daily_volume, 0::decimal(18,2) as block_volume, (hash(n) % 90000)::decimal(18,2) as open_interest
        from range(${month * 13_000}, ${month * 13_000 + MARKETS_PER_DAY}) markets(n), range(${DAYS_PER_MONTH}) days(d) order by ticker, date`,
    );
  }
  await writeParquet(
    { kind: "settled", part: "all", days: [] },
    `select known.* replace (${buildTickerSql("n")} as ticker, 'Will thing ' || n || ' happen?' as title, 'If thing ' || n || ' happens by its date, the market resolves to Yes.' as rules, 'finalized' as status)
      from range(${KNOWN_MARKET_COUNT}) markets(n), (from read_parquet(${quoteLiteral(join(directory, "latest-*.parquet"))}) limit 1) known order by 1`,
  );
  return files;
}

async function* streamDailyFile(): AsyncGenerator<string> {
  const buildRow = (rowIndex: number): string =>
    JSON.stringify({
      date: "",
      ticker_name: `KXMVE${(rowIndex * 7_919) % 1_000_003}-S2026${rowIndex.toString(16)}-${(rowIndex * 31) % 997}`,
      report_ticker: "KXMVE",
      payout_type: "Binary Option",
      open_interest: String(rowIndex % 900),
      daily_volume: String(rowIndex % 70),
      block_volume: "0",
      high: String(rowIndex % 99),
      low: String(rowIndex % 50),
      status: "active",
    });
  let rowIndex = 0;
  let bytes = 0;
  while (bytes < DAILY_FILE_BYTES) {
    const chunk = (rowIndex === 0 ? "[" : ",") + Array.from({ length: 5_000 }, () => buildRow(rowIndex++)).join();
    bytes += chunk.length;
    yield chunk;
  }
  yield "]";
}

/**
 * Returns the peak combined resident memory, in MB, of process `pid` and its data processes during `operation`. Linux
 * only.
 */
async function measurePeakMemory(pid: number, operation: Promise<unknown>): Promise<number> {
  const readFileIfExists = (path: string): string =>
    statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8") : "";
  const readMegabytes = (id: string | number): number =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileIfExists(`/proc/${id}/status`))?.[1] ?? 0) / 1_024;
  let peak = 0;
  const timer = setInterval(() => {
    const children = readFileIfExists(`/proc/${pid}/task/${pid}/children`)
      .split(" ")
      .filter((id) => id && readFileIfExists(`/proc/${id}/cmdline`).includes("data-process"));
    peak = Math.max(
      peak,
      [pid, ...children].reduce<number>((total, id) => total + readMegabytes(id), 0),
    );
  }, 20);
  await operation.finally(() => clearInterval(timer));
  return peak;
}

async function measureQueries(rest: Rest, connection: DuckDBConnection, directory: string): Promise<void> {
  const measureQuery = (query: string): Promise<number> => measureDuration(() => rest.post("/kalshi/sql", { query }));
  let marketIndex = 100_000;
  const measureHistoryQuery = (view: string): Promise<number> =>
    measureQuery(`from ${view} where ticker = 'KX${(marketIndex += 7_001) % 2_000}-26-${marketIndex}' order by date`);
  reportMeasurement("The first query, which starts the sandbox", await measureHistoryQuery("v_daily"), "ms");
  reportMeasurement(
    "One market's history, REST, p95",
    (await sampleDurations(20, () => measureHistoryQuery("v_daily"), 0)).p95,
    "ms",
    { atMost: 300 },
  );
  reportMeasurement(
    "The same with titles and results, p95",
    (await sampleDurations(20, () => measureHistoryQuery("v_daily_with_meta"), 0)).p95,
    "ms",
    {
      atMost: 300,
    },
  );
  const directDurations = await sampleDurations(
    3,
    () =>
      measureDuration(() =>
        connection.runAndReadAll(
          `${AGGREGATE_SQL} read_parquet(${quoteLiteral(join(directory, "daily-*.parquet"))}) group by 1`,
        ),
      ),
    1,
  );
  const restDurations = await sampleDurations(3, () => measureQuery(`${AGGREGATE_SQL} v_daily group by 1`), 1);
  reportMeasurement("A full aggregate, REST, median", restDurations.median, "ms");
  reportMeasurement(
    `As a multiple of bare DuckDB (${Math.round(directDurations.median)} ms)`,
    restDurations.median / directDurations.median,
    "x",
    {
      atMost: 1.5,
    },
  );
}

export async function benchmarkKalshi(): Promise<void> {
  const exchange = await startFakeKalshi();
  exchange.pageSize = 200;
  for (let event = 0; event < 10; event++) listMispriced(exchange);
  await runWithServer(exchange.env, async (rest, cli) => {
    const day = addDays(toUtcDate(Date.now()), -3);
    const jsonPath = join(cli.directory, "day.json");
    const directory = join(cli.home, "kalshi", "real");
    await pipeline(streamDailyFile(), createWriteStream(jsonPath));
    exchange.daily.set(`market_data_${day}.json`, { body: createReadStream(jsonPath) });
    const collectionDuration = measureCommand(cli, "kalshi", "collect", "--since", day);
    reportMeasurement(
      "Collecting a 300 MB daily file: peak memory, server and data process",
      await measurePeakMemory(getServerPid(cli), collectionDuration),
      "MB",
      { atMost: 1_000 },
    );
    reportMeasurement(
      `Its time, for ${(await rest.get("/kalshi/collection")).dailyRows} rows`,
      await collectionDuration,
      "ms",
    );

    const connection = await (await DuckDBInstance.create()).connect();
    const { db, close } = openDatabase(getDatabaseUrl(cli), () => undefined);
    await replaceFiles(db, "real", [], await generateDataFiles(connection, directory)).finally(close);
    reportMeasurement("Rows stored", (await rest.get("/kalshi/collection")).dailyRows, "");
    await measureQueries(rest, connection, directory);
    reportMeasurement(
      "council kalshi sql, one market's history, median",
      (
        await sampleDurations(
          7,
          () => measureCommand(cli, "kalshi", "sql", "from v_daily where ticker = 'KX7-26-300007'"),
          1,
        )
      ).median,
      "ms",
    );
  }).finally(() => exchange.close());
}
