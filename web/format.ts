// Formats amounts, prices and times for the dashboard.
export { formatCount, formatPercent, formatSignedPercent } from "../domain/core/text.ts";

export { formatModelLabel } from "../domain/llm/label.ts";

export const EMPTY_VALUE = "–";

const numberFormatCache = new Map<string, Intl.NumberFormat>();

/** `Intl.NumberFormat` accepts decimal strings, so `amount` is never converted to a float. */
function formatNumber(amount: string | number, options: Intl.NumberFormatOptions): string {
  const key = JSON.stringify(options);
  if (!numberFormatCache.has(key)) numberFormatCache.set(key, new Intl.NumberFormat("en-US", options));
  return (numberFormatCache.get(key) as Intl.NumberFormat).format(amount as number);
}

export function formatMoney(amount: string | number | null | undefined, currency = "USD", signed = false): string {
  if (amount === null || amount === undefined) return EMPTY_VALUE;
  return formatNumber(amount, { style: "currency", currency, signDisplay: signed ? "exceptZero" : "auto" });
}

/** Uses up to four decimals below $1, because model costs are often fractions of a cent. */
export function formatCost(usd: string | number): string {
  return formatNumber(usd, { style: "currency", currency: "USD", maximumFractionDigits: Number(usd) < 1 ? 4 : 2 });
}

export function formatQuantity(value: string | number | null | undefined, minDecimals = 0): string {
  if (value === null || value === undefined) return EMPTY_VALUE;
  return formatNumber(value, { minimumFractionDigits: minDecimals, maximumFractionDigits: 18 });
}

export function formatPrice(value: string | null | undefined, currency?: string): string {
  return formatQuantity(value, 2) + (value && currency ? ` ${currency}` : "");
}

export function formatSeconds(milliseconds: number | null | undefined): string {
  return typeof milliseconds === "number" ? `${(milliseconds / 1_000).toFixed(1)} s` : EMPTY_VALUE;
}

export function formatDateTime(instant: string): string {
  const date = new Date(instant);
  return date.toLocaleString(undefined, {
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
}

const TIME_UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
  ["second", 1],
] as const;

export function formatRelativeTime(instant: string): string {
  const offsetSeconds = (Date.parse(instant) - Date.now()) / 1_000;
  const [unit, unitSeconds] = TIME_UNITS.find(([, length]) => Math.abs(offsetSeconds) >= length) ?? TIME_UNITS[3];
  return new Intl.RelativeTimeFormat("en").format(Math.round(offsetSeconds / unitSeconds), unit);
}

export function buildPortfolioPath(id: string): string {
  return `/portfolios/${encodeURIComponent(id)}`;
}

export function buildTickerPath(ticker: string): string {
  return `/tickers/${encodeURIComponent(ticker)}`;
}
