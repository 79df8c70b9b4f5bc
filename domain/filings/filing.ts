// A filing's metadata and limits.
import { z } from "zod";
import { getFiscalYear } from "../market/statements.ts";

export const MAX_FILING_BYTES = 60_000_000;
/**
 * Increment this when a parser change alters the evidence or the ground truth. Filings are then parsed again, and
 * existing briefs keep their original evidence.
 */
export const READER_VERSION = 3;

export const DEFAULT_TICKERS = "AAPL MSFT NVDA META AMZN TSLA WMT HD JNJ PFE UNH XOM CAT JPM BAC".split(" ");

const filingMetadataSchema = z.object({
  company: z.string().nullable(),
  ticker: z.string().nullable(),
  cik: z.number().nullable(),
  accession: z.string().nullable(),
  periodEnd: z.string().nullable(),
  filedOn: z.string().nullable(),
  source: z.string().meta({ description: "Its address on EDGAR, or the file's name" }),
});
export type FilingMetadata = z.infer<typeof filingMetadataSchema>;

export const filingSchema = filingMetadataSchema
  .extend({ id: z.string(), hasTruth: z.boolean() })
  .meta({ id: "Filing" });
export type Filing = z.infer<typeof filingSchema>;

export function getCompanyName({ ticker, company, source }: FilingMetadata): string {
  return ticker ?? company ?? source;
}

export function formatFilingLabel(metadata: FilingMetadata): string {
  return metadata.periodEnd === null
    ? getCompanyName(metadata)
    : `${getCompanyName(metadata)} ${getFiscalYear(metadata.periodEnd)}`;
}
