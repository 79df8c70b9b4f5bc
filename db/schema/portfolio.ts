// The tables of portfolios, ledgers, runs and guidance.
import { sql } from "drizzle-orm";
import {
  bigint,
  check,
  date,
  index,
  integer,
  json,
  numeric,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import type { Cash } from "../../domain/core/money.ts";
import type { Mode } from "../../domain/deliberation/deliberation.ts";
import type { Entry, Lot } from "../../domain/portfolio/ledger.ts";
import type { Persona } from "../../domain/portfolio/persona.ts";
import type { TradingRules } from "../../domain/portfolio/proposal.ts";
import type { RunStatus } from "../../domain/portfolio/run.ts";
import type { AccountState } from "../../domain/portfolio/account-state.ts";
import { defineDateColumn, defineInstantColumn } from "./columns.ts";

/**
 * The row lock serializes all writes to a portfolio. `cash` and `lots` are derived from its ledger entries. A shadow
 * account is a row with no persona.
 */
export const portfolios = pgTable(
  "portfolios",
  {
    id: text().primaryKey(),
    personaVersion: integer().notNull(),
    startingAmount: numeric().$type<Cash>().notNull(),
    cash: numeric().$type<Cash>().notNull(),
    /** Set by the first approval. Sources differ in split adjustment, so one ledger must use a single source. */
    priceSource: text(),
    lots: json().$type<Lot[]>().notNull(),
    /** The minimum for `cash`. Negative only if the imported cash was negative. */
    cashFloor: numeric().notNull().default("0"),
    lastProcessedDate: date("kept_through", { mode: "string" }),
    marks: json().$type<AccountState["marks"]>().notNull().default({}),
    shadowOrders: json().$type<AccountState["shadowOrders"]>().notNull().default([]),
    soldSince: json().$type<AccountState["soldSince"]>().notNull().default([]),
    formerTickers: json().$type<AccountState["formerTickers"]>().notNull().default({}),
    /** The error message of the last end-of-day processing, or null if it succeeded. */
    processingProblem: text(),
    archivedAt: defineInstantColumn(),
    createdAt: defineInstantColumn().notNull().defaultNow(),
  },
  () => [check("cash_is_never_overdrawn", sql`cash >= cash_floor`)],
);

export const definePortfolioReference = () =>
  text()
    .notNull()
    .references(() => portfolios.id);

export const personaVersions = pgTable(
  "persona_versions",
  {
    portfolioId: definePortfolioReference(),
    version: integer().notNull(),
    source: text().notNull(),
    persona: json().$type<Persona>().notNull(),
    requestKey: text().notNull(),
    createdAt: defineInstantColumn().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.portfolioId, table.version] })],
);

/** Append-only: a trigger rejects updates and deletes. */
export const ledgerEntries = pgTable(
  "ledger_entries",
  {
    id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    portfolioId: definePortfolioReference(),
    /** The idempotency key: identifies the order or event that produced the entry. */
    cause: text().notNull(),
    kind: text().$type<Entry["kind"]>().notNull(),
    date: defineDateColumn().notNull(),
    entry: json().$type<Entry>().notNull(),
    cashAfter: numeric().$type<Cash>().notNull(),
    recordedAt: defineInstantColumn().notNull().defaultNow(),
  },
  (table) => [uniqueIndex().on(table.portfolioId, table.cause), index().on(table.portfolioId, table.id)],
);

/** `portfolioId` has no foreign key, so that storing prices does not lock the portfolio's row. */
export const accountRechecks = pgTable(
  "account_rechecks",
  {
    id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    portfolioId: text().notNull(),
    ticker: text().notNull(),
    date: defineDateColumn().notNull(),
  },
  (table) => [index().on(table.portfolioId)],
);

export const closingValues = pgTable(
  "closing_values",
  {
    portfolioId: definePortfolioReference(),
    date: defineDateColumn().notNull(),
    value: numeric().$type<Cash>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.portfolioId, table.date] }), index().on(table.date)],
);

export const runs = pgTable(
  "runs",
  {
    id: text().primaryKey(),
    portfolioId: definePortfolioReference(),
    personaVersion: integer().notNull(),
    mode: text().$type<Mode>().notNull(),
    guidance: text(),
    /** The id of the proposal that this run revises. `guidance` is then the reviewer's comment. */
    revises: text(),
    status: text().$type<RunStatus>().notNull(),
    reason: text(),

    /** Incremented by each resume or restart. Each attempt has its own workflow. */
    attempt: integer().notNull().default(1),
    resumedAt: defineInstantColumn(),
    /** Set by a resume. Otherwise the persona's `max_cost_per_run` applies. */
    maxCostUsd: numeric(),
    /** `rules` and `missing` are null until the brief is stored. */
    rules: json().$type<TradingRules>(),
    missing: json().$type<string[]>(),
    startedAt: defineInstantColumn().notNull().defaultNow(),
    endedAt: defineInstantColumn(),
  },
  (table) => [
    index().on(table.portfolioId, table.startedAt),
    uniqueIndex("one_running_run")
      .on(table.portfolioId)
      .where(sql`status = 'running'`),
  ],
);

export const guidance = pgTable(
  "guidance",
  {
    id: text().primaryKey(),
    portfolioId: definePortfolioReference(),
    text: text().notNull(),
    until: defineDateColumn().notNull(),
    createdAt: defineInstantColumn().notNull().defaultNow(),
  },
  (table) => [index().on(table.portfolioId)],
);

/** Feedback for the agent about the outcome of its proposals. */
export const feedback = pgTable(
  "feedback",
  {
    id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    portfolioId: definePortfolioReference(),
    date: defineDateColumn().notNull(),
    text: text().notNull(),
  },
  (table) => [index().on(table.portfolioId, table.id)],
);
