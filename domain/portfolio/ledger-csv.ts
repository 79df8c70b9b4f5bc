// Formats a ledger as CSV that is safe to open in a spreadsheet.
import Big from "big.js";
import Papa from "papaparse";
import { toCash } from "../core/money.ts";
import { stripControlCharacters } from "../core/text.ts";
import { computeCashChange, isTrade, type Entry } from "./ledger.ts";

const CSV_COLUMNS =
  "date kind ticker name quantity price priceCurrency rate fee stopLossPrice takeProfitPrice ratio cashChange cashAfter currency reasoning".split(
    " ",
  );

/** Matches a cell that a spreadsheet would evaluate as a formula, except a plain negative number. */
const FORMULA_PATTERN = /^(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;

export function formatLedgerCsv(entries: readonly Entry[], currency: string): string {
  let runningCash = Big(0);
  const rawRows = entries.flatMap((entry) => {
    const cashChange = computeCashChange(entry);
    runningCash = runningCash.plus(cashChange);
    const kindSpecificFields = isTrade(entry)
      ? { priceCurrency: entry.currency ?? currency, kind: entry.imported ? `IMPORTED ${entry.kind}` : entry.kind }
      : entry.kind === "DIVIDEND" && { priceCurrency: entry.currency };
    const lots = entry.kind === "IMPORT" ? entry.lots : [];
    const holdingRows = lots.map((lot) => ({
      ...lot,
      date: entry.date,
      kind: "IMPORTED HOLDING",
      priceCurrency: lot.currency ?? currency,
      currency,
    }));
    return [{ ...entry, ...kindSpecificFields, cashChange, cashAfter: toCash(runningCash), currency }, ...holdingRows];
  });
  // A stored imported currency may be unvalidated.
  const rows = rawRows.map((row) =>
    "priceCurrency" in row ? { ...row, priceCurrency: stripControlCharacters(row.priceCurrency ?? "") } : row,
  );
  return `${Papa.unparse({ fields: CSV_COLUMNS, data: rows }, { escapeFormulae: FORMULA_PATTERN })}\r\n`;
}
