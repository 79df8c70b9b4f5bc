// Stores receipts, which record the outcome of review signals.
import { and, desc, eq, inArray } from "drizzle-orm";
import type { ReviewRequest } from "../../domain/review/decision.ts";
import type { OrderView, Receipt } from "../../domain/review/receipt.ts";
import type { Db } from "../database.ts";
import { receipts } from "../schema/review.ts";

export type ReceiptRow = typeof receipts.$inferSelect;

export async function findReceipt(db: Db, id: string): Promise<ReceiptRow | undefined> {
  const [receipt] = await db.select().from(receipts).where(eq(receipts.id, id));
  return receipt;
}

export function toReceiptView(
  { contentHash: _hash, exposesCode: _exposes, createdAt, ...receipt }: ReceiptRow,
  orders: OrderView[],
): Receipt {
  return { ...receipt, createdAt: createdAt.toISOString(), orders: receipt.outcome === "approved" ? orders : [] };
}

export function listRefusedReceipts(db: Db, proposalIds: string[]): Promise<ReceiptRow[]> {
  return db
    .select()
    .from(receipts)
    .where(and(inArray(receipts.proposalId, proposalIds), eq(receipts.outcome, "refused")))
    .orderBy(desc(receipts.createdAt))
    .limit(100);
}

/**
 * Returns `accepted` only for a newly inserted, valid decision. The caller must then apply it in the same transaction.
 */
export async function writeReceipt(
  tx: Db,
  proposalId: string,
  { receiptId, action, contentHash, exposesCode = false }: ReviewRequest,
  { notPendingReason, reasons, now }: { notPendingReason: string | undefined; reasons: string[]; now: Date },
): Promise<{ receipt: ReceiptRow; accepted?: "approved" | "rejected" }> {
  const accepted = action === "approve" ? "approved" : "rejected";
  const outcome = notPendingReason ? "too-late" : reasons.length > 0 ? "refused" : accepted;
  const receipt: ReceiptRow = {
    id: receiptId,
    proposalId,
    action,
    contentHash,
    exposesCode,
    outcome,
    reasons: notPendingReason ? [notPendingReason] : reasons,
    createdAt: now,
  };
  const insertedRows = await tx.insert(receipts).values(receipt).onConflictDoNothing().returning({ id: receipts.id });
  // For a duplicate `receiptId`, return the stored receipt regardless of the current validation result.
  if (insertedRows.length === 0) return { receipt: (await findReceipt(tx, receiptId)) ?? receipt };
  return outcome === accepted ? { receipt, accepted } : { receipt };
}
