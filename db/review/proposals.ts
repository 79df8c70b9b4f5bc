// Stores stock proposals and their status transitions.
import { and, desc, eq, gt, inArray, isNotNull, lte, ne, or, sql, type SQL } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { buildProposalAlert } from "../../domain/portfolio/alerts.ts";
import type { ProposalStatus } from "../../domain/portfolio/proposal.ts";
import { raiseAlerts } from "../alerts.ts";
import type { Db } from "../database.ts";
import { addFeedback } from "../portfolio/guidance.ts";
import { lockAccount } from "../portfolio/ledger.ts";
import { personaVersions, portfolios, runs } from "../schema/portfolio.ts";
import { orders, proposals } from "../schema/review.ts";
import { buildWordFilter } from "../search.ts";
import { isOpenOrder } from "./orders.ts";

export type ProposalRow = typeof proposals.$inferSelect;
export type NewProposal = Omit<ProposalRow, "closedAt" | "reviewReason"> & { runId: string };

export async function findProposal(db: Db, id: string): Promise<ProposalRow | undefined> {
  const [proposal] = await db.select().from(proposals).where(eq(proposals.id, id));
  return proposal;
}

export async function loadProposal(db: Db, id: string): Promise<ProposalRow> {
  const proposal = await findProposal(db, id);
  if (!proposal) throw new DomainError("not-found", `There is no proposal ${id}.`, { code: "list-proposals" });
  return proposal;
}

/** Returns the notes that the agent last left for itself, in a run on the price source `source`. */
export async function findAgentNotes(
  db: Db,
  portfolioId: string,
  source: string,
): Promise<{ date: IsoDate; text: string } | null> {
  const [row] = await db
    .select({ agentNotes: proposals.agentNotes })
    .from(proposals)
    .where(
      and(eq(proposals.portfolioId, portfolioId), eq(proposals.priceSource, source), isNotNull(proposals.agentNotes)),
    )
    .orderBy(desc(proposals.createdAt))
    .limit(1);
  return row?.agentNotes ?? null;
}

function buildStatusFilter(status: ProposalStatus, now: Date): SQL | undefined {
  const hasStoredStatus = eq(proposals.status, status);
  if (status === "pending") return and(hasStoredStatus, gt(proposals.expiresAt, now));
  return status === "expired"
    ? or(hasStoredStatus, and(eq(proposals.status, "pending"), lte(proposals.expiresAt, now)))
    : hasStoredStatus;
}

/** The current name of a proposal's portfolio. The column is qualified, because the subquery joins other tables. */
const PORTFOLIO_NAME = sql<string>`(select persona ->> 'name' from ${portfolios} join ${personaVersions}
  on portfolio_id = portfolios.id and version = persona_version where portfolios.id = proposals.portfolio_id)`;

/** Returns the name of each proposal's portfolio, by proposal id. */
export async function loadPortfolioNames(db: Db, proposalIds: string[]): Promise<Map<string, string>> {
  const rows = await db
    .select({ id: proposals.id, name: PORTFOLIO_NAME })
    .from(proposals)
    .where(inArray(proposals.id, proposalIds));
  return new Map(rows.map(({ id, name }) => [id, name]));
}

export interface ProposalFilter extends ListRequest {
  status?: ProposalStatus;
  portfolioId?: string;
  /** `past` omits the proposals that can still be decided. */
  only?: "past";
}

export function listProposals(
  db: Db,
  { status, portfolioId, only, search, limit, offset = 0 }: ProposalFilter,
  now: Date,
): Promise<ProposalRow[]> {
  const portfolioFilter = portfolioId === undefined ? undefined : eq(proposals.portfolioId, portfolioId);
  const pastFilter = only && or(ne(proposals.status, "pending"), lte(proposals.expiresAt, now));
  const { id, summary, lines, reviewReason } = proposals;
  const wordFilter = buildWordFilter(search, [
    id,
    proposals.portfolioId,
    PORTFOLIO_NAME,
    proposals.status,
    summary,
    lines,
    reviewReason,
  ]);
  return db
    .select()
    .from(proposals)
    .where(and(status && buildStatusFilter(status, now), portfolioFilter, pastFilter, wordFilter))
    .orderBy(desc(proposals.createdAt), id)
    .limit(limit)
    .offset(offset);
}

/** Sets a pending proposal's status to `status`. The caller must hold the portfolio's row lock. */
export async function closeProposal(
  tx: Db,
  id: string,
  status: ProposalStatus,
  now: Date,
  reviewReason?: string,
): Promise<void> {
  await tx
    .update(proposals)
    .set({ status, closedAt: now, reviewReason })
    .where(and(eq(proposals.id, id), eq(proposals.status, "pending")));
}

export function expireProposal(db: Db, { id, portfolioId }: ProposalRow, now: Date): Promise<void> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    await closeProposal(tx, id, "expired", now);
  });
}

/**
 * Inserts `proposal`, closes the portfolio's pending proposal, and returns the id of the closed one. No-op if
 * `proposal.id` exists. Throws if the run is not running. `feedback` is stored for the agent's next brief.
 */
export function publishProposal(
  db: Db,
  proposal: NewProposal,
  feedback: { date: IsoDate; texts: string[] },
): Promise<string | undefined> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, proposal.portfolioId);
    const [run] = await tx.select({ status: runs.status }).from(runs).where(eq(runs.id, proposal.runId)).for("share");
    const existingProposals = await tx
      .select({ id: proposals.id, expiresAt: proposals.expiresAt })
      .from(proposals)
      .where(
        or(
          eq(proposals.id, proposal.id),
          and(eq(proposals.portfolioId, proposal.portfolioId), eq(proposals.status, "pending")),
        ),
      );
    if (existingProposals.some(({ id }) => id === proposal.id)) return undefined;
    if (run?.status !== "running")
      throw new DomainError("conflict", `Run ${proposal.runId} has ended, so its proposal cannot be published.`);
    const [pending] = existingProposals;
    const now = proposal.createdAt;
    if (pending) await closeProposal(tx, pending.id, pending.expiresAt <= now ? "expired" : "superseded", now);
    await tx.insert(proposals).values(proposal);
    await addFeedback(tx, proposal.portfolioId, feedback.date, feedback.texts);
    if (proposal.status === "pending") await raiseAlerts(tx, [buildProposalAlert(proposal)]);
    return pending?.id;
  });
}

/** Returns the proposals that need a review workflow: those that are pending or have open orders. */
export function listOpenReviews(db: Db): Promise<{ id: string; portfolioId: string }[]> {
  const idsWithOpenOrders = db.select({ id: orders.proposalId }).from(orders).where(isOpenOrder);
  return db
    .select({ id: proposals.id, portfolioId: proposals.portfolioId })
    .from(proposals)
    .where(or(eq(proposals.status, "pending"), inArray(proposals.id, idsWithOpenOrders)));
}
