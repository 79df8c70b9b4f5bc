// Parses a financial table: maps columns to years, and normalizes row labels.
import { MONTHS } from "../core/dates.ts";
import { parseFigure } from "./document.ts";

export interface Row {
  /** The row's index in the table. */
  rowIndex: number;
  /** The original label text. */
  label: string;
  /** The normalized label, for pattern matching. A row labelled only "Total" is named after its heading. */
  name: string;
  /** The normalized label of the nearest preceding row with no figures. */
  heading: string;
  /** The current year's value as an unscaled decimal string. */
  current: string;
  prior: string | undefined;
}

interface ColumnLayout {
  count: number;
  current: number;
  prior: number | undefined;
  /** Whether each year has a second column, with a percentage of sales. */
  hasPercentColumns: boolean;
}

const YEAR = /(?<![\d.])(?:19[89]|20\d)\d(?!\d|,\d)/g;
const SHORT_MONTHS = MONTHS.map((name) => name.slice(0, 3));
/** Matches where a converter dropped the spaces of a label, as in "NetSalesandRevenues". */
const MISSING_SPACE = /(?<=[A-Za-z][a-z]{2})(and|of|to|from|before)?(?=[A-Z])/g;
export const SCALES: Record<string, number> = { thousand: 1e3, million: 1e6, billion: 1e9 };

/**
 * Lowercases `label`, removes note references, parentheticals and punctuation, and maps "earnings" and "loss" to
 * "income".
 */
export function normalizeRowName(label: string): string {
  return (
    label
      .replace(MISSING_SPACE, " $1 ")
      .toLowerCase()
      .replace(/\((diluted|basic)\)/g, "$1")
      // In "Net (loss)", the parenthesized word is the row's only noun, so keep it.
      .replace(/(?<=^|\b(?:net|operating) )\(loss\)(?!\W*(?:profit|gain))/, "loss")
      .replace(/\([^()]*\)|\[[^[\]]*\]|[’'`\ufffd]s?\b|\bnotes? \d+\b/g, " ")
      .replaceAll("&", " and ")
      .replace(/[^a-z]+/g, " ")
      .replace(/\b(earnings|loss(es)?)\b/g, "income")
      .replace(/\bincome (income )+|\bincome income$/g, "income ")
      .replace(/\brevenues\b/g, "revenue")
      .replace(/\bcosts\b/g, "cost")
      .replace(/\bnon (?=[a-z])/g, "non")
      .trim()
  );
}

/** Parses the multiplier of a table's amounts from text such as "(In millions, except shares in thousands)". */
export function parseScale(lines: readonly string[]): number | undefined {
  for (const line of lines) {
    const text = line
      .toLowerCase()
      // Ignore units that apply only to share counts.
      .replace(/(?<=^|\(|\) )shares?(?: data| amounts)? in \w+/, "")
      .replace(/\bexcept\b.*|\bshares?( data| amounts)? in \w+(?=.*(thousand|million))/g, "");
    const unit = /(?:\bin |\(\W{0,3}|^\W{0,3}|\| )(?:\W{0,2}|us\W{0,3})(thousand|million|billion)s?\b/.exec(text)?.[1];
    if (unit !== undefined) return SCALES[unit];
    if (/\(\W?000\W?s?( omitted)?\)|\bin \W?000/.test(text)) return SCALES["thousand"];
  }
  return undefined;
}

function isDataRow(cells: readonly string[]): boolean {
  return cells
    .slice(1)
    .some((cell) => /\d/.test(cell) && parseFigure(cell) !== undefined && !/^(19|20)\d\d$/.test(cell));
}

export function getHeaderRows(rows: readonly string[][]): string[][] {
  return rows.slice(0, Math.max(0, rows.findIndex(isDataRow)));
}

/**
 * Finds the current and prior year columns, which may be in either order. Months are compared too, because two fiscal
 * years can end in January and December of one calendar year.
 */
function detectColumns(rows: readonly string[][]): ColumnLayout {
  const header = getHeaderRows(rows);
  const datesByRow = header.map((cells, index) => {
    const years = cells.filter((cell) => cell.match(YEAR)?.length === 1 && !/change|\bvs\b/i.test(cell));
    return years.map((cell, column) => {
      const text = `${cell} ${header[index - 1]?.at(column - years.length) ?? ""}`.toLowerCase();
      const month = SHORT_MONTHS.indexOf(new RegExp(SHORT_MONTHS.join("|")).exec(text)?.[0] ?? "");
      return { year: Number(cell.match(YEAR)?.[0]), month };
    });
  });
  const dates = datesByRow.reduce((longest, rowDates) => (rowDates.length >= longest.length ? rowDates : longest), []);
  const latestFirst = dates
    .map((date, column) => ({ ...date, column }))
    .sort((a, b) => b.year - a.year || b.month - a.month);
  const [latest] = latestFirst;
  const prior = latestFirst.find(({ year, month }) => year !== latest?.year || month !== latest.month);
  const hasPercentColumns = header.some(
    (cells) => cells.filter((cell) => /%|percent/i.test(cell)).length >= dates.length,
  );
  return { count: dates.length, current: latest?.column ?? 0, prior: prior?.column, hasPercentColumns };
}

export function countYears(rows: readonly string[][]): number {
  return detectColumns(rows).count;
}

function parseRowValues(cells: readonly string[], { count, hasPercentColumns }: ColumnLayout): (string | undefined)[] {
  const values = cells.slice(1).flatMap((cell) => parseFigure(cell) ?? []);
  // An unparsable figure keeps its column, so that the prior year's value is not read as the current year's.
  const numericCells = cells.slice(1).filter((cell) => /\d/.test(cell) || parseFigure(cell) !== undefined);
  if (values.length > 0 && values.length < count && numericCells.length === count) return numericCells.map(parseFigure);
  if (hasPercentColumns && values.length === count * 2) return values.filter((_, index) => index % 2 === 0);
  // An extra leading value of one or two digits is a note reference.
  return count > 0 && values.length === count + 1 && /^\d{1,2}$/.test(values[0] ?? "") ? values.slice(1) : values;
}

/** Names a balance sheet's two unlabelled totals. They are equal, and the liabilities are listed between them. */
function labelBalanceTotals(rows: Row[], table: readonly string[][]): Row[] {
  const isUnlabelled = ({ label }: Row): boolean => ["", "total"].includes(normalizeRowName(label));
  const assetsTotal = rows.find(
    (row) => isUnlabelled(row) && /^(current )?liabilities/.test(normalizeRowName(table[row.rowIndex + 1]?.[0] ?? "")),
  );
  if (!assetsTotal || rows.some(({ name }) => name === "total assets")) return rows;
  const liabilitiesAndEquityTotal = rows.findLast(
    (row) => row !== assetsTotal && row.current === assetsTotal.current && row.prior === assetsTotal.prior,
  );
  if (!liabilitiesAndEquityTotal || liabilitiesAndEquityTotal.rowIndex < assetsTotal.rowIndex) return rows;
  assetsTotal.name = "total assets";
  if (isUnlabelled(liabilitiesAndEquityTotal)) liabilitiesAndEquityTotal.name = "total liabilities and equity";
  return rows;
}

/** Parses the rows of `table` that contain figures. */
export function parseRows(table: readonly string[][]): Row[] {
  const columns = detectColumns(table);
  const rows: Row[] = [];
  let heading = "";
  let headingIndex = -1;
  for (const [rowIndex, cells] of table.entries()) {
    const label = cells[0] ?? "";
    const values = isDataRow(cells) || rows.length > 0 ? parseRowValues(cells, columns) : [];
    const repeatsYears = values.length > 0 && cells.slice(1).every((cell) => /^(19|20)\d\d$/.test(cell));
    if (values.length === 0 || repeatsYears) {
      if (normalizeRowName(label) !== "") {
        heading = normalizeRowName(label);
        headingIndex = rowIndex;
      }
      continue;
    }
    const normalizedLabel = normalizeRowName(label);
    const isWrappedLabel =
      headingIndex === rowIndex - 1 && /^[a-z]+\b/.test(label) && !table[headingIndex]?.[0]?.endsWith(":");
    const name =
      normalizedLabel === "" || normalizedLabel === "total"
        ? `total ${heading}`
        : isWrappedLabel
          ? `${heading} ${normalizedLabel}`
          : normalizedLabel;
    const missingCount = columns.current > 0 ? Math.max(0, columns.count - values.length) : 0;
    const current = values[columns.current - missingCount];
    const prior = columns.prior === undefined ? undefined : values[columns.prior - missingCount];
    if (current !== undefined) rows.push({ rowIndex, label, name, heading, current, prior });
  }
  return labelBalanceTotals(rows, table);
}
