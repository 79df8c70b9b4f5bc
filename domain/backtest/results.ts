// Builds a backtest's results from the aggregates of its tickers.
import { computePerformance, roundToSixDecimals, type Performance, TRADING_DAYS_A_YEAR } from "../core/statistics.ts";
import { formatCount, formatPercent } from "../core/text.ts";
import { MOCK, MOCK_LABEL } from "../llm/label.ts";
import { getExchangeCalendar, CRYPTO } from "../market/exchange-calendars.ts";
import { compoundBaskets, type BasketLayout, type Spans } from "./baskets.ts";
import { isEarlierPolicy, type Arm, type Config } from "./config.ts";
import { computeEquityCurve, buildBuyAndHoldPositions } from "./equity.ts";
import { computeNetReturn, type TotalReturnSeries } from "./grading.ts";
import type { DecisionDate } from "./grid.ts";
import { buildPairedResult } from "./paired.ts";
import type { ArmResult, Results, Segment } from "./report.ts";
import { CONFIDENCE_BINS, computeRatio, sumColumn, type BacktestAggregates } from "./aggregates.ts";
import { computeEvidence, computeVerdict, isBeforeTrainingCutoff, type DateSums } from "./verdict.ts";

/** Columns indexed by grid date: the count of cells that both arms graded, and the sum of B's net return minus A's. */
export interface Differences {
  cells: Float64Array;
  net: Float64Array;
}

export interface GradingResult {
  config: Config;
  grid: readonly DecisionDate[];
  benchmark: TotalReturnSeries;
  layout: BasketLayout;
  trials: number;
  /** `aggregatesByArm` and `costsUsd` are indexed by arm. */
  aggregatesByArm: BacktestAggregates[];
  costsUsd: string[];
  differences: Differences;
  identicalArmsReason: string | undefined;
  warnings: string[];
}

type DateRow = DateSums & { entryDay: number; exitDay: number };

function listDateRows({ byDate, entryDays, exitDays }: BacktestAggregates, grid: readonly DecisionDate[]): DateRow[] {
  const rows = grid.map(({ date }, index) => {
    const readValue = (column: Float64Array): number => column[index] as number;
    const returns = {
      net: readValue(byDate.net),
      benchmark: readValue(byDate.benchmark),
      held: readValue(byDate.held),
    };
    return {
      date,
      cells: readValue(byDate.cells),
      positions: readValue(byDate.positions),
      hits: readValue(byDate.hits),
      ...returns,
      entryDay: readValue(entryDays),
      exitDay: readValue(exitDays),
    };
  });
  return rows.filter(({ cells }) => cells > 0);
}

/** Returns `curve` over the days of `rows`, normalized to its value on the day before the first entry. */
function sliceCurve(rows: readonly DateRow[], curve: Float64Array, initialValue: number): number[] {
  const first = rows[0];
  const last = rows.at(-1);
  if (!first || !last) return [1];
  const base = curve[first.entryDay - 1] ?? initialValue;
  return [1, ...curve.subarray(first.entryDay, last.exitDay + 1).map((value) => (base > 0 ? value / base : 1))];
}

function buildSegments(
  rows: DateRow[],
  measureAgent: (segmentRows: DateRow[]) => Performance,
  { config, trials }: GradingResult,
  arm: Arm,
): Segment[] {
  const { holdout } = config;
  const buildSegment = (name: string, isInSegment: (row: DateRow) => boolean, hasOwnCurve: boolean): Segment => {
    const segmentRows = rows.filter(isInSegment);
    return {
      name,
      ...computeEvidence(segmentRows, config, trials),
      performance: hasOwnCurve && segmentRows.length > 0 ? measureAgent(segmentRows) : null,
    };
  };
  const isBeforeCutoff = ({ date }: DateRow): boolean => isBeforeTrainingCutoff(arm, date);
  return [
    buildSegment("all", () => true, true),
    ...(holdout === undefined
      ? []
      : [
          buildSegment("tune", ({ date }) => date < holdout, true),
          buildSegment("test", ({ date }) => date >= holdout, true),
        ]),
    // Windows can span the training cutoff, so these two segments have no equity curve.
    ...(arm.model === MOCK
      ? []
      : [
          buildSegment("before-cutoff", isBeforeCutoff, false),
          buildSegment("after-cutoff", (row) => !isBeforeCutoff(row), false),
        ]),
  ];
}

function computeCalibration({
  byConfidence: { calls, confidence, right },
}: BacktestAggregates): ArmResult["calibration"] {
  return [...calls.entries()].flatMap(([bin, positions]) => {
    const computeShare = (column: Float64Array): number => roundToSixDecimals((column[bin] as number) / positions);
    const binRange = { from: bin / CONFIDENCE_BINS, to: (bin + 1) / CONFIDENCE_BINS };
    return positions === 0
      ? []
      : [{ ...binRange, positions, meanConfidence: computeShare(confidence), hitRate: computeShare(right) }];
  });
}

/** Returns the capital on each benchmark day. `start` is the capital before the first day. */
function computeCapital(
  { config, layout, benchmark }: GradingResult,
  { curves, byDate, tickers }: BacktestAggregates,
): BacktestAggregates["curves"] & { start: number } {
  if (isEarlierPolicy(config)) return { ...curves, start: tickers.filter(({ graded }) => graded > 0).length };
  const compoundColumn = (sums: Float64Array, spans: Spans): Float64Array =>
    compoundBaskets(sums, byDate.cells, spans, benchmark.bars.length);
  const firstDay = layout.holding.byDate[byDate.cells.findIndex((cellCount) => cellCount > 0)]?.entryDay ?? 0;
  return {
    start: 1,
    agent: compoundColumn(curves.agent, layout.windows),
    momentum: compoundColumn(curves.momentum, layout.windows),
    allBuy: compoundColumn(curves.allBuy, layout.windows),
    buyAndHold: compoundColumn(curves.buyAndHold, layout.holding).map((value, day) =>
      day < firstDay ? value : Math.max(0, 1 + computeNetReturn(1, value - 1, config)),
    ),
  };
}

function buildArmResult(grading: GradingResult, armIndex: number): ArmResult {
  const { config, grid, benchmark, trials } = grading;
  const arm = config.arms[armIndex] as Arm;
  const aggregates = grading.aggregatesByArm[armIndex] as BacktestAggregates;
  const rows = listDateRows(aggregates, grid);
  const capital = computeCapital(grading, aggregates);
  const daysPerYear =
    !isEarlierPolicy(config) && getExchangeCalendar(config.benchmark) === CRYPTO ? 365 : TRADING_DAYS_A_YEAR;
  const measureCurve = (curve: number[]): Performance => computePerformance(curve, daysPerYear);
  const benchmarkWindows = rows.map(({ entryDay, exitDay }) => ({
    entry: entryDay,
    exit: exitDay,
    entryDay,
    exitDay,
    gross: 0,
    benchmark: 0,
  }));
  const curves = {
    agent: sliceCurve(rows, capital.agent, capital.start),
    buyAndHold: sliceCurve(rows, capital.buyAndHold, capital.start),
    benchmark: sliceCurve(
      rows,
      computeEquityCurve(buildBuyAndHoldPositions(benchmarkWindows, benchmark), benchmark, benchmark, config),
      1,
    ),
    momentum: sliceCurve(rows, capital.momentum, capital.start),
  };
  const days = benchmark.bars.slice(rows[0]?.entryDay ?? 0, (rows.at(-1)?.exitDay ?? -1) + 1).map(({ date }) => date);
  const { verdict, evidence } = computeVerdict(rows, config, arm, trials);
  const { cells, positions, hits, positionAlpha, net, benchmark: benchmarkReturns } = aggregates.byDate;
  return {
    model: arm.model,
    verdict: { ...verdict, evidence, trials },
    summary: {
      cells: aggregates.statuses,
      actions: aggregates.actions,
      positions: sumColumn(positions),
      hitRate: computeRatio(sumColumn(hits), sumColumn(positions)),
      meanAlpha: computeRatio(sumColumn(net) - sumColumn(benchmarkReturns), sumColumn(cells)),
      meanPositionAlpha: computeRatio(sumColumn(positionAlpha), sumColumn(positions)),
      ...measureCurve(curves.agent),
      costUsd: grading.costsUsd[armIndex] ?? "0",
    },
    baselines: {
      allHold: computePerformance([1]),
      buyAndHold: measureCurve(curves.buyAndHold),
      benchmark: measureCurve(curves.benchmark),
      momentum: measureCurve(curves.momentum),
      ...(!isEarlierPolicy(config) && { allBuy: measureCurve(sliceCurve(rows, capital.allBuy, capital.start)) }),
    },
    segments: buildSegments(
      rows,
      (segmentRows) => measureCurve(sliceCurve(segmentRows, capital.agent, capital.start)),
      grading,
      arm,
    ),
    byTicker: aggregates.tickers,
    calibration: computeCalibration(aggregates),
    equity: {
      dates: [rows[0]?.date ?? config.start, ...days],
      agent: curves.agent.map(roundToSixDecimals),
      buyAndHold: curves.buyAndHold.map(roundToSixDecimals),
      benchmark: curves.benchmark.map(roundToSixDecimals),
      momentum: curves.momentum.map(roundToSixDecimals),
    },
  };
}

function listWarnings({ config, grid, aggregatesByArm, warnings }: GradingResult): string[] {
  const armWarnings = config.arms.flatMap((arm, index) => {
    const { failed, graded, "no-data": noDataCount } = (aggregatesByArm[index] as BacktestAggregates).statuses;
    const preCutoffCount = grid.filter(({ date }) => isBeforeTrainingCutoff(arm, date)).length;
    return [
      arm.model === MOCK && `The model is ${MOCK_LABEL}. Its results say nothing about any LLM.`,
      preCutoffCount > 0 &&
        `Memorization risk: ${preCutoffCount} of ${formatCount(grid.length, "date")} may be in the training data of ${arm.model} (cutoff: ${arm.cutoff ?? "unknown"}). They never support an edge.`,
      failed > 0 &&
        `${formatCount(failed, "call")} failed (${formatPercent(failed / (failed + graded))}). The verdict and the curves leave them out.`,
      noDataCount > 0 &&
        `${formatCount(noDataCount, "cell")} had no opening price at entry or exit, and are left out. If a ticker was delisted, its last loss is missing.`,
    ];
  });
  const lookAheadWarning =
    config.fundamentals === "current" &&
    "LOOK-AHEAD: today's fundamentals were used on past dates. Every figure here is suspect.";
  return [...new Set([lookAheadWarning, ...armWarnings, ...warnings])].filter((warning) => warning !== false);
}

export function buildResults(grading: GradingResult): Results {
  const { paired } = grading.config;
  return {
    ...buildArmResult(grading, 0),
    paired: paired ? buildPairedResult(grading, paired, buildArmResult(grading, 1)) : null,
    warnings: listWarnings(grading),
  };
}
