// Computes everything that a screen can filter on for one company, from data that was known on a date.
import { addDays, type IsoDate } from "../core/dates.ts";
import { mapLookupResult, type LookupResult } from "../market/market.ts";
import type { Series } from "../market/series.ts";
import { TECHNICALS_HISTORY_DAYS } from "../market/technicals.ts";
import type { FilerFacts } from "./filer-facts.ts";
import { computeFundamentals, type Fundamentals } from "./fundamentals.ts";
import { computePriceFigures, type PriceFigures } from "./price-figures.ts";
import { adjustReportedFigures, readReportedFigures, type ReportedFigures } from "./reported-figures.ts";
import { findClose } from "./valuation.ts";

export interface YahooStatements {
  fetchedOn: IsoDate;
  /** Null if Yahoo has none. */
  figures: ReportedFigures | null;
}

export interface CompanyFigures {
  ticker: string;
  fundamentals: LookupResult<Fundamentals>;
  /** `date` is that of the last close. */
  prices: LookupResult<{ date: IsoDate; currency: string; figures: PriceFigures }>;
}

interface CompanyData {
  series: Series | undefined;
  filers: readonly FilerFacts[];
  /** Used only if `filers` gives no current figures. */
  yahoo?: YahooStatements | undefined;
}

/** No reason for a missing result depends on whether later data is stored. */
export function computeCompanyFigures(
  ticker: string,
  date: IsoDate,
  { series, filers, yahoo }: CompanyData,
): CompanyFigures {
  const noPrice = { missing: `it has no price on ${date}` };
  const history: LookupResult<Series> = series ? { value: series } : noPrice;
  const splits = series?.splits ?? [];
  const reported = readReportedFigures(filers, splits, date);
  let fundamentals: LookupResult<Fundamentals> = reported
    ? computeFundamentals(ticker, date, reported, history)
    : { missing: `no recent 10-K or 10-Q figures are stored as of ${date}` };
  if (!fundamentals.value && yahoo) {
    fundamentals = yahoo.figures
      ? computeFundamentals(ticker, date, adjustReportedFigures(yahoo.figures, splits, yahoo.fetchedOn, date), history)
      : { missing: "Yahoo has no statements for it" };
  }
  const firstDate = addDays(date, -TECHNICALS_HISTORY_DAYS);
  const prices = mapLookupResult(history, (value) =>
    mapLookupResult(findClose(value, date), (close): CompanyFigures["prices"] => {
      const computed = computePriceFigures({ ...value, bars: value.bars.filter((bar) => bar.date >= firstDate) }, date);
      return computed ? { value: { date: close.date, currency: close.currency, figures: computed.figures } } : noPrice;
    }),
  );
  return { ticker, fundamentals, prices };
}
