// The definitions of the Kalshi analyst's tools. No tool sends an order.
import { z } from "zod";
import { decimalInputSchema } from "../../domain/core/money.ts";
import { createTextSchema } from "../../domain/core/schema.ts";
import type { Dialogue } from "../../domain/llm/model.ts";
import { MAX_KNOWLEDGE_CHARS } from "../../domain/prediction/conversation.ts";
import { scriptSchema, sqlSchema } from "../../domain/prediction/data.ts";
import { marketTickerSchema, SIDES } from "../../domain/prediction/market.ts";
import { recommendationSchema } from "../../domain/prediction/proposal.ts";
import { toToolSpecs } from "../llm/tool-specs.ts";

export const MAX_SQL_OUTPUT_ROWS = 200;
export const MAX_OUTPUT_CHARS = 12_000;
/** The suffix of an output that was truncated to `MAX_OUTPUT_CHARS`. */
export const TRUNCATION_NOTICE = `\n[Cut at ${MAX_OUTPUT_CHARS} characters: the rest is missing.]`;

const marketSchema = marketTickerSchema;
const probabilitySchema = z.number().min(0).max(1);
const priceSchema = decimalInputSchema.refine(
  (value) => Number(value) > 0 && Number(value) < 1,
  "must be in dollars, between 0 and 1",
);
const amountSchema = decimalInputSchema.refine((value) => Number(value) >= 0, "must not be negative");
const feeMarketSchema = marketSchema.optional().describe("Whose fees to use. Default: the usual ones");
const scriptNameSchema = z.string().regex(/^[\w-]{1,60}$/);

const defineTool = <Shape extends z.ZodRawShape>(description: string, shape: Shape) => ({
  description,
  input: z.strictObject(shape),
});

export const TOOLS = {
  get_market: defineTool("A market now: prices, status, fees and its whole settlement rules.", {
    market: marketSchema,
  }),
  get_event: defineTool("An open event and all its listed markets, now.", { event: marketSchema }),
  get_orderbook: defineTool("The live book: what YES and NO can be bought for, cheapest first.", {
    market: marketSchema,
  }),
  get_trades: defineTool("A market's latest trades.", {
    market: marketSchema,
    limit: z.int().min(1).max(100).default(20),
  }),
  get_portfolio: defineTool("Positions, what is at risk, and unreconciled trades.", {}),
  get_orders: defineTool("The latest proposals, what the user decided, and how their orders filled.", {}),
  sql: defineTool(`One DuckDB SELECT over the collected data. It shows at most ${MAX_SQL_OUTPUT_ROWS} rows.`, {
    query: sqlSchema,
  }),
  save_script: defineTool("Keeps an analysis script under a name, for this and later conversations.", {
    name: scriptNameSchema,
    description: createTextSchema(200),
    ...scriptSchema.shape,
  }),
  read_script: defineTool("A kept script's code and queries.", { name: scriptNameSchema }),
  run_script: defineTool("Runs a kept script. It has only data, args and console.log.", {
    name: scriptNameSchema,
    args: z.record(z.string(), z.unknown()).default({}),
  }),
  fees: defineTool("The exact fee of an order, as a taker and as a maker.", {
    price: priceSchema,
    contracts: amountSchema,
    market: feeMarketSchema,
  }),
  kelly: defineTool("Kelly sizing for buying one side as a taker, after fees.", {
    probability: probabilitySchema.describe("That this side wins"),
    price: priceSchema,
    bankrollUsd: amountSchema.optional().describe("Default: the limit on all positions"),
    fraction: probabilitySchema.default(0.25),
    market: feeMarketSchema,
  }),
  bayes: defineTool("Updates a prior with independent evidence.", {
    prior: probabilitySchema,
    evidence: z
      .array(
        z.object({
          ifTrue: probabilitySchema.describe("The chance of seeing it, if the claim is true"),
          ifFalse: probabilitySchema,
        }),
      )
      .min(1)
      .max(50),
  }),
  monte_carlo: defineTool(
    "The spread of profit on a set of bets. Linked bets of one name are exclusive, or rungs of one ladder.",
    {
      bets: z
        .array(
          z.object({
            yesProbability: probabilitySchema,
            side: z.enum(SIDES),
            contracts: z.number().min(0).max(1e6),
            costUsd: amountSchema.describe("In all, with fees"),
            link: z.object({ kind: z.enum(["exclusive", "ladder"]), name: z.string() }).optional(),
          }),
        )
        .min(1)
        .max(50),
      trials: z.int().min(100).max(50_000).default(20_000),
      seed: z.int().default(1),
    },
  ),
  calibration: defineTool(
    "The Brier score and calibration by tenths, of a query's rows or else of your own settled recommendations.",
    {
      query: sqlSchema.optional().describe("Gives the columns probability and outcome, each from 0 to 1"),
    },
  ),
  scan_mispricings: defineTool(
    "Finds exclusive events and strike ladders that are mispriced after fees and depth, on live books.",
    {
      series: marketSchema.optional(),
      events: z.array(marketSchema).min(1).max(50).optional(),
    },
  ),
  ask_user: defineTool("Asks the user one question, and waits a few minutes for the answer.", {
    question: createTextSchema(1_000).min(1),
  }),
  update_knowledge: defineTool("Replaces the knowledge base with a new version. Send the whole text.", {
    text: createTextSchema(MAX_KNOWLEDGE_CHARS),
    note: createTextSchema(200).describe("What changed"),
    merged: z.int().optional().describe("Only when told that the user has changed it"),
  }),
  recommend_trade: defineTool(
    "Files a proposal for the user to approve. Code prices it on the live books and checks the limits.",
    recommendationSchema.shape,
  ),
};

export type ToolName = keyof typeof TOOLS;
export type ToolInput<Name extends ToolName> = z.output<(typeof TOOLS)[Name]["input"]>;

let cachedSpecs: Dialogue["tools"] | undefined;

export function listToolSpecs(): Dialogue["tools"] {
  return (cachedSpecs ??= toToolSpecs(TOOLS));
}
