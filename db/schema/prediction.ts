// The tables of Kalshi data, proposals, orders and conversations.
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  numeric,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { Dialogue } from "../../domain/llm/model.ts";
import type { AnalystEvent } from "../../domain/prediction/conversation.ts";
import type { FileKind, Script } from "../../domain/prediction/data.ts";
import type { FillTotals, Intent, OrderState } from "../../domain/prediction/execution.ts";
import type { KalshiStatus, Leg, TradingEnvironment } from "../../domain/prediction/proposal.ts";
import { defineDateColumn, defineInstantColumn } from "./columns.ts";
import { defineJobReference } from "./jobs.ts";

/**
 * The catalog of Parquet files. Files are immutable. A replaced file is retained after `retiredAt` for running queries.
 */
export const kalshiFiles = pgTable("kalshi_files", {
  name: text().primaryKey(),
  /** The market set: the real exchange's, the demo exchange's or the synthetic one. */
  source: text().notNull(),
  kind: text().$type<FileKind>().notNull(),
  part: text().notNull(),
  days: text().array().notNull(),
  rows: bigint({ mode: "number" }).notNull(),
  /** Whether the details of every market in the file have been fetched. */
  backfilled: boolean().notNull().default(false),
  createdAt: defineInstantColumn().notNull().defaultNow(),
  retiredAt: defineInstantColumn(),
});

export const kalshiSchedule = pgTable("kalshi_schedule", {
  only: boolean().primaryKey().default(true),
  everyMinutes: integer().notNull(),
  since: defineDateColumn().notNull(),
});

export const kalshiProposals = pgTable(
  "kalshi_proposals",
  {
    id: text().primaryKey(),
    status: text().$type<KalshiStatus>().notNull(),
    venue: text().$type<TradingEnvironment>().notNull(),
    model: text().notNull(),
    thesis: text().notNull(),
    probability: doublePrecision(),
    legs: json().$type<Leg[]>().notNull(),
    unwinds: text(),
    note: text(),
    createdAt: defineInstantColumn().notNull(),
    expiresAt: defineInstantColumn().notNull(),
    closedAt: defineInstantColumn(),
  },
  (table) => [index().on(table.createdAt), index().on(table.status)],
);

export const kalshiOrders = pgTable(
  "kalshi_orders",
  {
    proposalId: text()
      .notNull()
      .references(() => kalshiProposals.id),
    leg: integer().notNull(),
    intent: json().$type<Intent>().notNull(),
    state: text().$type<OrderState>().notNull(),
    /** Incremented before each send, by the worker that sends it. */
    sends: integer().notNull().default(0),
    sentAt: defineInstantColumn(),
    exchangeId: text(),
    filled: json().$type<FillTotals>().notNull(),
    note: text(),
  },
  (table) => [primaryKey({ columns: [table.proposalId, table.leg] })],
);

/** `value` is the payout of one YES contract. */
export const kalshiSettlements = pgTable(
  "kalshi_settlements",
  { venue: text().$type<TradingEnvironment>().notNull(), market: text().notNull(), value: numeric().notNull() },
  (table) => [primaryKey({ columns: [table.venue, table.market] })],
);

export const conversations = pgTable(
  "conversations",
  {
    id: text().primaryKey(),
    model: text().notNull(),
    topic: text().notNull(),
    /** Set once, by the first turn, because vendors reject a modified message history. */
    instructions: text(),
    /** Set once, with `instructions`, because vendors validate stored reasoning against the original tool list. */
    tools: json().$type<Dialogue["tools"]>(),
    lastNumber: integer().notNull().default(0),
    summary: text(),
    startedAt: defineInstantColumn().notNull().defaultNow(),
    clearedAt: defineInstantColumn(),
  },
  () => [
    uniqueIndex("one_open_conversation")
      .on(sql`(true)`)
      .where(sql`cleared_at is null`),
  ],
);

export const conversationEvents = pgTable(
  "conversation_events",
  {
    conversationId: text()
      .notNull()
      .references(() => conversations.id),
    number: integer().notNull(),
    turnId: defineJobReference(),
    /** The idempotency key. Null for delta events. */
    cause: text().unique(),
    event: json().$type<AnalystEvent>().notNull(),
    /** The vendor's raw response, and the ids of its tool calls. */
    answer: json().$type<{ raw: unknown; callIds: string[] }>(),
  },
  (table) => [primaryKey({ columns: [table.conversationId, table.number] }), index().on(table.turnId)],
);

export const knowledgeVersions = pgTable("knowledge_versions", {
  version: integer().primaryKey(),
  cause: text().notNull().unique(),
  text: text().notNull(),
  author: text().notNull(),
  note: text().notNull(),
  createdAt: defineInstantColumn().notNull().defaultNow(),
});

export const analystScripts = pgTable("analyst_scripts", {
  name: text().primaryKey(),
  description: text().notNull(),
  script: json().$type<Script>().notNull(),
});
