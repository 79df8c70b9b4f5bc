// Routes that start and read optimizations.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import {
  optimizationHeadSchema,
  optimizationRequestSchema,
  optimizationSchema,
} from "../domain/optimizer/optimization.ts";
import type { Services } from "../services/index.ts";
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
} from "./routing.ts";

const tags = ["Skills"];

const startOptimizationRoute = createRoute({
  method: "post",
  path: "/optimizations",
  tags,
  summary: "Start the optimizer on the 10-K agents' skills",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(optimizationRequestSchema) },
  responses: { 202: defineJsonResponse(optimizationHeadSchema, "Started. Follow it at /api/optimizations/{id}") },
});

const listOptimizationsRoute = createRoute({
  method: "get",
  path: "/optimizations",
  tags,
  summary: "List the optimizer's runs",
  request: { query: z.object(createListQueryShape(20)) },
  responses: { 200: defineJsonResponse(z.array(optimizationHeadSchema), "Newest first") },
});

const getOptimizationRoute = createRoute({
  method: "get",
  path: "/optimizations/{id}",
  tags,
  summary: "Show a run's experiments, their diffs and the sealed test",
  request: { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) },
  responses: { 200: defineJsonResponse(optimizationSchema, "Scores run from 0 to 1") },
});

const getResultsRoute = createRoute({
  method: "get",
  path: "/optimizations/{id}/results",
  tags,
  summary: "Export a run's results",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(z.object({ tsv: z.string() }), "The text of results.tsv") },
});

export function createOptimizerRoutes({ optimizer }: Services) {
  return createRouter()
    .openapi(startOptimizationRoute, async (c) =>
      c.json(await optimizer.startOptimization(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listOptimizationsRoute, async (c) => c.json(await optimizer.listOptimizations(c.req.valid("query")), 200))
    .openapi(getResultsRoute, async (c) => c.json(await optimizer.exportResults(getPathId(c)), 200))
    .openapi(getOptimizationRoute, async (c) =>
      c.json(await optimizer.getOptimization(getPathId(c), c.req.valid("query").waitMs), 200),
    );
}
