// Parses a company's listing of filings, which EDGAR divides into a recent part and older pages.
import { z } from "zod";
import type { IsoDate } from "../../domain/core/dates.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { ACCESSION_PATTERN, type FilingEntry } from "../../domain/research/filing-entry.ts";

/** These forms become public weeks or months after their filing date, so that date would leak them into the past. */
const DELAYED_FORMS = /^(UPLOAD|CORRESP|DRS|DOS)/;

export interface ListingPage {
  cik: number;
  name: string;
  filingFrom: IsoDate;
  filingTo: IsoDate;
}

export interface FilingListing {
  filings: FilingEntry[];
  olderPages: ListingPage[];
}

const columnSchema = z.array(z.string().catch(""));
const columnsSchema = z
  .object({
    accessionNumber: z.array(z.string().regex(ACCESSION_PATTERN)),
    filingDate: z.array(z.iso.date()),
    form: columnSchema,
    reportDate: z.array(z.iso.date().catch("")),
    items: columnSchema.default([]),
    primaryDocument: columnSchema,
  })
  .refine(({ accessionNumber, filingDate, form }) =>
    [filingDate, form].every(({ length }) => length === accessionNumber.length),
  );
const pageSchema = z.object({
  name: z.string().regex(/^\w[\w.-]*$/),
  filingFrom: z.iso.date(),
  filingTo: z.iso.date(),
});
const listingSchema = z.object({ filings: z.object({ recent: z.unknown(), files: z.array(pageSchema).default([]) }) });

export function parseListingPage(response: unknown, cik: number): FilingEntry[] {
  const columns = columnsSchema.parse(response);
  return columns.accessionNumber
    .map((accession, index) => ({
      cik,
      accession,
      form: toSingleLine(columns.form[index] ?? "", 20),
      filedOn: columns.filingDate[index] ?? "",
      periodEnd: columns.reportDate[index] ?? "",
      items: columns.items[index] ?? "",
      fileName: columns.primaryDocument[index] ?? "",
    }))
    .filter(({ form }) => !DELAYED_FORMS.test(form));
}

export function parseListing(response: unknown, cik: number): FilingListing {
  const { recent, files } = listingSchema.parse(response).filings;
  return { filings: parseListingPage(recent, cik), olderPages: files.map((page) => ({ ...page, cik })) };
}
