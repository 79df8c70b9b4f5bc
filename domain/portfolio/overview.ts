// Computes the overview's return series, with the same period and method as its total gain, and defines its schema.
import { sum } from "simple-statistics";
import { z } from "zod";
import { addDays, countDaysBetween, type IsoDate } from "../core/dates.ts";
import { cashSchema } from "../core/money.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { getLatestTradingDay } from "../market/calendar.ts";
import { portfolioSchema } from "./view.ts";

const MIN_POINTS = 26;
const MAX_POINTS = 104;

/**
 * Returns past trading days at intervals of whole weeks, covering at least half a year and starting before `firstDate`.
 */
export function listChartDates(today: IsoDate, firstDate = today): IsoDate[] {
  const weekCount = Math.max(MIN_POINTS, Math.floor(countDaysBetween(firstDate, today) / 7) + 1);
  const stride = Math.ceil(weekCount / MAX_POINTS);
  const length = Math.ceil(weekCount / stride);
  return Array.from({ length }, (_, index) => getLatestTradingDay(addDays(today, (index - length) * stride * 7)));
}

export interface ValueHistory {
  startingAmount: number;
  /** Null before the first trade, when the portfolio is still its starting cash. */
  values: (number | null)[];
}

/** The summed gain on each date, as a fraction of the summed starting amounts. */
export function combineReturns(histories: readonly ValueHistory[]): number[] {
  const totalStartingAmount = sum(histories.map(({ startingAmount }) => startingAmount));
  const latestValues = histories.map(({ startingAmount }) => startingAmount);
  return (histories[0]?.values ?? []).map((_, dateIndex) => {
    for (const [index, { values }] of histories.entries())
      latestValues[index] = values[dateIndex] ?? (latestValues[index] as number);
    return roundToSixDecimals(sum(latestValues) / totalStartingAmount - 1);
  });
}

const leaderboardRowSchema = portfolioSchema
  .pick({ id: true, name: true, mode: true, model: true, currency: true, value: true, returnFraction: true })
  .extend({
    holdings: z.number(),
    stale: z.boolean().meta({ description: "Some price is old, or some day is not entered" }),
    values: z.array(z.number().nullable()).meta({ description: "On `dates`. Null before its first trade" }),
  });

export const overviewSchema = z
  .object({
    dates: z.array(z.string()).meta({ description: "Whole weeks apart, from before the first trade until today" }),
    totals: z.array(
      z.object({
        currency: z.string(),
        value: cashSchema,
        cash: cashSchema,
        gain: cashSchema,
        returnFraction: z.number(),
        returns: z.array(z.number()).meta({ description: "`returnFraction` on each of `dates`" }),
        benchmarkReturns: z.array(z.number()).nullable().meta({
          description: "The same, had each portfolio bought the benchmark at its first close. For dollars only",
        }),
      }),
    ),
    portfolios: z.array(leaderboardRowSchema).meta({ description: "The best return first" }),
    archived: z.array(portfolioSchema.pick({ id: true, name: true })).meta({ description: "Not in the totals" }),
    benchmark: z.object({
      ticker: z.string(),
      values: z.array(z.number().nullable()).meta({ description: "With dividends, in dollars" }),
    }),
  })
  .meta({ id: "Overview" });
export type Overview = z.infer<typeof overviewSchema>;
