// Per-ticker aggregates that can be merged, so that a report never loads all cells at once.
import { z } from "zod";
import { computePerformance, roundToSixDecimals } from "../core/statistics.ts";
import { computeBasketReturns, type BasketLayout } from "./baskets.ts";
import { isEarlierPolicy, type Config } from "./config.ts";
import { computeEquityCurve, buildBuyAndHoldPositions, type Position } from "./equity.ts";
import {
  CELL_STATUSES,
  computeNetReturn,
  getPositionSide,
  type Cell,
  type CellStatus,
  type CellMetadata,
  type Side,
  type TotalReturnSeries,
  type Window,
} from "./grading.ts";

export const CONFIDENCE_BINS = 10;

/** Columns indexed by grid date. `held` is the net return of a long position in the ticker over that window. */
const DATE_COLUMNS = ["cells", "positions", "hits", "positionAlpha", "net", "benchmark", "held"] as const;
/** Columns indexed by basket day. Before policy version 3, they hold the capital on each benchmark day. */
const CURVE_COLUMNS = ["agent", "buyAndHold", "momentum", "allBuy"] as const;
/** Columns indexed by confidence decile. */
const CONFIDENCE_COLUMNS = ["calls", "confidence", "right"] as const;

type Columns<Names extends readonly string[]> = Record<Names[number], Float64Array>;

export const tickerResultSchema = z.object({
  ticker: z.string(),
  graded: z.number(),
  positions: z.number(),
  hitRate: z.number().nullable(),
  meanAlpha: z.number().nullable(),
  cumulativeReturn: z.number().nullable(),
  buyAndHoldReturn: z.number().nullable(),
});

export interface BacktestAggregates {
  statuses: Record<CellStatus, number>;
  actions: { BUY: number; SELL: number; HOLD: number };
  byDate: Columns<typeof DATE_COLUMNS>;
  curves: Columns<typeof CURVE_COLUMNS>;
  byConfidence: Columns<typeof CONFIDENCE_COLUMNS>;
  /** The benchmark bar indexes of the earliest entry and the latest exit, for each grid date. */
  entryDays: Float64Array;
  exitDays: Float64Array;
  tickers: z.infer<typeof tickerResultSchema>[];
}

function createColumns<Names extends readonly string[]>(names: Names, length: number): Columns<Names> {
  return Object.fromEntries(names.map((name) => [name, new Float64Array(length)])) as Columns<Names>;
}

export function sumColumn(column: Float64Array): number {
  return column.reduce((sum, value) => sum + value, 0);
}

export function computeRatio(numerator: number, denominator: number): number | null {
  return denominator === 0 ? null : roundToSixDecimals(numerator / denominator);
}

function incrementColumn(column: Float64Array, index: number, amount: number): void {
  column[index] = (column[index] as number) + amount;
}

export interface GradedTicker {
  ticker: string;
  cellMetadata: readonly CellMetadata[];
  cells: readonly Cell[];
  /** The position side that the momentum baseline takes on each grid date. */
  momentum: readonly Side[];
  tickerSeries: TotalReturnSeries;
  benchmark: TotalReturnSeries;
  layout: BasketLayout;
}

export function aggregateTicker(
  { ticker, cellMetadata, cells, momentum, tickerSeries: own, benchmark, layout }: GradedTicker,
  config: Config,
): BacktestAggregates {
  const statuses = Object.fromEntries(CELL_STATUSES.map((status) => [status, 0])) as BacktestAggregates["statuses"];
  const actions = { BUY: 0, SELL: 0, HOLD: 0 };
  const byDate = createColumns(DATE_COLUMNS, cells.length);
  const byConfidence = createColumns(CONFIDENCE_COLUMNS, CONFIDENCE_BINS);
  const entryDays = new Float64Array(cells.length).fill(Infinity);
  const exitDays = new Float64Array(cells.length).fill(-Infinity);
  const gradedPositions: (Position & { dateIndex: number })[] = [];
  for (const [index, { status, action, confidence }] of cells.entries()) {
    statuses[status]++;
    if (status !== "graded" || action === null) continue;
    const window = cellMetadata[index]?.window as Window;
    const side = getPositionSide(action, config);
    const netReturn = computeNetReturn(side, window.gross, config);
    actions[action]++;
    byDate.cells[index] = 1;
    byDate.net[index] = netReturn;
    byDate.benchmark[index] = window.benchmark;
    byDate.held[index] = computeNetReturn(1, window.gross, config);
    const dayRange = isEarlierPolicy(config) ? window : (layout.windows.byDate[index] ?? window);
    entryDays[index] = dayRange.entryDay;
    exitDays[index] = dayRange.exitDay;
    gradedPositions.push({ window, side, dateIndex: index });
    if (side === 0) continue;
    const hit = Number(netReturn > window.benchmark);
    byDate.positions[index] = 1;
    byDate.hits[index] = hit;
    byDate.positionAlpha[index] = netReturn - window.benchmark;
    const bin = Math.min(CONFIDENCE_BINS - 1, Math.floor((confidence ?? 0) * CONFIDENCE_BINS + 1e-9));
    incrementColumn(byConfidence.calls, bin, 1);
    incrementColumn(byConfidence.confidence, bin, confidence ?? 0);
    incrementColumn(byConfidence.right, bin, hit);
  }
  const computeCurve = (positions: Position[]): Float64Array => computeEquityCurve(positions, own, benchmark, config);
  const momentumPositions = gradedPositions.map((position) => ({
    ...position,
    side: momentum[position.dateIndex] ?? 0,
  }));
  const allLongPositions = gradedPositions.map((position) => ({ ...position, side: 1 as const }));
  const tickerCurves = {
    agent: computeCurve(gradedPositions),
    buyAndHold: computeCurve(
      buildBuyAndHoldPositions(
        gradedPositions.map(({ window }) => window),
        own,
      ),
    ),
  };
  const curves = isEarlierPolicy(config)
    ? { ...tickerCurves, momentum: computeCurve(momentumPositions), allBuy: new Float64Array() }
    : {
        agent: computeBasketReturns(gradedPositions, layout.windows, own, benchmark, config.costBps),
        momentum: computeBasketReturns(momentumPositions, layout.windows, own, benchmark, config.costBps),
        allBuy: computeBasketReturns(allLongPositions, layout.windows, own, benchmark, config.costBps),
        buyAndHold: computeBasketReturns(allLongPositions, layout.holding, own, benchmark, 0),
      };
  const computeGain = (values: Float64Array): number | null =>
    gradedPositions.length === 0 ? null : computePerformance([1, values.at(-1) ?? 1]).cumulativeReturn;
  const result = {
    ticker,
    graded: statuses.graded,
    positions: sumColumn(byDate.positions),
    hitRate: computeRatio(sumColumn(byDate.hits), sumColumn(byDate.positions)),
    meanAlpha: computeRatio(sumColumn(byDate.net) - sumColumn(byDate.benchmark), statuses.graded),
    cumulativeReturn: computeGain(tickerCurves.agent),
    buyAndHoldReturn: computeGain(tickerCurves.buyAndHold),
  };
  // A ticker with no graded cell is allocated no capital.
  if (gradedPositions.length === 0) for (const values of Object.values(curves)) values.fill(0);
  return { statuses, actions, byDate, curves, byConfidence, entryDays, exitDays, tickers: [result] };
}

/** Adds `source` into `target`. Floating-point sums depend on order, so callers must merge tickers in a fixed order. */
export function mergeAggregates(target: BacktestAggregates, source: BacktestAggregates): BacktestAggregates {
  for (const status of CELL_STATUSES) target.statuses[status] += source.statuses[status];
  for (const action of ["BUY", "SELL", "HOLD"] as const) target.actions[action] += source.actions[action];
  for (const group of ["byDate", "curves", "byConfidence"] as const) {
    for (const [name, column] of Object.entries(target[group])) {
      (source[group] as Record<string, Float64Array>)[name]?.forEach((amount, index) =>
        incrementColumn(column, index, amount),
      );
    }
  }
  target.entryDays = target.entryDays.map((day, index) => Math.min(day, source.entryDays[index] as number));
  target.exitDays = target.exitDays.map((day, index) => Math.max(day, source.exitDays[index] as number));
  target.tickers.push(...source.tickers);
  return target;
}
