// The `proposals`, `approve`, `reject` and `withdraw` commands.
import { DomainError } from "../../domain/core/errors.ts";
import type { Receipt } from "../../domain/review/receipt.ts";
import { formatCount } from "../../domain/core/text.ts";
import { isKalshiProposal, type LineEdit } from "../../domain/review/decision.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { joinParagraphs, writeStatusMessage, type Output } from "../output.ts";
import { renderOrders, renderProposal } from "./render.ts";
import { buildSignalCommand } from "./signal.ts";

/** Each poll waits up to 5 seconds on the server. */
const MAX_POLL_ATTEMPTS = 12;

type LineValuePairs = [line: number, value: string][];

interface ApproveFlags {
  skip?: number[];
  confirm?: number[];
  ticker?: LineValuePairs;
  quantity?: LineValuePairs;
  stop?: LineValuePairs;
  target?: LineValuePairs;
  price?: LineValuePairs;
  reason?: string;
}

export async function showProposals(id: string | undefined): Promise<Output> {
  const client = await connectClient();
  if (id !== undefined && isKalshiProposal(id))
    return (await import("../prediction/trading.ts")).showKalshiProposals(id);
  if (id !== undefined) {
    const proposal = await readJson(client.proposals[":id"].$get(toIdParameter(id)));
    const signalCommand = await buildSignalCommand(client, proposal);
    return { data: proposal, text: () => joinParagraphs(renderProposal(proposal), signalCommand) };
  }
  const [data, kalshiProposals] = await Promise.all([
    readJson(client.proposals.$get({ query: { status: "pending" } })),
    readJson(client.kalshi.proposals.$get({ query: { only: "active" } })),
  ]);
  const pendingKalshiCount = kalshiProposals.filter(({ status }) => status === "pending").length;
  const kalshiNotice =
    pendingKalshiCount > 0 &&
    `\`council kalshi proposals\` shows ${formatCount(pendingKalshiCount, "Kalshi proposal")} that can be approved.`;
  return {
    data,
    text: () =>
      joinParagraphs(data.map(renderProposal).join(`\n\n${"-".repeat(60)}\n\n`), kalshiNotice) ||
      "Nothing waits for review.",
  };
}

function buildLineEdits({
  skip = [],
  confirm = [],
  ticker = [],
  quantity = [],
  stop = [],
  target = [],
}: ApproveFlags): LineEdit[] {
  const changes: LineEdit[] = [
    ...skip.map((line) => ({ line, skip: true })),
    ...confirm.map((line) => ({ line, confirm: true })),
    ...ticker.map(([line, value]) => ({ line, ticker: value })),
    ...quantity.map(([line, value]) => ({ line, quantity: value })),
    ...stop.map(([line, value]) => ({ line, stopLossPrice: value })),
    ...target.map(([line, value]) => ({ line, takeProfitPrice: value })),
  ];
  return [...Map.groupBy(changes, ({ line }) => line).values()].map(
    (lineChanges) => Object.assign({}, ...lineChanges) as LineEdit,
  );
}

async function waitForOutcome(
  client: Client,
  id: string,
  initialResponse: Receipt | { receiptId: string },
): Promise<Output> {
  let response = initialResponse;
  for (let attempt = 0; attempt < MAX_POLL_ATTEMPTS; attempt++) {
    if (!("receiptId" in response) && response.orders.every(({ status }) => status !== "queued")) break;
    if (attempt === 0) writeStatusMessage("Recorded. Waiting for a worker…");
    const receiptId = "receiptId" in response ? response.receiptId : response.id;
    response = await readJson(
      client.proposals[":id"].receipts[":receiptId"].$get({ param: { ...toIdParameter(id).param, receiptId } }),
    );
  }
  if ("receiptId" in response) {
    return {
      data: response,
      text: () => `No worker has answered yet. It stays recorded: see \`council proposals ${id}\` later.`,
      failed: true,
    };
  }
  const { outcome, orders } = response;
  return {
    data: response,
    text: () => (outcome === "rejected" ? `Rejected ${id}.` : `Approved ${id}.\n\n${renderOrders(orders)}`),
  };
}

function throwWithCorrectionHint(error: unknown): never {
  if (!(error instanceof DomainError) || !error.reasons.some((reason) => reason.startsWith("Line "))) throw error;
  const options =
    "--skip N, --ticker N=SYM, --quantity N=Q, --stop N=P, --target N=P, or --confirm N for the right company";
  throw new DomainError(error.kind, [...error.reasons, `It is still pending. Approve again with ${options}.`]);
}

/** Converts `--price` values, which are keyed by line number, to the API's quotes, which are keyed by ticker. */
async function resolvePrices(
  client: Client,
  id: string,
  { price, ticker = [] }: ApproveFlags,
): Promise<Record<string, string> | undefined> {
  if (!price) return undefined;
  if (isKalshiProposal(id)) throw new DomainError("invalid", "--price applies only to a stock proposal.");
  const { lines } = await readJson(client.proposals[":id"].$get(toIdParameter(id)));
  const entries = price.map(([line, value]): [string, string] => {
    const symbol = new Map(ticker).get(line) ?? lines[line - 1]?.ticker;
    if (symbol === undefined)
      throw new DomainError("invalid", `There is no line ${line} for --price: the last is ${lines.length}.`);
    return [symbol, value];
  });
  return Object.fromEntries(entries);
}

export async function approveProposal(id: string, flags: ApproveFlags): Promise<Output> {
  const client = await connectClient();
  const json = { lines: buildLineEdits(flags), reason: flags.reason, quotes: await resolvePrices(client, id, flags) };
  const response = await readJson(
    client.proposals[":id"].approve.$post({ ...toIdParameter(id), json, header: {} }),
  ).catch(throwWithCorrectionHint);
  const output = await waitForOutcome(client, id, response);
  return isKalshiProposal(id) && !output.failed
    ? (await import("../prediction/trading.ts")).followExecution(client, id, output)
    : output;
}

export async function rejectProposal(id: string, { reason }: { reason?: string }): Promise<Output> {
  const client = await connectClient();
  return waitForOutcome(
    client,
    id,
    await readJson(client.proposals[":id"].reject.$post({ ...toIdParameter(id), json: { reason }, header: {} })),
  );
}

export async function withdrawOrders(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).proposals[":id"].withdraw.$post(toIdParameter(id)));
  return { data, text: () => renderOrders(data.orders) };
}
