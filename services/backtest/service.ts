// Estimates, starts, replays and reads backtests. Cancellation and resumption use the shared job lifecycle.
import {
  findArmBVerdictCode,
  loadResults,
  createBacktest,
  loadBacktest,
  listBacktests,
  type BacktestRow,
} from "../../db/backtest/backtests.ts";
import { countFinishedCells, summarizeFailedCells } from "../../db/backtest/cells.ts";
import { loadCallsText } from "../../db/backtest/data.ts";
import { toJobView, deriveJobId } from "../../db/jobs.ts";
import { buildTrialKeys, type BacktestRequest } from "../../domain/backtest/config.ts";
import type { BacktestDefaults } from "../../domain/backtest/defaults.ts";
import type { BacktestHead, BacktestListItem, Manifest, Estimate } from "../../domain/backtest/report.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { buildJobOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { cancelJob, launchJob, restartJob, waitForJob } from "../jobs.ts";
import { buildTemporalUrl } from "../workflows.ts";
import { loadBacktestDefaults } from "./defaults.ts";
import { estimateBacktest } from "./estimate.ts";
import { planReplay, planBacktest, type BacktestPlan } from "./plan.ts";
import { loadTranscript, type TranscriptTurn } from "./transcript.ts";

async function loadBacktestHead(dependencies: Dependencies, row: BacktestRow): Promise<BacktestHead> {
  const { id, status, config, total, execution, resultsHash } = row;
  const shouldCountCells = execution.perCall && !execution.replayOf && status !== "done";
  return {
    ...toJobView(row),
    config,
    persona: execution.persona ?? null,
    progress: { done: shouldCountCells ? await countFinishedCells(dependencies.db, id) : row.done, total },
    failures: execution.perCall
      ? await summarizeFailedCells(dependencies.db, execution.replayOf?.backtestId ?? id)
      : null,
    reproduced: execution.replayOf && resultsHash !== null ? resultsHash === execution.replayOf.resultsHash : null,
    temporalUrl: buildTemporalUrl(dependencies, buildJobOptions(row).workflowId),
  };
}

/**
 * Streams the report's JSON one ticker at a time, without parsing the calls, because it can be hundreds of megabytes.
 */
async function* streamReportJson(
  { db }: Dependencies,
  head: BacktestHead,
  tickers: readonly string[],
): AsyncGenerator<string> {
  const { results, manifest } = await loadResults(db, head.id);
  yield `${JSON.stringify({ ...head, ...results, manifest }).slice(0, -2)},"snapshots":{`;
  for (const [index, ticker] of tickers.entries()) {
    yield `${index > 0 ? "," : ""}${JSON.stringify(ticker)}:${await loadCallsText(db, head.id, ticker, "snapshots")}`;
  }
  yield '}},"calls":[';
  for (const [index, ticker] of tickers.entries())
    yield `${index > 0 ? "," : ""}${await loadCallsText(db, head.id, ticker, "calls")}`;
  yield "]}";
}

export function createBacktestService(dependencies: Dependencies) {
  const { db, promptVersion } = dependencies;
  const loadHead = async (id: string): Promise<BacktestHead> =>
    loadBacktestHead(dependencies, await loadBacktest(db, id));

  async function submitPlan({ config, execution }: BacktestPlan, key: string, maxCostUsd = "0"): Promise<BacktestHead> {
    const trialKeys = buildTrialKeys(config, execution.replayOf?.promptVersion ?? promptVersion);
    const row = await createBacktest(
      db,
      { id: deriveJobId("backtest", key), config, execution, trialKeys },
      maxCostUsd,
    );
    await launchJob(dependencies, row);
    return loadBacktestHead(dependencies, row);
  }

  return {
    async startBacktest(request: BacktestRequest, key: string): Promise<BacktestHead> {
      const plan = await planBacktest(dependencies, request);
      if (plan.problems.length > 0) throw new DomainError("invalid", plan.problems);
      if (request.maxCostUsd === undefined && plan.execution.models.some(({ rates }) => rates !== null)) {
        const { typicalUsd, suggestedCapUsd, notes } = await estimateBacktest(
          dependencies,
          plan.config,
          plan.execution,
        );
        throw new DomainError("invalid", [
          `maxCostUsd: is required for a paid model. This would cost about ${formatUsd(typicalUsd)}, so try ${suggestedCapUsd}.`,
          ...notes,
        ]);
      }
      return submitPlan(plan, key, request.maxCostUsd);
    },

    async estimateBacktest(request: BacktestRequest): Promise<Estimate> {
      const { config, execution, problems } = await planBacktest(dependencies, request);
      const estimate = await estimateBacktest(dependencies, config, execution);
      return { ...estimate, notes: [...problems, ...estimate.notes] };
    },

    replayBacktest: async (manifest: Manifest, key: string): Promise<BacktestHead> =>
      submitPlan(await planReplay(dependencies, manifest), key),

    getBacktestDefaults: (): Promise<BacktestDefaults> => loadBacktestDefaults(dependencies),

    async listBacktests(request: ListRequest): Promise<BacktestListItem[]> {
      const rows = await listBacktests(db, request);
      return Promise.all(
        rows.map(async (row) => ({
          ...(await loadBacktestHead(dependencies, row)),
          verdictCode: row.verdictCode,
          armBVerdictCode: row.config.paired ? await findArmBVerdictCode(db, row.id) : null,
        })),
      );
    },

    async getBacktest(id: string, waitMs: number): Promise<BacktestHead> {
      await waitForJob(dependencies, id, waitMs, "backtest");
      return loadHead(id);
    },

    streamReport: (head: BacktestHead, tickers: readonly string[]): AsyncGenerator<string> =>
      streamReportJson(dependencies, head, tickers),

    getTranscript: async (
      id: string,
      cell: { ticker: string; date: IsoDate; arm: number },
    ): Promise<TranscriptTurn[]> => loadTranscript(dependencies, await loadBacktest(db, id), cell),

    async cancelBacktest(id: string): Promise<BacktestHead> {
      await cancelJob(dependencies, id, "backtest");
      return loadHead(id);
    },

    async resumeBacktest(id: string, maxCostUsd: string | undefined): Promise<BacktestHead> {
      await restartJob(dependencies, id, maxCostUsd, "backtest");
      return loadHead(id);
    },
  };
}
