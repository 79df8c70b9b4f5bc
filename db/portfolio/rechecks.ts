// Stores rechecks: requests to reprocess a ticker's past days for an account, after a late price record or a
// correction.
import { eq, inArray, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Recheck } from "../../domain/portfolio/revision.ts";
import type { Db } from "../database.ts";
import { accountRechecks } from "../schema/portfolio.ts";

export type StoredRecheck = Recheck & { id: number };

/**
 * Requests a recheck of every account that holds or held `ticker`. The date `bar` applies only to accounts whose
 * `lastProcessedDate` is on or after it.
 */
export async function requestRechecks(
  tx: Db,
  source: string,
  ticker: string,
  { bar, action }: { bar?: IsoDate; action?: IsoDate },
): Promise<void> {
  if (bar === undefined && action === undefined) return;
  await tx.execute(sql`
    insert into account_rechecks (portfolio_id, ticker, date)
    select id, ${ticker}, date
    from portfolios, least(${action ?? null}::date, case when ${bar ?? null}::date <= kept_through then ${bar ?? null}::date end) as date
    where date is not null and price_source = ${source}
      and (strpos(lots::text, ${`"ticker":"${ticker}"`}) > 0 or strpos(former_tickers::text, ${`"${ticker}"`}) > 0)`);
}

export async function addRechecks(tx: Db, portfolioId: string, rechecks: readonly Recheck[]): Promise<void> {
  if (rechecks.length > 0)
    await tx.insert(accountRechecks).values(rechecks.map(({ ticker, date }) => ({ portfolioId, ticker, date })));
}

export function listRechecks(db: Db, portfolioId: string): Promise<StoredRecheck[]> {
  const { id, ticker, date } = accountRechecks;
  return db.select({ id, ticker, date }).from(accountRechecks).where(eq(accountRechecks.portfolioId, portfolioId));
}

export async function deleteRechecks(tx: Db, rechecks: readonly StoredRecheck[]): Promise<void> {
  const ids = rechecks.map(({ id }) => id);
  if (ids.length > 0) await tx.delete(accountRechecks).where(inArray(accountRechecks.id, ids));
}
