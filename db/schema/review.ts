// The tables of stock proposals, receipts and orders.
import { sql } from "drizzle-orm";
import { boolean, index, integer, json, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Evidence } from "../../domain/research/evidence.ts";
import type { Source } from "../../domain/llm/model.ts";
import type { Trade } from "../../domain/portfolio/ledger.ts";
import type { Order } from "../../domain/portfolio/orders.ts";
import type { ProposalLine, ProposalStatus, TradingRules } from "../../domain/portfolio/proposal.ts";
import type { ReceiptOutcome, ReviewAction } from "../../domain/review/decision.ts";
import type { OrderStatus } from "../../domain/review/receipt.ts";
import { defineInstantColumn } from "./columns.ts";
import { definePortfolioReference, runs } from "./portfolio.ts";

export const proposals = pgTable(
  "proposals",
  {
    id: text().primaryKey(),
    /** Null for a manual trade. */
    runId: text()
      .unique()
      .references(() => runs.id),
    portfolioId: definePortfolioReference(),
    status: text().$type<ProposalStatus>().notNull(),
    model: text().notNull(),
    priceSource: text().notNull(),
    summary: text().notNull(),
    lines: json().$type<ProposalLine[]>().notNull(),
    rules: json().$type<TradingRules>().notNull(),
    sources: json().$type<Source[]>().notNull(),
    missing: json().$type<string[]>().notNull(),
    notes: json().$type<string[]>().notNull(),
    /** One item for each line. Empty for a manual trade, and for a proposal that 0.2.0 stored. */
    evidence: json().$type<Evidence[]>().notNull().default([]),
    /** What the agent wants its next run to remember. */
    agentNotes: json().$type<{ date: IsoDate; text: string }>(),
    createdAt: defineInstantColumn().notNull(),
    expiresAt: defineInstantColumn().notNull(),
    closedAt: defineInstantColumn(),
    /** The reason that the reviewer gave with the decision. */
    reviewReason: text(),
    /** Whether the proposal's lines have been queued in the shadow account. */
    shadowed: boolean().notNull().default(false),
  },
  (table) => [
    index().on(table.portfolioId, table.createdAt),
    index("unshadowed_proposals")
      .on(table.portfolioId)
      .where(sql`not shadowed`),
    uniqueIndex("one_pending_proposal")
      .on(table.portfolioId)
      .where(sql`status = 'pending'`),
  ],
);

const defineProposalReference = () =>
  text()
    .notNull()
    .references(() => proposals.id);

/** The outcome of one approve or reject signal. */
export const receipts = pgTable(
  "receipts",
  {
    id: text().primaryKey(),
    /** The id of a stock proposal or a Kalshi proposal. */
    proposalId: text().notNull(),
    action: text().$type<ReviewAction>().notNull(),
    contentHash: text().notNull(),
    outcome: text().$type<ReceiptOutcome>().notNull(),
    reasons: json().$type<string[]>().notNull(),
    /** True if the signal contained the review code, which is then visible in the workflow history. */
    exposesCode: boolean().notNull().default(false),
    createdAt: defineInstantColumn().notNull(),
  },
  (table) => [index().on(table.proposalId)],
);

export const orders = pgTable(
  "orders",
  {
    proposalId: defineProposalReference(),
    line: integer().notNull(),
    portfolioId: definePortfolioReference(),
    status: text().$type<OrderStatus>().notNull(),
    order: json().$type<Order>().notNull(),
    trade: json().$type<Trade>(),
    note: text(),
    approvedAt: defineInstantColumn().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.proposalId, table.line] }),
    index("open_orders")
      .on(table.portfolioId)
      .where(sql`status in ('queued', 'waiting')`),
  ],
);
