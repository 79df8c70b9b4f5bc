// Archives and restores portfolios.
import { and, eq } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import type { Db } from "../database.ts";
import { isOpenOrder } from "../review/orders.ts";
import { closeProposal } from "../review/proposals.ts";
import { runs } from "../schema/portfolio.ts";
import { orders, proposals } from "../schema/review.ts";
import { lockAccount } from "./ledger.ts";
import { setArchived, type Portfolio } from "./portfolios.ts";
import { saveSchedule } from "./schedules.ts";

/** Expires the pending proposal, cancels open orders and deletes the schedule. The ledger and history are retained. */
export function archivePortfolio(db: Db, id: string, now: Date): Promise<void> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, id);
    const [activeRun] = await tx
      .select({ id: runs.id })
      .from(runs)
      .where(and(eq(runs.portfolioId, id), eq(runs.status, "running")));
    if (activeRun)
      throw new DomainError("conflict", `${id} is running, as ${activeRun.id}.`, {
        code: "cancel-run",
        id: activeRun.id,
      });
    const [pendingProposal] = await tx
      .select({ id: proposals.id })
      .from(proposals)
      .where(and(eq(proposals.portfolioId, id), eq(proposals.status, "pending")));
    if (pendingProposal) await closeProposal(tx, pendingProposal.id, "expired", now);
    await tx
      .update(orders)
      .set({ status: "unfilled", note: "The portfolio was archived." })
      .where(and(eq(orders.portfolioId, id), isOpenOrder));
    await saveSchedule(tx, id, null, { pausedBecause: undefined, now });
    await setArchived(tx, id, true);
  });
}

export function restorePortfolio(db: Db, { id, persona, archivedAt }: Portfolio, now: Date): Promise<void> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, id);
    await setArchived(tx, id, false);
    if (archivedAt) await saveSchedule(tx, id, persona.timetable, { pausedBecause: "It was archived.", now });
  });
}
