// Proposes unwinds, which close the unhedged legs of a half-done group. An unwind is reviewed like any other proposal.
import { listKalshiOrders } from "../../db/prediction/orders.ts";
import {
  loadKalshiProposal,
  transitionProposalStatus,
  listEnvironmentProposals,
  type KalshiProposalRow,
} from "../../db/prediction/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { LegRequest } from "../../domain/prediction/proposal.ts";
import { listUnhedgedLegs } from "../../domain/prediction/unwind.ts";
import { validateTradingEnvironment, type PredictionDependencies } from "./dependencies.ts";
import { createKalshiProposal } from "./recommend.ts";

export interface UnhedgedLegs {
  group: KalshiProposalRow;
  previousUnwinds: KalshiProposalRow[];
  remainingLegs: LegRequest[];
}

/** `proposal` is a group, or one of its unwinds. */
export async function loadUnhedgedLegs(
  { db }: Pick<PredictionDependencies, "db">,
  proposal: KalshiProposalRow,
): Promise<UnhedgedLegs> {
  const [proposals, orders] = await Promise.all([
    listEnvironmentProposals(db, proposal.venue),
    listKalshiOrders(db, proposal.venue),
  ]);
  const group = proposals.find(({ id }) => id === proposal.unwinds) ?? proposal;
  return {
    group,
    previousUnwinds: proposals.filter(({ unwinds }) => unwinds === group.id),
    remainingLegs: listUnhedgedLegs(group, proposals, orders),
  };
}

export function proposeUnwind(
  dependencies: PredictionDependencies,
  key: string,
  { group, remainingLegs }: UnhedgedLegs,
  endedGroupId?: string,
): Promise<KalshiProposalRow> {
  const thesis = `${group.id} is half-done. This takes off the contracts that have no hedge.`;
  return createKalshiProposal(
    dependencies,
    key,
    { model: group.model, thesis, probability: null, unwinds: group.id, legs: remainingLegs },
    endedGroupId,
  );
}

/** Proposes an unwind at current prices. A pending unwind is expired first, so that at most one can be approved. */
export async function replaceUnwindProposal(
  dependencies: PredictionDependencies,
  id: string,
): Promise<KalshiProposalRow> {
  const { db, now } = dependencies;
  const proposal = await loadKalshiProposal(db, id);
  const environmentError = validateTradingEnvironment(dependencies, proposal);
  if (environmentError !== undefined) throw new DomainError("conflict", environmentError);
  const initialState = await loadUnhedgedLegs(dependencies, proposal);
  for (const unwind of initialState.previousUnwinds)
    await transitionProposalStatus(db, unwind.id, "pending", {
      status: "expired",
      closedAt: now(),
      note: "It was priced again.",
    });
  const unhedged = await loadUnhedgedLegs(dependencies, proposal);
  const { group, previousUnwinds, remainingLegs } = unhedged;
  const activeUnwind = previousUnwinds.find(({ status }) => status === "pending" || status === "executing");
  if (activeUnwind) return activeUnwind;
  if (group.status === "executing")
    throw new DomainError("conflict", `${group.id} is still executing. Wait until it finishes.`);
  if (group.status !== "half-done" || remainingLegs.length === 0)
    throw new DomainError("conflict", `${group.id} has no unhedged leg, so there is nothing to unwind.`);
  return proposeUnwind(dependencies, `${group.id} unwind ${previousUnwinds.length}`, unhedged);
}
