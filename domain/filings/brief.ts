// The schemas of a 10-K brief, and its one-line digest.
import { z } from "zod";
import { toSingleLine } from "../core/text.ts";
import { jobSchema } from "../core/job.ts";
import { formatModelLabel, MOCK } from "../llm/label.ts";
import { evidenceSectionSchema } from "./evidence.ts";
import { extractionSchema, FIGURES, pointSchema, type Figure } from "./extraction.ts";
import {
  addDerivedFigures,
  buildRecord,
  CORE_REPORTED_FIGURES,
  EXTENDED_FIGURES,
  REPORTED_FIGURES,
} from "./figures.ts";
import { filingSchema } from "./filing.ts";
import { FIGURE_NAMES, formatFigure, formatFigureValue } from "./labels.ts";
import type { GroundTruth } from "./ground-truth.ts";

export const STAGES = ["extractor", "analyst", "synthesizer"] as const;
export type Stage = (typeof STAGES)[number];

const MAX_DIGEST_KEY_METRICS = 6;

const pointsSchema = z.array(pointSchema);

export const analysisSchema = z.object({
  trends: pointsSchema,
  marginDirection: z.enum(["expanding", "stable", "contracting", "unknown"]),
  marginReason: pointSchema,
  risks: pointsSchema,
  peerNotes: pointsSchema,
});
export type Analysis = z.infer<typeof analysisSchema>;

export const synthesisSchema = z.object({
  bullCase: pointsSchema,
  bearCase: pointsSchema,
  keyMetrics: z
    .array(z.enum(FIGURES))
    .describe("The figures that matter most for this company. Code fills in their values"),
  rating: z.enum(["positive", "neutral", "negative"]),
  reasons: pointsSchema,
});
export type Synthesis = z.infer<typeof synthesisSchema>;

const findingsSchema = z.object({
  extraction: extractionSchema,
  analysis: analysisSchema,
  brief: synthesisSchema,
});
export type Findings = z.infer<typeof findingsSchema>;

export const analysisHeadSchema = jobSchema
  .extend({
    subject: z.string().meta({ description: "The ticker or file that was asked for" }),
    model: z.string(),
    skillsVersion: z.string(),
    filing: filingSchema.nullable(),
    rating: synthesisSchema.shape.rating.nullable(),
  })
  .meta({ id: "AnalysisHead" });
export type AnalysisHead = z.infer<typeof analysisHeadSchema>;

export const filingBriefSchema = analysisHeadSchema
  .extend({
    ...findingsSchema.shape,
    evidence: z.string().meta({ description: "The text that the extractor saw" }),
    sections: z.array(evidenceSectionSchema),
  })
  .meta({ id: "FilingBrief" });
export type FilingBrief = z.infer<typeof filingBriefSchema>;

/**
 * Builds the one-line digest for a portfolio that holds the company. For the mock model, the XBRL amounts in `truth`
 * take precedence over the extracted ones.
 */
export function buildDigest({ extraction, brief }: Findings, model: string, truth: GroundTruth | null = null): string {
  const { currency, marketableSecurities } = extraction;
  const xbrlAmounts = model === MOCK ? truth?.amounts : undefined;
  const amounts = buildRecord(REPORTED_FIGURES, (name) => xbrlAmounts?.[name] ?? extraction[name] ?? null);
  const figures = xbrlAmounts ? addDerivedFigures(amounts) : extraction;
  const formatMetric = (name: Figure): string[] => {
    const value = figures[name] ?? null;
    if (value === null) return [];
    const includesSecurities = name === "cashAndEquivalents" && marketableSecurities;
    const securities = includesSecurities
      ? ` plus marketable securities ${formatFigure(marketableSecurities.value, currency)}`
      : "";
    return [`${FIGURE_NAMES[name].toLowerCase()} ${formatFigureValue(name, value, currency)}${securities}`];
  };
  const keyMetrics = brief.keyMetrics.flatMap(formatMetric).slice(0, MAX_DIGEST_KEY_METRICS);
  const metrics = [...new Set([...keyMetrics, ...EXTENDED_FIGURES.flatMap(formatMetric)])].join(", ");
  // If the mock extracted a wrong figure that its rating and arguments depend on, omit them.
  if (
    CORE_REPORTED_FIGURES.some(
      (name) => extraction[name] !== null && Number(extraction[name]) !== Number(amounts[name]),
    )
  )
    return `as tagged in XBRL: ${metrics}.`;
  const formatFirstPoint = (points: typeof brief.bullCase): string =>
    toSingleLine(points[0]?.text ?? "none given.", 200);
  return `rated ${brief.rating} by ${formatModelLabel(model)}; ${metrics}. For: ${formatFirstPoint(brief.bullCase)} Against: ${formatFirstPoint(brief.bearCase)}`;
}
