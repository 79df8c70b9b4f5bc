// Serves `list_filings` and `read_filing` without EDGAR, from the excerpts of the 10-Ks that were analysed earlier.
import { listFilingMetadata, loadFiling } from "../../db/filings/filings.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { SectionKind } from "../../domain/filings/evidence.ts";
import { FILING_DEADLINE_DAYS } from "../../domain/market/statements.ts";
import { buildIndexUrl, createFormMatcher } from "../../domain/research/filing-entry.ts";
import { ITEM_NAMES } from "../../domain/research/filing-items.ts";
import { buildPassages } from "../../domain/research/passages.ts";
import type { ResearchContext } from "./context.ts";
import { getLastFilingDate } from "./filing-listing.ts";
import type { FilingText } from "./filing-text.ts";

export const STORED_FILINGS_NOTICE = "EDGAR is off, so only excerpts of stored 10-Ks are available.";

const SECTIONS: { id: string; name: string; kinds: SectionKind[] }[] = [
  { id: "1", name: ITEM_NAMES.business, kinds: ["business"] },
  { id: "1A", name: ITEM_NAMES.risks, kinds: ["risks"] },
  { id: "7", name: ITEM_NAMES.discussion, kinds: ["discussion"] },
  { id: "8", name: ITEM_NAMES.statements, kinds: ["income", "balance", "cashFlow", "segments", "debt"] },
];

interface StoredReport {
  id: string;
  cik: number | null;
  /** The accession number, or `id` if the file has none. */
  accession: string;
  filedOn: IsoDate | null;
  /** `filedOn`, or else the filing deadline. */
  filedBy: IsoDate;
  periodEnd: IsoDate | null;
}

export function describeStoredReport({ filedOn, filedBy, periodEnd, accession }: StoredReport): string {
  const period = periodEnd === null ? "" : ` for the period to ${periodEnd}`;
  return `10-K${period}, ${filedOn === null ? "due by" : "filed"} ${filedBy}, accession ${accession}`;
}

/** Returns the matching 10-Ks that were known on the context's date, one for each period, latest first. */
export async function findStoredReports(
  context: ResearchContext,
  { ticker, form, accession }: { ticker: string; form?: string | undefined; accession?: string | undefined },
): Promise<[StoredReport, ...StoredReport[]]> {
  if (form !== undefined && !createFormMatcher(form)("10-K"))
    throw new DomainError("unavailable", `${STORED_FILINGS_NOTICE} Form ${form} needs EDGAR.`);
  const lastDate = getLastFilingDate(context);
  const reports = (await listFilingMetadata(context.db, ticker))
    .flatMap(({ id, about: { cik, filedOn, periodEnd, ...about } }): StoredReport[] => {
      const filedBy = filedOn ?? (periodEnd && addDays(periodEnd, FILING_DEADLINE_DAYS));
      return filedBy && filedBy <= lastDate
        ? [{ id, cik, accession: about.accession ?? id, filedOn, filedBy, periodEnd }]
        : [];
    })
    .filter((report) => report.accession === (accession ?? report.accession))
    .sort((a, b) => Number(a.filedOn !== null) - Number(b.filedOn !== null) || a.filedBy.localeCompare(b.filedBy));
  // The last copy of a period overrides the others, so a known filing date is preferred.
  const [first, ...others] = [...new Map(reports.map((report) => [report.periodEnd, report])).values()].sort((a, b) =>
    (b.periodEnd ?? b.filedBy).localeCompare(a.periodEnd ?? a.filedBy),
  );
  if (first) return [first, ...others];
  const subject = accession === undefined ? ticker : `${ticker} with accession ${accession}`;
  throw new DomainError("not-found", `${STORED_FILINGS_NOTICE} None of ${subject} was filed by ${lastDate}.`);
}

export async function loadStoredText(
  context: ResearchContext,
  ticker: string,
  report: StoredReport,
): Promise<FilingText> {
  const { id, cik, accession, filedOn } = report;
  const { evidence } = await loadFiling(context.db, id);
  const url = cik === null || accession === id ? null : buildIndexUrl({ cik, accession });
  const sections = SECTIONS.map(({ kinds, ...section }) => {
    const paragraphs = evidence
      .filter(({ kind }) => kinds.includes(kind))
      .flatMap(({ scale, title, lines }) => (scale === null ? lines : [[title, ...lines].join("\n")]));
    return { ...section, passages: buildPassages(paragraphs) };
  });
  return {
    title: `${STORED_FILINGS_NOTICE} ${ticker} ${describeStoredReport(report)}`,
    filing: filedOn === null ? undefined : { form: "10-K", filedOn, accession, url },
    sections: sections.filter(({ passages }) => passages.length > 0),
  };
}
