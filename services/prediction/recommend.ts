// Validates and stores Kalshi proposals. It sends no orders.
import {
  listCommittedLegs,
  insertKalshiProposal,
  findKalshiProposal,
  loadKalshiProposal,
  type KalshiProposalRow,
} from "../../db/prediction/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import { validateLimits, buildPricedLegs, limitLegsToDepth } from "../../domain/prediction/pricing.ts";
import type { LegRequest } from "../../domain/prediction/proposal.ts";
import { buildKalshiReviewOptions, REVIEW_WORKFLOW } from "../../workflows/contracts.ts";
import { loadHoldings } from "./account.ts";
import { fetchListings } from "./listings.ts";
import type { PredictionDependencies } from "./dependencies.ts";

type ProposalRequest = Pick<KalshiProposalRow, "model" | "thesis" | "probability" | "unwinds"> & { legs: LegRequest[] };

/** Idempotent on `key`. `endedGroupId` is a group whose orders are all done, but which is not closed yet. */
export async function createKalshiProposal(
  dependencies: PredictionDependencies,
  key: string,
  request: ProposalRequest,
  endedGroupId?: string,
): Promise<KalshiProposalRow> {
  const { db, now, temporal, kalshi } = dependencies;
  const { source, venue, limits } = kalshi;
  const id = deriveId("k", key);
  if (!(await findKalshiProposal(db, id))) {
    const holdingsReadAt = now();
    const [listings, holdings] = await Promise.all([
      fetchListings(
        source,
        request.legs.map(({ market }) => market),
      ),
      loadHoldings(dependencies),
    ]);
    // An unwind must execute immediately, so its legs are all takers, and each is limited to the available depth.
    const legRequests = request.unwinds === null ? request.legs : limitLegsToDepth(request.legs, listings, limits);
    const tradedListings = listings.filter(({ market }) =>
      legRequests.some((legRequest) => legRequest.market === market.ticker),
    );
    const legs = buildPricedLegs(legRequests, tradedListings, limits, request.unwinds === null);
    const violations = validateLimits(
      legs,
      holdings,
      await listCommittedLegs(db, venue, holdingsReadAt, endedGroupId),
      limits,
    );
    if (violations.length > 0) throw new DomainError("invalid", violations);
    await insertKalshiProposal(db, {
      ...request,
      id,
      venue,
      legs,
      createdAt: now(),
      expiresAt: new Date(now().getTime() + kalshi.proposalMs),
    });
  }
  // If this call fails, the reconciler or the approval starts the workflow.
  await temporal.workflow.start(REVIEW_WORKFLOW, buildKalshiReviewOptions(id)).catch(() => undefined);
  return loadKalshiProposal(db, id);
}
