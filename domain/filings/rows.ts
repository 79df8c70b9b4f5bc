// Normalizes a table's raw cells to rows with a label and one figure per column.
import { median, mode } from "simple-statistics";
import { parseFigure, normalizeText, type Block, CURRENCY_SYMBOL } from "./document.ts";

const TRAILING_FOOTNOTE_MARK = /(?<=^[($]*\d[\d,.]*\)?) ?(?:\([a-z]\)|\*+)$/;
const POSSIBLE_FOOTNOTE_MARK = /^\(\d\)$/;
const BLANK_CELL = "—";
const LONE_SYMBOL = new RegExp(`^${CURRENCY_SYMBOL}$`);

export interface RawRow {
  cells: string[];
  /** The right edge of each cell, in arbitrary units. */
  ends: number[];
}

/** Drops or merges the separate cells that filings use for spacers, currency symbols and closing parentheses. */
export function normalizeRow(rawCells: readonly string[], widths: readonly number[] = []): RawRow {
  const cells: string[] = [];
  const ends: number[] = [];
  let end = 0;
  for (const [index, text] of rawCells.entries()) {
    end += widths[index] ?? 1;
    const cell = text === "" ? "" : normalizeText(text).replaceAll("|", "/");
    if (cell === "" || cell === "$") continue;
    if (
      cells.length > 0 &&
      (/^[)%\s]+$/.test(cell) ||
        /^\$?\s?\($/.test(cells.at(-1) ?? "") ||
        (cells.length > 1 && LONE_SYMBOL.test(cells.at(-1) ?? "") && parseFigure(cell) !== undefined))
    ) {
      cells[cells.length - 1] += cell;
      continue;
    }
    const strippedCell = cell
      .replace(/^\$ ?(?=[\d(.—–-])/, "")
      .replace(/^\( (?=\d)/, "(")
      // Remove a trailing dollar sign, which belongs to the next column.
      .replace(/(?<=[\d)—–]) ?\$$/, "")
      .replace(TRAILING_FOOTNOTE_MARK, "");
    const isUnlabelled = cells.length === 0 && index > 0 && parseFigure(strippedCell) !== undefined;
    cells.push(...(isUnlabelled ? ["", strippedCell] : [strippedCell]));
    ends.push(...(isUnlabelled ? [0, end] : [end]));
  }
  return { cells, ends };
}

const isFigure = (cell: string): boolean => parseFigure(cell) !== undefined && !/^(19|20)\d\d$/.test(cell);

/**
 * Aligns a row's figures to `columnEnds`, so that a blank cell does not shift the prior year's figure into the current
 * year's column, and a footnote mark such as (1) is not parsed as -1.
 */
function alignToColumns({ cells, ends }: RawRow, columnEnds: readonly number[]): string[] {
  const [label = "", ...figureCells] = cells;
  const figures = figureCells.map((cell, index) => ({ cell, end: ends[index + 1] ?? 0 }));
  const measureColumnGap = (end: number): number => Math.min(...columnEnds.map((column) => Math.abs(column - end)));
  if (figures.length > columnEnds.length) {
    const footnoteMarks = figures
      .filter(({ cell }) => POSSIBLE_FOOTNOTE_MARK.test(cell))
      .sort((a, b) => measureColumnGap(b.end) - measureColumnGap(a.end));
    const extraCells = footnoteMarks.slice(0, figures.length - columnEnds.length);
    return [label, ...figures.filter((figure) => !extraCells.includes(figure)).map(({ cell }) => cell)];
  }
  const byColumn = new Map(
    figures.map(({ cell, end }) => [
      columnEnds.findIndex((column) => Math.abs(column - end) === measureColumnGap(end)),
      cell,
    ]),
  );
  const canAlign = figures.length < columnEnds.length && byColumn.size === figures.length;
  return canAlign ? [label, ...columnEnds.map((_, column) => byColumn.get(column) ?? BLANK_CELL)] : cells;
}

/**
 * Converts `rows` to a table block. With figures in fewer than two rows, the table is only layout (a bullet, a heading
 * or a page footer), and becomes paragraphs.
 */
export function convertRowsToBlocks(rows: readonly RawRow[], emphasized = false): Block[] {
  const rowsWithFigures = rows.filter(({ cells }) =>
    cells.some((cell, index) => index > 0 && parseFigure(cell) !== undefined),
  );
  if (rowsWithFigures.length < 2) return rows.map(({ cells }) => ({ text: cells.join(" ").trim(), emphasized }));
  const numericRows = new Set(rowsWithFigures.filter(({ cells }) => cells.slice(1).every(isFigure)));
  const modalCellCount = numericRows.size > 0 ? mode([...numericRows].map(({ cells }) => cells.length)) : 0;
  const fullRows = [...numericRows].filter(({ cells }) => cells.length === modalCellCount);
  const columnEnds =
    fullRows[0]?.ends.slice(1).map((_, column) => median(fullRows.map(({ ends }) => ends[column + 1] ?? 0))) ?? [];
  return [
    {
      rows: rows.map((row) =>
        numericRows.has(row) && fullRows.length > numericRows.size / 2 ? alignToColumns(row, columnEnds) : row.cells,
      ),
    },
  ];
}
