// Finds a price file's header row, delimiter and columns.
import Papa from "papaparse";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { PRICE_FIELDS, type ImportOptions, type PriceField } from "../../domain/market/price-import.ts";

export const DELIMITERS = [",", ";", "\t", "|"];
export const MAX_HEADER_SEARCH_LINES = 50;
const MAX_HEADER_CHARS = 200_000;
/** Removing parentheses from a name takes quadratic time, so only its start is read. */
const MAX_NAME_CHARS = 200;

/**
 * The normalized header names of each field. If a file has two for one field, the first in this list takes precedence.
 */
const HEADER_NAMES: Record<PriceField, string> = {
  date: "date tradedate tradingday ds day datetime timestamp observationdate time snappedat opentime datum fecha dt t",
  open: "open openprice opening openingprice eroffnung o",
  high: "high highprice dayhigh hoch h",
  low: "low lowprice daylow tief l",
  close: "close closelast closeprice closing closingprice last lastprice pxlast price schluss schlusskurs zuletzt c",
  adjusted: "adjclose adjustedclose closeadj closeadjusted adjustedcloseprice adjusted",
  volume: "volume vol totalvolume sharestraded volumen stuck v",
  dividend: "dividends dividend dividendamount divcash exdividend",
  split: "stocksplits stocksplit splitcoefficient splitfactor splitratio splits split",
  ticker: "ticker symbol tickersymbol stock tic code",
  company: "company companyname security name",
  currency: "currency ccy wahrung",
};

export type Columns = Partial<Record<PriceField, number>> & { date: number; close: number };

export interface Layout {
  delimiter: string;
  /** The start of the data rows, as a character offset and as a line number. */
  offset: number;
  firstLine: number;
  header: string[];
  /** Most files have one column group. yfinance writes several tickers side by side, with one group each. */
  groups: { ticker?: string; columns: Columns }[];
}

export function normalizeHeader(header: string): string {
  return header
    .slice(0, MAX_NAME_CHARS)
    .normalize("NFKD")
    .toLowerCase()
    .replace(/^\W*\d+\.\s|\(.*\)|\[.*\]|[^\p{L}\p{N}]/gu, "");
}

function findColumns(header: readonly string[], columnMap: ImportOptions["columns"] = {}): Columns | undefined {
  const names = header.map(normalizeHeader);
  const indexes: Partial<Record<PriceField, number>> = {};
  for (const field of PRICE_FIELDS) {
    const requested = columnMap[field]?.trim();
    const exactIndex = requested === undefined ? -1 : header.indexOf(requested);
    const candidates = requested === undefined ? HEADER_NAMES[field].split(" ") : [normalizeHeader(requested)];
    const index = [exactIndex, ...candidates.map((name) => names.indexOf(name))].find(
      (columnIndex) => columnIndex >= 0,
    );
    if (index !== undefined) indexes[field] = index;
    else if (requested !== undefined) return undefined;
  }
  // pandas leaves its index column unnamed, and FRED names its only value column after the series.
  const date = indexes.date ?? (names[0] === "" ? 0 : undefined);
  const close =
    indexes.close ?? indexes.adjusted ?? (names[0] === "observationdate" && names.length === 2 ? 1 : undefined);
  return date === undefined || close === undefined ? undefined : { ...indexes, date, close };
}

/** Detects the layout of yfinance's `download()`: a row of fields and a row of tickers, in either order. */
function findWideLayout(
  rows: string[][],
  columnMap: ImportOptions["columns"],
): Pick<Layout, "header" | "groups"> | undefined {
  const findLabelRow = (label: string): number =>
    rows.findIndex((row) => row.some((cell) => normalizeHeader(cell) === label));
  const fields = rows[findLabelRow("price")];
  const tickers = rows[findLabelRow("ticker")];
  const dateColumn = fields?.findIndex((cell) => normalizeHeader(cell) === "price") ?? 0;
  if (!fields || !tickers || normalizeHeader(tickers[dateColumn] ?? "") !== "ticker") return undefined;
  const groups = [...new Set(tickers.toSpliced(dateColumn, 1).filter(Boolean))].flatMap((ticker) => {
    const tickerHeader = fields.map((name, index) =>
      index === dateColumn ? "date" : tickers[index] === ticker ? name : "other",
    );
    const columns = findColumns(tickerHeader, columnMap);
    return columns ? [{ ticker, columns }] : [];
  });
  return groups.length > 0 ? { header: fields, groups } : undefined;
}

export function splitCells(line: string | undefined, delimiter: string): string[] {
  return (Papa.parse<string[]>(line ?? "", { delimiter }).data[0] ?? []).map((cell) => cell.trim());
}

function createMissingHeaderError(lines: string[], columnMap: ImportOptions["columns"]): DomainError {
  const rows = lines.flatMap((line) => DELIMITERS.map((delimiter) => splitCells(line, delimiter).filter(Boolean)));
  const widestRow = rows.reduce((best, row) => (row.length > best.length ? row : best), []);
  if (widestRow.some((name) => name.includes("\ufffd")))
    return new DomainError(
      "invalid",
      `the header cannot be read (${toSingleLine(widestRow.join(", "), 200)}). Save the file as UTF-8.`,
    );
  if (widestRow.length === 0) return new DomainError("invalid", "the file is empty");
  const requested = columnMap
    ? `columns ${Object.values(columnMap).join(", ")}, a date and a close`
    : "a date and a close column";
  return new DomainError(
    "invalid",
    `no header with ${requested}. Found: ${toSingleLine(widestRow.join(", "), 300)}. Add a header, or map the columns, ` +
      `as in date=COLUMN,close=COLUMN (fields: ${PRICE_FIELDS.join(", ")}).`,
    { code: "set-option", id: "columns" },
  );
}

/** The names of the columns that no field reads. */
export function listIgnoredColumns({ header, groups }: Layout): string[] {
  const usedIndexes = new Set(groups.flatMap(({ columns }) => Object.values(columns)));
  return [...new Set(header.filter((name, index) => name !== "" && !usedIndexes.has(index)))];
}

/** Returns the first lines of `text`, which may hold its header. */
export function listHeaderLines(text: string): string[] {
  return text.slice(0, MAX_HEADER_CHARS).split("\n", MAX_HEADER_SEARCH_LINES);
}

/** Returns the position of the line after `lines[headerIndex]`. */
export function getBodyPosition(lines: readonly string[], headerIndex: number): Pick<Layout, "offset" | "firstLine"> {
  return { offset: lines.slice(0, headerIndex + 1).join("\n").length + 1, firstLine: headerIndex + 2 };
}

/** Finds the header row, below any title lines, and its delimiter. `text` must use LF line endings. */
export function findLayout(text: string, columnMap: ImportOptions["columns"]): Layout {
  const lines = listHeaderLines(text);
  for (const [index, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const header = splitCells(line, delimiter);
      const nextIndex = lines.findIndex((other, columnIndex) => columnIndex > index && /\w/.test(other));
      const wideLayout = findWideLayout([header, splitCells(lines[nextIndex], delimiter)], columnMap);
      if (wideLayout) return { delimiter, ...getBodyPosition(lines, nextIndex), ...wideLayout };
      const columns = findColumns(header, columnMap);
      if (!columns) continue;
      if (header.some((name) => name.includes("\ufffd"))) {
        const unreadable = toSingleLine(header.filter((name) => name.includes("\ufffd")).join(", "), 200);
        throw new DomainError(
          "invalid",
          `line ${index + 1}: the columns ${unreadable} cannot be read. Save the file as UTF-8.`,
        );
      }
      const duplicates = header.filter((name) => name.toLowerCase() === header[columns.close]?.toLowerCase());
      if (duplicates.length > 1)
        throw new DomainError("invalid", `line ${index + 1}: two columns are named ${duplicates[0]}`);
      const isFred = normalizeHeader(header[0] ?? "") === "observationdate" && header.length === 2;
      return {
        delimiter,
        ...getBodyPosition(lines, index),
        header,
        groups: [{ ticker: isFred ? header[1] : undefined, columns }],
      };
    }
  }
  throw createMissingHeaderError(lines, columnMap);
}
