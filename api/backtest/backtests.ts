// Routes that estimate, start, read, cancel, resume and replay backtests.
import { ReadableStream, TextEncoderStream } from "node:stream/web";
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { backtestRequestSchema } from "../../domain/backtest/config.ts";
import { backtestDefaultsSchema } from "../../domain/backtest/defaults.ts";
import {
  backtestHeadSchema,
  backtestListItemSchema,
  estimateSchema,
  manifestSchema,
  reportSchema,
} from "../../domain/backtest/report.ts";
import { resumeRequestSchema } from "../../domain/core/job.ts";
import { dateSchema } from "../../domain/core/schema.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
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

const tags = ["Backtests"];

const acceptedResponses = { 202: defineJsonResponse(backtestHeadSchema, "Started. Follow it at /api/backtests/{id}") };

const startBacktestRoute = createRoute({
  method: "post",
  path: "/backtests",
  tags,
  summary: "Start a walk-forward backtest",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(backtestRequestSchema) },
  responses: acceptedResponses,
});

const estimateBacktestRoute = createRoute({
  method: "post",
  path: "/backtests/estimate",
  tags,
  summary: "See what a backtest would cost, and whether it could give a verdict. It spends nothing",
  request: { body: defineJsonBody(backtestRequestSchema) },
  responses: { 200: defineJsonResponse(estimateSchema, "From the real prompts") },
});

const replayBacktestRoute = createRoute({
  method: "post",
  path: "/backtests/replay",
  tags,
  summary: "Reproduce a backtest from its manifest, without calling a model",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(manifestSchema) },
  responses: acceptedResponses,
});

const listBacktestsRoute = createRoute({
  method: "get",
  path: "/backtests",
  tags,
  summary: "List backtests",
  request: { query: z.object(createListQueryShape(20)) },
  responses: {
    200: defineJsonResponse(z.array(backtestListItemSchema), "Newest first"),
  },
});

const getBacktestDefaultsRoute = createRoute({
  method: "get",
  path: "/backtest-defaults",
  tags,
  summary: "Suggest the options of a new backtest, from the current data and from each persona",
  responses: { 200: defineJsonResponse(backtestDefaultsSchema, "The values that the dashboard's form starts with") },
});

const getBacktestRoute = createRoute({
  method: "get",
  path: "/backtests/{id}",
  tags,
  summary: "Show a backtest, with its report once it is done",
  request: {
    params: idParamsSchema,
    query: z.object({
      waitMs: waitSchema,
      calls: z
        .union([z.enum(["all", "none"]), tickerSchema])
        .default("all")
        .meta({ description: "Whose calls and snapshot hashes to send: all, none or a ticker" }),
    }),
  },
  responses: { 200: defineJsonResponse(z.union([reportSchema, backtestHeadSchema]), "The report, or how far it is") },
});

const getTranscriptRoute = createRoute({
  method: "get",
  path: "/backtests/{id}/calls/{ticker}/{date}",
  tags,
  summary: "What the agent saw and said for one ticker and grid date",
  request: {
    params: idParamsSchema.extend({ ticker: tickerSchema, date: dateSchema }),
    query: z.object({ arm: z.enum(["A", "B"]).default("A") }),
  },
  responses: {
    200: defineJsonResponse(
      z.array(z.object({ step: z.string(), prompt: z.string(), text: z.string().nullable() })),
      "Each turn",
    ),
  },
});

const cancelBacktestRoute = createRoute({
  method: "post",
  path: "/backtests/{id}/cancel",
  tags,
  summary: "Cancel a backtest. Its answers are kept for a resume",
  request: { params: idParamsSchema },
  responses: {
    200: defineJsonResponse(backtestHeadSchema, "Once its calls in flight are stored, or after ten seconds"),
  },
});

const resumeBacktestRoute = createRoute({
  method: "post",
  path: "/backtests/{id}/resume",
  tags,
  summary: "Resume a cancelled, capped or failed backtest. No stored answer is bought again",
  request: {
    params: idParamsSchema,
    body: defineJsonBody(resumeRequestSchema),
  },
  responses: acceptedResponses,
});

export function createBacktestRoutes({ backtests }: Services) {
  return createRouter()
    .openapi(startBacktestRoute, async (c) =>
      c.json(await backtests.startBacktest(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(estimateBacktestRoute, async (c) => c.json(await backtests.estimateBacktest(c.req.valid("json")), 200))
    .openapi(replayBacktestRoute, async (c) =>
      c.json(await backtests.replayBacktest(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listBacktestsRoute, async (c) => c.json(await backtests.listBacktests(c.req.valid("query")), 200))
    .openapi(getBacktestDefaultsRoute, async (c) => c.json(await backtests.getBacktestDefaults(), 200))
    .openapi(getBacktestRoute, async (c) => {
      const { waitMs, calls } = c.req.valid("query");
      const backtest = await backtests.getBacktest(getPathId(c), waitMs);
      if (backtest.status !== "done") return c.json(backtest, 200);
      const tickers = backtest.config.tickers.filter((ticker) => calls === "all" || calls === ticker);
      const reportStream = ReadableStream.from(backtests.streamReport(backtest, tickers)).pipeThrough(
        new TextEncoderStream(),
      );
      return c.body(reportStream as never, 200, { "content-type": "application/json" }) as never;
    })
    .openapi(getTranscriptRoute, async (c) => {
      const { id, ...cell } = c.req.valid("param");
      return c.json(await backtests.getTranscript(id, { ...cell, arm: "AB".indexOf(c.req.valid("query").arm) }), 200);
    })
    .openapi(cancelBacktestRoute, async (c) => c.json(await backtests.cancelBacktest(getPathId(c)), 200))
    .openapi(resumeBacktestRoute, async (c) =>
      c.json(await backtests.resumeBacktest(getPathId(c), c.req.valid("json").maxCostUsd), 202),
    );
}
