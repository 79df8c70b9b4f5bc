// The research tools on prices, news and the economy.
import { describeMacroReading } from "../../agents/market/macro.ts";
import { describeFacts } from "../../agents/research/fact-text.ts";
import type { MARKET_TOOLS } from "../../agents/research/market-tools.ts";
import { searchImportedListings } from "../../db/market/names.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { MACRO_SERIES, type LookupResult } from "../../domain/market/market.ts";
import { adjustBarsForSplits, type Bar } from "../../domain/market/series.ts";
import { TECHNICALS_HISTORY_DAYS } from "../../domain/market/technicals.ts";
import { listFacts, type Fact } from "../../domain/research/fact.ts";
import { formatLevel } from "../../domain/research/format.ts";
import { computePriceFigures } from "../../domain/research/price-figures.ts";
import type { ResearchContext } from "./context.ts";
import type { ToolHandlers } from "./tool.ts";

const MAX_LISTED_CLOSES = 24;
const MAX_HEADLINES = 12;
const NEWS_DAYS = 30;

/** For a past date the message is the same whether or not the ticker has later prices, which would reveal a listing. */
function createNoPriceError(
  ticker: string,
  lookup: LookupResult<unknown>,
  { isLive, date }: ResearchContext,
): DomainError {
  const hasCause = lookup.missing !== undefined && (isLive || lookup.failed);
  return new DomainError(
    "failed" in lookup ? "unavailable" : "not-found",
    hasCause ? `No price for ${ticker}: ${lookup.missing}.` : `No price for ${ticker} by ${date}.`,
  );
}

/** Selects evenly spaced bars, which end with the last one. */
function sampleBars(bars: readonly Bar[]): Bar[] {
  const stride = Math.ceil(bars.length / MAX_LISTED_CLOSES);
  return bars.filter((_, index) => (bars.length - 1 - index) % stride === 0);
}

function describeHeadline(date: IsoDate, { title, publisher }: { title: string; publisher: string }): string {
  return `${date} "${toSingleLine(title, 200)}"${publisher && ` (${toSingleLine(publisher, 40)})`}`;
}

export const MARKET_TOOL_HANDLERS: ToolHandlers<typeof MARKET_TOOLS> = {
  get_quote: {
    async run({ ticker }, context) {
      const lookup = (await context.market.getQuotes([ticker]))(ticker);
      if (!lookup.value) throw createNoPriceError(ticker, lookup, context);
      const { price, currency, date, names, previousClose, stale, isHalted, validationProblem } = lookup.value;
      const facts: Fact[] = [{ ticker, metric: "price", value: Number(price), date }];
      const remarks = [
        stale && "This price is too old to trade on.",
        isHalted && "Trading is halted.",
        validationProblem !== undefined && `It cannot be traded: ${validationProblem}.`,
      ].filter((remark) => remark !== false && remark !== undefined);
      const name = names[0] === undefined ? "" : ` (${toSingleLine(names[0], 60)})`;
      const previousText = previousClose === null ? "" : `, previous close ${previousClose}`;
      return {
        text: [`${ticker}${name}: price ${price} ${currency} on ${date}${previousText}.`, ...remarks].join(" "),
        facts,
      };
    },
  },

  get_price_history: {
    async run({ ticker, days }, context) {
      const { market, date } = context;
      const lookup = (await market.getHistory([ticker], addDays(date, -Math.max(days, TECHNICALS_HISTORY_DAYS))))(
        ticker,
      );
      const computed = lookup.value && computePriceFigures(lookup.value, date);
      if (!lookup.value || !computed) throw createNoPriceError(ticker, lookup, context);
      const { bars, splits, currency } = lookup.value;
      const from = addDays(date, -days);
      const closes = sampleBars(adjustBarsForSplits(date, bars, splits).filter((bar) => bar.date >= from));
      const figures = listFacts(ticker, computed.figures, computed.technicals.date);
      const recentSplits = splits.filter((split) => split.date >= from && split.date <= date);
      const lines = [
        `${ticker} in ${currency}, at the close of ${computed.technicals.date}: ${describeFacts(figures)}.`,
        `Closes: ${closes.map((bar) => `${bar.date} ${formatLevel(bar.close)}`).join(", ") || "none in this period"}.`,
        ...recentSplits.map((split) => `Split on ${split.date}: ${split.ratio} new shares for each old one.`),
      ];
      return { text: lines.join("\n"), facts: figures };
    },
  },

  get_news: {
    async run({ ticker }, { market, view, date, isLive }) {
      const from = addDays(date, -NEWS_DAYS);
      const [imported, live] = await Promise.all([
        view.loadNews(ticker, from),
        isLive ? market.getHeadlines([ticker]) : undefined,
      ]);
      const { value: headlines = [], missing } = live?.(ticker) ?? {};
      const lines = [
        ...headlines.map((headline) => describeHeadline(headline.date, headline)),
        ...imported.toReversed().map((article) => describeHeadline(article.at.slice(0, 10), article)),
      ];
      if (lines.length === 0 && missing !== undefined) throw new DomainError("unavailable", `${missing}.`);
      if (lines.length === 0 && !isLive)
        throw new DomainError(
          "not-found",
          `No headlines on ${ticker} since ${from} were imported, so its news is unknown.`,
        );
      return {
        text: [...new Set(lines)].slice(0, MAX_HEADLINES).join("\n") || `There are no recent headlines on ${ticker}.`,
      };
    },
  },

  get_macro: {
    async run(_input, { market, date, isLive }) {
      const readings = await market.getMacroReadings();
      const lines = MACRO_SERIES.map(({ ticker, label, kind }) => {
        const { value, missing } = readings(ticker);
        return `${label}: ${value ? describeMacroReading(kind, value, date) : isLive ? `unknown (${missing})` : "unknown"}`;
      });
      if (MACRO_SERIES.every(({ ticker }) => !readings(ticker).value))
        throw new DomainError(isLive ? "unavailable" : "not-found", lines.join("; "));
      return { text: lines.join("\n") };
    },
  },

  search_companies: {
    isAvailable: ({ isLive, market }) => isLive || market.source === "files",
    async run({ query }, { db, market, date, isLive }) {
      const lookup = isLive
        ? await market.searchListings(query)
        : { value: await searchImportedListings(db, toSingleLine(query, 100), date) };
      if (!lookup.value) throw new DomainError("unavailable", `${lookup.missing}.`);
      const lines = lookup.value.map(({ ticker, names }) => toSingleLine(`${ticker} ${names[0] ?? ""}`, 100));
      return {
        text:
          lines.join("\n") ||
          (isLive
            ? "No listing matches."
            : "No imported listing matches. A price file often has no company name, so try the ticker."),
      };
    },
  },
};
