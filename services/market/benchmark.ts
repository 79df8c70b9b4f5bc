// Loads the benchmark's total-return level on given dates.
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import type { Market, LookupResult } from "../../domain/market/market.ts";
import { adjustBarsForSplits, countThrough } from "../../domain/market/series.ts";

const LOOKBACK_DAYS = 7;

/**
 * Returns the value of one share of `ticker` on each of `dates`, with dividends reinvested, or null if there is no
 * price.
 */
export async function loadBenchmarkLevels(
  market: Market,
  ticker: string,
  dates: readonly IsoDate[],
): Promise<LookupResult<(number | null)[]>> {
  const [first = "", last = ""] = [dates[0], dates.at(-1)];
  const [history, quotes] = await Promise.all([
    market.getHistory([ticker], addDays(first, -LOOKBACK_DAYS)),
    market.getQuotes([ticker]),
  ]);
  const { value: series, missing } = history(ticker);
  if (!series) return { missing };
  const closes = adjustBarsForSplits(last, series.bars, series.splits);
  const quote = quotes(ticker).value;
  const liveBars =
    quote && quote.date > (closes.at(-1)?.date ?? "")
      ? [{ date: quote.date, close: Number(quote.price), payoutFactor: 1 }]
      : [];
  let shares = 1;
  const levels = [...closes, ...liveBars].map(({ date, close, payoutFactor }) => ({
    date,
    level: close * (shares *= payoutFactor),
  }));
  return {
    value: dates.map((date) => {
      const latestLevel = levels[countThrough(levels, date) - 1];
      return latestLevel && (latestLevel.date === date || latestLevel.date >= addDays(date, -LOOKBACK_DAYS))
        ? latestLevel.level
        : null;
    }),
  };
}
