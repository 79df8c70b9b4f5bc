// The `screen` command.
import { formatCount } from "../../domain/core/text.ts";
import type { ScreenView } from "../../domain/research/company-views.ts";
import {
  formatCompanyMetric,
  formatMetricHeading,
  formatTickerList,
  groupTickersByReason,
} from "../../domain/research/format.ts";
import type { ScreenRequest } from "../../domain/research/screen-request.ts";
import { connectClient, readJson } from "../client.ts";
import { joinParagraphs, renderTable, wrapText, writeStatusMessage, type Output } from "../output.ts";

const MAX_TABLE_ROWS = 500;
const MAX_TICKERS_PER_REASON = 100;

export function renderScreen({ date, fields, sort, rows, noData, notes, matchCount, memberCount }: ScreenView): string {
  const hasFilings = rows.some(({ filing }) => filing);
  const cells = rows
    .slice(0, MAX_TABLE_ROWS)
    .map((row) => [
      row.ticker,
      ...fields.map((field) => formatCompanyMetric(field, row.values[field], row)),
      ...(hasFilings ? [row.filing?.filedOn] : []),
    ]);
  const headings = [
    "Ticker",
    ...fields.map((field) => `>${formatMetricHeading(field)}`),
    ...(hasFilings ? ["Filed"] : []),
  ];
  const order = sort && cells.length > 1 ? `, sorted by ${sort.field} ${sort.direction}` : "";
  const reasons = groupTickersByReason(noData).map(([reason, tickers]) =>
    wrapText(`${formatTickerList(tickers, MAX_TICKERS_PER_REASON)}: ${reason}.`, "  "),
  );
  return joinParagraphs(
    cells.length > 0 && renderTable(headings, cells),
    `${matchCount} of ${formatCount(memberCount, "ticker")} matched on ${date}${order}.` +
      (cells.length < matchCount ? ` The table has the first ${cells.length}.` : ""),
    reasons.length > 0 && [`No data for ${formatCount(noData.length, "ticker")}:`, ...reasons].join("\n"),
    ...notes.map((note) => wrapText(note, "Note: ")),
  );
}

export async function runScreen(flags: Partial<ScreenRequest> & { portfolio?: string }): Promise<Output> {
  const { where = [], universe, tickers, portfolio: portfolioId, sort, limit, date } = flags;
  const client = await connectClient();
  const json = { where, universe, tickers, portfolioId, sort, limit, date };
  let data = await readJson(client.screen.$post({ json }));
  // The server continues its downloads between requests. Polling ends when they end, or make no progress.
  for (let previousCount = Infinity; data.pendingCount > 0 && data.pendingCount < previousCount;) {
    previousCount = data.pendingCount;
    writeStatusMessage(`Downloading: ${data.pendingCount} of ${formatCount(data.memberCount, "ticker")} remain.`);
    data = await readJson(client.screen.$post({ json }));
  }
  return { data, text: () => renderScreen(data), failed: data.pendingCount > 0 };
}
