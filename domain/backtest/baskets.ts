// Computes the report's equity curves. As in the verdict, each grid date is an equally weighted basket of its graded
// tickers.
import type { IsoDate } from "../core/dates.ts";
import { countThrough } from "../market/series.ts";
import { compoundInvestments, trackReturn } from "./equity.ts";
import { computeNetReturn, type Side, type TotalReturnSeries, type Window } from "./grading.ts";
import type { DecisionDate } from "./grid.ts";

/** A basket's range of benchmark bar indexes, and the offset of its first day in a column of daily sums. */
interface Span {
  entryDay: number;
  exitDay: number;
  offset: number;
  /** Set if the basket is held past its window. The exit is then the first open after this date. */
  heldThrough?: IsoDate | undefined;
}

export interface Spans {
  /** Indexed by grid date. */
  byDate: Span[];
  length: number;
}

export interface BasketLayout {
  windows: Spans;
  /** The spans of buy-and-hold, which stays invested between the end of one window and the start of the next. */
  holding: Spans;
}

export function createBasketLayout(grid: readonly DecisionDate[], { bars }: TotalReturnSeries): BasketLayout {
  const getDayAfter = (date: IsoDate): number => Math.min(countThrough(bars, date), bars.length - 1);
  function createSpans(isContinuous: boolean): Spans {
    let length = 0;
    const byDate = grid.map(({ date, windowEnd }, index): Span => {
      const nextDate = grid[index + 1];
      const isExtended =
        isContinuous && nextDate && nextDate.date > windowEnd && nextDate.windowEnd < (bars.at(-1)?.date ?? "");
      const heldThrough = isExtended ? nextDate.date : undefined;
      const span = {
        entryDay: getDayAfter(date),
        exitDay: getDayAfter(heldThrough ?? windowEnd),
        offset: length,
        heldThrough,
      };
      length += span.exitDay - span.entryDay + 1;
      return span;
    });
    return { byDate, length };
  }
  return { windows: createSpans(false), holding: createSpans(true) };
}

interface BasketMember {
  dateIndex: number;
  window: Window;
  side: Side;
}

/** Returns one ticker's cumulative net return on each day of each basket. Columns of several tickers can be summed. */
export function computeBasketReturns(
  members: readonly BasketMember[],
  spans: Spans,
  tickerSeries: TotalReturnSeries,
  benchmark: TotalReturnSeries,
  costBps: number,
): Float64Array {
  const column = new Float64Array(spans.length);
  for (const { dateIndex, window, side } of members) {
    if (side === 0) continue;
    const { entryDay, exitDay, offset, heldThrough } = spans.byDate[dateIndex] as Span;
    const getGrossReturn = trackReturn(tickerSeries, benchmark, window.entry);
    const exitIndex = heldThrough === undefined ? window.exit : countThrough(tickerSeries.bars, heldThrough);
    const grossReturn = (tickerSeries.opens[exitIndex] ?? NaN) / (tickerSeries.opens[window.entry] as number) - 1;
    for (let day = entryDay; day <= exitDay; day++) {
      const cumulativeReturn = day === exitDay && !Number.isNaN(grossReturn) ? grossReturn : getGrossReturn(day);
      column[offset + day - entryDay] = computeNetReturn(side, cumulativeReturn, { costBps });
    }
  }
  return column;
}

/**
 * Returns the capital at each benchmark close. `sums` is the sum of the tickers' columns, and `tickerCounts` is indexed
 * by grid date.
 */
export function compoundBaskets(
  sums: Float64Array,
  tickerCounts: Float64Array,
  spans: Spans,
  dayCount: number,
): Float64Array {
  const investments = spans.byDate.flatMap(({ entryDay, exitDay, offset }, index) => {
    const tickerCount = tickerCounts[index] as number;
    const getReturn = (day: number): number => (sums[offset + day - entryDay] as number) / tickerCount;
    return tickerCount === 0 ? [] : { entry: entryDay, exit: exitDay, entryDay, exitDay, getReturn };
  });
  return compoundInvestments(investments, dayCount);
}
