// Imports SEC companyfacts files.
import { saveImportedFacts } from "../../db/research/company-facts.ts";
import { DomainError, getErrorMessage } from "../../domain/core/errors.ts";
import { parseTickerList, TICKER_LIST_FILE, type FactsImportResult } from "../../domain/research/facts-import.ts";
import type { Edgar } from "../../providers/sec.ts";
import type { Dependencies } from "../dependencies.ts";

async function fetchTickerList(edgar: Edgar | undefined): Promise<Map<number, string[]>> {
  try {
    const text = await edgar?.fetchDocument(`https://www.sec.gov/files/${TICKER_LIST_FILE}`);
    return parseTickerList(JSON.parse(text ?? "{}"));
  } catch (error) {
    throw new DomainError("unavailable", `EDGAR's list of tickers could not be read: ${getErrorMessage(error)}.`);
  }
}

/** Each file replaces the stored facts of its tickers. A file that cannot be imported does not affect the others. */
export async function importCompanyFacts(
  { db, now, externalSources, parseFactsUpload }: Dependencies,
  body: ArrayBuffer,
): Promise<FactsImportResult> {
  const files = await parseFactsUpload(body);
  const needsTickerList = files.some((file) => "cik" in file && file.cik !== null && file.tickers.length === 0);
  const tickersByCik = needsTickerList ? await fetchTickerList(externalSources?.edgar) : undefined;
  const { imported, failed }: FactsImportResult = { imported: [], failed: [] };
  for (const parsed of files) {
    if ("reason" in parsed) {
      failed.push(parsed);
      continue;
    }
    const { cik, tickers: uploadTickers, filersJson, ...summary } = parsed;
    const { file, lastFiledOn } = summary;
    const tickers = uploadTickers.length > 0 ? uploadTickers : (tickersByCik?.get(cik ?? 0) ?? []);
    if (tickers.length === 0) {
      const advice = `Give the ticker, name the file after it, or supply the SEC's ${TICKER_LIST_FILE} with it.`;
      failed.push({ file, reason: `The ticker of ${summary.name || "this company"} is unknown. ${advice}` });
    }
    for (const ticker of tickers) {
      const duplicate = imported.find((item) => item.ticker === ticker);
      if (duplicate) {
        failed.push({ file, reason: `${ticker} was already imported from ${duplicate.file}.` });
        continue;
      }
      await saveImportedFacts(db, { ticker, filersJson, lastFiledOn }, now());
      imported.push({ ticker, ...summary });
    }
  }
  return { imported, failed };
}
