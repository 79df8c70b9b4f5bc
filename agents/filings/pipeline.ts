// Runs the extractor, analyst and synthesizer stages. The answer schemas are fixed in code, so skills cannot change
// them.
import type { z } from "zod";
import {
  analysisSchema,
  synthesisSchema,
  type Analysis,
  type Findings,
  type Stage,
  type Synthesis,
} from "../../domain/filings/brief.ts";
import { formatEvidence, type Evidence, type SectionKind } from "../../domain/filings/evidence.ts";
import {
  checkClaims,
  checkPoints,
  claimsSchema,
  coreClaimsSchema,
  type Claims,
  type Extraction,
  type Point,
} from "../../domain/filings/extraction.ts";
import type { FigureSet } from "../../domain/filings/figure-set.ts";
import type { Skills } from "../../domain/filings/skills.ts";
import type { Prompt } from "../../domain/llm/model.ts";
import { generateObject, wrapInTag, type ModelClientFactory } from "../llm/generate-object.ts";
import { createMockAnalysis, createMockExtraction, createMockSynthesis } from "./mock.ts";
import { findMarketableSecurities } from "./securities.ts";

export interface Pipeline extends ModelClientFactory {
  evidence: Evidence;
  skills: Skills;
  figureSet: FigureSet;
}

interface FigureSetSpec {
  claimsSchema: z.ZodType<Claims>;
  /** The names of the prompts that follow `answer-extractor`. */
  extractorPrompts: string[];
  analystSections: SectionKind[];
}

/** Stored answers are keyed by prompt, so a change to a set's prompts makes its open jobs request them again. */
const FIGURE_SET_SPECS: Record<FigureSet, FigureSetSpec> = {
  1: {
    claimsSchema: coreClaimsSchema,
    extractorPrompts: [],
    analystSections: ["income", "segments", "business", "discussion"],
  },
  2: {
    claimsSchema,
    extractorPrompts: ["answer-extractor-cash-flow"],
    analystSections: ["income", "cashFlow", "segments", "business", "discussion"],
  },
};

function buildStagePrompt({ prompts, skills, figureSet }: Pipeline, stage: Stage, ...inputBlocks: string[]): Prompt {
  const answerPrompts = [
    `answer-${stage}`,
    ...(stage === "extractor" ? FIGURE_SET_SPECS[figureSet].extractorPrompts : []),
  ];
  return {
    shared: [],
    task: [prompts("filing"), ...inputBlocks, skills[stage], ...answerPrompts.map((name) => prompts(name))].join(
      "\n\n",
    ),
  };
}

export async function runExtractor(pipeline: Pipeline): Promise<Extraction> {
  const { evidence } = pipeline;
  const prompt = buildStagePrompt(pipeline, "extractor", wrapInTag("evidence", formatEvidence(evidence)));
  const claims = await generateObject(
    pipeline,
    "extractor",
    prompt,
    FIGURE_SET_SPECS[pipeline.figureSet].claimsSchema,
    () => createMockExtraction(evidence),
  );
  const marketableSecurities = findMarketableSecurities(evidence);
  return { ...checkClaims(claims, evidence), ...(marketableSecurities && { marketableSecurities }) };
}

export async function runAnalyst(pipeline: Pipeline, extraction: Extraction): Promise<Analysis> {
  const { evidence } = pipeline;
  const evidenceText = formatEvidence(evidence, FIGURE_SET_SPECS[pipeline.figureSet].analystSections);
  const prompt = buildStagePrompt(
    pipeline,
    "analyst",
    wrapInTag("evidence", evidenceText),
    wrapInTag("extraction", extraction),
  );
  const answer = await generateObject(pipeline, "analyst", prompt, analysisSchema, () =>
    createMockAnalysis(evidence, extraction),
  );
  const validatePoints = (points: Point[]): Point[] => checkPoints(points, evidence);
  return {
    trends: validatePoints(answer.trends),
    marginDirection: answer.marginDirection,
    marginReason: validatePoints([answer.marginReason])[0] as Point,
    risks: validatePoints(answer.risks),
    peerNotes: validatePoints(answer.peerNotes),
  };
}

async function runSynthesizer(pipeline: Pipeline, extraction: Extraction, analysis: Analysis): Promise<Synthesis> {
  const prompt = buildStagePrompt(
    pipeline,
    "synthesizer",
    wrapInTag("extraction", extraction),
    wrapInTag("analysis", analysis),
  );
  const answer = await generateObject(pipeline, "synthesizer", prompt, synthesisSchema, () =>
    createMockSynthesis(extraction, analysis),
  );
  const validatePoints = (points: Point[]): Point[] => checkPoints(points, pipeline.evidence);
  return {
    bullCase: validatePoints(answer.bullCase),
    bearCase: validatePoints(answer.bearCase),
    keyMetrics: [...new Set(answer.keyMetrics)].filter((figure) => (extraction[figure] ?? null) !== null),
    rating: answer.rating,
    reasons: validatePoints(answer.reasons),
  };
}

export async function runPipeline(pipeline: Pipeline): Promise<Findings> {
  const extraction = await runExtractor(pipeline);
  const analysis = await runAnalyst(pipeline, extraction);
  return { extraction, analysis, brief: await runSynthesizer(pipeline, extraction, analysis) };
}
