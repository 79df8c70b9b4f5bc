// The steps of a stock proposal's review workflow.
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { authorizeSignal } from "../../db/review/codes.ts";
import { recordDecision } from "../../db/review/decisions.ts";
import { isOpenRow, listOrders, type OrderRow } from "../../db/review/orders.ts";
import { expireProposal, loadProposal } from "../../db/review/proposals.ts";
import { validateStillPending, type ReviewSignal, type ReviewState } from "../../domain/review/decision.ts";
import type { Receipt } from "../../domain/review/receipt.ts";
import { processPendingAccountEvents, fillProposal, isProcessingDue } from "../portfolio/account-events.ts";
import type { MarketDependencies } from "../portfolio/end-of-day.ts";
import { prepareDecisionValidator } from "./decision-validator.ts";

export interface ReviewSteps {
  /** Records a receipt for `signal`. An invalid signal gets a `refused` receipt and has no other effect. */
  answerSignal(proposalId: string, signal: ReviewSignal): Promise<Pick<Receipt, "id" | "outcome" | "reasons">>;
  /** Expires the proposal if it is past `expiresAt`, or fills its open orders where possible. */
  advanceReview(proposalId: string): Promise<ReviewState>;
}

export function createReviewSteps(dependencies: MarketDependencies): ReviewSteps {
  const { db, market } = dependencies;
  return {
    async answerSignal(proposalId, signal) {
      const [proposal, time] = await Promise.all([loadProposal(db, proposalId), market.getTime()]);
      const request = await authorizeSignal(db, proposalId, signal, time.now);
      const notPendingReason = validateStillPending(proposal, time.now);
      const validateDecision = notPendingReason
        ? () => ({ reasons: [notPendingReason] })
        : await prepareDecisionValidator(dependencies, proposal, request);
      const { id, outcome, reasons } = await recordDecision(db, proposal, request, time, validateDecision);
      return { id, outcome, reasons };
    },
    async advanceReview(proposalId) {
      const [proposal, time] = await Promise.all([loadProposal(db, proposalId), market.getTime()]);
      if (proposal.status === "pending") {
        const waitMs = proposal.expiresAt.getTime() - time.now.getTime();
        if (waitMs > 0) return { phase: "pending", waitMs };
        await expireProposal(db, proposal, time.now);
      }
      const [rows, portfolio] = await Promise.all([
        listOrders(db, [proposalId]),
        loadPortfolio(db, proposal.portfolioId),
      ]);
      const openOrders = rows.filter(isOpenRow);
      if (openOrders.length === 0) return { phase: "closed" };
      const accountUpdate = await processPendingAccountEvents(dependencies, portfolio, time);
      const waitMs = await fillProposal(dependencies, portfolio, openOrders as [OrderRow], accountUpdate, time);
      const updatedPortfolio = await loadPortfolio(db, portfolio.id);
      // A first trade at the close leaves that date unprocessed.
      if (isProcessingDue(updatedPortfolio, time))
        await processPendingAccountEvents(dependencies, updatedPortfolio, time);
      return waitMs === undefined ? { phase: "closed" } : { phase: "filling", waitMs };
    },
  };
}
