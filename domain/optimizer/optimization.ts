// An optimization's request, its stopping rules and its result.
import { z } from "zod";
import { capSchema, jobSchema } from "../core/job.ts";
import { formatCount } from "../core/text.ts";
import { STAGES } from "../filings/brief.ts";
import { figureSetSchema } from "../filings/figure-set.ts";
import { formatPoints } from "../filings/labels.ts";
import { caseSetFields, yearsSchema, type CaseSetInput } from "../filings/requests.ts";
import { modelNameSchema, type Model } from "../llm/model.ts";
import { comparisonSchema, DEFAULT_YEARS, SPLITS, type Comparison } from "./experiment.ts";

export const optimizationRequestSchema = z.strictObject({
  ...caseSetFields,
  years: yearsSchema.default(DEFAULT_YEARS),
  budgetUsd: capSchema,
  proposer: modelNameSchema.optional().meta({ description: "Default: the model" }),
  patience: z
    .int()
    .min(1)
    .max(100)
    .default(5)
    .meta({ description: "It stops after this many experiments in a row are not kept" }),
  maxExperiments: z.int().min(1).max(200).default(30),
});

export interface OptimizationInput extends CaseSetInput {
  proposer: Model;
  patience: number;
  maxExperiments: number;
}

/**
 * `rejected`: invalid, and never evaluated. `screened-out`: failed on the screening split. `discarded`: no significant
 * gain on the validation split.
 */
const EXPERIMENT_STATUSES = ["running", "rejected", "screened-out", "discarded", "kept"] as const;

const experimentSchema = z.object({
  number: z.number(),
  status: z.enum(EXPERIMENT_STATUSES),
  skill: z.enum(STAGES).nullable(),
  hypothesis: z.string(),
  objection: z.string().nullable(),
  parentId: z.string(),
  versionId: z.string().nullable(),
  screen: comparisonSchema.nullable(),
  validation: comparisonSchema.nullable(),
});
export type Experiment = z.infer<typeof experimentSchema>;

export const optimizationHeadSchema = jobSchema.extend({
  model: z.string(),
  judge: z.string(),
  proposer: z.string(),
  baselineId: z.string(),
});

export const optimizationSchema = optimizationHeadSchema
  .extend({
    bestId: z.string(),
    figureSet: figureSetSchema,
    companies: z.partialRecord(z.enum(SPLITS), z.array(z.string())),
    leftOut: z.array(z.string()).meta({ description: "Filings that could not be read or have no truth, and why" }),
    experiments: z.array(
      experimentSchema.extend({
        status: z
          .enum([...EXPERIMENT_STATUSES, "interrupted"])
          .meta({ description: "`interrupted`: the run stopped during this experiment, and a resume continues it" }),
        diff: z.string(),
      }),
    ),
    verdict: z.string().nullable().meta({ description: "What the sealed test shows, in words" }),
    test: comparisonSchema.nullable().meta({ description: "The baseline against the best, on the sealed companies" }),
  })
  .meta({ id: "Optimization" });
export type Optimization = z.infer<typeof optimizationSchema>;

export function getBestVersionId(baselineId: string, experiments: readonly Experiment[]): string {
  return experiments.findLast(({ status }) => status === "kept")?.versionId ?? baselineId;
}

export function findStopReason(
  { patience, maxExperiments }: OptimizationInput,
  experiments: readonly Experiment[],
): string | undefined {
  const unkeptCount = experiments.length - 1 - experiments.findLastIndex(({ status }) => status === "kept");
  if (unkeptCount >= patience)
    return `No progress: the last ${unkeptCount === 1 ? "experiment was" : `${unkeptCount} experiments were`} not kept.`;
  return experiments.length >= maxExperiments
    ? `It reached its limit of ${formatCount(maxExperiments, "experiment")}.`
    : undefined;
}

/**
 * Describes the result on the test split. The validation gain is biased upward, because that split selected the best
 * version.
 */
export function describeTestResult({ before, after, gain, filings }: Comparison, hasChanged: boolean): string {
  const testSet = `on ${formatCount(filings, "sealed filing")}`;
  if (!hasChanged)
    return `No change had a gain larger than the noise. The skills score ${formatPoints(before)} ${testSet}.`;
  const caveat = gain.low === null ? "one company cannot confirm a gain" : "the test companies do not confirm the gain";
  let finding = `but ${caveat}. More companies are needed to confirm it`;
  if ((gain.low ?? 0) > 0) finding = `a gain of at least ${formatPoints(gain.low)}`;
  else if (after < before) finding = "so it did worse there. Do not promote it on this evidence";
  return `The best version scores ${formatPoints(after)} against ${formatPoints(before)} ${testSet}: ${formatPoints(gain.mean, true)} points, ${finding}.`;
}
