// Infers the scale of statements that declare none. Small companies report whole dollars, and some large ones declare
// the scale elsewhere.
import { mode } from "simple-statistics";
import { parseFigure, isTable, type Block } from "./document.ts";
import type { FoundTable } from "./find-statements.ts";
import { parseScale } from "./statement.ts";

/** No balance sheet in millions has a figure this large. */
const MIN_UNSCALED_DOLLARS = 5e6;
const MIN_UNSCALED_SHARES = 1e6;
/** The minimum count and magnitude of repeated figures. Fewer or smaller figures could match by chance. */
const REPEAT_THRESHOLDS = { count: 2, magnitude: 100 };
const UNITS_NOTE =
  /(?:(?:all|dollar|tabular) amounts|notes to (?:\w+ ){0,2}financial statements)\b[^.]{0,80}?\bin (?:thousand|million)s/i;

/** Whether net income divided by an unscaled share count equals earnings per share, which implies whole dollars. */
function isConsistentWithShares({ rows }: FoundTable): boolean {
  const listMagnitudes = (pattern: RegExp): number[] =>
    rows
      .filter(({ name, heading }) => pattern.test(`${name} ${heading}`))
      .map(({ current }) => Math.abs(Number(current)));
  const shares = listMagnitudes(/average.*shares|shares (used|outstanding)/).find(
    (count) => count >= MIN_UNSCALED_SHARES,
  );
  const [profit] = listMagnitudes(/^net income/);
  if (shares === undefined || profit === undefined) return false;
  return listMagnitudes(/per (\w+ )*share/).some(
    (perShare) => Math.abs(profit / shares - perShare) <= 0.005 + perShare / 10,
  );
}

function collectFigures({ table }: FoundTable): Set<number> {
  const cells = table.flatMap((row) => row.slice(1)).filter((cell) => !/^(19|20)\d\d$/.test(cell));
  return new Set(
    cells
      .map((cell) => Math.abs(Number(parseFigure(cell))))
      .filter((magnitude) => magnitude >= REPEAT_THRESHOLDS.magnitude),
  );
}

export function inferScale(
  { income, balance }: Record<"income" | "balance", FoundTable>,
  blocks: readonly Block[],
  tables: readonly FoundTable[],
): number {
  if (balance.rows.some(({ current }) => Math.abs(Number(current)) >= MIN_UNSCALED_DOLLARS)) return 1;
  if (isConsistentWithShares(income)) return 1;
  const notes = blocks.flatMap((block) => (isTable(block) ? [] : (UNITS_NOTE.exec(block.text) ?? [])));
  // Another table's scale applies only if that table repeats the statements' figures.
  const statementFigures = new Set([...collectFigures(income), ...collectFigures(balance)]);
  const declaredScales = tables
    .filter(
      (foundTable) =>
        [...collectFigures(foundTable)].filter((magnitude) => statementFigures.has(magnitude)).length >=
        REPEAT_THRESHOLDS.count,
    )
    .flatMap(({ scale }) => scale ?? []);
  return parseScale(notes) ?? (declaredScales.length === 0 ? 1 : mode(declaredScales));
}
