// Loads what a deliberation's figures are checked against.
import type { Db } from "../../db/database.ts";
import { loadBriefEvidence } from "../../db/deliberation.ts";
import { listToolCallLogs } from "../../db/research/tool-calls.ts";
import type { Deliberation } from "../../domain/deliberation/deliberation.ts";
import type { EvidenceInputs } from "../../domain/research/evidence.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";

/** Returns the tool results that `deliberation` may cite: those that it inherits, then its own. */
export function listCitableToolCalls(db: Db, { id, briefing }: Deliberation): Promise<ToolCallLog[]> {
  return listToolCallLogs(db, [...(briefing.inheritedDeliberationIds ?? []), id]);
}

export async function loadEvidenceInputs(db: Db, deliberation: Deliberation): Promise<EvidenceInputs> {
  const [toolCalls, brief] = await Promise.all([
    listCitableToolCalls(db, deliberation),
    loadBriefEvidence(db, deliberation.id),
  ]);
  return { toolCalls, brief };
}
