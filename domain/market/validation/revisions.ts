// Compares a new copy of a series with the stored one, before the two are merged.
import { addDays } from "../../core/dates.ts";
import { isSameAction, type Bar, type Dividend, type PriceIssue, type Series, type Split } from "../series.ts";
import { isUnitFactor } from "./levels.ts";
import { computeMultiple, formatPrice } from "./state.ts";
import { createDecisionPredicate, areRecordsDifferent } from "./validate.ts";

/** The maximum relative size of a source's routine correction to its latest bars. */
const MAX_CORRECTION = 0.05;
const REDATING_WINDOW_DAYS = 45;

function describeRecord(record: Bar | Split | Dividend): string {
  if (!("close" in record)) return formatPrice("ratio" in record ? record.ratio : record.amount);
  const { low, high, close } = record;
  return `a close of ${formatPrice(close)} (${formatPrice(low ?? close)} to ${formatPrice(high ?? close)})`;
}

/** Whether `factor` is a currency unit or a listed split's ratio, and so an error of scale and not a new price. */
function isScaleError(factor: number, splits: readonly Split[]): boolean {
  const multiple = computeMultiple(factor, 1);
  return (
    isUnitFactor(factor) || splits.some(({ ratio }) => computeMultiple(multiple, computeMultiple(ratio, 1)) < 1.01)
  );
}

/**
 * Removes from `incoming` the records that `stored` has already resolved: a corporate action that differs only in date,
 * a record that the user has rejected, and the original of a repaired record.
 */
export function removeSettledRecords(stored: Series, incoming: Series): Series {
  const { issues = [] } = stored;
  const isRejected = createDecisionPredicate(issues, "rejected");
  const repairs = issues.filter(({ status }) => status === "repaired");
  const isRepaired = (subject: PriceIssue["subject"], { date }: { date: string }): boolean =>
    repairs.some((issue) => issue.subject === subject && issue.date <= date && date <= issue.endDate);
  const storedBars = new Map(stored.bars.map((bar) => [bar.date, bar]));
  const isRedated = (dividend: Dividend): boolean =>
    stored.dividends.some(
      (storedAction) =>
        isSameAction(storedAction, dividend) &&
        storedAction.date >= (incoming.bars[0]?.date ?? addDays(dividend.date, -REDATING_WINDOW_DAYS)) &&
        storedAction.date <= (incoming.bars.at(-1)?.date ?? dividend.date) &&
        !incoming.dividends.some(({ date }) => date === storedAction.date),
    ) && !stored.dividends.some(({ date }) => date === dividend.date);
  return {
    ...incoming,
    bars: incoming.bars.filter((bar) => {
      const storedBar = storedBars.get(bar.date);
      const isOriginal =
        storedBar && isRepaired("bar", bar) && isScaleError(bar.close / storedBar.close, stored.splits);
      return !isOriginal && !isRejected("bar", bar);
    }),
    splits: incoming.splits.filter(
      (split) =>
        !isRejected("split", split) && !stored.splits.some((storedAction) => isSameAction(storedAction, split)),
    ),
    dividends: incoming.dividends.filter(
      (dividend) => !isRejected("dividend", dividend) && !isRedated(dividend) && !isRepaired("dividend", dividend),
    ),
  };
}

/**
 * Detects that a new copy has rescaled the latest stored bars by one factor, as after a split that is not listed yet.
 * Returns one issue that holds those bars and all later ones.
 */
function findLevelShift(stored: Series, { bars, splits }: Series): PriceIssue | undefined {
  const closeByDate = new Map(stored.bars.map(({ date, close }) => [date, close]));
  const factors = bars.map(({ date, close }) => close / (closeByDate.get(date) ?? NaN));
  const lastOverlapIndex = factors.findLastIndex((factor) => !Number.isNaN(factor));
  const factor = factors[lastOverlapIndex] ?? 1;
  if (computeMultiple(factor, 1) <= 1 + MAX_CORRECTION || isScaleError(factor, [...stored.splits, ...splits]))
    return undefined;
  const start = factors.findLastIndex((other) => computeMultiple(other, factor) > 1.02) + 1;
  const first = bars[start];
  const last = bars.at(-1);
  if (!first || !last || lastOverlapIndex <= start) return undefined;
  const problem = `The source now gives its prices from ${first.date} on at ${formatPrice(factor)} times their stored level, and lists no split. `;
  return {
    subject: "bar",
    date: first.date,
    endDate: last.date,
    status: "held",
    problem,
    received: { bars: bars.slice(start) },
    isRevision: true,
  };
}

/** Returns `incoming` with the records that contradict `stored` moved to its `issues`. */
export function holdRevisions(stored: Series, incoming: Series): Series {
  const shift = findLevelShift(stored, incoming);
  const revisions = shift ? [shift] : [];
  const recordKeys = new Set(incoming.bars.map(({ date }) => `bar ${date}`));
  const splits = [...stored.splits, ...incoming.splits];
  function filterRecords<Item extends Bar | Split | Dividend>(
    subject: PriceIssue["subject"],
    storedRecords: readonly Item[],
    records: readonly Item[],
  ): Item[] {
    const storedByDate = new Map(storedRecords.map((record) => [record.date, record]));
    return records.filter((record) => {
      const { date } = record;
      const storedRecord = storedByDate.get(date);
      recordKeys.add(`${subject} ${date}`);
      if (!storedRecord || !areRecordsDifferent(storedRecord, record, MAX_CORRECTION)) return true;
      if ("close" in storedRecord && "close" in record && isScaleError(record.close / storedRecord.close, splits))
        return false;
      if (
        "amount" in storedRecord &&
        "amount" in record &&
        isScaleError(record.amount / storedRecord.amount, incoming.splits)
      )
        return false;
      const problem = `The source now gives ${describeRecord(record)} for this ${subject}, and earlier gave ${describeRecord(storedRecord)}.`;
      const received = { [`${subject}s`]: [record] };
      revisions.push({ subject, date, endDate: date, status: "held", problem, received, isRevision: true });
      return false;
    });
  }
  const records = {
    bars: filterRecords(
      "bar",
      stored.bars,
      shift ? incoming.bars.filter(({ date }) => date < shift.date) : incoming.bars,
    ),
    splits: filterRecords("split", stored.splits, incoming.splits),
    dividends: filterRecords("dividend", stored.dividends, incoming.dividends),
  };
  const unaffected = (stored.issues ?? []).filter(
    ({ subject, date, status, isRevision }) =>
      !(isRevision && status === "held" && recordKeys.has(`${subject} ${date}`)),
  );
  return { ...incoming, ...records, issues: [...unaffected, ...revisions] };
}
