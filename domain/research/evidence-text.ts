// Formats tool calls and checked figures for a person. The dashboard uses it too, so it imports no library.
import type { FigureCheck } from "./figure-check.ts";
import type { Fact } from "./fact.ts";
import { formatMetric, formatMetricValue } from "./format.ts";
import { METRICS } from "./metrics.ts";

export function describeUnknownCitations(ids: readonly string[]): string {
  return `It cites ${ids.join(", ")}, which no tool returned.`;
}

/** Formats a tool call as `get_quote(ticker: "MSFT")`. Arguments that are not a JSON object are shown as written. */
export function formatToolCall({ tool, input }: { tool: string; input: string }): string {
  return `${tool}(${input
    .replace(/^\{(.*)\}$/, "$1")
    .replace(/"(\w+)":\s*/g, "$1: ")
    .replace(/,(?=\w+: )/g, ", ")})`;
}

/** Returns the counts by status, such as "3 verified, 1 unsourced". */
export function summarizeFigures(figures: readonly FigureCheck[]): string {
  const counts = (["verified", "contradicted", "unsourced"] as const).map((status) => ({
    status,
    count: figures.filter((figure) => figure.status === status).length,
  }));
  return counts.flatMap(({ status, count }) => (count > 0 ? `${count} ${status}` : [])).join(", ");
}

const SPAN_LABELS = { ttm: "for the twelve months to", quarter: "for the quarter to", year: "for the year to" };
const SOURCE_LABELS: Record<string, string> = { brief: "the brief", order: "the order" };

type Derivation = NonNullable<FigureCheck["derivation"]>;

const FORMULA_FORMATTERS: Record<Derivation["operation"], (operands: string[]) => string> = {
  sum: ([a, b]) => `${a} + ${b}`,
  difference: ([a, b]) => `${a} - ${b}`,
  ratio: ([a, b]) => `${a} / ${b}`,
  change: ([a, b]) => `${a} / ${b} - 1`,
  shortfall: ([a, b]) => `1 - ${a} / ${b}`,
  rewardToRisk: ([a, b, c]) => `(${a} - ${b}) / (${b} - ${c})`,
};

function formatSourceLabel(sourceId: string): string {
  return SOURCE_LABELS[sourceId] ?? `[${sourceId}]`;
}

function describeFact({ ticker, metric, value, span, date }: Fact): string {
  const period = date === undefined ? "" : ` ${span ? SPAN_LABELS[span] : "on"} ${date}`;
  return `${ticker} ${METRICS[metric].label} ${formatMetric(metric, value)}${period}`;
}

function describeDerivation({ operation, operands, value }: Derivation, { metric }: Fact): string {
  const formula = FORMULA_FORMATTERS[operation](operands.map(({ fact }) => formatMetric(fact.metric, fact.value)));
  const result = ["sum", "difference"].includes(operation)
    ? formatMetric(metric, value)
    : formatMetricValue(operation === "rewardToRisk" ? "multiple" : "fraction", value);
  const origins = [...Map.groupBy(operands, ({ sourceId }) => sourceId)].map(
    ([sourceId, group]) =>
      `${formatSourceLabel(sourceId)} has ${group.map(({ fact }) => describeFact(fact)).join(" and ")}`,
  );
  return `${formula} = ${result}, where ${origins.join(", and ")}`;
}

/** Says what a figure was compared with. For a derived figure, it gives the formula and each operand. */
export function describeFigureSource({ sourceId, fact, derivation }: FigureCheck): string {
  if (sourceId === undefined) return "no tool result and nothing in the brief has it";
  if (!fact) return `the text of ${formatSourceLabel(sourceId)} has it`;
  return derivation ? describeDerivation(derivation, fact) : `${formatSourceLabel(sourceId)} has ${describeFact(fact)}`;
}

/** Interleaves two chronological lists, model calls and tool calls, by their start times. Each keeps its own order. */
export function mergeByStartTime<First extends { startedAt: string }, Second extends { startedAt: string }>(
  first: readonly First[],
  second: readonly Second[],
): (First | Second)[] {
  const pending = [...second];
  const merged = first.flatMap((item) => {
    const laterIndex = pending.findIndex(({ startedAt }) => startedAt >= item.startedAt);
    return [...pending.splice(0, laterIndex < 0 ? pending.length : laterIndex), item];
  });
  return [...merged, ...pending];
}
