// Stores Kalshi orders and market settlements.
import { and, asc, eq, getTableColumns, inArray, ne, sql } from "drizzle-orm";
import { EMPTY_FILL_TOTALS, type Intent } from "../../domain/prediction/execution.ts";
import type { TradingEnvironment } from "../../domain/prediction/proposal.ts";
import type { Db } from "../database.ts";
import { kalshiOrders, kalshiProposals, kalshiSettlements } from "../schema/prediction.ts";

export type KalshiOrderRow = typeof kalshiOrders.$inferSelect;

export function listGroupOrders(db: Db, proposalIds: string[]): Promise<KalshiOrderRow[]> {
  return db.select().from(kalshiOrders).where(inArray(kalshiOrders.proposalId, proposalIds));
}

/** Returns the orders of the trading environment `venue`, ordered by `sentAt`. */
export function listKalshiOrders(db: Db, venue: TradingEnvironment): Promise<KalshiOrderRow[]> {
  return db
    .select(getTableColumns(kalshiOrders))
    .from(kalshiOrders)
    .innerJoin(kalshiProposals, eq(kalshiProposals.id, kalshiOrders.proposalId))
    .where(eq(kalshiProposals.venue, venue))
    .orderBy(asc(kalshiOrders.sentAt));
}

/** Inserts the order for `leg`. No-op if that leg already has an order. */
export async function storeIntent(db: Db, proposalId: string, leg: number, intent: Intent): Promise<void> {
  await db
    .insert(kalshiOrders)
    .values({ proposalId, leg, intent, state: "intended", filled: EMPTY_FILL_TOTALS })
    .onConflictDoNothing();
}

/** Applies `change` and returns the updated row. Returns undefined if `sends` has changed or the order is `done`. */
export async function updateOrder(
  db: Db,
  { proposalId, leg, sends }: KalshiOrderRow,
  change: Partial<KalshiOrderRow>,
): Promise<KalshiOrderRow | undefined> {
  const [updatedRow] = await db
    .update(kalshiOrders)
    .set(change)
    .where(
      and(
        eq(kalshiOrders.proposalId, proposalId),
        eq(kalshiOrders.leg, leg),
        eq(kalshiOrders.sends, sends),
        ne(kalshiOrders.state, "done"),
      ),
    )
    .returning();
  return updatedRow;
}

export async function loadSettlements(db: Db, venue: TradingEnvironment): Promise<Map<string, string>> {
  const rows = await db.select().from(kalshiSettlements).where(eq(kalshiSettlements.venue, venue));
  return new Map(rows.map(({ market, value }) => [market, value]));
}

export async function saveSettlements(db: Db, settlements: (typeof kalshiSettlements.$inferInsert)[]): Promise<void> {
  if (settlements.length > 0) await db.insert(kalshiSettlements).values(settlements).onConflictDoNothing();
}

/** Returns the orders for `market` and `side` in `venue` that were placed at or after `since`. */
export function listPlacedOrders(
  db: Db,
  venue: TradingEnvironment,
  { market, side }: Intent,
  since: Date,
): Promise<KalshiOrderRow[]> {
  const { intent, exchangeId, proposalId } = kalshiOrders;
  return db
    .select(getTableColumns(kalshiOrders))
    .from(kalshiOrders)
    .innerJoin(kalshiProposals, eq(kalshiProposals.id, proposalId))
    .where(
      and(
        eq(kalshiProposals.venue, venue),
        sql`${intent}->>'market' = ${market} and ${intent}->>'side' = ${side} and ${exchangeId} >= ${since.toISOString()}`,
      ),
    );
}
