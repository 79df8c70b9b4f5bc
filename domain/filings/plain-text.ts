// Parses plain-text filings, whose table cells are separated by pipes, tabs or runs of spaces.
import { parseFigure, normalizeText, type Block } from "./document.ts";
import { isTableStart, stripMarkdown } from "./markdown.ts";
import { convertRowsToBlocks, normalizeRow, type RawRow } from "./rows.ts";
import { getHeaderRows, countYears } from "./statement.ts";

const MAX_CELL_CHARS = 400;
const MAX_LABEL_CHARS = 120;
/** The approximate maximum line length of hard-wrapped text. */
const MAX_WRAPPED_LINE_CHARS = 135;
/** A converter that keeps hidden XBRL concatenates its values into very long tokens. */
const HIDDEN_XBRL = /(?<!\S)\S{100,}/g;
/** Matches where a converter dropped a paragraph break. It does not match inside JPMorganChase or iPhone. */
const MISSING_PARAGRAPH_BREAK = new RegExp(
  [
    /(?<=[a-z\d)%”][.:]|\.[”)])(?=[A-Z•])/,
    /(?<=[a-z]{3}|[A-Z]{3}|\d)(?=(?:The|Our|We|In|This|These|As|During|Total|Consolidated) |CONSOLIDATED )/,
    // A page number, between the page's last sentence and the next page's heading.
    /(?<=[a-z]{3}\. ?)(?=\d{1,3}[A-Z][A-Za-z]{2})/,
    /(?<=[A-Z]{2}\.)(?=CONSOLIDATED |Consolidated )/,
    /(?<=Factors|FACTORS|Business|BUSINESS|Operations|OPERATIONS|[Aa]nalysis)(?=[A-Z])/,
    /(?<=[a-zA-Z\d.)])(?=(?:Item|ITEM)\s\d|•)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

function parseDelimitedRow(line: string): RawRow | undefined {
  const cells = line.split(/[|\t]/);
  // A page footer also contains pipes, and may be concatenated with the adjacent prose.
  const isRow =
    /[|\t]\s*$/.test(line) || (!/form\s10-k/i.test(line) && cells.every((cell) => cell.length <= MAX_CELL_CHARS));
  return isRow ? normalizeRow(cells) : undefined;
}

/** Each cell keeps its leading spaces, so that the cumulative width is the cell's end column. */
function parseSpacedRow(line: string): RawRow {
  const cells = ` ${line}`.replace(/\.{3,}/g, (leader) => " ".repeat(leader.length)).split(/(?<=\S|^ )(?=\s{2}|\s\$)/);
  return normalizeRow(
    cells,
    cells.map(({ length }) => length),
  );
}

function parseRow(line: string): RawRow | undefined {
  if (/[|\t]/.test(line)) return parseDelimitedRow(line);
  const row = line.length <= MAX_CELL_CHARS ? parseSpacedRow(line) : undefined;
  return row?.cells.slice(1).some((cell) => parseFigure(cell) !== undefined || /\d{4}$/.test(cell)) ? row : undefined;
}

function splitParagraphs(text: string): Block[] {
  return text
    .replace(HIDDEN_XBRL, " ")
    .split(MISSING_PARAGRAPH_BREAK)
    .map((part) => ({ text: normalizeText(part), emphasized: false }))
    .filter((part) => part.text !== "");
}

function hasPageNumber(cells: readonly string[] = []): boolean {
  const figures = cells.filter((cell) => parseFigure(cell) !== undefined);
  return figures.length === 1 && /^\d{1,3}$/.test(figures[0] ?? "");
}

/** A page footer would be parsed as the first row of figures, and hide the years in the header below it. */
function removeFooter(rows: RawRow[]): RawRow[] {
  const table = rows.map(({ cells }) => cells);
  const footerIndex = getHeaderRows(table).length;
  return hasPageNumber(table[footerIndex]) && countYears(table.slice(footerIndex + 1)) > 1
    ? rows.slice(footerIndex + 1)
    : rows;
}

export function readPlainText(text: string): Block[] {
  const contentLines = text
    .split(/\r\n?|\n/)
    .map((line, index, allLines) => ({ line: stripMarkdown(line), startsTable: isTableStart(allLines, index) }))
    .filter(({ line }) => !/^[\s|:]*[-=_]{3}[-=_\s|:]*$/.test(line));
  const lines = contentLines.map(({ line }) => line);
  const parsedRows = lines.map(parseRow);
  const isHardWrapped =
    lines.filter((line, index) => !parsedRows[index] && line.length > MAX_WRAPPED_LINE_CHARS).length <
    lines.length / 100;
  const blocks: Block[][] = [];
  let rows: RawRow[] = [];
  let paragraph: string[] = [];
  const endParagraph = (): void => void (blocks.push(splitParagraphs(paragraph.join(" "))), (paragraph = []));
  const closeTable = (): void => void (blocks.push(convertRowsToBlocks(removeFooter(rows))), (rows = []));
  // A heading inside a table may be a short line with no cell separators.
  const isRowHeading = (index: number): boolean =>
    normalizeText(lines[index] ?? "").length < MAX_LABEL_CHARS &&
    !/\.\s*$|statements?\b|balance sheets?|^\W*\d+\W*$|^(part|item|note)\s/i.test(lines[index] ?? "") &&
    [1, 2, 3].some((offset) => parsedRows[index + offset]) &&
    !contentLines.slice(index + 1, index + 4).some(({ startsTable }) => startsTable);

  for (const [index, line] of lines.entries()) {
    const row = parsedRows[index];
    if (contentLines[index]?.startsTable && rows.length > 0) closeTable();
    if (line.trim() === "") endParagraph();
    else if (row || (rows.length > 0 && isRowHeading(index))) {
      endParagraph();
      if (row?.cells.length !== 0) rows.push(row ?? parseSpacedRow(line));
    } else {
      if (rows.length > 0) closeTable();
      paragraph.push(line);
      if (!isHardWrapped) endParagraph();
    }
  }
  endParagraph();
  closeTable();
  return blocks.flat();
}
