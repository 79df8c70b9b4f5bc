// Loads what is needed to validate a review decision, so that the validation itself can run under a lock.
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import type { DecisionValidator } from "../../db/review/decisions.ts";
import { listOpenOrders } from "../../db/review/orders.ts";
import type { ProposalRow } from "../../db/review/proposals.ts";
import { loadSplits } from "../../domain/market/market.ts";
import {
  applyEdits,
  describeReview,
  validateApproval,
  listPricingDates,
  type ApprovalContext,
} from "../../domain/portfolio/approval.ts";
import {
  computeAvailableBalance,
  validatePriceSource,
  type ResolvedOrderRequest,
} from "../../domain/portfolio/checks.ts";
import type { OrderRequest } from "../../domain/portfolio/proposal.ts";
import type { AvailableBalance } from "../../domain/portfolio/rules.ts";
import type { ReviewBody, ReviewRequest } from "../../domain/review/decision.ts";
import { processPendingAccountEvents } from "../portfolio/account-events.ts";
import type { MarketDependencies } from "../portfolio/end-of-day.ts";
import { resolveSecurities } from "../portfolio/resolve-securities.ts";

/** Applies the edits in `body`, and returns the resulting order requests and the errors that need no market lookup. */
export function applyReviewEdits(
  { market }: MarketDependencies,
  proposal: ProposalRow,
  body: ReviewBody,
): { drafts: OrderRequest[]; reasons: string[] } {
  const { drafts: orderRequests, reasons } = applyEdits(proposal.lines, body);
  const priceSourceError = validatePriceSource(
    { id: proposal.portfolioId, priceSource: proposal.priceSource },
    market.source,
  );
  return {
    drafts: orderRequests,
    reasons: priceSourceError === undefined ? reasons : [...reasons, `${priceSourceError}.`],
  };
}

/** In the result, `confirmed` has the requests whose mismatched company name the reviewer confirmed in `body`. */
export async function loadApprovalContext(
  dependencies: MarketDependencies,
  { lines: proposed, rules, portfolioId }: ProposalRow,
  orderRequests: OrderRequest[],
  body: ReviewBody,
): Promise<ApprovalContext & { confirmed: OrderRequest[] }> {
  const time = await dependencies.market.getTime();
  const [resolvedRequests, splits] = await Promise.all([
    resolveSecurities(dependencies, orderRequests, rules.currency),
    loadSplits(dependencies.market, time.date, listPricingDates(proposed)),
    // Process pending days, because a stop order may have sold shares since the proposal.
    loadPortfolio(dependencies.db, portfolioId).then((portfolio) =>
      processPendingAccountEvents(dependencies, portfolio, time),
    ),
  ]);
  const confirmedRequests = resolvedRequests.filter(
    ({ request: orderRequest, nameCheck }) =>
      nameCheck === "mismatch" && body.lines?.some(({ line, confirm }) => confirm && line === orderRequest.line),
  );
  return {
    proposedLines: proposed,
    rules,
    resolvedRequests: resolvedRequests.map((request): ResolvedOrderRequest =>
      confirmedRequests.includes(request) ? { ...request, nameCheck: "confirmed" } : request,
    ),
    splitsSince: splits,
    quotesSeen: body.quotes ?? {},
    confirmed: confirmedRequests.map(({ request: orderRequest }) => orderRequest),
  };
}

/** Performs the network lookups for a decision, and returns a validator that can run under a lock. */
export async function prepareDecisionValidator(
  dependencies: MarketDependencies,
  proposal: ProposalRow,
  request: ReviewRequest,
): Promise<DecisionValidator> {
  const { action, body, malformed } = request;
  if (malformed.length > 0) return () => ({ reasons: malformed });
  const feedback = describeReview(proposal.lines, action, body);
  if (action === "reject") return () => ({ reasons: [], feedback });
  const { drafts: orderRequests, reasons } = applyReviewEdits(dependencies, proposal, body);
  if (reasons.length > 0) return () => ({ reasons });
  const approval = await loadApprovalContext(dependencies, proposal, orderRequests, body);
  return (available) => ({ ...validateApproval(approval, available), confirmed: approval.confirmed, feedback });
}

export async function loadAvailableBalance({ db }: MarketDependencies, portfolioId: string): Promise<AvailableBalance> {
  return computeAvailableBalance(
    ...(await Promise.all([loadPortfolio(db, portfolioId), listOpenOrders(db, portfolioId)])),
  );
}

/** Validates `request` against the currently available cash and shares, without recording the decision. */
export async function tryDecision(
  dependencies: MarketDependencies,
  proposal: ProposalRow,
  request: ReviewRequest,
): Promise<ReturnType<DecisionValidator>> {
  const validateDecision = await prepareDecisionValidator(dependencies, proposal, request);
  return validateDecision(await loadAvailableBalance(dependencies, proposal.portfolioId));
}
