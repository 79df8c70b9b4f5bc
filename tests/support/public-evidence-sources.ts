// Builds the results of research tools from the public test data, as sources for the figure check.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { formatFundamentals } from "../../agents/research/fundamentals-text.ts";
import { computeCompanyFigures } from "../../domain/research/company-figures.ts";
import type { EvidenceSource } from "../../domain/research/figure-check.ts";
import { parseFilerFacts, selectFiledBefore } from "../../domain/research/filer-facts.ts";
import type { Series } from "../../domain/market/series.ts";
import type { ResearchContext } from "../../services/research/context.ts";
import { MARKET_TOOL_HANDLERS } from "../../services/research/market-tools.ts";
import { getDataPath, readDataText } from "./data.ts";
import { listFacts } from "./evidence-sources.ts";

const CIKS = { AAPL: 320_193, JPM: 19_617, MSFT: 789_019, NVDA: 1_045_810, WMT: 104_169 };
const SPLITS: Record<string, Series["splits"]> = {
  NVDA: [{ date: "2024-06-10", ratio: 10 }],
  WMT: [{ date: "2024-02-26", ratio: 3 }],
};
type PublicTicker = keyof typeof CIKS;

/** The files have split-adjusted prices, and a `Series` has as-traded prices. */
function readSeries(ticker: PublicTicker, lastDate: string): Series {
  const splits = SPLITS[ticker] ?? [];
  const rows = readDataText(`prices/${ticker}.csv`).trim().split("\n").slice(1);
  const bars = rows
    .filter((row) => row.slice(0, 10) <= lastDate)
    .slice(-450)
    .map((row) => {
      const [date = "", ...cells] = row.split(",");
      const ratio = splits.find((split) => split.date > date)?.ratio ?? 1;
      const [open = 0, high = 0, low = 0, close = 0] = cells.map((cell) => Number(cell) * ratio);
      return { date, open, high, low, close, volume: Number(cells[5]) / ratio, payoutFactor: 1 };
    });
  return { ticker, name: null, currency: "USD", bars, splits, dividends: [] };
}

export function buildFundamentalsSource(id: string, ticker: PublicTicker, date: string): EvidenceSource {
  const path = getDataPath(`sec/companyfacts/CIK${String(CIKS[ticker]).padStart(10, "0")}.json.gz`);
  const { filer } = parseFilerFacts(JSON.parse(gunzipSync(readFileSync(path)).toString()));
  const data = { series: readSeries(ticker, date), filers: [selectFiledBefore(filer, date)] };
  const { value, missing } = computeCompanyFigures(ticker, date, data).fundamentals;
  if (!value) throw new Error(`${ticker} has no fundamentals on ${date}: ${missing}`);
  return { id, ticker, facts: [], ...formatFundamentals(value) };
}

export async function buildPriceHistorySource(id: string, ticker: PublicTicker, date: string): Promise<EvidenceSource> {
  const market = { getHistory: async () => () => ({ value: readSeries(ticker, date) }) };
  const context = { date, market } as unknown as ResearchContext;
  return {
    id,
    ticker,
    facts: [],
    ...(await MARKET_TOOL_HANDLERS.get_price_history.run({ ticker, days: 90 }, context)),
  };
}

/** Returns the sources of `PUBLIC_DATA_SENTENCES`. */
export async function buildPublicSources(): Promise<EvidenceSource[]> {
  const date = "2026-03-20";
  const order = { quantity: 60, price: 119.02, amount: 7_141.2, weight: 0.0714, stop: 107, target: 140 };
  return [
    buildFundamentalsSource("agent-1", "WMT", date),
    await buildPriceHistorySource("agent-2", "WMT", date),
    buildFundamentalsSource("agent-3", "AAPL", date),
    buildFundamentalsSource("agent-4", "MSFT", date),
    buildFundamentalsSource("agent-5", "JPM", date),
    { id: "brief", text: "Buy durable businesses with a return on equity above 15%.", facts: [] },
    { id: "order", text: "", facts: listFacts("WMT", order) },
  ];
}
