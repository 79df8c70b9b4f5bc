// Routes that score the 10-K pipeline against XBRL.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { evaluationRequestSchema } from "../../domain/filings/requests.ts";
import { evaluationSchema } from "../../domain/filings/score.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  idParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
  waitSchema,
  getPathId,
} from "../routing.ts";

const tags = ["Filings"];

const startEvaluationRoute = createRoute({
  method: "post",
  path: "/evaluations",
  tags,
  summary: "Score the 10-K pipeline against XBRL",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(evaluationRequestSchema) },
  responses: { 202: defineJsonResponse(evaluationSchema, "Started. Follow it at /api/evaluations/{id}") },
});

const listEvaluationsRoute = createRoute({
  method: "get",
  path: "/evaluations",
  tags,
  summary: "List evaluations",
  request: { query: z.object(createListQueryShape(10)) },
  responses: { 200: defineJsonResponse(z.array(evaluationSchema.omit({ cases: true })), "Newest first") },
});

const getEvaluationRoute = createRoute({
  method: "get",
  path: "/evaluations/{id}",
  tags,
  summary: "Show an evaluation: the audit first, and each score as it comes",
  request: { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) },
  responses: { 200: defineJsonResponse(evaluationSchema, "Scores run from 0 to 1") },
});

export function createEvaluationRoutes({ filings }: Services) {
  return createRouter()
    .openapi(startEvaluationRoute, async (c) =>
      c.json(await filings.startEvaluation(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listEvaluationsRoute, async (c) => c.json(await filings.listEvaluations(c.req.valid("query")), 200))
    .openapi(getEvaluationRoute, async (c) =>
      c.json(await filings.getEvaluation(getPathId(c), c.req.valid("query").waitMs), 200),
    );
}
