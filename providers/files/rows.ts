// Parses the rows of a price file, grouped by listing.
import Papa from "papaparse";
import { DAY_MS, toUtcDate, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError, type Advice } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { currencyCodeSchema } from "../../domain/market/currency.ts";
import type { ImportOptions, PriceField } from "../../domain/market/price-import.ts";
import type { VendorBar } from "../../domain/market/series.ts";
import { hasTimeOfDay, detectDateOrder, readDate, type DateOrder, findWholeHour } from "./dates.ts";
import { normalizeHeader, type Columns, type Layout } from "./header.ts";
import { detectCurrency, isMissingValue, detectDecimalMark, readNumber, type DecimalMark } from "./numbers.ts";

const NUMERIC_FIELDS = ["open", "high", "low", "close", "adjusted", "volume"] as const;
/** The minimum number of rows that are scanned to detect the date order and the decimal mark. */
const MIN_DETECTION_ROWS = 200;
const EARLIEST_YEAR = "1800";

export interface Row extends VendorBar {
  /** The hour of the row's timestamp, if it is exactly on the hour. */
  hour?: number;
  line: number;
  dividend: number;
  /** Set where the dividend's cell names a currency. */
  dividendCurrency?: string;
  split: number;
}

/** A row that may have a dividend or a split, and no prices. */
export type ActionRow = Pick<Row, "date" | "hour" | "dividend" | "dividendCurrency" | "split">;

export interface Listing {
  /** The raw ticker text, or an empty string. */
  ticker: string;
  /** Whether `ticker` comes from a column of names, which may hold a ticker, a company or an id. */
  isNameColumn: boolean;
  company: string;
  currency: string;
  hasTimeOfDay: boolean;
  rows: Row[];
  /** The rows that have no close. */
  emptyRows: ActionRow[];
}

export function createLineError(line: number, reason: string, advice?: Advice): DomainError {
  return new DomainError("invalid", `line ${line}: ${reason}`, advice);
}

export function getCell(cells: readonly string[], index: number | undefined): string {
  return index === undefined ? "" : (cells[index]?.trim() ?? "");
}

/** Visits each row that has any content, until `visit` returns false. */
export function visitRows(
  text: string,
  layout: Pick<Layout, "delimiter" | "offset" | "firstLine">,
  visit: (cells: string[], line: number) => boolean,
): void {
  let line = layout.firstLine - 1;
  Papa.parse<string[]>(text.slice(layout.offset), {
    delimiter: layout.delimiter,
    newline: "\n",
    step({ data: cells, errors: [error] }, parser) {
      line++;
      if (error) throw createLineError(line, "a quotation mark is out of place");
      const isSkipped = cells[0]?.startsWith("#") || cells.every((cell) => cell.trim() === "");
      if (!isSkipped && !visit(cells, line)) parser.abort();
    },
  });
}

interface Conventions {
  order: DateOrder;
  mark: DecimalMark;
}

/** Detects the date order and the decimal mark. One unambiguous cell determines each for the whole file. */
function detectConventions(text: string, layout: Layout, options: ImportOptions): Conventions {
  let order = options.dates;
  let mark = options.decimal;
  let ambiguousDateError: DomainError | undefined;
  let ambiguousNumberError: DomainError | undefined;
  let rowCount = 0;
  visitRows(text, layout, (cells, line) => {
    for (const { columns } of layout.groups) {
      const date = getCell(cells, columns.date);
      if (!/\d/.test(date)) continue;
      const detectedOrder = detectDateOrder(date);
      if (detectedOrder === "dmy" || detectedOrder === "mdy") order ??= detectedOrder;
      if (detectedOrder === "either") {
        ambiguousDateError ??= createLineError(
          line,
          `"${date}" could be day-first or month-first. Set the date order to dmy or mdy.`,
          { code: "set-option", id: "dates" },
        );
      }
      for (const field of mark ? [] : NUMERIC_FIELDS) {
        const cell = getCell(cells, columns[field]);
        const detectedMark = detectDecimalMark(cell);
        if (detectedMark === "point" || detectedMark === "comma") mark ??= detectedMark;
        // In a comma-delimited file, a lone point is a decimal point. Volumes are integers, so their commas separate
        // thousands.
        const isUnambiguous = field === "volume" ? cell.includes(",") : layout.delimiter === "," && !cell.includes(",");
        if (detectedMark === "either" && !isUnambiguous) {
          ambiguousNumberError ??= createLineError(
            line,
            `"${cell}" could have decimals or thousands separators. Set the decimal mark to point or comma.`,
            { code: "set-option", id: "decimal" },
          );
        }
      }
    }
    const isUndetermined = (!order && ambiguousDateError) || !mark;
    return ++rowCount < MIN_DETECTION_ROWS || Boolean(isUndetermined);
  });
  if (!order && ambiguousDateError) throw ambiguousDateError;
  if (!mark && ambiguousNumberError) throw ambiguousNumberError;
  return { order: order ?? "mdy", mark: mark ?? "point" };
}

function parseNumberCell(cell: string, field: PriceField, line: number, mark: DecimalMark): number | null {
  const value = cell === "" ? null : readNumber(cell, mark);
  if (value !== undefined) return value;
  throw createLineError(line, `the ${field} "${toSingleLine(cell, 40)}" is not a number with a decimal ${mark}`);
}

/** Parses a split ratio written as 4, 4:1 or 4/1. A cell that is 0, 1 or empty means no split. */
function parseSplitCell(cell: string, line: number, mark: DecimalMark): number {
  if (cell === "" || cell === "1" || cell === "0.0") return 1;
  const [newShares = "", oldShares = ""] = cell.split(/\s*(?::|\/(?!a)|-?for-?)\s*/i);
  const ratio =
    (parseNumberCell(newShares, "split", line, mark) || 1) / (parseNumberCell(oldShares, "split", line, mark) || 1);
  if (ratio < 0) throw createLineError(line, "the split is negative");
  return ratio;
}

function readDividend(cell: string, line: number, mark: DecimalMark): Pick<Row, "dividend" | "dividendCurrency"> {
  if (cell === "" || cell === "0" || cell === "0.0") return { dividend: 0 };
  const code = /\d/.test(cell) ? /^([A-Za-z]{3})\s*(?=[\d.,])|(?<=\d)\s*([A-Za-z]{3})$/.exec(cell) : null;
  const dividend = parseNumberCell(code ? cell.replace(code[0], "") : cell, "dividend", line, mark) ?? 0;
  const currency = code ? currencyCodeSchema.parse(code[1] ?? code[2]) : detectCurrency(cell);
  return { dividend, dividendCurrency: currency ?? (cell.includes("$") ? "$" : undefined) };
}

function readRow(cells: string[], line: number, date: IsoDate, columns: Columns, mark: DecimalMark): Row | ActionRow {
  const split = parseSplitCell(getCell(cells, columns.split), line, mark);
  const { dividend, dividendCurrency } = readDividend(getCell(cells, columns.dividend), line, mark);
  const close = parseNumberCell(getCell(cells, columns.close), "close", line, mark);
  if (close === null) return { date, dividend, dividendCurrency, split };
  return {
    line,
    date,
    open: parseNumberCell(getCell(cells, columns.open), "open", line, mark),
    high: parseNumberCell(getCell(cells, columns.high), "high", line, mark),
    low: parseNumberCell(getCell(cells, columns.low), "low", line, mark),
    close,
    volume: parseNumberCell(getCell(cells, columns.volume), "volume", line, mark),
    adjustedClose: parseNumberCell(getCell(cells, columns.adjusted), "adjusted", line, mark),
    dividend,
    dividendCurrency,
    split,
  };
}

function readCurrency(cells: string[], line: number, columns: Columns): string {
  const cell = getCell(cells, columns.currency);
  if (isMissingValue(cell)) return detectCurrency(getCell(cells, columns.close)) ?? "";
  const code =
    currencyCodeSchema.safeParse(cell).data ?? detectCurrency(cell) ?? (/^(US)?\$$/.test(cell) ? "USD" : undefined);
  if (code === undefined)
    throw createLineError(line, `the currency "${toSingleLine(cell, 40)}" is not a code such as USD, EUR or GBp`);
  return code;
}

function assertRowComplete(cells: string[], line: number, { header, groups }: Layout): void {
  if (cells.length === header.length) return;
  const hasExtraCells = cells.slice(header.length).some((cell) => cell.trim() !== "");
  const isTruncated = groups.some(({ columns }) =>
    NUMERIC_FIELDS.some((field) => (columns[field] ?? 0) >= cells.length),
  );
  if (hasExtraCells || (isTruncated && cells.slice(1).some((cell) => !isMissingValue(cell.trim())))) {
    const hint = hasExtraCells ? "A number with a comma in it needs quotes" : "The row may be cut off";
    throw createLineError(line, `${cells.length} cells under a header of ${header.length}. ${hint}.`);
  }
}

/** Parses every row, grouped by ticker. `footerLineCount` is the number of text lines after the last price row. */
export function readListings(
  text: string,
  layout: Layout,
  options: ImportOptions,
): { listings: Listing[]; footerLineCount: number } {
  const { order, mark } = detectConventions(text, layout, options);
  const listings = new Map<string, Listing>();
  const dateColumn = layout.groups[0]?.columns.date ?? 0;
  const labels = new Set(["date", "price", "ticker", normalizeHeader(layout.header[dateColumn] ?? "")]).difference(
    new Set([""]),
  );
  const footerErrors: DomainError[] = [];
  const tomorrow = toUtcDate(Date.now() + DAY_MS);
  visitRows(text, layout, (cells, line) => {
    const dateCell = getCell(cells, dateColumn);
    const date = readDate(dateCell, order);
    if (date === undefined || date < EARLIEST_YEAR) {
      if (labels.has(normalizeHeader(dateCell))) return true;
      const dateError = createLineError(line, `"${toSingleLine(dateCell, 40)}" is not a date`);
      // A total or an attribution may follow the data, but a price row with an invalid date is an error.
      const hasPrice = layout.groups.some(({ columns }) => readNumber(getCell(cells, columns.close), mark));
      if (hasPrice && !/total|sum|average|mean/i.test(cells.join())) throw dateError;
      if (hasPrice || /^\d/.test(dateCell) || listings.size > 0) footerErrors.push(dateError);
      return true;
    }
    if (footerErrors[0]) throw footerErrors[0];
    if (date > tomorrow) throw createLineError(line, `${date} is in the future`);
    assertRowComplete(cells, line, layout);
    for (const { ticker: groupTicker, columns } of layout.groups) {
      const ticker = groupTicker ?? getCell(cells, columns.ticker ?? columns.company);
      let listing = listings.get(ticker);
      if (!listing) {
        const company = getCell(cells, columns.company);
        listing = {
          ticker,
          isNameColumn: groupTicker === undefined && columns.ticker === undefined,
          // Some exports put a numeric id under "name".
          company: /\p{L}/u.test(company) ? company : "",
          currency: options.currency ?? readCurrency(cells, line, columns),
          hasTimeOfDay: hasTimeOfDay(dateCell),
          rows: [],
          emptyRows: [],
        };
        listings.set(ticker, listing);
      }
      if (ticker === "" && listings.size > 1) throw createLineError(line, "the ticker is missing");
      const row = readRow(cells, line, date, columns, mark);
      if (dateCell.length > 10) row.hour = findWholeHour(dateCell);
      if ("close" in row) listing.rows.push(row);
      else listing.emptyRows.push(row);
    }
    return true;
  });
  if (listings.size === 0 && footerErrors[0]) throw footerErrors[0];
  return { listings: [...listings.values()], footerLineCount: footerErrors.length };
}
