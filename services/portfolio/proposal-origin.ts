// Loads a proposal with the deliberation that produced it, for a question about it or a revision of it.
import type { Db } from "../../db/database.ts";
import { findDeliberation } from "../../db/deliberation.ts";
import { loadProposal, type ProposalRow } from "../../db/review/proposals.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { getDecidingRole, type Deliberation, type Role } from "../../domain/deliberation/deliberation.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import { isKalshiProposal } from "../../domain/review/decision.ts";
import { listCitableToolCalls } from "../research/evidence.ts";

export interface ProposalOrigin {
  proposal: ProposalRow;
  deliberation: Deliberation;
  /** The deliberations behind the proposal: the first run, then each revision. */
  deliberationIds: string[];
  /** The role that decided in the first run. */
  decidingRole: Role;
  toolCalls: ToolCallLog[];
}

export async function loadProposalOrigin(db: Db, proposalId: string): Promise<ProposalOrigin> {
  if (isKalshiProposal(proposalId))
    throw new DomainError(
      "invalid",
      `${proposalId} is a Kalshi proposal. Reply in the analyst's conversation instead.`,
    );
  const proposal = await loadProposal(db, proposalId);
  const deliberation = await findDeliberation(db, proposal.runId ?? "");
  if (!deliberation) throw new DomainError("invalid", `${proposalId} is a manual trade, so no agent made it.`);
  const deliberationIds = [...(deliberation.briefing.inheritedDeliberationIds ?? []), deliberation.id];
  const [firstDeliberation, toolCalls] = await Promise.all([
    findDeliberation(db, deliberationIds[0] as string),
    listCitableToolCalls(db, deliberation),
  ]);
  const decidingRole = getDecidingRole((firstDeliberation ?? deliberation).plan.mode);
  return { proposal, deliberation, deliberationIds, decidingRole, toolCalls };
}
