// Generates seeded synthetic price files for the demo, tests and benchmarks.
import { addDays, type IsoDate } from "../core/dates.ts";
import { createNormalSampler } from "../core/random.ts";
import { TRADING_DAYS_A_YEAR } from "../core/statistics.ts";
import { getNextTradingDay } from "./calendar.ts";

export interface SyntheticSeriesOptions {
  ticker: string;
  company: string;
  seed: number;
  from: IsoDate;
  to: IsoDate;
  firstPrice: number;
  /** `drift` and `volatility` are annual, as fractions. */
  drift: number;
  volatility: number;
}

/** Generates a CSV price file from a seeded random walk. */
export function generatePriceFile({
  ticker,
  company,
  seed,
  from,
  to,
  firstPrice,
  drift,
  volatility,
}: SyntheticSeriesOptions): string {
  const sampleNormal = createNormalSampler(seed);
  const dailyVolatility = volatility / Math.sqrt(TRADING_DAYS_A_YEAR);
  const rows = ["Date,Ticker,Company,Open,High,Low,Close,Volume,Split"];
  let close = firstPrice;
  for (let date = getNextTradingDay(addDays(from, -1)); date <= to; date = getNextTradingDay(date)) {
    const open = close * Math.exp(0.3 * dailyVolatility * sampleNormal());
    close = open * Math.exp(drift / TRADING_DAYS_A_YEAR + 0.95 * dailyVolatility * sampleNormal());
    const high = Math.max(open, close) * (1 + Math.abs(dailyVolatility * sampleNormal()) / 2);
    const low = Math.min(open, close) * (1 - Math.abs(dailyVolatility * sampleNormal()) / 2);
    const volume = Math.round(2e6 * Math.exp(0.3 * sampleNormal()));
    rows.push([date, ticker, company, ...[open, high, low, close].map((price) => price.toFixed(2)), volume, 1].join());
  }
  return rows.join("\n");
}
