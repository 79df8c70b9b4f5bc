// The workflows that Temporal Schedules start.
import type { Activities } from "../activities/index.ts";
import { createLocalActivityProxy, RETRIES, createActivityProxy } from "./steps.ts";

/**
 * The workflow that a portfolio's Schedule starts. The rows say which occurrences are due, so a late, repeated or
 * missed firing loses none.
 */
export function scheduledRun(portfolioId: string): Promise<string | null> {
  return createLocalActivityProxy("start the due run", RETRIES.always).startDueRun(portfolioId);
}

export function dailyUpkeep(): ReturnType<Activities["processPortfoliosEndOfDay"]> {
  return createActivityProxy("splits, dividends, stops and closes", RETRIES.capped).processPortfoliosEndOfDay();
}
