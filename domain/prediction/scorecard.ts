// Scores every recommendation against its settlement, whether or not it was approved.
import Big from "big.js";
import { mean } from "simple-statistics";
import { z } from "zod";
import { toCash, decimalSchema, sumDecimals } from "../core/money.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { computePayout, outageSchema, type Purchase } from "./account.ts";
import { toSidePrice } from "./market.ts";
import { formatLeg } from "./pricing.ts";
import { KALSHI_STATUSES, getAcquiredSide, type KalshiStatus, type Leg } from "./proposal.ts";

const scoredRecommendationSchema = z.object({
  id: z.string(),
  model: z.string(),
  status: z.enum(KALSHI_STATUSES),
  title: z.string().meta({ description: "Of the first leg's market" }),
  trade: z.string(),
  probability: z.number(),
  marketProbability: z.number().nullable(),
  outcome: z.number().nullable().meta({ description: "What the first leg's side paid. Null until it settles" }),
  ifTakenUsd: decimalSchema
    .nullable()
    .meta({ description: "Had every leg been taken from the book when proposed, and held" }),
  actualUsd: decimalSchema
    .nullable()
    .meta({ description: "On what filled, with its unwinds, as if held to settlement" }),
});
type ScoredRecommendation = z.infer<typeof scoredRecommendationSchema>;

export const scorecardSchema = z
  .object({
    byModel: z.array(
      z.object({
        model: z.string(),
        recommendations: z.number(),
        settled: z.number().meta({ description: "Those whose first leg has settled" }),
        finished: z.number().meta({ description: "Those whose every leg has. The two profits are theirs" }),
        brier: z.number().nullable().meta({ description: "Mean squared error. Lower is better" }),
        marketBrier: z.number().nullable(),
        ifTakenUsd: decimalSchema,
        actualUsd: decimalSchema,
      }),
    ),
    recommendations: z.array(scoredRecommendationSchema),
    outage: outageSchema,
  })
  .meta({ id: "Scorecard" });
export type Scorecard = z.infer<typeof scorecardSchema>;

export interface Recommendation {
  id: string;
  model: string;
  status: KalshiStatus;
  probability: number;
  legs: Leg[];
  purchases: Purchase[];
}

export function computeBrierScore(pairs: readonly { probability: number; outcome: number }[]): number | null {
  return pairs.length === 0
    ? null
    : roundToSixDecimals(mean(pairs.map(({ probability, outcome }) => (probability - outcome) ** 2)));
}

function scoreRecommendation(
  { legs, purchases, ...recommendationFields }: Recommendation,
  settlementValues: ReadonlyMap<string, string>,
): ScoredRecommendation {
  const firstLeg = legs[0] as Leg;
  const settlementValue = settlementValues.get(firstLeg.market);
  const isSettled = legs.every(({ market }) => settlementValues.has(market));
  const getPayout = ({ market, side }: Pick<Purchase, "market" | "side">, count: string): Big =>
    computePayout(side, count, settlementValues.get(market) ?? "0");
  const hypotheticalProfit = sumDecimals(
    legs.map((leg) => getPayout({ ...leg, side: getAcquiredSide(leg) }, leg.quantity).minus(leg.takenUsd)),
  );
  const actualProfit = sumDecimals(
    purchases.map((purchase) =>
      getPayout(purchase, purchase.filled.count).minus(purchase.filled.costUsd).minus(purchase.filled.feeUsd),
    ),
  );
  return {
    ...recommendationFields,
    title: firstLeg.title,
    trade: legs.map(formatLeg).join(", "),
    marketProbability: firstLeg.marketProbability,
    outcome: settlementValue === undefined ? null : Number(toSidePrice(getAcquiredSide(firstLeg), settlementValue)),
    ifTakenUsd: isSettled ? toCash(hypotheticalProfit) : null,
    actualUsd: isSettled && purchases.length > 0 ? toCash(actualProfit) : null,
  };
}

/** Aggregates by model, so that the mock's results are never mixed with an LLM's. */
export function buildScorecard(
  unscored: readonly Recommendation[],
  settlementValues: ReadonlyMap<string, string>,
): Scorecard {
  const recommendations = unscored.map((recommendation) => scoreRecommendation(recommendation, settlementValues));
  const byModel = [...Map.groupBy(recommendations, ({ model }) => model)].map(([model, modelRows]) => {
    const settledRows = modelRows.flatMap(({ outcome, ...rest }) => (outcome === null ? [] : [{ ...rest, outcome }]));
    // Both Brier scores use the same rows, so exclude those without a market probability (a one-sided order book).
    const comparableRows = settledRows.flatMap(({ marketProbability: market, ...rest }) =>
      market === null ? [] : [{ ...rest, market }],
    );
    return {
      model,
      recommendations: modelRows.length,
      settled: settledRows.length,
      finished: modelRows.filter(({ ifTakenUsd }) => ifTakenUsd !== null).length,
      brier: computeBrierScore(comparableRows),
      marketBrier: computeBrierScore(comparableRows.map(({ market, outcome }) => ({ probability: market, outcome }))),
      ifTakenUsd: toCash(sumDecimals(modelRows.map(({ ifTakenUsd }) => ifTakenUsd ?? 0))),
      actualUsd: toCash(sumDecimals(modelRows.map(({ actualUsd }) => actualUsd ?? 0))),
    };
  });
  return { byModel, recommendations };
}
