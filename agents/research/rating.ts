// The answer format of a ticker's analysis, and the rules by which the `mock` rates a ticker.
import { z } from "zod";
import type { TurnRequest } from "../../domain/deliberation/deliberation.ts";
import { MOCK_LABEL } from "../../domain/llm/label.ts";
import type { Fact } from "../../domain/research/fact.ts";
import type { MetricId } from "../../domain/research/metrics.ts";
import { RATINGS } from "../../domain/research/ticker-analysis.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import type { Question } from "../deliberation/turn.ts";
import { citedIdsSchema, confidenceSchema, createProseSchema } from "../llm/answer-fields.ts";
import { describeFacts } from "./fact-text.ts";

export interface RatingFacts {
  ticker: string;
  date: string;
  missing: string[];
  /** The brief's figures on the ticker. */
  figures: Fact[];
}

const formatSchema = z.object({
  bullCase: z.string(),
  bearCase: z.string(),
  summary: z.string(),
  rating: z.enum(RATINGS),
  confidence: z.number(),
  evidence: z.array(z.string()),
});

const caseSchema = createProseSchema(6_000).refine((text) => text !== "", "must not be empty");

export const ratingAnswerSchema = z.object({
  bullCase: caseSchema,
  bearCase: caseSchema,
  summary: createProseSchema(4_000),
  rating: z
    .string()
    .trim()
    .toUpperCase()
    .overwrite((rating) => rating.replace(/^STRONG[ _-]?/, ""))
    .pipe(z.enum(RATINGS)),
  confidence: confidenceSchema,
  evidence: citedIdsSchema,
});

/** Each signal votes for the stock if its figure passes the test, and against it otherwise. */
const SIGNALS: [metric: MetricId, isFavorable: (value: number) => boolean][] = [
  ["change30", (change) => change > 0],
  ["return12Months", (change) => change > 0],
  ["revenueGrowth", (growth) => growth > 0.05],
  ["netMargin", (margin) => margin > 0.1],
  ["priceToEarnings", (ratio) => ratio < 25],
];
const MIN_NET_VOTES = 2;

function listVotes({ figures }: RatingFacts, isFor: boolean): Fact[] {
  return SIGNALS.flatMap(([metric, isFavorable]) => {
    const fact = figures.find((figure) => figure.metric === metric && figure.span !== "quarter");
    return fact && isFavorable(fact.value) === isFor ? fact : [];
  });
}

function describeCase(facts: RatingFacts, isFor: boolean): string {
  return `${isFor ? "For" : "Against"}: ${describeFacts(listVotes(facts, isFor)) || "no signal"}.`;
}

function createMockDecision(facts: RatingFacts, results: readonly ToolCallLog[]): z.infer<typeof formatSchema> {
  const score = listVotes(facts, true).length - listVotes(facts, false).length;
  return {
    bullCase: describeCase(facts, true),
    bearCase: describeCase(facts, false),
    summary: `[${MOCK_LABEL}] The rating counts fixed signals of momentum, growth, margin and valuation.`,
    rating: score >= MIN_NET_VOTES ? "BUY" : score <= -MIN_NET_VOTES ? "SELL" : "HOLD",
    confidence: (5 + Math.min(4, Math.abs(score))) / 10,
    evidence: results.filter(({ failed }) => !failed).map(({ id }) => id),
  };
}

function createMockComment(facts: RatingFacts, { role }: TurnRequest): string {
  const sides = role === "bull" ? [true] : role === "bear" ? [false] : [true, false];
  return `[${MOCK_LABEL}] ${sides.map((isFor) => describeCase(facts, isFor)).join(" ")}`;
}

export const ratingQuestion: Question<RatingFacts, z.infer<typeof ratingAnswerSchema>> = {
  format: formatSchema,
  answer: ratingAnswerSchema,
  promptOverrides: ["council", "agent", "scout", "decider"],
  getSources: () => [],
  listMockToolCalls: ({ ticker }, results) =>
    results.length > 0 ? [] : ["get_price_history", "get_fundamentals"].map((name) => ({ name, input: { ticker } })),
  createMockDecision,
  createMockComment,
};
