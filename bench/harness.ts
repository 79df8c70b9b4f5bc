// Measurement and reporting helpers for the benchmarks.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { quantile } from "simple-statistics";
import { generatePriceFile } from "../domain/market/synthetic.ts";
import { createCliFixture, type CliFixture } from "../tests/support/cli.ts";
import type { Rest } from "../tests/support/rest.ts";

export interface Target {
  atMost?: number;
  atLeast?: number;
}

export function reportMeasurement(label: string, value: number, unit: string, { atMost, atLeast }: Target = {}): void {
  const isTargetMet = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const targetText = atMost === undefined ? (atLeast === undefined ? "" : `at least ${atLeast}`) : `at most ${atMost}`;
  const formattedValue = value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 2 : 0 });
  console.log(
    `${label.padEnd(78)} ${formattedValue.padStart(9)} ${unit.padEnd(6)} ${targetText && `${isTargetMet ? "met" : "MISSED"}: ${targetText}`}`,
  );
  if (!isTargetMet) process.exitCode = 1;
}

export async function measureDuration(operation: () => Promise<unknown>): Promise<number> {
  const startTime = performance.now();
  await operation();
  return performance.now() - startTime;
}

/** Calls `measure` sequentially `warmUpCount` + `sampleCount` times, and discards the warm-up results. */
export async function sampleDurations(
  sampleCount: number,
  measure: () => Promise<number>,
  warmUpCount = 3,
): Promise<{ median: number; p95: number }> {
  const durations = [];
  for (let index = 0; index < sampleCount + warmUpCount; index++) durations.push(await measure());
  return { median: quantile(durations.slice(warmUpCount), 0.5), p95: quantile(durations.slice(warmUpCount), 0.95) };
}

export function measureCommand(cli: CliFixture, ...args: string[]): Promise<number> {
  return measureDuration(() => cli.json(...args));
}

/** Runs `callback` against a `council serve` process with its own Temporal and Postgres, in a new home directory. */
export async function runWithServer(
  settings: Record<string, string>,
  callback: (rest: Rest, cli: CliFixture) => Promise<void>,
): Promise<void> {
  const cli = createCliFixture({ COUNCIL_MONTHLY_BUDGET_USD: "100000", ...settings });
  try {
    await cli.json("portfolio", "list");
    await callback(cli.rest(), cli);
  } finally {
    await cli.leave();
  }
}

export function getServerPid({ home }: CliFixture): number {
  return (JSON.parse(readFileSync(join(home, "server.json"), "utf8")) as { pid: number }).pid;
}

/** Returns the server process's peak resident memory in MB. Linux only. */
export function getPeakMegabytes(cli: CliFixture): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${getServerPid(cli)}/status`, "utf8"))?.[1]) / 1_024;
}

export function getDatabaseUrl({ home }: CliFixture): string {
  const port = readFileSync(join(home, "postgres", "postmaster.pid"), "utf8").split("\n")[3];
  return `postgres://council:${readFileSync(join(home, "postgres-password"), "utf8")}@127.0.0.1:${port}/postgres`;
}

export function generatePriceFiles(tickers: string[], from: string): Record<string, string> {
  const seriesOptions = { company: "", from, to: "2025-03-14", firstPrice: 50, drift: 0.1, volatility: 0.2 };
  return Object.fromEntries(
    tickers.map((ticker, seed) => [`${ticker}.csv`, generatePriceFile({ ...seriesOptions, ticker, seed })]),
  );
}
