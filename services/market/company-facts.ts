// Downloads a ticker's SEC companyfacts into the stored copy, which research and backtests share.
import type { Db } from "../../db/database.ts";
import { saveFetchedFacts } from "../../db/research/company-facts.ts";
import { parseFilerFacts } from "../../domain/research/filer-facts.ts";
import type { Edgar } from "../../providers/sec.ts";

export async function downloadCompanyFacts(
  { db, now }: { db: Db; now: () => Date },
  edgar: Edgar,
  ticker: string,
): Promise<void> {
  const filers = (await edgar.fetchTickerFacts(ticker)).map((document) => parseFilerFacts(document).filer);
  await saveFetchedFacts(db, ticker, filers, now());
}
