// Converts a listing's returns to the benchmark's currency.
import { addDays, type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { countThrough, computePayoutFactor, computeSplitRatio, type Bar, type Series } from "../market/series.ts";
import { GAP_DAYS } from "./grid.ts";
import type { ExchangeRate } from "./inputs.ts";

export type GetRate = (date: IsoDate) => ExchangeRate;

/**
 * `scale` converts from a minor currency unit. `isInverse` is true if `pairBars` is quoted in the opposite direction.
 */
export function createRateLookup(pairBars: readonly Bar[], scale: number, isInverse: boolean): GetRate {
  const toRate = (value: number): number => scale * (isInverse ? 1 / value : value);
  return (date) => {
    const bar = pairBars[countThrough(pairBars, date) - 1];
    if (!bar) return [null, null];
    const close = toRate(bar.close);
    if (bar.date === date) return [toRate(bar.open ?? bar.close), close];
    return [bar.date >= addDays(date, -GAP_DAYS) ? close : null, close];
  };
}

/** Reinvests the dividends that are paid in `currency`, unless the source's adjusted close has already done so. */
export function reinvestForeignDividends(series: Series, currency: string, getRate: GetRate): Series {
  const bars = [...series.bars];
  for (const { date, amount } of series.dividends.filter((dividend) => dividend.currency === currency)) {
    const index = countThrough(bars, addDays(date, -1));
    const previousBar = bars[index - 1];
    const bar = bars[index];
    if (!previousBar || bar?.payoutFactor !== 1) continue;
    const [, rate] = getRate(date);
    if (rate === null)
      throw new DomainError(
        "invalid",
        `${series.ticker} pays a dividend in ${currency} on ${date}, and that day has no exchange rate.`,
      );
    const previousClose = previousBar.close / computeSplitRatio(series.splits, previousBar.date, bar.date);
    bars[index] = { ...bar, payoutFactor: computePayoutFactor(previousClose, amount * rate) };
  }
  return { ...series, bars };
}
