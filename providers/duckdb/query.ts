// Runs SQL from a model or a user. It runs only in the data process, which is killed if it exceeds its time or memory
// limit.
import {
  DuckDBInstance,
  DuckDBIntervalValue,
  JsonDuckDBValueConverter,
  StatementType,
  type DuckDBConnection,
} from "@duckdb/node-api";
import { z } from "zod";
import { getErrorMessage } from "../../domain/core/errors.ts";
import { MAX_OUTPUT_BYTES, type Rows } from "../../domain/prediction/data.ts";
import { quoteLiteral, buildViewSql, type LocatedFile, type RecommendationRow } from "./tables.ts";

/** Other table functions read files or change the engine's state. */
const TABLE_FUNCTIONS = new Set(["range", "generate_series", "unnest", "json_each", "json_tree"]);
const SINGLE_SELECT_MESSAGE = "Only one SELECT statement can be run. The data is read-only.";
/** DuckDB determines a PIVOT's columns with an additional statement, which is not read-only. */
const PIVOT_ADVICE = "A PIVOT must list its values, as in: PIVOT v_markets ON result IN ('yes', 'no') USING count(*).";

export interface QueryContext {
  directory: string;
  files: LocatedFile[];
  /** The paths in `files` that are missing from the disk. */
  missingPaths: string[];
  recommendations: RecommendationRow[];
  memoryMb: number;
}

const syntaxTreeSchema = z.object({
  error_type: z.string().optional(),
  error_message: z.string().optional(),
  statements: z.array(z.unknown()).default([]),
});
const tableFunctionCallSchema = z.object({
  type: z.literal("TABLE_FUNCTION"),
  function: z.object({ function_name: z.string() }),
});

let cachedDatabase: { instance: DuckDBInstance; viewSql: string } | undefined;

interface View {
  name: string;
  select: string;
  /** A missing file that the view requires. Such a view is not created, so that only queries on it fail. */
  missingPath: string | undefined;
}

function listViews({ files, recommendations, missingPaths }: QueryContext): View[] {
  return Object.entries(buildViewSql(files, recommendations)).map(([name, select]) => ({
    name,
    select,
    missingPath: missingPaths.find((path) => select.includes(quoteLiteral(path))),
  }));
}

function addViewHint(error: unknown, views: readonly View[]): unknown {
  const missingView = /Table with name (\w+) does not exist/.exec(getErrorMessage(error))?.[1]?.toLowerCase();
  const missingPath = views.find(({ name }) => name === missingView)?.missingPath;
  return missingPath === undefined
    ? error
    : new Error(`${missingPath} is missing. The next collection fetches what it can again.`);
}

/** Opens a new connection for each query, because a partly read result keeps its connection busy. */
async function openConnection(
  { directory, memoryMb }: QueryContext,
  views: readonly View[],
): Promise<DuckDBConnection> {
  // With no temporary directory, a query writes nothing to disk.
  const options = {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: `${Math.round(memoryMb * 0.75)}MB`,
    temp_directory: "",
  };
  const instance = cachedDatabase?.instance ?? (await DuckDBInstance.create(":memory:", options));
  const connection = await instance.connect();
  if (!cachedDatabase) {
    await connection.run(`set global TimeZone = 'UTC'; set allowed_directories = [${quoteLiteral(`${directory}/`)}]; set enable_external_file_cache = false;
      set enable_external_access = false; set lock_configuration = true`);
    cachedDatabase = { instance, viewSql: "" };
  }
  const viewSql = views
    .map(({ name, select, missingPath }) =>
      missingPath === undefined ? `create or replace view ${name} as ${select};` : `drop view if exists ${name};`,
    )
    .join("\n");
  if (viewSql !== cachedDatabase.viewSql) await connection.run(viewSql);
  cachedDatabase.viewSql = viewSql;
  return connection;
}

/** Validates `sql` with DuckDB's parser, before binding. COPY could otherwise write inside the allowed directory. */
async function assertOneSelect(connection: DuckDBConnection, sql: string): Promise<void> {
  const [row] = (
    await connection.runAndReadAll("select json_serialize_sql($1::varchar)::varchar", [sql])
  ).getRowsJson();
  const tree = JSON.parse(row?.[0] as string, (_key, node: unknown) => {
    const name =
      (node as { type?: unknown } | null)?.type === "TABLE_FUNCTION"
        ? tableFunctionCallSchema.parse(node).function.function_name
        : undefined;
    if (name !== undefined && !TABLE_FUNCTIONS.has(name.toLowerCase()))
      throw new Error(`${name}() is not allowed. Query the views, which SHOW TABLES lists.`);
    return node;
  }) as unknown;
  const { error_type: errorType, error_message: message, statements } = syntaxTreeSchema.parse(tree);
  if (errorType === "parser") throw new Error(`The SQL cannot be read: ${message}`);
  if (statements.length !== 1)
    throw new Error(
      /\bpivot(_wider)?\b/i.test(sql) ? `${PIVOT_ADVICE} ${SINGLE_SELECT_MESSAGE}` : SINGLE_SELECT_MESSAGE,
    );
}

export async function runQuery(context: QueryContext, sql: string, maxRows: number): Promise<Rows> {
  const views = listViews(context);
  const connection = await openConnection(context, views);
  try {
    await assertOneSelect(connection, sql);
    const statement = await connection.prepare(sql);
    if (statement.statementType !== StatementType.SELECT) throw new Error(SINGLE_SELECT_MESSAGE);
    const result = await statement.stream();
    const columns = result.deduplicatedColumnNames();
    const rows: Rows["rows"] = [];
    let byteCount = 0;
    for await (const chunk of result) {
      const converted = chunk.convertRows((value, type, convert) =>
        typeof value === "bigint" && Number.isSafeInteger(Number(value))
          ? Number(value)
          : value instanceof DuckDBIntervalValue
            ? value.toString()
            : JsonDuckDBValueConverter(value, type, convert as never),
      );
      for (const cells of converted) {
        if (rows.length === maxRows) return { columns, rows, truncated: true };
        const row = Object.fromEntries(columns.map((name, index) => [name, cells[index]]));
        if ((byteCount += JSON.stringify(row).length) > MAX_OUTPUT_BYTES)
          throw new Error(`The result is over the limit of ${MAX_OUTPUT_BYTES / 1e6} MB. Ask for less.`);
        rows.push(row);
      }
    }
    return { columns, rows, truncated: false };
  } catch (error) {
    throw addViewHint(error, views);
  } finally {
    connection.closeSync();
  }
}
