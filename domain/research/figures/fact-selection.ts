// Indexes the facts of the sources, and selects those of a period.
import { addDays, countDaysBetween } from "../../core/dates.ts";
import type { Fact } from "../fact.ts";
import type { MetricId } from "../metrics.ts";
import type { Period } from "./periods.ts";

export interface SourcedFact {
  fact: Fact;
  sourceId: string;
  sourceIndex: number;
}

export interface CompanyFacts {
  /** The latest fact comes first. */
  byMetric: Map<MetricId, SourcedFact[]>;
  fiscalYearEnds: string[];
}

export type FactIndex = Map<string, CompanyFacts>;

interface FactSource {
  id: string;
  facts: Fact[];
  text: string;
  ticker?: string;
}

const MAX_FACTS_PER_METRIC = 400;
/** Fiscal periods of 52 or 53 weeks do not end at equal distances. */
const PERIOD_TOLERANCE_DAYS = 20;

/** Parses the line "Closes: 2025-03-11 108.76, …" of `get_price_history`, whose closes are not among its facts. */
function parseCloses({ text, ticker }: FactSource): Fact[] {
  if (ticker === undefined) return [];
  const line = /^Closes: .*/m.exec(text)?.[0] ?? "";
  return [...line.matchAll(/(\d{4}-\d\d-\d\d) (\d+\.\d+)/g)]
    .filter(([, date = ""]) => !Number.isNaN(Date.parse(date)))
    .map(([, date, close]) => ({ ticker, metric: "price", value: Number(close), date }));
}

export function indexFacts(sources: readonly FactSource[]): FactIndex {
  const index: FactIndex = new Map();
  for (const [sourceIndex, source] of sources.entries()) {
    for (const fact of [...source.facts, ...parseCloses(source)]) {
      if (!Number.isFinite(fact.value)) continue;
      const company = index.getOrInsertComputed(fact.ticker, () => ({ byMetric: new Map(), fiscalYearEnds: [] }));
      company.byMetric.getOrInsertComputed(fact.metric, () => []).push({ fact, sourceId: source.id, sourceIndex });
      if (fact.span === "year" && fact.date && !company.fiscalYearEnds.includes(fact.date))
        company.fiscalYearEnds.push(fact.date);
    }
  }
  for (const { byMetric } of index.values()) {
    for (const facts of byMetric.values()) {
      facts.sort((a, b) => (b.fact.date ?? "9").localeCompare(a.fact.date ?? "9"));
      facts.splice(MAX_FACTS_PER_METRIC);
    }
  }
  return index;
}

/** A period of 52 weeks that ends in the first 7 days of a month is named after the previous month. */
function computePeriodEnd(date: string): { year: number; month: number } {
  const shiftedDate = addDays(date, -7);
  return { year: Number(shiftedDate.slice(0, 4)), month: Number(shiftedDate.slice(5, 7)) };
}

export function isDaysBefore(earlierDate: string, laterDate: string, dayCount: number): boolean {
  return Math.abs(countDaysBetween(earlierDate, laterDate) - dayCount) <= PERIOD_TOLERANCE_DAYS;
}

function hasSpan(
  { span, date = "" }: Fact,
  period: Period,
  facts: readonly SourcedFact[],
  yearEnds: string[],
): boolean {
  if (!span || !period.span || span === period.span) return true;
  if (span === "quarter" || period.span === "quarter") return false;
  if (period.span === "ttm") return !facts.some(({ fact }) => fact.span === "ttm");
  return period.span === "annual" || yearEnds.length === 0 || yearEnds.includes(date);
}

function hasYear(date: string, span: Fact["span"], period: Period, yearEnds: string[]): boolean {
  if (period.year === undefined) return true;
  const { year, month } = computePeriodEnd(date);
  if (!span) return Math.abs(year - period.year) <= 1;
  if (period.endMonth !== undefined && !period.isFiscal) return year === period.year;
  const [yearEnd] = yearEnds;
  if (span === "quarter" && yearEnd === undefined) return Math.abs(year - period.year) <= 1;
  const yearEndMonth = span === "quarter" && yearEnd ? computePeriodEnd(yearEnd).month : month;
  const fiscalYear = month > yearEndMonth ? year + 1 : year;
  // Retailers whose year ends near February 1 often name it after the calendar year in which it starts.
  const mayUseStartYear = period.isFiscal ? yearEnds.some((end) => end.slice(5, 7) === "02") : yearEndMonth <= 3;
  const isCalendarQuarter = span === "quarter" && !period.isFiscal && year === period.year;
  return fiscalYear === period.year || (mayUseStartYear && fiscalYear - 1 === period.year) || isCalendarQuarter;
}

/** Without a fiscal year end, any quarter may have the stated number. */
function hasQuarter(date: string, { quarter, isFiscal }: Period, [yearEnd]: string[]): boolean {
  if (quarter === undefined || yearEnd === undefined) return true;
  const { month } = computePeriodEnd(date);
  const yearEndMonths = [computePeriodEnd(yearEnd).month, ...(isFiscal ? [] : [12])];
  return yearEndMonths.some((yearEndMonth) => (month - yearEndMonth + 12) % 12 === (quarter * 3) % 12);
}

function hasDate({ metric, span, date }: Fact, period: Period, yearEnds: string[]): boolean {
  if (metric === "price" && period.month !== undefined) {
    const [, month, day] = (date ?? "").split("-").map(Number);
    if (month !== period.month || day !== (period.day ?? day)) return false;
  }
  if (date === undefined) return true;
  if (span && period.endMonth !== undefined) {
    if (![computePeriodEnd(date).month, Number(date.slice(5, 7))].includes(period.endMonth)) return false;
  }
  return hasYear(date, span, period, yearEnds) && (span !== "quarter" || hasQuarter(date, period, yearEnds));
}

/** Returns the facts of `metric` that belong to `period`. Unless it points at the past, they are the latest of each span. */
export function selectFacts(
  { byMetric, fiscalYearEnds }: CompanyFacts,
  metric: MetricId,
  period: Period,
): SourcedFact[] {
  const allFacts = byMetric.get(metric) ?? [];
  const facts = allFacts.filter(
    ({ fact }) => hasSpan(fact, period, allFacts, fiscalYearEnds) && hasDate(fact, period, fiscalYearEnds),
  );
  const hasPriceDate = metric === "price" && period.month !== undefined;
  if (period.isPast || period.year !== undefined || hasPriceDate) return facts;
  const latestDates = new Map<string, string | undefined>();
  return facts.filter(({ fact: { span, date }, sourceIndex }) => {
    const latestDate = latestDates.getOrInsert(`${sourceIndex} ${span}`, date);
    const { offsetsInDays = [0] } = period;
    if (date === latestDate) return offsetsInDays.includes(0);
    if (!date || !latestDate) return false;
    // "Q3" can be the latest third quarter of the fiscal year or of the calendar year.
    if (span === "quarter" && period.quarter && !period.offsetsInDays) return countDaysBetween(date, latestDate) < 340;
    return offsetsInDays.some((dayCount) => dayCount > 0 && isDaysBefore(date, latestDate, dayCount));
  });
}
