// Selects the evidence that the agents receive from a filing: numbered lines, grouped by section.
import { z } from "zod";
import { truncateText } from "../core/text.ts";
import { detectCurrency } from "./currency.ts";
import { isTable, type Block } from "./document.ts";
import { extractBusiness, extractDiscussion, extractRisks } from "./find-prose.ts";
import { isGeographicTitle, SEGMENT_REVENUE, findSegments } from "./segments.ts";
import { findStatements, STATEMENTS, findTables, type FoundTable } from "./find-statements.ts";
import { detectShareScale, findDilutedShares, type ScaledTable } from "./share-count.ts";
import { parseRows } from "./statement.ts";
import { inferScale } from "./unstated-scale.ts";

const MAX_EVIDENCE_CHARS = 60_000;
const MAX_LABEL_CHARS = 170;
const MAX_STATEMENT_CHARS = 12_000;
const NOTE_TABLE_LIMITS = { rows: 70, chars: 3_500, contextBlocks: 6 };
const PAGE_HEADER_OR_FOOTER = /^(\W*\d+\W*|table of contents|part [iv]+|item \d+\w?|.*form 10-k.*)$/i;
const CELL_SEPARATOR = " | ";

const TITLES = {
  income: "Income statement",
  balance: "Balance sheet",
  cashFlow: "Cash flow statement",
  shares: "Share count",
  segments: "Segments",
  debt: "Debt",
  business: "Business",
  discussion: "Management's discussion",
  risks: "Risk factors",
};
export type SectionKind = keyof typeof TITLES;

export const evidenceSectionSchema = z.object({
  kind: z.enum(Object.keys(TITLES) as SectionKind[]),
  title: z.string(),
  scale: z.number().nullable().meta({ description: "What a table's amounts are multiplied by" }),
  currency: z.string().optional().meta({ description: "Of a table's amounts, unless it is USD" }),
  firstLine: z.number(),
  lines: z.array(z.string()),
});
export type EvidenceSection = z.infer<typeof evidenceSectionSchema>;
export type Evidence = EvidenceSection[];

type UnnumberedSection = Pick<EvidenceSection, "kind" | "scale" | "lines">;

const UNITS: Record<number, string> = { 1: "dollars", 1e3: "thousands", 1e6: "millions", 1e9: "billions" };

export function splitCells(line: string): string[] {
  return line.split(CELL_SEPARATOR);
}

function buildTableSection(
  kind: SectionKind,
  { caption, table, scale }: FoundTable,
  defaultScale: number,
): UnnumberedSection {
  const rows = table.map(([label = "", ...cells]) =>
    [truncateText(label, MAX_LABEL_CHARS), ...cells].join(CELL_SEPARATOR),
  );
  const title = caption.filter((line) => !PAGE_HEADER_OR_FOOTER.test(line)).slice(-3);
  return { kind, scale: scale ?? defaultScale, lines: [...title.map((line) => line.replaceAll("|", "/")), ...rows] };
}

/**
 * Returns the `count` highest-scoring tables within `NOTE_TABLE_LIMITS`. `context` is a table's text and the preceding
 * prose.
 */
function selectNoteTables(
  blocks: readonly Block[],
  tables: readonly FoundTable[],
  count: number,
  scoreTable: (candidate: FoundTable, context: string) => number,
): FoundTable[] {
  const getTableContext = ({ blockIndex, table }: FoundTable): string =>
    blocks
      .slice(Math.max(0, blockIndex - NOTE_TABLE_LIMITS.contextBlocks), blockIndex)
      .map((block) => (isTable(block) ? "" : block.text))
      .concat(table.flat())
      .join(" ");
  return tables
    .filter(
      ({ table }) =>
        table.length <= NOTE_TABLE_LIMITS.rows && table.flat().join(CELL_SEPARATOR).length <= NOTE_TABLE_LIMITS.chars,
    )
    .map((candidate) => ({ candidate, score: scoreTable(candidate, getTableContext(candidate)) }))
    .filter((scored) => scored.score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, count)
    .map(({ candidate }) => candidate);
}

function createSegmentScorer(income: FoundTable): (candidate: FoundTable, context: string) => number {
  const revenue = Math.max(
    ...income.rows.filter(({ name }) => SEGMENT_REVENUE.test(name)).map(({ current }) => Number(current)),
  );
  return ({ rows, table, blockIndex, caption }, context) => {
    const labels = rows.map(({ name, heading }) => `${name} ${heading}`).join(" ");
    const title = [...caption.slice(-2), table[0]?.[0]].join(" ");
    const hasProfit = /operating (income|profit)|from operations|(gross|segment) (profit|income)|net income/.test(
      labels,
    );
    const sumsToRevenue = /segment/i.test(context) && findSegments(table, revenue).length > 0;
    if (!sumsToRevenue) return Number(/segment/i.test(title) && /revenue|sales/.test(labels) && hasProfit);
    return (
      4 +
      2 * Number(hasProfit) +
      2 * Number(/segment/i.test(title)) +
      Number(blockIndex > income.blockIndex) -
      2 * Number(isGeographicTitle(title))
    );
  };
}

function scoreDebtTable({ rows }: FoundTable): number {
  const names = rows.map(({ name }) => name).join("\n");
  return /\b(debt|notes|borrowings)\b/.test(names) &&
    /^less .*(current|within one year|short term)|^current (portion|maturities) of .*debt/m.test(names)
    ? 1 + Number(/^(total )?(long term|noncurrent) .*debt/m.test(names))
    : 0;
}

/** Scores the note on earnings per share, which has the share count if the income statement does not. */
function scoreShareTable({ rows }: FoundTable, context: string): number {
  const shareRow = findDilutedShares(rows);
  if (!shareRow || !/dilut/.test(`${shareRow.name} ${shareRow.heading}`) || /quarter|pro forma/i.test(context))
    return 0;
  return 1 + Number(rows.some(({ name }) => /net income/.test(name)));
}

const toScaledTable = ({ lines, scale }: UnnumberedSection): ScaledTable => ({
  table: lines.map(splitCells),
  scale: scale ?? 1,
});

/** An audit requests the scale once for each line of a section. */
const shareScaleCache = new WeakMap<UnnumberedSection, number>();

/** Returns the multiplier of the share counts in `section`, which is one of `sections`. */
export function getShareScale(sections: readonly UnnumberedSection[], section: UnnumberedSection): number {
  const income = sections.find(({ kind }) => kind === "income") ?? section;
  return shareScaleCache.getOrInsertComputed(section, () =>
    detectShareScale(toScaledTable(section), toScaledTable(income)),
  );
}

/** Returns the title's note on the scale of share counts, or "" if `section` has none or scales them as its amounts. */
function describeShareScale(sections: readonly UnnumberedSection[], section: UnnumberedSection): string {
  if (section.kind !== "income" && section.kind !== "shares") return "";
  if (!findDilutedShares(parseRows(toScaledTable(section).table))) return "";
  const shareScale = getShareScale(sections, section);
  if (shareScale === section.scale) return "";
  return `; share counts in ${shareScale === 1 ? "whole shares" : UNITS[shareScale]}`;
}

function formatSection({ title, firstLine, lines }: EvidenceSection): string {
  return [`## ${title}`, ...lines.map((line, index) => `L${firstLine + index} ${line}`)].join("\n");
}

/** Formats the sections of `kinds`, or all sections if it is undefined. Filtering does not change line numbers. */
export function formatEvidence(evidence: Evidence, kinds?: readonly SectionKind[]): string {
  return evidence
    .filter(({ kind }) => kinds?.includes(kind) ?? true)
    .map(formatSection)
    .join("\n\n");
}

export function findEvidenceLine(
  evidence: Evidence,
  lineNumber: number,
): { text: string; section: EvidenceSection } | undefined {
  const section = evidence.findLast(({ firstLine }) => firstLine <= lineNumber);
  const text = section?.lines[lineNumber - section.firstLine];
  return section && text !== undefined ? { text, section } : undefined;
}

/** Numbers the lines, and truncates to `MAX_EVIDENCE_CHARS`. The statements come first, so prose is truncated first. */
function numberSections(sections: readonly UnnumberedSection[], currency: string): Evidence {
  const describeUnits = (scale: number): string | undefined =>
    currency === "USD" ? UNITS[scale] : scale === 1 ? currency : `${UNITS[scale]} of ${currency}`;
  let remainingChars = MAX_EVIDENCE_CHARS;
  let firstLine = 1;
  return sections.flatMap((unnumberedSection) => {
    const { kind, scale, lines: allLines } = unnumberedSection;
    const shareScaleNote = describeShareScale(sections, unnumberedSection);
    const title =
      scale === null
        ? TITLES[kind]
        : `${TITLES[kind]} (amounts in ${describeUnits(scale)}, except per share${shareScaleNote})`;
    let remainingSectionChars =
      Math.min(remainingChars, scale === null ? remainingChars : MAX_STATEMENT_CHARS) - title.length - "## \n\n".length;
    const lines = allLines.filter((line) => (remainingSectionChars -= line.length + "\nL1000 ".length) >= 0);
    if (lines.length === 0) return [];
    const section = { kind, title, scale, ...(scale !== null && currency !== "USD" && { currency }), firstLine, lines };
    remainingChars -= formatSection(section).length + "\n\n".length;
    firstLine += lines.length;
    return [section];
  });
}

/** Returns undefined for a document without an income statement and a balance sheet. */
export function selectEvidence(blocks: readonly Block[]): Evidence | undefined {
  const tables = findTables(blocks);
  const statements = findStatements(tables);
  const { income, balance, cashFlow } = statements;
  if (!income || !balance) return undefined;
  const scale = income.scale ?? balance.scale ?? cashFlow?.scale ?? inferScale({ income, balance }, blocks, tables);
  const otherTables = tables.filter(({ blockIndex }) =>
    Object.values(statements).every((statement) => statement.blockIndex !== blockIndex),
  );
  const notes = otherTables.filter(({ blockIndex }) => blockIndex > income.blockIndex);
  const statementsIndex = Math.min(income.blockIndex, balance.blockIndex);
  return numberSections(
    [
      ...STATEMENTS.flatMap((kind) => (statements[kind] ? [buildTableSection(kind, statements[kind], scale)] : [])),
      ...selectNoteTables(blocks, findDilutedShares(income.rows) ? [] : notes, 1, scoreShareTable).map((candidate) =>
        buildTableSection("shares", candidate, scale),
      ),
      ...selectNoteTables(blocks, otherTables, 2, createSegmentScorer(income)).map((candidate) =>
        buildTableSection("segments", candidate, scale),
      ),
      ...selectNoteTables(blocks, notes, 1, scoreDebtTable).map((candidate) =>
        buildTableSection("debt", candidate, scale),
      ),
      { kind: "business", scale: null, lines: extractBusiness(blocks, statementsIndex) },
      { kind: "risks", scale: null, lines: extractRisks(blocks, statementsIndex) },
      { kind: "discussion", scale: null, lines: extractDiscussion(blocks, statementsIndex) },
    ],
    detectCurrency([income, balance], blocks),
  );
}
