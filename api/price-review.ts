// Routes for the market data that validation has held, and for the market date of imported prices.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { dateSchema } from "../domain/core/schema.ts";
import { marketDateSchema } from "../domain/market/market-date.ts";
import { priceIssueSchema } from "../domain/market/price-import.ts";
import { tickerSchema } from "../domain/market/ticker.ts";
import type { Services } from "../services/index.ts";
import { defineJsonBody, defineJsonResponse, createRouter } from "./routing.ts";

const tags = ["Prices"];

const listIssuesRoute = createRoute({
  method: "get",
  path: "/price-issues",
  tags,
  summary: "List the bars, dividends and splits that are held for review",
  request: {
    query: z.object({ all: z.literal("true").optional().meta({ description: "Also repaired and decided ones" }) }),
  },
  responses: { 200: defineJsonResponse(z.array(priceIssueSchema), "By ticker and date") },
});

const decisionRouteConfig = {
  method: "post",
  tags,
  request: { params: z.object({ ticker: tickerSchema, date: dateSchema }) },
  responses: { 200: defineJsonResponse(z.array(priceIssueSchema), "The issues on that date, as they now stand") },
} as const;

const acceptIssueRoute = createRoute({
  ...decisionRouteConfig,
  path: "/price-issues/{ticker}/{date}/accept",
  summary: "Use what is held on a date as the source gave it. Ledgers process it as a late record",
});

const rejectIssueRoute = createRoute({
  ...decisionRouteConfig,
  path: "/price-issues/{ticker}/{date}/reject",
  summary: "Discard what is held on a date, in this copy and in later equal ones",
});

const getMarketDateRoute = createRoute({
  method: "get",
  path: "/market-date",
  tags,
  summary: "Show the market date of imported prices, and the dates to which it can move",
  responses: { 200: defineJsonResponse(marketDateSchema, "The market date") },
});

const advanceMarketDateRoute = createRoute({
  method: "post",
  path: "/advance",
  tags,
  summary: "Move the market date of imported prices, and process the days up to it",
  request: {
    body: defineJsonBody(
      z.strictObject({
        date: z
          .union([dateSchema, z.literal("latest")], "must be a date, such as 2025-03-14, or latest")
          .meta({ description: "With `latest`, the date follows the last imported day" }),
      }),
    ),
  },
  responses: {
    200: defineJsonResponse(z.object({ date: z.string(), previousDate: z.string() }), "The home stores it"),
  },
});

export function createPriceReviewRoutes({ market }: Services) {
  return createRouter()
    .openapi(listIssuesRoute, async (c) =>
      c.json(await market.listPriceIssues(c.req.valid("query").all !== undefined), 200),
    )
    .openapi(acceptIssueRoute, async (c) =>
      c.json(await market.decidePriceIssue({ ...c.req.valid("param"), status: "accepted" }), 200),
    )
    .openapi(rejectIssueRoute, async (c) =>
      c.json(await market.decidePriceIssue({ ...c.req.valid("param"), status: "rejected" }), 200),
    )
    .openapi(getMarketDateRoute, async (c) => c.json(await market.getMarketDate(), 200))
    .openapi(advanceMarketDateRoute, async (c) =>
      c.json(await market.advanceMarketDate(c.req.valid("json").date), 200),
    );
}
