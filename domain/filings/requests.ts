// The schemas of requests for 10-K briefs and evaluations.
import { z } from "zod";
import { capSchema } from "../core/job.ts";
import { createTextSchema } from "../core/schema.ts";
import { modelNameSchema, type Model } from "../llm/model.ts";
import { tickerSchema } from "../market/ticker.ts";
import type { FigureSet } from "./figure-set.ts";

const MAX_CASES = 400;
const idSchema = z.string().regex(/^[\w-]{1,64}$/, "is not an id");

export const uploadSchema = z.strictObject({ name: createTextSchema(300), content: z.string() });

const commonFields = {
  model: modelNameSchema.optional().meta({ description: "Default: COUNCIL_FILING_MODEL" }),
  skillsVersion: idSchema.optional().meta({ description: "Default: the active one" }),
};

export const analysisRequestSchema = z
  .strictObject({
    ...commonFields,
    ticker: tickerSchema.optional(),
    year: z
      .int()
      .min(1994)
      .max(2100)
      .optional()
      .meta({ description: "The year that the fiscal year ends in. Default: the latest" }),
    filingId: idSchema.optional().meta({ description: "Of an uploaded filing. A ticker beside it says whose it is" }),
    maxCostUsd: capSchema.default("2"),
    fresh: z
      .boolean()
      .default(false)
      .meta({ description: "Ask again, though this model has analysed it with these skills" }),
  })
  .refine(({ ticker, filingId }) => ticker !== undefined || filingId !== undefined, "give a ticker or a filingId")
  .refine(
    ({ year, filingId }) => year === undefined || filingId === undefined,
    "year is valid only with a ticker, not with a file (filingId)",
  );

/** An uploaded filing's id, or the name of an unreadable file, which is scored as a crash. */
const filingReferenceSchema = z.union([
  z.strictObject({ id: idSchema }),
  z.strictObject({ name: createTextSchema(300), problem: createTextSchema(1_000) }),
]);

/** The fields that select the filings and the models. Evaluation and optimization requests share them. */
export const caseSetFields = {
  ...commonFields,
  judge: modelNameSchema.optional().meta({ description: "Default: COUNCIL_JUDGE_MODEL" }),
  tickers: z.array(tickerSchema).min(1).max(50).optional(),
  filings: z.array(filingReferenceSchema).min(1).max(MAX_CASES).optional().meta({ description: "In place of tickers" }),
};
export const yearsSchema = z.int().min(1).max(8).meta({ description: "How many 10-Ks of each ticker" });

export const evaluationRequestSchema = z.strictObject({
  ...caseSetFields,
  years: yearsSchema.default(1),
  maxCostUsd: capSchema.default("15"),
});
export type CaseSetRequest = Omit<z.infer<typeof evaluationRequestSchema>, "maxCostUsd">;

export const filingDefaultsSchema = z.object({
  model: z.string(),
  judge: z.string(),
  tickers: z.array(z.string()),
  hasEdgar: z.boolean().meta({ description: "If false, a ticker selects only stored filings" }),
  maxFileBytes: z.number(),
});
export type FilingDefaults = z.infer<typeof filingDefaultsSchema>;

/** The models and skills are fixed when a job starts. */
export interface AnalysisInput {
  ticker: string | undefined;
  year: number | undefined;
  filingId: string | undefined;
  subject: string;
  fresh: boolean;
  /** Absent in a job of figure set 1, whose prompts must not change, because its stored answers are keyed by them. */
  figureSet?: FigureSet;
  model: Model;
  versionId: string;
}

export interface CaseSetInput {
  tickers: string[];
  years: number;
  filings: z.infer<typeof filingReferenceSchema>[];
  model: Model;
  judge: Model;
  versionId: string;
}
