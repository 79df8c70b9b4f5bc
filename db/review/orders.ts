// Stores stock orders and fills them.
import { and, asc, eq, inArray, isNull, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { buildTradePosting } from "../../domain/portfolio/ledger.ts";
import { executeOrders, type FillDecision, type Order } from "../../domain/portfolio/orders.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import type { Db } from "../database.ts";
import { addFeedback } from "../portfolio/guidance.ts";
import { appendEntries, lockAccount } from "../portfolio/ledger.ts";
import { portfolios } from "../schema/portfolio.ts";
import { orders } from "../schema/review.ts";

export type OrderRow = typeof orders.$inferSelect;

export const isOpenOrder = sql`${orders.status} in ('queued', 'waiting')`;

export function isOpenRow({ status }: OrderRow): boolean {
  return status === "queued" || status === "waiting";
}

export function listOrders(db: Db, proposalIds: string[]): Promise<OrderRow[]> {
  return db.select().from(orders).where(inArray(orders.proposalId, proposalIds)).orderBy(asc(orders.line));
}

export function listOpenOrderRows(db: Db, portfolioId?: string): Promise<OrderRow[]> {
  return db
    .select()
    .from(orders)
    .where(and(portfolioId === undefined ? undefined : eq(orders.portfolioId, portfolioId), isOpenOrder));
}

export async function listOpenOrders(db: Db, portfolioId: string): Promise<Order[]> {
  return (await listOpenOrderRows(db, portfolioId)).map(({ order }) => order);
}

export async function listOpenOrderViews(db: Db, portfolioId: string): Promise<OrderView[]> {
  return (await listOpenOrderRows(db, portfolioId)).map(toOrderView);
}

export function toOrderView({ order, trade, status, note }: OrderRow): OrderView {
  const { line, ticker, action, quantity: approvedQuantity, approvedPrice } = order;
  const fill = { quantity: trade?.quantity ?? approvedQuantity, price: trade?.price ?? null, fee: trade?.fee ?? null };
  return { line, ticker, action, status, approvedQuantity, approvedPrice, ...fill, note };
}

/**
 * Inserts the orders, and sets the portfolio's `priceSource` if it is null. The caller must hold the portfolio's row
 * lock.
 */
export async function queueOrders(
  tx: Db,
  { id: proposalId, portfolioId, priceSource }: { id: string; portfolioId: string; priceSource: string },
  approvedOrders: readonly Order[],
  approvedAt: Date,
): Promise<void> {
  if (approvedOrders.length === 0) return;
  const queued = { proposalId, portfolioId, status: "queued", approvedAt } as const;
  await tx.insert(orders).values(approvedOrders.map((order) => ({ ...queued, line: order.line, order })));
  await tx
    .update(portfolios)
    .set({ priceSource })
    .where(and(eq(portfolios.id, portfolioId), isNull(portfolios.priceSource)));
}

/**
 * Fills a proposal's open orders in one transaction, under the portfolio's row lock. Returns whether any is still
 * waiting.
 */
export function fillOrders(
  db: Db,
  { proposalId, portfolioId }: Pick<OrderRow, "proposalId" | "portfolioId">,
  today: IsoDate,
  getFillDecision: (order: Order) => FillDecision,
): Promise<boolean> {
  return db.transaction(async (tx) => {
    const account = await lockAccount(tx, portfolioId);
    const rows = await listOrders(tx, [proposalId]);
    const pendingOrders = rows.filter(isOpenRow).map(({ order }) => order);
    const filled = rows.flatMap(({ order, trade }) => (trade ? [{ order, trade }] : []));
    const hasEarlierOpenSells = (await listOpenOrderRows(tx, portfolioId)).some(
      (other) => other.order.action === "SELL" && other.approvedAt < (rows[0]?.approvedAt ?? other.approvedAt),
    );
    const settlements = executeOrders(account, pendingOrders, getFillDecision, filled, hasEarlierOpenSells);
    const postings = settlements.flatMap(([{ line }, { trade }]) =>
      trade ? [buildTradePosting(`${proposalId}/${line}`, trade)] : [],
    );
    await appendEntries(tx, portfolioId, account, postings);
    for (const [{ line }, settlement] of settlements) {
      await tx
        .update(orders)
        .set(settlement)
        .where(and(eq(orders.proposalId, proposalId), eq(orders.line, line)));
    }
    const feedbackTexts = settlements.flatMap(([{ action, quantity, ticker }, { status, note }]) => {
      if (status === "waiting" || note === null) return [];
      return `Approved ${action} ${quantity} ${ticker} ${status === "filled" ? "filled in part" : "did not fill"}: ${note}`;
    });
    await addFeedback(tx, portfolioId, today, feedbackTexts);
    return settlements.some(([, { status }]) => status === "waiting");
  });
}

export function withdrawOrders(db: Db, { id, portfolioId }: { id: string; portfolioId: string }): Promise<void> {
  const note = "The reviewer withdrew it.";
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    await tx
      .update(orders)
      .set({ status: "unfilled", note })
      .where(and(eq(orders.proposalId, id), isOpenOrder));
    const isWithdrawn = (await listOrders(tx, [id])).some((order) => order.note === note);
    if (!isWithdrawn)
      throw new DomainError("conflict", `Proposal ${id} has no open order to withdraw.`, {
        code: "reject-proposal",
        id,
      });
  });
}
