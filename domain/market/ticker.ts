// Validates and normalizes tickers.
import { z } from "zod";

/** Yahoo's symbol format: BRK-B, OCDO.L, ^GSPC, CL=F. It excludes characters that could alter a URL's path. */
const TICKER = /^\^?[A-Z0-9][A-Z0-9&]{0,11}([.=-][A-Z0-9]{1,5}){0,2}$/;

export function isTicker(text: string): boolean {
  return TICKER.test(text);
}

/**
 * Converts share classes written as BRK.B or BRK/B to BRK-B. On Yahoo a dot denotes an exchange, and no exchange suffix
 * is A, B or C.
 */
export function normalizeTicker(text: string): string {
  return text
    .trim()
    .toUpperCase()
    .replace(/^\$/, "")
    .replace(/^([A-Z]+)[./]([ABC])$/, "$1-$2");
}

export const tickerSchema = z
  .string()
  .overwrite(normalizeTicker)
  .regex(TICKER, "must be a ticker, such as MSFT, BRK-B or ^GSPC");
