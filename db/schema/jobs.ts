// The table of jobs.
import { index, integer, json, numeric, pgTable, text } from "drizzle-orm/pg-core";
import type { JobKind, JobStatus } from "../../domain/core/job.ts";
import { defineInstantColumn } from "./columns.ts";

export const jobs = pgTable(
  "jobs",
  {
    id: text().primaryKey(),
    kind: text().$type<JobKind>().notNull(),
    input: json().notNull(),
    requestHash: text().notNull(),
    maxCostUsd: numeric().notNull(),
    status: text().$type<JobStatus>().notNull(),
    reason: text(),
    /** Incremented by each resume. Each attempt has its own workflow. */
    attempt: integer().notNull().default(1),
    startedAt: defineInstantColumn().notNull().defaultNow(),
    resumedAt: defineInstantColumn(),
    endedAt: defineInstantColumn(),
  },
  (table) => [index().on(table.kind, table.startedAt)],
);

export const defineJobReference = () =>
  text()
    .notNull()
    .references(() => jobs.id);
