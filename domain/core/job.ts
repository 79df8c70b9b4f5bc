// The kinds, statuses and schemas of jobs: long-running operations that have a cost cap and can be cancelled and
// resumed.
import { z } from "zod";
import { decimalInputSchema, decimalSchema } from "./money.ts";

interface JobTraits {
  idPrefix: string;
  noun: string;
  /** The setting that raises its cap, for a job that is not resumed with `maxCostUsd`. */
  raisedBy?: string;
  /** A user waits for the result, so its calls are not queued behind batch jobs. */
  isInteractive?: true;
}

const CHAT_TRAITS = { raisedBy: "KALSHI_MAX_TURN_USD", isInteractive: true } as const;

export type JobKind =
  | "backtest"
  | "analysis"
  | "evaluation"
  | "optimization"
  | "collection"
  | "turn"
  | "summary"
  | "tickerAnalysis"
  | "question";

export const JOB_TRAITS: Record<JobKind, JobTraits> = {
  backtest: { idPrefix: "b", noun: "backtest" },
  analysis: { idPrefix: "an", noun: "brief" },
  evaluation: { idPrefix: "ev", noun: "evaluation" },
  optimization: { idPrefix: "op", noun: "optimization" },
  collection: { idPrefix: "co", noun: "collection" },
  turn: { idPrefix: "tu", noun: "turn", ...CHAT_TRAITS },
  summary: { idPrefix: "su", noun: "summary", ...CHAT_TRAITS },
  tickerAnalysis: { idPrefix: "ta", noun: "analysis", isInteractive: true },
  question: { idPrefix: "qu", noun: "question", isInteractive: true },
};

/** Returns undefined if `id` has no job prefix, as for a run id. */
export function findJobKind(id: string): JobKind | undefined {
  return (Object.keys(JOB_TRAITS) as JobKind[]).find((kind) => id.startsWith(`${JOB_TRAITS[kind].idPrefix}-`));
}

export const JOB_STATUSES = ["running", "done", "failed", "capped", "cancelled"] as const;
export type JobStatus = (typeof JOB_STATUSES)[number];

export const RESUMABLE_STATUSES: JobStatus[] = ["cancelled", "capped", "failed"];

export const capSchema = decimalInputSchema.refine((cap) => Number(cap) >= 0, "must not be negative");

export const resumeRequestSchema = z.strictObject({
  maxCostUsd: capSchema.optional().meta({ description: "A new cap, for the whole run or job" }),
});

export const CANCELLED = { status: "cancelled", reason: "You cancelled it." } as const;

export const jobSchema = z.object({
  id: z.string(),
  status: z.enum(JOB_STATUSES),
  reason: z.string().nullable().meta({ description: "Why it ended" }),
  costUsd: decimalSchema,
  maxCostUsd: decimalSchema,
  startedAt: z.string(),
  endedAt: z.string().nullable(),
});
export type Job = z.infer<typeof jobSchema>;
