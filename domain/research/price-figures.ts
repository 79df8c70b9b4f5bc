// Computes the price metrics of a ticker from its bars.
import { addDays, type IsoDate } from "../core/dates.ts";
import { adjustBarsForSplits, computeSplitRatio, type Series } from "../market/series.ts";
import { computeTechnicals, type Technicals } from "../market/technicals.ts";
import type { PRICE_METRICS } from "./metrics.ts";

/** A figure is null if the history is too short for it. */
export type PriceFigures = Record<keyof typeof PRICE_METRICS, number | null>;

/** Sums the dividends of the last 52 weeks, per share of `date`. */
function sumDividends({ dividends, splits }: Series, date: IsoDate): number {
  const yearAgo = addDays(date, -364);
  let total = 0;
  for (const dividend of dividends) {
    if (dividend.date > yearAgo && dividend.date <= date)
      total += dividend.amount / computeSplitRatio(splits, dividend.date, date);
  }
  return total;
}

/** Returns undefined if `series` has no bars. It needs `TECHNICALS_HISTORY_DAYS` of them for every figure. */
export function computePriceFigures(
  series: Series,
  date: IsoDate,
): { technicals: Technicals; figures: PriceFigures } | undefined {
  const bars = adjustBarsForSplits(date, series.bars, series.splits);
  const technicals = computeTechnicals(bars);
  if (!technicals) return undefined;
  const { close, range, date: _date, forecast: _forecast, ...indicators } = technicals;
  const previousClose = bars.at(-2)?.close;
  const dividends = sumDividends(series, date);
  const figures = {
    price: close,
    change1: previousClose ? close / previousClose - 1 : null,
    high52Weeks: range.since === null ? range.high : null,
    low52Weeks: range.since === null ? range.low : null,
    // A file may omit dividends, so their absence is not a yield of zero. Less than a year of them would understate it.
    dividendYield: range.since === null && dividends > 0 && close > 0 ? dividends / close : null,
    ...indicators,
  };
  return { technicals, figures };
}
