// Validates market data from files and from Yahoo, whenever a series is stored. A record that fails a rule is repaired
// if the evidence is conclusive, and is otherwise held out of the series for review.
import { findEarliestDate, type IsoDate } from "../../core/dates.ts";
import { DomainError } from "../../core/errors.ts";
import { compareDates, listHeldIssues, type Bar, type Dividend, type MarketRecords, countThrough } from "../series.ts";
import type { PriceIssue, Series, Split } from "../series.ts";
import { markHaltedBars, validateBarPrices, validateCalendar, validateSigns } from "./bars.ts";
import { inferUnlistedSplits, reconcilePayoutFactors, validateDividends } from "./dividends.ts";
import { validateSplitLevels, validateUnits } from "./levels.ts";
import { computeMultiple, type ValidationState } from "./state.ts";

type MarketRecord = Bar | Split | Dividend;

export interface ValidationContext {
  /** The series as it was stored before this copy. */
  previous?: Series | undefined;
  /** The source's current price. */
  latest?: { date: IsoDate; price: number } | undefined;
}

/** Items of `overrides` replace the items of `base` that have the same date. */
export function overlayByDate<Item extends { date: IsoDate }>(
  base: readonly Item[],
  overrides: readonly Item[],
): Item[] {
  if (overrides.length === 0) return [...base];
  const replacedDates = new Set(overrides.map(({ date }) => date));
  return [...base.filter(({ date }) => !replacedDates.has(date)), ...overrides].sort(compareDates);
}

function addRecords(records: MarketRecords, issues: readonly PriceIssue[]): MarketRecords {
  return {
    bars: overlayByDate(
      records.bars,
      issues.flatMap(({ received }) => received.bars ?? []),
    ),
    splits: overlayByDate(
      records.splits,
      issues.flatMap(({ received }) => received.splits ?? []),
    ),
    dividends: overlayByDate(
      records.dividends,
      issues.flatMap(({ received }) => received.dividends ?? []),
    ),
  };
}

function listValues(record: MarketRecord): (number | null)[] {
  if ("close" in record) return [record.open, record.high, record.low, record.close];
  return ["ratio" in record ? record.ratio : record.amount];
}

/** Whether any value that both records have differs by more than `tolerance`, a fraction. */
export function areRecordsDifferent(first: MarketRecord, second: MarketRecord, tolerance: number): boolean {
  const secondValues = listValues(second);
  return listValues(first).some((value, index) => {
    const other = secondValues[index];
    return value && other
      ? value * other < 0 || computeMultiple(Math.abs(value), Math.abs(other)) > 1 + tolerance
      : false;
  });
}

/**
 * Returns a predicate for the records to which the user assigned `status`. A decision no longer applies if its record
 * changes.
 */
export function createDecisionPredicate(
  issues: readonly PriceIssue[],
  status: "accepted" | "rejected",
): (subject: PriceIssue["subject"], record: MarketRecord) => boolean {
  const decided = Map.groupBy(
    issues
      .filter((issue) => issue.status === status)
      .flatMap(({ subject, received }) =>
        Object.values(received)
          .flat()
          .map((record) => ({ subject, record })),
      ),
    ({ subject, record }) => `${subject} ${record.date}`,
  );
  return (subject, record) =>
    decided.size > 0 &&
    (decided.get(`${subject} ${record.date}`) ?? []).some((other) => !areRecordsDifferent(other.record, record, 0.001));
}

function getIssueKey({ subject, date, status, isRevision }: PriceIssue): string {
  return [subject, date, status, isRevision].join();
}

/** Validates every record of `series`, including previously held ones, which a later bar may confirm or correct. */
export function validateSeries(series: Series, { previous, latest }: ValidationContext = {}): Series {
  const { ticker, currency, issues: earlierIssues = [] } = series;
  const heldIssues = listHeldIssues(series).filter(({ isRevision }) => !isRevision);
  const held = addRecords({ bars: [], splits: [], dividends: [] }, heldIssues);
  const isRejected = createDecisionPredicate(earlierIssues, "rejected");
  const isAccepted = createDecisionPredicate(earlierIssues, "accepted");
  const records = {
    bar: overlayByDate(held.bars, series.bars).filter((bar) => !isRejected("bar", bar)),
    split: overlayByDate(held.splits, series.splits).filter((split) => !isRejected("split", split)),
    dividend: overlayByDate(held.dividends, series.dividends).filter((dividend) => !isRejected("dividend", dividend)),
  };
  const state: ValidationState = {
    ticker,
    currency,
    bars: records.bar,
    splits: records.split,
    dividends: records.dividend,
    issues: earlierIssues.filter((issue) => !heldIssues.includes(issue)),
    isAccepted(subject, date) {
      const record = records[subject][countThrough(records[subject], date) - 1];
      return record?.date === date && isAccepted(subject, record);
    },
  };
  validateCalendar(state);
  validateSigns(state);
  inferUnlistedSplits(state);
  validateSplitLevels(state, latest);
  validateUnits(state, previous?.bars ?? []);
  validateBarPrices(state);
  validateDividends(state, previous?.dividends ?? []);
  reconcilePayoutFactors(state);
  markHaltedBars(state);
  const issues = [...new Map(state.issues.map((issue) => [getIssueKey(issue), issue])).values()].sort(compareDates);
  return { ...series, bars: state.bars, splits: state.splits, dividends: state.dividends, issues };
}

/** Accepts or rejects every issue that is held on `date`. It is idempotent. */
export function decideIssues(series: Series, date: IsoDate, status: "accepted" | "rejected"): Series {
  const { ticker, issues = [] } = series;
  const issuesOnDate = issues.filter((issue) => issue.date <= date && date <= issue.endDate);
  const decided = issuesOnDate.filter(
    (issue) =>
      issue.status === "held" ||
      (issue.status === "rejected" && status === "accepted") ||
      (issue.status === "accepted" && status === "rejected" && !issue.isRevision),
  );
  if (decided.length === 0 && !issuesOnDate.some((issue) => issue.status === status))
    throw new DomainError("not-found", `Nothing of ${ticker} on ${date} is held for review.`);
  return validateSeries(
    {
      ...series,
      ...(status === "accepted" && addRecords(series, decided)),
      issues: issues.map((issue) => (decided.includes(issue) ? { ...issue, status } : issue)),
    },
    { previous: series },
  );
}

/** The dates on which a stop or target may have fired on data that `series` no longer contains. */
export function listOverturnedDates(previous: Series | undefined, series: Series): IsoDate[] {
  if (!previous) return [];
  const barsByDate = new Map(series.bars.map((bar) => [bar.date, bar]));
  const changedBars = previous.bars.filter((bar) => {
    const current = barsByDate.get(bar.date);
    return !current || areRecordsDifferent(bar, current, 0.01);
  });
  const knownDates = new Set([...previous.splits, ...previous.dividends].map(({ date }) => date));
  const lastDate = previous.bars.at(-1)?.date ?? "";
  const lateActions = [...series.splits, ...series.dividends].filter(
    ({ date }) => date <= lastDate && !knownDates.has(date),
  );
  return [...changedBars, ...lateActions].map(({ date }) => date);
}

/** The held issues of `series` that `previous` did not have. */
export function listNewlyHeld(previous: Series | undefined, series: Series): PriceIssue[] {
  const knownKeys = new Set(previous?.issues?.map(getIssueKey));
  return listHeldIssues(series).filter((issue) => !knownKeys.has(getIssueKey(issue)));
}

/** The earliest bar, and the earliest corporate action, from `from` on that `series` has and `previous` lacked. */
export function findFirstAdditions(
  previous: Series | undefined,
  series: Series,
  from: IsoDate = "",
): { bar?: IsoDate; action?: IsoDate } {
  const findAdded = (known: readonly MarketRecord[] = [], records: readonly MarketRecord[]): IsoDate | undefined => {
    const knownByDate = new Map(known.map((record) => [record.date, record]));
    return records.find((record) => {
      if (record.date < from) return false;
      const storedRecord = knownByDate.get(record.date);
      if (!storedRecord || areRecordsDifferent(storedRecord, record, 0.01)) return true;
      return "open" in storedRecord && "open" in record && storedRecord.open === null && record.open !== null;
    })?.date;
  };
  const actionDates = [findAdded(previous?.splits, series.splits), findAdded(previous?.dividends, series.dividends)];
  return { bar: findAdded(previous?.bars, series.bars), action: findEarliestDate(...actionDates) };
}
