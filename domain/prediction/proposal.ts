// The schemas of a Kalshi recommendation and proposal.
import { z } from "zod";
import { decimalInputSchema, decimalSchema } from "../core/money.ts";
import { createTextSchema } from "../core/schema.ts";
import { orderSchema } from "../review/receipt.ts";
import { ROLES } from "./fees.ts";
import { marketTickerSchema, getOppositeSide, SIDES, type Side } from "./market.ts";

export const MAX_LEGS = 10;

/**
 * The trading environments. `paper` simulates fills against the live order book, and `invented` against synthetic
 * markets.
 */
export const VENUES = ["paper", "invented", "demo", "real"] as const;
export type TradingEnvironment = (typeof VENUES)[number];

export interface Limits {
  positionUsd: string;
  totalUsd: string;
  orderContracts: number;
  /** The maximum adverse difference from the proposed price, in dollars per contract. */
  slippage: string;
}

const legRequestSchema = z.object({
  market: marketTickerSchema,
  action: z.enum(["buy", "sell"]),
  side: z.enum(SIDES),
  quantity: decimalInputSchema.refine(
    (count) => /^\d+(\.\d\d?)?$/.test(count) && Number(count) > 0,
    "must be above zero, with at most two decimals",
  ),
});
export type LegRequest = z.infer<typeof legRequestSchema>;

export const recommendationSchema = z.object({
  thesis: createTextSchema(2_000).min(1).describe("Why the price is wrong, and what would prove you wrong"),
  probability: z
    .number()
    .min(0)
    .max(1)
    .describe("That the first leg is on the winning side. It is scored against the market's price"),
  legs: z
    .array(legRequestSchema)
    .min(1)
    .max(MAX_LEGS)
    .refine((legs) => new Set(legs.map(({ market }) => market)).size === legs.length, "must name each market once"),
});

/**
 * Returns the side that a leg acquires. Selling one side equals buying the other, so every leg is priced as a purchase.
 */
export function getAcquiredSide({ action, side }: Pick<LegRequest, "action" | "side">): Side {
  return action === "buy" ? side : getOppositeSide(side);
}

const legSchema = z.object({
  market: z.string(),
  title: z.string(),
  rules: z.string(),
  closeTime: z.string(),
  action: legRequestSchema.shape.action,
  side: z.enum(SIDES),
  quantity: decimalSchema,
  role: z.enum(ROLES),
  price: decimalSchema.meta({
    description: "Of the side that is named: a maker's resting price, or a taker's average",
  }),
  limit: decimalSchema.meta({ description: "The worst price that it may fill at, slippage included" }),
  fee: decimalSchema,
  depth: decimalSchema.meta({ description: "Contracts on offer within the slippage" }),
  mostUsd: decimalSchema.meta({ description: "The most that it can add to what is at risk" }),
  takenUsd: decimalSchema.meta({
    description: "What taking the side gained would cost now, with fees. The scorecard uses it",
  }),
  marketProbability: z
    .number()
    .nullable()
    .meta({ description: "The middle of the spread, for the side gained. Null with no bid" }),
});
export type Leg = z.infer<typeof legSchema>;

/** `partial`: every leg filled in the same proportion, below 100%. `half-done`: at least one leg is unhedged. */
export const KALSHI_STATUSES = [
  "pending",
  "rejected",
  "expired",
  "executing",
  "filled",
  "partial",
  "half-done",
  "unfilled",
] as const;
export type KalshiStatus = (typeof KALSHI_STATUSES)[number];

export const kalshiProposalSchema = z
  .object({
    id: z.string(),
    status: z.enum(KALSHI_STATUSES),
    code: z.string().nullable().meta({ description: "For a Temporal signal's payload, while it is pending" }),
    venue: z.enum(VENUES),
    model: z.string(),
    thesis: z.string(),
    probability: z.number().nullable().meta({ description: "Null for an unwind" }),
    legs: z.array(legSchema),
    costUsd: decimalSchema.meta({ description: "Purchases less sales, with fees" }),
    mostUsd: decimalSchema,
    unwinds: z.string().nullable().meta({ description: "The half-done proposal that this one undoes" }),
    note: z.string().nullable(),
    orders: z.array(orderSchema),
    refusals: z.array(z.string()).meta({ description: "Why the last approval was refused" }),
    createdAt: z.string(),
    expiresAt: z.string(),
  })
  .meta({ id: "KalshiProposal" });
export type KalshiProposal = z.infer<typeof kalshiProposalSchema>;
