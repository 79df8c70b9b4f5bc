// Dataset splits and significance thresholds that prevent the optimizer from overfitting.
import { mean } from "simple-statistics";
import { z } from "zod";
import { DomainError } from "../core/errors.ts";
import { hashText } from "../core/hash.ts";
import { gainSchema, computePairedGain, roundToSixDecimals } from "../core/statistics.ts";
import type { Case } from "../filings/cases.ts";

export const SPLITS = ["screen", "validation", "test"] as const;
export type Split = (typeof SPLITS)[number];

export const DEFAULT_YEARS = 7;
export const MIN_COMPANIES = 6;
/** Screening rejects only clearly worse candidates, so a few filings per company are enough. */
const SCREENING_YEARS = 3;
const MIN_SCREENING_GAIN = -0.025;
/** A change with no effect passes with probability 0.04, and less often after screening. */
const CONFIDENCE = 0.96;
const MIN_VALIDATION_GAIN = 0.005;

/** Splits `cases` deterministically by company, since one company's 10-Ks are near duplicates. */
export function splitCases<Item extends Case>(cases: readonly Item[]): Record<Split, Item[]> {
  const byCompany = Map.groupBy(
    cases.toSorted((a, b) => b.periodEnd.localeCompare(a.periodEnd)),
    ({ company }) => company,
  );
  const companies = [...byCompany]
    .sort(([a], [b]) => hashText(a).localeCompare(hashText(b)))
    .map(([, companyCases]) => companyCases);
  if (companies.length < MIN_COMPANIES) {
    throw new DomainError(
      "invalid",
      `The optimizer needs filings with XBRL truth from at least ${MIN_COMPANIES} companies, and has ${companies.length}.`,
    );
  }
  const holdoutCount = Math.round(companies.length / 5);
  return {
    screen: companies.slice(0, holdoutCount).flatMap((companyCases) => companyCases.slice(0, SCREENING_YEARS)),
    validation: companies.slice(holdoutCount, -holdoutCount).flat(),
    test: companies.slice(-holdoutCount).flat(),
  };
}

export const comparisonSchema = z.object({
  before: z.number(),
  after: z.number(),
  filings: z.number(),
  gain: gainSchema,
});
export type Comparison = z.infer<typeof comparisonSchema>;

/** Compares two versions' scores on the same filings, with equal weight for each company. */
export function compareScores(pairs: readonly { company: string; before: number; after: number }[]): Comparison {
  const groups = [...Map.groupBy(pairs, ({ company }) => company).values()];
  const computeMeanScore = (side: "before" | "after"): number =>
    roundToSixDecimals(mean(groups.map((companyPairs) => mean(companyPairs.map((pair) => pair[side])))));
  const gain = computePairedGain(
    groups.map((companyPairs) => companyPairs.map(({ before, after }) => after - before)),
    CONFIDENCE,
  );
  return { before: computeMeanScore("before"), after: computeMeanScore("after"), filings: pairs.length, gain };
}

export function isImprovement(split: Exclude<Split, "test">, { gain }: Comparison): boolean {
  return split === "screen" ? gain.mean >= MIN_SCREENING_GAIN : gain.mean >= MIN_VALIDATION_GAIN && (gain.low ?? 0) > 0;
}
