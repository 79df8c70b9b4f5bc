// Prices order requests from quotes, and turns them into proposal lines that carry their rule violations.
import Big from "big.js";
import { DomainError } from "../core/errors.ts";
import { NEW_YORK } from "../market/calendar.ts";
import { convertPrice, pickCurrencyConversion } from "../market/currency.ts";
import { findExchangeCalendar, NYSE } from "../market/exchange-calendars.ts";
import type { LookupResult, Quote, MarketTime } from "../market/market.ts";
import { computeAmount, computeCashEffect, computeFee, sumShares, type AccountBalance } from "./ledger.ts";
import type { Order } from "./orders.ts";
import type { OrderRequest, ProposalLine, NameCheck, TradingRules, Violation } from "./proposal.ts";
import { evaluateRules, type AvailableBalance } from "./rules.ts";

/** An order request with its quote and the result of its company name check. */
export interface ResolvedOrderRequest {
  request: OrderRequest;
  quote: LookupResult<Quote>;
  nameCheck: NameCheck;
  /** True if the price source failed, which does not imply that the request is invalid. */
  sourceFailed?: boolean;
}

export function computeAvailableBalance(balance: AccountBalance, openOrders: readonly Order[]): AvailableBalance {
  let remainingCash = Big(balance.cash);
  const reservedShares = new Map<string, Big>();
  for (const { action, ticker, quantity, approvedPrice, rate, rules } of openOrders) {
    remainingCash = remainingCash.plus(
      computeCashEffect(action, quantity, convertPrice(approvedPrice, { rate }), rules.feeRate),
    );
    if (action === "SELL") reservedShares.set(ticker, Big(quantity).plus(reservedShares.get(ticker) ?? 0));
  }
  return {
    // Imported cash can be negative. Sale proceeds cover that deficit before they pay for a buy.
    cash: remainingCash.gt(0) || Big(balance.cash).lt(0) ? remainingCash : Big(0),
    shares: (ticker) => sumShares(balance.lots, ticker).minus(reservedShares.get(ticker) ?? 0),
  };
}

export function validatePriceSource(
  { id, priceSource }: { id: string; priceSource: string | null },
  source: string,
): string | undefined {
  if (priceSource === null || priceSource === source) return undefined;
  return `${id} trades on COUNCIL_MARKET=${priceSource}, and this server is on ${source}. Restart it so, or add the persona under another name`;
}

export function validateMarketDate(
  { lastProcessedDate }: { lastProcessedDate: string | null },
  { fillPolicy, date }: MarketTime,
): string | undefined {
  if (!fillPolicy.hasFixedPrices || date >= (lastProcessedDate ?? "")) return undefined;
  return `The ledger is processed through ${lastProcessedDate}, after the market's date of ${date}. Advance the market date to ${lastProcessedDate} or later, and unset an earlier COUNCIL_AS_OF.`;
}

export function assertSameSource(...args: Parameters<typeof validatePriceSource>): void {
  const errorMessage = validatePriceSource(...args);
  if (errorMessage !== undefined) throw new DomainError("conflict", `${errorMessage}.`);
}

export function validateQuote(ticker: string, { value: quote, missing }: LookupResult<Quote>): string | undefined {
  if (!quote) return `No price for ${ticker}: ${missing}.`;
  if (quote.validationProblem) return `No current price for ${ticker}: ${quote.validationProblem}.`;
  if (quote.stale) return `No current price for ${ticker}: its last is from ${quote.date}.`;
  if (ticker.startsWith("^")) return `${ticker} is an index, which cannot be traded.`;
  const calendar = findExchangeCalendar(ticker);
  if (!calendar || (calendar === NYSE && quote.timeZone !== NEW_YORK))
    return `${ticker} is not on an exchange whose hours are known, so it cannot be traded.`;
  return Big(quote.price).lte(0) ? `${ticker} is quoted at ${quote.price}, which cannot be traded.` : undefined;
}

/** Returns a copy of `line` with `added` appended to its violations. */
export function addViolations<Line extends ProposalLine>(line: Line, addedViolations: readonly Violation[]): Line {
  if (addedViolations.length === 0) return line;
  return {
    ...line,
    problems: [...line.problems, ...addedViolations.map(({ message }) => message)],
    violations: [...(line.violations ?? []), ...addedViolations.map(({ code, message }) => ({ code, message }))],
  };
}

function buildPricedLine({ request, quote, nameCheck }: ResolvedOrderRequest, rules: TradingRules): ProposalLine {
  const usableQuote = validateQuote(request.ticker, quote) === undefined ? quote.value : undefined;
  const amount = usableQuote ? computeAmount(request.quantity, convertPrice(usableQuote.price, usableQuote)) : null;
  return {
    ...request,
    listedName: quote.value?.names[0] ?? null,
    nameCheck,
    price: usableQuote?.price ?? null,
    pricedOn: usableQuote?.date ?? null,
    ...pickCurrencyConversion(usableQuote ?? {}),
    ...(usableQuote?.isHalted && { isHalted: true }),
    amount,
    fee: amount && computeFee(amount, rules.feeRate),
    problems: [],
    violations: [],
  };
}

export function buildProposalLines(
  requests: readonly ResolvedOrderRequest[],
  available: AvailableBalance,
  rules: TradingRules,
): ProposalLine[] {
  const pricedLines = requests.map((request) => ({ line: buildPricedLine(request, rules), quote: request.quote }));
  const orders = pricedLines.map(({ line, quote }) => ({
    ...line,
    priceProblem: validateQuote(line.ticker, quote),
    conflictingName: line.nameCheck === "mismatch" ? line.listedName : undefined,
  }));
  const violationsByLine = Map.groupBy(evaluateRules(rules, available, orders), ({ line }) => line);
  return pricedLines.map(({ line }) => addViolations(line, violationsByLine.get(line.line) ?? []));
}

export function listViolations(lines: readonly ProposalLine[]): string[] {
  return lines.flatMap(({ line, ticker, problems }) => problems.map((text) => `Line ${line} (${ticker}): ${text}`));
}
