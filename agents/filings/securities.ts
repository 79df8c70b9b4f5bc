// Reads marketable securities from a balance sheet.
import type { Evidence } from "../../domain/filings/evidence.ts";
import type { Extraction } from "../../domain/filings/extraction.ts";
import { sumLineAmounts, getStatementLines } from "./read-figures.ts";

const SECURITIES =
  /^(?!total|cash|restricted)(.*\bmarketable (\w+ )?securities|short term investments|investments short term)/;

/** Finds the marketable securities among the current assets. Cash alone would understate the company's liquidity. */
export function findMarketableSecurities(evidence: Evidence): Extraction["marketableSecurities"] {
  const balance = getStatementLines(evidence, "balance");
  const currentAssetCount = Math.max(
    0,
    balance.findIndex(({ name }) => name === "total current assets"),
  );
  const lines = balance.slice(0, currentAssetCount).filter(({ name }) => SECURITIES.test(name));
  const amount = sumLineAmounts(lines, "current");
  return amount?.gt(0) ? { value: amount.toFixed(0), lines: lines.map(({ number }) => number) } : undefined;
}
