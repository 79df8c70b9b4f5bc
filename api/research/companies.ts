// Routes that import and read fundamentals, and run screens.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { dateSchema } from "../../domain/core/schema.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
import { fundamentalsViewSchema, screenViewSchema } from "../../domain/research/company-views.ts";
import { factsImportResultSchema, factsImportSchema } from "../../domain/research/facts-import.ts";
import { screenRequestSchema } from "../../domain/research/screen-request.ts";
import type { Services } from "../../services/index.ts";
import { createRouter, defineJsonBody, defineJsonResponse } from "../routing.ts";

const tags = ["Research"];

const importFundamentalsRoute = createRoute({
  method: "post",
  path: "/fundamentals",
  tags,
  summary: "Import SEC companyfacts files",
  request: { body: defineJsonBody(factsImportSchema) },
  responses: { 200: defineJsonResponse(factsImportResultSchema, "Each file is in `imported` or in `failed`") },
});

const getFundamentalsRoute = createRoute({
  method: "get",
  path: "/fundamentals/{ticker}",
  tags,
  summary: "A company's fundamentals, as they were known on a date",
  request: {
    params: z.object({ ticker: tickerSchema }),
    query: z.object({ date: dateSchema.optional().meta({ description: "Default: the market's date" }) }),
  },
  responses: { 200: defineJsonResponse(fundamentalsViewSchema, "A missing figure is null") },
});

const runScreenRoute = createRoute({
  method: "post",
  path: "/screen",
  tags,
  summary: "Screen tickers, a universe or a portfolio's watchlist. With none of them, every stored ticker",
  request: { body: defineJsonBody(screenRequestSchema) },
  responses: { 200: defineJsonResponse(screenViewSchema, "The matches, and the members that have no data") },
});

export function createCompanyRoutes({ companies }: Services) {
  const routes = createRouter();
  // Registered for OpenAPI only. A worker thread parses and validates this large body.
  routes.openAPIRegistry.registerPath(importFundamentalsRoute);
  return routes
    .openapi(getFundamentalsRoute, async (c) =>
      c.json(await companies.getFundamentals(c.req.valid("param").ticker, c.req.valid("query").date), 200),
    )
    .openapi(runScreenRoute, async (c) => c.json(await companies.runScreen(c.req.valid("json")), 200))
    .post(importFundamentalsRoute.path, async (c) =>
      c.json(await companies.importFundamentals(await c.req.raw.arrayBuffer()), 200),
    );
}
