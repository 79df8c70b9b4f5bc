// The data that a portfolio's brief is rendered from.
import type { IsoDate } from "../core/dates.ts";
import { toCash, sumDecimals, type Cash } from "../core/money.ts";
import type { ByTicker, MacroReading, LookupResult, Quote } from "../market/market.ts";
import type { CompanyFacts, Filing, Headline } from "../market/research.ts";
import type { PriceIssue } from "../market/series.ts";
import type { Technicals } from "../market/technicals.ts";
import type { Fundamentals } from "../research/fundamentals.ts";
import type { PriceFigures } from "../research/price-figures.ts";
import type { Guidance } from "./guidance.ts";
import type { Trade, Entry, Lot } from "./ledger.ts";
import type { Order } from "./orders.ts";
import type { TradingRules } from "./proposal.ts";
import type { Reflection } from "./reflection.ts";
import type { Valuation } from "./valuation.ts";

export interface TickerBrief {
  ticker: string;
  quote: LookupResult<Quote>;
  technicals: LookupResult<Technicals>;
  /** Null if the ticker has no bars. */
  priceFigures: PriceFigures | null;
  /** Records that failed validation, and are left out of the figures. */
  heldIssues: PriceIssue[];
  /** Null for what has no statements: an index, a coin or a fund. */
  fundamentals: LookupResult<Fundamentals> | null;
  company: LookupResult<CompanyFacts>;
  filings: LookupResult<Filing[]>;
  headlines: LookupResult<Headline[]>;
}

/** The market data on a list of tickers. */
export interface MarketBrief {
  date: IsoDate;
  tickers: TickerBrief[];
  /** The latest 10-K brief on a ticker, in one line. */
  annualReports: Map<string, string>;
  macro: ByTicker<MacroReading>;
}

/** The returns of the portfolio and of the benchmark since `from`. */
export interface BenchmarkComparison {
  from: IsoDate;
  returnFraction: number;
  benchmarkTicker: string;
  benchmarkReturn: LookupResult<number>;
}

/** All data that a persona receives for one run. `tickers` lists the holdings, then the watchlist. */
export interface Brief extends MarketBrief {
  name: string;
  strategy: string;
  rules: TradingRules;
  startingAmount: Cash;
  valuation: Valuation;
  /** Why end-of-day processing is not up to date, or null. */
  upkeepProblem: string | null;
  /** Cash minus the amount that open orders reserve. */
  spendable: Cash;
  openOrders: Order[];
  /** Oldest first. */
  trades: Trade[];
  reflection: Reflection;
  /** Rejections, edits and unfilled orders, newest first. */
  feedback: { date: IsoDate; text: string }[];
  runGuidance: string | null;
  standingGuidance: Guidance[];
  universe: string | undefined;
  /** The buys of each holding's open lots, oldest first. */
  theses: Map<string, Trade[]>;
  /** The dividends received, by ticker. */
  dividends: Map<string, Cash>;
  /** Null until the portfolio has a closing value. */
  comparison: BenchmarkComparison | null;
  /** What the agent left for this run. */
  agentNotes: { date: IsoDate; text: string } | null;
}

/** Matches a buy to its lot by id, which survives a rename. An imported lot has no such buy, so its ticker is matched. */
export function listTheses(lots: readonly Lot[], trades: readonly Trade[]): Brief["theses"] {
  const tickerByLot = new Map(lots.map(({ id, ticker }) => [id, ticker]));
  const importedSince = new Map(
    lots
      .filter((lot) => lot.importedOn)
      .toReversed()
      .map((lot) => [lot.ticker, lot.boughtOn]),
  );
  const findHeldTicker = ({ lot, ticker, date, imported }: Trade): string | undefined =>
    imported
      ? importedSince.has(ticker) && date >= (importedSince.get(ticker) as IsoDate)
        ? ticker
        : undefined
      : tickerByLot.get(lot ?? "");
  const buys = trades.filter(
    (trade) => trade.kind === "BUY" && trade.reasoning !== "" && findHeldTicker(trade) !== undefined,
  );
  return Map.groupBy(buys, (trade) => findHeldTicker(trade) as string);
}

export function sumDividendsByTicker(entries: readonly Entry[]): Brief["dividends"] {
  const dividendsByTicker = Map.groupBy(
    entries.filter((entry) => entry.kind === "DIVIDEND"),
    ({ ticker }) => ticker,
  );
  return new Map(
    [...dividendsByTicker].map(([ticker, dividends]) => [
      ticker,
      toCash(sumDecimals(dividends.map(({ amount }) => amount))),
    ]),
  );
}
