// The table of dashboard sessions and sign-in links.
import { pgTable, text } from "drizzle-orm/pg-core";
import { defineInstantColumn } from "./columns.ts";

/** Sign-in links and browser sessions. Only a keyed hash of each is stored. */
export const passes = pgTable("passes", { hash: text().primaryKey(), expiresAt: defineInstantColumn().notNull() });
