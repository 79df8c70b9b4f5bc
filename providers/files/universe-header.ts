// Finds the header of a universe file, whose columns determine the file's format.
import { DELIMITERS, getBodyPosition, listHeaderLines, normalizeHeader, splitCells, type Layout } from "./header.ts";
import { createLineError } from "./rows.ts";

/** The normalized header names of each field. If a file has two for one field, the first in this list is used. */
const HEADER_NAMES = {
  ticker: "ticker symbol tickersymbol stocksymbol stockticker holdingticker stock code",
  tickers: "tickers symbols members constituents components stocks",
  start: "startdate start from fromdate datefrom since dateadded added",
  end: "enddate end to todate dateto until thru dateremoved removed",
  date: "date effectivedate asof asofdate datum",
  add: "add added additions addedticker addedtickers",
  remove: "remove removed removals deletions removedticker removedtickers",
  action: "action event",
};

export type UniverseColumns = Partial<Record<keyof typeof HEADER_NAMES, number>>;

export interface UniverseLayout extends Pick<Layout, "delimiter" | "offset" | "firstLine" | "header"> {
  /** A `table` has a ticker column. It holds snapshots if a ticker recurs on several dates, and is otherwise a list. */
  format: "intervals" | "changes" | "snapshots" | "table";
  columns: UniverseColumns;
}

export const HEADER_ADVICE =
  'A file has only tickers, or one of the headers "ticker", "ticker,start_date,end_date", "date,add,remove" and ' +
  '"date,tickers". A line that starts with # is skipped.';

function selectColumns(
  header: readonly string[],
  line: number,
): Pick<UniverseLayout, "format" | "columns"> | undefined {
  const names = header.map(normalizeHeader);
  const findColumn = (field: keyof typeof HEADER_NAMES): number | undefined => {
    const name = HEADER_NAMES[field].split(" ").find((candidate) => names.includes(candidate));
    if (name !== undefined && names.indexOf(name) !== names.lastIndexOf(name))
      throw createLineError(line, `two columns are named ${name}`);
    return name === undefined ? undefined : names.indexOf(name);
  };
  const date = findColumn("date");
  const singleTicker = findColumn("ticker");
  const ticker = singleTicker ?? findColumn("tickers");
  if (ticker === undefined) {
    const columns = { date, add: findColumn("add"), remove: findColumn("remove") };
    if (date === undefined || (columns.add ?? columns.remove) === undefined) return undefined;
    if (header.filter(Boolean).length > 2 && (columns.add === undefined || columns.remove === undefined))
      throw createLineError(line, `the header has no "${columns.add === undefined ? "add" : "remove"}" column`);
    return { format: "changes", columns };
  }
  const start = findColumn("start");
  const end = findColumn("end");
  if (start !== undefined && end !== undefined) return { format: "intervals", columns: { ticker, start, end } };
  // A table of today's members often has a "Date added" column, and no former members.
  if (end !== undefined || (start !== undefined && !names[start]?.endsWith("added")))
    throw createLineError(line, `the header has no "${end === undefined ? "end_date" : "start_date"}" column`);
  if (date !== undefined && findColumn("action") !== undefined)
    throw createLineError(line, 'changes need the header "date,add,remove", and not a column of actions');
  return {
    format: date !== undefined && singleTicker === undefined ? "snapshots" : "table",
    columns: { ticker, date },
  };
}

/** Returns undefined if no line is a header. A title can be a column's name, so the widest header wins. */
export function findUniverseLayout(text: string): UniverseLayout | undefined {
  const lines = listHeaderLines(text);
  const layouts = lines.flatMap((line, index) =>
    DELIMITERS.flatMap((delimiter): UniverseLayout[] => {
      const header = splitCells(line, delimiter);
      const selection = line.startsWith("# ") ? undefined : selectColumns(header, index + 1);
      return selection ? [{ ...selection, delimiter, header, ...getBodyPosition(lines, index) }] : [];
    }),
  );
  const countNames = ({ header }: UniverseLayout): number => header.filter(Boolean).length;
  return layouts.toSorted((a, b) => countNames(b) - countNames(a))[0];
}
