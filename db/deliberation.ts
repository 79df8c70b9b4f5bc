// Stores deliberations and their turns.
import { eq, getTableColumns } from "drizzle-orm";
import type { Deliberation, Turn, BriefEvidence, Budget } from "../domain/deliberation/deliberation.ts";
import type { Db } from "./database.ts";
import { deliberations, turns } from "./schema/deliberation.ts";

/** Returns whether the row was inserted. An existing row is not overwritten, because stored turns may depend on it. */
export async function saveDeliberation(db: Db, deliberation: Deliberation): Promise<boolean> {
  const insertResult = await db
    .insert(deliberations)
    .values({ ...deliberation, scope: deliberation.budget.scope })
    .onConflictDoNothing();
  return insertResult.rowCount === 1;
}

const { briefEvidence: _briefEvidence, ...deliberationColumns } = getTableColumns(deliberations);

export async function findDeliberation(db: Db, id: string): Promise<Deliberation | undefined> {
  const [row] = await db.select(deliberationColumns).from(deliberations).where(eq(deliberations.id, id));
  return row;
}

export async function loadBriefEvidence(db: Db, id: string): Promise<BriefEvidence> {
  const [row] = await db
    .select({ evidence: deliberations.briefEvidence })
    .from(deliberations)
    .where(eq(deliberations.id, id));
  return row?.evidence ?? { facts: [], text: "" };
}

/** Sets the budget of every deliberation in `budget.scope`. */
export async function updateBudget(db: Db, budget: Budget): Promise<void> {
  await db.update(deliberations).set({ budget }).where(eq(deliberations.scope, budget.scope));
}

export async function loadTurns(db: Db, deliberationId: string): Promise<Map<string, Turn>> {
  const { step, text, sources, notes } = turns;
  const rows = await db
    .select({ step, text, sources, notes })
    .from(turns)
    .where(eq(turns.deliberationId, deliberationId));
  return new Map(rows.map((turn) => [turn.step, turn]));
}

export async function saveTurn(db: Db, deliberationId: string, turn: Turn): Promise<void> {
  await db
    .insert(turns)
    .values({ deliberationId, ...turn })
    .onConflictDoNothing();
}
