// Renders the result of a screen for a model.
import { formatCount } from "../../domain/core/text.ts";
import type { Fact, ToolOutput } from "../../domain/research/fact.ts";
import { formatCompanyMetric, formatTickerList, groupTickersByReason } from "../../domain/research/format.ts";
import { METRICS } from "../../domain/research/metrics.ts";
import { findFigure, type ScreenOutcome } from "../../domain/research/screen.ts";

const MAX_COLUMNS = 12;
const MAX_REASONS = 4;
const MAX_TICKERS_PER_REASON = 12;

function formatNoData(noData: ScreenOutcome["noData"]): string[] {
  const groups = groupTickersByReason(noData);
  const otherTickers = groups.slice(MAX_REASONS).flatMap(([, tickers]) => tickers);
  const lines = [...groups.slice(0, MAX_REASONS), ["other reasons", otherTickers] as const]
    .filter(([, tickers]) => tickers.length > 0)
    .map(([reason, tickers]) => `${formatTickerList(tickers, MAX_TICKERS_PER_REASON)}: ${reason}`);
  return noData.length === 0 ? [] : [`No data for ${noData.length}:`, ...lines];
}

export function formatScreen(outcome: ScreenOutcome, limit: number): ToolOutput {
  const { date, query, matches, noData, memberCount, pendingCount } = outcome;
  const fields = query.fields.slice(0, MAX_COLUMNS);
  const rows = matches.slice(0, limit);
  const order = query.sort ? `${query.sort.field} ${query.sort.direction}` : "ticker";
  const table = rows.map((company) => {
    const currencies = {
      currency: company.fundamentals.value?.currency,
      priceCurrency: company.prices.value?.currency,
    };
    return [
      company.ticker,
      ...fields.map((field) => formatCompanyMetric(field, findFigure(company, field)?.value, currencies)),
    ].join("|");
  });
  const lines = [
    `Matches on ${date}: ${matches.length} of ${formatCount(memberCount, "ticker")}.`,
    ...(rows.length > 0 ? [`First ${rows.length} by ${order}; flows are trailing 12 months.`] : []),
    ...(rows.length > 0 ? [["ticker", ...fields.map((field) => METRICS[field].label)].join("|"), ...table] : []),
    ...formatNoData(noData),
    ...outcome.notes,
    ...(pendingCount > 0 ? [`Incomplete: ${pendingCount} are still downloading. A later call includes more.`] : []),
  ];
  const facts = rows.flatMap((company) =>
    fields.flatMap((metric): Fact[] => {
      const figure = findFigure(company, metric);
      return figure ? [{ ticker: company.ticker, metric, ...figure }] : [];
    }),
  );
  return { text: lines.join("\n"), facts };
}
