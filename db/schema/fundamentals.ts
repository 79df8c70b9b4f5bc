// The table of SEC companyfacts.
import { boolean, json, pgTable, text } from "drizzle-orm/pg-core";
import type { FilerFacts } from "../../domain/research/filer-facts.ts";
import { defineDateColumn, defineInstantColumn } from "./columns.ts";

export const companyFacts = pgTable("company_facts", {
  ticker: text().primaryKey(),
  /** A predecessor comes before its successor. Empty if EDGAR has nothing for the ticker. */
  filers: json().$type<FilerFacts[]>().notNull(),
  lastFiledOn: defineDateColumn(),
  isImported: boolean().notNull(),
  /** When the row was imported, or when EDGAR was last asked. */
  storedAt: defineInstantColumn().notNull(),
});
