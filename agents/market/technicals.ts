// Formats technical indicators for a prompt.
import { formatSignedPercent, formatPercent } from "../../domain/core/text.ts";
import { FORECAST_DAYS, TREND_DAYS, type Technicals } from "../../domain/market/technicals.ts";
import { formatLevel, formatMetricValue } from "../../domain/research/format.ts";
import type { PriceFigures } from "../../domain/research/price-figures.ts";

export const TECHNICALS_LEGEND =
  `Days are trading days. The forecast is for ${FORECAST_DAYS} days ahead: the last close plus a small part of the ` +
  `${TREND_DAYS}-day trend, with a 95% band from volatility. It is an extrapolation, not knowledge.`;

export function describeTechnicals(technicals: Technicals): string {
  const { change5, change30, range, rsi14, average20, average50, volumeRatio, forecast } = technicals;
  const rangeLabel = range.since === null ? "52-week range" : `range since ${range.since}`;
  return [
    `close ${formatLevel(technicals.close)} on ${technicals.date}`,
    change5 !== null && `5-day ${formatSignedPercent(change5)}`,
    change30 !== null && `30-day ${formatSignedPercent(change30)}`,
    `${rangeLabel} ${formatLevel(range.low)}-${formatLevel(range.high)}`,
    rsi14 !== null && `RSI-14 ${rsi14.toFixed(2)}`,
    average20 !== null && `20-day average ${formatLevel(average20)}`,
    average50 !== null && `50-day average ${formatLevel(average50)}`,
    volumeRatio !== null && `volume ${volumeRatio.toFixed(2)}x its 20-day average`,
    forecast !== null &&
      `forecast ${formatLevel(forecast.price)} (${formatLevel(forecast.low)}-${formatLevel(forecast.high)})`,
  ]
    .filter((part) => part !== false)
    .join(", ");
}

/** Formats the indicators that matter over months. A backtest's six months of bars are too few for them. */
export function describeLongTermFigures({
  return12Months,
  average200,
  volatility,
  dividendYield,
}: PriceFigures): string[] {
  return [
    return12Months !== null && `12-month ${formatSignedPercent(return12Months)}`,
    average200 !== null && `200-day average ${formatLevel(average200)}`,
    volatility !== null && `annualized volatility ${formatMetricValue("fraction", volatility)}`,
    dividendYield !== null && `dividend yield ${formatPercent(dividendYield)}`,
  ].filter((part) => part !== false);
}
