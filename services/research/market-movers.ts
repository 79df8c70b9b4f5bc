// Implements `list_market_movers`.
import type { FilingToolInput } from "../../agents/research/filing-tools.ts";
import { MINUTE_MS } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import { fetchStockList } from "../../providers/yahoo/research.ts";
import type { ResearchContext } from "./context.ts";
import { createFigureRecorder } from "./figure-recorder.ts";
import { loadCachedValue } from "./source-cache.ts";

const MAX_ROWS = 20;
const LIST_CACHE = { kind: "stock-list", source: "Yahoo", lifetimeMs: 5 * MINUTE_MS };

export async function listMarketMovers(
  { list }: FilingToolInput<"list_market_movers">,
  context: ResearchContext,
): Promise<ToolOutput> {
  const { callYahoo } = context;
  if (!callYahoo) throw new DomainError("unavailable", "Yahoo's lists exist only for today on the live market.");
  const stocks = await loadCachedValue(context, LIST_CACHE, list, () => fetchStockList(callYahoo, list, MAX_ROWS));
  if (stocks.length === 0) return { text: `Yahoo's list ${list} has no stocks now.` };
  const { facts, recordFigure } = createFigureRecorder();
  const rows = stocks.map(({ ticker, name, date, price, change, marketCap, relativeVolume }) =>
    [
      ticker,
      toSingleLine(name.replaceAll("|", "/"), 24),
      recordFigure("price", price, { ticker, date }),
      recordFigure("change1", change, { ticker, date }),
      recordFigure("marketCap", marketCap, { ticker, date }),
      relativeVolume === null ? "unknown" : `${relativeVolume.toFixed(1)}x`,
    ].join(" | "),
  );
  const lastDate = stocks
    .map(({ date }) => date)
    .sort()
    .at(-1);
  const heading = `Yahoo's ${list} on ${lastDate}:\nticker | name | price | day's change | market cap | volume against 3-month average`;
  return { text: [heading, ...rows].join("\n"), facts };
}
