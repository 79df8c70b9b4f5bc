// Queries that span all portfolios.
import { sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Db } from "../database.ts";

/** Returns each portfolio's closing values in the order of `dates`, with null for a date that has no value. */
export async function loadClosingValues(db: Db, dates: readonly IsoDate[]): Promise<Map<string, (number | null)[]>> {
  const { rows } = await db.execute<{ id: string; closes: Record<IsoDate, number> }>(sql`
    select portfolio_id as id, json_object_agg(date, value) as closes from closing_values
    where date = any(${`{${dates.join()}}`}::date[]) and portfolio_id not like '%/%' group by 1`);
  return new Map(rows.map(({ id, closes }) => [id, dates.map((date) => closes[date] ?? null)]));
}

/** Returns the date of each active portfolio's first closing value. */
export async function loadFirstCloseDates(db: Db): Promise<Map<string, IsoDate>> {
  const { rows } = await db.execute<{ id: string; date: IsoDate | null }>(sql`
    select id, (select min(date)::text from closing_values where portfolio_id = portfolios.id) as date
    from portfolios where persona_version > 0 and archived_at is null`);
  return new Map(rows.flatMap(({ id, date }) => (date === null ? [] : [[id, date]])));
}

/** Returns, by ticker, the share total and holder count over all portfolios that are not archived. */
export async function sumSharesAcrossPortfolios(
  db: Db,
  tickers: readonly string[],
): Promise<Map<string, { shares: string; portfolios: number }>> {
  if (tickers.length === 0) return new Map();
  const { rows } = await db.execute<{ ticker: string; shares: string; portfolios: number }>(sql`
    select ticker, sum(quantity) as shares, count(distinct portfolios.id)::int as portfolios
    from portfolios, json_to_recordset(lots) as lot(ticker text, quantity numeric)
    where persona_version > 0 and archived_at is null and ticker in ${tickers} group by 1`);
  return new Map(rows.map(({ ticker, ...totals }) => [ticker, totals]));
}
