// The commands that show, export and add to a ledger.
import { writeFileSync } from "node:fs";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { formatGrouped, joinParagraphs, renderTable, type Output } from "../output.ts";
import { renderOrders } from "../review/render.ts";
import { renderPortfolio } from "./portfolios.ts";

export async function showLedger(id: string, { limit, before }: { limit?: number; before?: number }): Promise<Output> {
  const data = await readJson(
    (await connectClient()).portfolios[":id"].ledger.$get({ ...toIdParameter(id), query: { limit, before } }),
  );
  const rows = data.map((entry) => {
    const detail =
      entry.kind !== "SPLIT"
        ? (entry.reasoning ?? (entry.amount && formatGrouped(entry.amount)))
        : `${entry.ratio} for 1`;
    const price = entry.price && [entry.price, entry.currency].filter(Boolean).join(" ");
    const kind = entry.imported ? `${entry.kind} (past)` : entry.undone ? `${entry.kind} (undone)` : entry.kind;
    return [
      entry.id,
      entry.date,
      kind,
      entry.ticker,
      entry.quantity,
      price,
      entry.fee,
      entry.imported ? null : formatGrouped(entry.cashAfter),
      toSingleLine(detail ?? "", 50),
    ];
  });
  return {
    data,
    text: () =>
      renderTable([">Entry", "Date", "Kind", "Ticker", ">Shares", ">Price", ">Fee", ">Cash after", "Detail"], rows),
  };
}

export async function exportPortfolio(
  id: string,
  flags: { format?: string; out?: string; json?: boolean },
): Promise<Output | undefined> {
  const { out, json, format = /\.csv$/i.test(out ?? "") ? "csv" : "json" } = flags;
  if (out !== undefined && flags.format === undefined && !/\.(csv|json)$/i.test(out))
    throw new DomainError("invalid", `${out} must end in .csv or .json, unless you give --format.`);
  const routes = (await connectClient()).portfolios[":id"];
  const csv = format === "csv" ? await (await routes["export.csv"].$get(toIdParameter(id))).text() : undefined;
  const data = csv ?? (await readJson(routes["export.json"].$get(toIdParameter(id))));
  const content = csv ?? `${JSON.stringify(data, null, 2)}\n`;
  if (out === undefined)
    return json || process.stdout.isTTY ? { data, text: () => content } : void process.stdout.write(content);
  try {
    // Without a byte order mark, Excel decodes the CSV file with the system code page.
    writeFileSync(out, csv === undefined ? content : `\uFEFF${content}`, { flag: "wx" });
  } catch (error) {
    const fileExists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new DomainError(
      "invalid",
      fileExists
        ? `${out} exists. Choose another name, or delete it.`
        : `${out} cannot be written: ${getErrorMessage(error)}`,
    );
  }
  return { data: { path: out, format }, text: () => `Wrote ${out}.` };
}

export async function placeTrade(
  id: string,
  action: string,
  quantity: string,
  ticker: string,
  flags: { stop?: string; target?: string; reason?: string },
): Promise<Output> {
  const json = {
    action,
    ticker,
    quantity,
    stopLossPrice: flags.stop,
    takeProfitPrice: flags.target,
    reason: flags.reason,
  };
  const data = await readJson(
    (await connectClient()).portfolios[":id"].trades.$post({ ...toIdParameter(id), json, header: {} }),
  );
  const hasOpenOrders = data.orders.some(({ status }) => status === "waiting" || status === "queued");
  const renderText = (): string =>
    renderOrders(data.orders) + (hasOpenOrders ? `\nTo take it back: council withdraw ${data.proposalId}` : "");
  return { data, text: renderText, failed: data.orders.some(({ status }) => status === "unfilled") };
}

export async function confirmStops(id: string, tickers: string[]): Promise<Output> {
  const json = tickers.length > 0 ? { tickers } : {};
  const data = await readJson(
    (await connectClient()).portfolios[":id"]["confirm-stops"].$post({ ...toIdParameter(id), json }),
  );
  const triggeredHoldings = data.holdings.filter(
    ({ price, stopLossPrice: stop, takeProfitPrice: target }) =>
      Number(price) <= Number(stop) || Number(price) >= Number(target ?? Infinity),
  );
  const warnings = triggeredHoldings.map(
    ({ ticker }) => `${ticker} is already past its stop or target, and will sell at the next open if it stays there.`,
  );
  return {
    data,
    text: () =>
      joinParagraphs("Confirmed stops and targets count from the next session.", ...warnings, renderPortfolio(data)),
  };
}
