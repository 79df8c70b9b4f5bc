// Routes for a portfolio's standing guidance.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { guidanceSchema, guidanceTextSchema } from "../../domain/portfolio/guidance.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  idParamsSchema,
  portfolioIdParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Guidance"];

const addGuidanceRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/guidance",
  tags,
  summary: "Give guidance that stands until a date",
  request: {
    params: portfolioIdParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(
      z.strictObject({
        text: guidanceTextSchema,
        until: z.string().max(20).meta({ description: "The last day that it applies: a date, or a weekday's name" }),
      }),
    ),
  },
  responses: { 201: defineJsonResponse(guidanceSchema, "Stored") },
});

const listGuidanceRoute = createRoute({
  method: "get",
  path: "/portfolios/{id}/guidance",
  tags,
  summary: "List the guidance that still stands",
  request: { params: portfolioIdParamsSchema },
  responses: { 200: defineJsonResponse(z.array(guidanceSchema), "Oldest first") },
});

const removeGuidanceRoute = createRoute({
  method: "delete",
  path: "/portfolios/{id}/guidance/{guidanceId}",
  tags,
  summary: "Withdraw guidance",
  request: { params: portfolioIdParamsSchema.extend({ guidanceId: idParamsSchema.shape.id }) },
  responses: { 200: defineJsonResponse(z.array(guidanceSchema), "What still stands") },
});

export function createGuidanceRoutes({ portfolios }: Services) {
  return createRouter()
    .openapi(addGuidanceRoute, async (c) =>
      c.json(await portfolios.addGuidance(getPathId(c), c.req.valid("json"), getIdempotencyKey(c)), 201),
    )
    .openapi(listGuidanceRoute, async (c) => c.json(await portfolios.listGuidance(getPathId(c)), 200))
    .openapi(removeGuidanceRoute, async (c) =>
      c.json(await portfolios.removeGuidance(getPathId(c), c.req.valid("param").guidanceId), 200),
    );
}
