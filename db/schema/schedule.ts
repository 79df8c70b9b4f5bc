// The tables of schedules and their occurrences.
import { integer, json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { ScheduleSpecification } from "../../domain/portfolio/schedule.ts";
import { defineInstantColumn } from "./columns.ts";
import { definePortfolioReference, runs } from "./portfolio.ts";

export const schedules = pgTable("schedules", {
  portfolioId: definePortfolioReference().primaryKey(),
  timetable: json().$type<ScheduleSpecification>().notNull(),
  /** Null while the schedule is enabled. */
  pausedBecause: text(),
  resumedAt: defineInstantColumn().notNull(),
  /** The first occurrence that has no outcome yet. */
  dueAt: defineInstantColumn().notNull(),
  /** The Temporal Schedule is up to date when `syncedVersion` equals `version`. */
  version: integer().notNull().default(1),
  syncedVersion: integer().notNull().default(0),
});

/** An occurrence that started a run takes its outcome from that run. */
export const slots = pgTable(
  "slots",
  {
    portfolioId: definePortfolioReference(),
    at: defineInstantColumn().notNull(),
    outcome: text().$type<"missed" | "skipped" | "failed">(),
    reason: text(),
    runId: text().references(() => runs.id),
  },
  (table) => [primaryKey({ columns: [table.portfolioId, table.at] })],
);
