// Lets the rule-based `mock` quote the figures that its tool calls returned.
import type { MetricId } from "../../domain/research/metrics.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import type { Fact } from "../../domain/research/fact.ts";
import { describeFacts } from "./fact-text.ts";

/** Returns the first figure of each of `metrics` that `result` has for `ticker`, without those of quarters. */
export function selectFacts(result: ToolCallLog | undefined, ticker: string, metrics: readonly MetricId[]): Fact[] {
  return metrics.flatMap(
    (metric) =>
      result?.facts.find((fact) => fact.ticker === ticker && fact.metric === metric && fact.span !== "quarter") ?? [],
  );
}

/** Returns a sentence with `facts` and the id of their `result`, or an empty string if there are none. */
export function quoteFacts(label: string, facts: readonly Fact[], result: ToolCallLog | undefined): string {
  return facts.length > 0 && result ? `${label}: ${describeFacts(facts)} [${result.id}].` : "";
}
