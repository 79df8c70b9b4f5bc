// The definitions of the tools on fundamentals.
import { z } from "zod";
import { listMetricIds, SCREEN_FIELDS } from "../../domain/research/metrics.ts";
import { conditionTextsSchema } from "../../domain/research/screen-request.ts";
import { defineTool, toolTickerSchema } from "./define-tool.ts";

export const COMPANY_TOOLS = {
  get_fundamentals: defineTool(
    "A company's trailing twelve months, balance sheet, growth, margins, returns, valuation, and recent quarters and years.",
    { ticker: toolTickerSchema },
  ),
  screen_stocks: defineTool(
    `Finds stocks that meet every condition, by default in your watchlist and universe. Fields: ${listMetricIds(SCREEN_FIELDS).join(" ")}.`,
    {
      where: conditionTextsSchema
        .default([])
        .describe('Such as "priceToEarnings < 20", "revenueGrowth >= 15%", "marketCap > 10B", "price > average200"'),
      sort: z.string().max(100).optional().describe("A field, then asc or desc"),
      limit: z.number().int().min(1).max(30).default(10),
      universe: z.string().max(100).optional(),
      tickers: z.array(toolTickerSchema).max(200).optional(),
    },
  ),
};
