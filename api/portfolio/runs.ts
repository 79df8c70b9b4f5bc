// Routes that start, read, cancel and resume runs.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { resumeRequestSchema } from "../../domain/core/job.ts";
import { modeSchema } from "../../domain/deliberation/deliberation.ts";
import { callLogSchema } from "../../domain/llm/spend.ts";
import { guidanceTextSchema } from "../../domain/portfolio/guidance.ts";
import { portfolioIdSchema } from "../../domain/portfolio/persona.ts";
import { previewSchema, runSchema, runSummarySchema } from "../../domain/portfolio/run.ts";
import { toolCallLogSchema } from "../../domain/research/tool-call.ts";
import type { Services } from "../../services/index.ts";
import {
  defineJsonBody,
  idParamsSchema,
  portfolioIdParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createListQueryShape,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Runs"];

const runBody = defineJsonBody(
  z.strictObject({
    guidance: guidanceTextSchema.optional().meta({ description: "For this run only" }),
    mode: modeSchema
      .optional()
      .meta({ description: "simple, debate or research. Default: the persona's", example: "debate" }),
  }),
);

const startRunRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/runs",
  tags,
  summary: "Start a run",
  request: { params: portfolioIdParamsSchema, headers: idempotencyHeadersSchema, body: runBody },
  responses: { 202: defineJsonResponse(runSchema, "Started. Follow it at /api/runs/{id}") },
});

const previewRunRoute = createRoute({
  method: "post",
  path: "/portfolios/{id}/preview",
  tags,
  summary: "See a run's prompts and cost, and spend nothing",
  request: { params: portfolioIdParamsSchema, body: runBody },
  responses: { 200: defineJsonResponse(previewSchema, "Later turns mark where earlier answers will go") },
});

const listRunsRoute = createRoute({
  method: "get",
  path: "/runs",
  tags,
  summary: "List runs",
  request: { query: z.object({ portfolioId: portfolioIdSchema.optional(), ...createListQueryShape(20) }) },
  responses: { 200: defineJsonResponse(z.array(runSummarySchema), "Newest first") },
});

const getRunRoute = createRoute({
  method: "get",
  path: "/runs/{id}",
  tags,
  summary: "Show a run, or wait for it",
  request: {
    params: idParamsSchema,
    query: z.object({
      after: z.string().max(100).optional().meta({ description: "Wait up to 25 s for a revision other than this" }),
      wait: z.literal("end").optional().meta({ description: "Wait up to 25 s for it to end" }),
    }),
  },
  responses: { 200: defineJsonResponse(runSchema, "With its proposal, once it has ended") },
});

const listCallsRoute = createRoute({
  method: "get",
  path: "/runs/{id}/calls",
  tags,
  summary: "Read every prompt and raw answer of a run",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(z.array(callLogSchema), "Oldest first") },
});

const listToolCallsRoute = createRoute({
  method: "get",
  path: "/runs/{id}/tool-calls",
  tags,
  summary: "Read every tool call of a run, with its result",
  request: { params: idParamsSchema },
  responses: {
    200: defineJsonResponse(
      z.array(toolCallLogSchema),
      "Oldest first. A revision also has those of the runs that it revises",
    ),
  },
});

const reviseProposalRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/revise",
  tags: ["Review"],
  summary: "Have the agent revise a proposal. The new one supersedes it",
  request: {
    params: idParamsSchema,
    headers: idempotencyHeadersSchema,
    body: defineJsonBody(z.strictObject({ comment: guidanceTextSchema })),
  },
  responses: { 202: defineJsonResponse(runSchema, "Started. Follow it at /api/runs/{id}") },
});

const cancelRunRoute = createRoute({
  method: "post",
  path: "/runs/{id}/cancel",
  tags,
  summary: "Cancel a run. Its calls in flight finish, and are kept for a resume",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(runSchema, "Once its calls in flight are stored, or after ten seconds") },
});

const resumeRunRoute = createRoute({
  method: "post",
  path: "/runs/{id}/resume",
  tags,
  summary: "Resume a run that was cancelled, capped or failed. No stored answer is requested again",
  request: { params: idParamsSchema, body: defineJsonBody(resumeRequestSchema) },
  responses: { 202: defineJsonResponse(runSchema, "Started. Follow it at /api/runs/{id}") },
});

export function createRunRoutes({ runs }: Services) {
  return createRouter()
    .openapi(startRunRoute, async (c) => {
      const run = await runs.startRun(getPathId(c), c.req.valid("json"), getIdempotencyKey(c));
      return c.json(run, 202, { location: `/api/runs/${run.id}` });
    })
    .openapi(previewRunRoute, async (c) => c.json(await runs.previewRun(getPathId(c), c.req.valid("json")), 200))
    .openapi(listRunsRoute, async (c) => c.json(await runs.listRuns(c.req.valid("query")), 200))
    .openapi(getRunRoute, async (c) => c.json(await runs.getRun(getPathId(c), c.req.valid("query")), 200))
    .openapi(listCallsRoute, async (c) => c.json(await runs.listCalls(getPathId(c)), 200))
    .openapi(listToolCallsRoute, async (c) => c.json(await runs.listToolCalls(getPathId(c)), 200))
    .openapi(reviseProposalRoute, async (c) => {
      const run = await runs.reviseProposal(getPathId(c), c.req.valid("json").comment, getIdempotencyKey(c));
      return c.json(run, 202, { location: `/api/runs/${run.id}` });
    })
    .openapi(cancelRunRoute, async (c) => c.json(await runs.cancelRun(getPathId(c)), 200))
    .openapi(resumeRunRoute, async (c) =>
      c.json(await runs.resumeRun(getPathId(c), c.req.valid("json").maxCostUsd), 202),
    );
}
