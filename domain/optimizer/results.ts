// Formats an optimization's results as a TSV file.
import Papa from "papaparse";
import type { Optimization } from "./optimization.ts";

export function formatResultsTsv({ baselineId, bestId, experiments, test, figureSet }: Optimization): string {
  const testRow = {
    number: "test",
    skill: null,
    status: "sealed",
    parentId: baselineId,
    versionId: bestId,
    screen: null,
    validation: test,
    hypothesis: "",
  };
  const fields = [
    "experiment",
    "skill",
    "outcome",
    "parent",
    "version",
    "screen_gain",
    "before",
    "after",
    "gain",
    "gain_at_least",
    "hypothesis",
    "figure_set",
  ];
  const data = [...experiments, ...(test ? [testRow] : [])].map(
    ({ number, skill, status, parentId, versionId, screen, validation, hypothesis }) => [
      number,
      skill,
      status,
      parentId,
      versionId,
      screen?.gain.mean,
      validation?.before,
      validation?.after,
      validation?.gain.mean,
      validation?.gain.low,
      hypothesis,
      figureSet,
    ],
  );
  return `${Papa.unparse({ fields, data }, { delimiter: "\t", newline: "\n", escapeFormulae: true })}\n`;
}
