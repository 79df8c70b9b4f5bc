// The schemas of an import of SEC companyfacts, and the rules that find each file's tickers.
import { z } from "zod";
import { createTextSchema } from "../core/schema.ts";
import { isTicker, normalizeTicker, tickerSchema } from "../market/ticker.ts";

/** The limit of one file, before and after decompression. */
export const MAX_FACTS_FILE_BYTES = 50_000_000;
/** The limits of one request, with room for a ticker list beside the largest file. */
export const MAX_FACTS_UPLOAD_BYTES = 60_000_000;
export const MAX_FACTS_UPLOAD_FILES = 100;

/** The SEC's list of tickers and their CIKs. */
export const TICKER_LIST_FILE = "company_tickers.json";

export const factsImportSchema = z
  .strictObject({
    files: z
      .array(
        z.strictObject({
          name: createTextSchema(500),
          content: z.string(),
          encoding: z.enum(["utf8", "base64"]).default("utf8").meta({ description: "A gzipped file needs base64" }),
        }),
      )
      .min(1)
      .max(MAX_FACTS_UPLOAD_FILES)
      .meta({ description: `Companyfacts documents, and optionally ${TICKER_LIST_FILE}` }),
    ticker: tickerSchema
      .optional()
      .meta({ description: `For one document. Default: from ${TICKER_LIST_FILE}, the file's name, or EDGAR` }),
  })
  .meta({ id: "FactsImport" });
export type FactsImport = z.infer<typeof factsImportSchema>;

export const factsImportResultSchema = z
  .object({
    imported: z.array(
      z.object({
        file: z.string(),
        ticker: z.string(),
        name: z.string(),
        filingCount: z.number(),
        firstFiledOn: z.string(),
        lastFiledOn: z.string(),
      }),
    ),
    failed: z.array(z.object({ file: z.string(), reason: z.string() })),
  })
  .meta({ id: "FactsImportResult" });
export type FactsImportResult = z.infer<typeof factsImportResultSchema>;

const tickerListSchema = z.record(z.string(), z.object({ cik_str: z.coerce.number(), ticker: z.string() }));

/** True for GOOG and GOOGL, or BRK-A and BRK-B. False for a preferred share or a warrant, such as JPM-PC. */
function isShareClass(ticker: string, primaryTicker: string): boolean {
  const listStems = (symbol: string): string[] => [symbol, symbol.replace(/-?[ABCKL]$/, "")];
  return listStems(ticker).some((stem) => listStems(primaryTicker).includes(stem));
}

/** Returns each CIK's first listed ticker and its other share classes. Throws a `ZodError` for any other document. */
export function parseTickerList(document: unknown): Map<number, string[]> {
  const tickersByCik = new Map<number, string[]>();
  for (const { cik_str: cik, ticker: listedTicker } of Object.values(tickerListSchema.parse(document))) {
    const ticker = normalizeTicker(listedTicker);
    const tickers = tickersByCik.get(cik) ?? [];
    if (isTicker(ticker) && isShareClass(ticker, tickers[0] ?? ticker)) tickersByCik.set(cik, [...tickers, ticker]);
  }
  return tickersByCik;
}

export function getBaseName(path: string): string {
  return path.replace(/^.*[\\/]/, "");
}

/** Returns the ticker in a name such as AAPL.json, brk-b.json.gz or MSFT_companyfacts (1).json. */
export function findTickerInFileName(path: string): string | undefined {
  const stem = getBaseName(path)
    .replace(/( \(\d+\))?(\.json)?( \(\d+\))?(\.gz)?$/i, "")
    .replace(/[ _.-]?(company[ _-]?)?facts[ _.-]?/i, "");
  const ticker = normalizeTicker(stem);
  const isGenericName = /^(CIK.*|\d+|DATA|FILE|SEC|EDGAR|XBRL)$/.test(ticker);
  // A long lowercase name, such as download.json, is a word.
  const isWord = stem !== stem.toUpperCase() && /^[A-Z0-9]{5}/.test(ticker);
  return isTicker(ticker) && !isGenericName && !isWord ? ticker : undefined;
}
