// The table of alerts.
import { index, pgTable, text } from "drizzle-orm/pg-core";
import type { Alert } from "../../domain/core/alert.ts";
import { defineInstantColumn } from "./columns.ts";

/** An alert is inserted in the transaction of its event, so it exists if and only if that event committed. */
export const alerts = pgTable(
  "alerts",
  {
    id: text().primaryKey(),
    kind: text().$type<Alert["kind"]>().notNull(),
    portfolioId: text(),
    title: text().notNull(),
    text: text().notNull(),
    path: text().notNull(),
    createdAt: defineInstantColumn().notNull().defaultNow(),
    /** The time of the successful delivery or of the final failed attempt. */
    settledAt: defineInstantColumn(),
    error: text(),
  },
  (table) => [index().on(table.createdAt)],
);
