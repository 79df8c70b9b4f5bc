// Renders a proposal and the tool results behind it, for a model that must explain or revise it.
import { truncateText } from "../../domain/core/text.ts";
import { formatThesis, type ProposalLine } from "../../domain/portfolio/proposal.ts";
import type { Evidence } from "../../domain/research/evidence.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import { describeFacts } from "../research/fact-text.ts";
import { formatToolResult } from "../research/tools.ts";
import { formatBlock } from "./briefing.ts";

/** The proposal and its tool results each get at most a tenth of the context window, at two characters a token. */
const CHARS_PER_CONTEXT_TOKEN = 0.2;
const MAX_RESULT_CHARS = 24_000;

interface ProposalContext {
  summary: string;
  lines: readonly ProposalLine[];
  evidence: readonly Evidence[];
}

function describeLine(line: ProposalLine, evidence: Evidence | undefined, maxChars: number): string {
  const { action, quantity, ticker, price, stopLossPrice: stop, takeProfitPrice: target, problems } = line;
  const levels = action === "BUY" ? `, stop ${stop ?? "none"}, target ${target ?? "none"}` : "";
  const contradictions = (evidence?.figures ?? []).flatMap(({ status, text, fact }) =>
    status === "contradicted" && fact
      ? `Your figure "${text}" contradicts the source, which has ${describeFacts([fact])}.`
      : [],
  );
  const order = `${line.line}. ${action} ${quantity} ${ticker} at ${price ?? "an unknown price"}${levels}:`;
  return [order, truncateText(formatThesis(line), maxChars), ...problems, ...contradictions].join(" ");
}

export function formatProposalContext(
  { summary, lines, evidence }: ProposalContext,
  toolCalls: readonly ToolCallLog[],
  contextTokens: number,
): string {
  const charBudget = Math.floor(contextTokens * CHARS_PER_CONTEXT_TOKEN);
  const charsPerItem = Math.floor(charBudget / (lines.length + 1));
  const citedIds = new Set(evidence.flatMap(({ citations }) => citations.map(({ id }) => id)));
  // A decision not to trade cites nothing, and is explained by all of its results.
  const results = toolCalls.filter(({ id, failed }) => !failed && (lines.length === 0 || citedIds.has(id)));
  const charsPerResult = Math.floor(Math.min(charBudget, MAX_RESULT_CHARS) / Math.max(1, results.length));
  return [
    ...formatBlock("Your proposal", [
      truncateText(summary, charsPerItem),
      ...(lines.length > 0
        ? lines.map((line, index) => describeLine(line, evidence[index], charsPerItem))
        : ["No trades."]),
    ]),
    ...formatBlock(
      "The tool results behind it",
      results.map((result) => formatToolResult({ ...result, output: truncateText(result.output, charsPerResult) })),
    ),
  ].join("\n\n");
}
