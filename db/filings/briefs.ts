// Stores 10-K briefs.
import { and, desc, eq, getTableColumns, inArray, lt, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { buildDigest } from "../../domain/filings/brief.ts";
import type { AnalysisInput } from "../../domain/filings/requests.ts";
import { MOCK } from "../../domain/llm/label.ts";
import type { Db } from "../database.ts";
import { scopeCostUsd, type JobRow } from "../jobs.ts";
import { filingBriefs, filings } from "../schema/filings.ts";
import { jobs } from "../schema/jobs.ts";
import { spending } from "../schema/llm.ts";
import { buildWordFilter } from "../search.ts";
import { FILING_SEARCH_COLUMNS } from "./filings.ts";

export type BriefRow = typeof filingBriefs.$inferSelect;

export async function saveBrief(db: Db, brief: Omit<BriefRow, "createdAt">): Promise<void> {
  await db.insert(filingBriefs).values(brief).onConflictDoNothing();
}

/** Lists the newest jobs of briefs. Unlike in `listJobs`, `search` also matches the company and the rating. */
export async function listAnalysisJobs(
  db: Db,
  { limit, offset = 0, search }: ListRequest,
): Promise<JobRow<AnalysisInput>[]> {
  // A JSON operator fails on a document that contains NUL, which the input of another kind of job may.
  const input = sql`(case when ${jobs.kind} = 'analysis' then ${jobs.input} end)`;
  const searchColumns = [
    jobs.id,
    jobs.status,
    sql`${input} ->> 'subject'`,
    sql`${input} -> 'model' ->> 'name'`,
    sql`${filingBriefs.findings} -> 'brief' ->> 'rating'`,
    filingBriefs.ticker,
    ...FILING_SEARCH_COLUMNS,
  ];
  return (await db
    .select({ ...getTableColumns(jobs), costUsd: scopeCostUsd })
    .from(jobs)
    .leftJoin(spending, eq(spending.scope, jobs.id))
    .leftJoin(filingBriefs, eq(filingBriefs.jobId, jobs.id))
    .leftJoin(filings, eq(filings.id, filingBriefs.filingId))
    .where(and(eq(jobs.kind, "analysis"), buildWordFilter(search, searchColumns)))
    .orderBy(desc(jobs.startedAt))
    .limit(limit)
    .offset(offset)) as JobRow<AnalysisInput>[];
}

export function listBriefs(db: Db, jobIds: string[]) {
  const filing = { id: filings.id, about: filings.about, truth: filings.truth };
  return db
    .select({ jobId: filingBriefs.jobId, findings: filingBriefs.findings, filing })
    .from(filingBriefs)
    .innerJoin(filings, eq(filings.id, filingBriefs.filingId))
    .where(inArray(filingBriefs.jobId, jobIds));
}

export async function findMatchingBrief(
  db: Db,
  { filingId, versionId, model }: Pick<BriefRow, "filingId" | "versionId" | "model">,
): Promise<BriefRow | undefined> {
  const briefFilter = and(
    eq(filingBriefs.filingId, filingId),
    eq(filingBriefs.versionId, versionId),
    eq(filingBriefs.model, model),
  );
  return (await db.select().from(filingBriefs).where(briefFilter).orderBy(desc(filingBriefs.createdAt)).limit(1))[0];
}

/**
 * Returns, by ticker, the digest of the newest brief on the latest 10-K that was public before `date`. An LLM's brief
 * takes precedence over the mock model's.
 */
export async function loadLatestDigests(db: Db, tickers: string[], date: IsoDate): Promise<Map<string, string>> {
  const { ticker, periodEnd, findings, model } = filingBriefs;
  const rows = await db
    .selectDistinctOn([ticker], { ticker: sql<string>`${ticker}`, periodEnd, findings, model, truth: filings.truth })
    .from(filingBriefs)
    .innerJoin(filings, eq(filings.id, filingBriefs.filingId))
    .where(and(inArray(ticker, tickers), lt(filingBriefs.unknownThrough, date)))
    .orderBy(ticker, desc(periodEnd), eq(filingBriefs.model, MOCK), desc(filingBriefs.createdAt));
  return new Map(
    rows.map((row) => [row.ticker, `year to ${row.periodEnd}, ${buildDigest(row.findings, row.model, row.truth)}`]),
  );
}
