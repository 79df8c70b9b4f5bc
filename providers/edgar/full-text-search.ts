// Builds the request of EDGAR's full-text search, and parses its response. The SEC does not document either.
import { z } from "zod";
import type { IsoDate } from "../../domain/core/dates.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { isTicker } from "../../domain/market/ticker.ts";
import { ACCESSION_PATTERN } from "../../domain/research/filing-entry.ts";

export interface TextSearch {
  query: string;
  form?: string;
  ticker?: string;
  from: IsoDate;
  to: IsoDate;
}

export interface TextSearchHit {
  accession: string;
  form: string;
  filedOn: IsoDate;
  items: string;
  company: string;
  ticker: string | null;
}

export interface TextSearchResult {
  /** One for each filing, best match first. */
  hits: TextSearchHit[];
  /** A filing can have several matching documents. EDGAR stops counting at 10,000. */
  documentCount: number;
}

const sourceSchema = z.object({
  adsh: z.string().regex(ACCESSION_PATTERN),
  form: z.string(),
  file_date: z.iso.date(),
  display_names: z.array(z.string()),
  items: z.array(z.string()).catch([]),
});
const responseSchema = z.object({
  timed_out: z.literal(false).optional(),
  hits: z.object({ total: z.object({ value: z.number() }), hits: z.array(z.object({ _source: sourceSchema })) }),
});

export function buildSearchPath({ query, form, from, to }: TextSearch, ciks: readonly number[]): string {
  const parameters = new URLSearchParams({ q: query, dateRange: "custom", startdt: from, enddt: to });
  if (form) parameters.set("forms", form);
  if (ciks.length > 0) parameters.set("ciks", ciks.map((cik) => String(cik).padStart(10, "0")).join(","));
  return `/LATEST/search-index?${parameters.toString()}`;
}

/** A display name looks like "Acme, Inc.  (ACME, ACME-WT)  (CIK 0000000001)". An unlisted filer has no tickers. */
function parseDisplayName(displayName: string): Pick<TextSearchHit, "company" | "ticker"> {
  const [company = "", tickers = ""] = displayName.replace(/\s*\(CIK \d+\)\s*$/, "").split(/\s{2}\(/);
  const ticker = tickers.split(/[,)]/)[0] ?? "";
  return { company: toSingleLine(company, 40), ticker: isTicker(ticker) ? ticker : null };
}

export function parseSearchResponse(response: unknown): TextSearchResult {
  const { total, hits } = responseSchema.parse(response).hits;
  const hitsByAccession = new Map(
    hits.map(({ _source: source }): [string, TextSearchHit] => {
      const filers = source.display_names.map(parseDisplayName);
      return [
        source.adsh,
        {
          accession: source.adsh,
          form: toSingleLine(source.form, 20),
          filedOn: source.file_date,
          items: source.items.join(","),
          ...(filers.find(({ ticker }) => ticker !== null) ?? filers[0] ?? { company: "unnamed filer", ticker: null }),
        },
      ];
    }),
  );
  return { hits: [...hitsByAccession.values()], documentCount: total.value };
}
