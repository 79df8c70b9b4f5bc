// Selects the filings of an evaluation that can be scored.
import { getCompanyName, type FilingMetadata } from "./filing.ts";
import type { Audit } from "./score.ts";

export interface Case {
  filingId: string;
  company: string;
  periodEnd: string;
}

interface CollectedFiling {
  filingId: string | null;
  about: FilingMetadata | null;
  audit: Audit | null;
}

/**
 * Returns one name per CIK. Older filings have no ticker, and companies are renamed, so one company could otherwise
 * appear in two of the optimizer's sets.
 */
function getCanonicalName(metadata: FilingMetadata, allMetadata: readonly FilingMetadata[]): string {
  const sameCompany = allMetadata.filter(({ cik }) => cik !== null && cik === metadata.cik);
  return getCompanyName(sameCompany.find(({ ticker }) => ticker !== null) ?? sameCompany[0] ?? metadata);
}

export function hasTruth({ audit }: CollectedFiling): boolean {
  return Boolean(audit?.source);
}

export function listScorableCases(filings: readonly CollectedFiling[]): Case[] {
  const allMetadata = filings.flatMap(({ about }) => about ?? []);
  return filings
    .filter(hasTruth)
    .flatMap(({ filingId, about }) =>
      filingId && about
        ? [{ filingId, company: getCanonicalName(about, allMetadata), periodEnd: about.periodEnd ?? "" }]
        : [],
    );
}

export function listSkippedTickers(
  cases: readonly { label: string; skipReason: string | null }[],
): { ticker: string; reason: string }[] {
  return cases.flatMap(({ label, skipReason }) => (skipReason === null ? [] : { ticker: label, reason: skipReason }));
}
