// The table of key-value state that is global to a `COUNCIL_HOME`.
import { json, pgTable, text } from "drizzle-orm/pg-core";

/** `db/home-state.ts` defines the keys and the schemas of their values. */
export const homeState = pgTable("home_state", { key: text().primaryKey(), value: json().notNull() });
