// Renders 10-K briefs and evaluations for the terminal.
import { formatUsd } from "../../domain/core/money.ts";
import { formatCount } from "../../domain/core/text.ts";
import type { FilingBrief } from "../../domain/filings/brief.ts";
import type { Point } from "../../domain/filings/extraction.ts";
import {
  describeFigureSets,
  FIGURE_NAMES,
  formatPoints,
  formatFigure,
  formatFigureValue,
  listCoveredFigures,
  listMockCaveats,
} from "../../domain/filings/labels.ts";
import type { Evaluation } from "../../domain/filings/score.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import { joinParagraphs, renderTable, wrapText } from "../output.ts";

const formatCitations = (lines: number[]): string => lines.map((line) => `L${line}`).join(" ");

function formatPointList(title: string, points: Point[]): string | false {
  return (
    points.length > 0 &&
    [
      title,
      ...points.map(({ text, lines }) => wrapText(`${text} [${formatCitations(lines) || "no line"}]`, "- ")),
    ].join("\n")
  );
}

export function renderBrief({
  id,
  filing,
  subject,
  model,
  costUsd,
  reason,
  extraction,
  analysis,
  brief,
}: FilingBrief): string {
  const { currency, marketableSecurities: securities } = extraction;
  const rows = listCoveredFigures(extraction).flatMap((figure) => {
    const value = extraction[figure] ?? null;
    const placeholder = extraction.withheld.some((claim) => claim.figure === figure) ? "withheld" : "none";
    const row = [
      FIGURE_NAMES[figure] + (brief.keyMetrics.includes(figure) ? " *" : ""),
      value === null ? placeholder : formatFigureValue(figure, value, currency),
      formatCitations(extraction.citations[figure] ?? []),
    ];
    return figure === "cashAndEquivalents" && securities
      ? [row, ["Marketable securities", formatFigure(securities.value, currency), formatCitations(securities.lines)]]
      : [row];
  });
  const period = filing?.periodEnd ? `, year to ${filing.periodEnd}` : "";
  return joinParagraphs(
    `${filing?.company ?? subject}${filing?.ticker ? ` (${filing.ticker})` : ""}${period}: ${brief.rating}\nBy ${formatModelLabel(model)}, for ${formatUsd(costUsd)}. Sector: ${extraction.sector}.`,
    renderTable(["Figure (* key)", ">Value", "Lines"], rows),
    extraction.withheld
      .map(({ figure, claimed, why }) => wrapText(`the model gave ${claimed} for ${figure}, but ${why}.`, "Withheld: "))
      .join("\n"),
    extraction.segments.length > 0 &&
      renderTable(
        ["Segment", ">Revenue", "Lines"],
        extraction.segments.map(({ name, revenue, lines }) => [
          name,
          formatFigure(revenue, currency),
          formatCitations(lines),
        ]),
      ),
    formatPointList(`Why it is ${brief.rating}`, brief.reasons),
    formatPointList("Bull case", brief.bullCase),
    formatPointList("Bear case", brief.bearCase),
    formatPointList("Trends", analysis.trends),
    formatPointList(`Margins: ${analysis.marginDirection}`, [analysis.marginReason]),
    formatPointList("Risks", analysis.risks),
    formatPointList("Peers", analysis.peerNotes),
    [reason, `To read the cited lines: council filing show ${id} --evidence`].filter(Boolean).join("\n"),
  );
}

export function renderAudit({ cases, skipped }: Evaluation): string {
  const lines = cases.flatMap(({ label, audit }) => {
    if (audit === null) return [];
    if (audit.source === null) return [wrapText("no XBRL truth, so it is not scored.", `${label}: `)];
    const findings = [
      audit.untagged.length > 0 && `no truth for ${audit.untagged.join(", ")}`,
      audit.notInEvidence.length > 0 && `NOT IN THE EVIDENCE: ${audit.notInEvidence.join(", ")}`,
    ].filter(Boolean);
    return findings.length > 0 ? [wrapText(`${findings.join("; ")}.`, `${label}: `)] : [];
  });
  const audits = cases.flatMap(({ audit }) => audit ?? []);
  const groundTruthCount = audits.reduce((total, { truths }) => total + truths, 0);
  const missingCount = audits.flatMap(({ notInEvidence }) => notInEvidence).length;
  return [
    `Audit: ${groundTruthCount - missingCount} of ${formatCount(groundTruthCount, "true amount")} are in the evidence. A figure with no truth is not scored.`,
    ...lines,
    ...skipped.map(({ ticker, reason }) => wrapText(reason, `${ticker} is skipped: `)),
  ].join("\n");
}

export function renderEvaluation(evaluation: Evaluation): string {
  const { id, cases, overall, model, judge, skillsVersion, figureSet, costUsd } = evaluation;
  const formatScoreParts = (scores: Evaluation["overall"]): string[] =>
    [scores?.score, scores?.accuracy, scores?.quality, scores?.efficiency].map((part) => formatPoints(part ?? null));
  const rows = cases.map(({ label, result }) => [
    label,
    ...formatScoreParts(result),
    result && !result.crash ? `${result.checked - result.misses.length}/${result.checked}` : null,
    result?.tokens,
  ]);
  const errorLines = cases.flatMap(({ label, result }) => [
    ...(result?.crash ? [wrapText(result.crash.replace(`${label}: `, ""), `${label} scores zero: `)] : []),
    ...(result?.misses ?? []).map(({ figure, got, expected, why }) =>
      wrapText(`${got ?? "null"}, not ${expected}: ${why}.`, `${label} ${figure}: `),
    ),
  ]);
  const caveats = [...listMockCaveats(evaluation), describeFigureSets(evaluation)];
  return joinParagraphs(
    renderAudit(evaluation),
    renderTable(
      ["Filing", ">Score", ">Accuracy", ">Quality", ">Efficiency", ">Right", ">Tokens"],
      [...rows, ["Overall", ...formatScoreParts(overall), "", ""]],
    ),
    errorLines.join("\n"),
    [
      `${id}: ${formatModelLabel(model)} with skills ${skillsVersion} on figure set ${figureSet}, judged by ${formatModelLabel(judge)}, for ${formatUsd(costUsd)}.`,
      ...caveats,
    ]
      .filter(Boolean)
      .map((line) => wrapText(String(line)))
      .join("\n"),
  );
}
