// Fetches quotes, bars and listings from Yahoo.
import { z } from "zod";
import { addDays, toZonedDate, type IsoDate, toUtcDate } from "../../domain/core/dates.ts";
import { toPrice } from "../../domain/core/money.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { currencyCodeSchema } from "../../domain/market/currency.ts";
import type { Quote, SearchHit } from "../../domain/market/market.ts";
import {
  rebuildTradedPrices,
  compareDates,
  type Series,
  type VendorBar,
  sumDividendsByDate,
} from "../../domain/market/series.ts";
import { listPossibleCurrencies } from "../../domain/market/exchange-calendars.ts";
import { isUnknownSymbol, type CallYahoo } from "./client.ts";
import { timestampSchema, optionalNumberSchema } from "./wire.ts";

const SYMBOLS_PER_REQUEST = 50;

function listNames(...names: (string | null | undefined)[]): string[] {
  return [...new Set(names.flatMap((name) => (name ? [toSingleLine(name, 120)] : [])))];
}

const quoteSchema = z.object({
  symbol: z.string(),
  currency: z.string().nullish(),
  quoteType: z.string().nullish(),
  regularMarketVolume: optionalNumberSchema,
  exchangeTimezoneName: z.string(),
  regularMarketPrice: z.number(),
  regularMarketTime: timestampSchema,
  regularMarketOpen: optionalNumberSchema,
  regularMarketPreviousClose: optionalNumberSchema,
  longName: z.string().nullish(),
  shortName: z.string().nullish(),
  displayName: z.string().nullish(),
});

export type LiveQuote = Omit<Quote, "stale">;

function resolveCurrency(ticker: string, reported: string | null | undefined): string {
  return currencyCodeSchema.safeParse(reported).data ?? (listPossibleCurrencies(ticker)[0] as string);
}

function toLiveQuote(quote: z.infer<typeof quoteSchema>): LiveQuote {
  const { regularMarketOpen: open, regularMarketPreviousClose: previousClose, regularMarketTime: at } = quote;
  const isUntraded = quote.regularMarketVolume === 0 && quote.regularMarketPrice === previousClose;
  return {
    ticker: quote.symbol,
    price: toPrice(quote.regularMarketPrice),
    currency: resolveCurrency(quote.symbol, quote.currency),
    timeZone: quote.exchangeTimezoneName,
    names: listNames(quote.longName, quote.shortName, quote.displayName),
    date: toZonedDate(at, quote.exchangeTimezoneName),
    at: at.toISOString(),
    open: open ? toPrice(open) : null,
    previousClose: previousClose ? toPrice(previousClose) : null,
    // A mutual fund never has a volume.
    ...(isUntraded && (quote.quoteType === "EQUITY" || quote.quoteType === "ETF") && { isHalted: true }),
  };
}

/** Omits symbols that Yahoo does not know or has no price for. */
export async function fetchQuotes(callYahoo: CallYahoo, tickers: string[]): Promise<LiveQuote[]> {
  const batches = Object.values(Object.groupBy(tickers, (_, index) => Math.floor(index / SYMBOLS_PER_REQUEST)));
  const responses: unknown[][] = await Promise.all(
    batches.map((batch = []) => callYahoo((yahoo, options) => yahoo.quote(batch, {}, options))),
  );
  return responses.flat().flatMap((response): LiveQuote[] => {
    // A known symbol may have no price. A quote that has a price and fails validation means that the format has
    // changed.
    if ((response as { regularMarketPrice?: unknown }).regularMarketPrice === undefined) return [];
    return [toLiveQuote(quoteSchema.parse(response))];
  });
}

const nullableNumberSchema = z.number().nullish().default(null);

const chartSchema = z.object({
  meta: z.object({
    currency: z.string().nullish(),
    exchangeTimezoneName: z.string(),
    longName: z.string().nullish(),
    shortName: z.string().nullish(),
    regularMarketPrice: optionalNumberSchema,
    regularMarketTime: timestampSchema.optional().catch(undefined),
    currentTradingPeriod: z.object({ regular: z.object({ start: timestampSchema, end: timestampSchema }) }),
  }),
  quotes: z.array(
    z.object({
      date: timestampSchema,
      open: nullableNumberSchema,
      high: nullableNumberSchema,
      low: nullableNumberSchema,
      close: nullableNumberSchema,
      adjclose: nullableNumberSchema,
      volume: nullableNumberSchema,
    }),
  ),
  events: z
    .object({
      splits: z.array(z.object({ date: timestampSchema, numerator: z.number(), denominator: z.number() })).default([]),
      dividends: z.array(z.object({ date: timestampSchema, amount: z.number() })).default([]),
    })
    .default({ splits: [], dividends: [] }),
});

/** Returns undefined for an unknown symbol. */
async function fetchChart(
  callYahoo: CallYahoo,
  ticker: string,
  from: IsoDate,
  now: Date,
): Promise<z.infer<typeof chartSchema> | undefined> {
  try {
    // Start a day early: a date means midnight UTC, when some exchanges are already open.
    const range = { period1: addDays(from, -1), period2: now, interval: "1d", includePrePost: false } as const;
    return chartSchema.parse(
      await callYahoo((yahoo, options) => yahoo.chart(encodeURIComponent(ticker), range, options)),
    );
  } catch (error) {
    if (isUnknownSymbol(error)) return undefined;
    throw error;
  }
}

const CHART_QUOTE_DAYS = 10;

/** The current price, from the chart endpoint. Undefined for an unknown symbol, or one with no recent price. */
export async function fetchChartQuote(callYahoo: CallYahoo, ticker: string, now: Date): Promise<LiveQuote | undefined> {
  const chart = await fetchChart(callYahoo, ticker, addDays(toUtcDate(now), -CHART_QUOTE_DAYS), now);
  const rows = chart?.quotes.filter(({ close }) => close !== null) ?? [];
  const regularMarketPrice = chart?.meta.regularMarketPrice ?? rows.at(-1)?.close;
  const regularMarketTime = chart?.meta.regularMarketTime ?? rows.at(-1)?.date;
  if (!chart || !regularMarketPrice || !regularMarketTime) return undefined;
  const { meta } = chart;
  const getDate = (instant: Date): IsoDate => toZonedDate(instant, meta.exchangeTimezoneName);
  const date = getDate(regularMarketTime);
  return toLiveQuote({
    ...meta,
    symbol: ticker,
    regularMarketPrice,
    regularMarketTime,
    regularMarketVolume: null,
    regularMarketOpen: rows.find((row) => getDate(row.date) === date)?.open ?? null,
    regularMarketPreviousClose: rows.findLast((row) => getDate(row.date) < date)?.close ?? null,
  });
}

export interface Download {
  series: Series;
  latest: { date: IsoDate; price: number } | undefined;
}

/**
 * Always fetches up to now, because undoing Yahoo's adjustment needs every later split. Undefined for an unknown
 * symbol.
 */
export async function fetchSeries(
  callYahoo: CallYahoo,
  ticker: string,
  from: IsoDate,
  now: Date,
): Promise<Download | undefined> {
  const chart = await fetchChart(callYahoo, ticker, from, now);
  if (!chart) return undefined;
  const { meta, quotes, events } = chart;
  const toExchangeDate = (instant: Date): IsoDate => toZonedDate(instant, meta.exchangeTimezoneName);
  const { start, end } = meta.currentTradingPeriod.regular;
  const unfinishedDate = now < end ? toExchangeDate(start) : undefined;
  const bars = new Map<IsoDate, VendorBar>();
  const { regularMarketPrice: latestPrice, regularMarketTime: latestAt } = meta;
  const latest = latestPrice && latestAt ? { date: toExchangeDate(latestAt), price: latestPrice } : undefined;
  for (const { date: at, close: reported, adjclose, ...rest } of quotes) {
    const date = toExchangeDate(at);
    // Yahoo can leave a finished day's row null for hours, while `meta` has its close.
    const close = reported ?? (latest?.date === date && !bars.has(date) ? latest.price : null);
    if (close !== null && date !== unfinishedDate) bars.set(date, { ...rest, date, close, adjustedClose: adjclose });
  }
  const splits = events.splits
    .map(({ date, numerator, denominator }) => ({ date: toExchangeDate(date), ratio: numerator / denominator }))
    .filter(({ ratio }) => Number.isFinite(ratio) && ratio > 0);
  // A dividend is validated against the bar of its date, so today's dividend is deferred to the next download.
  const dividends = sumDividendsByDate(
    events.dividends
      .map(({ date, amount }) => ({ date: toExchangeDate(date), amount }))
      .filter(({ date, amount }) => amount !== 0 && date !== unfinishedDate),
  );
  const vendorRecords = {
    bars: [...bars.values()].sort(compareDates),
    splits: splits.sort(compareDates),
    dividends: dividends.sort(compareDates),
  };
  const name = listNames(meta.longName)[0] ?? null;
  const currency = resolveCurrency(ticker, meta.currency);
  return { series: { ticker, name, currency, ...rebuildTradedPrices(vendorRecords, "split-adjusted") }, latest };
}

const hitSchema = z.object({
  symbol: z.string(),
  quoteType: z.enum(["EQUITY", "ETF", "MUTUALFUND", "CRYPTOCURRENCY"]),
  longname: z.string().nullish(),
  shortname: z.string().nullish(),
});

export async function searchListings(callYahoo: CallYahoo, name: string): Promise<SearchHit[]> {
  const response: unknown = await callYahoo((yahoo, options) =>
    yahoo.search(name, { quotesCount: 8, newsCount: 0 }, options),
  );
  return z
    .object({ quotes: z.array(hitSchema.nullable().catch(null)) })
    .parse(response)
    .quotes.flatMap((hit) => (hit ? [{ ticker: hit.symbol, names: listNames(hit.longname, hit.shortname) }] : []));
}
