// Reads the state of each ticker's stored facts and prices, without reading their content.
import { sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Db } from "../database.ts";

export type CompanyVersion = {
  ticker: string;
  /** Changes with every write to the ticker's facts or prices, by any process. */
  version: string;
  factsStoredAtMs: number | null;
  lastFiledOn: IsoDate | null;
  pricesFrom: IsoDate | null;
  pricesTo: IsoDate | null;
};

/** Returns one item for each of `tickers`. `xmin` is the id of the transaction that last wrote a row. */
export async function loadCompanyVersions(
  db: Db,
  source: string,
  tickers: readonly string[],
): Promise<CompanyVersion[]> {
  const { rows } = await db.execute<CompanyVersion>(sql`
    select requested.ticker, concat(facts.xmin, '/', prices.xmin) as version,
      date_part('epoch', facts.stored_at) * 1000 as "factsStoredAtMs", facts.last_filed_on::text as "lastFiledOn",
      prices.covered_from::text as "pricesFrom", prices.last_date::text as "pricesTo"
    from unnest(${sql.param(tickers)}::text[]) as requested (ticker)
    left join company_facts facts on facts.ticker = requested.ticker
    left join price_series prices on prices.source = ${source} and prices.ticker = requested.ticker`);
  return rows;
}
