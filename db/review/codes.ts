// Loads the data that review codes are derived from, and authorizes a signal.
import { and, asc, eq, inArray } from "drizzle-orm";
import { readAuthorizedSignal, type CodeSource } from "../../domain/review/code.ts";
import type { ReviewSignal, ReviewRequest } from "../../domain/review/decision.ts";
import type { Db } from "../database.ts";
import { findHomeState } from "../home-state.ts";
import { receipts } from "../schema/review.ts";

/** Returns the secret, which a migration creates. Throws if it is missing. */
export async function loadReviewSecret(db: Db): Promise<string> {
  const stored = await findHomeState(db, "reviewSecret");
  if (!stored) throw new Error("The home_state table has no reviewSecret");
  return stored.secret;
}

/** Returns a function that maps each of `proposalIds` to the inputs of its review code. */
export async function loadCodeSources(db: Db, proposalIds: string[]): Promise<(proposalId: string) => CodeSource> {
  const [secret, exposures] = await Promise.all([
    loadReviewSecret(db),
    db
      .select({ proposalId: receipts.proposalId, at: receipts.createdAt })
      .from(receipts)
      .where(and(inArray(receipts.proposalId, proposalIds), eq(receipts.exposesCode, true)))
      .orderBy(asc(receipts.createdAt)),
  ]);
  const byProposal = Map.groupBy(exposures, ({ proposalId }) => proposalId);
  return (proposalId) => ({ secret, proposalId, exposedAt: (byProposal.get(proposalId) ?? []).map(({ at }) => at) });
}

export async function authorizeSignal(
  db: Db,
  proposalId: string,
  signal: ReviewSignal,
  now: Date,
): Promise<ReviewRequest> {
  return readAuthorizedSignal((await loadCodeSources(db, [proposalId]))(proposalId), signal, now);
}
