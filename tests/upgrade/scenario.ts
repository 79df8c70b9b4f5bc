// What the recorder and the test share: the stored file layout, the settings, and the attribution of model requests.
import { join } from "node:path";
import { answerAsAnalyst, detectRole } from "../support/fake-analyst.ts";
import { createCallScript, createProposalScript, type Script } from "../support/fake-models.ts";
import type { Json } from "../support/rest.ts";

export type ModelRequest = Parameters<Script>[0];

/** The contents of `home.json`. */
export interface HomeRecord {
  /** The time at which the released server was stopped. */
  recordedAt: string;
  ids: Record<string, string>;
  /** The released server's response to a GET of each path, for the data that is at rest. */
  responses: Record<string, Json>;
  /** The released server's last response for each kind of work in flight. */
  inFlight: Partial<Record<WorkName, Json>>;
}

/** With these settings and the fake vendor's URLs, a server contacts no other host. */
export const SETTINGS = {
  COUNCIL_MARKET: "files",
  KALSHI_TRADING: "invented",
  KALSHI_MODEL: "anthropic:claude-sonnet-5-6",
  KALSHI_PROPOSAL_MINUTES: "10080",
  KALSHI_MAKER_SECONDS: "600",
};

/** For each piece of paid work, text that occurs in its model requests and in no others. */
export const MARKERS = {
  filledRun: "Strategy of the filled portfolio.",
  pendingRun: "Strategy of the pending portfolio.",
  debateRun: "Strategy of the debating portfolio.",
  scheduledRun: "Strategy of the scheduled portfolio.",
  paidBacktest: "PAIDCO",
  cappedBacktest: "CAPCO",
  runningBacktest: "RUNCO",
  analysis: "Filingware",
  turn: "Is any market mispriced?",
};

export type WorkName = keyof typeof MARKERS;

export function getHomePaths(commit: string) {
  const directory = join(import.meta.dirname, "homes", commit);
  return {
    directory,
    postgres: join(directory, "postgres.sql.gz"),
    temporal: join(directory, "temporal.db.gz"),
    record: join(directory, "home.json"),
  };
}

export function identifyWork({ body, prompt }: ModelRequest): WorkName | undefined {
  // The synthesizer's prompt does not name the company.
  if (detectRole(prompt) === "synthesizer") return "analysis";
  const text = JSON.stringify(body);
  return (Object.keys(MARKERS) as WorkName[]).find((name) => text.includes(MARKERS[name]));
}

/** The fake vendor's answer to a request of any of the work in `MARKERS`. */
export const answerRequest: Script = (request) => {
  const name = identifyWork(request);
  if (name === "analysis") return answerAsAnalyst(request.prompt, { rates: { usual: 0, hinted: 0 } });
  if (name === "turn") return "The proposal is ready for review.";
  if (name?.endsWith("Backtest")) return createCallScript("BUY")(request);
  return createProposalScript({ ticker: name === "scheduledRun" ? "BTC-USD" : "ACME" })(request);
};
