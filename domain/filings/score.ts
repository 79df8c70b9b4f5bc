// Scores a brief against a filing's ground truth.
import Big from "big.js";
import { mean } from "simple-statistics";
import { z } from "zod";
import { jobSchema } from "../core/job.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { splitCells, findEvidenceLine, type Evidence } from "./evidence.ts";
import { parseLineAmounts, FIGURES, type Extraction, type Figure } from "./extraction.ts";
import { CURRENT_FIGURE_SET, detectFigureSet, figureSetSchema } from "./figure-set.ts";
import { addDerivedFigures, AMOUNTS, getUnit, type Amount } from "./figures.ts";
import type { GroundTruth } from "./ground-truth.ts";

const WEIGHTS = { accuracy: 0.45, quality: 0.35, efficiency: 0.2 };
const AMOUNT_TOLERANCE = "0.02";
/** Basic shares and the prior year's count are often within `AMOUNT_TOLERANCE` of the diluted count. */
const SHARE_COUNT_TOLERANCE = "0.001";
const RATIO_TOLERANCE = 0.01;
const TOKEN_ALLOWANCE = 40_000;

const gradeSchema = z.int().min(1).max(5);
export const judgementSchema = z.object({
  critique: z.string(),
  citation: gradeSchema,
  balance: gradeSchema,
  consistency: gradeSchema,
});
export type Judgement = z.infer<typeof judgementSchema>;

const missSchema = z.object({
  figure: z.enum(FIGURES),
  expected: z.union([z.string(), z.number()]),
  got: z.union([z.string(), z.number()]).nullable(),
  why: z.string().meta({ description: "In words, with no figure" }),
});
type Miss = z.infer<typeof missSchema>;

const scoreComponentsSchema = z.object({
  score: z.number(),
  accuracy: z.number(),
  quality: z.number(),
  efficiency: z.number(),
});
const scoreSchema = scoreComponentsSchema.extend({
  tokens: z.number(),
  checked: z.number().meta({ description: "How many figures have a truth" }),
  misses: z.array(missSchema),
  judgement: judgementSchema.nullable(),
  crash: z.string().nullable(),
});
export type Score = z.infer<typeof scoreSchema>;

const auditSchema = z.object({
  source: z.string().nullable().meta({ description: "Of the truth. With none, the filing is not scored" }),
  figureSet: figureSetSchema.optional().meta({ description: "The figure set of the truth. If it is absent, 1" }),
  truths: z.number().meta({ description: "How many amounts have a truth" }),
  untagged: z.array(z.enum(AMOUNTS)).meta({ description: "Figures with no truth, which are not scored" }),
  notInEvidence: z
    .array(z.enum(AMOUNTS))
    .meta({ description: "True figures that the agents are not shown. They still count" }),
});
export type Audit = z.infer<typeof auditSchema>;

export const evaluationSchema = jobSchema
  .extend({
    model: z.string(),
    judge: z.string(),
    skillsVersion: z.string(),
    figureSet: figureSetSchema,
    cases: z.array(z.object({ label: z.string(), audit: auditSchema.nullable(), result: scoreSchema.nullable() })),
    skipped: z
      .array(z.object({ ticker: z.string(), reason: z.string() }))
      .meta({ description: "Tickers with no 10-K" }),
    overall: scoreComponentsSchema.nullable().meta({ description: "The mean of the scored filings, once it is done" }),
  })
  .meta({ id: "Evaluation" });
export type Evaluation = z.infer<typeof evaluationSchema>;

/** Returns the number of the first evidence line that contains `value`, ignoring its sign. */
function findAmountLine(evidence: Evidence, figure: Amount, value: string): number | undefined {
  const lineNumbers = evidence.flatMap(({ firstLine, lines }) => lines.map((_, index) => firstLine + index));
  return lineNumbers.find((lineNumber) =>
    parseLineAmounts(evidence, lineNumber, getUnit(figure)).some((amount) => amount.abs().eq(Big(value).abs())),
  );
}

export function auditEvidence(evidence: Evidence, truth: GroundTruth | null): Audit {
  const getExpectedValue = (figure: Amount): string | null => truth?.amounts[figure] ?? null;
  return {
    source: truth?.source ?? null,
    figureSet: truth ? detectFigureSet(truth.amounts) : CURRENT_FIGURE_SET,
    truths: AMOUNTS.filter((figure) => getExpectedValue(figure) !== null).length,
    untagged: AMOUNTS.filter((figure) => getExpectedValue(figure) === null),
    notInEvidence: AMOUNTS.filter(
      (figure) =>
        getExpectedValue(figure) !== null &&
        findAmountLine(evidence, figure, getExpectedValue(figure) ?? "") === undefined,
    ),
  };
}

function isWithinTolerance(figure: Figure, actual: string | number | null, expected: string | number): boolean {
  if (actual === null) return false;
  if (typeof expected === "number") return roundToSixDecimals(Math.abs(Number(actual) - expected)) <= RATIO_TOLERANCE;
  const tolerance = getUnit(figure) === "shares" ? SHARE_COUNT_TOLERANCE : AMOUNT_TOLERANCE;
  return Big(actual).minus(expected).abs().lte(Big(expected).abs().times(tolerance));
}

/**
 * Explains a wrong figure. The optimizer's proposer receives this text, so it identifies lines by label and contains no
 * digits.
 */
function explainMiss(figure: Figure, expected: string | number, extraction: Extraction, evidence: Evidence): string {
  if (typeof expected === "number" || figure === "freeCashFlow")
    return "it follows from a figure that is wrong or missing";
  const formatLineLabel = (lineNumber: number | undefined): string =>
    `"${splitCells(findEvidenceLine(evidence, lineNumber ?? 0)?.text ?? "")[0]
      ?.replace(/[\d$.,]*\d/g, "")
      .slice(0, 90)
      .trim()}"`;
  const expectedLine = findAmountLine(evidence, figure as Amount, expected);
  const citedLines = extraction.citations[figure] ?? [];
  const locationHint =
    expectedLine === undefined
      ? "The true figure is not in the evidence"
      : `The true figure is on the line ${formatLineLabel(expectedLine)}`;
  const withheld = extraction.withheld.find((claim) => claim.figure === figure);
  const scaleExponent = Math.log10(Math.abs(Number(withheld?.claimed) / Number(expected))) / 3;
  if (withheld && Math.round(scaleExponent) !== 0 && Math.abs(scaleExponent - Math.round(scaleExponent)) < 0.01)
    return `it was given in the wrong units, not in whole ${getUnit(figure) === "shares" ? "shares" : "dollars"}`;
  if (withheld) return `it was withheld, because ${withheld.why.replace(/\s?\d+/g, "")}. ${locationHint}`;
  if (extraction[figure] === null) return `it was left null. ${locationHint}`;
  if (expectedLine !== undefined && citedLines.includes(expectedLine))
    return "it was taken from the right line, but from another year's column or with the wrong sign";
  return `it was taken from the line ${formatLineLabel(citedLines[0])}. ${locationHint}`;
}

export function computeScore(
  { evidence, truth }: { evidence: Evidence; truth: GroundTruth },
  { extraction, judgement, tokens }: { extraction: Extraction; judgement: Judgement; tokens: number },
): Score {
  const expectedValues = addDerivedFigures(truth.amounts);
  // An extraction of figure set 1 has no keys for the figures that its extractor was not asked for.
  const checkedFigures = FIGURES.flatMap((figure) => {
    const expected = expectedValues[figure] ?? null;
    const actual = extraction[figure];
    return expected === null || actual === undefined ? [] : [{ figure, expected, actual }];
  });
  const misses = checkedFigures
    .filter(({ figure, expected, actual }) => !isWithinTolerance(figure, actual, expected))
    .map(({ figure, expected, actual }): Miss => ({
      figure,
      expected,
      got: actual,
      why: explainMiss(figure, expected, extraction, evidence),
    }));
  const accuracy = roundToSixDecimals(1 - misses.length / Math.max(1, checkedFigures.length));
  const quality = roundToSixDecimals((mean([judgement.citation, judgement.balance, judgement.consistency]) - 1) / 4);
  const efficiency = roundToSixDecimals(Math.min(1, TOKEN_ALLOWANCE / Math.max(1, tokens)));
  const score = roundToSixDecimals(
    WEIGHTS.accuracy * accuracy + WEIGHTS.quality * quality + WEIGHTS.efficiency * efficiency,
  );
  return {
    score,
    accuracy,
    quality,
    efficiency,
    tokens,
    checked: checkedFigures.length,
    misses,
    judgement,
    crash: null,
  };
}

export function buildFailedScore(crash: string): Score {
  return {
    score: 0,
    accuracy: 0,
    quality: 0,
    efficiency: 0,
    tokens: 0,
    checked: 0,
    misses: [],
    judgement: null,
    crash,
  };
}

export function computeOverallScore(scores: readonly Score[]): Evaluation["overall"] {
  if (scores.length === 0) return null;
  const averageField = (component: keyof z.infer<typeof scoreComponentsSchema>): number =>
    roundToSixDecimals(mean(scores.map((score) => score[component])));
  return {
    score: averageField("score"),
    accuracy: averageField("accuracy"),
    quality: averageField("quality"),
    efficiency: averageField("efficiency"),
  };
}
