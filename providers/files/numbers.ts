// Parses the number formats of price files.
export type DecimalMark = "point" | "comma";

const MISSING_VALUE = /^(|null|nan|n\/?a|#n\/a|none|nil|-+|[–—.])$/i;
const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
const CURRENCY = /US\$|[$€£¥]|\b(USD|EUR|GBP)\b/i;
const CURRENCY_CODES: Record<string, string> = { "€": "EUR", EUR: "EUR", "£": "GBP", GBP: "GBP", "¥": "JPY" };
const EXPONENTS: Record<string, string> = { k: "e3", m: "e6", b: "e9" };
const GROUPED_NUMBER = {
  point: /^([+-]?(?:\d*|[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}))(?:\.(\d*))?(e[+-]?\d+|\s?[kmb])?$/i,
  comma: /^([+-]?(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+))(?:,(\d*))?(e[+-]?\d+|\s?[kmb])?$/i,
};

export function isMissingValue(cell: string): boolean {
  return MISSING_VALUE.test(cell);
}

export function detectCurrency(cell: string): string | undefined {
  return CURRENCY_CODES[CURRENCY.exec(cell)?.[0].toUpperCase() ?? ""];
}

/** Parses `cell`. Returns null if it has no value, and undefined if it is not a number. */
export function readNumber(cell: string, mark: DecimalMark): number | null | undefined {
  if (mark === "point" && PLAIN_NUMBER.test(cell)) return Number(cell);
  const stripped = cell.replace(CURRENCY, "").replace(/\s+/g, " ").trim();
  if (isMissingValue(stripped)) return null;
  const signed = stripped
    .replace(/^\(\s?(.*?)\s?\)$/, "-$1")
    .replace(/^(.*\d)-$/, "-$1")
    .replace(/^[−-]\s?/, "-");
  // A spreadsheet that converts numbers to decimal commas leaves 155.66M as text, with its decimal point.
  const cellMark = /^\d+\.\d+[kmb]$/i.test(signed) ? "point" : mark;
  const [, integerPart, fraction = "", suffix = ""] = GROUPED_NUMBER[cellMark].exec(signed) ?? [];
  if (integerPart === undefined || !/\d/.test(integerPart + fraction)) return undefined;
  const exponent = EXPONENTS[suffix.trim().toLowerCase()] ?? suffix;
  const value = Number(`${integerPart.replace(/[^\d-]/g, "")}.${fraction}0${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}

/**
 * Returns the decimal mark that `cell` implies: "either" if it is ambiguous, as 1,234 is, and "irrelevant" if the mark
 * has no effect.
 */
export function detectDecimalMark(cell: string): DecimalMark | "either" | "irrelevant" {
  const point = readNumber(cell, "point");
  const comma = readNumber(cell, "comma");
  if (point === comma) return "irrelevant";
  return comma === undefined ? "point" : point === undefined ? "comma" : "either";
}
