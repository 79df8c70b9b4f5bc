// Renders a portfolio's trade history and reflection for its brief. The output size is independent of the ledger's.
import { formatMoney } from "../../domain/core/money.ts";
import { formatCount, toSingleLine, formatPercent, formatSignedPercent } from "../../domain/core/text.ts";
import type { Brief } from "../../domain/portfolio/brief.ts";
import type { Trade } from "../../domain/portfolio/ledger.ts";
import type { Reflection } from "../../domain/portfolio/reflection.ts";

/** The history lists the start of each reason. The theses of holdings are listed whole. */
const MAX_REASON_CHARS = 160;
/** A holding with more buys lists its first thesis and the latest ones. */
const MAX_THESES_PER_HOLDING = 3;

export function formatTradeLine(
  { date, kind, quantity, ticker, price, reasoning }: Trade,
  maxReasonChars: number,
): string {
  return `- ${date} ${kind} ${quantity} ${ticker} at ${price}: ${toSingleLine(reasoning, maxReasonChars)}`;
}

export function formatThesisLines(theses: Brief["theses"], maxChars: number): string[] {
  return [...theses].flatMap(([ticker, buys]) => {
    const distinctBuys = [...new Map(buys.map((buy) => [buy.reasoning, buy])).values()];
    return distinctBuys
      .filter((_, index) => index === 0 || index > distinctBuys.length - MAX_THESES_PER_HOLDING)
      .map(({ date, reasoning }) => `- ${ticker}, bought ${date}: ${toSingleLine(reasoning, maxChars)}`);
  });
}

export function formatHistoryLines(trades: readonly Trade[], maxTrades: number): string[] {
  if (trades.length === 0) return ["No trades yet."];
  const omittedTrades = trades.slice(0, Math.max(0, trades.length - maxTrades));
  const lines = trades.slice(omittedTrades.length).map((trade) => formatTradeLine(trade, MAX_REASON_CHARS));
  if (omittedTrades.length === 0) return lines;
  const buyCount = omittedTrades.filter(({ kind }) => kind === "BUY").length;
  const dateRange = `${omittedTrades[0]?.date} to ${omittedTrades.at(-1)?.date}`;
  const countsByKind = `${formatCount(buyCount, "buy")}, ${formatCount(omittedTrades.length - buyCount, "sell")}`;
  return [
    `History is summarised: ${formatCount(omittedTrades.length, "earlier trade")} (${countsByKind}; ${dateRange}) not listed.`,
    ...lines,
  ];
}

function describeClosedTrade(label: string, trade: NonNullable<Reflection["best"]>, currency: string): string {
  const result = `${formatMoney(trade.profit, currency)} (${formatSignedPercent(trade.returnFraction)}) in ${formatCount(trade.heldDays, "day")}`;
  const buyReason = toSingleLine(trade.buyReasoning, MAX_REASON_CHARS);
  const sellReason = toSingleLine(trade.sellReasoning, MAX_REASON_CHARS);
  return `${label}: ${trade.ticker}, ${result}. Bought: "${buyReason}" Sold: "${sellReason}"`;
}

export function formatReflectionLines(reflection: Reflection, currency: string): string[] {
  const { closedTrades, wins, losses, winRate, averageGain, averageLoss, best, worst, biases } = reflection;
  const formatHoldingPeriod = (days: number | null): string => `held ${days?.toFixed(1)} days`;
  return [
    winRate !== null &&
      `${formatCount(closedTrades, "closed trade")}: ${wins} won and ${losses} lost (win rate ${formatPercent(winRate)}), ` +
        `${biases.quickTrades} in under a week. Realized P/L after fees: ${formatMoney(reflection.realizedProfit, currency)}.`,
    averageGain !== null &&
      `Average gain ${formatMoney(averageGain, currency)}, ${formatHoldingPeriod(reflection.winnerDays)}.`,
    averageLoss !== null &&
      `Average loss ${formatMoney(averageLoss, currency)}, ${formatHoldingPeriod(reflection.loserDays)}.`,
    best !== null && describeClosedTrade(closedTrades > 1 ? "Best" : "It was", best, currency),
    worst !== null && closedTrades > 1 && describeClosedTrade("Worst", worst, currency),
    ...reflection.warnings.map((warning) => `Warning: ${warning}`),
    ...reflection.insights,
  ]
    .filter((line) => line !== false)
    .map((line) => `- ${line}`);
}
