// The dependencies that the Kalshi services share.
import type { Client } from "@temporalio/client";
import type { Db } from "../../db/database.ts";
import type { Limits, TradingEnvironment } from "../../domain/prediction/proposal.ts";
import type { KalshiSource } from "../../domain/prediction/source.ts";
import type { DataTasks, RunDataTask } from "../../providers/duckdb/tasks.ts";

type SandboxTask = "query" | "script";

/** Kalshi's configuration and read-only clients. It has no capability to send orders. */
export interface Kalshi {
  source: KalshiSource;
  venue: TradingEnvironment;
  limits: Limits;
  proposalMs: number;
  makerMs: number;
  questionMs: number;
  turnCapUsd: string;
  data: {
    /** `name` is the market set that the files hold, and `directory` is where they are stored. */
    name: string;
    directory: string;
    dailyUrl: string | undefined;
    sandboxMb: number;
    sandbox: RunDataTask<SandboxTask>;
    write: RunDataTask<Exclude<keyof DataTasks, SandboxTask>>;
  };
}

export interface PredictionDependencies {
  db: Db;
  now: () => Date;
  temporal: Client;
  kalshi: Kalshi;
}

/** Returns an error message if the proposal's `venue` differs from the server's trading environment. */
export function validateTradingEnvironment(
  { kalshi }: PredictionDependencies,
  { venue }: { venue: TradingEnvironment },
): string | undefined {
  return venue === kalshi.venue
    ? undefined
    : `It was proposed for KALSHI_TRADING=${venue}, and the server now has ${kalshi.venue}.`;
}
