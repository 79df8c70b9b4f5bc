// Routes that approve or reject a proposal. They signal its workflow and wait for the receipt.
import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import { approvalPreviewSchema } from "../../domain/portfolio/approval-preview.ts";
import { approvalSchema, rejectionSchema } from "../../domain/review/decision.ts";
import { receiptSchema, type Receipt } from "../../domain/review/receipt.ts";
import type { Services } from "../../services/index.ts";
import type { AcceptedDecision } from "../../services/review/decisions.ts";
import {
  defineJsonBody,
  idParamsSchema,
  defineJsonResponse,
  idempotencyHeadersSchema,
  getIdempotencyKey,
  createRouter,
  getPathId,
} from "../routing.ts";

const tags = ["Review"];

const acceptedSchema = z.object({ receiptId: z.string(), statusUrl: z.string() }).meta({ id: "Accepted" });

const responses = {
  200: defineJsonResponse(receiptSchema, "Decided. The orders that can fill now have filled"),
  202: defineJsonResponse(acceptedSchema, "Recorded, but no worker has answered yet"),
};
const description =
  "422 leaves the proposal pending, and gives the reasons. 409: already decided, expired or superseded.";

const approveProposalRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/approve",
  tags,
  summary: "Approve a proposal, with any corrections",
  description,
  request: { params: idParamsSchema, headers: idempotencyHeadersSchema, body: defineJsonBody(approvalSchema) },
  responses,
});

const previewApprovalRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/trial",
  tags,
  summary: "See what an approval would come to. Nothing is approved",
  request: { params: idParamsSchema, body: defineJsonBody(approvalSchema) },
  responses: { 200: defineJsonResponse(approvalPreviewSchema, "Each line's figures, and any reasons to refuse") },
});

const rejectProposalRoute = createRoute({
  method: "post",
  path: "/proposals/{id}/reject",
  tags,
  summary: "Reject a proposal",
  description,
  request: { params: idParamsSchema, headers: idempotencyHeadersSchema, body: defineJsonBody(rejectionSchema) },
  responses,
});

const getReceiptRoute = createRoute({
  method: "get",
  path: "/proposals/{id}/receipts/{receiptId}",
  tags,
  summary: "The answer to a decision that was accepted with 202. It waits up to five seconds",
  description,
  request: { params: idParamsSchema.extend({ receiptId: idParamsSchema.shape.id }) },
  responses,
});

function respondWithReceipt(c: Context, proposalId: string, result: Receipt | AcceptedDecision) {
  if ("outcome" in result) return c.json(result, 200);
  const statusUrl = `/api/proposals/${proposalId}/receipts/${result.receiptId}`;
  return c.json({ ...result, statusUrl }, 202, { location: statusUrl });
}

export function createDecisionRoutes({ reviews }: Services) {
  return createRouter()
    .openapi(approveProposalRoute, async (c) =>
      respondWithReceipt(
        c,
        getPathId(c),
        await reviews.submitDecision(getPathId(c), "approve", c.req.valid("json"), getIdempotencyKey(c)),
      ),
    )
    .openapi(previewApprovalRoute, async (c) =>
      c.json(await reviews.previewApproval(getPathId(c), c.req.valid("json")), 200),
    )
    .openapi(rejectProposalRoute, async (c) =>
      respondWithReceipt(
        c,
        getPathId(c),
        await reviews.submitDecision(getPathId(c), "reject", c.req.valid("json"), getIdempotencyKey(c)),
      ),
    )
    .openapi(getReceiptRoute, async (c) =>
      respondWithReceipt(c, getPathId(c), await reviews.getReceipt(getPathId(c), c.req.valid("param").receiptId)),
    );
}
