// Confidence intervals, Sharpe ratios and drawdowns.
import jStat from "jstat";
import { mean, sampleKurtosis, sampleSkewness, sampleStandardDeviation, sum } from "simple-statistics";
import { z } from "zod";
import { createUniformSampler } from "./random.ts";

export const TRADING_DAYS_A_YEAR = 252;
const RESAMPLE_COUNT = 1_000;
const NORMAL_975 = 1.959964;
const EULER_GAMMA = 0.5772156649;
/** A standard deviation below this value is treated as floating-point error. */
const EPSILON = 1e-12;

/** Rounding removes floating-point error, so that equal results serialize identically. */
export function roundToSixDecimals(value: number): number {
  return Math.round(value * 1e6) / 1e6 + 0;
}

export const intervalSchema = z.object({ mean: z.number(), low: z.number().nullable(), high: z.number().nullable() });
export type Interval = z.infer<typeof intervalSchema>;

/** The observations of one date. They are correlated, so they are resampled as a unit. */
export interface Group {
  total: number;
  count: number;
}

/**
 * Computes a 95% confidence interval for the mean by a circular block bootstrap, with blocks of `blockLength`
 * consecutive groups. Few blocks underestimate the variance, so a Student's t correction is applied. The bounds are
 * null with fewer than two blocks.
 */
export function computeBootstrapInterval(groups: readonly Group[], blockLength: number, seed: number): Interval | null {
  const groupCount = groups.length;
  const observationCount = sum(groups.map(({ count }) => count));
  if (observationCount === 0) return null;
  const sampleMean = sum(groups.map(({ total }) => total)) / observationCount;
  const blockCount = Math.floor(groupCount / blockLength);
  if (blockCount < 2) return { mean: roundToSixDecimals(sampleMean), low: null, high: null };

  const totals = new Float64Array(groupCount);
  const counts = new Float64Array(groupCount);
  for (let start = 0; start < groupCount; start++) {
    const block = Array.from({ length: blockLength }, (_, offset) => groups[(start + offset) % groupCount] as Group);
    totals[start] = sum(block.map(({ total }) => total));
    counts[start] = sum(block.map(({ count }) => count));
  }
  const sampleUniform = createUniformSampler(seed);
  const means = new Float64Array(RESAMPLE_COUNT).map(() => {
    let total = 0;
    let count = 0;
    for (let block = 0; block < blockCount; block++) {
      const start = (sampleUniform() * groupCount) | 0;
      total += totals[start] as number;
      count += counts[start] as number;
    }
    return total / count;
  });
  means.sort();
  const correctionFactor =
    (jStat.studentt.inv(0.975, blockCount - 1) / NORMAL_975) * Math.sqrt(blockCount / (blockCount - 1));
  const computeBound = (probability: number): number =>
    roundToSixDecimals(
      sampleMean + ((means[Math.floor(probability * RESAMPLE_COUNT)] as number) - sampleMean) * correctionFactor,
    );
  return { mean: roundToSixDecimals(sampleMean), low: computeBound(0.025), high: computeBound(0.975) };
}

/**
 * Computes the probability that the true Sharpe ratio exceeds the expected maximum of `trials` trials with no skill
 * (Bailey and López de Prado, 2014). `independentCount` is the effective sample size of overlapping `returns`.
 */
export function computeDeflatedSharpe(returns: number[], independentCount: number, trials: number): number | null {
  if (returns.length < 4 || independentCount < 2) return null;
  const standardDeviation = sampleStandardDeviation(returns);
  if (standardDeviation < EPSILON) return mean(returns) > EPSILON ? 1 : 0;
  const sharpe = mean(returns) / standardDeviation;
  const getNormalQuantile = (probability: number): number => jStat.normal.inv(probability, 0, 1);
  const expectedMaximum =
    trials < 2
      ? 0
      : (1 - EULER_GAMMA) * getNormalQuantile(1 - 1 / trials) +
        EULER_GAMMA * getNormalQuantile(1 - 1 / (trials * Math.E));
  const variance = 1 - sampleSkewness(returns) * sharpe + ((sampleKurtosis(returns) + 2) / 4) * sharpe ** 2;
  const score = (sharpe * Math.sqrt(independentCount - 1) - expectedMaximum) / Math.sqrt(Math.max(variance, EPSILON));
  return roundToSixDecimals(jStat.normal.cdf(score, 0, 1));
}

export const performanceSchema = z.object({
  cumulativeReturn: z.number(),
  sharpe: z.number().nullable().meta({ description: "Annual, from daily returns, with no risk-free rate" }),
  maxDrawdown: z.number(),
});
export type Performance = z.infer<typeof performanceSchema>;

export function computeDailyReturns(curve: readonly number[]): number[] {
  return curve.slice(1).map((value, day) => ((curve[day] as number) > 0 ? value / (curve[day] as number) - 1 : 0));
}

/** `curve` has the starting value, then one for each trading day. */
export function computePerformance(curve: readonly number[], daysPerYear = TRADING_DAYS_A_YEAR): Performance {
  const returns = computeDailyReturns(curve);
  const standardDeviation = returns.length > 1 ? sampleStandardDeviation(returns) : 0;
  let peak = -Infinity;
  let maxDrawdown = 0;
  for (const value of curve) {
    peak = Math.max(peak, value);
    maxDrawdown = Math.max(maxDrawdown, 1 - value / peak);
  }
  return {
    cumulativeReturn: roundToSixDecimals((curve.at(-1) ?? 1) / (curve[0] ?? 1) - 1),
    sharpe:
      standardDeviation < EPSILON
        ? null
        : roundToSixDecimals((mean(returns) / standardDeviation) * Math.sqrt(daysPerYear)),
    maxDrawdown: roundToSixDecimals(maxDrawdown),
  };
}

export const gainSchema = z.object({
  mean: z.number(),
  low: z.number().nullable().meta({ description: "The least that it is likely to be. Null with one group" }),
  groups: z.number(),
});
export type Gain = z.infer<typeof gainSchema>;

/**
 * Computes the mean of paired differences, and its one-sided Student's t lower bound at `confidence`. The differences
 * in a group are correlated, so each group counts as one observation.
 */
export function computePairedGain(groups: readonly number[][], confidence: number): Gain {
  const means = groups.map((differences) => mean(differences));
  const sampleMean = mean(means);
  if (means.length < 2) return { mean: roundToSixDecimals(sampleMean), low: null, groups: means.length };
  const standardError = sampleStandardDeviation(means) / Math.sqrt(means.length);
  return {
    mean: roundToSixDecimals(sampleMean),
    low: roundToSixDecimals(sampleMean - jStat.studentt.inv(confidence, means.length - 1) * standardError),
    groups: means.length,
  };
}
