// Validates and places a trade that the owner orders.
import { loadPortfolio, assertActive } from "../../db/portfolio/portfolios.ts";
import { recordManualTrade } from "../../db/review/manual.ts";
import { listOrders, toOrderView, type OrderRow } from "../../db/review/orders.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import { toQuantity, toPrice } from "../../domain/core/money.ts";
import { validateApproval } from "../../domain/portfolio/approval.ts";
import { assertSameSource, buildProposalLines } from "../../domain/portfolio/checks.ts";
import { getTradingRules } from "../../domain/portfolio/persona.ts";
import type { OrderRequest } from "../../domain/portfolio/proposal.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { REVIEW_WORKFLOW, buildReviewOptions } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import { tryStartWorkflow } from "../workflows.ts";
import { processPendingAccountEvents } from "./account-events.ts";

const FILL_TIMEOUT_MS = 5_000;

export interface TradeRequest {
  action: "BUY" | "SELL";
  ticker: string;
  quantity: string;
  stopLossPrice?: string;
  takeProfitPrice?: string;
  reason?: string;
}

function toOrderRequest(request: TradeRequest): OrderRequest {
  const { action, ticker, stopLossPrice: stop, takeProfitPrice: target, reason } = request;
  if (action === "SELL" && (stop ?? target) !== undefined)
    throw new DomainError("invalid", "A stop (stopLossPrice) or a target (takeProfitPrice) is valid only for a buy.");
  return {
    line: 1,
    action,
    ticker,
    name: "",
    quantity: toQuantity(request.quantity),
    stopLossPrice: stop === undefined ? null : toPrice(stop),
    takeProfitPrice: target === undefined ? null : toPrice(target),
    reasoning: reason ? `The owner's own trade: ${reason}` : "The owner's own trade.",
  };
}

/** Stores the owner's trade as an approved proposal, so that it uses the same validation and fill logic. */
export async function placeManualTrade(
  dependencies: Dependencies,
  portfolioId: string,
  request: TradeRequest,
  key: string,
): Promise<{ proposalId: string; orders: OrderView[] }> {
  const { db, market, changes } = dependencies;
  const portfolio = await loadPortfolio(db, portfolioId);
  assertActive(portfolio);
  const orderRequest = toOrderRequest(request);
  const id = deriveId("p", portfolioId, "manual", key);
  assertSameSource(portfolio, market.source);
  const time = await market.getTime();
  const [quotes] = await Promise.all([
    convertMarketCurrency(market, portfolio.persona.currency).getQuotes([orderRequest.ticker]),
    processPendingAccountEvents(dependencies, portfolio, time),
  ]);
  const resolvedRequests = [
    { request: orderRequest, quote: quotes(orderRequest.ticker), nameCheck: "confirmed" } as const,
  ];
  const rules = { ...getTradingRules(portfolio.persona, 1), manual: true };
  await recordManualTrade(
    db,
    { id, portfolioId: portfolio.id, priceSource: market.source, rules, orderRequest },
    time,
    (available) => {
      const lines = buildProposalLines(resolvedRequests, available, rules);
      const problems = lines.flatMap((line) => line.problems);
      if (problems.length > 0) throw new DomainError("invalid", problems);
      const approval = {
        proposedLines: lines,
        rules,
        resolvedRequests,
        splitsSince: () => ({ value: [] }),
        quotesSeen: {},
      };
      return { lines, orders: validateApproval(approval, available).orders };
    },
  );
  await tryStartWorkflow(dependencies, REVIEW_WORKFLOW, buildReviewOptions(id, portfolioId));
  const isFillAttempted = (rows: OrderRow[]): boolean => rows.every(({ status }) => status !== "queued");
  const rows = await changes.watch({ id }, FILL_TIMEOUT_MS, () => listOrders(db, [id]), isFillAttempted);
  return { proposalId: id, orders: rows.map(toOrderView) };
}
