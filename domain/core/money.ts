// Exact decimal types for cash, prices and quantities, with their rounding.
import Big from "big.js";
import { z } from "zod";

// Decimal strings, branded so that a price cannot be passed where cash or shares are meant.
export type Cash = string & { readonly unit: "cash" };
export type Price = string & { readonly unit: "price" };
export type Quantity = string & { readonly unit: "quantity" };

export type Decimal = Big.BigSource;

export function toCash(amount: Decimal): Cash {
  return Big(amount).round(2).toFixed(2) as Cash;
}

/**
 * Rounds to four decimals, and formats with at least two. A value under 0.10, such as many cryptocurrency prices and
 * the yen rate, keeps six significant digits.
 */
export function toPrice(amount: Decimal): Price {
  const value = Big(amount);
  const rounded = value.abs().lt("0.1") ? value.prec(6).round(18) : value.round(4);
  return (rounded.round(2).eq(rounded) ? rounded.toFixed(2) : rounded.toFixed()) as Price;
}

export function toQuantity(amount: Decimal): Quantity {
  return Big(amount).toFixed() as Quantity;
}

export function sumDecimals(amounts: Iterable<Decimal>): Big {
  let total = Big(0);
  for (const amount of amounts) total = total.plus(amount);
  return total;
}

export function minDecimal(first: Decimal, second: Decimal): Big {
  return Big(Big(first).lt(second) ? first : second);
}

/** Model costs are fractions of a cent, so an amount under a dollar keeps four decimals. */
export function formatUsd(amount: Decimal): string {
  const value = Big(amount);
  return `${value.lt(0) ? "-" : ""}$${value.abs().toFixed(value.abs().lt(1) && !value.round(2).eq(value) ? 4 : 2)}`;
}

export function formatMoney(amount: Decimal, currency = "USD"): string {
  return currency === "USD" ? formatUsd(amount) : `${toCash(amount)} ${currency}`;
}

const DECIMAL = /^-?\d{1,15}(\.\d{1,20})?$/;

export const decimalSchema = z.string().regex(DECIMAL, "must be a decimal number, such as 12.50");
export const cashSchema = decimalSchema as z.ZodType as z.ZodType<Cash>;
export const priceSchema = decimalSchema as z.ZodType as z.ZodType<Price>;
export const quantitySchema = decimalSchema as z.ZodType as z.ZodType<Quantity>;

/** Accepts a JSON number or string, because users and models write both 10 and "10". */
export const decimalInputSchema = z
  .union([z.string().trim(), z.number().transform((value) => Big(value).toFixed())])
  .pipe(decimalSchema);
