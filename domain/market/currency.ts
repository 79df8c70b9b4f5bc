// Currency codes, minor units and conversion.
import Big from "big.js";
import { z } from "zod";
import type { Decimal } from "../core/money.ts";

export const USD = "USD";

/** Codes are case-sensitive: GBp is pence, and GBP is pounds. */
const MINOR_UNITS = new Map<string, [currency: string, scale: string]>([
  ["GBp", ["GBP", "0.01"]],
  ["GBX", ["GBP", "0.01"]],
  ["ZAc", ["ZAR", "0.01"]],
  ["ZAC", ["ZAR", "0.01"]],
  ["ILA", ["ILS", "0.01"]],
  ["KWF", ["KWD", "0.001"]],
]);

/** The currency of which `quotedIn` may be a minor unit, such as GBP for GBp. */
export function getMajorCurrency(quotedIn: string): string {
  return MINOR_UNITS.get(quotedIn)?.[0] ?? quotedIn.toUpperCase();
}

/** A three-letter currency code. It is uppercased unless its case denotes a minor unit. */
export const currencyCodeSchema = z
  .string()
  .trim()
  .regex(/^[A-Za-z]{3}$/, "must be a currency's code, such as USD, EUR or GBp")
  .overwrite((code) => (MINOR_UNITS.has(code) ? code : code.toUpperCase()));

/** The scale and currency pairs that convert a quoted price to another currency. */
export interface Conversion {
  scale: string;
  /** The tickers of the currency pair and its inverse. Empty if both currencies are the same. */
  pairs: [direct: string, inverse: string] | [];
}

export function getConversion(quotedIn: string, currency: string): Conversion {
  const from = getMajorCurrency(quotedIn);
  return {
    scale: MINOR_UNITS.get(quotedIn)?.[1] ?? "1",
    pairs: from === currency ? [] : [`${from}${currency}=X`, `${currency}${from}=X`],
  };
}

/** The value of one quoted unit, or undefined if neither pair has a price. */
export function computeRate(
  { scale, pairs }: Conversion,
  getPrice: (pair: string) => Decimal | undefined,
): string | undefined {
  if (pairs.length === 0) return scale;
  const [direct, inverse] = pairs.map((pair) => Big(getPrice(pair) ?? 0).prec(7)) as [Big, Big];
  if (direct.gt(0)) return direct.times(scale).toFixed();
  return inverse.gt(0) ? Big(scale).div(inverse).prec(7).toFixed() : undefined;
}

/** Converts a listing's `unitPrice` to the portfolio's currency. */
export function convertPrice(unitPrice: Decimal, { rate }: { rate?: string | undefined }): Big {
  return rate === undefined ? Big(unitPrice) : Big(unitPrice).times(rate);
}

/** Set only where the listing's currency is not the portfolio's. */
export interface CurrencyConversion {
  currency?: string;
  /** Units of the portfolio's currency per unit of the listing's currency. */
  rate?: string;
}

export function pickCurrencyConversion({ currency, rate }: CurrencyConversion): CurrencyConversion {
  return rate === undefined ? {} : { currency, rate };
}
