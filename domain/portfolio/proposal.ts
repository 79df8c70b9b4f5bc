// The schemas of a stock proposal and its lines.
import { z } from "zod";
import { DAY_MS, HOUR_MS } from "../core/dates.ts";
import { cashSchema, priceSchema, quantitySchema, type Cash } from "../core/money.ts";
import { sourceSchema } from "../llm/model.ts";
import { getUpcomingSession, toNewYorkDate, getNextTradingDay, getSession } from "../market/calendar.ts";
import { CRYPTO } from "../market/exchange-calendars.ts";
import { evidenceSchema } from "../research/evidence.ts";
import { listFacts, type Fact } from "../research/fact.ts";
import { actionSchema, orderSchema } from "../review/receipt.ts";
import { currencyConversionShape } from "./valuation.ts";

const orderRequestSchema = z.object({
  line: z.number(),
  ticker: z.string(),
  name: z.string().meta({ description: "The company, as the model named it" }),
  action: actionSchema,
  quantity: quantitySchema,
  stopLossPrice: priceSchema.nullable(),
  takeProfitPrice: priceSchema.nullable(),
  reasoning: z.string(),
  exitConditions: z.string().optional().meta({ description: "What would end a buy's thesis" }),
});
/** An order as a model or a reviewer specified it, before pricing and validation. */
export type OrderRequest = z.infer<typeof orderRequestSchema>;

const violationSchema = z
  .object({
    code: z.enum([
      "no-price",
      "name-mismatch",
      "invalid-quantity",
      "insufficient-shares",
      "asset-class",
      "amount-too-small",
      "slippage",
      "invalid-stop",
      "invalid-target",
      "duplicate-ticker",
      "max-trades",
      "insufficient-cash",
      "outdated-price",
    ]),
    message: z.string(),
  })
  .meta({ id: "Violation" });
export type Violation = z.infer<typeof violationSchema>;

export const lineSchema = orderRequestSchema.extend({
  listedName: z.string().nullable().meta({ description: "The company, as the price source names it" }),
  nameCheck: z.enum(["verified", "confirmed", "unverified", "mismatch"]),
  price: priceSchema.nullable().meta({ description: "The feed's price when the line was checked" }),
  pricedOn: z.string().nullable(),
  isHalted: z.boolean().optional().meta({ description: "Trading was halted, so nothing fills until it reopens" }),
  ...currencyConversionShape,
  amount: cashSchema.nullable(),
  fee: cashSchema.nullable(),
  problems: z.array(z.string()).meta({ description: "A line with any cannot be approved as it stands" }),
  violations: z
    .array(violationSchema)
    .optional()
    .meta({ description: "The problems, each with its code. Absent from a proposal that 0.2.0 stored" }),
});
export type ProposalLine = z.infer<typeof lineSchema>;
export type NameCheck = ProposalLine["nameCheck"];

/** The persona's rules at the time of the run. They apply to its review and fills. */
export interface TradingRules {
  maxTrades: number;
  feeRate: string;
  maxSlippage: string;
  /** The portfolio's currency. */
  currency: string;
  crypto: boolean;
  /** True for a manual trade, whose buy needs no stop or target. */
  manual?: boolean;
}

/** The model name that is stored for a manual trade. */
export const MANUAL = "manual";

/** `empty` is a decision not to trade, and needs no review. */
export const PROPOSAL_STATUSES = ["pending", "approved", "rejected", "expired", "superseded", "empty"] as const;
export type ProposalStatus = (typeof PROPOSAL_STATUSES)[number];

const currentQuoteSchema = z.object({ price: priceSchema, at: z.string() });

export const proposalSchema = z
  .object({
    id: z.string(),
    runId: z.string().nullable().meta({ description: "Null for a manual trade" }),
    portfolioId: z.string(),
    portfolioName: z.string(),
    status: z.enum(PROPOSAL_STATUSES),
    code: z.string().nullable().meta({ description: "For a Temporal signal's payload, while it is pending" }),
    model: z.string().meta({ description: "The deciding model. `mock` is a rule-based agent, not an LLM" }),
    summary: z.string(),
    lines: z.array(
      lineSchema.extend({
        quote: currentQuoteSchema.nullable().meta({ description: "Current, while pending" }),
        evidence: evidenceSchema
          .nullable()
          .meta({ description: "For `reasoning`. Null for a manual trade, and for a proposal that 0.2.0 stored" }),
      }),
    ),
    sources: z.array(sourceSchema),
    missing: z.array(z.string()).meta({ description: "What the brief lacked, and why" }),
    notes: z.array(z.string()),
    agentNotes: z.string().nullable().meta({ description: "What the agent left for its next run" }),
    reviewReason: z.string().nullable().meta({ description: "What the reviewer gave with the decision" }),
    createdAt: z.string(),
    expiresAt: z.string(),
    orders: z.array(orderSchema),
    refusals: z.array(z.object({ at: z.string(), reasons: z.array(z.string()) })),
  })
  .meta({ id: "Proposal" });
export type Proposal = z.infer<typeof proposalSchema>;

/** Returns the reasoning that the ledger keeps for a trade, which includes its exit conditions. */
export function formatThesis({
  reasoning,
  exitConditions,
}: Pick<OrderRequest, "reasoning" | "exitConditions">): string {
  return exitConditions ? `${reasoning} Exit conditions: ${exitConditions}` : reasoning;
}

/** Returns the figures of `line` itself, against which its reasoning is also checked. */
export function listLineFacts(line: ProposalLine, portfolioValue: Cash): Fact[] {
  const { ticker, quantity, price, amount, stopLossPrice: stop, takeProfitPrice: target } = line;
  const weight = amount && Number(portfolioValue) > 0 ? Number(amount) / Number(portfolioValue) : null;
  return listFacts(ticker, { quantity, price, amount, weight, stop, target });
}

export function computeExpiry(now: Date, proposalHours: number | undefined, crypto = false): Date {
  if (proposalHours !== undefined) return new Date(now.getTime() + proposalHours * HOUR_MS);
  return crypto
    ? getUpcomingSession(new Date(now.getTime() + DAY_MS), CRYPTO).closesAt
    : getSession(getNextTradingDay(toNewYorkDate(now))).closesAt;
}
