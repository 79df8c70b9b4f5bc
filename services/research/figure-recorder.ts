// Formats the figures of a tool's text, and records each one as a fact.
import type { Fact } from "../../domain/research/fact.ts";
import { formatMetricValue } from "../../domain/research/format.ts";
import { METRICS, type MetricId } from "../../domain/research/metrics.ts";

export type FactOrigin = Omit<Fact, "metric" | "value">;

export interface FigureRecorder {
  facts: Fact[];
  /** Returns the text of `value`. Null is "unknown", and is not recorded. */
  recordFigure(this: void, metric: MetricId, value: number | null, origin: FactOrigin): string;
}

export function createFigureRecorder(): FigureRecorder {
  const facts: Fact[] = [];
  return {
    facts,
    recordFigure(metric, value, origin) {
      if (value === null) return "unknown";
      facts.push({ ...origin, metric, value });
      return formatMetricValue(METRICS[metric].unit, value);
    },
  };
}
