// Kalshi labels and constants that the dashboard shares with the CLI and the server.
import { formatPercent } from "../core/text.ts";
import type { KalshiProposal, TradingEnvironment } from "./proposal.ts";

export const VENUE_NAMES: Record<TradingEnvironment, string> = {
  paper: "paper trading",
  invented: "invented markets",
  demo: "the demo exchange",
  real: "REAL MONEY",
};

/** The maximum number of conversation events in one response. */
export const EVENT_PAGE_SIZE = 1_000;

export const MAKER_FIRST_NOTICE = "The maker rests first, and the other legs are sized by what it fills.";

/** Accompanies an account or scorecard whose `outage` is set. */
export const STORED_FIGURES_NOTICE =
  "These figures come from stored orders only. They lack current bids, new settlements and trades made by hand.";

/** `outcome` is the payout of one contract of the first leg, or null until it settles. */
export function formatOutcome(outcome: number | null): string {
  return outcome === null ? "open" : ({ 0: "lost", 1: "won" }[outcome] ?? String(outcome));
}

/** Returns undefined for an unwind, which has no forecast. */
export function formatOdds({ probability, legs }: KalshiProposal): string | undefined {
  if (probability === null) return undefined;
  const marketProbability = legs[0]?.marketProbability ?? null;
  const marketClause =
    marketProbability === null ? "the market has no bid to compare" : `the market ${formatPercent(marketProbability)}`;
  return `It gives the first leg ${formatPercent(probability)}, and ${marketClause}.`;
}

/**
 * Returns the net cash flow and, if positive, `mostUsd`. The latter is listed even when sales cover the purchases,
 * because a sale may not fill.
 */
export function listProposalCosts({ costUsd, mostUsd }: KalshiProposal): { label: string; usd: string }[] {
  const cashFlow = costUsd.startsWith("-")
    ? { label: "Brings in", usd: costUsd.slice(1) }
    : { label: "Costs", usd: costUsd };
  return Number(mostUsd) > 0 ? [cashFlow, { label: "risks at most", usd: mostUsd }] : [cashFlow];
}
