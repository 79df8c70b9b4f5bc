// Stores runs and their status transitions.
import { and, desc, eq, getTableColumns, sql } from "drizzle-orm";
import { createKeyReuseError, DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { Deliberation } from "../../domain/deliberation/deliberation.ts";
import type { TradingRules } from "../../domain/portfolio/proposal.ts";
import type { RunStatus, RunSummary } from "../../domain/portfolio/run.ts";
import type { Db } from "../database.ts";
import { saveDeliberation, findDeliberation, updateBudget } from "../deliberation.ts";
import { RESUME_COLUMN_VALUES, scopeCostUsd } from "../jobs.ts";
import { spending } from "../schema/llm.ts";
import { runs } from "../schema/portfolio.ts";
import { buildWordFilter } from "../search.ts";
import { buildDateText } from "./date-text.ts";
import { lockAccount } from "./ledger.ts";

export type RunRow = typeof runs.$inferSelect & { costUsd: string };
export type NewRun = Pick<RunRow, "id" | "portfolioId" | "personaVersion" | "mode" | "guidance"> & { revises?: string };

function selectRuns(db: Db) {
  return db
    .select({ ...getTableColumns(runs), costUsd: scopeCostUsd })
    .from(runs)
    .leftJoin(spending, eq(spending.scope, runs.id));
}

export function toRunSummary({
  rules: _rules,
  missing: _missing,

  attempt: _attempt,
  resumedAt: _resumedAt,
  maxCostUsd: _maxCostUsd,
  startedAt,
  endedAt,
  ...run
}: RunRow): RunSummary {
  return { ...run, startedAt: startedAt.toISOString(), endedAt: endedAt?.toISOString() ?? null };
}

export async function loadRun(db: Db, id: string): Promise<RunRow> {
  const [run] = await selectRuns(db).where(eq(runs.id, id));
  if (!run) throw new DomainError("not-found", `There is no run ${id}.`, { code: "list-runs" });
  return run;
}

export function listRuns(db: Db, filter: ListRequest & { portfolioId?: string }): Promise<RunRow[]> {
  const portfolioFilter = filter.portfolioId === undefined ? undefined : eq(runs.portfolioId, filter.portfolioId);
  const statusLabel = sql`case ${runs.status} when 'no-trades' then 'chose not to trade' end`;
  const columns = [
    runs.id,
    runs.status,
    statusLabel,
    runs.mode,
    runs.guidance,
    runs.reason,
    buildDateText(runs.startedAt),
  ];
  return selectRuns(db)
    .where(and(portfolioFilter, buildWordFilter(filter.search, columns)))
    .orderBy(desc(runs.startedAt), runs.id)
    .limit(filter.limit)
    .offset(filter.offset ?? 0);
}

export function listRunningRuns(db: Db): Promise<RunRow[]> {
  return selectRuns(db).where(eq(runs.status, "running"));
}

/** Inserts `run` and returns its status. If `run.id` already exists, returns the status of the existing run. */
export function createRun(db: Db, run: NewRun): Promise<RunStatus> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, run.portfolioId);
    const inserted = await tx
      .insert(runs)
      .values({ ...run, status: "running" })
      .onConflictDoNothing();
    if (inserted.rowCount === 1) return "running";
    const [existingRun] = await tx.select().from(runs).where(eq(runs.id, run.id));
    if (existingRun && (existingRun.mode !== run.mode || existingRun.guidance !== run.guidance))
      throw createKeyReuseError();
    if (existingRun) return existingRun.status;
    throw (await findRunningConflict(tx, run.portfolioId)) ?? new Error(`Run ${run.id} could not be inserted`);
  });
}

async function findRunningConflict(tx: Db, portfolioId: string): Promise<DomainError | undefined> {
  const [activeRun] = await tx
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.portfolioId, portfolioId), eq(runs.status, "running")));
  return (
    activeRun &&
    new DomainError("conflict", `${portfolioId} is already running, as ${activeRun.id}.`, {
      code: "cancel-run",
      id: activeRun.id,
    })
  );
}

/** Starts the run's next attempt, which reuses its stored brief and answers. No-op if the run is running. */
export function resumeRun(db: Db, { id, portfolioId }: RunRow, maxCostUsd: string | undefined): Promise<RunRow> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    const { status } = await loadRun(tx, id);
    if (status === "proposed" || status === "no-trades")
      throw new DomainError("conflict", `Run ${id} has ended with status ${status}, so there is nothing to resume.`);
    if (status === "running") return loadRun(tx, id);
    const conflict = await findRunningConflict(tx, portfolioId);
    if (conflict) throw conflict;
    await tx
      .update(runs)
      .set({ ...RESUME_COLUMN_VALUES, maxCostUsd })
      .where(eq(runs.id, id));
    const run = await loadRun(tx, id);
    const deliberation = await findDeliberation(tx, id);
    if (deliberation) {
      const budget = {
        ...deliberation.budget,
        capUsd: run.maxCostUsd ?? deliberation.budget.capUsd,
        since: run.resumedAt?.toISOString(),
      };
      await updateBudget(tx, budget);
    }
    return run;
  });
}

/** Returns whether `deliberation` was inserted. An existing one is not overwritten. */
export function saveBrief(
  db: Db,
  deliberation: Deliberation,
  runColumns: { rules: TradingRules; missing: string[] },
): Promise<boolean> {
  return db.transaction(async (tx) => {
    const isInserted = await saveDeliberation(tx, deliberation);
    if (isInserted) await tx.update(runs).set(runColumns).where(eq(runs.id, deliberation.id));
    return isInserted;
  });
}

/** Ends a running run. If it has a proposal, the status is derived from that proposal. Otherwise `fallback` is used. */
export async function endRun(
  db: Db,
  id: string,
  fallback: { status: RunStatus; reason: string | null },
  attempt?: number,
): Promise<void> {
  const statusFromProposal = sql`(select case status when 'empty' then 'no-trades' else 'proposed' end from proposals where run_id = ${id})`;
  await db
    .update(runs)
    .set({
      status: sql`coalesce(${statusFromProposal}, ${fallback.status})`,
      reason: sql`case when ${statusFromProposal} is null then ${fallback.reason} end`,
      endedAt: sql`now()`,
    })
    .where(and(eq(runs.id, id), eq(runs.status, "running"), attempt ? eq(runs.attempt, attempt) : undefined));
}
