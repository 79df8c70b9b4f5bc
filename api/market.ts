// Routes that import and read prices and news.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { dateSchema } from "../domain/core/schema.ts";
import { newsImportedSchema, newsImportSchema } from "../domain/market/news.ts";
import { importedSchema, priceImportSchema } from "../domain/market/price-import.ts";
import { seriesSchema } from "../domain/market/series-view.ts";
import { tickerSchema } from "../domain/market/ticker.ts";
import type { Services } from "../services/index.ts";
import { defineJsonBody, defineJsonResponse, createRouter } from "./routing.ts";

const tags = ["Prices"];

const importPricesRoute = createRoute({
  method: "post",
  path: "/prices",
  tags,
  summary: "Import price files: all of them, or none",
  request: { body: defineJsonBody(priceImportSchema) },
  responses: {
    200: defineJsonResponse(
      z.object({ imported: z.array(importedSchema), notes: z.array(z.string()) }),
      "One item for each ticker of each file",
    ),
  },
});

const listSeriesRoute = createRoute({
  method: "get",
  path: "/prices",
  tags,
  summary: "List imported tickers",
  responses: {
    200: defineJsonResponse(
      z.array(
        z.object({
          ticker: z.string(),
          name: z.string().nullable(),
          from: z.string(),
          to: z.string().nullable(),
          bars: z.number(),
        }),
      ),
      "By ticker",
    ),
  },
});

const getSeriesRoute = createRoute({
  method: "get",
  path: "/prices/{ticker}",
  tags,
  summary: "Daily bars, as traded: the imported ones if there are any, or else a year of Yahoo's",
  request: {
    params: z.object({ ticker: tickerSchema }),
    query: z.object({
      from: dateSchema.optional(),
      to: dateSchema.optional(),
      source: seriesSchema.shape.source.optional(),
    }),
  },
  responses: { 200: defineJsonResponse(seriesSchema, "Oldest first") },
});

const importNewsRoute = createRoute({
  method: "post",
  path: "/news",
  tags,
  summary: "Import dated headlines, for backtests",
  request: { body: defineJsonBody(newsImportSchema) },
  responses: { 200: defineJsonResponse(newsImportedSchema, "Items with no date are dropped and counted") },
});

export function createMarketRoutes({ market }: Services) {
  const routes = createRouter();
  // Registered for OpenAPI only. The import thread parses and validates these large bodies.
  routes.openAPIRegistry.registerPath(importPricesRoute);
  routes.openAPIRegistry.registerPath(importNewsRoute);
  return routes

    .openapi(listSeriesRoute, async (c) => c.json(await market.listImportedSeries(), 200))
    .openapi(getSeriesRoute, async (c) =>
      c.json(await market.getSeries(c.req.valid("param").ticker, c.req.valid("query")), 200),
    )
    .post(importNewsRoute.path, async (c) => c.json(await market.importNews(() => c.req.raw.arrayBuffer()), 200))
    .post(importPricesRoute.path, async (c) => c.json(await market.importPrices(() => c.req.raw.arrayBuffer()), 200));
}
