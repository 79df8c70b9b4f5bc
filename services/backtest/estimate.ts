// Estimates a backtest's cost before it starts.
import Big from "big.js";
import pLimit from "p-limit";
import { loadInputs } from "../../db/backtest/data.ts";
import { loadBudgetUsage } from "../../db/llm/budget.ts";
import type { Config } from "../../domain/backtest/config.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import type { BacktestRunOptions } from "../../domain/backtest/job.ts";
import type { Estimate } from "../../domain/backtest/report.ts";
import { findVerdictBlocker } from "../../domain/backtest/verdict.ts";
import { sumDecimals, formatUsd } from "../../domain/core/money.ts";
import { computeBatchBudget } from "../../domain/llm/cost.ts";
import { getBudgetMonth } from "../../domain/llm/spend.ts";
import { freezeData, loadBacktestSetup, TICKER_CONCURRENCY, type BacktestDependencies } from "./freeze.ts";

/** Above this cell count, only a sample of prompts is rendered, because their lengths vary little. */
const MAX_RENDERED_CELLS = 1_000;

/** Renders the prompts from the backtest's data and estimates their cost. Calls no model. */
export async function estimateBacktest(
  dependencies: BacktestDependencies & { monthlyBudgetUsd: string },
  config: Config,
  execution: BacktestRunOptions,
): Promise<Estimate> {
  const { db, compute, now } = dependencies;
  const { data, warnings } = await freezeData(dependencies, config, execution);
  const { identicalArmsReason, ...setup } = await loadBacktestSetup(dependencies, config, execution, data);
  const stride = Math.ceil((buildDateGrid(config).length * config.tickers.length) / MAX_RENDERED_CELLS);
  const tickerEstimates = await pLimit(TICKER_CONCURRENCY).map(config.tickers, async (ticker) =>
    compute.estimate(setup, await loadInputs(db, data[ticker]?.inputs ?? ""), stride),
  );
  const sumField = (field: "cells" | "calls" | "promptCharacters" | "typicalUsd" | "atMostUsd"): Big =>
    sumDecimals(tickerEstimates.map((estimate) => estimate[field]));
  const dates = [...new Set(tickerEstimates.flatMap((estimate) => estimate.dates))].sort();
  const verdictBlockers = config.arms.flatMap((arm) => findVerdictBlocker(dates, config, arm)?.text ?? []);
  const { spent } = (await loadBudgetUsage(db, getBudgetMonth(now()), "")).month;
  const remainingUsd = computeBatchBudget(dependencies.monthlyBudgetUsd).minus(spent);
  const available = remainingUsd.gt(0) ? remainingUsd : Big(0);
  const largestReservationUsd = Math.max(...tickerEstimates.map((estimate) => Number(estimate.largestReservationUsd)));
  const overBudgetNote =
    sumField("typicalUsd").gt(available) &&
    `Batch jobs have ${formatUsd(available)} of this month's budget left, so it would be capped.`;
  return {
    cells: sumField("cells").toNumber(),
    calls: sumField("calls").toNumber(),
    promptCharacters: sumField("promptCharacters").toNumber(),
    typicalUsd: sumField("typicalUsd").toFixed(),
    atMostUsd: sumField("atMostUsd").toFixed(),
    suggestedCapUsd: sumField("typicalUsd").times(2).plus(largestReservationUsd).round(2, Big.roundUp).toFixed(2),
    availableUsd: available.toFixed(),
    verdictPossible: verdictBlockers.length === 0,
    notes: [
      ...new Set([
        ...verdictBlockers,
        identicalArmsReason && `The arms are identical, so only one is run. ${identicalArmsReason}`,
        overBudgetNote,
        ...warnings,
      ]),
    ].filter((note): note is string => Boolean(note)),
  };
}
