// Records a review decision with its receipt and its orders, in one transaction.
import type { MarketTime } from "../../domain/market/market.ts";
import { computeAvailableBalance } from "../../domain/portfolio/checks.ts";
import type { Order } from "../../domain/portfolio/orders.ts";
import type { AvailableBalance } from "../../domain/portfolio/rules.ts";
import { validateStillPending, type ReviewRequest } from "../../domain/review/decision.ts";
import type { Db } from "../database.ts";
import { saveConfirmedNames, type NameClaim } from "../market/names.ts";
import { addFeedback } from "../portfolio/guidance.ts";
import { lockAccount } from "../portfolio/ledger.ts";
import { listOpenOrders, queueOrders } from "./orders.ts";
import { closeProposal, loadProposal, type ProposalRow } from "./proposals.ts";
import { writeReceipt, type ReceiptRow } from "./receipts.ts";

/** Validates a decision against the `available` cash and shares. The decision is refused if `reasons` is not empty. */
export type DecisionValidator = (available: AvailableBalance) => {
  reasons: string[];
  orders?: Order[];
  confirmed?: NameClaim[];
  feedback?: string[];
};

/** Calls `validateDecision` under the portfolio's row lock, and writes the receipt and orders atomically. */
export function recordDecision(
  db: Db,
  { id: proposalId, portfolioId, priceSource }: ProposalRow,
  request: ReviewRequest,
  { now, date }: MarketTime,
  validateDecision: DecisionValidator,
): Promise<ReceiptRow> {
  return db.transaction(async (tx) => {
    const account = await lockAccount(tx, portfolioId);
    const notPendingReason = validateStillPending(await loadProposal(tx, proposalId), now);
    const validation = notPendingReason
      ? { reasons: [] }
      : validateDecision(computeAvailableBalance(account, await listOpenOrders(tx, portfolioId)));
    const { receipt, accepted } = await writeReceipt(tx, proposalId, request, {
      notPendingReason,
      reasons: validation.reasons,
      now,
    });
    if (!accepted) return receipt;
    await closeProposal(tx, proposalId, accepted, now, request.body.reason || undefined);
    await saveConfirmedNames(tx, validation.confirmed ?? []);
    await addFeedback(tx, portfolioId, date, validation.feedback ?? []);
    await queueOrders(tx, { id: proposalId, portfolioId, priceSource }, validation.orders ?? [], now);
    return receipt;
  });
}
