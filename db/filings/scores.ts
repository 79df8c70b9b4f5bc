// Stores an evaluation's cases and their scores.
import { and, asc, eq, getTableColumns } from "drizzle-orm";
import type { Case } from "../../domain/filings/cases.ts";
import type { FilingMetadata } from "../../domain/filings/filing.ts";
import type { Score } from "../../domain/filings/score.ts";
import type { Db } from "../database.ts";
import { filingCases, filings, filingScores } from "../schema/filings.ts";

export type NewCase = typeof filingCases.$inferInsert;
export type CaseRow = typeof filingCases.$inferSelect & { about: FilingMetadata | null };

export async function saveCases(db: Db, cases: NewCase[]): Promise<void> {
  if (cases.length > 0) await db.insert(filingCases).values(cases).onConflictDoNothing();
}

export function listCases(db: Db, jobId: string): Promise<CaseRow[]> {
  return db
    .select({ ...getTableColumns(filingCases), about: filings.about })
    .from(filingCases)
    .leftJoin(filings, eq(filings.id, filingCases.filingId))
    .where(eq(filingCases.jobId, jobId))
    .orderBy(asc(filingCases.label), asc(filingCases.key));
}

export async function saveScore(db: Db, score: typeof filingScores.$inferInsert): Promise<void> {
  await db.insert(filingScores).values(score).onConflictDoNothing();
}

/** Returns the scores keyed by filing id. */
export async function loadScores(db: Db, jobId: string, versionId: string): Promise<Map<string, Score>> {
  const rows = await db
    .select()
    .from(filingScores)
    .where(and(eq(filingScores.jobId, jobId), eq(filingScores.versionId, versionId)));
  return new Map(rows.map(({ filingId, score }) => [filingId, score]));
}

export async function listUnscoredFilings(
  db: Db,
  jobId: string,
  versionId: string,
  cases: readonly Case[],
): Promise<string[]> {
  const scores = await loadScores(db, jobId, versionId);
  return cases.map(({ filingId }) => filingId).filter((filingId) => !scores.has(filingId));
}
