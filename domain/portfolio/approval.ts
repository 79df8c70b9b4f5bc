// Applies a reviewer's edits, and turns an approval into orders.
import Big from "big.js";
import { toPrice, toQuantity } from "../core/money.ts";
import { pickCurrencyConversion } from "../market/currency.ts";
import type { ByTicker } from "../market/market.ts";
import type { Split } from "../market/series.ts";
import type { LineEdit, ReviewBody } from "../review/decision.ts";
import { buildProposalLines, listViolations, addViolations, type ResolvedOrderRequest } from "./checks.ts";
import type { Order } from "./orders.ts";
import type { OrderRequest, ProposalLine, TradingRules, Violation } from "./proposal.ts";
import type { AvailableBalance } from "./rules.ts";

function isCompanyReplaced({ ticker }: ProposalLine, edit: LineEdit | undefined): boolean {
  return edit?.confirm === true && (edit.ticker ?? ticker) !== ticker;
}

function applyLineEdit(line: ProposalLine, edit: LineEdit | undefined): OrderRequest {
  return {
    line: line.line,
    // Confirming a different ticker replaces the company, so the model's company name is discarded.
    name: isCompanyReplaced(line, edit) ? "" : line.name,
    action: line.action,
    reasoning: line.reasoning,
    exitConditions: line.exitConditions,
    ticker: edit?.ticker ?? line.ticker,
    quantity: toQuantity(edit?.quantity ?? line.quantity),
    stopLossPrice: edit?.stopLossPrice === undefined ? line.stopLossPrice : toPrice(edit.stopLossPrice),
    takeProfitPrice: edit?.takeProfitPrice === undefined ? line.takeProfitPrice : toPrice(edit.takeProfitPrice),
  };
}

function findLineEdit(line: number, body: ReviewBody): LineEdit | undefined {
  return body.lines?.find((edit) => edit.line === line);
}

/**
 * Applies the edits in `body` to `lines`. Returns the order requests that are not skipped, and any validation errors.
 */
export function applyEdits(
  lines: readonly ProposalLine[],
  body: ReviewBody,
): { drafts: OrderRequest[]; reasons: string[] } {
  const reasons = (body.lines ?? []).flatMap((edit) => {
    if (edit.line > lines.length) return `There is no line ${edit.line}: the last is ${lines.length}.`;
    return findLineEdit(edit.line, body) === edit ? [] : `Line ${edit.line} is edited twice.`;
  });
  const retainedLines = lines.filter(({ line }) => !findLineEdit(line, body)?.skip);
  if (retainedLines.length === 0) reasons.push("Every line is skipped. Reject the proposal instead.");
  return { drafts: retainedLines.map((line) => applyLineEdit(line, findLineEdit(line.line, body))), reasons };
}

const EDITABLE_FIELD_LABELS = {
  ticker: "ticker",
  quantity: "quantity",
  stopLossPrice: "stop",
  takeProfitPrice: "target",
} as const;

function listChanges(line: ProposalLine, request: OrderRequest): string[] {
  return (Object.keys(EDITABLE_FIELD_LABELS) as (keyof typeof EDITABLE_FIELD_LABELS)[])
    .filter((field) => line[field] !== request[field])
    .map((field) => `${EDITABLE_FIELD_LABELS[field]} to ${request[field]}`);
}

/** Describes the reviewer's decision for the agent's next brief. Returns an empty list for a plain approval. */
export function describeReview(
  lines: readonly ProposalLine[],
  action: "approve" | "reject",
  body: ReviewBody,
): string[] {
  const formatLine = ({ action: side, quantity: shares, ticker }: ProposalLine): string =>
    `${side} ${shares} ${ticker}`;
  const formatReason = (reason: string | undefined): string => (reason ? `: "${reason}"` : " (no reason given)");
  if (action === "reject") return [`Rejected ${lines.map(formatLine).join(", ")}${formatReason(body.reason)}`];
  const changedLines = lines.flatMap((line) => {
    const edit = findLineEdit(line.line, body);
    const reason = edit?.reason ?? body.reason;
    if (edit?.skip) return { reason, text: `Skipped ${formatLine(line)}` };
    const changes = listChanges(line, applyLineEdit(line, edit));
    return changes.length > 0 ? { reason, text: `Changed ${formatLine(line)}, ${changes.join(" and ")}` } : [];
  });
  // Lines with the same reason are merged into one entry, because the brief limits the number of feedback entries.
  const edits = [...Map.groupBy(changedLines, ({ reason }) => reason)].map(
    ([reason, group]) => group.map(({ text }) => text).join("; ") + formatReason(reason),
  );
  return edits.length === 0 && body.reason
    ? [`Approved ${lines.map(formatLine).join(", ")}${formatReason(body.reason)}`]
    : edits;
}

export interface ApprovalContext {
  proposedLines: readonly ProposalLine[];
  rules: TradingRules;
  /** The lines that are not skipped, with current quotes. */
  resolvedRequests: readonly ResolvedOrderRequest[];
  splitsSince: ByTicker<Split[]>;
  /** The prices that the reviewer saw, by ticker. Default: the price that a line was proposed at. */
  quotesSeen: Record<string, string>;
}

export function listSplitViolations({ ticker, pricedOn }: ProposalLine, splits: ByTicker<Split[]>): Violation[] {
  const split = splits(ticker).value?.find(({ date }) => pricedOn !== null && date > pricedOn);
  return split
    ? [{ code: "outdated-price", message: `It split on ${split.date}, after this proposal. Skip it, or run again.` }]
    : [];
}

export function listPricingDates(lines: readonly ProposalLine[]): { ticker: string; since: string }[] {
  return lines.flatMap(({ ticker, pricedOn }) => (pricedOn === null ? [] : [{ ticker, since: pricedOn }]));
}

function validatePricingDate(
  line: ProposalLine | undefined,
  { request, quote }: ResolvedOrderRequest,
  splitsSince: ByTicker<Split[]>,
): Violation[] {
  if (!line?.pricedOn || line.ticker !== request.ticker) return [];
  const { pricedOn, ticker } = line;
  if (quote.value && quote.value.date < pricedOn)
    return [{ code: "outdated-price", message: `It was priced on ${pricedOn}, after the market's date.` }];
  const { missing } = splitsSince(ticker);
  return missing === undefined ? listSplitViolations(line, splitsSince) : [{ code: "no-price", message: missing }];
}

/** Returns the orders of an approval, or the reasons why it is refused. */
export function validateApproval(
  { proposedLines, rules, resolvedRequests, splitsSince, quotesSeen }: ApprovalContext,
  available: AvailableBalance,
): { lines: ProposalLine[]; orders: Order[]; reasons: string[] } {
  // An unedited line is validated at its proposed price. Later price moves are checked at the fill.
  const repricedRequests = resolvedRequests.map((resolved): ResolvedOrderRequest => {
    const line = proposedLines[resolved.request.line - 1];
    const currentQuote = resolved.quote.value;
    if (
      !line?.price ||
      !currentQuote ||
      Big(currentQuote.price).lte(0) ||
      listChanges(line, resolved.request).length > 0
    )
      return resolved;
    return { ...resolved, quote: { value: { ...currentQuote, price: line.price, ...pickCurrencyConversion(line) } } };
  });
  const lines = buildProposalLines(repricedRequests, available, rules).map((line, index) =>
    addViolations(
      line,
      validatePricingDate(proposedLines[line.line - 1], resolvedRequests[index] as ResolvedOrderRequest, splitsSince),
    ),
  );
  const reasons = listViolations(lines);
  const orders = resolvedRequests.flatMap(({ request, quote: { value: quote } }, index): Order[] => {
    const checkedPrice = lines[index]?.price;
    if (reasons.length > 0 || !quote || !checkedPrice) return [];
    const isTickerEdited = request.ticker !== proposedLines[request.line - 1]?.ticker;
    const name = quote.names[0] ?? (isTickerEdited || request.name === "" ? request.ticker : request.name);
    return [
      {
        ...request,
        name,
        rules,
        checkedPrice,
        ...pickCurrencyConversion(lines[index] ?? {}),
        approvedPrice: toPrice(
          quotesSeen[request.ticker] ?? (isTickerEdited ? null : proposedLines[request.line - 1]?.price) ?? quote.price,
        ),
        pricedOn: quote.date,
      },
    ];
  });
  return { lines, orders, reasons };
}
