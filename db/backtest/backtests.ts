// Stores backtests and their results.
import { and, desc, eq, getTableColumns, inArray, sql } from "drizzle-orm";
import type { Config } from "../../domain/backtest/config.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { Budget } from "../../domain/deliberation/deliberation.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import {
  endJob,
  scopeCostUsd,
  createJobNotFoundError,
  loadJob,
  createJob,
  resumeJob,
  getJobBudget,
  type JobRow,
} from "../jobs.ts";
import { buildReadableJsonSql } from "../json.ts";
import { backtests } from "../schema/backtest.ts";
import { jobs } from "../schema/jobs.ts";
import { spending } from "../schema/llm.ts";
import { buildWordFilter } from "../search.ts";
import { reopenCells } from "./cells.ts";

const { results: _results, manifest: _manifest, ...summaryColumns } = getTableColumns(backtests);

type BacktestColumns = typeof backtests.$inferSelect;
export type BacktestRow = JobRow & Omit<BacktestColumns, "results" | "manifest"> & { resultsHash: string | null };

function selectBacktests(db: Db) {
  const resultsHash = sql<string | null>`${buildReadableJsonSql("manifest")} ->> 'resultsHash'`;
  return db
    .select({ ...getTableColumns(jobs), ...summaryColumns, costUsd: scopeCostUsd, resultsHash })
    .from(backtests)
    .innerJoin(jobs, eq(jobs.id, backtests.id))
    .leftJoin(spending, eq(spending.scope, backtests.id));
}

export async function findBacktest(db: Db, id: string): Promise<BacktestRow | undefined> {
  return (await selectBacktests(db).where(eq(backtests.id, id)))[0];
}

export async function loadBacktest(db: Db, id: string): Promise<BacktestRow> {
  const backtest = await findBacktest(db, id);
  if (!backtest) throw createJobNotFoundError(id, "backtest");
  return backtest;
}

export async function loadResults(db: Db, id: string): Promise<Pick<BacktestColumns, "results" | "manifest">> {
  const [row] = await db
    .select({ results: backtests.results, manifest: backtests.manifest })
    .from(backtests)
    .where(eq(backtests.id, id));
  return row ?? { results: null, manifest: null };
}

export function listBacktests(db: Db, { limit, offset = 0, search }: ListRequest): Promise<BacktestRow[]> {
  const config = sql`(${buildReadableJsonSql("config")})::jsonb`;
  const configPaths = ["$.tickers", "$.start", "$.end", "$.arms[*].model", "$.arms[*].mode", "$.paired.*"];
  const wordFilter = buildWordFilter(search, [
    jobs.id,
    jobs.status,
    jobs.reason,
    backtests.verdictCode,
    sql`${buildReadableJsonSql("execution")} -> 'persona' ->> 'name'`,
    ...configPaths.map((path) => sql`jsonb_path_query_array(${config}, ${path}::jsonpath)`),
  ]);
  return selectBacktests(db).where(wordFilter).orderBy(desc(jobs.startedAt), jobs.id).limit(limit).offset(offset);
}

/** Returns null unless the backtest is paired and done. */
export async function findArmBVerdictCode(db: Db, id: string): Promise<string | null> {
  const code = sql<string | null>`${buildReadableJsonSql("results")} #>> '{paired,armB,verdict,code}'`;
  const [row] = await db.select({ code }).from(backtests).where(eq(backtests.id, id));
  return row?.code ?? null;
}

/** Counts the distinct trial keys, including `keys`, of backtests that overlap `tickers` and the date range. */
async function countTrials(db: Db, { tickers, start, end }: Config, keys: readonly string[]): Promise<number> {
  const overlapping = await db
    .select({ keys: backtests.trialKeys })
    .from(backtests)
    .innerJoin(jobs, eq(jobs.id, backtests.id))
    .where(
      and(
        inArray(jobs.status, ["running", "done"]),
        sql`${buildReadableJsonSql("config")} ->> 'start' <= ${end} and ${buildReadableJsonSql("config")} ->> 'end' >= ${start}`,
        sql`(${buildReadableJsonSql("config")} -> 'tickers')::jsonb ?| ${sql.param(tickers)}::text[]`,
      ),
    );
  return new Set([...keys, ...overlapping.flatMap((other) => other.keys)]).size;
}

export function createBacktest(
  db: Db,
  backtest: Pick<BacktestColumns, "id" | "config" | "execution" | "trialKeys">,
  maxCostUsd: string,
): Promise<BacktestRow> {
  const { id, config, execution, trialKeys } = backtest;
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "trials");
    const trials = execution.replayOf?.trials ?? (await countTrials(tx, config, trialKeys));
    await createJob(tx, { id, kind: "backtest", input: {}, requestHash: execution.requestHash, maxCostUsd });
    await tx
      .insert(backtests)
      .values({ ...backtest, trials })
      .onConflictDoNothing();
    return loadBacktest(tx, id);
  });
}

/** Changes nothing once the job has ended, because an attempt that timed out can still finish its step. */
export async function updateBacktest(db: Db, id: string, change: Partial<BacktestColumns>): Promise<void> {
  const isRunning = sql`exists (select from jobs where id = ${id} and status = 'running')`;
  await db
    .update(backtests)
    .set(change)
    .where(and(eq(backtests.id, id), isRunning));
}

/** Stores `report` and ends the job in one transaction. Stores nothing if the job is no longer running. */
export function completeBacktest(db: Db, id: string, report: Partial<BacktestColumns>): Promise<void> {
  return db.transaction(async (tx) => {
    if (await endJob(tx, id, { status: "done", reason: null }))
      await tx.update(backtests).set(report).where(eq(backtests.id, id));
  });
}

/** Resumes the job, and reopens its failed cells with the cap `maxCostUsd`. */
export function resumeBacktest(db: Db, id: string, maxCostUsd: string | undefined): Promise<JobRow> {
  return db.transaction(async (tx) => {
    const { attempt } = await loadJob(tx, id);
    const job = await resumeJob(tx, id, maxCostUsd);
    if (job.attempt > attempt) await reopenCells(tx, getBacktestBudget(await loadBacktest(tx, id)));
    return job;
  });
}

export function getBacktestBudget(backtest: BacktestRow): Budget {
  return { ...getJobBudget(backtest), concurrency: backtest.execution.concurrency };
}
