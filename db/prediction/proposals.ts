// Stores Kalshi proposals and their status transitions.
import { and, desc, eq, gt, gte, inArray, ne, or, sql } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import { buildOrderViews } from "../../domain/prediction/execution.ts";
import { formatLeg, sumLegCosts } from "../../domain/prediction/pricing.ts";
import type { KalshiProposal, KalshiStatus, Leg, TradingEnvironment } from "../../domain/prediction/proposal.ts";
import { getReviewCode } from "../../domain/review/code.ts";
import { getEffectiveStatus, validateStillPending, type ReviewRequest } from "../../domain/review/decision.ts";
import { raiseAlerts } from "../alerts.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { buildReadableJsonSql } from "../json.ts";
import { loadCodeSources } from "../review/codes.ts";
import { listRefusedReceipts, writeReceipt, type ReceiptRow } from "../review/receipts.ts";
import { kalshiProposals } from "../schema/prediction.ts";
import { buildWordFilter } from "../search.ts";
import { listGroupOrders } from "./orders.ts";

export type KalshiProposalRow = typeof kalshiProposals.$inferSelect;

export async function findKalshiProposal(db: Db, id: string): Promise<KalshiProposalRow | undefined> {
  return (await db.select().from(kalshiProposals).where(eq(kalshiProposals.id, id)))[0];
}

export async function loadKalshiProposal(db: Db, id: string): Promise<KalshiProposalRow> {
  const proposal = await findKalshiProposal(db, id);
  if (!proposal) throw new DomainError("not-found", `There is no proposal ${id}.`, { code: "list-kalshi-proposals" });
  return proposal;
}

/** Returns proposals newest first. `search` matches the id, status, venue, model, thesis, note and legs. */
export function listKalshiProposals(db: Db, { limit, offset = 0, search }: ListRequest): Promise<KalshiProposalRow[]> {
  const { id, status, venue, model, thesis, note, createdAt } = kalshiProposals;
  const legText = sql`(select string_agg(concat_ws(' ', leg ->> 'action', leg ->> 'side', leg ->> 'market', leg ->> 'title'), ' ')
    from json_array_elements(${buildReadableJsonSql("legs")}) as leg)`;
  return db
    .select()
    .from(kalshiProposals)
    .where(buildWordFilter(search, [id, status, venue, model, thesis, note, legText]))
    .orderBy(desc(createdAt), desc(id))
    .limit(limit)
    .offset(offset);
}

export function listEnvironmentProposals(db: Db, venue: TradingEnvironment): Promise<KalshiProposalRow[]> {
  return db
    .select()
    .from(kalshiProposals)
    .where(eq(kalshiProposals.venue, venue))
    .orderBy(desc(kalshiProposals.createdAt));
}

/** Returns pending and executing proposals. If `now` is omitted, includes pending ones that are past `expiresAt`. */
export function listActiveProposals(db: Db, now = new Date(0)): Promise<KalshiProposalRow[]> {
  const { status, expiresAt, createdAt } = kalshiProposals;
  return db
    .select()
    .from(kalshiProposals)
    .where(or(eq(status, "executing"), and(eq(status, "pending"), gt(expiresAt, now))))
    .orderBy(desc(createdAt));
}

/**
 * Returns the legs that holdings may not include yet: those of executing groups, and of groups closed at or after
 * `holdingsReadAt`.
 */
export async function listCommittedLegs(
  db: Db,
  venue: TradingEnvironment,
  holdingsReadAt: Date,
  exceptId = "",
): Promise<Leg[]> {
  const { status, closedAt } = kalshiProposals;
  const isClosedSinceRead = and(inArray(status, ["filled", "partial", "half-done"]), gte(closedAt, holdingsReadAt));
  const rows = await db
    .select({ legs: kalshiProposals.legs })
    .from(kalshiProposals)
    .where(
      and(
        eq(kalshiProposals.venue, venue),
        ne(kalshiProposals.id, exceptId),
        or(eq(status, "executing"), isClosedSinceRead),
      ),
    );
  return rows.flatMap(({ legs }) => legs);
}

export function insertKalshiProposal(
  db: Db,
  proposal: Omit<KalshiProposalRow, "status" | "note" | "closedAt">,
): Promise<void> {
  const { id, legs, model, unwinds, venue } = proposal;
  const title =
    unwinds === null
      ? `The Kalshi analyst proposes a trade (${venue})`
      : `A Kalshi trade is half-done, and can be unwound (${venue})`;
  const text = `${toSingleLine(legs.map(formatLeg).join(", "), 600)}, by ${formatModelLabel(model)}.`;
  return db.transaction(async (tx) => {
    await tx
      .insert(kalshiProposals)
      .values({ ...proposal, status: "pending" })
      .onConflictDoNothing();
    await raiseAlerts(tx, [{ cause: id, kind: "proposal", portfolioId: null, title, text, path: `/review/${id}` }]);
  });
}

export async function transitionProposalStatus(
  db: Db,
  id: string,
  from: KalshiStatus,
  change: Partial<Pick<KalshiProposalRow, "status" | "note" | "closedAt">>,
): Promise<void> {
  await db
    .update(kalshiProposals)
    .set(change)
    .where(and(eq(kalshiProposals.id, id), eq(kalshiProposals.status, from)));
}

/** Records a decision under an account-wide lock, so that concurrent approvals cannot together exceed a limit. */
export function recordKalshiDecision(
  db: Db,
  id: string,
  request: ReviewRequest,
  now: Date,
  validateDecision: (tx: Db) => Promise<string[]>,
): Promise<ReceiptRow> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "kalshi account");
    await tx.select({ id: kalshiProposals.id }).from(kalshiProposals).where(eq(kalshiProposals.id, id)).for("update");
    const notPendingReason = validateStillPending(await loadKalshiProposal(tx, id), now);
    const { receipt, accepted } = await writeReceipt(tx, id, request, {
      notPendingReason,
      reasons: notPendingReason ? [] : await validateDecision(tx),
      now,
    });
    if (accepted === "approved") await transitionProposalStatus(tx, id, "pending", { status: "executing" });
    if (accepted === "rejected")
      await transitionProposalStatus(tx, id, "pending", {
        status: "rejected",
        closedAt: now,
        note: request.body.reason ?? null,
      });
    return receipt;
  });
}

export async function loadKalshiProposalViews(
  db: Db,
  rows: readonly KalshiProposalRow[],
  now: Date,
): Promise<KalshiProposal[]> {
  const ids = rows.map(({ id }) => id);
  const [orders, refusedReceipts, getCodeSource] = await Promise.all([
    listGroupOrders(db, ids),
    listRefusedReceipts(db, ids),
    loadCodeSources(db, ids),
  ]);
  const ordersById = Map.groupBy(orders, ({ proposalId }) => proposalId);
  return rows.map((row) => {
    const { closedAt: _closedAt, ...proposal } = row;
    const status = getEffectiveStatus(row, now);
    const approved = status !== "pending" && status !== "rejected" && status !== "expired";
    return {
      ...proposal,
      ...sumLegCosts(row.legs),
      code: status === "pending" ? getReviewCode(getCodeSource(row.id)) : null,
      status,
      orders: approved ? buildOrderViews(row.legs, ordersById.get(row.id) ?? [], status === "executing") : [],
      refusals:
        status === "pending" ? (refusedReceipts.find(({ proposalId }) => proposalId === row.id)?.reasons ?? []) : [],
      createdAt: row.createdAt.toISOString(),
      expiresAt: row.expiresAt.toISOString(),
    };
  });
}
