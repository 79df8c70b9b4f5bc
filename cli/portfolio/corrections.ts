// Commands that correct a ledger.
import type { PortfolioView } from "../../domain/portfolio/view.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { joinParagraphs, type Output } from "../output.ts";
import { renderPortfolio } from "./portfolios.ts";

function buildCorrectionOutput(data: PortfolioView, summary: string): Output {
  return { data, text: () => joinParagraphs(summary, renderPortfolio(data)) };
}

export async function closeHolding(
  id: string,
  ticker: string,
  { price, date }: { price: string; date?: string },
): Promise<Output> {
  const request = { ...toIdParameter(id), json: { ticker, price, date }, header: {} };
  return buildCorrectionOutput(
    await readJson((await connectClient()).portfolios[":id"].close.$post(request)),
    `Closed ${ticker} at ${price}.`,
  );
}

export async function renameHolding(
  id: string,
  ticker: string,
  newTicker: string,
  { ratio }: { ratio?: string },
): Promise<Output> {
  const request = { ...toIdParameter(id), json: { ticker, newTicker, ratio }, header: {} };
  return buildCorrectionOutput(
    await readJson((await connectClient()).portfolios[":id"].rename.$post(request)),
    `Renamed ${ticker} to ${newTicker}.`,
  );
}

export async function undoEntry(id: string, entry: string): Promise<Output> {
  if (!/^[1-9]\d{0,14}$/.test(entry))
    throw new DomainError(
      "invalid",
      `The entry must be a number from the first column of \`council portfolio ledger\`, not "${entry}".`,
    );
  const request = { ...toIdParameter(id), json: { entryId: Number(entry) } };
  return buildCorrectionOutput(
    await readJson((await connectClient()).portfolios[":id"].undo.$post(request)),
    `Undid entry ${entry}.`,
  );
}
