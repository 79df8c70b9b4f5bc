// Routes that add, check, copy and archive personas.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { createTextSchema } from "../../domain/core/schema.ts";
import { personaFieldSchema } from "../../domain/portfolio/persona-fields.ts";
import { listPersonaFields, portfolioIdSchema } from "../../domain/portfolio/persona.ts";
import { previewSchema } from "../../domain/portfolio/run.ts";
import { scheduleSchema } from "../../domain/portfolio/schedule.ts";
import { portfolioSchema } from "../../domain/portfolio/view.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  portfolioIdParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Portfolios"];

const addedPortfolioSchema = portfolioSchema.extend({
  schedule: scheduleSchema.nullable(),
  paid: z.boolean(),
  notes: z.array(z.string()),
});
export type AddedPortfolio = z.infer<typeof addedPortfolioSchema>;
const createdResponses = {
  201: defineJsonResponse(addedPortfolioSchema, "The portfolio, and what to know before running it"),
};

const addPersonaRoute = createRoute({
  method: "post",
  path: "/portfolios",
  tags,
  summary: "Add a persona, or a new version of one. The ledger is kept",
  request: {
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        yaml: z.string().meta({ description: "The persona file's content" }),
        id: portfolioIdSchema.optional().meta({ description: "Default: the stem of fileName" }),
        fileName: createTextSchema(500).optional(),
        state: z.string().optional().meta({ description: "A FinTradeAgent state file's content, for a new portfolio" }),
        onlyNew: z.boolean().optional().meta({ description: "Refuse if the id is taken" }),
        baseVersion: z
          .int()
          .min(1)
          .optional()
          .meta({ description: "The version that was edited. Refused if it is no longer current" }),
        schedule: z
          .boolean()
          .optional()
          .meta({ description: "Turns its schedule on or off. A paid model's starts off" }),
      }),
    ),
  },
  responses: createdResponses,
});

const clonePortfolioRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/clone",
  tags,
  summary: "Copy a persona to a new portfolio, whose schedule starts paused",
  request: {
    params: portfolioIdParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        id: portfolioIdSchema,
        withHoldings: z.boolean().optional().meta({ description: "Also its cash, holdings and trades" }),
      }),
    ),
  },
  responses: createdResponses,
});

const commonRouteConfig = {
  method: "post",
  tags,
  request: { params: portfolioIdParamsSchema },
  responses: { 200: defineJsonResponse(portfolioSchema, "As it now stands") },
} as const;
const archivePortfolioRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/archive",
  summary: "Stop a portfolio and hide it. Nothing is deleted",
});
const restorePortfolioRoute = createRoute({
  ...commonRouteConfig,
  path: "/portfolios/{id}/restore",
  summary: "Bring an archived portfolio back, with its schedule paused",
});

const checkPersonaRoute = createRoute({
  method: "post",
  path: "/personas/check",
  tags: ["Portfolios"],
  summary: "Check a persona file, and preview its prompts and cost. Nothing is stored or spent",
  request: {
    body: defineJsonBody(
      z.strictObject({
        yaml: z.string(),
        portfolioId: portfolioIdSchema.optional().meta({ description: "Preview it on this portfolio's holdings" }),
        preview: z.boolean().default(false),
      }),
    ),
  },
  responses: {
    200: defineJsonResponse(
      z.object({
        errors: z.array(z.string()),
        notes: z.array(z.string()),
        unpricedTickers: z
          .array(z.object({ ticker: z.string(), reason: z.string() }))
          .meta({ description: "The watchlist's tickers that have no quote. They do not prevent saving" }),
        preview: previewSchema.nullable(),
      }),
      "With any error, it cannot be added",
    ),
  },
});

const listFieldsRoute = createRoute({
  method: "get",
  path: "/personas/fields",
  tags,
  summary: "List the keys of a persona file, with their choices and defaults",
  responses: { 200: defineJsonResponse(z.array(personaFieldSchema), "Each block is followed by its keys") },
});

const listVersionsRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/versions",
  tags,
  summary: "List the versions of a portfolio's persona. To restore one, add its YAML again",
  request: { params: portfolioIdParamsSchema, query: z.object(createListQueryShape(20)) },
  responses: {
    200: defineJsonResponse(
      z.array(z.object({ version: z.number(), yaml: z.string(), createdAt: z.string() })),
      "Newest first",
    ),
  },
});

export function createPersonaRoutes({ portfolios }: Services) {
  return createRouter()
    .openapi(addPersonaRoute, async (c) =>
      c.json(await portfolios.addPersona(c.req.valid("json"), getIdempotencyKey(c)), 201),
    )
    .openapi(checkPersonaRoute, async (c) => c.json(await portfolios.checkPersona(c.req.valid("json")), 200))
    .openapi(listFieldsRoute, (c) => c.json(listPersonaFields(), 200))
    .openapi(listVersionsRoute, async (c) =>
      c.json(await portfolios.listPersonaVersions(getPathId(c), c.req.valid("query")), 200),
    )
    .openapi(clonePortfolioRoute, async (c) =>
      c.json(await portfolios.clonePortfolio(getPathId(c), c.req.valid("json"), getIdempotencyKey(c)), 201),
    )
    .openapi(archivePortfolioRoute, async (c) => c.json(await portfolios.archivePortfolio(getPathId(c)), 200))
    .openapi(restorePortfolioRoute, async (c) => c.json(await portfolios.restorePortfolio(getPathId(c)), 200));
}
