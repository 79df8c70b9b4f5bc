// Computes return, Sharpe ratio, drawdown and beta from an account's closing values.
import Big from "big.js";
import { sampleCovariance, sampleVariance } from "simple-statistics";
import { z } from "zod";
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { toCash, cashSchema, decimalSchema, type Cash } from "../core/money.ts";
import {
  computeDailyReturns,
  computePerformance,
  roundToSixDecimals,
  TRADING_DAYS_A_YEAR,
} from "../core/statistics.ts";
import { countThrough } from "../market/series.ts";
import { reviewEffectSchema } from "./review-effect.ts";

/** Annualizing the return of a shorter period would be misleading. */
const MIN_DAYS_FOR_ANNUAL_GROWTH = 90;

const resultSchema = z.object({
  value: cashSchema.meta({ description: "After trading fees" }),
  returnFraction: z.number(),
  valueAfterBill: cashSchema.nullable(),
  returnAfterBill: z.number().nullable(),
  annualGrowth: z.number().nullable().meta({ description: "From 90 days on" }),
  sharpe: z.number().nullable(),
  maxDrawdown: z.number(),
  beta: z.number().nullable(),
});
export type Result = z.infer<typeof resultSchema>;

export const comparisonSchema = z
  .object({
    portfolioId: z.string(),
    model: z.string().meta({ description: "`mock` is a rule-based agent, not an LLM" }),
    currency: z.string(),
    from: z.string(),
    to: z.string(),
    startingValue: cashSchema,
    user: resultSchema,
    agent: resultSchema.meta({ description: "Every valid proposed line, unedited" }),
    benchmarkTicker: z.string(),
    benchmark: resultSchema.nullable().meta({ description: "With dividends, bought at the first close for one fee" }),
    modelBillUsd: decimalSchema,
    lines: z
      .object({ valid: z.number(), accepted: z.number() })
      .meta({ description: "Of proposals no longer pending" }),
    acceptanceRate: z.number().nullable(),
    review: reviewEffectSchema,
    isImported: z
      .boolean()
      .meta({ description: "If true, these returns start at the import, and the portfolio's own starts earlier" }),
    curve: z.array(
      z.object({ date: z.string(), user: cashSchema, agent: cashSchema, benchmark: cashSchema.nullable() }),
    ),
    tradeDays: z.object({ buys: z.array(z.string()), sells: z.array(z.string()) }),
    problems: z.array(z.string()),
  })
  .meta({ id: "Performance" });
export type Comparison = z.infer<typeof comparisonSchema>;

export interface Point {
  date: IsoDate;
  value: Cash;
}

/** Returns the latest value in `points` on each of `dates`, or `initialValue` before the first point. */
export function sampleValues(dates: readonly IsoDate[], points: readonly Point[], initialValue: Cash): Cash[] {
  return dates.map((date) => points[countThrough(points, date) - 1]?.value ?? initialValue);
}

function computeBeta(values: readonly Cash[], benchmark: readonly Cash[] | undefined): number | null {
  const accountReturns = computeDailyReturns(values.map(Number));
  const benchmarkReturns = computeDailyReturns(benchmark?.map(Number) ?? []);
  if (benchmarkReturns.length < 2 || sampleVariance(benchmarkReturns) === 0) return null;
  return roundToSixDecimals(sampleCovariance(accountReturns, benchmarkReturns) / sampleVariance(benchmarkReturns));
}

export interface PerformanceInputs {
  dates: readonly IsoDate[];
  start: Cash;
  benchmark: readonly Cash[] | undefined;
  crypto: boolean;
}

/** `modelCost` is in the portfolio's currency, or null if it cannot be converted. */
export function computeResult(
  values: readonly Cash[],
  modelCost: Big | null,
  { dates, start: startingValue, benchmark, crypto }: PerformanceInputs,
): Result {
  const value = values.at(-1) ?? startingValue;
  const { cumulativeReturn, maxDrawdown, sharpe } = computePerformance([startingValue, ...values].map(Number));
  const dayCount = countDaysBetween(dates[0] ?? "", dates.at(-1) ?? "");
  const valueAfterBill = modelCost && toCash(Big(value).minus(modelCost));
  return {
    value,
    returnFraction: cumulativeReturn,
    valueAfterBill,
    returnAfterBill: valueAfterBill && roundToSixDecimals(Number(valueAfterBill) / Number(startingValue) - 1),
    annualGrowth:
      dayCount >= MIN_DAYS_FOR_ANNUAL_GROWTH
        ? roundToSixDecimals(Math.max(0, 1 + cumulativeReturn) ** (365.25 / dayCount) - 1)
        : null,
    sharpe: sharpe && roundToSixDecimals(sharpe * (crypto ? Math.sqrt(365 / TRADING_DAYS_A_YEAR) : 1)),
    maxDrawdown,
    beta: computeBeta(values, benchmark),
  };
}
