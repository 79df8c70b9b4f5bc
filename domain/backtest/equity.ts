// Compounds the returns of possibly overlapping windows into an equity curve.
import type { Config } from "./config.ts";
import { computeNetReturn, type Side, type TotalReturnSeries, type Window } from "./grading.ts";

export interface Position {
  window: Window;
  side: Side;
}

/** Capital that is invested from benchmark bar `entryDay` to benchmark bar `exitDay`. */
export interface Investment {
  /** `entry` and `exit` are monotonic time indexes, used only to count overlaps. */
  entry: number;
  exit: number;
  entryDay: number;
  exitDay: number;
  /**
   * Returns the cumulative net return on `day`. Days must be requested in ascending order. Undefined for a cash
   * position.
   */
  getReturn?: ((day: number) => number) | undefined;
}

/** Returns the maximum number of concurrently open windows. The capital is divided into that many equal sleeves. */
function countSleeves(investments: readonly Investment[]): number {
  let maxOverlap = 1;
  let nextIndex = 0;
  for (const [index, { exit }] of investments.entries()) {
    while ((investments[nextIndex]?.entry ?? Infinity) < exit) nextIndex++;
    maxOverlap = Math.max(maxOverlap, nextIndex - index);
  }
  return maxOverlap;
}

/**
 * Returns the capital at each benchmark close, starting from 1. Overlapping windows are assigned round-robin to equal
 * sleeves, so a return compounds only with those of closed windows. `investments` must be sorted oldest first.
 */
export function compoundInvestments(investments: readonly Investment[], dayCount: number): Float64Array {
  const sleeveCount = countSleeves(investments);
  const sleeves = new Float64Array(sleeveCount).fill(1 / sleeveCount);
  const changes = new Float64Array(dayCount);
  for (const [index, { entryDay, exitDay, getReturn }] of investments.entries()) {
    if (!getReturn) continue;
    const stake = sleeves[index % sleeveCount] as number;
    let value = stake;
    for (let day = entryDay; day <= exitDay; day++) {
      // A short position can lose more than its stake, so the sleeve's value is clamped at zero.
      const markedValue = stake * Math.max(0, 1 + getReturn(day));
      changes[day] = (changes[day] as number) + markedValue - value;
      value = markedValue;
    }
    sleeves[index % sleeveCount] = value;
  }
  let total = 1;
  return changes.map((change) => (total += change));
}

/**
 * Returns a function that gives the ticker's gross return from bar `entry` to benchmark close `day`. Days must be
 * requested in ascending order.
 */
export function trackReturn(
  tickerSeries: TotalReturnSeries,
  benchmark: TotalReturnSeries,
  entry: number,
): (day: number) => number {
  let barIndex = entry - 1;
  return (day) => {
    const date = benchmark.bars[day]?.date ?? "";
    while ((tickerSeries.bars[barIndex + 1]?.date ?? "9999") <= date) barIndex++;
    return barIndex < entry ? 0 : (tickerSeries.closes[barIndex] as number) / (tickerSeries.opens[entry] as number) - 1;
  };
}

/** Returns one ticker's capital at each benchmark close. */
export function computeEquityCurve(
  positions: readonly Position[],
  tickerSeries: TotalReturnSeries,
  benchmark: TotalReturnSeries,
  config: Pick<Config, "costBps">,
): Float64Array {
  const investments = positions.map(({ window: { entry, exit, entryDay, exitDay, gross }, side }): Investment => {
    if (side === 0) return { entry, exit, entryDay, exitDay };
    const getGrossReturn = trackReturn(tickerSeries, benchmark, entry);
    return {
      entry,
      exit,
      entryDay,
      exitDay,
      getReturn: (day) => computeNetReturn(side, day === exitDay ? gross : getGrossReturn(day), config),
    };
  });
  return compoundInvestments(investments, benchmark.bars.length);
}

/**
 * Returns a single long position from the first window's entry to the last window's exit, which pays for one round
 * trip.
 */
export function buildBuyAndHoldPositions(windows: readonly Window[], tickerSeries: TotalReturnSeries): Position[] {
  const first = windows[0];
  const last = windows.at(-1);
  if (!first || !last) return [];
  const gross = (tickerSeries.opens[last.exit] as number) / (tickerSeries.opens[first.entry] as number) - 1;
  return [{ side: 1, window: { ...first, exit: last.exit, exitDay: last.exitDay, gross } }];
}
