// Stores the company names that a reviewer has confirmed, and searches imported listings.
import { inArray, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { normalizeCompanyName } from "../../domain/market/company-name.ts";
import type { SearchHit } from "../../domain/market/market.ts";
import type { Db } from "../database.ts";
import { confirmedNames } from "../schema/market.ts";

export interface NameClaim {
  ticker: string;
  name: string;
}

/** Returns the `claims` that a reviewer has confirmed. */
export async function filterConfirmedNames<Claim extends NameClaim>(
  db: Db,
  claims: readonly Claim[],
): Promise<Claim[]> {
  if (claims.length === 0) return [];
  const tickers = claims.map(({ ticker }) => ticker);
  const rows = await db.select().from(confirmedNames).where(inArray(confirmedNames.ticker, tickers));
  return claims.filter(({ ticker, name }) =>
    rows.some((row) => row.ticker === ticker && row.nameKey === normalizeCompanyName(name)),
  );
}

export async function saveConfirmedNames(db: Db, claims: readonly NameClaim[]): Promise<void> {
  if (claims.length === 0) return;
  const rows = claims.map(({ ticker, name }) => ({ ticker, nameKey: normalizeCompanyName(name) }));
  await db.insert(confirmedNames).values(rows).onConflictDoNothing();
}

/** Returns up to 8 imported tickers whose symbol or name contains `text`, ignoring case. With `date`, only those with a bar by then. */
export async function searchImportedListings(db: Db, text: string, date?: IsoDate): Promise<SearchHit[]> {
  const { rows } = await db.execute<{ ticker: string; name: string | null }>(sql`
    select ticker, name from price_series where source = 'files' and strpos(lower(concat_ws(' ', ticker, name)), lower(${text})) > 0
      and (${date ?? null}::text is null or ${date ?? null} >= (select year || '-' || (bars->0->>0) from price_years
        where source = 'files' and ticker = price_series.ticker order by year limit 1))
    order by ticker <> upper(${text}), ticker limit 8`);
  return rows.map(({ ticker, name }) => ({ ticker, names: name === null ? [] : [name] }));
}
