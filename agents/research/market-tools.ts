// The definitions of the tools on prices, news and the economy.
import { z } from "zod";
import { defineTool, toolTickerSchema } from "./define-tool.ts";

export const MARKET_TOOLS = {
  get_quote: defineTool("The latest price of any ticker, by Yahoo Finance symbol.", { ticker: toolTickerSchema }),
  get_price_history: defineTool(
    "Split-adjusted closes over `days` calendar days, with trend, RSI, averages and volatility.",
    {
      ticker: toolTickerSchema,
      days: z.coerce.number().int().min(1).max(3_650).default(90),
    },
  ),
  get_news: defineTool("Recent headlines on a company.", { ticker: toolTickerSchema }),
  get_macro: defineTool("Stock indices, the VIX and Treasury yields.", {}),
  search_companies: defineTool("Finds tickers by company name.", { query: z.string().trim().min(1).max(100) }),
};
