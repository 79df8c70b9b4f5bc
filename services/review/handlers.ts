// Adapts stock and Kalshi proposals to one interface for submitting a decision. They share signals and receipts.
import { listGroupOrders } from "../../db/prediction/orders.ts";
import { loadKalshiProposal } from "../../db/prediction/proposals.ts";
import { listOrders, toOrderView } from "../../db/review/orders.ts";
import { loadProposal } from "../../db/review/proposals.ts";
import { buildOrderViews } from "../../domain/prediction/execution.ts";
import {
  isKalshiProposal,
  validateStillPending,
  type ReviewBody,
  type ReviewRequest,
} from "../../domain/review/decision.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { buildKalshiReviewOptions, buildReviewOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { tryDecision } from "./decision-validator.ts";

export interface ReviewHandler {
  notPendingReason: string | undefined;
  workflow: ReturnType<typeof buildReviewOptions>;
  /** Returns the validation errors that need no worker, and the quotes at which an approval is made. */
  validate(request: ReviewRequest): Promise<{ reasons: string[]; quotes?: ReviewBody["quotes"] }>;
  listOrders(): Promise<OrderView[]>;
}

export async function loadReviewHandler(dependencies: Dependencies, id: string): Promise<ReviewHandler> {
  const { db, now } = dependencies;
  if (isKalshiProposal(id)) {
    const proposal = await loadKalshiProposal(db, id);
    return {
      notPendingReason: validateStillPending(proposal, now()),
      workflow: buildKalshiReviewOptions(id),
      validate: ({ body }) => Promise.resolve({ reasons: [], quotes: body.quotes }),
      async listOrders() {
        const { legs, status } = await loadKalshiProposal(db, id);
        return buildOrderViews(legs, await listGroupOrders(db, [id]), status === "executing");
      },
    };
  }
  const proposal = await loadProposal(db, id);
  return {
    notPendingReason: validateStillPending(proposal, now()),
    workflow: buildReviewOptions(id, proposal.portfolioId),
    async validate(request) {
      const { reasons, orders } = await tryDecision(dependencies, proposal, request);
      return {
        reasons,
        quotes: orders && Object.fromEntries(orders.map(({ ticker, approvedPrice }) => [ticker, approvedPrice])),
      };
    },
    listOrders: async () => (await listOrders(db, [id])).map(toOrderView),
  };
}
