// Routes that read, cancel and resume any job.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { jobSchema, resumeRequestSchema } from "../domain/core/job.ts";
import type { Services } from "../services/index.ts";
import { defineJsonBody, idParamsSchema, defineJsonResponse, createRouter, waitSchema, getPathId } from "./routing.ts";

const tags = ["Jobs"];

const cancelJobRoute = createRoute({
  method: "post",
  path: "/jobs/{id}/cancel",
  tags,
  summary: "Cancel a job of any kind. Its answers are kept for a resume",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(jobSchema, "Once its calls in flight are stored, or after ten seconds") },
});

const getJobRoute = createRoute({
  method: "get",
  path: "/jobs/{id}",
  tags,
  summary: "Show a job's status and cost, or wait for it to end",
  request: { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) },
  responses: { 200: defineJsonResponse(jobSchema, "The job") },
});

const resumeJobRoute = createRoute({
  method: "post",
  path: "/jobs/{id}/resume",
  tags,
  summary: "Resume a job that was cancelled, capped or failed. No stored answer is bought again",
  request: {
    params: idParamsSchema,
    body: defineJsonBody(resumeRequestSchema),
  },
  responses: { 202: defineJsonResponse(jobSchema, "Started") },
});

export function createJobRoutes({ jobs }: Services) {
  return createRouter()
    .openapi(getJobRoute, async (c) => c.json(await jobs.getJob(getPathId(c), c.req.valid("query").waitMs), 200))
    .openapi(cancelJobRoute, async (c) => c.json(await jobs.cancelJob(getPathId(c)), 200))
    .openapi(resumeJobRoute, async (c) =>
      c.json(await jobs.resumeJob(getPathId(c), c.req.valid("json").maxCostUsd), 202),
    );
}
