// Builds the membership intervals of a universe from intervals, changes or snapshots.
import type { IsoDate } from "../core/dates.ts";

export interface MemberInterval {
  ticker: string;
  /** Null if the ticker is a member on every earlier date. */
  startDate: IsoDate | null;
  /** The first day on which the ticker is no member. Null if it still is one. */
  endDate: IsoDate | null;
}

export interface MemberChange {
  ticker: string;
  date: IsoDate;
  isMember: boolean;
}

/** Sorts before every date, and stands for a `startDate` of null. */
const NO_START = "";

/** Joins the intervals of a ticker that overlap or touch, and drops empty ones. */
export function mergeIntervals(intervals: readonly MemberInterval[]): MemberInterval[] {
  const sorted = intervals
    .filter(({ startDate, endDate }) => endDate === null || startDate !== endDate)
    .toSorted((a, b) => (a.startDate ?? NO_START).localeCompare(b.startDate ?? NO_START));
  const merged: MemberInterval[] = [];
  const latestByTicker = new Map<string, MemberInterval>();
  for (const interval of sorted) {
    const latest = latestByTicker.get(interval.ticker);
    if (!latest || (latest.endDate !== null && latest.endDate < (interval.startDate ?? NO_START))) {
      const copy = { ...interval };
      merged.push(copy);
      latestByTicker.set(copy.ticker, copy);
    } else if (latest.endDate !== null && (interval.endDate === null || interval.endDate > latest.endDate)) {
      latest.endDate = interval.endDate;
    }
  }
  return merged;
}

/**
 * Applies `changes` to merged `intervals`. Adding a member or removing a non-member has no effect, so applying them
 * twice is the same as once. A ticker that is removed and added on one date stays a member.
 */
export function applyChanges(intervals: readonly MemberInterval[], changes: readonly MemberChange[]): MemberInterval[] {
  const statesByTicker = new Map<string, Map<IsoDate, boolean>>();
  const setState = ({ ticker, date, isMember }: MemberChange): void =>
    void statesByTicker.getOrInsertComputed(ticker, () => new Map()).set(date, isMember);
  for (const { ticker, startDate, endDate } of intervals) {
    setState({ ticker, date: startDate ?? NO_START, isMember: true });
    if (endDate !== null) setState({ ticker, date: endDate, isMember: false });
  }
  for (const change of changes.toSorted((a, b) => Number(a.isMember) - Number(b.isMember))) setState(change);

  const result: MemberInterval[] = [];
  for (const [ticker, states] of statesByTicker) {
    let openInterval: MemberInterval | undefined;
    for (const date of [...states.keys()].sort()) {
      if (states.get(date) && !openInterval) {
        openInterval = { ticker, startDate: date || null, endDate: null };
        result.push(openInterval);
      } else if (!states.get(date) && openInterval) {
        openInterval.endDate = date;
        openInterval = undefined;
      }
    }
  }
  return result;
}

/** Each snapshot lists every member from its date until the next snapshot. */
export function convertSnapshots(snapshots: ReadonlyMap<IsoDate, ReadonlySet<string>>): MemberInterval[] {
  const changes: MemberChange[] = [];
  let previous: ReadonlySet<string> = new Set();
  for (const [date, members] of [...snapshots].sort(([a], [b]) => a.localeCompare(b))) {
    for (const ticker of members.symmetricDifference(previous))
      changes.push({ ticker, date, isMember: members.has(ticker) });
    previous = members;
  }
  return applyChanges([], changes);
}
