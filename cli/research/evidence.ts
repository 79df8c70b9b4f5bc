// Renders the check of a text's figures, and the tool results behind it, for the terminal.
import { toSingleLine } from "../../domain/core/text.ts";
import type { Evidence } from "../../domain/research/evidence.ts";
import type { FigureCheck } from "../../domain/research/figure-check.ts";
import {
  describeFigureSource,
  describeUnknownCitations,
  formatToolCall,
  summarizeFigures,
} from "../../domain/research/evidence-text.ts";
import { formatFilingLabel } from "../../domain/research/format.ts";
import { wrapText } from "../output.ts";

/** Lists every checked figure with its status and source. */
export function renderFigures(figures: readonly FigureCheck[], indent = ""): string[] {
  if (figures.length === 0) return [];
  return [
    `${indent}Figures: ${summarizeFigures(figures)}.`,
    ...figures.map((figure) => {
      const filingText = figure.filing ? `, ${formatFilingLabel(figure.filing)}` : "";
      return wrapText(
        `${figure.text}: ${describeFigureSource(figure)}${filingText}`,
        `${indent}  ${figure.status.padEnd(12)} `,
      );
    }),
  ];
}

export function renderCitations(
  citations: Evidence["citations"],
  figures: readonly FigureCheck[],
  indent = "",
): string[] {
  const filings = [...figures, ...citations].flatMap(({ filing }) =>
    filing?.url ? [[filing.url, formatFilingLabel(filing)] as const] : [],
  );
  return [
    ...citations.map((citation) => `${indent}Evidence: [${citation.id}] ${toSingleLine(formatToolCall(citation), 80)}`),
    ...[...new Map(filings)].map(([url, description]) => `${indent}${description}: ${url}`),
  ];
}

export function renderEvidence({ citations, unknownCitations, figures }: Evidence, indent = ""): string[] {
  return [
    ...renderFigures(figures, indent),
    ...renderCitations(citations, figures, indent),
    ...(unknownCitations.length > 0 ? [wrapText(describeUnknownCitations(unknownCitations), indent)] : []),
  ];
}
