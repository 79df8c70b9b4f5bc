// The table of the optimizer's experiments.
import { integer, json, pgTable, primaryKey } from "drizzle-orm/pg-core";
import type { Experiment } from "../../domain/optimizer/optimization.ts";
import { defineJobReference } from "./jobs.ts";

export const experiments = pgTable(
  "experiments",
  { jobId: defineJobReference(), number: integer().notNull(), experiment: json().$type<Experiment>().notNull() },
  (table) => [primaryKey({ columns: [table.jobId, table.number] })],
);
