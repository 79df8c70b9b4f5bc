// Submits a decision on a stock or Kalshi proposal: it validates the decision, signals the review's workflow, and waits
// for the receipt. Only that workflow records a decision or fills an order.
import { loadReviewSecret } from "../../db/review/codes.ts";
import { findReceipt, toReceiptView } from "../../db/review/receipts.ts";
import { DomainError, createKeyReuseError } from "../../domain/core/errors.ts";
import { signPayload } from "../../domain/review/code.ts";
import { readSignal, type ReviewBody, type ReviewRequest, type ReviewAction } from "../../domain/review/decision.ts";
import type { Receipt } from "../../domain/review/receipt.ts";
import { REVIEW_WORKFLOW } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { callTemporalWithDeadline } from "../workflows.ts";
import { loadReviewHandler, type ReviewHandler } from "./handlers.ts";

const RECEIPT_TIMEOUT_MS = 5_000;

/** The decision is recorded in Temporal, but no worker has written its receipt yet. */
export interface AcceptedDecision {
  receiptId: string;
}

export function createDecisionService(dependencies: Dependencies) {
  const { db, changes } = dependencies;

  async function awaitReceipt(
    handler: ReviewHandler,
    proposalId: string,
    receiptId: string,
    contentHash?: string,
  ): Promise<Receipt | AcceptedDecision> {
    async function readReceipt(): Promise<Receipt | undefined> {
      const row = await findReceipt(db, receiptId);
      if (row && contentHash !== undefined && row.contentHash !== contentHash) throw createKeyReuseError();
      return row && toReceiptView(row, await handler.listOrders());
    }
    const isFillAttempted = (receipt?: Receipt): boolean =>
      receipt?.orders.every(({ status }) => status !== "queued") ?? false;
    const receipt = await changes.watch({ id: proposalId }, RECEIPT_TIMEOUT_MS, readReceipt, isFillAttempted);
    if (receipt?.outcome === "refused") throw new DomainError("invalid", receipt.reasons);
    if (receipt?.outcome === "too-late") throw new DomainError("conflict", receipt.reasons);
    return receipt ?? { receiptId };
  }

  /**
   * Validates before signalling, so that most invalid decisions fail without a worker. The workflow validates again
   * under the lock.
   */
  async function validateAndSignal(
    handler: ReviewHandler,
    proposalId: string,
    request: ReviewRequest,
    payload: ReviewBody,
  ): Promise<void> {
    const { reasons, quotes } =
      handler.notPendingReason === undefined
        ? await handler.validate(request)
        : { reasons: [handler.notPendingReason] };
    if (reasons.length === 0) {
      const { code: _unused, ...decision } = { ...payload, quotes };
      const signedPayload = signPayload(await loadReviewSecret(db), proposalId, request.action, decision);
      const options = { ...handler.workflow, signal: request.action, signalArgs: [signedPayload] };
      await callTemporalWithDeadline(dependencies, ({ workflow }) =>
        workflow.signalWithStart(REVIEW_WORKFLOW, options),
      );
      return;
    }
    // A concurrent decision, possibly a duplicate of this one, may have closed the proposal and spent the cash.
    const notPendingReason =
      handler.notPendingReason ?? (await loadReviewHandler(dependencies, proposalId)).notPendingReason;
    if (await findReceipt(db, request.receiptId)) return;
    throw notPendingReason === undefined
      ? new DomainError("invalid", reasons)
      : new DomainError("conflict", notPendingReason);
  }

  async function submitDecision(
    proposalId: string,
    action: ReviewAction,
    body: ReviewBody,
    key: string,
  ): Promise<Receipt | AcceptedDecision> {
    const payload = { ...body, idempotencyKey: body.idempotencyKey ?? key };
    const request = readSignal(proposalId, { action, payload, fallbackKey: key });
    const handler = await loadReviewHandler(dependencies, proposalId);
    await validateAndSignal(handler, proposalId, request, payload);
    return awaitReceipt(handler, proposalId, request.receiptId, request.contentHash);
  }

  return {
    submitDecision,
    getReceipt: async (proposalId: string, receiptId: string): Promise<Receipt | AcceptedDecision> =>
      awaitReceipt(await loadReviewHandler(dependencies, proposalId), proposalId, receiptId),
  };
}
