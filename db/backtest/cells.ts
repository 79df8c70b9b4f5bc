// Stores the cells of a per-call backtest. A cell is a deliberation, and is finished once it has a decision or failure
// turn.
import { and, eq, inArray, notExists, sql } from "drizzle-orm";
import type { Answer } from "../../domain/backtest/grading.ts";
import type { BacktestHead } from "../../domain/backtest/report.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Budget, Deliberation, Plan } from "../../domain/deliberation/deliberation.ts";
import { insertInBatches, type Db } from "../database.ts";
import { saveTurn, updateBudget } from "../deliberation.ts";
import { deliberations, turns } from "../schema/deliberation.ts";
import { modelCalls } from "../schema/llm.ts";

const FAILURE_STEP = "failure";
const FINAL_STEPS = ["decide", "moderator", FAILURE_STEP];
/** Lower than the default batch size, because each row contains a full briefing. */
const CELLS_PER_INSERT = 500;

const isLastTurn = and(eq(turns.deliberationId, deliberations.id), inArray(turns.step, FINAL_STEPS));

export function insertCells(db: Db, cells: Deliberation[]): Promise<void> {
  const rows = cells.map((cell) => ({ ...cell, scope: cell.budget.scope }));
  return insertInBatches(
    rows,
    (batch) => db.insert(deliberations).values(batch).onConflictDoNothing(),
    CELLS_PER_INSERT,
  );
}

export function listOpenCells(db: Db, backtestId: string, limit: number): Promise<{ id: string; plan: Plan }[]> {
  return db
    .select({ id: deliberations.id, plan: deliberations.plan })
    .from(deliberations)
    .where(
      and(
        eq(deliberations.scope, backtestId),
        notExists(db.select({ step: turns.step }).from(turns).where(isLastTurn)),
      ),
    )
    .orderBy(deliberations.id)
    .limit(limit);
}

export async function countFinishedCells(db: Db, backtestId: string): Promise<number> {
  const [row] = await db
    .select({ cells: sql<number>`count(*)::int` })
    .from(deliberations)
    .innerJoin(turns, isLastTurn)
    .where(eq(deliberations.scope, backtestId));
  return row?.cells ?? 0;
}

/** Returns the count of failed cells with their most frequent reason, or null if no cell failed. */
export async function summarizeFailedCells(db: Db, backtestId: string): Promise<BacktestHead["failures"]> {
  const [row] = await db
    .select({ text: turns.text, count: sql<number>`(sum(count(*)) over ())::int` })
    .from(deliberations)
    .innerJoin(turns, and(eq(turns.deliberationId, deliberations.id), eq(turns.step, FAILURE_STEP)))
    .where(eq(deliberations.scope, backtestId))
    .groupBy(turns.text)
    .orderBy(sql`count(*) desc`, turns.text)
    .limit(1);
  return row ? { count: row.count, reason: (JSON.parse(row.text) as { error: string }).error } : null;
}

export function failCell(db: Db, id: string, reason: string): Promise<void> {
  return saveTurn(db, id, {
    step: FAILURE_STEP,
    text: JSON.stringify({ error: reason } satisfies Answer),
    sources: [],
  });
}

/**
 * Deletes the failure turns in `budget.scope` so that those cells are retried, and sets each cell's budget to `budget`.
 */
export async function reopenCells(tx: Db, budget: Budget): Promise<void> {
  const scopeFilter = eq(deliberations.scope, budget.scope);
  await tx
    .delete(turns)
    .where(
      and(
        eq(turns.step, FAILURE_STEP),
        inArray(turns.deliberationId, tx.select({ id: deliberations.id }).from(deliberations).where(scopeFilter)),
      ),
    );
  await updateBudget(tx, budget);
}

/** Returns the final answers of the cells whose ids start with `prefix`, keyed by date. */
export async function loadStoredAnswers(db: Db, backtestId: string, prefix: string): Promise<Map<IsoDate, Answer>> {
  const rows = await db
    .select({ id: deliberations.id, text: turns.text })
    .from(deliberations)
    .innerJoin(turns, isLastTurn)
    .where(and(eq(deliberations.scope, backtestId), sql`starts_with(${deliberations.id}, ${prefix})`))
    // Failures sort first, so that a decision stored after a cell's failure overwrites it in the map.
    .orderBy(sql`${turns.step} <> ${FAILURE_STEP}`);
  return new Map(rows.map(({ id, text }) => [id.slice(prefix.length), JSON.parse(text) as Answer]));
}

export async function sumCellCosts(db: Db, backtestId: string, prefix: string): Promise<string> {
  const [row] = await db
    .select({ usd: sql<string>`trim_scale(coalesce(sum(cost_usd), 0))` })
    .from(deliberations)
    .innerJoin(modelCalls, eq(modelCalls.deliberationId, deliberations.id))
    .where(and(eq(deliberations.scope, backtestId), sql`starts_with(${deliberations.id}, ${prefix})`));
  return row?.usd ?? "0";
}
