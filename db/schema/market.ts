// The tables of prices, news and cached market data.
import { sql } from "drizzle-orm";
import { integer, json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Dividend, Split, PriceIssue } from "../../domain/market/series.ts";
import { defineDateColumn, defineInstantColumn } from "./columns.ts";

export const priceSeries = pgTable(
  "price_series",
  {
    source: text().notNull(),
    ticker: text().notNull(),
    name: text(),
    currency: text().notNull(),
    splits: json().$type<Split[]>().notNull(),
    dividends: json().$type<Dividend[]>().notNull(),
    /** Null if the series has not been validated. It is then validated at the next startup. */
    issues: json().$type<PriceIssue[]>(),
    /** The earliest date requested from the source. It precedes the first bar for a recently listed ticker. */
    coveredFrom: defineDateColumn().notNull(),
    lastDate: defineDateColumn(),
    storedAt: defineInstantColumn().notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.ticker] })],
);

/** Month and day, open, high, low, close, volume, the payout factor unless it is 1, and whether trading was halted. */
export type PackedBar = [string, number | null, number | null, number | null, number, number | null, number?, true?];

/** One row per ticker and year, because bars are read and written in long date ranges. */
export const priceYears = pgTable(
  "price_years",
  {
    source: text().notNull(),
    ticker: text().notNull(),
    year: integer().notNull(),
    bars: json().$type<PackedBar[]>().notNull(),
    /** A generated column, so that listing series does not read `bars`. */
    barCount: integer().generatedAlwaysAs(sql`json_array_length(bars)`),
  },
  (table) => [primaryKey({ columns: [table.source, table.ticker, table.year] })],
);

export const marketCache = pgTable(
  "market_cache",
  { kind: text().notNull(), key: text().notNull(), value: json().notNull(), storedAt: defineInstantColumn().notNull() },
  (table) => [primaryKey({ columns: [table.kind, table.key] })],
);

export const confirmedNames = pgTable(
  "confirmed_names",
  { ticker: text().notNull(), nameKey: text().notNull() },
  (table) => [primaryKey({ columns: [table.ticker, table.nameKey] })],
);

/** Imported headlines, for backtests. */
export const articles = pgTable(
  "articles",
  { ticker: text().notNull(), at: text().notNull(), title: text().notNull(), publisher: text().notNull() },
  (table) => [primaryKey({ columns: [table.ticker, table.at, table.title] })],
);

export const serviceTurns = pgTable("service_turns", {
  service: text().primaryKey(),
  lastTurnAt: defineInstantColumn().notNull(),
});
