// The tables of model calls and spending.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, json, numeric, pgTable, text } from "drizzle-orm/pg-core";
import type { Source } from "../../domain/llm/model.ts";
import type { CallStatus } from "../../domain/llm/spend.ts";
import { defineInstantColumn } from "./columns.ts";

/** One row for each request to a model, written before it is sent. */
export const modelCalls = pgTable(
  "model_calls",
  {
    id: bigint({ mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    deliberationId: text().notNull(),
    step: text().notNull(),
    part: text().notNull(),
    role: text().notNull(),
    model: text().notNull(),
    portfolioId: text(),
    scope: text().notNull(),
    month: text().notNull(),
    status: text().$type<CallStatus>().notNull(),
    error: text(),
    /** True if the response was unusable even after repair. A resume then sends the request again. */
    isUnusable: boolean().notNull().default(false),
    reservedUsd: numeric().notNull(),
    costUsd: numeric().notNull().default("0"),
    prompt: text().notNull(),
    raw: json(),
    text: text(),
    sources: json().$type<Source[]>(),
    inputTokens: integer(),
    cachedTokens: integer(),
    cacheWriteTokens: integer(),
    outputTokens: integer(),
    searches: integer(),
    latencyMs: integer(),
    /** When a failed request is due to be sent again. Null if it is not retried. */
    retryAt: defineInstantColumn(),
    startedAt: defineInstantColumn().notNull().defaultNow(),
  },
  (table) => [
    index().on(table.deliberationId, table.step),
    index().on(table.month),
    index().on(table.scope),
    index().on(table.portfolioId),
    index().on(table.startedAt),
    index("model_calls_in_flight")
      .on(table.scope)
      .where(sql`status = 'reserved'`),
  ],
);

/** Running cost totals per month, run and job, so that a reservation does not have to sum `model_calls`. */
export const spending = pgTable("spending", { scope: text().primaryKey(), usd: numeric().notNull() });
