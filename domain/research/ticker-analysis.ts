// The request and the result of the analysis of one ticker.
import { z } from "zod";
import { capSchema, jobSchema } from "../core/job.ts";
import { createTextSchema } from "../core/schema.ts";
import { MODES, modeSchema, type ModelsByRole, type Plan, type ResearchSetup } from "../deliberation/deliberation.ts";
import { modelNameSchema, sourceSchema } from "../llm/model.ts";
import { tickerSchema } from "../market/ticker.ts";
import { citationSchema } from "./evidence.ts";
import { figureCheckSchema } from "./figure-check.ts";

export const RATINGS = ["BUY", "HOLD", "SELL"] as const;

export const tickerAnalysisRequestSchema = z
  .strictObject({
    ticker: tickerSchema,
    portfolio: createTextSchema(80)
      .optional()
      .meta({ description: "Takes this persona's strategy, models, mode and cap" }),
    model: modelNameSchema
      .optional()
      .meta({ description: "For every role. Default: the portfolio's, or COUNCIL_ANALYSIS_MODEL" }),
    mode: modeSchema.optional().meta({ description: "Default: the portfolio's, or debate", example: "debate" }),
    maxCostUsd: capSchema.optional().meta({ description: "Default: the portfolio's max_cost_per_run, or 5" }),
  })
  .meta({ id: "TickerAnalysisRequest" });
export type TickerAnalysisRequest = z.infer<typeof tickerAnalysisRequestSchema>;

/** The stored input of the job. */
export interface TickerAnalysisInput {
  ticker: string;
  portfolioId: string | null;
  strategy: string;
  plan: Omit<Plan, "sections">;
  cast: ModelsByRole;
  research: Pick<ResearchSetup, "maxCalls" | "watchlist" | "universe">;
}

export const ratingResultSchema = z.object({
  date: z.string().meta({ description: "The market's date" }),
  rating: z.enum(RATINGS),
  confidence: z.number(),
  summary: z.string(),
  bullCase: z.string(),
  bearCase: z.string(),
  evidence: z.array(citationSchema),
  figures: z.object({
    summary: z.array(figureCheckSchema),
    bullCase: z.array(figureCheckSchema),
    bearCase: z.array(figureCheckSchema),
  }),
  sources: z.array(sourceSchema),
  missing: z.array(z.string()).meta({ description: "What the brief lacked, and why" }),
  notes: z.array(z.string()),
});
export type RatingResult = z.infer<typeof ratingResultSchema>;

export const tickerAnalysisSchema = jobSchema
  .extend({
    ticker: z.string(),
    portfolioId: z.string().nullable(),
    mode: z.enum(MODES),
    model: z.string().meta({ description: "The deciding model. `mock` is a rule-based agent, not an LLM" }),
    ...ratingResultSchema.partial().shape,
  })
  .meta({ id: "TickerAnalysis", description: "The rating and its evidence are present once it is done" });
export type TickerAnalysis = z.infer<typeof tickerAnalysisSchema>;
