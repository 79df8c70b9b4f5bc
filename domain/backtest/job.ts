// The options of a backtest that do not affect its results, and the ids of its cells.
import type { IsoDate } from "../core/dates.ts";
import { listRoles, type ModelsByRole, type ResearchSetup } from "../deliberation/deliberation.ts";
import type { Model } from "../llm/model.ts";
import type { Arm, Config } from "./config.ts";
import type { BacktestHead, Manifest } from "./report.ts";

/** The run options of a backtest. They do not affect its results. */
export interface BacktestRunOptions {
  /** One model for each arm, with its rates at the start of the backtest. */
  models: Model[];
  /** The tools of every cell. Each cell replaces the date in its scope. */
  research?: ResearchSetup;
  /** If true, each cell runs in a child workflow and every call is stored. Otherwise the mock answers in process. */
  perCall: boolean;
  concurrency: number;
  offline: boolean;
  /** The hash of the request, to distinguish a retry from a reuse of its idempotency key. */
  requestHash: string;
  replayOf?: Manifest;
  /** The source of the strategy. It is not in `Config`, so that it changes no hash or trial key. */
  persona?: BacktestHead["persona"];
}

export function buildModelsByRole({ arms }: Config, models: readonly Model[]): ModelsByRole[] {
  return models.map((model, arm) => Object.fromEntries(listRoles(arms[arm] as Arm).map((role) => [role, model])));
}

export function buildCellId(backtestId: string, arm: number, ticker: string, date: IsoDate): string {
  return `${backtestId}/${"AB"[arm]}/${ticker}/${date}`;
}
