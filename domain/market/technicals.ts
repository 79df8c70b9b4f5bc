// Computes technical indicators and the forecast from daily bars.
import { linearRegression, mean, sampleStandardDeviation } from "simple-statistics";
import { RSI } from "trading-signals";
import { addDays, type IsoDate } from "../core/dates.ts";
import { countThrough, type Bar } from "./series.ts";

export const TREND_DAYS = 60;
export const FORECAST_DAYS = 20;
const TRADING_DAYS_PER_YEAR = 252;
/** The calendar days of bars that the indicators need: 52 weeks, plus a margin to find the close before them. */
export const TECHNICALS_HISTORY_DAYS = 375;

interface TrendForecast {
  price: number;
  low: number;
  high: number;
}

/** Indicators as of one close. Periods are in trading days, and an indicator with insufficient history is null. */
export interface Technicals {
  date: IsoDate;
  close: number;
  change5: number | null;
  change30: number | null;
  /** Over 52 weeks, or since `since` where the history is shorter. */
  range: { low: number; high: number; since: IsoDate | null };
  rsi14: number | null;
  average20: number | null;
  average50: number | null;
  average200: number | null;
  /** The change in price over 52 weeks, without dividends. */
  return12Months: number | null;
  /** The annualized standard deviation of the daily log returns of the last `TREND_DAYS` days. */
  volatility: number | null;
  volumeRatio: number | null;
  forecast: TrendForecast | null;
}

function computeTrailingMean(values: readonly number[], days: number): number | null {
  return values.length >= days ? mean(values.slice(-days)) : null;
}

function computeChange(closes: readonly number[], days: number): number | null {
  const startClose = closes.at(-1 - days);
  const endClose = closes.at(-1);
  return startClose !== undefined && endClose !== undefined && startClose > 0 ? endClose / startClose - 1 : null;
}

function computeRsi(closes: readonly number[]): number | null {
  const rsi = new RSI(14);
  for (const close of closes) rsi.add(close);
  return rsi.getResult();
}

/** The fraction of the recent trend that is extrapolated. A larger weight forecasts worse than assuming no change. */
const TREND_WEIGHT = 0.05;
/** In standard deviations. Returns are fat-tailed and their volatility varies, so 1.96 would cover only 93%. */
const BAND_WIDTH = 2.15;

function listRecentLogPrices(closes: readonly number[]): number[] | undefined {
  const recent = closes.slice(-TREND_DAYS);
  return recent.length < TREND_DAYS || recent.some((close) => close <= 0) ? undefined : recent.map(Math.log);
}

function computeVolatility(closes: readonly number[]): number | null {
  const logPrices = listRecentLogPrices(closes);
  if (!logPrices) return null;
  const logReturns = logPrices.slice(1).map((value, day) => value - (logPrices[day] as number));
  return sampleStandardDeviation(logReturns) * Math.sqrt(TRADING_DAYS_PER_YEAR);
}

/** Starts from the last close, adds a small part of the trend, and takes its 95% band from daily volatility. */
function computeForecast(closes: readonly number[]): TrendForecast | null {
  const logPrices = listRecentLogPrices(closes);
  if (!logPrices) return null;
  const lastLogPrice = logPrices.at(-1) as number;
  const drift = (lastLogPrice - (logPrices[0] as number)) / (TREND_DAYS - 1);
  const variance = mean(logPrices.slice(1).map((value, day) => (value - (logPrices[day] as number)) ** 2));
  const expectedLogPrice = lastLogPrice + drift * TREND_WEIGHT * FORECAST_DAYS;
  const margin = BAND_WIDTH * Math.sqrt(variance * FORECAST_DAYS);
  const close = closes.at(-1) as number;
  return {
    price: close * Math.exp(expectedLogPrice - lastLogPrice),
    low: Math.exp(expectedLogPrice - margin),
    high: Math.exp(expectedLogPrice + margin),
  };
}

/** The forecast of backtest policies 1 and 2, needed to replay their manifests: a linear regression on log prices. */
function extendTrendLine(closes: readonly number[]): TrendForecast | null {
  const logPrices = listRecentLogPrices(closes);
  if (!logPrices) return null;
  const { m: slope, b: intercept } = linearRegression(logPrices.map((value, day) => [day, value]));
  const expectedLogPrice = intercept + slope * (TREND_DAYS - 1 + FORECAST_DAYS);
  const variance = mean(logPrices.slice(1).map((value, day) => (value - (logPrices[day] ?? value) - slope) ** 2));
  const margin = 1.96 * Math.sqrt(variance * FORECAST_DAYS * (1 + FORECAST_DAYS / TREND_DAYS));
  return {
    price: Math.exp(expectedLogPrice),
    low: Math.exp(expectedLogPrice - margin),
    high: Math.exp(expectedLogPrice + margin),
  };
}

/**
 * `bars` must be split-adjusted and oldest first. `isEarlierPolicy` selects the formulas of backtest policies 1 and 2.
 */
export function computeTechnicals(bars: readonly Bar[], isEarlierPolicy = false): Technicals | undefined {
  const first = bars[0];
  const last = bars.at(-1);
  if (!first || !last) return undefined;
  const closes = bars.map((bar) => bar.close);
  const yearAgo = addDays(last.date, -364);
  const range = { low: Infinity, high: -Infinity, since: first.date > yearAgo ? first.date : null };
  for (const bar of bars) {
    if (bar.date <= yearAgo) continue;
    range.low = Math.min(range.low, bar.low ?? bar.close);
    range.high = Math.max(range.high, bar.high ?? bar.close);
  }
  const volumes = bars.slice(-20).flatMap((bar) => bar.volume ?? []);
  const averageVolume = computeTrailingMean(volumes, 20);
  return {
    date: last.date,
    close: last.close,
    change5: computeChange(closes, 5),
    change30: computeChange(closes, 30),
    range,
    // With no gain and no loss the ratio is undefined, and the library returns 100.
    rsi14: !isEarlierPolicy && closes.every((close) => close === last.close) ? null : computeRsi(closes),
    average20: computeTrailingMean(closes, 20),
    average50: computeTrailingMean(closes, 50),
    average200: computeTrailingMean(closes, 200),
    return12Months: computeChange(closes, bars.length - countThrough(bars, yearAgo)),
    volatility: computeVolatility(closes),
    volumeRatio: averageVolume && last.volume !== null ? last.volume / averageVolume : null,
    forecast: (isEarlierPolicy ? extendTrendLine : computeForecast)(closes),
  };
}
