// Grades every ticker of a backtest, and stores the report and its manifest.
import type { TickerOutcome } from "../../agents/backtest/ticker.ts";
import { updateBacktest, completeBacktest, type BacktestRow } from "../../db/backtest/backtests.ts";
import { sumCellCosts, loadStoredAnswers } from "../../db/backtest/cells.ts";
import { loadInputs, saveCalls } from "../../db/backtest/data.ts";
import { mergeAggregates, type BacktestAggregates } from "../../domain/backtest/aggregates.ts";
import { buildCellId } from "../../domain/backtest/job.ts";
import type { Manifest } from "../../domain/backtest/report.ts";
import type { Differences } from "../../domain/backtest/results.ts";
import { hashValue } from "../../domain/core/hash.ts";
import { loadBacktestSetup, TICKER_CONCURRENCY, type BacktestDependencies } from "./freeze.ts";

const PROGRESS_INTERVAL_MS = 250;

/** Yields the results in the order of `items`, with up to `TICKER_CONCURRENCY` concurrent calls of `mapItem`. */
async function* mapInOrder<Item, Result>(
  items: readonly Item[],
  mapItem: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const pendingResults: Promise<Result>[] = [];
  for (const item of items) {
    const result = mapItem(item);
    // Prevents an unhandled rejection if `result` rejects before it is awaited.
    result.catch(() => undefined);
    if (pendingResults.push(result) >= TICKER_CONCURRENCY) yield await (pendingResults.shift() as Promise<Result>);
  }
  for (const result of pendingResults) yield await result;
}

function addDifferences(total: Differences | undefined, addend: Differences): Differences {
  if (!total) return addend;
  const addColumn = (column: keyof Differences): Float64Array =>
    total[column].map((value, index) => value + (addend[column][index] as number));
  return { cells: addColumn("cells"), net: addColumn("net") };
}

/** Computes or loads the decisions, grades them and stores the report. Deterministic, so it is safe to retry. */
export async function gradeBacktest(
  dependencies: BacktestDependencies,
  backtest: BacktestRow,
  data: Manifest["data"],
  signal: AbortSignal,
): Promise<string> {
  const { db, compute } = dependencies;
  const { id, config, execution, trials } = backtest;
  const { identicalArmsReason, ...setup } = await loadBacktestSetup(dependencies, config, execution, data);
  const answersBacktestId = execution.replayOf?.backtestId ?? id;
  const arms = [...setup.modelsByArm.keys()];

  async function gradeTickerInputs(ticker: string): Promise<Omit<TickerOutcome, "calls" | "snapshots">> {
    const inputs = await loadInputs(db, data[ticker]?.inputs ?? "");
    const storedAnswers = execution.perCall
      ? await Promise.all(
          arms.map((arm) => loadStoredAnswers(db, answersBacktestId, buildCellId(answersBacktestId, arm, ticker, ""))),
        )
      : undefined;
    const { calls, snapshots, ...outcome } = await compute.grade(setup, inputs, storedAnswers);
    await saveCalls(db, { backtestId: id, ticker, calls, snapshots });
    return outcome;
  }

  const aggregatesByArm: BacktestAggregates[] = [];
  const callsHashes: string[] = [];
  let differences: Differences | undefined = undefined;
  let reportedAt: number = Date.now();
  for await (const outcome of mapInOrder(config.tickers, gradeTickerInputs)) {
    signal.throwIfAborted();
    for (const [arm, aggregates] of outcome.aggregatesByArm.entries())
      aggregatesByArm[arm] = aggregatesByArm[arm] ? mergeAggregates(aggregatesByArm[arm], aggregates) : aggregates;
    differences = addDifferences(differences, outcome.differences);
    callsHashes.push(outcome.callsHash);
    if (execution.perCall || Date.now() < reportedAt + PROGRESS_INTERVAL_MS) continue;
    await updateBacktest(db, id, { done: (backtest.total / config.tickers.length) * callsHashes.length });
    reportedAt = Date.now();
  }

  const costsUsd = await Promise.all(
    arms.map((arm) => sumCellCosts(db, answersBacktestId, `${answersBacktestId}/${"AB"[arm]}/`)),
  );
  const graded = {
    trials,
    aggregatesByArm,
    differences: differences as Differences,
    identicalArmsReason,
    warnings: backtest.dataWarnings ?? [],
  };
  const results = await compute.conclude(setup, {
    ...graded,
    costsUsd: config.arms.map((_, arm) => costsUsd[arm] ?? costsUsd[0] ?? "0"),
  });
  const { warnings: _warnings, ...findings } = results;
  const manifest = {
    backtestId: answersBacktestId,
    codeRevision: await dependencies.codeRevision(),
    policyVersion: config.policyVersion ?? 2,
    promptVersion: dependencies.promptVersion,
    config,
    seeds: { bootstrap: config.seed },
    trials,
    data,
    resultsHash: hashValue([findings, callsHashes]),
  };
  await completeBacktest(db, id, {
    done: backtest.total,
    verdictCode: results.verdict.code,
    results,
    manifest,
  });
  return results.verdict.code;
}
