// Extracts the ground truth from a company's XBRL facts, for scoring extractions.
import Big from "big.js";
import { z } from "zod";
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { classifyPeriod, STATEMENT_TAGS, listTagFacts, companyFactsSchema } from "../market/statements.ts";
import { buildRecord, EXTENDED_AMOUNTS, normalizeExtendedAmount, type Amounts } from "./figures.ts";

export interface Fact {
  tag: string;
  start?: IsoDate;
  end: IsoDate;
  value: string;
}

export interface GroundTruth {
  source: "inline XBRL" | "companyfacts";
  periodEnd: IsoDate;
  amounts: Amounts;
}

const SHARE_TAGS: readonly string[] = [
  "WeightedAverageNumberOfDilutedSharesOutstanding",
  "WeightedAverageNumberOfShareOutstandingBasicAndDiluted",
];

const TAGS = {
  ...STATEMENT_TAGS,
  bankRevenue: ["RevenuesNetOfInterestExpense"],
  revenue: [
    ...STATEMENT_TAGS.revenue,
    "RevenueFromContractWithCustomerIncludingAssessedTax",
    "RegulatedAndUnregulatedOperatingRevenue",
  ],
  cost: [
    "CostOfRevenue",
    "CostOfGoodsAndServicesSold",
    "CostOfGoodsSold",
    "CostOfGoodsAndServiceExcludingDepreciationDepletionAndAmortization",
  ],
  claims: ["PolicyholderBenefitsAndClaimsIncurredNet", "PolicyholderBenefitsAndClaimsIncurredHealthCare"],
  gross: ["GrossProfit"],
  cash: [...STATEMENT_TAGS.cash, "CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents", "Cash"],
  // `LongTermDebt` is left out: most companies use it for a total that includes the current part.
  debt: ["LongTermDebtNoncurrent", "LongTermDebtAndCapitalLeaseObligations", "LongTermNotesAndLoans"],
  operatingCashFlow: [
    "NetCashProvidedByUsedInOperatingActivities",
    "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
  ],
  capitalExpenditure: ["PaymentsToAcquirePropertyPlantAndEquipment", "PaymentsToAcquireProductiveAssets"],
  shareRepurchases: ["PaymentsForRepurchaseOfCommonStock"],
  dilutedShares: SHARE_TAGS,
} as const;

export const TRUTH_TAGS: ReadonlySet<string> = new Set(Object.values(TAGS).flat());

const countDigits = ({ value }: Fact): number => Big(value).c.length;

/** Returns null if no fact covers a full year. */
export function extractGroundTruth(facts: readonly Fact[], source: GroundTruth["source"]): GroundTruth | null {
  const annualFacts = facts.filter(({ start, end }) => classifyPeriod(start, end) === "year");
  const periodEnds = [...new Set(annualFacts.map(({ end }) => end))].sort();
  const periodEnd = periodEnds.at(-1);
  if (periodEnd === undefined) return null;
  const priorEnd = periodEnds.find((end) => Math.abs(countDaysBetween(end, periodEnd) - 365) <= 15);
  // A note may repeat a figure in round billions, so the most precise copy is used.
  const usableFacts = [...annualFacts, ...facts.filter(({ start }) => start === undefined)].sort(
    (a, b) => countDigits(b) - countDigits(a),
  );
  const listValues = (tags: readonly string[], end = periodEnd): string[] =>
    tags.flatMap((tag) => usableFacts.find((fact) => fact.tag === tag && fact.end === end)?.value ?? []);
  const getFirstValue = (tags: readonly string[], end?: IsoDate): string | null => listValues(tags, end)[0] ?? null;
  // One tag may be a component of another, as sales are of revenue. The largest value is the total.
  const getLargestValue = (tags: readonly string[], end?: IsoDate): string | null =>
    listValues(tags, end).sort((a, b) => Big(b).cmp(a))[0] ?? null;
  const getRevenue = (end: IsoDate): string | null =>
    getFirstValue(TAGS.bankRevenue, end) ?? getLargestValue(TAGS.revenue, end);
  const amounts: Amounts = {
    totalRevenue: getRevenue(periodEnd),
    priorRevenue: priorEnd === undefined ? null : getRevenue(priorEnd),
    // An insurer's cost of goods is only a small part of its cost of revenue.
    costOfRevenue: getFirstValue(TAGS.claims) === null ? getLargestValue(TAGS.cost) : null,
    grossProfit: getFirstValue(TAGS.gross),
    operatingIncome: getFirstValue(TAGS["operating income"]),
    netIncome: getFirstValue(TAGS["net income"]),
    epsDiluted: getFirstValue(TAGS["diluted EPS"]),
    cashAndEquivalents: getFirstValue(TAGS.cash),
    totalAssets: getFirstValue(TAGS.assets),
    longTermDebt: getFirstValue(TAGS.debt),
    totalLiabilities: getFirstValue(TAGS.liabilities),
    ...buildRecord(EXTENDED_AMOUNTS, (figure) => normalizeExtendedAmount(figure, getFirstValue(TAGS[figure]))),
  };
  return { source, periodEnd, amounts };
}

/**
 * Extracts the ground truth from an SEC companyfacts response. Later filings repeat and restate a year, so only facts
 * from `accession` are used.
 */
export function extractCompanyFactsTruth(response: unknown, accession: string): GroundTruth | null {
  try {
    const company = companyFactsSchema.parse(response);
    const facts = [...TRUTH_TAGS].flatMap((tag) =>
      listTagFacts(company, tag)
        .filter(({ accn }) => accn === accession)
        .map(({ start, end, val }) => ({ tag, start, end, value: Big(val).toFixed() })),
    );
    return extractGroundTruth(facts, "companyfacts");
  } catch (error) {
    throw error instanceof z.ZodError
      ? new DomainError("invalid", "The file is not a companyfacts file in the SEC's format.")
      : error;
  }
}
