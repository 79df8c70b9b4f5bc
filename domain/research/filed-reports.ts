// Groups stored facts by the filing that reported them.
import type { IsoDate } from "../core/dates.ts";
import type { FilingReference } from "./fact.ts";
import type { FilerFacts } from "./filer-facts.ts";

export interface ReportedFact {
  /** Null for a value at one instant. */
  start: IsoDate | null;
  end: IsoDate;
  value: number;
  unit: string;
  filing: FilingReference;
}

export interface FiledReport {
  filing: FilingReference;
  factsByTag: Map<string, ReportedFact[]>;
}

function buildFilingUrl(cik: number | null, accession: string): string | null {
  if (cik === null || accession === "") return null;
  return `https://www.sec.gov/Archives/edgar/data/${cik}/${accession.replaceAll("-", "")}/${accession}-index.htm`;
}

/** Returns the reports, oldest first, with their facts for periods that end on `since` or later. */
export function listFiledReports(filers: readonly FilerFacts[], since: IsoDate): FiledReport[] {
  const reports = filers.flatMap(({ cik, filings, facts }) => {
    const filerReports = filings.map(({ form, filedOn, accession }): FiledReport => ({
      filing: { form, filedOn, accession, url: buildFilingUrl(cik, accession) },
      factsByTag: new Map(),
    }));
    for (const [tag, units] of Object.entries(facts)) {
      for (const [unit, packedFacts] of Object.entries(units)) {
        for (const [start, end, value, filingIndex] of packedFacts) {
          const { filing, factsByTag } = filerReports[filingIndex] as FiledReport;
          // A period that ends after its filing date is a tagging error.
          if (end < since || end > filing.filedOn) continue;
          if (!factsByTag.has(tag)) factsByTag.set(tag, []);
          factsByTag.get(tag)?.push({ start, end, value, unit, filing });
        }
      }
    }
    return filerReports.filter(({ factsByTag }) => factsByTag.size > 0);
  });
  return reports.sort((first, second) => first.filing.filedOn.localeCompare(second.filing.filedOn));
}

export function getPeriodKey({ start, end }: { start: IsoDate | null; end: IsoDate }): string {
  return `${start}/${end}`;
}
