// Finds the primary financial statements of a 10-K, which also repeats them in summaries, notes and parent-only
// statements.
import { isTable, type Block } from "./document.ts";
import { getHeaderRows, parseRows, parseScale, countYears, type Row } from "./statement.ts";

export const STATEMENTS = ["income", "balance", "cashFlow"] as const;
export type StatementKind = (typeof STATEMENTS)[number];

export interface FoundTable {
  /** The table's index in the filing's blocks. */
  blockIndex: number;
  /** The short lines above the table, which contain its title and units. */
  caption: string[];
  table: string[][];
  rows: Row[];
  scale: number | undefined;
}

interface StatementPatterns {
  title: RegExp;
  /** Patterns of the expected rows. At least one of the first two must match. */
  rows: RegExp[];
  /** The pattern of the final row, which shows that the table is complete and not split by a page break. */
  lastRow: RegExp;
}

const STATEMENT_PATTERNS: Record<StatementKind, StatementPatterns> = {
  income: {
    title:
      /statements? of (consolidated )?(\(?(net )?(loss|income|earnings)|operations|comprehensive)|(income|earnings|operations) statements?|consolidated results of operations/i,
    rows: [
      /^(total |net |operating )*(revenue|sales)|^(?!deferred|unearned|unbilled)\w+ (revenue|sales)$|interest income/,
      /^(total )?operating (expenses|cost)|^total (cost and )?expenses/,
      /\bnet income\b|^profit\b/,
      /\btax(es)?\b/,
      /per (\w+ )*share|dilut/,
    ],
    lastRow: /per (\w+ )*(share|unit)|dilut/,
  },
  balance: {
    title: /balance sheets?|statements? of (consolidated )?(financial )?(position|condition)|financial position/i,
    rows: [
      /^total assets$/,
      /^total (liabilities|capitalization) and/,
      /^cash\b/,
      /retained|accumulated deficit|reinvested|(distributions|dividends) in excess/,
      /^total .*(equity|deficit|capitalization)/,
    ],
    lastRow: /^total liabilities.* (equity|deficit|investment|capital)|^total capitalization and/,
  },
  cashFlow: {
    title: /statements? of (consolidated )?cash flows?|cash flows? statements?/i,
    rows: [/operating activities$/, /cash .* operations$/, /investing/, /financing/, /\bend of\b|\bending\b/],
    lastRow: /\bend of\b|\bending\b|financing activities$/,
  },
};

const NOT_PRIMARY =
  /condensed|parent|selected|summar|quarter|supplement|consolidating|pro forma|unaudited|guarantor|average|highlights|variable interest/i;
const TRAILING_YEARS = /\b(?:19|20)\d\d(?: (?:19|20)\d\d)+$/;
const CAPTION_LIMITS = { blocks: 7, chars: 220 };
const MAX_GAP_BLOCKS = 12;
const MAX_NEIGHBOUR_DISTANCE = 8;

function findCaption(blocks: readonly Block[], blockIndex: number): string[] {
  const caption: string[] = [];
  for (const block of blocks.slice(Math.max(0, blockIndex - CAPTION_LIMITS.blocks), blockIndex).reverse()) {
    if (isTable(block)) break;
    const isBoundary = block.text.length > CAPTION_LIMITS.chars || /[a-z]{4}\.$/.test(block.text);
    if (!isBoundary || caption.length === 0)
      caption.unshift(block.text.slice(-CAPTION_LIMITS.chars).replace(/^.*[a-z]\. (?=[A-Z])/, ""));
    if (isBoundary) break;
  }
  return caption;
}

/** Some filings put the year header in a separate table, which has no figures and so was parsed as a caption line. */
function addYearHeader(rows: string[][], caption: readonly string[]): string[][] {
  const years = TRAILING_YEARS.exec(caption.at(-1) ?? "")?.[0];
  return years !== undefined && countYears(rows) === 0 ? [["", ...years.split(" ")], ...rows] : rows;
}

export function findTables(blocks: readonly Block[]): FoundTable[] {
  return blocks.flatMap((block, blockIndex) => {
    if (!isTable(block)) return [];
    const caption = findCaption(blocks, blockIndex);
    const table = addYearHeader(block.rows, caption);
    const contextLines = [...getHeaderRows(table).map((cells) => cells.join(" | ")), ...caption.toReversed()];
    return [{ blockIndex, caption, table, rows: parseRows(table), scale: parseScale(contextLines) }];
  });
}

function hasRow({ rows }: FoundTable, pattern: RegExp): boolean {
  return rows.some(({ name, heading }) => pattern.test(name) || pattern.test(heading));
}

function listTitles({ caption, table }: FoundTable): string[] {
  return [...caption, ...getHeaderRows(table).map((cells) => cells[0] ?? "")];
}

/** A sentence that mentions a statement is not its title. */
function isTitled(foundTable: FoundTable, { title }: StatementPatterns): boolean {
  const isSentence = (line: string): boolean =>
    /[a-z][.:]$|\b(following|were|are|included?)\b/.test(line.split("(")[0] ?? "");
  return listTitles(foundTable).some((line) => title.test(line) && !isSentence(line));
}

/** Whether the table is a complete statement of any kind, and so cannot be the first page of the next table. */
function isCompleteStatement(foundTable: FoundTable): boolean {
  return Object.values(STATEMENT_PATTERNS).some(
    (patterns) => hasRow(foundTable, patterns.lastRow) && scoreStatementMatch(foundTable, patterns) > 0,
  );
}

function joinContinuedTable(
  foundTable: FoundTable,
  next: FoundTable | undefined,
  patterns: StatementPatterns,
): FoundTable {
  const isContinued =
    next &&
    next.blockIndex - foundTable.blockIndex <= MAX_GAP_BLOCKS &&
    !hasRow(foundTable, patterns.lastRow) &&
    hasRow(next, patterns.lastRow);
  if (!isContinued || isCompleteStatement(foundTable)) return foundTable;
  const table = [...foundTable.table, ...next.table];
  return { ...foundTable, table, rows: parseRows(table) };
}

function scoreStatementMatch(foundTable: FoundTable, patterns: StatementPatterns): number {
  const rowMatches = patterns.rows.map((pattern) => hasRow(foundTable, pattern));
  if ((!rowMatches[0] && !rowMatches[1]) || rowMatches.filter(Boolean).length < 3 || foundTable.rows.length < 5)
    return -Infinity;
  const yearCount = countYears(foundTable.table);
  const titles = listTitles(foundTable).join(" ");
  const hasChangeColumn = getHeaderRows(foundTable.table).some((cells) =>
    cells.slice(1).some((cell) => /change|increase|\bvs\b/i.test(cell)),
  );
  return (
    rowMatches.filter(Boolean).length +
    (isTitled(foundTable, patterns) ? 4 + Number(/consolidated/i.test(titles)) : 0) +
    (yearCount >= 1 && yearCount <= 3 ? 1 : -3) -
    (NOT_PRIMARY.test(titles) ? 4 : 0) -
    (hasChangeColumn ? 3 : 0)
  );
}

/** The primary statements are adjacent, and precede those of any subsidiary. */
export function findStatements(tables: readonly FoundTable[]): Partial<Record<StatementKind, FoundTable>> {
  const candidates = STATEMENTS.flatMap((kind) =>
    tables.flatMap((table, tableIndex) => {
      const foundTable = joinContinuedTable(table, tables[tableIndex + 1], STATEMENT_PATTERNS[kind]);
      const score = scoreStatementMatch(foundTable, STATEMENT_PATTERNS[kind]);
      return score > 0
        ? [{ kind, foundTable, tableIndex, score, titled: isTitled(foundTable, STATEMENT_PATTERNS[kind]) }]
        : [];
    }),
  );
  const titledKeys = new Set(
    candidates.filter((candidate) => candidate.titled).map(({ kind, tableIndex }) => `${kind} ${tableIndex}`),
  );
  const hasTitledNeighbour = (kind: StatementKind, tableIndex: number): boolean =>
    Array.from({ length: MAX_NEIGHBOUR_DISTANCE * 2 + 1 }).some((_, offset) =>
      titledKeys.has(`${kind} ${tableIndex - MAX_NEIGHBOUR_DISTANCE + offset}`),
    );
  // A converter may remove the titles with the page headers. A summary rarely includes the final rows of both
  // statements.
  const complete = candidates.filter(
    ({ kind, foundTable }) =>
      kind !== "cashFlow" &&
      hasRow(foundTable, STATEMENT_PATTERNS[kind].lastRow) &&
      countYears(foundTable.table) <= 3 &&
      !NOT_PRIMARY.test(listTitles(foundTable).join(" ")),
  );
  const paired = complete.filter((entry) =>
    complete.some(({ kind, tableIndex }) => kind !== entry.kind && Math.abs(tableIndex - entry.tableIndex) === 1),
  );
  const ranked = candidates
    .map((candidate) => ({
      ...candidate,
      paired: paired.includes(candidate),
      neighbourCount: STATEMENTS.filter(
        (kind) => kind !== candidate.kind && hasTitledNeighbour(kind, candidate.tableIndex),
      ).length,
    }))
    // An isolated table with no title is a summary.
    .filter((entry) => entry.titled || entry.paired || entry.neighbourCount > 0)
    .sort((a, b) => b.score + 2 * b.neighbourCount - (a.score + 2 * a.neighbourCount) || a.tableIndex - b.tableIndex);
  return Object.fromEntries(ranked.toReversed().map(({ kind, foundTable }) => [kind, foundTable]));
}
