// Derives an agent's trading record and its biases from the ledger.
import { mean } from "simple-statistics";
import { z } from "zod";
import { toCash, cashSchema, formatMoney, sumDecimals, type Cash } from "../core/money.ts";
import { formatCount, formatPercent } from "../core/text.ts";
import { listClosedTrades, type ClosedTrade } from "./closed-trades.ts";
import type { Entry, Trade } from "./ledger.ts";

const QUICK_TRADE_DAYS = 7;
const MIN_TRADES_FOR_WIN_RATE = 5;

// The patterns match whole words and phrases, so "opportunity" is not FOMO and "diversification" does not match "rsi".
const FOMO_PATTERN =
  /\b(fomo|fear of missing out|(can['’]?t|cannot|don['’]?t|do not)( want to| afford to)? miss|missing out|before it['’]?s too late|before it is too late|to the moon|everyone is buying|last chance|once[- ]in[- ]a[- ]lifetime|jump(ing)? (in|on) now|skyrocket(s|ing)?|going parabolic)\b/i;

const THEME_PATTERNS = Object.entries({
  earnings: /\b(earnings|eps|guidance|revenues?)\b/i,
  technical: /\b(rsi|moving average|day average|breakout|oversold|overbought|resistance)\b/i,
  momentum: /\b(momentum|uptrend|trend)\b/i,
  valuation: /\b(undervalued|valuation|p\/e|cheap|discount)\b/i,
  insiders: /\b(insiders?|form 4)\b/i,
  mergers: /\b(mergers?|acquisitions?|takeover|buyout|tender offer)\b/i,
  "short interest": /\b(short interest|short squeeze|days to cover)\b/i,
  macro: /\b(fed|inflation|interest rates?|tariffs?|recession)\b/i,
  dividends: /\bdividends?\b/i,
});

const closedTradeSchema = z.object({
  ticker: z.string(),
  boughtOn: z.string(),
  soldOn: z.string(),
  heldDays: z.number(),
  profit: cashSchema,
  returnFraction: z.number(),
  buyReasoning: z.string(),
  sellReasoning: z.string(),
});

const metricsSchema = z.object({
  closedTrades: z.number(),
  wins: z.number(),
  losses: z.number(),
  winRate: z.number().nullable(),
  averageGain: cashSchema.nullable(),
  averageLoss: cashSchema.nullable().meta({ description: "A positive amount" }),
  averageDays: z.number().nullable(),
  winnerDays: z.number().nullable(),
  loserDays: z.number().nullable(),
  realizedProfit: cashSchema,
  best: closedTradeSchema.nullable(),
  worst: closedTradeSchema.nullable(),
});
type Metrics = z.infer<typeof metricsSchema>;

const biasesSchema = z.object({
  quickTrades: z.number(),
  overtrading: z.boolean(),
  earlyProfitTaking: z.boolean(),
  lossAversion: z.boolean(),
  fomoBuys: z.number(),
});
type Biases = z.infer<typeof biasesSchema>;

export const reflectionSchema = metricsSchema
  .extend({ biases: biasesSchema, warnings: z.array(z.string()), insights: z.array(z.string()) })
  .meta({ id: "Reflection" });
export type Reflection = z.infer<typeof reflectionSchema>;

function summarizeTrade(trade: ClosedTrade | undefined): Metrics["best"] {
  return trade ? closedTradeSchema.parse(trade) : null;
}

function computeMetrics(trades: readonly ClosedTrade[]): Metrics {
  const winners = trades.filter(({ profit }) => Number(profit) > 0);
  const losers = trades.filter(({ profit }) => Number(profit) < 0);
  const computeMeanHoldingDays = (subset: readonly ClosedTrade[]): number | null =>
    subset.length > 0 ? mean(subset.map(({ heldDays }) => heldDays)) : null;
  const computeMeanAbsoluteProfit = (subset: readonly ClosedTrade[]): Cash | null =>
    subset.length > 0
      ? toCash(
          sumDecimals(subset.map(({ profit }) => profit))
            .abs()
            .div(subset.length),
        )
      : null;
  const sortedByProfit = trades.toSorted((first, second) => Number(second.profit) - Number(first.profit));
  return {
    closedTrades: trades.length,
    wins: winners.length,
    losses: losers.length,
    winRate: trades.length > 0 ? winners.length / trades.length : null,
    averageGain: computeMeanAbsoluteProfit(winners),
    averageLoss: computeMeanAbsoluteProfit(losers),
    averageDays: computeMeanHoldingDays(trades),
    winnerDays: computeMeanHoldingDays(winners),
    loserDays: computeMeanHoldingDays(losers),
    realizedProfit: toCash(sumDecimals(trades.map(({ profit }) => profit))),
    best: summarizeTrade(sortedByProfit[0]),
    worst: summarizeTrade(sortedByProfit.at(-1)),
  };
}

function detectBiases(trades: readonly ClosedTrade[], buys: readonly Trade[], metrics: Metrics): Biases {
  const { averageDays, winnerDays, loserDays } = metrics;
  const quickTrades = trades.filter(({ heldDays }) => heldDays < QUICK_TRADE_DAYS).length;
  return {
    quickTrades,
    overtrading: quickTrades > trades.length / 2,
    earlyProfitTaking: averageDays !== null && winnerDays !== null && winnerDays < averageDays * 0.5,
    lossAversion: averageDays !== null && loserDays !== null && loserDays > averageDays * 1.5,
    fomoBuys: buys.filter(({ reasoning }) => FOMO_PATTERN.test(reasoning)).length,
  };
}

function listWarnings(metrics: Metrics, biases: Biases, currency: string): string[] {
  const { closedTrades, winRate, averageGain, averageLoss } = metrics;
  const formatHoldingPeriods = (days: number | null): string =>
    `held ${days?.toFixed(1)} days, against ${metrics.averageDays?.toFixed(1)} for all trades`;
  return [
    closedTrades >= MIN_TRADES_FOR_WIN_RATE &&
      winRate !== null &&
      winRate < 0.4 &&
      `Low win rate: ${formatPercent(winRate)}.`,
    averageGain !== null &&
      averageLoss !== null &&
      Number(averageLoss) > Number(averageGain) &&
      `The average loss (${formatMoney(averageLoss, currency)}) is above the average gain (${formatMoney(averageGain, currency)}).`,
    biases.earlyProfitTaking && `Cutting winners early: ${formatHoldingPeriods(metrics.winnerDays)}.`,
    biases.lossAversion && `Holding losers too long: ${formatHoldingPeriods(metrics.loserDays)}.`,
    biases.overtrading &&
      `Overtrading: ${biases.quickTrades} of ${closedTrades} closed in under ${QUICK_TRADE_DAYS} days.`,
    biases.fomoBuys > 0 && `FOMO wording in the reasons for ${formatCount(biases.fomoBuys, "buy")}.`,
  ].filter((warning) => warning !== false);
}

function describeThemes(buys: readonly Trade[]): string | false {
  const matchedThemes = THEME_PATTERNS.filter(([, pattern]) =>
    buys.some(({ reasoning }) => pattern.test(reasoning)),
  ).map(([name]) => name);
  if (buys.length < 3 || matchedThemes.length === 0) return false;
  return matchedThemes.length === 1
    ? `Buys rest on one theme: ${matchedThemes[0]}.`
    : `Buys draw on ${matchedThemes.join(", ")}.`;
}

function listInsights(metrics: Metrics, buys: readonly Trade[]): string[] {
  const { closedTrades, winRate, averageGain, averageLoss, averageDays } = metrics;
  const payoffRatio =
    averageGain !== null && Number(averageLoss) > 0 ? Number(averageGain) / Number(averageLoss) : null;
  const winRateLabel = winRate !== null && winRate >= 0.6 ? "Most trades win" : "Wins are not the rule";
  const holdingPeriodUnit =
    averageDays === null || averageDays < QUICK_TRADE_DAYS ? "days" : averageDays < 60 ? "weeks" : "months";
  return [
    winRate !== null &&
      (closedTrades < MIN_TRADES_FOR_WIN_RATE
        ? "Too few closed trades to judge the win rate."
        : `${winRateLabel}: ${formatPercent(winRate)}.`),
    payoffRatio !== null &&
      `A win is ${payoffRatio.toFixed(2)} times a loss, so breaking even takes a win rate of ${formatPercent(1 / (1 + payoffRatio))}.`,
    averageDays !== null &&
      `The holding period is a matter of ${holdingPeriodUnit}: ${averageDays.toFixed(1)} days on average.`,
    describeThemes(buys),
  ].filter((insight) => insight !== false);
}

/** Computes trading metrics, biases, warnings and insights from `entries`. */
export function buildReflection(entries: readonly Entry[], currency = "USD"): Reflection {
  const trades = listClosedTrades(entries);
  const buys = entries.filter((entry): entry is Trade => entry.kind === "BUY");
  const metrics = computeMetrics(trades);
  const biases = detectBiases(trades, buys, metrics);
  return {
    ...metrics,
    biases,
    warnings: listWarnings(metrics, biases, currency),
    insights: listInsights(metrics, buys),
  };
}
