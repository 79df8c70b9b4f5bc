// Computes what an approval would do, without recording it.
import { loadTurns } from "../../db/deliberation.ts";
import { sumSharesAcrossPortfolios } from "../../db/portfolio/overview.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import type { ProposalRow } from "../../db/review/proposals.ts";
import { validateApproval } from "../../domain/portfolio/approval.ts";
import { buildProposalLines } from "../../domain/portfolio/checks.ts";
import { computeReviewFigures, type ApprovalPreview } from "../../domain/portfolio/approval-preview.ts";
import { listTickers, toValuation } from "../../domain/portfolio/valuation.ts";
import type { ReviewBody } from "../../domain/review/decision.ts";
import type { MarketDependencies } from "../portfolio/end-of-day.ts";
import { computePortfolioValuation } from "../portfolio/valuation.ts";
import { loadAvailableBalance, applyReviewEdits, loadApprovalContext } from "./decision-validator.ts";

/** Returns the figures and validation errors that approving `proposal` with `body` would produce. */
export async function previewApproval(
  dependencies: MarketDependencies,
  proposal: ProposalRow,
  body: ReviewBody,
): Promise<ApprovalPreview> {
  const { db } = dependencies;
  const { rules, portfolioId, runId } = proposal;
  const { drafts: orderRequests, reasons } = applyReviewEdits(dependencies, proposal, body);
  const [approval, sharesByTicker, turns] = await Promise.all([
    loadApprovalContext(dependencies, proposal, orderRequests, body),
    sumSharesAcrossPortfolios(db, listTickers(orderRequests)),
    loadTurns(db, runId ?? ""),
  ]);
  const { resolvedRequests } = approval;
  const [available, valuation] = await Promise.all([
    loadAvailableBalance(dependencies, portfolioId),
    loadPortfolio(db, portfolioId).then((portfolio) => computePortfolioValuation(dependencies, portfolio)),
  ]);
  const validation = validateApproval(approval, available);
  // Current figures are combined with the validation's violations, since an unedited line is validated at its proposed
  // price.
  const lines = buildProposalLines(resolvedRequests, available, rules).map((line, index) => ({
    ...line,
    problems: validation.lines[index]?.problems ?? [],
    violations: validation.lines[index]?.violations ?? [],
  }));
  const getQuoteTime = (ticker: string): string | null =>
    resolvedRequests.find(({ request: orderRequest }) => orderRequest.ticker === ticker)?.quote.value?.at ?? null;
  const opposingTurn = turns.get(
    [...turns.keys()]
      .filter((step) => step.endsWith("/bear"))
      .sort()
      .at(-1) ?? "analyze",
  );
  const opposingCase = opposingTurn ? { step: opposingTurn.step, text: opposingTurn.text } : null;
  return {
    currency: rules.currency,
    ...computeReviewFigures(lines, {
      cash: available.cash,
      rules,
      exposureByTicker: sharesByTicker,
      getQuoteTime,
      valuation: toValuation(valuation),
    }),
    reasons: reasons.length > 0 ? reasons : validation.reasons,
    opposingCase,
  };
}
