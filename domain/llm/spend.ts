// The schemas of stored model calls and of spending reports.
import { z } from "zod";
import { decimalSchema } from "../core/money.ts";
import { sourceSchema, usageSchema } from "./model.ts";

/**
 * `failed`: the vendor returned an error, and only the reported usage is charged. `lost`: no response arrived, and the
 * full reservation is charged.
 */
const CALL_STATUSES = ["reserved", "answered", "failed", "lost"] as const;
export type CallStatus = (typeof CALL_STATUSES)[number];

export const callSchema = z
  .object({
    step: z.string(),
    part: z.string().meta({ description: "Which request of the step: answer, search, a continuation or repair" }),
    role: z.string(),
    model: z.string(),
    status: z.enum(CALL_STATUSES),
    error: z.string().nullable(),
    reservedUsd: decimalSchema,
    costUsd: decimalSchema,
    usage: usageSchema.nullable(),
    latencyMs: z.number().nullable(),
    startedAt: z.string(),
    retryAt: z.string().nullable().meta({ description: "When a failed request is due to be sent again" }),
  })
  .meta({ id: "Call" });
export type Call = z.infer<typeof callSchema>;

export const callLogSchema = callSchema
  .extend({ prompt: z.string(), text: z.string().nullable(), sources: z.array(sourceSchema), raw: z.unknown() })
  .meta({ id: "CallLog" });
export type CallLog = z.infer<typeof callLogSchema>;

export const callAnswerSchema = callSchema.extend({ text: z.string().nullable() }).meta({ id: "CallAnswer" });
export type CallAnswer = z.infer<typeof callAnswerSchema>;

const spendRowSchema = z.object({
  key: z.string(),
  calls: z.number(),
  costUsd: decimalSchema,
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  searches: z.number(),
  meanLatencyMs: z.number().nullable(),
  p95LatencyMs: z.number().nullable(),
});
export type SpendRow = z.infer<typeof spendRowSchema>;

export const spendSchema = z
  .object({
    month: z.string(),
    budgetUsd: decimalSchema,
    spentUsd: decimalSchema,
    reservedUsd: decimalSchema.meta({ description: "Held for calls in flight" }),
    possiblyBilledUsd: decimalSchema.meta({ description: "The part of spentUsd for calls that got no answer" }),
    byPortfolio: z.array(spendRowSchema),
    byRole: z.array(spendRowSchema),
    byModel: z.array(spendRowSchema),
  })
  .meta({ id: "Spend" });
export type Spend = z.infer<typeof spendSchema>;

/** Budgets follow the vendors' invoices, which run by calendar month in UTC. */
export function getBudgetMonth(now: Date): string {
  return now.toISOString().slice(0, 7);
}
