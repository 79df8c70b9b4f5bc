// Selects the financial statements that had been filed by a date.
import { z } from "zod";
import { countDaysBetween, type IsoDate } from "../core/dates.ts";

/**
 * Returns the year in which the fiscal year ends. A 52- or 53-week year that ends by January 7 counts as the previous
 * year.
 */
export function getFiscalYear(periodEnd: IsoDate): number {
  return Number(periodEnd.slice(0, 4)) - Number(periodEnd.slice(5) <= "01-07");
}

/**
 * The XBRL tags of each metric, which vary by company and over time. For one period and filing, the first listed tag
 * takes precedence.
 */
export const STATEMENT_TAGS = {
  revenue: [
    "RevenuesNetOfInterestExpense",
    "Revenues",
    "RevenueFromContractWithCustomerExcludingAssessedTax",
    "SalesRevenueNet",
  ],
  "operating income": ["OperatingIncomeLoss"],
  "net income": ["NetIncomeLoss", "ProfitLoss"],
  "diluted EPS": ["EarningsPerShareDiluted", "EarningsPerShareBasicAndDiluted"],
  assets: ["Assets"],
  liabilities: ["Liabilities"],
  cash: ["CashAndCashEquivalentsAtCarryingValue"],
} as const;
export type Metric = keyof typeof STATEMENT_TAGS;

/** One figure as one filing stated it. A later filing may restate it. */
export interface FiledFigure {
  metric: Metric;
  span: "year" | "quarter" | "balance";
  end: IsoDate;
  filed: IsoDate;
  value: number;
}

/** Classifies a period by its length, because a fact's fiscal period fields describe the filing and not the figure. */
export function classifyPeriod(start: IsoDate | undefined, end: IsoDate): FiledFigure["span"] | undefined {
  if (start === undefined) return "balance";
  const days = countDaysBetween(start, end);
  return days >= 350 && days <= 380 ? "year" : days >= 80 && days <= 100 ? "quarter" : undefined;
}

export interface Statement {
  span: FiledFigure["span"];
  end: IsoDate;
  figures: Partial<Record<Metric, number>>;
}

/** The last two years, the last quarter and the last balance sheet, from filings made before `date`. */
export function listKnownStatements(date: IsoDate, oldestFilingFirst: readonly FiledFigure[]): Statement[] {
  const periods = new Map<string, Statement>();
  for (const { metric, span, end, filed, value } of oldestFilingFirst) {
    if (filed >= date) break;
    const period = periods.get(span + end) ?? { span, end, figures: {} };
    period.figures[metric] = value;
    periods.set(span + end, period);
  }
  const listLatestPeriods = (span: Statement["span"], count: number): Statement[] =>
    [...periods.values()]
      .filter((period) => period.span === span)
      .sort((first, second) => second.end.localeCompare(first.end))
      .slice(0, count);
  const years = listLatestPeriods("year", 2);
  return [
    ...years,
    ...listLatestPeriods("quarter", 1).filter(({ end }) => end >= (years[0]?.end ?? "")),
    ...listLatestPeriods("balance", 1),
  ];
}

export const companyFactsSchema = z.object({
  facts: z.object({ "us-gaap": z.record(z.string(), z.unknown()).default({}) }),
});

const factSchema = z.object({
  start: z.string().optional(),
  end: z.string(),
  val: z.number(),
  accn: z.string().optional(),
  filed: z.string(),
  form: z.string(),
});
const tagSchema = z.object({
  units: z.object({
    USD: z.array(factSchema).optional(),
    "USD/shares": z.array(factSchema).optional(),
    shares: z.array(factSchema).optional(),
  }),
});

/** Returns the facts of `tag`. A company has hundreds of tags, so only the requested one is validated. */
export function listTagFacts({ facts }: z.infer<typeof companyFactsSchema>, tag: string): z.infer<typeof factSchema>[] {
  const units = tagSchema.optional().parse(facts["us-gaap"][tag])?.units;
  return units?.USD ?? units?.["USD/shares"] ?? units?.shares ?? [];
}

/** The longest time that a company has to file its 10-K after the end of its fiscal year. */
export const FILING_DEADLINE_DAYS = 90;
