// Filters and sorts companies by conditions on their figures.
import type { IsoDate } from "../core/dates.ts";
import type { CompanyFigures } from "./company-figures.ts";
import {
  FUNDAMENTAL_METRICS,
  SCREEN_FIELDS,
  VALUATION_METRICS,
  type FundamentalMetric,
  type ScreenField,
} from "./metrics.ts";
import { parseConditions, parseSortOrder, type Condition, type Operator, type SortOrder } from "./screen-conditions.ts";
import type { Figure } from "./valuation.ts";

export interface ScreenQuery {
  conditions: Condition[];
  /** Undefined for the order of tickers. */
  sort: SortOrder | undefined;
  /** The fields of `conditions` and `sort`, and then the default columns. */
  fields: ScreenField[];
}

interface ScreenResult {
  /** Sorted. A company that lacks only the sort field is last. */
  matches: CompanyFigures[];
  /** The companies that lack a field of a condition, sorted by ticker. */
  noData: { ticker: string; reason: string }[];
}

export interface ScreenOutcome extends ScreenResult {
  date: IsoDate;
  query: ScreenQuery;
  memberCount: number;
  /** The members in `noData` whose downloads had not ended. */
  pendingCount: number;
  notes: string[];
}

const COMPARATORS: Record<Operator, (left: number, right: number) => boolean> = {
  "<": (left, right) => left < right,
  "<=": (left, right) => left <= right,
  ">": (left, right) => left > right,
  ">=": (left, right) => left >= right,
  "=": (left, right) => left === right,
  "!=": (left, right) => left !== right,
};

export function isFundamentalMetric(field: ScreenField): field is FundamentalMetric {
  return field in FUNDAMENTAL_METRICS;
}

function listConditionFields({ field, operand }: Condition): ScreenField[] {
  return typeof operand === "number" ? [field] : [field, operand];
}

/** Without `sortText`, the companies that pass the first condition by the widest margin come first. */
export function parseScreenQuery(conditionTexts: readonly string[], sortText: string | undefined): ScreenQuery {
  const conditions = parseConditions(conditionTexts);
  const first = conditions.find(({ operand }) => typeof operand === "number");
  const sort = sortText?.trim()
    ? parseSortOrder(sortText)
    : first && ({ field: first.field, direction: first.operator.startsWith("<") ? "asc" : "desc" } as const);
  const usedFields = [...conditions.flatMap(listConditionFields), ...(sort ? [sort.field] : [])];
  // A screen on prices alone has no fundamental column, so that it downloads no statements.
  const isPriceOnly = usedFields.length > 0 && !usedFields.some(isFundamentalMetric);
  const defaultFields: ScreenField[] = isPriceOnly ? ["price"] : ["price", "marketCap", "priceToEarnings"];
  return { conditions, sort, fields: [...new Set([...usedFields, ...defaultFields])] };
}

export function findFigure({ fundamentals, prices }: CompanyFigures, field: ScreenField): Figure | undefined {
  if (isFundamentalMetric(field)) return fundamentals.value?.figures[field] ?? undefined;
  const value = prices.value?.figures[field] ?? null;
  return prices.value && value !== null ? { value, date: prices.value.date } : undefined;
}

export function findFieldCurrency({ fundamentals, prices }: CompanyFigures, field: ScreenField): string | undefined {
  return (isFundamentalMetric(field) ? fundamentals : prices).value?.currency;
}

function describeMissingField({ fundamentals, prices }: CompanyFigures, field: ScreenField): string {
  const missingSource = (isFundamentalMetric(field) ? fundamentals : prices).missing;
  if (missingSource !== undefined) return missingSource;
  const { figures, valuationProblem } = fundamentals.value ?? {};
  if (field in VALUATION_METRICS && valuationProblem) return prices.missing ?? valuationProblem;
  const isUnprofitable = field === "priceToEarnings" && (figures?.epsDiluted?.value ?? 1) <= 0;
  return `it has no ${SCREEN_FIELDS[field].label}${isUnprofitable ? ", because its EPS is not positive" : ""}`;
}

/** Returns whether `condition` holds, or the reason why it cannot be evaluated. */
function evaluateCondition(company: CompanyFigures, { field, operator, operand }: Condition): boolean | string {
  const left = findFigure(company, field);
  if (!left) return describeMissingField(company, field);
  if (typeof operand === "number") return COMPARATORS[operator](left.value, operand);
  const right = findFigure(company, operand);
  if (!right) return describeMissingField(company, operand);
  if (
    SCREEN_FIELDS[field].unit === "price" &&
    findFieldCurrency(company, field) !== findFieldCurrency(company, operand)
  )
    return `its ${field} and ${operand} are in different currencies`;
  return COMPARATORS[operator](left.value, right.value);
}

function compareTickers(first: { ticker: string }, second: { ticker: string }): number {
  return first.ticker < second.ticker ? -1 : 1;
}

export function screenCompanies(companies: readonly CompanyFigures[], { conditions, sort }: ScreenQuery): ScreenResult {
  const matches: { company: CompanyFigures; sortKey: number }[] = [];
  const noData: ScreenResult["noData"] = [];
  for (const company of companies.toSorted(compareTickers)) {
    const { ticker, fundamentals, prices } = company;
    const outcomes = conditions.map((condition) => evaluateCondition(company, condition));
    const reason = outcomes.find((outcome) => typeof outcome === "string") ?? (fundamentals.missing && prices.missing);
    if (reason) noData.push({ ticker, reason });
    else if (outcomes.every(Boolean)) {
      const figure = sort && findFigure(company, sort.field);
      matches.push({
        company,
        sortKey: figure ? figure.value * (sort.direction === "asc" ? 1 : -1) : Number.MAX_VALUE,
      });
    }
  }
  return { matches: matches.sort((a, b) => a.sortKey - b.sortKey).map(({ company }) => company), noData };
}
