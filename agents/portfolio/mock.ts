// The `mock` agent for portfolios. It ranks tickers by momentum, and ignores the strategy and the guidance.
import Big from "big.js";
import { countDaysBetween, type IsoDate } from "../../domain/core/dates.ts";
import { minDecimal, toPrice, type Cash, type Price } from "../../domain/core/money.ts";
import { formatCount, formatSignedPercent } from "../../domain/core/text.ts";
import type { TurnRequest } from "../../domain/deliberation/deliberation.ts";
import { MOCK_LABEL } from "../../domain/llm/label.ts";
import { convertPrice } from "../../domain/market/currency.ts";
import type { Technicals } from "../../domain/market/technicals.ts";
import type { Brief } from "../../domain/portfolio/brief.ts";
import { validateQuote } from "../../domain/portfolio/checks.ts";
import { computeAffordableShares, computeCashEffect } from "../../domain/portfolio/ledger.ts";
import type { OrderRequest, TradingRules } from "../../domain/portfolio/proposal.ts";
import { validateAssetClass } from "../../domain/portfolio/rules.ts";
import type { Holding } from "../../domain/portfolio/valuation.ts";

const POSITION_FRACTION = "0.25";
const STOP_MULTIPLIER = "0.92";
const TARGET_MULTIPLIER = "1.16";
const OVERBOUGHT_RSI = 80;
const MIN_HOLD_DAYS = 7;

export interface Candidate {
  ticker: string;
  name: string;
  price: Price;
  rate?: string;
  technicals: Pick<Technicals, "change5" | "change30" | "rsi14" | "average20" | "average50"> | null;
  holding: Holding | null;
}

export interface PortfolioFacts {
  date: IsoDate;
  value: Cash;
  spendable: Cash;
  rules: TradingRules;
  candidates: Candidate[];
  /** Whether the persona names a universe, which the mock then screens. */
  hasUniverse?: boolean;
}

export type MockTrade = Omit<OrderRequest, "line">;

export function extractPortfolioFacts({
  date,
  valuation,
  spendable,
  rules,
  tickers,
  openOrders,
  universe,
}: Brief): PortfolioFacts {
  const candidates = tickers.flatMap(({ ticker, quote, technicals }): Candidate[] => {
    if (
      !quote.value ||
      validateQuote(ticker, quote) ||
      validateAssetClass(ticker, rules) ||
      openOrders.some((order) => order.ticker === ticker)
    )
      return [];
    const holding = valuation.holdings.find((position) => position.ticker === ticker) ?? null;
    const name = quote.value.names[0] ?? ticker;
    return [
      { ticker, name, price: quote.value.price, rate: quote.value.rate, technicals: technicals.value ?? null, holding },
    ];
  });
  return { date, value: valuation.value, spendable, rules, candidates, hasUniverse: universe !== undefined };
}

function getMomentum({ technicals }: Candidate): number {
  return technicals?.change30 ?? technicals?.change5 ?? 0;
}

function rankCandidates({ candidates }: PortfolioFacts): Candidate[] {
  return candidates.toSorted((a, b) => getMomentum(b) - getMomentum(a) || a.ticker.localeCompare(b.ticker));
}

function describeCandidate(candidate: Candidate): string {
  const rsi = candidate.technicals?.rsi14;
  const hasHistory = typeof candidate.technicals?.change5 === "number";
  const trend = hasHistory
    ? `momentum ${formatSignedPercent(getMomentum(candidate))}`
    : "too little history for a trend";
  return typeof rsi === "number" ? `${trend}, RSI ${rsi.toFixed(0)}` : trend;
}

function findSellReason(
  { price: unitPrice, technicals }: Candidate,
  holding: Holding,
  date: IsoDate,
): string | undefined {
  const { stopLossPrice: stop, takeProfitPrice: target } = holding;
  if (stop !== null && Big(unitPrice).lte(stop)) return `The price is at or below the stop of ${stop}.`;
  if (target !== null && Big(unitPrice).gte(target)) return `The price has reached the target of ${target}.`;
  const isBelow = (average: number | null | undefined): boolean => Number(unitPrice) < (average ?? 0);
  const isBelowAverages = isBelow(technicals?.average20) && isBelow(technicals?.average50);
  return isBelowAverages && countDaysBetween(holding.since, date) >= MIN_HOLD_DAYS
    ? "Below its 20- and 50-day averages."
    : undefined;
}

function listSells(facts: PortfolioFacts): MockTrade[] {
  return facts.candidates.flatMap((candidate): MockTrade[] => {
    const { ticker, name, holding } = candidate;
    const reasoning = holding && findSellReason(candidate, holding, facts.date);
    if (!holding || !reasoning) return [];
    const levels = { stopLossPrice: null, takeProfitPrice: null };
    return [{ ticker, name, action: "SELL", quantity: holding.quantity, reasoning, ...levels }];
  });
}

function listBuys(facts: PortfolioFacts, maxBuyCount: number): MockTrade[] {
  const { feeRate } = facts.rules;
  const rankedCandidates = rankCandidates(facts);
  const trades: MockTrade[] = [];
  let remainingCash = Big(facts.spendable);
  for (const [rank, candidate] of rankedCandidates.entries()) {
    const { ticker, name, price: unitPrice, technicals, holding } = candidate;
    const isRising = getMomentum(candidate) > 0 && (technicals?.rsi14 ?? 50) < OVERBOUGHT_RSI;
    // An empty portfolio buys the strongest ticker even in a falling market, so that it has a record to evaluate.
    const isFirstPosition = trades.length === 0 && facts.candidates.every((other) => other.holding === null);
    if (holding || trades.length >= maxBuyCount || !(isRising || isFirstPosition)) continue;
    const quantity = computeAffordableShares(
      minDecimal(remainingCash, Big(facts.value).times(POSITION_FRACTION)),
      convertPrice(unitPrice, candidate),
      facts.rules,
    );
    if (convertPrice(unitPrice, candidate).times(quantity).lt("0.01")) continue;
    remainingCash = remainingCash.plus(computeCashEffect("BUY", quantity, convertPrice(unitPrice, candidate), feeRate));
    const computeExitLevel = (factor: string): Price =>
      toPrice(
        Big(unitPrice)
          .times(factor)
          .round(Big(unitPrice).gte(1) ? 2 : 18),
      );
    const reasoning = `Ranked ${rank + 1} of ${rankedCandidates.length}: ${describeCandidate(candidate)}.`;
    const levels = {
      stopLossPrice: computeExitLevel(STOP_MULTIPLIER),
      takeProfitPrice: computeExitLevel(TARGET_MULTIPLIER),
    };
    trades.push({ ticker, name, action: "BUY", quantity, reasoning, ...levels });
  }
  return trades;
}

export function selectMockTrades(facts: PortfolioFacts): { summary: string; trades: MockTrade[] } {
  const sells = listSells(facts).slice(0, facts.rules.maxTrades);
  const buys = listBuys(facts, facts.rules.maxTrades - sells.length);
  const summary =
    facts.candidates.length === 0
      ? "No holding or watchlist ticker has a price, and the rules look no further. Add a watchlist with prices."
      : `Of ${formatCount(facts.candidates.length, "ticker")} ranked by momentum, buy ${buys.length} and sell ${sells.length}.`;
  return { summary: `[${MOCK_LABEL}] ${summary}`, trades: [...sells, ...buys] };
}

export function createMockComment(facts: PortfolioFacts, { role, section }: TurnRequest): string {
  const rankedCandidates = rankCandidates(facts);
  const formatCandidates = (candidates: Candidate[]): string =>
    candidates.map((candidate) => `${candidate.ticker} (${describeCandidate(candidate)})`).join("; ") || "none";
  const risingCount = rankedCandidates.filter((candidate) => getMomentum(candidate) > 0).length;
  const breadth = `${risingCount} of ${rankedCandidates.length} tickers are rising.`;
  const strongest = `Strongest: ${formatCandidates(rankedCandidates.slice(0, 3))}.`;
  const weakest = `Weakest: ${formatCandidates(rankedCandidates.toReversed().slice(0, 3))}.`;
  const commentsByRole: Partial<Record<typeof role, string>> = {
    bull: strongest,
    bear: weakest,
    neutral: breadth,
    scout: "The rules cannot search the web, so they find nothing beyond the watchlist.",
    specialist: section === "technicals" ? `${strongest} ${weakest}` : `The rules do not use the ${section} section.`,
  };
  return `[${MOCK_LABEL}] ${commentsByRole[role] ?? `${breadth} ${strongest} ${weakest}`}`;
}
