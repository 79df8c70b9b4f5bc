// Derives quarters and trailing twelve months from the periods that a company reported.
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { classifyPeriod } from "../market/statements.ts";
import type { FilingReference } from "./fact.ts";

export interface SourcedValue {
  value: number;
  /** The latest filing that `value` depends on. Absent for Yahoo's figures. */
  filing?: FilingReference | undefined;
}

/** An amount that accumulated from `start` through `end`. */
export interface PeriodValue extends SourcedValue {
  start: IsoDate;
  end: IsoDate;
}

/** Some retailers' quarters have 12 weeks, and one of them has 16 or 17. */
const QUARTER_DAYS = { min: 80, max: 120 };
/** Filers tag a period's first day inconsistently, by up to this many days. */
const BOUNDARY_TOLERANCE_DAYS = 4;

export function isYearApart(earlier: IsoDate, later: IsoDate): boolean {
  return classifyPeriod(earlier, later) === "year";
}

function isQuarterApart(earlier: IsoDate, later: IsoDate): boolean {
  const days = countDaysBetween(earlier, later);
  return days >= QUARTER_DAYS.min && days <= QUARTER_DAYS.max;
}

function isSameBoundary(first: IsoDate, second: IsoDate): boolean {
  return Math.abs(countDaysBetween(first, second)) <= BOUNDARY_TOLERANCE_DAYS;
}

export function findLatestFiling(inputs: readonly (SourcedValue | null | undefined)[]): FilingReference | undefined {
  let latest: FilingReference | undefined;
  for (const input of inputs)
    if (input?.filing && input.filing.filedOn > (latest?.filedOn ?? "")) latest = input.filing;
  return latest;
}

/** Returns the sum of `added` minus the sum of `subtracted`, without floating-point noise. */
export function sumValues(added: readonly SourcedValue[], subtracted: readonly SourcedValue[] = []): SourcedValue {
  const sum = (values: readonly SourcedValue[]): number => values.reduce((total, { value }) => total + value, 0);
  const value = Number((sum(added) - sum(subtracted)).toFixed(8));
  return { value, filing: findLatestFiling([...added, ...subtracted]) };
}

/** Returns the `count` consecutive quarters of which the last ends on `end`, or undefined if one is missing. */
function findConsecutiveQuarters(
  periods: readonly PeriodValue[],
  end: IsoDate,
  count: number,
): PeriodValue[] | undefined {
  const quarter = findQuarter(periods, end);
  if (!quarter || count === 1) return quarter && [quarter];
  const previousEnd = periods.find((period) => isSameBoundary(period.end, quarter.start))?.end;
  const earlier = previousEnd === undefined ? undefined : findConsecutiveQuarters(periods, previousEnd, count - 1);
  return earlier && [...earlier, quarter];
}

/**
 * Returns the quarter that ends on `end`: as reported, or as the difference of two year-to-date amounts, or as the year
 * minus its first three quarters.
 */
export function findQuarter(periods: readonly PeriodValue[], end: IsoDate): PeriodValue | undefined {
  const candidates = periods.filter((period) => period.end === end);
  const reported = candidates.find(({ start }) => isQuarterApart(start, end));
  if (reported || candidates.length === 0) return reported;
  const previousPeriods = periods.filter((period) => isQuarterApart(period.end, end));
  for (const total of candidates) {
    const previous = previousPeriods.find(({ start }) => isSameBoundary(start, total.start));
    if (previous) return { ...sumValues([total], [previous]), start: previous.end, end };
  }
  const year = candidates.find(({ start }) => isYearApart(start, end));
  const previousEnd = previousPeriods[0]?.end;
  if (!year || previousEnd === undefined) return undefined;
  const quarters = findConsecutiveQuarters(periods, previousEnd, 3);
  return quarters && { ...sumValues([year], quarters), start: previousEnd, end };
}

/**
 * Returns the twelve months that end on `end`: as reported, or as the last fiscal year plus the year to date minus the
 * previous year to date, or as the sum of four quarters.
 */
export function findTrailingYear(periods: readonly PeriodValue[], end: IsoDate): SourcedValue | undefined {
  const candidates = periods.filter((period) => period.end === end);
  const reported = candidates.find(({ start }) => isYearApart(start, end));
  if (reported || candidates.length === 0) return reported;
  for (const yearToDate of candidates.sort((first, second) => first.start.localeCompare(second.start))) {
    const year = periods.find(
      (period) => isSameBoundary(period.end, yearToDate.start) && isYearApart(period.start, period.end),
    );
    const previous =
      year && periods.find((period) => isSameBoundary(period.start, year.start) && isYearApart(period.end, end));
    if (year && previous) return sumValues([yearToDate, year], [previous]);
  }
  const quarters = findConsecutiveQuarters(periods, end, 4);
  return quarters && isYearApart(quarters[0]?.start ?? end, end) ? sumValues(quarters) : undefined;
}
