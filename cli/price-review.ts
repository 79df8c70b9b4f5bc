// Commands for held market data, and for the market date of imported prices.
import { formatCount } from "../domain/core/text.ts";
import type { PriceIssueView } from "../domain/market/price-import.ts";
import { toIdParameter, connectClient, loadCurrentSettings, readJson } from "./client.ts";
import { joinParagraphs, renderTable, wrapText, type Output } from "./output.ts";

export function renderIssues(issues: readonly PriceIssueView[]): string {
  const rows = issues.map(({ ticker, subject, date, endDate, status, problem }) => [
    ticker,
    endDate === date ? date : `${date}\nto ${endDate}`,
    subject,
    status,
    wrapText(problem, "", 66),
  ]);
  return renderTable(["Ticker", "Date", "Record", "Status", "Problem"], rows);
}

export async function listIssues({ all }: { all?: boolean }): Promise<Output> {
  const data = await readJson((await connectClient())["price-issues"].$get({ query: all ? { all: "true" } : {} }));
  const held = data.filter(({ status }) => status === "held");
  const example = held[0] && `${held[0].ticker} ${held[0].date}`;
  const advice = example
    ? `${formatCount(held.length, "record")} held. A held record moves no money.\nTo use one: council prices accept ${example}\nTo discard it: council prices reject ${example}`
    : "Nothing is held for review.";
  return { data, text: () => joinParagraphs(data.length > 0 && renderIssues(data), advice) };
}

async function decideIssue(decision: "accept" | "reject", ticker: string, date: string): Promise<Output> {
  const param = { ticker: toIdParameter(ticker).param.id, date: toIdParameter(date).param.id };
  const data = await readJson((await connectClient())["price-issues"][":ticker"][":date"][decision].$post({ param }));
  return { data, text: () => renderIssues(data) };
}

export const acceptIssue = (ticker: string, date: string): Promise<Output> => decideIssue("accept", ticker, date);
export const rejectIssue = (ticker: string, date: string): Promise<Output> => decideIssue("reject", ticker, date);

export async function advanceDate(date: string): Promise<Output> {
  const settings = loadCurrentSettings();
  const data = await readJson((await connectClient(settings)).advance.$post({ json: { date } }));
  const warning =
    settings.COUNCIL_AS_OF !== undefined &&
    `COUNCIL_AS_OF sets the date back to ${settings.COUNCIL_AS_OF} at the next start. Unset it to keep this one.`;
  return {
    data,
    text: () => joinParagraphs(`The market date moved from ${data.previousDate} to ${data.date}.`, warning),
  };
}
