// Reads stock proposals, previews an approval and withdraws waiting orders.
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import { loadCodeSources } from "../../db/review/codes.ts";
import { listOrders, toOrderView, withdrawOrders } from "../../db/review/orders.ts";
import {
  loadProposal,
  listProposals,
  loadPortfolioNames,
  type ProposalFilter,
  type ProposalRow,
} from "../../db/review/proposals.ts";
import { listRefusedReceipts } from "../../db/review/receipts.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { loadSplits } from "../../domain/market/market.ts";
import type { ApprovalPreview } from "../../domain/portfolio/approval-preview.ts";
import { listPricingDates, listSplitViolations } from "../../domain/portfolio/approval.ts";
import { addViolations } from "../../domain/portfolio/checks.ts";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import { getReviewCode } from "../../domain/review/code.ts";
import { getEffectiveStatus, validateStillPending, type ReviewBody } from "../../domain/review/decision.ts";
import { getReviewWorkflowId } from "../../workflows/contracts.ts";
import type { Dependencies } from "../dependencies.ts";
import { trySignalRecheck } from "../workflows.ts";
import { previewApproval } from "./approval-preview.ts";
import { createStepService } from "./steps.ts";

/** Pending proposals include current quotes and the review code that a Temporal signal requires. */
export async function loadProposalViews({ db, market, now }: Dependencies, rows: ProposalRow[]): Promise<Proposal[]> {
  if (rows.length === 0) return [];
  const ids = rows.map(({ id }) => id);
  const pending = rows.filter((row) => getEffectiveStatus(row, now()) === "pending");
  const pendingLines = pending.flatMap(({ lines }) => lines);
  const [quotes, splits, orders, refusedReceipts, getCodeSource, portfolioNames] = await Promise.all([
    market.getQuotes(listTickers(pendingLines)),
    market.getTime().then(({ date }) => loadSplits(market, date, listPricingDates(pendingLines))),
    listOrders(db, ids),
    listRefusedReceipts(db, ids),
    loadCodeSources(db, ids),
    loadPortfolioNames(db, ids),
  ]);
  return rows.map((row) => {
    const {
      rules: _rules,
      priceSource: _priceSource,
      closedAt: _closedAt,
      shadowed: _shadowed,
      evidence,
      ...proposal
    } = row;
    const isOwnRow = ({ proposalId }: { proposalId: string }): boolean => proposalId === row.id;
    return {
      ...proposal,
      portfolioName: portfolioNames.get(row.id) ?? row.portfolioId,
      status: getEffectiveStatus(row, now()),
      code: pending.includes(row) ? getReviewCode(getCodeSource(row.id)) : null,
      agentNotes: row.agentNotes?.text ?? null,
      lines: row.lines.map((line, index) => {
        const quote = pending.includes(row) ? quotes(line.ticker).value : undefined;
        return {
          ...addViolations(line, pending.includes(row) ? listSplitViolations(line, splits) : []),
          quote: quote ? { price: quote.price, at: quote.at } : null,
          evidence: evidence[index] ?? null,
        };
      }),
      createdAt: row.createdAt.toISOString(),
      expiresAt: row.expiresAt.toISOString(),
      orders: orders.filter(isOwnRow).map(toOrderView),
      refusals: refusedReceipts
        .filter(isOwnRow)
        .map(({ createdAt, reasons }) => ({ at: createdAt.toISOString(), reasons })),
    };
  });
}

export function createProposalService(dependencies: Dependencies) {
  const { db, now } = dependencies;
  const loadView = async (row: ProposalRow): Promise<Proposal> =>
    (await loadProposalViews(dependencies, [row]))[0] as Proposal;
  return {
    ...createStepService(dependencies),

    async listProposals(filter: ProposalFilter): Promise<Proposal[]> {
      if (filter.portfolioId !== undefined) await loadPortfolio(db, filter.portfolioId);
      return loadProposalViews(dependencies, await listProposals(db, filter, now()));
    },

    getProposal: async (id: string): Promise<Proposal> => loadView(await loadProposal(db, id)),

    async previewApproval(id: string, body: ReviewBody): Promise<ApprovalPreview> {
      const proposal = await loadProposal(db, id);
      const notPendingReason = validateStillPending(proposal, now());
      if (notPendingReason !== undefined) throw new DomainError("conflict", notPendingReason);
      return previewApproval(dependencies, proposal, body);
    },

    async withdrawOrders(id: string): Promise<Proposal> {
      const proposal = await loadProposal(db, id);
      await withdrawOrders(db, proposal);
      await trySignalRecheck(dependencies, getReviewWorkflowId(id));
      return loadView(proposal);
    },
  };
}
