// The `Market` interface, which imported and live prices both implement.
import { MINUTE_MS, type IsoDate } from "../core/dates.ts";
import type { Price } from "../core/money.ts";
import type { CompanyFacts, Filing, Headline } from "./research.ts";
import type { Series, Split } from "./series.ts";

/** A value, or the reason for its absence in `missing`. `failed` marks a source error, so a retry may succeed. */
export type LookupResult<Value> =
  { value: Value; missing?: never } | { value?: never; missing: string; failed?: boolean };

/** The delay after the open within which a source is expected to report a split that takes effect that day. */
export const SPLITS_KNOWN_AFTER_MS = 30 * MINUTE_MS;

export interface Quote {
  ticker: string;
  price: Price;
  currency: string;
  /** The exchange rate from `currency` to the portfolio's currency. Set only if they differ. */
  rate?: string;
  /** The time zone of the ticker's exchange. */
  timeZone: string;
  /** Long name first. Empty where the source has no names. */
  names: string[];
  /** The trading day and instant of the last trade. */
  date: IsoDate;
  at: string;
  open: Price | null;
  previousClose: Price | null;
  /** True if the quote is too old to trade on: the ticker is halted or delisted, or its imported series ends early. */
  stale: boolean;
  /** Trading is halted, so `price` is a valid last price at which nothing can fill. */
  isHalted?: boolean;
  /** Why the latest price failed validation. Nothing trades at this quote. */
  validationProblem?: string;
}

export interface SearchHit {
  ticker: string;
  names: string[];
}

/** How a market executes orders. The account logic depends on this, and never on the kind of source. */
export interface FillPolicy {
  /** An order fills immediately at the market date's close. Otherwise it fills in a session, or at the next open. */
  tradesAtClose: boolean;
  /** Prices change only by an import, so a retry returns no newer price, and the market date's bar is complete. */
  hasFixedPrices: boolean;
}

export const LIVE_FILL_POLICY: FillPolicy = { tradesAtClose: false, hasFixedPrices: false };
export const REPLAY_FILL_POLICY: FillPolicy = { tradesAtClose: true, hasFixedPrices: true };

export interface MarketTime {
  now: Date;
  date: IsoDate;
  fillPolicy: FillPolicy;
}

export type ByTicker<Value> = (ticker: string) => LookupResult<Value>;

/**
 * A source of prices and research data. Lookups are batched by ticker, and return a source error instead of throwing
 * it.
 */
export interface Market {
  readonly source: "yahoo" | "files";
  getTime(): Promise<MarketTime>;
  getQuotes(tickers: readonly string[], options?: { fresh: boolean }): Promise<ByTicker<Quote>>;
  /** Returns the bars of completed days, from `from` to the market date. */
  getHistory(this: void, tickers: readonly string[], from: IsoDate): Promise<ByTicker<Series>>;
  /** Splits after `since`, up to the market's date, today's included. */
  getSplits(this: void, tickers: readonly string[], since: IsoDate): Promise<ByTicker<Split[]>>;
  searchListings(name: string): Promise<LookupResult<SearchHit[]>>;
  getCompanyFacts(tickers: readonly string[]): Promise<ByTicker<CompanyFacts>>;
  getFilings(tickers: readonly string[]): Promise<ByTicker<Filing[]>>;
  getHeadlines(tickers: readonly string[]): Promise<ByTicker<Headline[]>>;
  /** The indices and yields named in `MACRO_SERIES`. */
  getMacroReadings(): Promise<ByTicker<MacroReading>>;
}

export interface MacroReading {
  date: IsoDate;
  level: number;
  previousLevel: number | null;
}

/** Yahoo has no 2-year yield index (^IRX is the 13-week bill), so this is a FRED series id. */
export const TWO_YEAR_YIELD = "DGS2";

export const MACRO_SERIES = [
  { ticker: "^GSPC", label: "S&P 500", kind: "index" },
  { ticker: "^IXIC", label: "NASDAQ", kind: "index" },
  { ticker: "^DJI", label: "Dow", kind: "index" },
  { ticker: "^VIX", label: "VIX", kind: "level" },
  { ticker: TWO_YEAR_YIELD, label: "2-year Treasury yield", kind: "yield" },
  { ticker: "^TNX", label: "10-year Treasury yield", kind: "yield" },
] as const;

export function mapLookupResult<From, To>(
  result: LookupResult<From>,
  convert: (value: From) => LookupResult<To>,
): LookupResult<To> {
  return result.missing === undefined ? convert(result.value) : result;
}

export function toMacroReading(quote: Quote): LookupResult<MacroReading> {
  if (quote.stale) return { missing: `no reading since ${quote.date}` };
  const previousLevel = quote.previousClose === null ? null : Number(quote.previousClose);
  return { value: { date: quote.date, level: Number(quote.price), previousLevel } };
}

/**
 * Loads the splits after the earliest `since` of `items`. An item whose `since` is `today` or later is not looked up.
 */
export async function loadSplits(
  market: Market,
  today: IsoDate,
  items: readonly { ticker: string; since: IsoDate }[],
): Promise<ByTicker<Split[]>> {
  const pastItems = items.filter(({ since }) => since < today);
  const [earliestDate] = pastItems.map(({ since }) => since).sort();
  const tickers = new Set(pastItems.map(({ ticker }) => ticker));
  const splitsByTicker = earliestDate === undefined ? undefined : await market.getSplits([...tickers], earliestDate);
  return (ticker) => (splitsByTicker && tickers.has(ticker) ? splitsByTicker(ticker) : { value: [] });
}
