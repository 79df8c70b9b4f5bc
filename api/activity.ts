// Routes for model activity by day and for recent failures.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { decimalSchema } from "../domain/core/money.ts";
import type { Services } from "../services/index.ts";
import { defineJsonResponse, createRouter } from "./routing.ts";

const stringSchema = z.string();
const numberSchema = z.number();

const activitySchema = z
  .object({
    days: numberSchema,
    dates: z.array(stringSchema).meta({ description: "Every date from the first of these calls through today" }),
    calls: z.array(
      z.object({
        date: stringSchema,
        model: stringSchema,
        role: stringSchema,
        calls: numberSchema,
        failed: numberSchema,
        costUsd: decimalSchema,
        meanLatencyMs: numberSchema.nullable(),
      }),
    ),
    failures: z.array(
      z.object({
        runId: stringSchema,
        portfolioId: stringSchema,
        name: stringSchema,
        status: stringSchema,
        reason: stringSchema,
        at: stringSchema,
      }),
    ),
    acceptance: z
      .array(z.object({ portfolioId: stringSchema, name: stringSchema, valid: numberSchema, accepted: numberSchema }))
      .meta({ description: "Of all time" }),
  })
  .meta({ id: "Activity" });

const getActivityRoute = createRoute({
  method: "get",
  path: "/activity",
  tags: ["System"],
  summary: "Model calls by day, failed runs, and acceptance rates",
  responses: { 200: defineJsonResponse(activitySchema, "Days are in UTC") },
});

export function createActivityRoutes({ system }: Services) {
  return createRouter().openapi(getActivityRoute, async (c) => c.json(await system.getActivity(), 200));
}
