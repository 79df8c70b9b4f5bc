// Formats sourced figures for a prompt.
import type { Fact } from "../../domain/research/fact.ts";
import { formatMetricValue } from "../../domain/research/format.ts";
import { METRICS } from "../../domain/research/metrics.ts";

export function describeFacts(facts: readonly Fact[]): string {
  return facts
    .map(({ metric, value }) => `${METRICS[metric].label} ${formatMetricValue(METRICS[metric].unit, value)}`)
    .join(", ");
}
