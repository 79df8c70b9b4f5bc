// The words and number formats that the backtest pages share.
import type { Config } from "../../domain/backtest/config.ts";
import { formatModelLabel } from "../format.ts";

export type Dimension = NonNullable<Config["paired"]>["dimension"];

export const DIMENSION_LABELS: Record<Dimension, string> = {
  depth: "Mode",
  rebuttals: "Debate rounds",
  forecast: "Price forecast",
  sentiment: "News sentiment",
  model: "Model",
};

export function formatWholePercent(fraction: number | null): string | null {
  return fraction === null ? null : `${(fraction * 100).toFixed(0)}%`;
}

export function describePair({ dimension, values }: NonNullable<Config["paired"]>): string {
  return `${DIMENSION_LABELS[dimension]}: ${values.join(" against ")}`;
}

export function describeModels({ arms }: Config): string {
  return [...new Set(arms.map(({ model }) => formatModelLabel(model)))].join(" and ");
}

/** Rewords the CLI references in stored text: a verdict, which `resultsHash` covers, and old warnings and reasons. */
export function removeCliReferences(text: string): string {
  return text
    .replace(" (--max-cost)", "")
    .replace("(give it with --cutoff)", "(a new backtest can set it)")
    .replace("a record in `council prices review`", "a price that is held for review");
}
