// Queries for the jobs that are one deliberation: the analyses of tickers, and the questions on proposals.
import { and, eq, inArray } from "drizzle-orm";
import type { Db } from "../database.ts";
import { saveTurn } from "../deliberation.ts";
import { turns } from "../schema/deliberation.ts";

/** The turn that stores a job's checked result as JSON. No model sees it. */
const RESULT_STEP = "result";

export function saveJobResult(db: Db, jobId: string, result: object): Promise<void> {
  return saveTurn(db, jobId, { step: RESULT_STEP, text: JSON.stringify(result), sources: [] });
}

export async function loadJobResults(db: Db, jobIds: readonly string[]): Promise<Map<string, unknown>> {
  const rows = await db
    .select({ id: turns.deliberationId, text: turns.text })
    .from(turns)
    .where(and(inArray(turns.deliberationId, jobIds), eq(turns.step, RESULT_STEP)));
  return new Map(rows.map(({ id, text }) => [id, JSON.parse(text) as unknown]));
}
