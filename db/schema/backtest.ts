// The tables of backtests.
import { integer, json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Config } from "../../domain/backtest/config.ts";
import type { Facts } from "../../domain/backtest/inputs.ts";
import type { BacktestRunOptions } from "../../domain/backtest/job.ts";
import type { Manifest, Results } from "../../domain/backtest/report.ts";
import { bytes } from "./columns.ts";
import { defineJobReference } from "./jobs.ts";

/** Backtest-specific columns. The row in `jobs` with the same id has the status, cost cap and attempt number. */
export const backtests = pgTable("backtests", {
  id: defineJobReference().primaryKey(),
  config: json().$type<Config>().notNull(),
  execution: json().$type<BacktestRunOptions>().notNull(),
  /** One key per arm. */
  trialKeys: text().array().notNull(),
  trials: integer().notNull(),
  /** The input hashes. Null until the data is frozen. */
  data: json().$type<Manifest["data"]>(),
  dataWarnings: json().$type<string[]>(),
  done: integer().notNull().default(0),
  total: integer().notNull().default(0),
  verdictCode: text(),
  results: json().$type<Results>(),
  manifest: json().$type<Manifest>(),
});

/** Content-addressed by `hash`, so that backtests share identical inputs and a manifest can reference them. */
export const backtestInputs = pgTable("backtest_inputs", {
  hash: text().primaryKey(),
  ticker: text().notNull(),
  bars: bytes().notNull(),
  facts: json().$type<Facts>().notNull(),
});

/** One ticker's section of a report, as JSON text that is streamed without parsing. */
export const backtestCalls = pgTable(
  "backtest_calls",
  {
    backtestId: text()
      .notNull()
      .references(() => backtests.id),
    ticker: text().notNull(),
    calls: text().notNull(),
    snapshots: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.backtestId, table.ticker] })],
);
