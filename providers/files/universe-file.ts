// Parses a universe file: intervals, changes, snapshots or a list of tickers.
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import { isTicker, normalizeTicker } from "../../domain/market/ticker.ts";
import {
  convertSnapshots,
  mergeIntervals,
  type MemberChange,
  type MemberInterval,
} from "../../domain/research/membership.ts";
import { readDate, resolveDateOrder, type DateOrder } from "./dates.ts";
import { isMissingValue } from "./numbers.ts";
import { createLineError, getCell, visitRows } from "./rows.ts";
import { findUniverseLayout, HEADER_ADVICE, type UniverseLayout } from "./universe-header.ts";

type Membership =
  | { format: "intervals" | "snapshots" | "list"; intervals: MemberInterval[] }
  | { format: "changes"; changes: MemberChange[] };
export type UniverseFile = Membership & { notes: string[] };

interface Row {
  cells: string[];
  line: number;
}

const MAX_LINES = 500_000;
const MAX_TICKER_CHARS = 40;
const EARLIEST_YEAR = "1800";
/** NA is a ticker, so `isMissingValue` does not apply to tickers. */
const NO_TICKER = /^(?:|[-–—]+|#?n\/a|null|none|nan)$/i;
const OPEN_END = /^(?:present|current|now|today|nat)$/i;
const SHARE_CLASS_AFTER_SPACE = /^([A-Z]+) ([ABC])$/i;

function parseTicker(text: string, line: number, advice = ""): string {
  const ticker = text.length <= MAX_TICKER_CHARS ? normalizeTicker(text.replace(SHARE_CLASS_AFTER_SPACE, "$1.$2")) : "";
  // A number or a date has the syntax of a ticker, but here it is a value from another column.
  if (isTicker(ticker) && /[A-Z]/.test(ticker)) return ticker;
  throw createLineError(
    line,
    `"${toSingleLine(text.slice(0, 200), MAX_TICKER_CHARS)}" is not a ticker${advice && `. ${advice}`}`,
  );
}

/** Splits at delimiters, and at spaces unless the words look like a name or a title. */
function splitTickers(text: string): string[] {
  return text
    .split(/[,;|\t\n]/)
    .map((item) => item.replace(/["'[\]]/g, "").trim())
    .filter((item) => !NO_TICKER.test(item))
    .flatMap((item) => {
      if (!item.includes(" ") || SHARE_CLASS_AFTER_SPACE.test(item)) return item;
      const words = item.split(/ +/);
      const hasOneCase = item === item.toUpperCase() || item === item.toLowerCase();
      return hasOneCase && !/[a-z]{6}/i.test(item) ? words : item;
    });
}

function toUndatedIntervals(tickers: readonly string[]): MemberInterval[] {
  return [...new Set(tickers)].map((ticker) => ({ ticker, startDate: null, endDate: null }));
}

function readPlainList(text: string): MemberInterval[] {
  const items = text
    .split("\n")
    .flatMap((content, index) => splitTickers(content.replace(/#.*/, "")).map((item) => ({ item, line: index + 1 })));
  const hasUpperCase = items.some(({ item }) => /^[A-Z]{2}/.test(item));
  return toUndatedIntervals(
    items.map(({ item, line }) => {
      // "Watchlist" and "Apple" have the syntax of a ticker, but are a title and a name.
      if (/^[A-Z]?[a-z]{6,}$/.test(item) || (hasUpperCase && /^[A-Z][a-z]+$/.test(item)))
        throw createLineError(line, `"${toSingleLine(item, MAX_TICKER_CHARS)}" looks like a name. ${HEADER_ADVICE}`);
      return parseTicker(item, line, HEADER_ADVICE);
    }),
  );
}

/** Returns the data rows, without repeated headers and without text at the end of the file. */
function readRows(text: string, layout: UniverseLayout, notes: string[]): Row[] {
  const { header, columns } = layout;
  const rows: Row[] = [];
  const headerText = header.join().toLowerCase();
  visitRows(text, layout, (cells, line) => {
    if (cells.length !== header.length || cells.join().toLowerCase() !== headerText) rows.push({ cells, line });
    return true;
  });
  const isFooter = ({ cells }: Row): boolean => {
    const [first = "", ...others] = cells.map((cell) => cell.trim()).filter(Boolean);
    return (
      /^totals?\b/i.test(first) ||
      (header.length > 1 && others.length === 0 && /^\D.*\s.*[a-z]/.test(first.slice(0, 200)))
    );
  };
  const footer = rows.splice(rows.findLastIndex((row) => !isFooter(row)) + 1);
  if (footer.length > 0) notes.push(`Skipped ${formatCount(footer.length, "line")} of text at the end.`);

  // A list of tickers in the last column needs no quotes.
  const endsWithList = (layout.format === "snapshots" || header.length === 1) && columns.ticker === header.length - 1;
  for (const { cells, line } of rows) {
    if (endsWithList) cells.push(cells.splice(header.length - 1).join());
    else if (cells.slice(header.length).some((cell) => cell.trim() !== ""))
      throw createLineError(
        line,
        `${cells.length} cells under a header of ${header.length}. A cell with several tickers needs quotes.`,
      );
  }
  return rows;
}

function createDateParser(
  rows: readonly Row[],
  { columns }: UniverseLayout,
  requestedOrder: DateOrder | undefined,
): (row: Row, column: number | undefined) => IsoDate {
  const dateColumns = [columns.date, columns.start, columns.end];
  const order = resolveDateOrder(
    rows.flatMap(({ cells }) => dateColumns.map((column) => getCell(cells, column).slice(0, 60))),
    requestedOrder,
  );
  return ({ cells, line }, column) => {
    const cell = getCell(cells, column).slice(0, 60);
    const date = readDate(cell, order);
    if (date !== undefined && date >= EARLIEST_YEAR) return date;
    throw createLineError(line, cell === "" ? "the date is missing" : `"${toSingleLine(cell, 40)}" is not a date`);
  };
}

function readTickerList({ cells, line }: Row, column: number | undefined): string[] {
  return splitTickers(getCell(cells, column)).map((item) => parseTicker(item, line));
}

function readIntervals(rows: Row[], layout: UniverseLayout, order: DateOrder | undefined): Membership {
  const { columns } = layout;
  const parseDate = createDateParser(rows, layout, order);
  const intervals = rows.map((row) => {
    const tickerCell = getCell(row.cells, columns.ticker);
    if (NO_TICKER.test(tickerCell)) throw createLineError(row.line, "the ticker is missing");
    const ticker = parseTicker(tickerCell, row.line);
    const startDate = parseDate(row, columns.start);
    const endCell = getCell(row.cells, columns.end);
    const endDate = isMissingValue(endCell) || OPEN_END.test(endCell) ? null : parseDate(row, columns.end);
    if (endDate !== null && endDate < startDate)
      throw createLineError(row.line, `the end date ${endDate} of ${ticker} is before its start date ${startDate}`);
    return { ticker, startDate, endDate: endDate?.startsWith("9999") ? null : endDate };
  });
  return { format: "intervals", intervals: mergeIntervals(intervals) };
}

function readChanges(rows: Row[], layout: UniverseLayout, order: DateOrder | undefined): Membership {
  const parseDate = createDateParser(rows, layout, order);
  const changes = rows.flatMap((row) => {
    const date = parseDate(row, layout.columns.date);
    return [
      ...readTickerList(row, layout.columns.add).map((ticker) => ({ ticker, date, isMember: true })),
      ...readTickerList(row, layout.columns.remove).map((ticker) => ({ ticker, date, isMember: false })),
    ];
  });
  return { format: "changes", changes };
}

function readSnapshots(rows: Row[], layout: UniverseLayout, order: DateOrder | undefined): Membership {
  const parseDate = createDateParser(rows, layout, order);
  const snapshots = new Map<IsoDate, Set<string>>();
  for (const row of rows) {
    const members = snapshots.getOrInsertComputed(parseDate(row, layout.columns.date), () => new Set());
    const tickers = readTickerList(row, layout.columns.ticker);
    if (tickers.length === 0) throw createLineError(row.line, "the row has no ticker");
    for (const ticker of tickers) members.add(ticker);
  }
  return { format: "snapshots", intervals: convertSnapshots(snapshots) };
}

function readTable(allRows: Row[], layout: UniverseLayout, order: DateOrder | undefined, notes: string[]): Membership {
  const { columns, header } = layout;
  // A fund's holdings include cash and futures, which have no ticker.
  const rows = allRows.filter(({ cells }) => !NO_TICKER.test(getCell(cells, columns.ticker)));
  if (rows.length < allRows.length)
    notes.push(`Skipped ${formatCount(allRows.length - rows.length, "row")} with no ticker.`);
  const rowsByTicker = Map.groupBy(rows, ({ cells }) => getCell(cells, columns.ticker));
  const hasSeveralDates = (tickerRows: Row[]): boolean =>
    new Set(tickerRows.map(({ cells }) => getCell(cells, columns.date))).size > 1;
  if (rowsByTicker.values().some(hasSeveralDates)) return readSnapshots(rows, layout, order);
  const tickers = rows.flatMap((row) =>
    header.length === 1
      ? readTickerList(row, columns.ticker)
      : parseTicker(getCell(row.cells, columns.ticker), row.line),
  );
  return { format: "list", intervals: toUndatedIntervals(tickers) };
}

const READERS = { intervals: readIntervals, changes: readChanges, snapshots: readSnapshots, table: readTable };

/** Error messages omit the file's name, which the caller adds. */
export function readUniverseFile(content: string, order?: DateOrder): UniverseFile {
  if (content.includes("\0"))
    throw new DomainError("invalid", "not UTF-8 text. Decompress it, or save it from the spreadsheet as CSV in UTF-8.");
  const text = content.replace(/^\ufeff/, "").replace(/\r+\n?/g, "\n");
  if (text.split("\n", MAX_LINES + 2).length > MAX_LINES + 1)
    throw new DomainError("too-large", `it has more than ${formatCount(MAX_LINES, "line")}`);
  const layout = findUniverseLayout(text);
  const notes: string[] = [];
  const membership: Membership = layout
    ? READERS[layout.format](readRows(text, layout, notes), layout, order, notes)
    : { format: "list", intervals: readPlainList(text) };
  if ((membership.format === "changes" ? membership.changes : membership.intervals).length === 0)
    throw new DomainError("invalid", "it has no tickers");
  const usedColumns = membership.format === "list" ? [layout?.columns.ticker] : Object.values(layout?.columns ?? {});
  const ignored = layout?.header.filter((name, index) => name !== "" && !usedColumns.includes(index)) ?? [];
  if (ignored.length > 0) notes.push(`Ignored these columns: ${toSingleLine(ignored.join(", "), 500)}.`);
  return { ...membership, notes };
}
