// Routes that read a ticker's prices, filings, holders and past calls.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { dateSchema } from "../../domain/core/schema.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
import {
  tickerCallSchema,
  tickerFilingsSchema,
  tickerHolderSchema,
  tickerPricesSchema,
} from "../../domain/research/ticker-views.ts";
import type { Services } from "../../services/index.ts";
import { createListQueryShape, createRouter, defineJsonResponse } from "../routing.ts";

const tags = ["Research"];
const params = z.object({ ticker: tickerSchema });
const date = dateSchema.optional().meta({ description: "Default: the market's date" });
const days = z.coerce
  .number<number>()
  .int()
  .min(1)
  .max(7_500)
  .default(366)
  .meta({ description: "How many calendar days before `date` to start" });

const getPricesRoute = createRoute({
  method: "get",
  path: "/tickers/{ticker}/closes",
  tags,
  summary: "A ticker's split-adjusted closes, up to a date",
  request: { params, query: z.object({ date, days }) },
  responses: { 200: defineJsonResponse(tickerPricesSchema, "No close is after `date`") },
});

const listFilingsRoute = createRoute({
  method: "get",
  path: "/tickers/{ticker}/filings",
  tags,
  summary: "A company's latest 100 filings on a date, from EDGAR or else from its stored fundamentals and 10-Ks",
  request: { params, query: z.object({ date }) },
  responses: { 200: defineJsonResponse(tickerFilingsSchema, "Newest first") },
});

const listHoldersRoute = createRoute({
  method: "get",
  path: "/tickers/{ticker}/holders",
  tags,
  summary: "The active portfolios that hold a ticker",
  request: { params },
  responses: { 200: defineJsonResponse(z.array(tickerHolderSchema), "Sorted by portfolio id") },
});

const listCallsRoute = createRoute({
  method: "get",
  path: "/tickers/{ticker}/calls",
  tags,
  summary: "The proposed lines and the ratings on a ticker, with its return and the benchmark's since each",
  request: { params, query: z.object({ date, ...createListQueryShape(20) }) },
  responses: { 200: defineJsonResponse(z.array(tickerCallSchema), "Newest first") },
});

export function createTickerRoutes({ tickers }: Services) {
  return createRouter()
    .openapi(getPricesRoute, async (c) =>
      c.json(await tickers.getTickerPrices(c.req.valid("param").ticker, c.req.valid("query")), 200),
    )
    .openapi(listFilingsRoute, async (c) =>
      c.json(await tickers.listTickerFilings(c.req.valid("param").ticker, c.req.valid("query").date), 200),
    )
    .openapi(listHoldersRoute, async (c) => c.json(await tickers.listTickerHolders(c.req.valid("param").ticker), 200))
    .openapi(listCallsRoute, async (c) =>
      c.json(await tickers.listTickerCalls(c.req.valid("param").ticker, c.req.valid("query")), 200),
    );
}
