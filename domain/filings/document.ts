// The format-independent representation of a filing, as paragraphs and tables.
import { stripControlCharacters } from "../core/text.ts";

export interface Prose {
  text: string;
  /** Whether all of the text is bold or italic, as headings and risk factor titles are. */
  emphasized: boolean;
}

/** The first cell of a row is its label, which is empty for an unlabelled subtotal. */
export interface Table {
  rows: string[][];
}

export type Block = Prose | Table;

export const CURRENCY_SYMBOL = String.raw`(?:(?:US|CA?|Cdn|AU?|HK)?\$|[€£¥₹]|CHF|RMB)`;
const FIGURE = new RegExp(
  String.raw`^(?:${CURRENCY_SYMBOL}\s*(?=[(−–-]))?(\(|[-−–])?\s*${CURRENCY_SYMBOL}?\s*(\d{1,3}(?:,\d{3})+|\d*)(\.\d+)?\s*\)?$`,
);
const DASH = /^[-−‒–—―\ufffd]+$/;

export function isTable(block: Block): block is Table {
  return "rows" in block;
}

export function normalizeText(text: string): string {
  return stripControlCharacters(text.replace(/[\s\u200b\ufeff]+/g, " ")).trim();
}

/** Parses `cell` to a decimal string: (1,234) is negative, and a dash is zero. */
export function parseFigure(cell: string): string | undefined {
  if (DASH.test(cell)) return "0";
  const [, minus, integerPart = "", fraction = ""] = FIGURE.exec(cell) ?? [];
  if (integerPart + fraction === "" || integerPart.length > 24) return undefined;
  return `${minus ? "-" : ""}${integerPart.replaceAll(",", "") || "0"}${fraction}`;
}
