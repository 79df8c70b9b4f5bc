// Stores parsed filings and the documents fetched from EDGAR.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { and, eq, inArray, isNull, sql } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import type { Filing } from "../../domain/filings/filing.ts";
import type { GroundTruth } from "../../domain/filings/ground-truth.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { Db } from "../database.ts";
import { filingDocuments, filings } from "../schema/filings.ts";
import { buildWordFilter } from "../search.ts";

export type FilingRow = typeof filings.$inferSelect;

export function toFilingView({ id, about, truth }: Omit<FilingRow, "evidence">): Filing {
  return { id, ...about, hasTruth: truth !== null };
}

export async function findFiling(db: Db, id: string): Promise<FilingRow | undefined> {
  return (await db.select().from(filings).where(eq(filings.id, id)))[0];
}

export async function loadFiling(db: Db, id: string): Promise<FilingRow> {
  const filing = await findFiling(db, id);
  if (!filing) throw new DomainError("not-found", `There is no filing ${id}. Upload it first.`);
  return filing;
}

export async function saveFiling(db: Db, filing: FilingRow): Promise<FilingRow> {
  await db.insert(filings).values(filing).onConflictDoNothing();
  return filing;
}

/** An existing ground truth is not replaced, because scores depend on it. */
export async function saveGroundTruth(db: Db, id: string, truth: GroundTruth): Promise<void> {
  await db
    .update(filings)
    .set({ truth })
    .where(and(eq(filings.id, id), isNull(filings.truth)));
}

/** The metadata that a search by words matches. */
export const FILING_SEARCH_COLUMNS = ["company", "ticker", "cik", "periodEnd", "source"].map(
  (key) => sql`${filings.about} ->> ${key}::text`,
);

export async function listFilings(db: Db, { limit, offset = 0, search }: ListRequest): Promise<Filing[]> {
  const rows = await db
    .select({ id: filings.id, about: filings.about, truth: filings.truth })
    .from(filings)
    .where(buildWordFilter(search, FILING_SEARCH_COLUMNS))
    .orderBy(
      sql`lower(coalesce(about ->> 'company', about ->> 'ticker', about ->> 'source'))`,
      sql`about ->> 'periodEnd' desc`,
      filings.id,
    )
    .limit(limit)
    .offset(offset);
  return rows.map(toFilingView);
}

/** Returns one filing per period end date, newest first. */
export function listStoredFilings(db: Db, ticker: string): Promise<FilingRow[]> {
  const periodEnd = sql`about ->> 'periodEnd'`;
  return db
    .selectDistinctOn([periodEnd])
    .from(filings)
    .where(sql`about ->> 'ticker' = ${ticker} and ${periodEnd} is not null`)
    .orderBy(
      sql`${periodEnd} desc`,
      sql`truth is null`,
      sql`truth -> 'amounts' -> 'operatingCashFlow' is null`,
      filings.id,
    );
}

/** Returns every stored filing of `ticker` without its text, including several copies of one period. */
export function listFilingMetadata(db: Db, ticker: string): Promise<Pick<FilingRow, "id" | "about">[]> {
  return db
    .select({ id: filings.id, about: filings.about })
    .from(filings)
    .where(sql`about ->> 'ticker' = ${ticker}`)
    .orderBy(filings.id);
}

export async function loadCachedDocument(
  db: Db,
  url: string,
  fetchDocument: (url: string) => Promise<string>,
): Promise<string> {
  const [stored] = await db.select().from(filingDocuments).where(eq(filingDocuments.url, url));
  if (stored) return (await promisify(gunzip)(stored.gzipped)).toString();
  const text = await fetchDocument(url);
  await db
    .insert(filingDocuments)
    .values({ url, gzipped: await promisify(gzip)(text) })
    .onConflictDoNothing();
  return text;
}

export async function deleteCachedDocuments(db: Db, urls: string[]): Promise<void> {
  await db.delete(filingDocuments).where(inArray(filingDocuments.url, urls));
}
