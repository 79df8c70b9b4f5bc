// The schemas of an approval and a rejection, and the parsing of their signals.
import { z } from "zod";
import { hashValue, deriveId } from "../core/hash.ts";
import { decimalInputSchema } from "../core/money.ts";
import { describeIssues, createTextSchema } from "../core/schema.ts";
import { toSingleLine } from "../core/text.ts";
import { tickerSchema } from "../market/ticker.ts";

export const idempotencyKeySchema = z.string().regex(/^[ -~]{1,200}$/, "must be 1 to 200 printable ASCII characters");

// Strict, because ignoring a misspelt `skip` key would approve the line.
const lineEditSchema = z.strictObject({
  line: z.int().min(1).meta({ description: "The line's number, from 1" }),
  skip: z.boolean().optional(),
  ticker: tickerSchema.optional(),
  quantity: decimalInputSchema.optional(),
  stopLossPrice: decimalInputSchema.optional(),
  takeProfitPrice: decimalInputSchema.optional(),
  confirm: z.boolean().optional().meta({ description: "The ticker is right, though the company's name differs" }),
  reason: createTextSchema(500).optional(),
});
export type LineEdit = z.infer<typeof lineEditSchema>;

export const rejectionSchema = z
  .strictObject({
    reason: createTextSchema(2_000).optional().meta({ description: "Shown to the agent in its next briefs" }),
    idempotencyKey: idempotencyKeySchema.optional(),
    code: z.string().max(100).optional().meta({ description: "The proposal's code. Only a Temporal signal needs it" }),
  })
  .meta({ id: "Rejection" });

export const approvalSchema = rejectionSchema
  .extend({
    lines: z.array(lineEditSchema).max(100).optional(),
    quotes: z
      .record(
        tickerSchema,
        decimalInputSchema.refine((quote) => Number(quote) >= 1e-12, "must be above zero"),
      )
      .optional()
      .meta({ description: "The prices that you saw, by ticker. Default: those that the lines were proposed at" }),
  })
  .meta({ id: "Approval" });

export type ReviewAction = "approve" | "reject";
export type ReviewBody = z.infer<typeof approvalSchema>;

/** A received signal, before validation. */
export interface ReviewSignal {
  action: ReviewAction;
  payload: unknown;
  /** Used if the payload has no idempotency key. */
  fallbackKey: string;
}

export interface ReviewRequest {
  action: ReviewAction;
  receiptId: string;
  contentHash: string;
  body: ReviewBody;
  /** The payload's validation errors. If there are any, the request must be refused. */
  malformed: string[];
  /** True if the signal contained a valid review code, which the workflow history now exposes. */
  exposesCode?: boolean;
}

export function readSignal(proposalId: string, { action, payload, fallbackKey }: ReviewSignal): ReviewRequest {
  const parsed = (action === "approve" ? approvalSchema : rejectionSchema).safeParse(payload ?? {});
  const { idempotencyKey = fallbackKey, code: _code, ...body } = parsed.data ?? {};
  const malformed = parsed.error
    ? describeIssues(parsed.error).map((issue) => toSingleLine(`Payload: ${issue}`, 300))
    : [];
  const receiptId = deriveId("c", proposalId, idempotencyKey);
  return {
    action,
    receiptId,
    contentHash: hashValue([action, body.reason, "lines" in body ? body.lines : undefined]),
    body,
    malformed,
  };
}

/** `refused` leaves the proposal pending. `too-late` means that it was already decided, expired or superseded. */
export const RECEIPT_OUTCOMES = ["approved", "rejected", "refused", "too-late"] as const;
export type ReceiptOutcome = (typeof RECEIPT_OUTCOMES)[number];

/** The review's phase: `pending` waits for a decision and `filling` for the market, each for at most `waitMs`. */
export type ReviewState = { phase: "pending" | "filling"; waitMs: number } | { phase: "closed" };

/** Returns `expired` for a pending proposal past `expiresAt`, so that a late expiry timer cannot allow an approval. */
export function getEffectiveStatus<Status extends string>(
  proposal: { status: Status; expiresAt: Date },
  now: Date,
): Status | "expired" {
  return proposal.status === "pending" && proposal.expiresAt <= now ? "expired" : proposal.status;
}

/** Kalshi proposals share the stock proposals' signals and receipts, and are distinguished by their id prefix. */
export function isKalshiProposal(id: string): boolean {
  return id.startsWith("k-");
}

export function validateStillPending(
  proposal: { id: string; status: string; expiresAt: Date },
  now: Date,
): string | undefined {
  const { id, expiresAt } = proposal;
  const status = getEffectiveStatus(proposal, now);
  if (status === "pending") return undefined;
  if (status === "empty") return `${id} proposes no trade, so there is nothing to decide.`;
  if (status === "expired")
    return `${id} expired at ${expiresAt.toISOString()}. ${isKalshiProposal(id) ? "Ask the analyst" : "Run the persona"} again.`;
  if (status === "superseded") return `${id} was already superseded by a newer proposal.`;
  return `${id} was already ${status === "rejected" ? status : "approved"}.`;
}
