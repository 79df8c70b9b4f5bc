// Loads the prompts and answers of one backtest cell.
import type { BacktestRow } from "../../db/backtest/backtests.ts";
import { loadInputs } from "../../db/backtest/data.ts";
import type { Db } from "../../db/database.ts";
import { listCallLogs } from "../../db/llm/calls.ts";
import { listToolCallLogs } from "../../db/research/tool-calls.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import { buildCellId } from "../../domain/backtest/job.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { formatToolCall } from "../../domain/research/evidence-text.ts";
import { loadBacktestSetup, type BacktestDependencies } from "./freeze.ts";

export interface TranscriptTurn {
  step: string;
  prompt: string;
  text: string | null;
}

/** A tool call follows the other turns, with its arguments as the prompt and its result as the text. */
async function loadStoredTranscript(db: Db, cellId: string): Promise<TranscriptTurn[]> {
  const [calls, toolCalls] = await Promise.all([listCallLogs(db, cellId), listToolCallLogs(db, [cellId])]);
  return [
    ...calls.map(({ step, prompt, text }) => ({ step, prompt, text })),
    ...toolCalls.map((call) => ({ step: `tool ${call.id}`, prompt: formatToolCall(call), text: call.output })),
  ];
}

/** Returns the prompts and answers of `cell`: loaded for the per-call driver, and recomputed for the batch driver. */
export async function loadTranscript(
  dependencies: BacktestDependencies,
  backtest: BacktestRow,
  cell: { ticker: string; date: IsoDate; arm: number },
): Promise<TranscriptTurn[]> {
  const { id, config, execution, data } = backtest;
  const { ticker, date } = cell;
  const hashes = config.tickers.includes(ticker) ? data?.[ticker] : undefined;
  let turns: TranscriptTurn[] = [];
  if (data && hashes && cell.arm < config.arms.length) {
    const { identicalArmsReason: _identicalArmsReason, ...setup } = await loadBacktestSetup(
      dependencies,
      config,
      execution,
      data,
    );
    const arm = Math.min(cell.arm, setup.modelsByArm.length - 1);
    turns = execution.perCall
      ? await loadStoredTranscript(
          dependencies.db,
          buildCellId(execution.replayOf?.backtestId ?? id, arm, ticker, date),
        )
      : await dependencies.compute.transcript(setup, await loadInputs(dependencies.db, hashes.inputs), date, arm);
  }
  if (turns.length > 0) return turns;
  const dates = buildDateGrid(config).map((decisionDate) => decisionDate.date);
  const nearestDates = [
    dates.findLast((gridDate) => gridDate < date),
    dates.find((gridDate) => gridDate > date),
  ].filter(Boolean);
  const advice = hashes
    ? `The nearest of its dates: ${nearestDates.join(" and ")}.`
    : `Its tickers: ${toSingleLine(config.tickers.join(", "), 200)}.`;
  throw new DomainError("not-found", `${id} has no call for ${ticker} on ${date}. ${advice}`);
}
