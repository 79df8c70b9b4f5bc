// The schema of a portfolio as clients see it.
import { z } from "zod";
import { cashSchema } from "../core/money.ts";
import { MODES } from "../deliberation/deliberation.ts";
import { holdingSchema } from "./valuation.ts";

export const portfolioSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    personaVersion: z.number(),
    mode: z.enum(MODES),
    model: z.string().meta({ description: "`mock` is a rule-based agent, not an LLM" }),
    runFrequency: z.string(),
    assetClass: z.enum(["stocks", "crypto"]),
    currency: z.string(),
    archived: z.boolean(),
    watchlist: z.array(z.string()),
    startingAmount: cashSchema,
    cash: cashSchema,
    value: cashSchema,
    returnFraction: z.number(),
    holdings: z.array(holdingSchema),
    lastProcessedDate: z
      .string()
      .nullable()
      .meta({ description: "The last day whose splits, dividends and stops are entered. Null before the first trade" }),
    upkeepProblem: z.string().nullable().meta({ description: "Why this may not be current" }),
  })
  .meta({ id: "Portfolio" });
export type PortfolioView = z.infer<typeof portfolioSchema>;
