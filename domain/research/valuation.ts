// Computes the valuation metrics from a company's figures and its last close.
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { getConversion, getMajorCurrency, USD } from "../market/currency.ts";
import { mapLookupResult, type LookupResult } from "../market/market.ts";
import { computeSplitRatio, countThrough, type Series } from "../market/series.ts";
import type { Fact } from "./fact.ts";
import type { FundamentalMetric, VALUATION_METRICS } from "./metrics.ts";
import { findLatestFiling, type SourcedValue } from "./periods.ts";
import type { ReportedFigures } from "./reported-figures.ts";
import { isShareSplit } from "./share-splits.ts";

/** A value with its period and its filing. */
export type Figure = Omit<Fact, "ticker" | "metric"> & { date: IsoDate };

type ValuationMetric = keyof typeof VALUATION_METRICS;
export type StatementFigures = Record<Exclude<FundamentalMetric, ValuationMetric>, Figure | null>;

/** A close in the listing's currency, per share of the date for which it was requested. */
export interface Close {
  value: number;
  date: IsoDate;
  currency: string;
}

/** A public float is part of the market cap, so one that exceeds it by a factor in this range reveals a split. */
const FLOAT_EXCESS_FACTOR = { min: 1.4, max: 100 };
/** EPS above this multiple of the price belongs to another share class, as with Berkshire's A and B shares. */
const MAX_EPS_TO_PRICE = 10;
const MAX_CLOSE_AGE_DAYS = 7;

/** Returns the close of `day` per share of `date`, or why there is none within `MAX_CLOSE_AGE_DAYS`. */
export function findClose({ bars, splits, currency }: Series, day: IsoDate, date = day): LookupResult<Close> {
  const bar = bars[countThrough(bars, day) - 1];
  if (!bar) return { missing: `it has no price on ${day}` };
  if (countDaysBetween(bar.date, day) > MAX_CLOSE_AGE_DAYS) return { missing: `it has no price since ${bar.date}` };
  return { value: { value: bar.close / computeSplitRatio(splits, bar.date, date), date: bar.date, currency } };
}

/** Returns null unless both operands exist and `denominator` is positive. */
export function divideValues(
  numerator: SourcedValue | null | undefined,
  denominator: SourcedValue | null | undefined,
): SourcedValue | null {
  if (!numerator || !denominator || denominator.value <= 0) return null;
  return { value: numerator.value / denominator.value, filing: findLatestFiling([numerator, denominator]) };
}

function hasUnrecordedSplit(series: Series, { publicFloat, shares }: ReportedFigures, date: IsoDate): boolean {
  const shareSplits = series.splits.filter(isShareSplit);
  const close = publicFloat && findClose({ ...series, splits: shareSplits }, publicFloat.date, date).value;
  if (!publicFloat || !close || !shares || close.currency !== USD) return false;
  const factor = publicFloat.value / (close.value * shares.value);
  return factor > FLOAT_EXCESS_FACTOR.min && factor < FLOAT_EXCESS_FACTOR.max;
}

/** Returns the last close in the currency of `reported`, or why it cannot be compared with the figures. */
export function findComparableClose(
  series: Series,
  reported: ReportedFigures,
  eps: Figure | null,
  date: IsoDate,
): LookupResult<Close> {
  const { currency } = reported;
  return mapLookupResult(findClose(series, date), (close): LookupResult<Close> => {
    if (getMajorCurrency(close.currency) !== currency)
      return { missing: `its price is in ${close.currency} and its figures are in ${currency}` };
    const value = close.value * Number(getConversion(close.currency, currency).scale);
    if (value <= 0) return { missing: "its price is not positive" };
    if (eps && eps.value > MAX_EPS_TO_PRICE * value)
      return { missing: "its per-share figures appear to be those of another share class" };
    if (hasUnrecordedSplit(series, reported, date))
      return { missing: "its prices appear to be adjusted for a split that they do not list" };
    return { value: { value, date: close.date, currency } };
  });
}

/** Every figure is null if `close` is undefined. */
export function computeValuation(
  { sharesOutstanding: shares, debt, cash, ...figures }: StatementFigures,
  close: Close | undefined,
): Record<ValuationMetric, Figure | null> {
  const toFigure = (value: SourcedValue | null | undefined): Figure | null =>
    close && value ? { ...value, date: close.date } : null;
  const marketCap = close && shares && { value: Math.round(close.value * shares.value), filing: shares.filing };
  return {
    marketCap: toFigure(marketCap),
    enterpriseValue: toFigure(
      marketCap &&
        debt &&
        cash && { value: marketCap.value + debt.value - cash.value, filing: findLatestFiling([debt, cash]) },
    ),
    priceToEarnings: toFigure(divideValues(close, figures.epsDiluted)),
    priceToSales: toFigure(divideValues(marketCap, figures.revenue)),
    priceToBook: toFigure(divideValues(marketCap, figures.equity)),
    freeCashFlowYield: toFigure(divideValues(figures.freeCashFlow, marketCap)),
  };
}
