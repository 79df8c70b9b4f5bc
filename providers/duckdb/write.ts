// The collector's write tasks. Each writes a new Parquet file, sorted by ticker for fast lookup of one market's rows.
import { DuckDBInstance, type DuckDBConnection } from "@duckdb/node-api";
import { getErrorMessage } from "../../domain/core/errors.ts";
import type { FileKind } from "../../domain/prediction/data.ts";
import { COLUMNS, quoteLiteral, MARKET_COLUMNS, buildTableSql, type LocatedFile } from "./tables.ts";

/** A sort that exceeds `memory_limit` spills to disk. */
const DUCKDB_OPTIONS = {
  memory_limit: "320MB",
  threads: "2",
  preserve_insertion_order: "false",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
};
/** The ticker pattern of combination markets. There are millions of them, and they have no rules of their own. */
const COMBINATION_TICKER_PATTERN = "KXMVE%";

export interface Target {
  path: string;
  /** The directory for DuckDB's spill files. */
  tempDirectory: string;
}

async function runWithDuckDb<Result>(
  tempDirectory: string,
  callback: (connection: DuckDBConnection) => Promise<Result>,
): Promise<Result> {
  const instance = await DuckDBInstance.create(":memory:", { ...DUCKDB_OPTIONS, temp_directory: tempDirectory });
  const connection = await instance.connect();
  try {
    return await callback(connection);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** Writes the result of `select` to `path`, and returns the row count. */
function writeParquet({ path, tempDirectory }: Target, select: string, order = "ticker"): Promise<number> {
  return runWithDuckDb(tempDirectory, async (connection) => {
    const copied = await connection.runAndReadAll(
      `copy (from (${select}) order by ${order}) to ${quoteLiteral(path)} (format parquet, compression zstd, row_group_size 61440)`,
    );
    return Number(copied.getRows()[0]?.[0]);
  });
}

function buildStructType(columns: Record<string, string>): string {
  return `{${Object.entries(columns)
    .map(([name, type]) => `${name}: ${quoteLiteral(type)}`)
    .join()}}`;
}

/** Deduplicates by ticker, since a market can appear twice if the listing changes during pagination. */
function buildMarketsSql(jsonLinesPath: string): string {
  return `select distinct on (ticker) * from read_json(${quoteLiteral(jsonLinesPath)}, format = 'newline_delimited', columns = ${buildStructType(MARKET_COLUMNS)})`;
}

const IS_FINALIZED_SQL = "(status = 'finalized')";
/**
 * Matches a placeholder row with only a ticker, whose lookup returned no data. `unreadable` rows are requested again.
 */
const IS_PLACEHOLDER_SQL = "(status in ('unknown', 'unreadable'))";

/** Maps DuckDB's errors for an invalid daily file to user-facing messages. */
const DAILY_ERROR_MESSAGES: [RegExp, string][] = [
  [/no ticker_name/, "a row has no ticker"],
  [/Conversion Error/, "a price or a count is not a number"],
  [/gzip/i, "it is not a complete gzip file"],
  [/JSON/, "it is not a complete JSON list"],
];

export const WRITE_TASKS = {
  /**
   * Converts a daily file. Its prices are in cents, and newer files encode numbers as strings. A nonnumeric value is an
   * error.
   */
  async daily(target: Target, jsonPath: string, day: string): Promise<number> {
    const names = "ticker_name report_ticker payout_type status high low daily_volume block_volume open_interest".split(
      " ",
    );
    const source = `read_json(${quoteLiteral(jsonPath)}, format = 'array', columns = ${buildStructType(Object.fromEntries(names.map((name) => [name, "VARCHAR"])))})`;
    const buildNumberSql = (name: string): string => `nullif(${name}, '')::decimal(18,2)`;
    const buildPriceSql = (name: string): string =>
      `(nullif(${buildNumberSql(name)}, 0) * 0.01)::decimal(9,4) as ${name}`;
    const counts = ["daily_volume", "block_volume", "open_interest"].map(
      (name) => `${buildNumberSql(name)} as ${name}`,
    );
    const rowCount = await writeParquet(
      target,
      `select ${quoteLiteral(day)}::date as date, coalesce(ticker_name, error('a row has no ticker_name')) as ticker, report_ticker, payout_type, status,
        ${buildPriceSql("high")}, ${buildPriceSql("low")}, ${counts.join()} from ${source}`,
    ).catch((error: unknown) => {
      const [, message] = DAILY_ERROR_MESSAGES.find(([pattern]) => pattern.test(getErrorMessage(error))) ?? [];
      throw message === undefined ? error : new Error(message);
    });
    // Reject an empty file: every day has markets, and a stored day is never fetched again.
    if (rowCount === 0) throw new Error("it is empty");
    return rowCount;
  },

  latest: (target: Target, jsonLinesPath: string): Promise<number> =>
    writeParquet(target, buildMarketsSql(jsonLinesPath)),

  snapshot: (target: Target, latestPath: string): Promise<number> =>
    writeParquet(
      target,
      `select ${Object.keys(COLUMNS.snapshots).join()} from read_parquet(${quoteLiteral(latestPath)}, hive_partitioning = false)`,
    ),

  /** Writes the markets in `jsonLinesPath` that are finalized and not yet stored as settled. */
  settled: (target: Target, jsonLinesPath: string, files: LocatedFile[]): Promise<number> =>
    writeParquet(
      target,
      `from (${buildMarketsSql(jsonLinesPath)}) fresh anti join ${buildTableSql(files, "settled")} known using (ticker) where ${IS_FINALIZED_SQL}`,
    ),

  /** Writes the unsettled markets, updated from `jsonLinesPath`. A placeholder row never replaces a complete one. */
  unsettled: (target: Target, jsonLinesPath: string, files: LocatedFile[]): Promise<number> =>
    writeParquet(
      target,
      `with earlier as not materialized (from ${buildTableSql(files, "unsettled")}),
        fresh as (from (${buildMarketsSql(jsonLinesPath)}) where not ${IS_PLACEHOLDER_SQL} or ticker not in (select ticker from earlier where not ${IS_PLACEHOLDER_SQL}))
        from fresh anti join ${buildTableSql(files, "settled")} known using (ticker) where not ${IS_FINALIZED_SQL}
        union all from earlier anti join fresh using (ticker)`,
    ),

  merge: (target: Target, kind: FileKind, files: LocatedFile[]): Promise<number> =>
    writeParquet(
      target,
      `from ${buildTableSql(files, kind)}`,
      kind === "daily" ? "ticker, date" : "ticker, captured_at",
    ),

  /**
   * Markets that have left the listing, and so may have settled. The order is random, so that permanently missing ones
   * cannot displace the rest.
   */
  departed: (tempDirectory: string, files: LocatedFile[], limit: number): Promise<string[]> =>
    selectTickers(
      tempDirectory,
      `select ticker from ${buildTableSql(files, "unsettled")} known anti join ${buildTableSql(files, "latest")} listed using (ticker) where status != 'unknown' order by random() limit ${limit}`,
    ),

  /** Lists the markets that traded in `daily` and have no title yet, by descending volume. */
  untitled: (tempDirectory: string, daily: LocatedFile, files: LocatedFile[], limit: number): Promise<string[]> =>
    selectTickers(
      tempDirectory,
      `select ticker from ${buildTableSql([daily], "daily")} traded anti join ${buildTableSql(files, "settled", "unsettled")} known using (ticker)
        where daily_volume > 0 and ticker not like '${COMBINATION_TICKER_PATTERN}' group by ticker order by sum(daily_volume) desc limit ${limit}`,
    ),
};

function selectTickers(tempDirectory: string, select: string): Promise<string[]> {
  return runWithDuckDb(tempDirectory, async (connection) =>
    (await connection.runAndReadAll(select)).getRowsJson().map(([ticker]) => ticker as string),
  );
}
