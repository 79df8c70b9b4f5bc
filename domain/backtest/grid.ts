// Builds the grid of dates on which a backtest's agent decides.
import { addDays, countDaysBetween, type IsoDate } from "../core/dates.ts";
import { getNextTradingDay, getLatestTradingDay } from "../market/calendar.ts";
import { CRYPTO, getExchangeCalendar } from "../market/exchange-calendars.ts";
import { isEarlierPolicy, type Config } from "./config.ts";

const SNAPSHOT_DAYS = 183;
/** A ticker with no bar within this many days of a date is treated as not trading on that date. */
export const GAP_DAYS = 7;

/** A grid date and the dates derived from it, which are the same for every ticker. */
export interface DecisionDate {
  date: IsoDate;
  /** The last session on or before the date. The agent decides after its close. */
  session: IsoDate;
  snapshotFrom: IsoDate;
  /** The exit is the first open after this day. */
  windowEnd: IsoDate;
  /** The ticker needs a bar on or after `quotedSince`, an entry bar by `entersBy` and an exit bar by `exitsBy`. */
  quotedSince: IsoDate;
  entersBy: IsoDate;
  exitsBy: IsoDate;
}

type GridConfig = Pick<Config, "start" | "end" | "step" | "horizon"> &
  Partial<Pick<Config, "tickers" | "policyVersion">>;

export function buildDateGrid(config: GridConfig): DecisionDate[] {
  const { start, end, step, horizon, tickers } = config;
  const calendar =
    !isEarlierPolicy(config) && tickers?.every((ticker) => getExchangeCalendar(ticker) === CRYPTO) ? CRYPTO : undefined;
  const dateByEntryDay = new Map<IsoDate, IsoDate>();
  const hasEmptyWindow = (date: IsoDate): boolean => getNextTradingDay(date, calendar) > addDays(date, horizon);
  for (let date = start; date <= end; date = addDays(date, step)) {
    // Keep one date per entry day: the first, unless its window would close before it opens.
    const entryDay = getNextTradingDay(date, calendar);
    const earlierDate = dateByEntryDay.get(entryDay);
    if (earlierDate === undefined || hasEmptyWindow(earlierDate)) dateByEntryDay.set(entryDay, date);
  }
  return [...dateByEntryDay.values()].map((date) => ({
    date,
    session: getLatestTradingDay(date, calendar),
    snapshotFrom: addDays(date, -SNAPSHOT_DAYS),
    windowEnd: addDays(date, horizon),
    quotedSince: addDays(date, -GAP_DAYS),
    entersBy: addDays(date, GAP_DAYS + 1),
    exitsBy: addDays(date, horizon + GAP_DAYS + 1),
  }));
}

/** Returns the range of bar dates that the snapshots and the grading of `grid` need. */
export function getGridDateRange(grid: readonly DecisionDate[]): { from: IsoDate; to: IsoDate } {
  return { from: grid[0]?.snapshotFrom ?? "", to: getNextTradingDay(grid.at(-1)?.windowEnd ?? "") };
}

/** Returns the maximum number of non-overlapping windows of `horizon` days that start on `dates`. */
export function countDisjointWindows(dates: readonly IsoDate[], horizon: number): number {
  let windowCount = 0;
  let lastStartDate = "";
  for (const date of dates) {
    if (lastStartDate === "" || countDaysBetween(lastStartDate, date) >= horizon) {
      windowCount++;
      lastStartDate = date;
    }
  }
  return windowCount;
}
