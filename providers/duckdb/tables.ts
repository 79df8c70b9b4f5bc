// The columns of the Parquet files, and the views over them.
import type { DataFile, FileKind } from "../../domain/prediction/data.ts";

const PRICE_TYPE = "DECIMAL(9,4)";
const COUNT_TYPE = "DECIMAL(18,2)";
const QUOTE_COLUMNS = {
  yes_bid: PRICE_TYPE,
  yes_ask: PRICE_TYPE,
  last_price: PRICE_TYPE,
  volume: COUNT_TYPE,
  volume_24h: COUNT_TYPE,
  open_interest: COUNT_TYPE,
};

export const MARKET_COLUMNS = {
  ticker: "VARCHAR",
  event_ticker: "VARCHAR",
  series_ticker: "VARCHAR",
  title: "VARCHAR",
  category: "VARCHAR",
  mutually_exclusive: "BOOLEAN",
  status: "VARCHAR",
  ...QUOTE_COLUMNS,
  close_time: "TIMESTAMPTZ",
  strike_type: "VARCHAR",
  floor_strike: "DOUBLE",
  cap_strike: "DOUBLE",
  rules: "VARCHAR",
  result: "VARCHAR",
  settlement_value: PRICE_TYPE,
  captured_at: "TIMESTAMPTZ",
};
export type MarketRow = Record<keyof typeof MARKET_COLUMNS, string | number | boolean | null>;

const DAILY_COLUMNS = {
  date: "DATE",
  ticker: "VARCHAR",
  report_ticker: "VARCHAR",
  payout_type: "VARCHAR",
  status: "VARCHAR",
  high: PRICE_TYPE,
  low: PRICE_TYPE,
  daily_volume: COUNT_TYPE,
  block_volume: COUNT_TYPE,
  open_interest: COUNT_TYPE,
};

export const COLUMNS: Record<FileKind, Record<string, string>> = {
  daily: DAILY_COLUMNS,
  snapshots: { captured_at: "TIMESTAMPTZ", ticker: "VARCHAR", ...QUOTE_COLUMNS },
  latest: MARKET_COLUMNS,
  settled: MARKET_COLUMNS,
  unsettled: MARKET_COLUMNS,
};

const RECOMMENDATION_COLUMNS = {
  proposal_id: "VARCHAR",
  status: "VARCHAR",
  thesis: "VARCHAR",
  probability: "DOUBLE",
  ticker: "VARCHAR",
  action: "VARCHAR",
  side: "VARCHAR",
  quantity: COUNT_TYPE,
  price: PRICE_TYPE,
  role: "VARCHAR",
  expires_at: "TIMESTAMPTZ",
};
export type RecommendationRow = Record<keyof typeof RECOMMENDATION_COLUMNS, string | number | null>;

export function quoteLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export type LocatedFile = Pick<DataFile, "kind"> & { path: string };

/**
 * Builds a table expression over the files of `kinds`. With no such file, it is an empty table with the same columns.
 */
export function buildTableSql(files: readonly LocatedFile[], ...kinds: [FileKind, ...FileKind[]]): string {
  const paths = files.filter(({ kind }) => kinds.includes(kind)).map(({ path }) => quoteLiteral(path));
  if (paths.length > 0) return `read_parquet([${paths.join()}], hive_partitioning = false)`;
  return `(select ${Object.entries(COLUMNS[kinds[0]])
    .map(([name, type]) => `null::${type} as ${name}`)
    .join()} limit 0)`;
}

export function buildViewSql(
  files: readonly LocatedFile[],
  recommendations: readonly RecommendationRow[],
): Record<string, string> {
  const structure = quoteLiteral(JSON.stringify([RECOMMENDATION_COLUMNS]));
  const daily = buildTableSql(files, "daily");
  const markets = buildTableSql(files, "settled", "unsettled");
  return {
    v_daily: `from ${daily}`,
    v_snapshots: `from ${buildTableSql(files, "snapshots")}`,
    v_markets: `from ${markets}`,
    v_latest_markets: `from ${buildTableSql(files, "latest")} where status = 'active' and close_time > now()`,
    v_daily_with_meta: `select d.*, m.event_ticker, m.series_ticker, m.title, m.category, m.rules, m.close_time, m.result, m.settlement_value
      from ${daily} d left join ${markets} m on m.ticker = d.ticker`,
    v_active_recommendations: `select unnest(from_json(${quoteLiteral(JSON.stringify(recommendations))}, ${structure}), recursive := true)`,
  };
}
