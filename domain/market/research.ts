// The types of the company data that a brief or a research tool shows.
import type { IsoDate } from "../core/dates.ts";

export interface Earnings {
  /** Two dates if the announcement date is still an estimate. */
  dates: IsoDate[];
  epsEstimate: number | null;
  revenueEstimate: number | null;
  /** The currency of both estimates: the company's reporting currency, which can differ from the listing's. */
  currency?: string | null;
}

export interface InsiderTrade {
  date: IsoDate;
  name: string;
  role: string;
  shares: number;
  value: number | null;
  kind: "buy" | "sell" | "gift" | "award" | "exercise" | "other";
}

interface AnalystRatings {
  strongBuy: number;
  buy: number;
  hold: number;
  sell: number;
  strongSell: number;
}

interface ShortInterest {
  shareOfFloat: number;
  daysToCover: number | null;
}

export interface Filing {
  date: IsoDate;
  form: string;
  about: string;
}

export interface Headline {
  date: IsoDate;
  title: string;
  publisher: string;
}

/** A field that the source did not return is null. For a fund, all of them are null. */
export interface CompanyFacts {
  isCompany: boolean;
  earnings: Earnings | null;
  insiderTrades: InsiderTrade[] | null;
  ratings: AnalystRatings | null;
  shortInterest: ShortInterest | null;
  filings: Filing[] | null;
}

interface EarningsResult {
  periodEnd: IsoDate;
  /** As analysts define it, which often excludes one-off items. */
  epsActual: number;
  epsEstimate: number | null;
  epsSurprise: number | null;
}

export interface EarningsForecast {
  span: "quarter" | "year";
  periodEnd: IsoDate;
  epsEstimate: number | null;
  revenueEstimate: number | null;
  /** The EPS consensus on earlier days, most recent first. */
  earlierEstimates: { daysAgo: number; epsEstimate: number }[];
  /** The number of analysts who changed their EPS estimate in the last 30 days. */
  revisions: { up: number; down: number } | null;
}

/** Today's consensus on a company. A field that the source did not return is null. */
export interface EarningsOutlook extends Pick<CompanyFacts, "isCompany" | "earnings" | "ratings"> {
  /** Latest quarter first. */
  results: EarningsResult[] | null;
  forecasts: EarningsForecast[] | null;
  /** `monthlyChange` is that of the number of shares sold short, as a fraction. */
  shortInterest: (ShortInterest & { date: IsoDate | null; monthlyChange: number | null }) | null;
}

/** Yahoo's predefined screens of stocks. */
export const STOCK_LISTS = [
  "day_gainers",
  "day_losers",
  "most_actives",
  "most_shorted_stocks",
  "small_cap_gainers",
  "aggressive_small_caps",
  "growth_technology_stocks",
  "undervalued_growth_stocks",
  "undervalued_large_caps",
] as const;
export type StockList = (typeof STOCK_LISTS)[number];

export interface ListedStock {
  ticker: string;
  name: string;
  /** The New York date of the last trade. */
  date: IsoDate;
  price: number;
  change: number | null;
  marketCap: number | null;
  /** The day's volume divided by the three-month average. */
  relativeVolume: number | null;
}

const EVENT_ITEM_NAMES: Record<string, string> = {
  "1.01": "material agreement",
  "1.02": "agreement ended",
  "1.03": "bankruptcy",
  "1.05": "cybersecurity incident",
  "2.01": "acquisition or disposal",
  "2.02": "results",
  "2.03": "new debt",
  "2.05": "restructuring",
  "2.06": "impairment",
  "3.01": "delisting notice",
  "3.02": "unregistered share sale",
  "4.01": "change of auditor",
  "4.02": "statements unreliable",
  "5.01": "change of control",
  "5.02": "officers or directors",
  "5.03": "bylaws",
  "5.07": "shareholder vote",
  "7.01": "Regulation FD",
  "8.01": "other events",
};

/** Names the topics of an 8-K. `items` is its item numbers, separated by commas. */
export function describeEventItems(items: string): string {
  return items
    .split(",")
    .flatMap((item) => (Object.hasOwn(EVENT_ITEM_NAMES, item) ? EVENT_ITEM_NAMES[item] : []))
    .join(", ");
}

export function isReportForm(form: string): boolean {
  return /^(8-K|10-Q|10-K)(\/A)?$/.test(form);
}
