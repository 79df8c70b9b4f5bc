// Builds alerts for stop-loss and take-profit sales whose market data changed after the sale.
import { sql } from "drizzle-orm";
import type { NewAlert } from "../../domain/core/alert.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { Db } from "../database.ts";

/** Returns an alert for each stop-loss or take-profit sale of `ticker` on one of `dates` that has not been undone. */
export async function buildDoubtfulExitAlerts(
  tx: Db,
  source: string,
  ticker: string,
  dates: readonly IsoDate[],
): Promise<NewAlert[]> {
  if (dates.length === 0) return [];
  const { rows } = await tx.execute<{ id: string; portfolioId: string; date: IsoDate }>(sql`
    select sale.id, sale.portfolio_id as "portfolioId", sale.date::text
    from ledger_entries sale join portfolios on portfolios.id = sale.portfolio_id
    where price_source = ${source} and persona_version > 0 and strpos(former_tickers::text, ${`"${ticker}"`}) > 0
      and kind = 'SELL' and sale.date = any(${`{${dates.join()}}`}::date[])
      and entry->>'ticker' = ${ticker} and entry->'lot' is not null
      and not exists (select from ledger_entries undo where undo.portfolio_id = sale.portfolio_id and undo.cause = 'undo/' || sale.cause)`);
  return rows.map(({ id, portfolioId, date }) => ({
    cause: `doubtful-exit/${id}`,
    kind: "price-held",
    portfolioId,
    title: `${portfolioId} sold ${ticker} on ${date}, and that day's market data has since changed`,
    text: `If the stop or target should not have fired, undo entry ${id} of the portfolio's ledger.`,
    path: `/portfolios/${encodeURIComponent(portfolioId)}`,
  }));
}
