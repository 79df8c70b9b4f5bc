// Renders a portfolio's brief, shortened to fit the smallest context window.
import { DomainError } from "../../domain/core/errors.ts";
import { formatMoney, sumDecimals, type Cash } from "../../domain/core/money.ts";
import { formatCount, toSingleLine, formatPercent, formatSignedPercent } from "../../domain/core/text.ts";
import type { Briefing, BriefEvidence, BriefSection } from "../../domain/deliberation/deliberation.ts";
import { estimateTokens } from "../../domain/llm/cost.ts";
import type { CurrencyConversion } from "../../domain/market/currency.ts";
import type { Brief, TickerBrief, BenchmarkComparison } from "../../domain/portfolio/brief.ts";
import { validateQuote } from "../../domain/portfolio/checks.ts";
import type { Holding, Valuation } from "../../domain/portfolio/valuation.ts";
import { listFacts } from "../../domain/research/fact.ts";
import { formatMetricValue } from "../../domain/research/format.ts";
import { buildMarketSections, listMarketFacts } from "./market-sections.ts";
import { extractPortfolioFacts, type PortfolioFacts } from "./mock.ts";
import { formatHistoryLines, formatReflectionLines, formatThesisLines } from "./record.ts";

/** Ordered from most to least detailed. Strategy, cash, holdings, rules and guidance are never truncated. */
const DETAIL_LEVELS = [
  { trades: 15, feedback: 8, items: 4, thesisChars: Infinity },
  { trades: 5, feedback: 4, items: 2, thesisChars: Infinity },
  { trades: 0, feedback: 2, items: 1, thesisChars: Infinity },
  { trades: 0, feedback: 2, items: 1, thesisChars: 300 },
  { trades: 0, feedback: 2, items: 1, thesisChars: 0 },
];
/** The rest of the context window is for earlier turns and the answer. */
const BRIEF_CONTEXT_FRACTION = 0.5;

export function formatBlock(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [[`## ${title}`, ...lines].join("\n")] : [];
}

function formatQuoteCurrency({ currency, rate }: CurrencyConversion): string {
  return rate === undefined ? "" : ` ${currency} (times ${rate} in your currency)`;
}

function computeWeight(amount: Cash, { value }: Valuation): number {
  return Number(value) > 0 ? Number(amount) / Number(value) : 0;
}

function describeHolding(holding: Holding, { valuation, dividends, rules: { currency } }: Brief): string {
  const weight = `weight ${formatMetricValue("fraction", computeWeight(holding.value, valuation))}`;
  const received = dividends.get(holding.ticker);
  const dividendsText = received === undefined ? "" : `, dividends received ${formatMoney(received, currency)}`;
  const { ticker, quantity, price, averageCost, stopLossPrice: stop, takeProfitPrice: target } = holding;
  const name = holding.name === ticker ? "" : ` (${toSingleLine(holding.name, 60)})`;
  const stalePriceNote = holding.priceProblem === null ? "" : ` (last known price, from ${holding.pricedOn})`;
  const gain = `${formatSignedPercent(holding.gainFraction)} on an average cost of ${averageCost}`;
  const levels = `stop ${stop ?? "none"}, target ${target ?? "none"}${holding.lots.every((lot) => lot.confirmed) ? "" : " (not in force)"}`;
  return `- ${ticker}${name}: ${quantity} at ${price}${formatQuoteCurrency(holding)}${stalePriceNote} = ${formatMoney(holding.value, currency)}, ${weight}, ${gain}, ${levels}, since ${holding.since}${dividendsText}`;
}

export function describeWatchlistTicker({ ticker, quote }: TickerBrief): string {
  const name = quote.value?.names[0];
  const label = name === undefined ? ticker : `${ticker} (${toSingleLine(name, 60)})`;
  return `- ${label}: ${validateQuote(ticker, quote) ?? `${quote.value?.price}${formatQuoteCurrency(quote.value ?? {})}${quote.value?.isHalted ? ", halted" : ""}`}`;
}

function describeComparison({ from, returnFraction, benchmarkTicker, benchmarkReturn }: BenchmarkComparison): string {
  const { value, missing } = benchmarkReturn;
  const benchmarkText =
    value === undefined ? `is unknown: ${missing}` : `returned ${formatSignedPercent(value)} with dividends`;
  return `Return since ${from}: ${formatSignedPercent(returnFraction)}. The benchmark, ${benchmarkTicker}, ${benchmarkText}.`;
}

function formatPortfolioLines(brief: Brief): string[] {
  const { valuation, spendable, startingAmount, openOrders, rules, comparison, dividends } = brief;
  const formatCash = (amount: string): string => formatMoney(amount, rules.currency);
  const availableCashNote = spendable === valuation.cash ? "" : ` (${formatCash(spendable)} after open orders)`;
  return [
    `Cash ${formatCash(valuation.cash)}${availableCashNote}. Total value ${formatCash(valuation.value)}, from a starting amount of ${formatCash(startingAmount)}.`,
    ...(comparison ? [describeComparison(comparison)] : []),
    ...(dividends.size > 0
      ? [`Dividends received in all: ${formatMoney(sumDecimals([...dividends.values()]), rules.currency)}.`]
      : []),
    ...(valuation.holdings.length > 0
      ? valuation.holdings.map((holding) => describeHolding(holding, brief))
      : ["No holdings."]),
    ...openOrders.map(({ action, quantity, ticker }) => `- Approved, not yet filled: ${action} ${quantity} ${ticker}`),
  ];
}

function formatRuleLines({ rules }: Brief): string[] {
  return [
    `- At most ${formatCount(rules.maxTrades, "trade")}, one for each ticker. No trade is a valid answer.`,
    `- ${rules.crypto ? "Coins such as BTC-USD, in fractions" : "Whole shares"}, by Yahoo Finance symbol, on the watchlist or not. No short selling.`,
    `- Each trade pays a fee of ${formatPercent(Number(rules.feeRate))}. Sells fill first; buys and fees must fit the cash.`,
    "- A buy needs a stop below the price and a target above it, in the listing's currency. Either sells it when reached.",
  ];
}

function formatCoreText(brief: Brief, detail: (typeof DETAIL_LEVELS)[number], missing: readonly string[]): string {
  const heldTickers = new Set(brief.valuation.holdings.map(({ ticker }) => ticker));
  const guidance = [
    ...brief.standingGuidance.map(({ text, until }) => `- Through ${until}: ${text}`),
    ...(brief.runGuidance === null ? [] : [`- For this run: ${brief.runGuidance}`]),
  ];
  const feedback = brief.feedback
    .slice(0, detail.feedback)
    .map(({ date, text }) => `- ${date} ${toSingleLine(text, Infinity)}`);
  // The most stable blocks come first, to maximize the prefix that the prompt cache can reuse.
  return [
    ...formatBlock(`Strategy: ${brief.name}`, [brief.strategy]),
    ...formatBlock("Rules", formatRuleLines(brief)),
    ...formatBlock("The owner's guidance, which outranks the strategy", guidance),
    ...formatBlock(`Portfolio on ${brief.date}`, formatPortfolioLines(brief)),
    ...formatBlock(
      "Why you hold them",
      detail.thesisChars > 0 ? formatThesisLines(brief.theses, detail.thesisChars) : [],
    ),
    ...formatBlock(`Your own notes, from ${brief.agentNotes?.date}`, brief.agentNotes ? [brief.agentNotes.text] : []),
    ...formatBlock(
      "Watchlist",
      brief.tickers.filter(({ ticker }) => !heldTickers.has(ticker)).map(describeWatchlistTicker),
    ),
    ...formatBlock("Trade history", formatHistoryLines(brief.trades, detail.trades)),
    ...formatBlock("What became of recent proposals", feedback),
    ...formatBlock(
      "Missing from this brief",
      missing.map((missingItem) => `- ${missingItem}`),
    ),
  ].join("\n\n");
}

function listMissingPrices({ tickers }: Brief): string[] {
  const unpricedTickers = tickers.filter(({ quote }) => !quote.value || quote.value.stale);
  return [...Map.groupBy(unpricedTickers, ({ quote }) => quote.missing ?? `none since ${quote.value?.date}`)].map(
    ([cause, affectedTickers]) =>
      `price (${toSingleLine(affectedTickers.map(({ ticker }) => ticker).join(", "), 200)}): ${toSingleLine(cause, 200)}`,
  );
}

function describeHeldRecords({ tickers }: Brief): string[] {
  return tickers.flatMap(({ ticker, heldIssues }) => {
    const latestIssue = heldIssues.at(-1);
    const otherRecordsNote =
      heldIssues.length > 1 ? `, with ${formatCount(heldIssues.length - 1, "other record")}` : "";
    return latestIssue
      ? [
          `${ticker}: its ${latestIssue.subject} of ${latestIssue.date} is held for review${otherRecordsNote}. ${latestIssue.problem}`,
        ]
      : [];
  });
}

export function buildBriefEvidence(brief: Brief, sections: readonly BriefSection[]): BriefEvidence {
  const holdingFacts = brief.valuation.holdings.flatMap((holding) => {
    const {
      ticker,
      quantity,
      value: amount,
      averageCost,
      gainFraction: gain,
      stopLossPrice: stop,
      takeProfitPrice: target,
    } = holding;
    return listFacts(ticker, {
      quantity,
      amount,
      averageCost,
      gain,
      stop,
      target,
      weight: computeWeight(amount, brief.valuation),
    });
  });
  const marketTexts = sections.filter(({ id }) => id !== "record").map(({ text }) => text);
  return {
    facts: [...listMarketFacts(brief), ...holdingFacts],
    text: [brief.strategy, ...formatRuleLines(brief), ...formatPortfolioLines(brief), ...marketTexts].join("\n"),
  };
}

/**
 * Renders `brief` at the highest detail level that fits `contextTokens`, the smallest context window among the roles.
 */
export function buildBriefing(
  brief: Brief,
  contextTokens: number,
): { briefing: Briefing<PortfolioFacts>; missing: string[] } {
  const recordSections = formatBlock("Your record", formatReflectionLines(brief.reflection, brief.rules.currency)).map(
    (text) => ({
      id: "record",
      text,
    }),
  );
  let requiredTokens = 0;
  for (let reductionCount = 0, droppedCount = 0; ; reductionCount++) {
    const detail = DETAIL_LEVELS[Math.min(reductionCount, DETAIL_LEVELS.length - 1)] as (typeof DETAIL_LEVELS)[number];
    const market = buildMarketSections(brief, detail.items);
    const allSections = [...recordSections, ...market.sections];
    if (reductionCount >= DETAIL_LEVELS.length && ++droppedCount > allSections.length) break;
    const sections = allSections.slice(0, allSections.length - droppedCount);
    const droppedSections = allSections.slice(allSections.length - droppedCount);
    const droppedNotes =
      droppedSections.length > 0
        ? [`${droppedSections.map(({ id }) => id).join(", ")}: no room in the context window`]
        : [];
    const missing = [
      ...(brief.upkeepProblem ? [`upkeep: ${brief.upkeepProblem}`] : []),
      ...listMissingPrices(brief),
      ...describeHeldRecords(brief),
      ...market.missing,
      ...droppedNotes,
      ...(detail.thesisChars < Infinity && brief.theses.size > 0
        ? ["the holdings' whole theses: no room in the context window"]
        : []),
    ];
    const core = formatCoreText(brief, detail, missing);
    requiredTokens =
      estimateTokens([core, ...sections.map(({ text }) => text)].join("\n\n"), "bound") / BRIEF_CONTEXT_FRACTION;
    if (requiredTokens <= contextTokens)
      return { briefing: { question: "trades", core, sections, facts: extractPortfolioFacts(brief) }, missing };
  }
  throw new DomainError(
    "invalid",
    `The strategy, holdings and rules alone need a context window of ${requiredTokens} tokens, and the model has ` +
      `${contextTokens}. Raise context_tokens if the model allows it, or shorten the strategy or the watchlist.`,
  );
}
