// The tables of deliberations, their turns and their tool calls.
import { boolean, index, integer, json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Briefing, Budget, ModelsByRole, Plan, BriefEvidence } from "../../domain/deliberation/deliberation.ts";
import type { Source } from "../../domain/llm/model.ts";
import type { Fact, FilingReference } from "../../domain/research/fact.ts";
import { defineInstantColumn } from "./columns.ts";

export const deliberations = pgTable(
  "deliberations",
  {
    id: text().primaryKey(),
    /** The id of the parent run or backtest. */
    scope: text().notNull(),
    portfolioId: text(),
    plan: json().$type<Plan>().notNull(),
    briefing: json().$type<Briefing>().notNull(),
    cast: json().$type<ModelsByRole>().notNull(),
    budget: json().$type<Budget>().notNull(),
    briefEvidence: json().$type<BriefEvidence>(),
  },
  (table) => [index().on(table.scope, table.id)],
);

export const turns = pgTable(
  "turns",
  {
    deliberationId: text()
      .notNull()
      .references(() => deliberations.id),
    step: text().notNull(),
    text: text().notNull(),
    sources: json().$type<Source[]>().notNull(),
    notes: json().$type<string[]>().notNull().default([]),
  },
  (table) => [primaryKey({ columns: [table.deliberationId, table.step] })],
);

/** One row for each finished call of a research tool. */
export const toolCalls = pgTable(
  "tool_calls",
  {
    deliberationId: text()
      .notNull()
      .references(() => deliberations.id),
    id: text().notNull(),
    /** The call's number among those of its role, from 1. */
    sequence: integer().notNull(),
    role: text().notNull(),
    step: text().notNull(),
    round: integer().notNull(),
    tool: text().notNull(),
    input: text().notNull(),
    ticker: text(),
    failed: boolean().notNull(),
    /** The source was down or misbehaved. A bad argument or absent data is not such a failure. */
    isSourceFailure: boolean().notNull().default(false),
    output: text().notNull(),
    facts: json().$type<Fact[]>().notNull(),
    filing: json().$type<FilingReference>(),
    latencyMs: integer().notNull(),
    startedAt: defineInstantColumn().notNull(),
  },
  (table) => [primaryKey({ columns: [table.deliberationId, table.id] })],
);
