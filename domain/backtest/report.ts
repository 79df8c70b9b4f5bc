// The schemas of a backtest's report, manifest and estimate.
import { z } from "zod";
import { JOB_STATUSES } from "../core/job.ts";
import { decimalSchema } from "../core/money.ts";
import { intervalSchema, performanceSchema } from "../core/statistics.ts";
import { configSchema, DIMENSIONS } from "./config.ts";
import { ACTIONS, CELL_STATUSES, cellSchema } from "./grading.ts";
import { tickerResultSchema } from "./aggregates.ts";
import { evidenceSchema, verdictSchema } from "./verdict.ts";

/** Increment this after any change to snapshots, grading, statistics or the mock's rules that can change a result. */
export const POLICY_VERSION = 3;

const summarySchema = performanceSchema.extend({
  cells: z.record(z.enum(CELL_STATUSES), z.number()),
  actions: z.record(z.enum(ACTIONS), z.number()),
  positions: z.number(),
  hitRate: z.number().nullable().meta({ description: "The share of positions with an alpha above 0" }),
  meanAlpha: z.number().nullable().meta({ description: "Over all graded cells" }),
  meanPositionAlpha: z.number().nullable(),
  costUsd: decimalSchema,
});

const segmentSchema = evidenceSchema.extend({ name: z.string(), performance: performanceSchema.nullable() });
export type Segment = z.infer<typeof segmentSchema>;

const armResultSchema = z.object({
  model: z.string().meta({ description: "`mock` is a rule-based agent, not an LLM" }),
  verdict: verdictSchema.extend({ evidence: evidenceSchema, trials: z.number() }),
  summary: summarySchema,
  baselines: z.object({
    allHold: performanceSchema,
    buyAndHold: performanceSchema,
    benchmark: performanceSchema,
    momentum: performanceSchema,
    allBuy: performanceSchema
      .optional()
      .meta({ description: "What `vsHolding` compares with: a round trip in every window" }),
  }),
  segments: z.array(segmentSchema).meta({ description: "all; tune and test; before-cutoff and after-cutoff" }),
  byTicker: z.array(tickerResultSchema),
  calibration: z.array(
    z.object({
      from: z.number(),
      to: z.number(),
      positions: z.number(),
      meanConfidence: z.number(),
      hitRate: z.number(),
    }),
  ),
  equity: z.object({
    dates: z.array(z.string()),
    agent: z.array(z.number()),
    buyAndHold: z.array(z.number()),
    benchmark: z.array(z.number()),
    momentum: z.array(z.number()),
  }),
});
export type ArmResult = z.infer<typeof armResultSchema>;

const pairedSchema = z.object({
  dimension: z.enum(DIMENSIONS),
  values: z.array(z.string()),
  identical: z.boolean(),
  text: z.string(),
  cells: z.number().meta({ description: "Graded in both arms" }),
  difference: intervalSchema.nullable().meta({ description: "B's net return less A's, for a cell" }),
  costDifferenceUsd: decimalSchema,
  armB: armResultSchema,
});
export type PairedResult = z.infer<typeof pairedSchema>;

/** In a paired experiment, the top-level fields describe arm A. */
const resultsSchema = armResultSchema.extend({ paired: pairedSchema.nullable(), warnings: z.array(z.string()) });
export type Results = z.infer<typeof resultsSchema>;

const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/);

export const manifestSchema = z
  .object({
    backtestId: z
      .string()
      .regex(/^b-[0-9a-f]{12}$/)
      .meta({ description: "Whose stored answers a replay reads" }),
    codeRevision: z.string().max(100),
    policyVersion: z.int(),
    promptVersion: sha256Schema,
    config: configSchema,
    seeds: z.object({ bootstrap: z.int() }),
    trials: z.int().min(1).meta({ description: "Distinct configurations tried on overlapping tickers and dates" }),
    data: z.record(z.string().max(40), z.object({ inputs: sha256Schema, prices: sha256Schema })),
    resultsHash: sha256Schema,
  })
  .meta({ id: "Manifest" });
export type Manifest = z.infer<typeof manifestSchema>;

export const backtestHeadSchema = z
  .object({
    id: z.string(),
    status: z.enum(JOB_STATUSES),
    reason: z.string().nullable(),
    config: configSchema,
    persona: z
      .object({ id: z.string(), name: z.string(), version: z.number() })
      .nullable()
      .meta({ description: "The portfolio whose strategy it tests. Null if there is none, or if it was not recorded" }),
    progress: z.object({ done: z.number(), total: z.number() }),
    failures: z
      .object({ count: z.number(), reason: z.string() })
      .nullable()
      .meta({ description: "How many cells failed, and the most frequent reason. `progress.done` includes them" }),
    costUsd: decimalSchema,
    maxCostUsd: decimalSchema,
    reproduced: z
      .boolean()
      .nullable()
      .meta({ description: "For a finished replay: whether its results equal the manifest's" }),
    startedAt: z.string(),
    endedAt: z.string().nullable(),
    temporalUrl: z.string().nullable(),
  })
  .meta({ id: "BacktestHead" });
export type BacktestHead = z.infer<typeof backtestHeadSchema>;

export const backtestListItemSchema = backtestHeadSchema.extend({
  verdictCode: z.string().nullable().meta({ description: "In a paired experiment, arm A's" }),
  armBVerdictCode: z.string().nullable(),
});
export type BacktestListItem = z.infer<typeof backtestListItemSchema>;

const snapshotsSchema = z
  .record(z.string(), z.array(sha256Schema.nullable()))
  .meta({ description: "For each ticker, in the grid's order" });

export const reportSchema = backtestHeadSchema
  .extend({
    ...resultsSchema.shape,
    manifest: manifestSchema.extend({ snapshots: snapshotsSchema }),
    calls: z.array(cellSchema),
  })
  .meta({ id: "BacktestReport" });
export type Report = z.infer<typeof reportSchema>;

export const estimateSchema = z
  .object({
    cells: z.number().meta({ description: "That will be put to a model" }),
    calls: z.number(),
    promptCharacters: z.number(),
    typicalUsd: decimalSchema,
    atMostUsd: decimalSchema,
    suggestedCapUsd: decimalSchema,
    availableUsd: decimalSchema.meta({ description: "What batch jobs may still spend this month" }),
    verdictPossible: z.boolean(),
    notes: z.array(z.string()),
  })
  .meta({ id: "BacktestEstimate" });
export type Estimate = z.infer<typeof estimateSchema>;
