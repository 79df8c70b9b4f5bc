// Routes for Kalshi proposals, positions and the scorecard.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { accountSchema } from "../../domain/prediction/account.ts";
import { kalshiProposalSchema } from "../../domain/prediction/proposal.ts";
import { scorecardSchema } from "../../domain/prediction/scorecard.ts";
import type { Services } from "../../services/index.ts";
import {
  idParamsSchema,
  defineJsonResponse,
  createListQueryShape,
  createRouter,
  waitSchema,
  getPathId,
} from "../routing.ts";

const tags = ["Kalshi"];

const listProposalsRoute = createRoute({
  method: "get",
  path: "/kalshi/proposals",
  tags,
  summary: "List Kalshi proposals. They are approved and rejected at /proposals/{id}, like any other",
  request: {
    query: z.object({
      only: z
        .enum(["active"])
        .optional()
        .meta({ description: "All that are pending or executing, with no paging or search" }),
      ...createListQueryShape(50),
    }),
  },
  responses: { 200: defineJsonResponse(z.array(kalshiProposalSchema), "Newest first") },
});

const getProposalRoute = createRoute({
  method: "get",
  path: "/kalshi/proposals/{id}",
  tags,
  summary: "Show a Kalshi proposal and its orders",
  request: { params: idParamsSchema, query: z.object({ waitMs: waitSchema }) },
  responses: { 200: defineJsonResponse(kalshiProposalSchema, "With `waitMs`, once it is no longer executing") },
});

const proposeUnwindRoute = createRoute({
  method: "post",
  path: "/kalshi/proposals/{id}/unwind",
  tags,
  summary: "Propose the unwind of a half-done group again, at today's prices",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(kalshiProposalSchema, "The unwind, which needs its own approval") },
});

const getAccountRoute = createRoute({
  method: "get",
  path: "/kalshi/portfolio",
  tags,
  summary: "Positions, and what is unreconciled",
  responses: { 200: defineJsonResponse(accountSchema, "Valued at the bid") },
});

const getScorecardRoute = createRoute({
  method: "get",
  path: "/kalshi/scorecard",
  tags,
  summary: "The profit and Brier score of every recommendation, taken or not",
  responses: { 200: defineJsonResponse(scorecardSchema, "Newest first") },
});

export function createKalshiTradingRoutes({ kalshi }: Services) {
  return createRouter()
    .openapi(listProposalsRoute, async (c) => c.json(await kalshi.listProposals(c.req.valid("query")), 200))
    .openapi(getProposalRoute, async (c) =>
      c.json(await kalshi.getProposal(getPathId(c), c.req.valid("query").waitMs), 200),
    )
    .openapi(proposeUnwindRoute, async (c) => c.json(await kalshi.proposeUnwind(getPathId(c)), 200))
    .openapi(getAccountRoute, async (c) => c.json(await kalshi.getAccount(), 200))
    .openapi(getScorecardRoute, async (c) => c.json(await kalshi.getScorecard(), 200));
}
