// Records an owner's trade as an approved proposal.
import { createKeyReuseError } from "../../domain/core/errors.ts";
import type { MarketTime } from "../../domain/market/market.ts";
import { computeAvailableBalance } from "../../domain/portfolio/checks.ts";
import type { Order } from "../../domain/portfolio/orders.ts";
import { MANUAL, type OrderRequest, type ProposalLine } from "../../domain/portfolio/proposal.ts";
import type { AvailableBalance } from "../../domain/portfolio/rules.ts";
import type { Db } from "../database.ts";
import { addFeedback } from "../portfolio/guidance.ts";
import { lockAccount } from "../portfolio/ledger.ts";
import { proposals } from "../schema/review.ts";
import { listOpenOrders, queueOrders } from "./orders.ts";
import { findProposal, type ProposalRow } from "./proposals.ts";

const describeTrade = ({ action, quantity, ticker }: OrderRequest): string => `${action} ${quantity} ${ticker}`;

export function recordManualTrade(
  db: Db,
  {
    orderRequest,
    ...proposal
  }: Pick<ProposalRow, "id" | "portfolioId" | "priceSource" | "rules"> & { orderRequest: OrderRequest },
  { now, date }: MarketTime,
  validateTrade: (available: AvailableBalance) => { lines: ProposalLine[]; orders: Order[] },
): Promise<void> {
  const { id, portfolioId } = proposal;
  const summary = `The owner ordered ${describeTrade(orderRequest)}.`;
  return db.transaction(async (tx) => {
    const account = await lockAccount(tx, portfolioId);
    const existingProposal = await findProposal(tx, id);
    if (existingProposal && existingProposal.summary !== summary) throw createKeyReuseError();
    if (existingProposal) return;
    const { lines, orders } = validateTrade(computeAvailableBalance(account, await listOpenOrders(tx, portfolioId)));
    const approvalColumns = {
      status: "approved",
      createdAt: now,
      expiresAt: now,
      closedAt: now,
      shadowed: true,
    } as const;
    await tx
      .insert(proposals)
      .values({ ...proposal, ...approvalColumns, model: MANUAL, summary, lines, sources: [], missing: [], notes: [] });
    await queueOrders(tx, proposal, orders, now);
    await addFeedback(tx, portfolioId, date, [summary]);
  });
}
