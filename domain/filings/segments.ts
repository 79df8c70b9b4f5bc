// Parses segment revenue tables in several layouts. A result is accepted only if it sums to the company's revenue.
import { parseFigure } from "./document.ts";
import { getHeaderRows, normalizeRowName, parseRows, type Row } from "./statement.ts";

export interface SegmentRow {
  name: string;
  /** In the table's units, not scaled. */
  revenue: string;
  rowIndex: number;
}

export const SEGMENT_REVENUE =
  /^(total |consolidated |net |operating |segment |external )*(revenue|sales)( and revenue| to .*customers| net.*)?$/;
const NON_SEGMENT_NAME =
  /^(total|consolidated|corporate|all other|eliminat|intersegment|reconcil|unallocated|less)|(total|eliminations?)$/;
/** The relative tolerance of the sum, which allows for corporate items and intersegment sales. */
const REVENUE_TOLERANCE = 0.04;

export function isGeographicTitle(title: string): boolean {
  return /geograph|countr|U\.S\. and non/i.test(title) && !/reportable|operating segments/i.test(title);
}

const normalizeLabel = (label: string): string => label.replace(/\s*\(\w{1,2}\)|:$/g, "");

/**
 * Reads a layout with a heading for each segment and its revenue below. Of a sales row and a total row, the later one
 * is used.
 */
function readSegmentBlocks(table: readonly string[][], rows: readonly Row[]): SegmentRow[] {
  const byHeading = new Map(rows.filter(({ name }) => SEGMENT_REVENUE.test(name)).map((row) => [row.heading, row]));
  return [...byHeading.values()].map(({ heading, current, rowIndex }) => ({
    name: normalizeLabel(
      table.slice(0, rowIndex).findLast(([label = ""]) => normalizeRowName(label) === heading)?.[0] ?? "",
    ),
    revenue: current,
    rowIndex,
  }));
}

/** Parses a layout with one row per segment, ending at the total row. */
function readSegmentRows(rows: readonly Row[]): SegmentRow[] {
  const startIndex = Math.max(
    0,
    rows.findIndex(({ heading }) => SEGMENT_REVENUE.test(heading)),
  );
  const totalIndex = rows.findIndex(
    ({ name }, rowIndex) => rowIndex > startIndex && /^(total|consolidated)/.test(name),
  );
  return rows
    .slice(startIndex, Math.max(0, totalIndex))
    .map(({ label, current, rowIndex }) => ({ name: normalizeLabel(label), revenue: current, rowIndex }));
}

/** Parses a layout with one column per segment, or per segment and year. */
function readSegmentColumns(table: readonly string[][], rows: readonly Row[]): SegmentRow[][] {
  const row =
    rows.find(({ name }) => SEGMENT_REVENUE.test(name) && name.startsWith("total")) ??
    rows.find(({ name }) => SEGMENT_REVENUE.test(name));
  const values = table[row?.rowIndex ?? -1]?.slice(1).flatMap((cell) => parseFigure(cell) ?? []) ?? [];
  const years = getHeaderRows(table)
    .flat()
    .filter((cell) => /^20\d\d$/.test(cell));
  const offset = Math.max(0, years.indexOf(years.toSorted().at(-1) ?? ""));
  return getHeaderRows(table).map((cells) => {
    const names = cells.filter((cell) => cell !== "" && !/\d{4}|millions|thousands|year|change/i.test(cell));
    const stride = values.length / names.length;
    if (!row || !Number.isInteger(stride)) return [];
    return names.map((name, column) => ({
      name: normalizeLabel(name),
      revenue: values[column * stride + (stride > 1 ? offset : 0)] ?? "0",
      rowIndex: row.rowIndex,
    }));
  });
}

export function findSegments(table: readonly string[][], reportedRevenue: number): SegmentRow[] {
  const rows = parseRows(table);
  const candidates = [readSegmentBlocks(table, rows), ...readSegmentColumns(table, rows), readSegmentRows(rows)].map(
    (segments) =>
      segments.filter(
        ({ name, revenue }) =>
          Number(revenue) > 0 && /[a-z]{2}/i.test(name) && !NON_SEGMENT_NAME.test(normalizeRowName(name)),
      ),
  );
  const matchesRevenue = (segments: SegmentRow[]): boolean =>
    segments.length >= 2 &&
    Math.abs(segments.reduce((total, { revenue }) => total + Number(revenue), 0) / reportedRevenue - 1) <=
      REVENUE_TOLERANCE;
  return candidates.find(matchesRevenue) ?? [];
}
