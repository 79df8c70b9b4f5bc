// Builds and grades the backtest cells of one ticker. The code is pure and CPU-bound, so it runs on a worker thread.
import { aggregateTicker, type BacktestAggregates } from "../../domain/backtest/aggregates.ts";
import type { BasketLayout } from "../../domain/backtest/baskets.ts";
import { isEarlierPolicy, type Arm, type Config } from "../../domain/backtest/config.ts";
import {
  gradeCell,
  isCutByHoldout,
  buildTotalReturnSeries,
  resolveWindow,
  type Answer,
  type Cell,
  type CellMetadata,
  type Side,
  type TotalReturnSeries,
} from "../../domain/backtest/grading.ts";
import type { DecisionDate } from "../../domain/backtest/grid.ts";
import { unpackBars, type Inputs } from "../../domain/backtest/inputs.ts";
import type { Differences } from "../../domain/backtest/results.ts";
import { createSnapshotLookup, type Snapshot } from "../../domain/backtest/snapshot.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { hashText } from "../../domain/core/hash.ts";
import type { ModelsByRole, ResearchSetup } from "../../domain/deliberation/deliberation.ts";
import { NO_USAGE } from "../../domain/llm/model.ts";
import { computeTechnicals, type Technicals } from "../../domain/market/technicals.ts";
import { runDeliberationInProcess, type DeliberationInput } from "../deliberation/in-process.ts";
import type { Prompts } from "../deliberation/turn.ts";
import type { ModelClient } from "../llm/model-client.ts";
import { buildBriefing } from "./briefing.ts";

/** The lookback of the momentum baseline, in trading days. The baseline buys if the close rose over this period. */
const MOMENTUM_DAYS = 63;

/** The data that all tickers of a backtest share. */
export interface BacktestContext {
  config: Config;
  grid: DecisionDate[];
  benchmark: TotalReturnSeries;
  layout: BasketLayout;
  /** One item for each arm that is run. A second arm that is equivalent to the first is not run. */
  modelsByArm: ModelsByRole[];
  research?: ResearchSetup;
  prompts: Prompts;
}

export interface CellInput extends CellMetadata {
  /** One item for each arm that is run. Empty if the date has no snapshot. */
  deliberationInputs: DeliberationInput[];
  momentum: Side;
}

function getMomentumSide({ bars }: Snapshot): Side {
  return (bars.at(-1)?.close ?? 0) > (bars.at(-1 - MOMENTUM_DAYS)?.close ?? Infinity) ? 1 : 0;
}

/** Yields one `CellInput` for each date of `grid`, with the date's snapshot rendered for each arm. */
export function* iterateCellInputs(
  { config, grid, benchmark, modelsByArm, research }: BacktestContext,
  inputs: Inputs,
  tickerReturns: TotalReturnSeries,
): Generator<CellInput> {
  const findSnapshot = createSnapshotLookup(inputs, tickerReturns.bars, config.fundamentals);
  const lastCloseDate = benchmark.bars.at(-1)?.date ?? "";
  for (const decisionDate of grid) {
    const isPast = decisionDate.session <= lastCloseDate;
    const snapshot = isPast ? findSnapshot(decisionDate) : undefined;
    if (!snapshot) {
      const isListed = (tickerReturns.bars[0]?.date ?? "9999") <= decisionDate.date;
      yield {
        decisionDate,
        snapshotHash: null,
        window: !isPast ? "open" : isListed ? "no-data" : "not-listed",
        deliberationInputs: [],
        momentum: 0,
      };
      continue;
    }
    const window = resolveWindow(decisionDate, tickerReturns, benchmark, config);
    const straddlesHoldout =
      typeof window !== "string" &&
      isCutByHoldout(decisionDate, tickerReturns.bars[window.exit]?.date ?? "", config.holdout);
    const technicals = computeTechnicals(snapshot.bars, isEarlierPolicy(config)) as Technicals;
    const deliberationInputs = modelsByArm.map((modelsByRole, arm) => ({
      ...buildBriefing(snapshot, technicals, config, config.arms[arm] as Arm, research),
      cast: modelsByRole,
    }));
    yield {
      decisionDate,
      snapshotHash: snapshot.hash,
      window: straddlesHoldout ? "straddles" : window,
      deliberationInputs,
      momentum: getMomentumSide(snapshot),
    };
  }
}

export function buildTickerReturnSeries(inputs: Inputs): TotalReturnSeries {
  return buildTotalReturnSeries(unpackBars(inputs), inputs.facts.splits, inputs.facts);
}

export function createMockModelClient(prompts: Prompts): ModelClient {
  return {
    prompts,
    supportsSearchWithJson: false,
    call: (_, { getMockResponse }) =>
      Promise.resolve({ raw: null, reply: { text: getMockResponse(), sources: [], usage: NO_USAGE, paused: false } }),
  };
}

/** Stored model answers by date, for each arm that is run. If undefined, the mock answers in process. */
export type StoredAnswers = Map<IsoDate, Answer>[] | undefined;

export interface TickerOutcome {
  /** A JSON array without its brackets, so that a report can concatenate the arrays without parsing them. */
  calls: string;
  snapshots: string;
  callsHash: string;
  aggregatesByArm: BacktestAggregates[];
  differences: Differences;
}

function computeArmDifferences(
  [cellsA = [], cellsB = []]: Cell[][],
  [aggregatesA, aggregatesB]: BacktestAggregates[],
): Differences {
  const cells = Float64Array.from(cellsA, (cell, index) =>
    Number(cell.status === "graded" && cellsB[index]?.status === "graded"),
  );
  return {
    cells,
    net: cells.map(
      (isGradedInBoth, index) =>
        isGradedInBoth && (aggregatesB?.byDate.net[index] ?? 0) - (aggregatesA?.byDate.net[index] ?? 0),
    ),
  };
}

export async function gradeTicker(
  context: BacktestContext,
  inputs: Inputs,
  storedAnswers: StoredAnswers,
): Promise<TickerOutcome> {
  const { config, benchmark, layout, prompts } = context;
  const { ticker } = inputs;
  const tickerReturns = buildTickerReturnSeries(inputs);
  const client = createMockModelClient(prompts);
  const cellMetadata: CellMetadata[] = [];
  const momentum: Side[] = [];
  const cellsByArm = config.arms.map((): Cell[] => []);
  for (const { deliberationInputs, momentum: side, ...metadata } of iterateCellInputs(context, inputs, tickerReturns)) {
    const answers: Answer[] = [];
    for (const [arm, deliberationInput] of deliberationInputs.entries()) {
      if (storedAnswers)
        answers.push(storedAnswers[arm]?.get(metadata.decisionDate.date) ?? { error: "No answer was stored." });
      else answers.push(JSON.parse(await runDeliberationInProcess(deliberationInput, prompts, () => client)) as Answer);
    }
    for (const [arm, cells] of cellsByArm.entries())
      cells.push(gradeCell(ticker, metadata, answers[arm] ?? answers[0], tickerReturns, config));
    cellMetadata.push(metadata);
    momentum.push(side);
  }
  const aggregates = cellsByArm.map((cells) =>
    aggregateTicker({ ticker, cellMetadata, cells, momentum, tickerSeries: tickerReturns, benchmark, layout }, config),
  );
  const labelledCells = config.paired
    ? cellsByArm.flatMap((cells, arm) => cells.map((cell) => ({ ...cell, arm: "AB"[arm] })))
    : cellsByArm[0];
  const calls = JSON.stringify(labelledCells).slice(1, -1);
  const snapshots = JSON.stringify(cellMetadata.map(({ snapshotHash }) => snapshotHash));
  return {
    calls,
    snapshots,
    callsHash: hashText(calls),
    aggregatesByArm: aggregates,
    differences: computeArmDifferences(cellsByArm, aggregates),
  };
}
