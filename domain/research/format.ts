// Formats a metric's value for a model or a person. The dashboard uses it too, so it imports no library.
import {
  BALANCE_METRICS,
  FLOW_METRICS,
  listMetricIds,
  METRICS,
  PRICE_METRICS,
  RATIO_METRICS,
  VALUATION_METRICS,
  type MetricId,
  type MetricUnit,
} from "./metrics.ts";

const compactFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

export function formatCompact(value: number): string {
  return compactFormat.format(value);
}

export function formatLevel(value: number): string {
  return value.toFixed(Math.abs(value) < 1 ? 4 : 2);
}

const FORMATTERS: Record<MetricUnit, (value: number) => string> = {
  money: formatCompact,
  count: formatCompact,
  price: formatLevel,
  fraction: (value) => `${(value * 100).toFixed(1)}%`,
  multiple: (value) => value.toFixed(2),
  level: (value) => value.toFixed(1),
};

export function formatMetricValue(unit: MetricUnit, value: number): string {
  return FORMATTERS[unit](value);
}

/** `value` may be a decimal string, as in the API. A missing value is "n/a". */
export function formatMetric(metric: MetricId, value: number | string | null | undefined): string {
  if (value === null || value === undefined) return "n/a";
  // An EPS of 0.97 is not written as 0.9700.
  return formatMetricValue(METRICS[metric].unit, Number(value)).replace(/(\.\d{2,}?)0+$/, "$1");
}

export function formatMetricHeading(metric: MetricId): string {
  return METRICS[metric].label.replace(/^./, (letter) => letter.toUpperCase());
}

/** The currencies of a company's fundamental figures and of its prices. */
interface CompanyCurrencies {
  currency?: string | null | undefined;
  priceCurrency?: string | null | undefined;
}

/** Like `formatMetric`, but an amount that is not in USD is followed by its currency. */
export function formatCompanyMetric(
  metric: MetricId,
  value: number | string | null | undefined,
  { currency, priceCurrency }: CompanyCurrencies,
): string {
  const code = (metric in PRICE_METRICS ? priceCurrency : currency) ?? "USD";
  const isAmount = ["money", "price"].includes(METRICS[metric].unit) && value !== null && value !== undefined;
  return formatMetric(metric, value) + (isAmount && code !== "USD" ? ` ${code}` : "");
}

export function formatFilingLabel(filing: { form: string; filedOn: string } | null | undefined): string {
  return filing ? `${filing.form} filed ${filing.filedOn}` : "Yahoo";
}

/** The groups in which fundamentals are displayed. */
export const FUNDAMENTAL_GROUPS = [
  ["Trailing twelve months", listMetricIds(FLOW_METRICS)],
  ["Balance sheet", listMetricIds(BALANCE_METRICS)],
  ["Ratios", listMetricIds(RATIO_METRICS)],
  ["Valuation", listMetricIds(VALUATION_METRICS)],
] as const;

/** The columns of a table of quarters or years. */
export const PERIOD_COLUMNS = ["revenue", "netIncome", "epsDiluted", "freeCashFlow"] as const;

/** Returns the tickers for each reason, the most frequent reason first. */
export function groupTickersByReason(items: readonly { ticker: string; reason: string }[]): [string, string[]][] {
  return [...Map.groupBy(items, ({ reason }) => reason)]
    .map(([reason, group]): [string, string[]] => [reason, group.map(({ ticker }) => ticker)])
    .sort((first, second) => second[1].length - first[1].length);
}

/** Lists the first `maxCount` of `tickers`, and counts the others. */
export function formatTickerList(tickers: readonly string[], maxCount: number): string {
  const omittedCount = tickers.length - maxCount;
  return tickers.slice(0, maxCount).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
}
