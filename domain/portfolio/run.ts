// The schemas of a run and its preview.
import { z } from "zod";
import { decimalSchema } from "../core/money.ts";
import { MODES } from "../deliberation/deliberation.ts";
import { callSchema } from "../llm/spend.ts";
import { toolCallSchema } from "../research/tool-call.ts";
import { proposalSchema } from "./proposal.ts";

export const RUN_STATUSES = ["running", "proposed", "no-trades", "capped", "failed", "cancelled"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const runSummarySchema = z
  .object({
    id: z.string(),
    portfolioId: z.string(),
    personaVersion: z.number(),
    mode: z.enum(MODES),
    guidance: z.string().nullable(),
    revises: z
      .string()
      .nullable()
      .meta({ description: "The proposal that it revises. `guidance` is then the comment" }),
    status: z.enum(RUN_STATUSES),
    reason: z.string().nullable().meta({ description: "Why it was capped, failed or cancelled" }),
    costUsd: decimalSchema,
    startedAt: z.string(),
    endedAt: z.string().nullable(),
  })
  .meta({ id: "RunSummary" });
export type RunSummary = z.infer<typeof runSummarySchema>;

export const runSchema = runSummarySchema
  .extend({
    calls: z.array(callSchema),
    toolCalls: z.array(toolCallSchema),
    proposal: proposalSchema.nullable(),
    revision: z.string().meta({ description: "Pass it as `after` to wait for the next change" }),
    temporalUrl: z.string().nullable(),
  })
  .meta({ id: "Run" });
export type Run = z.infer<typeof runSchema>;

const estimateSchema = z.object({ typicalUsd: decimalSchema, atMostUsd: decimalSchema });

export const previewSchema = z
  .object({
    portfolioId: z.string(),
    mode: z.enum(MODES),
    steps: z.array(
      estimateSchema.extend({
        step: z.string(),
        model: z.string(),
        search: z.boolean(),
        prompt: z.string(),
        maxToolCalls: z.number().meta({ description: "For its role. The role's later steps share this limit" }),
        toolRoundsAtMostUsd: decimalSchema.meta({
          description: "`atMostUsd` covers the first request, and this the rest",
        }),
      }),
    ),
    tools: z.array(z.string()).meta({ description: "The research tools that the models are offered" }),
    missing: z.array(z.string()),
    run: estimateSchema.extend({ capUsd: decimalSchema }),
    month: estimateSchema.extend({ runs: z.number(), budgetUsd: decimalSchema, spentUsd: decimalSchema }),
    problems: z.array(z.string()).meta({ description: "What would stop a real run" }),
  })
  .meta({ id: "Preview" });
export type Preview = z.infer<typeof previewSchema>;

/** A run has at most one proposal, so the proposal id is derived from `runId`. */
export function deriveProposalId(runId: string): string {
  return runId.replace(/^r-/, "p-");
}
