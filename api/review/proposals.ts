// Routes that read stock proposals, search for a ticker and withdraw waiting orders.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { portfolioIdSchema } from "../../domain/portfolio/persona.ts";
import { PROPOSAL_STATUSES, proposalSchema } from "../../domain/portfolio/proposal.ts";
import type { Services } from "../../services/index.ts";
import { idParamsSchema, defineJsonResponse, createListQueryShape, createRouter, getPathId } from "../routing.ts";

const tags = ["Review"];

const listProposalsRoute = createRoute({
  method: "get",
  path: "/proposals",
  tags,
  summary: "List proposals",
  request: {
    query: z.object({
      status: z.enum(PROPOSAL_STATUSES).optional(),
      portfolioId: portfolioIdSchema.optional(),
      only: z.literal("past").optional().meta({ description: "Omits the proposals that can still be decided" }),
      ...createListQueryShape(1_000),
    }),
  },
  responses: { 200: defineJsonResponse(z.array(proposalSchema), "Newest first") },
});

const getProposalRoute = createRoute({
  method: "get",
  path: "/proposals/{id}",
  tags,
  summary: "Show a proposal",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(proposalSchema, "With its orders, once approved") },
});

const searchListingsRoute = createRoute({
  method: "get",
  path: "/listings",
  tags,
  summary: "Search for a ticker, to correct a line",
  request: {
    query: z.object({
      search: z
        .string()
        .trim()
        .regex(/^\P{Cc}{1,100}$/u, "must be 1 to 100 printable characters"),
    }),
  },
  responses: {
    200: defineJsonResponse(z.array(z.object({ ticker: z.string(), names: z.array(z.string()) })), "The best first"),
  },
});

const withdrawOrdersRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/withdraw",
  tags,
  summary: "Withdraw an approved proposal's orders that have not filled yet",
  request: { params: idParamsSchema },
  responses: { 200: defineJsonResponse(proposalSchema, "With its orders as they now stand") },
});

export function createProposalRoutes({ reviews, market }: Services) {
  return createRouter()
    .openapi(listProposalsRoute, async (c) => c.json(await reviews.listProposals(c.req.valid("query")), 200))
    .openapi(searchListingsRoute, async (c) => c.json(await market.searchListings(c.req.valid("query").search), 200))
    .openapi(withdrawOrdersRoute, async (c) => c.json(await reviews.withdrawOrders(getPathId(c)), 200))
    .openapi(getProposalRoute, async (c) => c.json(await reviews.getProposal(getPathId(c)), 200));
}
