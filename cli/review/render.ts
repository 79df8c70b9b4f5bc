// Renders a stock proposal and its orders for the terminal.
import { toSingleLine } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { formatGrouped, formatLocalTime, joinParagraphs, renderTable, wrapText } from "../output.ts";
import { renderEvidence } from "../research/evidence.ts";

const MAX_LISTED_SOURCES = 5;

export function renderOrders(orders: OrderView[]): string {
  const rows = orders.map(({ line, action, ticker, quantity, price, fee, status }) => [
    line,
    action,
    ticker,
    quantity,
    price,
    fee,
    status,
  ]);
  const notes = orders.flatMap(({ line, note }) => (note === null ? [] : [wrapText(note, `${line}. `)]));
  return [renderTable([">#", "Action", "Ticker", ">Shares", ">Price", ">Fee", "Status"], rows), ...notes].join("\n");
}

function renderLines({ lines }: Proposal): string {
  const rows = lines.map((line) => {
    const company =
      toSingleLine(line.listedName ?? line.name, 34) + (line.nameCheck === "unverified" ? " (unverified)" : "");
    const levels = [line.stopLossPrice, line.takeProfitPrice];
    return [
      line.line,
      line.action,
      line.currency ? `${line.ticker} (${line.currency})` : line.ticker,
      company,
      line.quantity,
      ...[line.price, line.quote?.price, line.amount, line.fee, ...levels].map(
        (amount) => amount && formatGrouped(amount),
      ),
    ];
  });
  return renderTable(
    [">#", "Action", "Ticker", "Company", ">Shares", ">Proposed", ">Now", ">Amount", ">Fee", ">Stop", ">Target"],
    rows,
  );
}

function describeNextStep({ id, lines }: Proposal): string {
  const invalidLineNumbers = lines.filter(({ problems }) => problems.length > 0).map(({ line }) => line);
  const buysAboveProposedPrice = lines.filter(
    ({ action, price, quote }) => action === "BUY" && price && quote && Number(quote.price) > Number(price),
  );
  const currentPriceHint =
    buysAboveProposedPrice.length > 0
      ? `\nA buy fills only within max_slippage of its proposed price. To approve at the current prices:\ncouncil approve ${id} --price ${buysAboveProposedPrice.map(({ line, quote }) => `${line}=${quote?.price}`).join(",")}`
      : "";
  if (invalidLineNumbers.length === 0)
    return `council approve ${id}    or    council reject ${id} --reason "…"${currentPriceHint}`;
  const confirmHint = lines.some(({ nameCheck }) => nameCheck === "mismatch") ? ", --confirm N" : "";
  return (
    `Correct or skip ${invalidLineNumbers.length > 1 ? "lines" : "line"} ${invalidLineNumbers.join(", ")} first (--ticker N=SYM, --quantity N=Q, --stop N=P, --target N=P${confirmHint}):\n` +
    (invalidLineNumbers.length < lines.length
      ? `council approve ${id} --skip ${invalidLineNumbers.join(",")}`
      : `council approve ${id} …    or    council reject ${id}`)
  );
}

export function renderProposal(proposal: Proposal): string {
  const { id, portfolioId, status, model, expiresAt, summary, lines, sources, missing, notes, orders, refusals } =
    proposal;
  const state =
    status === "pending" ? `pending until ${formatLocalTime(expiresAt)}` : status === "empty" ? "no trades" : status;
  const reasons = lines.flatMap(({ line, reasoning, exitConditions, evidence, problems }) => [
    wrapText(reasoning, `${line}. `),
    ...(exitConditions ? [wrapText(exitConditions, "   Exit conditions: ")] : []),
    ...(evidence ? renderEvidence(evidence, "   ") : []),
    ...problems.map((problem) => wrapText(problem, "   Problem: ")),
  ]);
  const overflowLines =
    sources.length > MAX_LISTED_SOURCES ? [`and ${sources.length - MAX_LISTED_SOURCES} more, in --json`] : [];
  const remarks = [
    ...[...sources.slice(0, MAX_LISTED_SOURCES).map(({ url }) => url), ...overflowLines].map((url) => `Source: ${url}`),
    ...missing.map((gap) => wrapText(gap, "Missing from the brief: ")),
    ...notes.map((note) => wrapText(note, "Note: ")),
    ...(proposal.agentNotes === null ? [] : [wrapText(proposal.agentNotes, "The agent's notes for its next run: ")]),
    ...refusals
      .slice(0, 3)
      .map(({ at, reasons: refusalReasons }) =>
        wrapText(refusalReasons.join(" "), `Refused at ${formatLocalTime(at)}: `),
      ),
  ];
  return joinParagraphs(
    `Proposal ${id} for ${portfolioId}, by ${formatModelLabel(model)}: ${state}\n${wrapText(summary)}`,
    lines.length > 0 && renderLines(proposal),
    reasons.join("\n"),
    remarks.join("\n"),
    orders.length > 0 && renderOrders(orders),
    status === "pending" && describeNextStep(proposal),
  );
}
