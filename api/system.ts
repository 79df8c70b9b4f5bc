// Routes for the server's status, its diagnostics and its spending.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { checkSchema } from "../domain/core/health.ts";
import { spendSchema } from "../domain/llm/spend.ts";
import type { Services } from "../services/index.ts";
import type { ServerInfo } from "./context.ts";
import { defineJsonResponse, createRouter } from "./routing.ts";

const tags = ["System"];

const statusSchema = z
  .object({
    pid: z.number(),
    home: z.string(),
    publicUrl: z.string().nullable(),
    market: z.object({ source: z.string(), date: z.string(), benchmark: z.string() }),
    temporal: z.object({
      address: z.string(),
      namespace: z.string(),
      uiUrl: z.string().nullable(),
      program: z.string().nullable().meta({ description: "The `temporal` CLI that runs the embedded server" }),
    }),
  })
  .meta({ id: "Status" });

const getStatusRoute = createRoute({
  method: "get",
  path: "/status",
  tags,
  summary: "Where this server runs, and on which prices",
  responses: { 200: defineJsonResponse(statusSchema, "The server") },
});

const runDiagnosticsRoute = createRoute({
  method: "get",
  path: "/doctor",
  tags,
  summary: "Check keys, models, data sources and workers. It spends nothing",
  responses: { 200: defineJsonResponse(z.array(checkSchema), "Each check, and how to fix it") },
});

const spendingReportSchema = spendSchema.extend({
  byPortfolio: z.array(spendSchema.shape.byPortfolio.element.extend({ name: z.string() })),
  months: z.array(z.string()).meta({ description: "This month and each month with a paid call, newest first" }),
});

const getSpendingRoute = createRoute({
  method: "get",
  path: "/spend",
  tags,
  summary: "A month's model spending, by portfolio, role and model",
  request: {
    query: z.object({
      month: z
        .string()
        .regex(/^\d{4}-(0[1-9]|1[0-2])$/, "must be a month, such as 2027-01")
        .optional(),
    }),
  },
  responses: { 200: defineJsonResponse(spendingReportSchema, "Months are in UTC") },
});

export function createSystemRoutes({ system, market }: Services, facts: ServerInfo) {
  return createRouter()
    .openapi(getStatusRoute, async (c) => c.json({ pid: process.pid, ...facts, market: await market.getStatus() }, 200))
    .openapi(runDiagnosticsRoute, async (c) => c.json(await system.runDiagnostics(), 200))
    .openapi(getSpendingRoute, async (c) => c.json(await system.getSpending(c.req.valid("query").month), 200));
}
