// The backtest tasks that run on worker threads. Arguments and results are structured-cloneable data.
import Big from "big.js";
import { createBasketLayout } from "../../domain/backtest/baskets.ts";
import type { Config } from "../../domain/backtest/config.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import type { Inputs } from "../../domain/backtest/inputs.ts";
import type { Results } from "../../domain/backtest/report.ts";
import { buildResults, type GradingResult } from "../../domain/backtest/results.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { hashValue } from "../../domain/core/hash.ts";
import { sumDecimals } from "../../domain/core/money.ts";
import type { ModelsByRole, ResearchSetup } from "../../domain/deliberation/deliberation.ts";
import { formatPrompt } from "../../domain/llm/model.ts";
import { dryRunDeliberation } from "../deliberation/dry-run.ts";
import { runDeliberationInProcess, type DeliberationInput } from "../deliberation/in-process.ts";
import type { Prompts } from "../deliberation/turn.ts";
import {
  createMockModelClient,
  gradeTicker,
  buildTickerReturnSeries,
  iterateCellInputs,
  type BacktestContext,
  type StoredAnswers,
  type TickerOutcome,
} from "./ticker.ts";

export interface BacktestSetup {
  config: Config;
  modelsByArm: ModelsByRole[];
  research: ResearchSetup | undefined;
  benchmark: Inputs;
  /** The hash of `benchmark`. */
  benchmarkHash: string;
}

interface TickerEstimate {
  cells: number;
  calls: number;
  promptCharacters: number;
  typicalUsd: string;
  atMostUsd: string;
  largestReservationUsd: string;
  /** The dates that can be graded. */
  dates: IsoDate[];
}

export interface BacktestTasks {
  grade(setup: BacktestSetup, inputs: Inputs, storedAnswers: StoredAnswers): Promise<TickerOutcome>;
  conclude(
    setup: BacktestSetup,
    gradingResult: Omit<GradingResult, "config" | "grid" | "benchmark" | "layout">,
  ): Promise<Results>;
  scripts(setup: BacktestSetup, inputs: Inputs): Promise<(DeliberationInput & { date: IsoDate; arm: number })[]>;
  /** Renders one cell in every `stride`, and weights it by the number of cells that it represents. */
  estimate(setup: BacktestSetup, inputs: Inputs, stride: number): Promise<TickerEstimate>;
  /** Returns the mock's prompts and responses for the cell at `date` and `arm`. */
  transcript(
    setup: BacktestSetup,
    inputs: Inputs,
    date: IsoDate,
    arm: number,
  ): Promise<{ step: string; prompt: string; text: string }[]>;
}

export function createBacktestTasks(prompts: Prompts): BacktestTasks {
  let cached: { key: string; context: BacktestContext } | undefined;

  /** Caches the last context, because all tickers of a backtest use the same grid and benchmark. */
  function getBacktestContext({
    config,
    modelsByArm,
    research,
    benchmark,
    benchmarkHash,
  }: BacktestSetup): BacktestContext {
    const key = hashValue([config, modelsByArm, research, benchmarkHash]);
    if (cached?.key !== key) {
      const grid = buildDateGrid(config);
      const benchmarkReturns = buildTickerReturnSeries(benchmark);
      cached = {
        key,
        context: {
          config,
          modelsByArm,
          research,
          prompts,
          grid,
          benchmark: benchmarkReturns,
          layout: createBasketLayout(grid, benchmarkReturns),
        },
      };
    }
    return cached.context;
  }

  return {
    grade: (setup, inputs, storedAnswers) => gradeTicker(getBacktestContext(setup), inputs, storedAnswers),
    conclude: (setup, gradingResult) =>
      Promise.resolve(buildResults({ ...getBacktestContext(setup), ...gradingResult })),
    scripts(setup, inputs) {
      const cellInputs = iterateCellInputs(getBacktestContext(setup), inputs, buildTickerReturnSeries(inputs));
      return Promise.resolve(
        [...cellInputs].flatMap(({ decisionDate, deliberationInputs }) =>
          deliberationInputs.map((deliberationInput, arm) => ({ ...deliberationInput, date: decisionDate.date, arm })),
        ),
      );
    },
    async estimate(setup, inputs, stride) {
      const cellInputs = [
        ...iterateCellInputs(getBacktestContext(setup), inputs, buildTickerReturnSeries(inputs)),
      ].filter(({ deliberationInputs }) => deliberationInputs.length > 0);
      const steps = [];
      for (let index = 0; index < cellInputs.length; index += stride) {
        const weight = Math.min(stride, cellInputs.length - index);
        for (const deliberationInput of cellInputs[index]?.deliberationInputs ?? []) {
          steps.push(
            ...(await dryRunDeliberation(deliberationInput, prompts, () => false)).map(({ prompt, ...step }) => ({
              ...step,
              characters: prompt.length,
              weight,
            })),
          );
        }
      }
      return {
        cells: cellInputs.length * setup.modelsByArm.length,
        calls: sumDecimals(steps.map(({ weight }) => weight)).toNumber(),
        promptCharacters: sumDecimals(steps.map(({ characters, weight }) => characters * weight)).toNumber(),
        typicalUsd: sumDecimals(steps.map(({ typicalUsd, weight }) => Big(typicalUsd).times(weight))).toFixed(),
        atMostUsd: sumDecimals(
          steps.map(({ atMostUsd, toolRoundsAtMostUsd, weight }) =>
            Big(atMostUsd).plus(toolRoundsAtMostUsd).times(weight),
          ),
        ).toFixed(),
        largestReservationUsd: steps.reduce(
          (maximum, { atMostUsd }) => (Big(atMostUsd).gt(maximum) ? atMostUsd : maximum),
          "0",
        ),
        dates: cellInputs
          .filter(({ window }) => typeof window !== "string")
          .map(({ decisionDate }) => decisionDate.date),
      };
    },
    async transcript(setup, inputs, date, arm) {
      const context = getBacktestContext(setup);
      const [cellInput] = iterateCellInputs(
        { ...context, grid: context.grid.filter((decisionDate) => decisionDate.date === date) },
        inputs,
        buildTickerReturnSeries(inputs),
      );
      const deliberationInput = cellInput?.deliberationInputs[arm] ?? cellInput?.deliberationInputs[0];
      const client = createMockModelClient(prompts);
      const transcriptEntries = [] as { step: string; prompt: string; text: string }[];
      if (!deliberationInput) return transcriptEntries;
      await runDeliberationInProcess(deliberationInput, prompts, ({ step }) => ({
        ...client,
        call(part, request) {
          transcriptEntries.push({ step, prompt: formatPrompt(request.prompt), text: request.getMockResponse() });
          return client.call(part, request);
        },
      }));
      return transcriptEntries;
    },
  };
}
