// The working state that the validation rules share, and the operations by which a rule holds or repairs a record.
import type { IsoDate } from "../../core/dates.ts";
import { computeSplitRatio, type Bar, type MarketRecords, type PriceIssue } from "../series.ts";

export interface ValidationState extends MarketRecords {
  ticker: string;
  currency: string;
  issues: PriceIssue[];
  /** Whether the user has accepted this record, which exempts it from every rule. */
  isAccepted: (subject: PriceIssue["subject"], date: IsoDate) => boolean;
}

export function recordIssue(
  state: ValidationState,
  issue: Pick<PriceIssue, "subject" | "date" | "status" | "problem"> & Partial<PriceIssue>,
): void {
  state.issues.push({ endDate: issue.date, received: {}, ...issue });
}

/** Removes each bar for which `validateBar` returns a message, and holds it for review. */
export function holdBars(state: ValidationState, validateBar: (bar: Bar, index: number) => string | undefined): void {
  state.bars = state.bars.filter((bar, index) => {
    const problem = validateBar(bar, index);
    if (problem === undefined || state.isAccepted("bar", bar.date)) return true;
    recordIssue(state, { subject: "bar", date: bar.date, status: "held", problem, received: { bars: [bar] } });
    return false;
  });
}

/** The close of `other`, adjusted for the splits between its date and `date`. */
export function getComparableClose({ splits }: MarketRecords, other: Bar, date: IsoDate): number {
  return (other.close * computeSplitRatio(splits, date, other.date)) / computeSplitRatio(splits, other.date, date);
}

/** Returns the ratio of the larger to the smaller of two positive numbers. */
export function computeMultiple(first: number, second: number): number {
  return first > second ? first / second : second / first;
}

export function formatPrice(value: number): string {
  return String(Number(value.toPrecision(6)));
}
