// The `mock` agent for backtests. It sums the votes of fixed signals, and ignores the strategy and earlier turns.
import type { Action } from "../../domain/backtest/grading.ts";
import type { TurnRequest } from "../../domain/deliberation/deliberation.ts";
import { MOCK_LABEL } from "../../domain/llm/label.ts";
import type { Technicals } from "../../domain/market/technicals.ts";

const OVERSOLD_RSI = 30;
const OVERBOUGHT_RSI = 70;
const MIN_NET_VOTES = 2;

export interface CallFacts {
  /** Each signal's vote, from -1 to 1. A signal with insufficient price history is omitted. */
  votes: [signal: string, vote: number][];
}

export function extractCallFacts(
  { close, average50, change30, rsi14, forecast }: Technicals,
  sentiment: number,
): CallFacts {
  const votes: CallFacts["votes"] = [];
  if (average50 !== null) votes.push(["trend", Math.sign(close - average50)]);
  if (change30 !== null) votes.push(["momentum", Math.sign(change30)]);
  if (rsi14 !== null) votes.push(["RSI", rsi14 < OVERSOLD_RSI ? 1 : rsi14 > OVERBOUGHT_RSI ? -1 : 0]);
  if (forecast !== null) votes.push(["forecast", Math.sign(forecast.price - close)]);
  if (sentiment !== 0) votes.push(["sentiment", Math.sign(sentiment)]);
  return { votes };
}

function listSupportingSignals({ votes }: CallFacts, side: number): string {
  let names = "";
  for (const [signal, vote] of votes) if (vote === side) names += names === "" ? signal : `, ${signal}`;
  return names || "none";
}

export function createMockDecision(facts: CallFacts): { action: Action; confidence: number; reasoning: string } {
  const score = facts.votes.reduce((sum, [, vote]) => sum + vote, 0);
  return {
    action: score >= MIN_NET_VOTES ? "BUY" : score <= -MIN_NET_VOTES ? "SELL" : "HOLD",
    confidence: (5 + Math.min(4, Math.abs(score))) / 10,
    reasoning: `By rule. For: ${listSupportingSignals(facts, 1)}. Against: ${listSupportingSignals(facts, -1)}.`,
  };
}

export function createMockComment(facts: CallFacts, { role }: TurnRequest): string {
  const bullishText = `For: ${listSupportingSignals(facts, 1)}.`;
  const bearishText = `Against: ${listSupportingSignals(facts, -1)}.`;
  return `[${MOCK_LABEL}] ${role === "bull" ? bullishText : role === "bear" ? bearishText : `${bullishText} ${bearishText}`}`;
}
