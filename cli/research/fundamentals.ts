// The `fundamentals show` command.
import type { FundamentalsView } from "../../domain/research/company-views.ts";
import {
  formatFilingLabel,
  formatMetric,
  formatMetricHeading,
  FUNDAMENTAL_GROUPS,
  PERIOD_COLUMNS,
} from "../../domain/research/format.ts";
import { connectClient, readJson, toIdParameter } from "../client.ts";
import { joinParagraphs, renderTable, wrapText, type Output } from "../output.ts";

function renderFigures({ figures }: FundamentalsView): string {
  const rows = FUNDAMENTAL_GROUPS.flatMap(([heading, metrics], index) => [
    ...(index > 0 ? [["", "", "", ""]] : []),
    [`${heading}:`, "", "", ""],
    ...metrics.map((metric) => {
      const figure = figures.find((item) => item.metric === metric);
      const origin = figure ? [figure.date, formatFilingLabel(figure.filing)] : ["", ""];
      return [`  ${formatMetricHeading(metric)}`, formatMetric(metric, figure?.value), ...origin];
    }),
  ]);
  return renderTable(["Figure", ">Value", "As of", "Source"], rows);
}

function renderPeriods(heading: string, periods: FundamentalsView["quarters"]): string | false {
  const rows = periods.map(({ periodEnd, filing, values }) => [
    periodEnd,
    ...PERIOD_COLUMNS.map((metric) => formatMetric(metric, values[metric])),
    formatFilingLabel(filing),
  ]);
  const headings = [heading, ...PERIOD_COLUMNS.map((metric) => `>${formatMetricHeading(metric)}`), "Source"];
  return rows.length > 0 && renderTable(headings, rows);
}

export async function showFundamentals(ticker: string, { date }: { date?: string }): Promise<Output> {
  const param = { ticker: toIdParameter(ticker).param.id };
  const data = await readJson((await connectClient()).fundamentals[":ticker"].$get({ param, query: { date } }));
  const renderText = (): string =>
    joinParagraphs(
      `${data.ticker} in ${data.currency}, as known on ${data.date}.` +
        (data.price === null ? "" : ` It closed at ${data.price} ${data.priceCurrency} on ${data.priceDate}.`),
      renderFigures(data),
      renderPeriods("Quarter to", data.quarters),
      renderPeriods("Year to", data.years),
      data.notes.map((note) => wrapText(note)).join("\n"),
      data.filing?.url && `Latest filing: ${data.filing.url}`,
    );
  return { data, text: renderText };
}
