// The tables of universes and their members.
import { boolean, index, pgTable, text } from "drizzle-orm/pg-core";
import { defineDateColumn } from "./columns.ts";

export const universes = pgTable("universes", { name: text().primaryKey(), isDated: boolean().notNull() });

/** A row is a `MemberInterval`. The intervals of one ticker do not overlap. */
export const universeMembers = pgTable(
  "universe_members",
  {
    universe: text()
      .notNull()
      .references(() => universes.name, { onDelete: "cascade" }),
    ticker: text().notNull(),
    startDate: defineDateColumn(),
    endDate: defineDateColumn(),
  },
  (table) => [index("universe_members_universe").on(table.universe)],
);
