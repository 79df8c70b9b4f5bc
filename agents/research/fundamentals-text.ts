// Renders fundamentals for a model: a table of many companies for a brief, and one company in full for a tool.
import type { Fact, ToolOutput } from "../../domain/research/fact.ts";
import {
  formatCompanyMetric,
  formatFilingLabel,
  formatLevel,
  formatMetric,
  FUNDAMENTAL_GROUPS,
  PERIOD_COLUMNS,
} from "../../domain/research/format.ts";
import { listFigures, type FiscalPeriod, type Fundamentals } from "../../domain/research/fundamentals.ts";
import { METRICS, type FundamentalMetric } from "../../domain/research/metrics.ts";

const TABLE_COLUMNS: readonly FundamentalMetric[] = [
  "marketCap",
  "priceToEarnings",
  "revenue",
  "revenueGrowth",
  "netMargin",
  "freeCashFlowYield",
  "returnOnEquity",
  "debtToEquity",
];

function listFacts(
  ticker: string,
  figures: Parameters<typeof listFigures>[0],
  metrics?: readonly FundamentalMetric[],
): Fact[] {
  return listFigures(figures)
    .filter(({ metric }) => metrics?.includes(metric) ?? true)
    .map((figure) => ({ ticker, ...figure }));
}

/** Returns the figures that `formatFundamentals` shows: the current ones first, then those of quarters and years. */
export function listFundamentalFacts({ ticker, close, figures, quarters, years }: Fundamentals): Fact[] {
  return [
    ...listFacts(ticker, figures),
    ...(close ? [{ ticker, metric: "price" as const, value: close.value, date: close.date }] : []),
    ...[...quarters, ...years].flatMap((period) => listFacts(ticker, period.figures, PERIOD_COLUMNS)),
  ];
}

export const FUNDAMENTALS_LEGEND = `Trailing twelve months: ${TABLE_COLUMNS.map((metric) => METRICS[metric].label).join(" | ")} | filed on. n/a is missing or meaningless, not zero.`;

/** Returns a company's row of the brief's table, whose columns `FUNDAMENTALS_LEGEND` names. */
export function formatFundamentalsRow(row: Fundamentals): string {
  const cells = TABLE_COLUMNS.map((metric) => formatCompanyMetric(metric, row.figures[metric]?.value, row));
  return [...cells, row.filing?.filedOn ?? `Yahoo, to ${row.periodEnd}`].join(" | ");
}

export function listFundamentalsRowFacts({ ticker, figures }: Fundamentals): Fact[] {
  return listFacts(ticker, figures, TABLE_COLUMNS);
}

function formatPeriods(heading: string, periods: readonly FiscalPeriod[]): string[] {
  const lines = periods.map(({ periodEnd, figures }) =>
    [periodEnd, ...PERIOD_COLUMNS.map((metric) => formatMetric(metric, figures[metric]?.value))].join("|"),
  );
  const header = [heading, ...PERIOD_COLUMNS.map((metric) => METRICS[metric].label)].join("|");
  return lines.length === 0 ? [] : [header, ...lines];
}

export function formatFundamentals(fundamentals: Fundamentals): ToolOutput {
  const { ticker, currency, periodEnd, filing, close, figures, quarters, years, notes } = fundamentals;
  const formatFigure = (metric: FundamentalMetric): string => {
    const figure = figures[metric];
    const spanLabel = figure?.span === "year" ? " (fiscal year)" : "";
    return `${METRICS[metric].label} ${formatMetric(metric, figure?.value)}${spanLabel}`;
  };
  const lines = [
    `${ticker} in ${currency}, period to ${periodEnd} (${formatFilingLabel(filing)}). n/a is missing or meaningless, not zero.`,
    ...(close ? [`Price ${formatLevel(close.value)} ${close.currency} on ${close.date}.`] : []),
    ...FUNDAMENTAL_GROUPS.map(([heading, metrics]) => `${heading}: ${metrics.map(formatFigure).join(", ")}`),
    ...formatPeriods("Quarter to", quarters),
    ...formatPeriods("Year to", years),
    ...notes,
  ];
  return { text: lines.join("\n"), facts: listFundamentalFacts(fundamentals) };
}
