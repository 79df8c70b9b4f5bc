// Stores SEC companyfacts.
import { inArray, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { findLastFilingDate, type FilerFacts } from "../../domain/research/filer-facts.ts";
import type { Db } from "../database.ts";
import { companyFacts } from "../schema/fundamentals.ts";

export function loadCompanyFacts(db: Db, tickers: readonly string[]): Promise<(typeof companyFacts.$inferSelect)[]> {
  return db
    .select()
    .from(companyFacts)
    .where(inArray(companyFacts.ticker, [...tickers]));
}

/** If `filers` has no filing, only `storedAt` changes, so that an import of a delisted company is kept. */
export async function saveFetchedFacts(db: Db, ticker: string, filers: FilerFacts[], storedAt: Date): Promise<void> {
  const row = { filers, lastFiledOn: findLastFilingDate(filers), isImported: false, storedAt };
  await db
    .insert(companyFacts)
    .values({ ticker, ...row })
    .onConflictDoUpdate({ target: companyFacts.ticker, set: row.lastFiledOn === undefined ? { storedAt } : row });
}

/** `filersJson` is serialized `FilerFacts[]`. */
export async function saveImportedFacts(
  db: Db,
  { ticker, filersJson, lastFiledOn }: { ticker: string; filersJson: string; lastFiledOn: IsoDate },
  storedAt: Date,
): Promise<void> {
  const row = { lastFiledOn, isImported: true, storedAt };
  await db
    .insert(companyFacts)
    .values({ ticker, filers: sql`${filersJson}::json`, ...row })
    .onConflictDoUpdate({ target: companyFacts.ticker, set: { filers: sql`excluded.filers`, ...row } });
}
