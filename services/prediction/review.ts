// The steps of a Kalshi proposal's review workflow, on the execution queue. No other service receives an `Exchange`.
import type { Db } from "../../db/database.ts";
import {
  listCommittedLegs,
  loadKalshiProposal,
  transitionProposalStatus,
  recordKalshiDecision,
  type KalshiProposalRow,
} from "../../db/prediction/proposals.ts";
import { authorizeSignal } from "../../db/review/codes.ts";
import { MINUTE_MS } from "../../domain/core/dates.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import type { Exchange } from "../../domain/prediction/execution.ts";
import { validateLimits, validateSlippage } from "../../domain/prediction/pricing.ts";
import { validateShardBalances } from "../../domain/prediction/shards.ts";
import { validateUnwindSize } from "../../domain/prediction/unwind.ts";
import { validateStillPending, type ReviewRequest, type ReviewState } from "../../domain/review/decision.ts";
import type { ReviewSteps } from "../review/review.ts";
import { loadHoldings } from "./account.ts";
import { advanceGroup, raiseGroupAlert, fetchProposalListings } from "./group.ts";
import { validateTradingEnvironment, type PredictionDependencies } from "./dependencies.ts";
import { loadUnhedgedLegs } from "./unwind.ts";

const POLL_INTERVAL_MS = 1_000;

/** Performs the network lookups, and returns a validator that can run under the account lock. */
async function prepareDecisionValidator(
  dependencies: PredictionDependencies,
  proposal: KalshiProposalRow,
  { action, body, malformed }: ReviewRequest,
): Promise<(tx: Db) => Promise<string[]>> {
  const { legs, venue } = proposal;
  const editError =
    body.lines?.length || body.quotes
      ? "A Kalshi proposal is approved whole, since its legs hedge each other."
      : undefined;
  const reasons = [
    ...malformed,
    ...(action === "approve" ? [editError, validateTradingEnvironment(dependencies, proposal)] : []),
  ].filter((reason) => reason !== undefined);
  if (action === "reject" || reasons.length > 0 || validateStillPending(proposal, dependencies.now()))
    return () => Promise.resolve(reasons);
  const holdingsReadAt = dependencies.now();
  const lookups = await catchDomainError(
    Promise.all([
      fetchProposalListings(dependencies, proposal),
      loadHoldings(dependencies),
      dependencies.kalshi.source.fetchShardBalances?.(),
    ]),
  );
  if (lookups instanceof DomainError)
    return () => Promise.resolve([...lookups.reasons, "Nothing was sent, and the proposal is still pending."]);
  const [listings, holdings, shardBalances] = lookups;
  return async (tx) => [
    ...(proposal.unwinds === null
      ? []
      : validateUnwindSize(legs, (await loadUnhedgedLegs({ db: tx }, proposal)).remainingLegs)),
    ...validateSlippage(legs, listings),
    ...validateShardBalances(legs, listings, shardBalances),
    ...validateLimits(legs, holdings, await listCommittedLegs(tx, venue, holdingsReadAt), dependencies.kalshi.limits),
  ];
}

export function createKalshiReviewSteps(dependencies: PredictionDependencies, exchange: Exchange): ReviewSteps {
  const { db, now } = dependencies;

  async function advanceReview(id: string): Promise<ReviewState> {
    const proposal = await loadKalshiProposal(db, id);
    const { status, expiresAt } = proposal;
    if (status === "pending" && expiresAt > now())
      return { phase: "pending", waitMs: expiresAt.getTime() - now().getTime() };
    if (status === "pending") await transitionProposalStatus(db, id, status, { status: "expired", closedAt: now() });
    if (status !== "executing") return { phase: "closed" };
    const environmentError = validateTradingEnvironment(dependencies, proposal);
    if (environmentError === undefined)
      return (await advanceGroup(dependencies, exchange, proposal))
        ? { phase: "closed" }
        : { phase: "filling", waitMs: POLL_INTERVAL_MS };
    const note = `${environmentError} It goes on when that is set back.`;
    await transitionProposalStatus(db, id, status, { note });
    await raiseGroupAlert(dependencies, id, "held up", note);
    return { phase: "filling", waitMs: MINUTE_MS };
  }

  return {
    advanceReview,
    async answerSignal(proposalId, signal) {
      const request = await authorizeSignal(db, proposalId, signal, now());
      const validateDecision = await prepareDecisionValidator(
        dependencies,
        await loadKalshiProposal(db, proposalId),
        request,
      );
      const { id, outcome, reasons } = await recordKalshiDecision(db, proposalId, request, now(), validateDecision);
      return { id, outcome, reasons };
    },
  };
}
