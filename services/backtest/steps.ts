// The steps of a backtest's workflow: freezing its data, listing its open cells and grading them.
import { getBacktestBudget, loadBacktest, updateBacktest, type BacktestRow } from "../../db/backtest/backtests.ts";
import { insertCells, failCell, listOpenCells } from "../../db/backtest/cells.ts";
import { loadInputs } from "../../db/backtest/data.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import { buildCellId } from "../../domain/backtest/job.ts";
import type { Manifest } from "../../domain/backtest/report.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Plan } from "../../domain/deliberation/deliberation.ts";
import { freezeData, loadBacktestSetup, type BacktestDependencies } from "./freeze.ts";
import { gradeBacktest } from "./grade.ts";

async function registerCells(
  dependencies: BacktestDependencies,
  backtest: BacktestRow,
  data: Manifest["data"],
): Promise<number> {
  const { id, config, execution } = backtest;
  const { identicalArmsReason: _identicalArmsReason, ...setup } = await loadBacktestSetup(
    dependencies,
    config,
    execution,
    data,
  );
  let cellCount = 0;
  for (const ticker of config.tickers) {
    const deliberationInputs = await dependencies.compute.scripts(
      setup,
      await loadInputs(dependencies.db, data[ticker]?.inputs ?? ""),
    );
    const common = { portfolioId: null, budget: getBacktestBudget(backtest) };
    await insertCells(
      dependencies.db,
      deliberationInputs.map(({ date, arm, ...deliberationInput }) => ({
        id: buildCellId(id, arm, ticker, date),
        ...deliberationInput,
        ...common,
      })),
    );
    cellCount += deliberationInputs.length;
  }
  return cellCount;
}

export function createBacktestSteps(dependencies: BacktestDependencies) {
  const { db } = dependencies;
  return {
    /** Freezes the data, and stores a deliberation for each cell that requires a model call. */
    async prepareBacktest(id: string, signal: AbortSignal): Promise<{ asksModel: boolean }> {
      const backtest = await loadBacktest(db, id);
      const { config, execution } = backtest;
      const asksModel = execution.perCall && !execution.replayOf;
      let { data } = backtest;
      if (!data) {
        const frozen = await freezeData(dependencies, config, execution, signal);
        data = frozen.data;
        const total = asksModel ? 0 : buildDateGrid(config).length * config.tickers.length;
        await updateBacktest(db, id, { data, dataWarnings: frozen.warnings, total });
      }
      if (asksModel && backtest.total === 0)
        await updateBacktest(db, id, { total: await registerCells(dependencies, backtest, data) });
      return { asksModel };
    },

    async listOpenCells(
      id: string,
      limit: number,
    ): Promise<{ cells: { id: string; plan: Plan }[]; concurrency: number }> {
      const [{ execution }, cells] = await Promise.all([loadBacktest(db, id), listOpenCells(db, id, limit)]);
      return { cells, concurrency: execution.concurrency };
    },

    failCell: (cellId: string, reason: string): Promise<void> => failCell(db, cellId, toSingleLine(reason, 500)),

    /** Stores the report, and returns the verdict's code. */
    async gradeBacktest(id: string, signal: AbortSignal): Promise<string> {
      const backtest = await loadBacktest(db, id);
      return gradeBacktest(dependencies, backtest, backtest.data ?? {}, signal);
    },
  };
}
