// Routes that analyze a ticker, and that ask the agent about a proposal.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { decimalSchema } from "../../domain/core/money.ts";
import { callAnswerSchema, callLogSchema } from "../../domain/llm/spend.ts";
import { tickerSchema } from "../../domain/market/ticker.ts";
import { proposalQuestionSchema, questionRequestSchema } from "../../domain/research/question.ts";
import { tickerAnalysisRequestSchema, tickerAnalysisSchema } from "../../domain/research/ticker-analysis.ts";
import { toolCallLogSchema, toolCallSchema } from "../../domain/research/tool-call.ts";
import type { Services } from "../../services/index.ts";
import {
  createListQueryShape,
  createRouter,
  defineJsonBody,
  defineJsonResponse,
  getIdempotencyKey,
  getPathId,
  idempotencyHeadersSchema,
  idParamsSchema,
  waitSchema,
} from "../routing.ts";

const tags = ["Research"];
const waitingRequest = { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) };

const startAnalysisRoute = createRoute({
  method: "post",
  path: "/ticker-analyses",
  tags,
  summary: "Analyze one ticker, with or without a portfolio",
  request: { headers: idempotencyHeadersSchema, body: defineJsonBody(tickerAnalysisRequestSchema) },
  responses: { 202: defineJsonResponse(tickerAnalysisSchema, "Started. Follow it at /api/ticker-analyses/{id}") },
});

const listAnalysesRoute = createRoute({
  method: "get",
  path: "/ticker-analyses",
  tags,
  summary: "List the analyses of tickers",
  request: { query: z.object({ ticker: tickerSchema.optional(), ...createListQueryShape(20) }) },
  responses: { 200: defineJsonResponse(z.array(tickerAnalysisSchema), "Newest first") },
});

const getAnalysisRoute = createRoute({
  method: "get",
  path: "/ticker-analyses/{id}",
  tags,
  summary: "Show the analysis of a ticker, or wait for it",
  request: waitingRequest,
  responses: { 200: defineJsonResponse(tickerAnalysisSchema, "With its rating, once it is done") },
});

const askQuestionRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/questions",
  tags: ["Review"],
  summary: "Ask the agent about its proposal",
  request: { params: idParamsSchema, headers: idempotencyHeadersSchema, body: defineJsonBody(questionRequestSchema) },
  responses: { 202: defineJsonResponse(proposalQuestionSchema, "Started. Follow it at /api/questions/{id}") },
});

const listQuestionsRoute = createRoute({
  method: "get",
  path: "/proposals/{id}/questions",
  tags: ["Review"],
  summary: "List the questions on a proposal, with their answers",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(z.array(proposalQuestionSchema), "Oldest first") },
});

const getQuestionRoute = createRoute({
  method: "get",
  path: "/questions/{id}",
  tags: ["Review"],
  summary: "Show a question, or wait for its answer",
  request: waitingRequest,
  responses: { 200: defineJsonResponse(proposalQuestionSchema, "With its answer, once it is done") },
});

const getJobLogRoute = createRoute({
  method: "get",
  path: "/jobs/{id}/log",
  tags: ["Jobs"],
  summary: "Read every prompt, answer and tool call of a ticker's analysis or of a question",
  request: { params: idParamsSchema },
  responses: {
    200: defineJsonResponse(
      z.object({ calls: z.array(callLogSchema), toolCalls: z.array(toolCallLogSchema) }),
      "Oldest first",
    ),
  },
});

const stepsSchema = z.object({ calls: z.array(callAnswerSchema), toolCalls: z.array(toolCallSchema) });
const STEPS_DESCRIPTION = "Oldest first, without prompts and tool results";

const getRunStepsRoute = createRoute({
  method: "get",
  path: "/runs/{id}/steps",
  tags: ["Runs"],
  summary: "Follow the answers and tool calls of a run, with its cap",
  request: { params: idParamsSchema },
  responses: {
    200: defineJsonResponse(
      stepsSchema.extend({ portfolioName: z.string(), maxCostUsd: decimalSchema }),
      STEPS_DESCRIPTION,
    ),
  },
});

const getAnalysisStepsRoute = createRoute({
  method: "get",
  path: "/ticker-analyses/{id}/steps",
  tags,
  summary: "Follow the answers and tool calls of a ticker's analysis",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(stepsSchema, STEPS_DESCRIPTION) },
});

export function createResearchRoutes({ research, reviews }: Services) {
  return createRouter()
    .openapi(startAnalysisRoute, async (c) =>
      c.json(await research.startTickerAnalysis(c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listAnalysesRoute, async (c) => c.json(await research.listTickerAnalyses(c.req.valid("query")), 200))
    .openapi(getAnalysisRoute, async (c) =>
      c.json(await research.getTickerAnalysis(getPathId(c), c.req.valid("query").waitMs), 200),
    )
    .openapi(askQuestionRoute, async (c) =>
      c.json(await research.askQuestion(getPathId(c), c.req.valid("json"), getIdempotencyKey(c)), 202),
    )
    .openapi(listQuestionsRoute, async (c) => c.json(await research.listQuestions(getPathId(c)), 200))
    .openapi(getQuestionRoute, async (c) =>
      c.json(await research.getQuestion(getPathId(c), c.req.valid("query").waitMs), 200),
    )
    .openapi(getRunStepsRoute, async (c) => c.json(await reviews.getRunSteps(getPathId(c)), 200))
    .openapi(getAnalysisStepsRoute, async (c) => c.json(await reviews.getAnalysisSteps(getPathId(c)), 200))
    .openapi(getJobLogRoute, async (c) => c.json(await research.loadJobLog(getPathId(c)), 200));
}
