// Routes that read portfolios, their totals, their performance and their reflection.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { overviewSchema } from "../../domain/portfolio/overview.ts";
import { comparisonSchema } from "../../domain/portfolio/performance.ts";
import { reflectionSchema } from "../../domain/portfolio/reflection.ts";
import { scheduleSchema, occurrenceSchema } from "../../domain/portfolio/schedule.ts";
import { portfolioSchema } from "../../domain/portfolio/view.ts";
import { orderSchema } from "../../domain/review/receipt.ts";
import type { Services } from "../../services/index.ts";
import { portfolioIdParamsSchema, defineJsonResponse, createRouter, getPathId } from "../routing.ts";

const tags = ["Portfolios"];

const listPortfoliosRoute = createRoute({
  method: "get",
  path: "/portfolios",
  tags,
  summary: "List portfolios",
  request: {
    query: z.object({ archived: z.literal("true").optional().meta({ description: "Include archived ones" }) }),
  },
  responses: { 200: defineJsonResponse(z.array(portfolioSchema), "At current prices") },
});

const getPortfolioRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}",
  tags,
  summary: "Show a portfolio",
  request: { params: portfolioIdParamsSchema },
  responses: {
    200: defineJsonResponse(
      portfolioSchema.extend({
        strategy: z.string(),
        yaml: z.string(),
        openOrders: z.array(orderSchema),
        schedule: scheduleSchema.nullable(),
        slots: z.array(occurrenceSchema),
        hasPrices: z.boolean().meta({ description: "False if the server uses imported prices, and none are imported" }),
      }),
      "At current prices, with its latest slots",
    ),
  },
});

const getPerformanceRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/performance",
  tags,
  summary: "Your result beside the agent's alone and SPY's",
  request: { params: portfolioIdParamsSchema },
  responses: { 200: defineJsonResponse(comparisonSchema, "From daily closing values, and the current one") },
});

const getReflectionRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/reflection",
  tags,
  summary: "What the ledger says about how the persona trades",
  request: { params: portfolioIdParamsSchema },
  responses: {
    200: defineJsonResponse(
      reflectionSchema.extend({ currency: z.string() }),
      "Closed trades are matched first in, first out, after fees",
    ),
  },
});

const getOverviewRoute = createRoute({
  method: "get",
  path: "/overview",
  tags,
  summary: "Totals and a leaderboard",
  responses: { 200: defineJsonResponse(overviewSchema, "Currencies are not added together") },
});

export function createPortfolioRoutes({ portfolios }: Services) {
  return createRouter()
    .openapi(listPortfoliosRoute, async (c) =>
      c.json(await portfolios.listPortfolios(c.req.valid("query").archived !== undefined), 200),
    )
    .openapi(getPortfolioRoute, async (c) => c.json(await portfolios.getPortfolio(getPathId(c)), 200))
    .openapi(getPerformanceRoute, async (c) => c.json(await portfolios.getPerformance(getPathId(c)), 200))
    .openapi(getReflectionRoute, async (c) => c.json(await portfolios.getReflection(getPathId(c)), 200))
    .openapi(getOverviewRoute, async (c) => c.json(await portfolios.getOverview(), 200));
}
