// Grades backtest cells. Only grading reads prices after a decision date.
import { z } from "zod";
import type { IsoDate } from "../core/dates.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { countThrough, computeSplitRatio, type Bar, type Split } from "../market/series.ts";
import { getExchangeCalendar, getOldestCurrentDay } from "../market/exchange-calendars.ts";
import { isEarlierPolicy, type Config } from "./config.ts";
import type { DecisionDate } from "./grid.ts";
import type { Facts } from "./inputs.ts";

export const ACTIONS = ["BUY", "SELL", "HOLD"] as const;
export type Action = (typeof ACTIONS)[number];

/** Statistics use only `graded` cells. `straddles` means that the window contains the holdout date. */
export const CELL_STATUSES = ["graded", "open", "not-listed", "no-data", "failed", "straddles"] as const;
export type CellStatus = (typeof CELL_STATUSES)[number];

export type Answer = { action: Action; confidence: number; reasoning: string } | { error: string };

const nullableNumberSchema = z.number().nullable();

export const cellSchema = z
  .object({
    ticker: z.string(),
    date: z.string().meta({ description: "The grid date" }),
    arm: z.enum(["A", "B"]).optional(),
    status: z.enum(CELL_STATUSES),
    action: z.enum(ACTIONS).nullable(),
    confidence: nullableNumberSchema,
    reasoning: z.string().nullable().meta({ description: "Or, for a failed call, why it failed" }),
    entryDate: z.string().nullable(),
    exitDate: z.string().nullable(),
    grossReturn: nullableNumberSchema.meta({ description: "The ticker's, with dividends, whatever the action" }),
    netReturn: nullableNumberSchema,
    benchmarkReturn: nullableNumberSchema,
    alpha: nullableNumberSchema,
    snapshotHash: z.string().nullable(),
  })
  .meta({ id: "BacktestCall" });
export type Cell = z.infer<typeof cellSchema>;

/**
 * The value, at each open and close, of one share bought on the first day. It includes splits and reinvested dividends,
 * and is in the benchmark's currency.
 */
export interface TotalReturnSeries {
  bars: readonly Bar[];
  opens: Float64Array;
  closes: Float64Array;
  held?: Facts["held"];
}

export function buildTotalReturnSeries(
  bars: readonly Bar[],
  splits: readonly Split[],
  { rates, held }: Pick<Facts, "rates" | "held"> = {},
): TotalReturnSeries {
  const opens = new Float64Array(bars.length);
  const closes = new Float64Array(bars.length);
  let shares = 1;
  for (const [index, { date, open, close, payoutFactor }] of bars.entries()) {
    shares *= payoutFactor * computeSplitRatio(splits, bars[index - 1]?.date ?? date, date);
    opens[index] = (open ?? NaN) * shares * (rates ? (rates[index]?.[0] ?? NaN) : 1);
    closes[index] = close * shares * (rates ? (rates[index]?.[1] ?? NaN) : 1);
  }
  return { bars, opens, closes, held };
}

/** A closed window. `entry` and `exit` index the ticker's bars, and `entryDay` and `exitDay` index the benchmark's. */
export interface Window {
  entry: number;
  exit: number;
  entryDay: number;
  exitDay: number;
  gross: number;
  benchmark: number;
}

function computeReturn(startValue = NaN, endValue = NaN): number {
  return startValue > 0 && endValue > 0 ? endValue / startValue - 1 : NaN;
}

/**
 * Returns the benchmark's value at the ticker's open on `date`, and the index of the first benchmark bar on or after
 * `date`.
 */
function locateBenchmark(
  { bars, opens, closes }: TotalReturnSeries,
  date: IsoDate,
  config: Config,
): { day: number; value?: number } {
  const previousIndex = countThrough(bars, date) - 1;
  if (bars[previousIndex]?.date === date) return { day: previousIndex, value: opens[previousIndex] };
  // A cryptocurrency or foreign listing can trade on a day when the benchmark's exchange is closed.
  const isClosed =
    !isEarlierPolicy(config) &&
    (bars[previousIndex]?.date ?? "") >= getOldestCurrentDay(date, getExchangeCalendar(config.benchmark));
  return { day: Math.min(previousIndex + 1, bars.length - 1), value: isClosed ? closes[previousIndex] : undefined };
}

/** Whether a record that is held for price review could change the entry, the exit or the return between them. */
function dependsOnHeldRecord(
  { held }: TotalReturnSeries,
  decisionDate: DecisionDate,
  entryDate: IsoDate,
  exitDate: IsoDate,
): boolean {
  return (held ?? []).some(({ subject, date, endDate }) => {
    const isOverlapping = (after: IsoDate, through: IsoDate): boolean => endDate > after && date <= through;
    return subject === "bar"
      ? isOverlapping(decisionDate.date, entryDate) || isOverlapping(decisionDate.windowEnd, exitDate)
      : isOverlapping(entryDate, exitDate);
  });
}

export function resolveWindow(
  decisionDate: DecisionDate,
  tickerSeries: TotalReturnSeries,
  benchmark: TotalReturnSeries,
  config: Config,
): Window | "open" | "no-data" {
  if ((benchmark.bars.at(-1)?.date ?? "") <= decisionDate.windowEnd) return "open";
  const entry = countThrough(tickerSeries.bars, decisionDate.date);
  const exit = countThrough(tickerSeries.bars, decisionDate.windowEnd);
  const entryDate = tickerSeries.bars[entry]?.date;
  const exitDate = tickerSeries.bars[exit]?.date;
  if (!entryDate || !exitDate || entry === exit || entryDate > decisionDate.entersBy || exitDate > decisionDate.exitsBy)
    return "no-data";
  if ([tickerSeries, benchmark].some((series) => dependsOnHeldRecord(series, decisionDate, entryDate, exitDate)))
    return "no-data";
  const benchmarkEntry = locateBenchmark(benchmark, entryDate, config);
  const benchmarkExit = locateBenchmark(benchmark, exitDate, config);
  const gross = computeReturn(tickerSeries.opens[entry], tickerSeries.opens[exit]);
  const benchmarkReturn = computeReturn(benchmarkEntry.value, benchmarkExit.value);
  return Number.isNaN(gross + benchmarkReturn)
    ? "no-data"
    : { entry, exit, entryDay: benchmarkEntry.day, exitDay: benchmarkExit.day, gross, benchmark: benchmarkReturn };
}

/** 1 is long, -1 is short and 0 is cash. */
export type Side = 1 | -1 | 0;

export function getPositionSide(action: Action, { short }: Pick<Config, "short">): Side {
  return action === "BUY" ? 1 : action === "SELL" && short ? -1 : 0;
}

export function computeNetReturn(side: Side, gross: number, { costBps }: Pick<Config, "costBps">): number {
  return side === 0 ? 0 : side * gross - costBps / 10_000;
}

/** The data of a cell that does not depend on an arm's answer. */
export interface CellMetadata {
  decisionDate: DecisionDate;
  snapshotHash: string | null;
  window: Window | Exclude<CellStatus, "graded" | "failed">;
}

export function isCutByHoldout({ date }: DecisionDate, exitDate: IsoDate, holdout: IsoDate | undefined): boolean {
  return holdout !== undefined && date < holdout && exitDate > holdout;
}

export function gradeCell(
  ticker: string,
  { decisionDate: slot, snapshotHash, window }: CellMetadata,
  answer: Answer | undefined,
  tickerSeries: TotalReturnSeries,
  config: Config,
): Cell {
  const decision = answer && "action" in answer ? answer : undefined;
  const closedWindow = typeof window === "string" ? undefined : window;
  const netReturn =
    decision && closedWindow
      ? computeNetReturn(getPositionSide(decision.action, config), closedWindow.gross, config)
      : undefined;
  return {
    ticker,
    date: slot.date,
    status: answer && !decision ? "failed" : typeof window === "string" ? window : "graded",
    action: decision?.action ?? null,
    confidence: decision?.confidence ?? null,
    reasoning: answer ? ("error" in answer ? answer.error : answer.reasoning) : null,
    entryDate: closedWindow ? (tickerSeries.bars[closedWindow.entry]?.date ?? null) : null,
    exitDate: closedWindow ? (tickerSeries.bars[closedWindow.exit]?.date ?? null) : null,
    grossReturn: closedWindow ? roundToSixDecimals(closedWindow.gross) : null,
    netReturn: netReturn === undefined ? null : roundToSixDecimals(netReturn),
    benchmarkReturn: closedWindow ? roundToSixDecimals(closedWindow.benchmark) : null,
    alpha: netReturn === undefined || !closedWindow ? null : roundToSixDecimals(netReturn - closedWindow.benchmark),
    snapshotHash,
  };
}
