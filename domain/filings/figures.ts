// The names of the figures that are extracted from a 10-K, and the ratios between them.
import Big from "big.js";
import { roundToSixDecimals } from "../core/statistics.ts";

export const CORE_AMOUNTS = [
  "totalRevenue",
  "costOfRevenue",
  "grossProfit",
  "operatingIncome",
  "netIncome",
  "epsDiluted",
  "cashAndEquivalents",
  "totalAssets",
  "longTermDebt",
  "totalLiabilities",
] as const;
/** The amounts that figure set 2 adds. A record of set 1 has no keys for them. */
export const EXTENDED_AMOUNTS = [
  "operatingCashFlow",
  "capitalExpenditure",
  "shareRepurchases",
  "dilutedShares",
] as const;
export const AMOUNTS = [...CORE_AMOUNTS, ...EXTENDED_AMOUNTS] as const;
/** The figures that set 2 adds, in display order. `freeCashFlow` is computed. */
export const EXTENDED_FIGURES = [
  "operatingCashFlow",
  "capitalExpenditure",
  "freeCashFlow",
  "shareRepurchases",
  "dilutedShares",
] as const;
export const RATIOS = ["grossMargin", "operatingMargin", "netMargin", "revenueGrowth"] as const;
/** `priorRevenue` is needed to compute revenue growth. */
export const CORE_REPORTED_FIGURES = [...CORE_AMOUNTS, "priorRevenue"] as const;
/** The figures that are read directly from the statements. */
export const REPORTED_FIGURES = [...CORE_REPORTED_FIGURES, ...EXTENDED_AMOUNTS] as const;

export type Amount = (typeof AMOUNTS)[number];
export type Ratio = (typeof RATIOS)[number];
export type ReportedFigure = (typeof REPORTED_FIGURES)[number];
export type ExtendedAmount = (typeof EXTENDED_AMOUNTS)[number];

/** Decimal strings, in whole dollars, dollars per share or whole shares. */
export type Amounts = Record<Exclude<ReportedFigure, ExtendedAmount>, string | null> &
  Partial<Record<ExtendedAmount, string | null>>;

export type Unit = "money" | "perShare" | "shares";

export function getUnit(figure: string): Unit {
  return figure === "epsDiluted" ? "perShare" : figure === "dilutedShares" ? "shares" : "money";
}

/** The numerator and denominator of each ratio. */
export const RATIO_OPERANDS: Record<Ratio, [ReportedFigure, ReportedFigure]> = {
  grossMargin: ["grossProfit", "totalRevenue"],
  operatingMargin: ["operatingIncome", "totalRevenue"],
  netMargin: ["netIncome", "totalRevenue"],
  revenueGrowth: ["totalRevenue", "priorRevenue"],
};

export function buildRecord<Key extends string, Value>(
  keys: readonly Key[],
  getValue: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, getValue(key)])) as Record<Key, Value>;
}

/** Computes the ratios as fractions, so that no model has to do the arithmetic. */
export function computeRatios(amounts: Amounts): Record<Ratio, number | null> {
  return buildRecord(RATIOS, (ratio) => {
    const [numerator, denominator] = RATIO_OPERANDS[ratio].map((name) => amounts[name]);
    if (!numerator || !denominator || Big(denominator).lte(0)) return null;
    return roundToSixDecimals(Big(numerator).div(denominator).toNumber() - (ratio === "revenueGrowth" ? 1 : 0));
  });
}

/** Computes operating cash flow less capital expenditure. Returns null unless both are reported. */
export function computeFreeCashFlow({ operatingCashFlow, capitalExpenditure }: Amounts): string | null {
  return operatingCashFlow && capitalExpenditure ? Big(operatingCashFlow).minus(capitalExpenditure).toFixed(0) : null;
}

/** Returns `amounts` with every figure that is computed from them. */
export function addDerivedFigures(
  amounts: Amounts,
): Amounts & Record<Ratio, number | null> & { freeCashFlow: string | null } {
  return { ...amounts, ...computeRatios(amounts), freeCashFlow: computeFreeCashFlow(amounts) };
}

/**
 * Normalizes an amount of `EXTENDED_AMOUNTS`. Statements print outflows with either sign, and print a dash for a year
 * without any, so only operating cash flow keeps its sign, and zero becomes null.
 */
export function normalizeExtendedAmount(figure: ExtendedAmount, value: string | null): string | null {
  if (value === null || Big(value).eq(0)) return null;
  return (figure === "operatingCashFlow" ? Big(value) : Big(value).abs()).toFixed(0);
}
