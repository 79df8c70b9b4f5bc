// The NYSE's regular sessions, from 2000 on.
import { addDays, toZonedDate, getNextWeekday, getWeekday, type IsoDate } from "../core/dates.ts";

export const NEW_YORK = "America/New_York";

const SUNDAY = 0;
const MONDAY = 1;
const THURSDAY = 4;
const SATURDAY = 6;

const SPECIAL_CLOSURES = [
  ["2001-09-11", "2001-09-12", "2001-09-13", "2001-09-14"], // September 11
  ["2012-10-29", "2012-10-30"], // Hurricane Sandy
  ["2004-06-11", "2007-01-02", "2018-12-05", "2025-01-09"], // Days of mourning
].flat();

/** Exceptions to the rule for 13:00 closes: whether the exchange closed early on each date. */
const EARLY_CLOSE_EXCEPTIONS: Record<IsoDate, boolean> = {
  "2002-07-03": false,
  "2002-07-05": true,
  "2003-12-26": true,
};

export interface Session {
  date: IsoDate;
  opensAt: Date;
  closesAt: Date;
}

/** The anonymous Gregorian computus. */
function computeEasterSunday(year: number): IsoDate {
  const metonicYear = year % 19;
  const century = Math.floor(year / 100);
  const yearOfCentury = year % 100;
  const lunarCorrection = Math.floor((century - Math.floor((century + 8) / 25) + 1) / 3);
  const daysToFullMoon = (19 * metonicYear + century - Math.floor(century / 4) - lunarCorrection + 15) % 30;
  const daysToSunday =
    (32 + 2 * (century % 4) + 2 * Math.floor(yearOfCentury / 4) - daysToFullMoon - (yearOfCentury % 4)) % 7;
  return addDays(
    `${year}-03-22`,
    daysToFullMoon + daysToSunday - 7 * Math.floor((metonicYear + 11 * daysToFullMoon + 22 * daysToSunday) / 451),
  );
}

function getObservedDate(date: IsoDate): IsoDate {
  const day = getWeekday(date);
  return addDays(date, day === SATURDAY ? -1 : day === SUNDAY ? 1 : 0);
}

function computeThanksgiving(year: number): IsoDate {
  return getNextWeekday(`${year}-11-22`, THURSDAY);
}

const holidaysByYear = new Map<number, Set<IsoDate>>();

function listHolidays(year: number): Set<IsoDate> {
  let holidays = holidaysByYear.get(year);
  if (holidays) return holidays;
  // A Saturday New Year's Day maps to December 31, which is never looked up in this year's set, so the exchange is
  // open.
  const fixedHolidays = ["01-01", ...(year >= 2022 ? ["06-19"] : []), "07-04", "12-25"];
  const earliestMondayHolidays = ["01-15", "02-15", "05-25", "09-01"];
  holidays = new Set([
    ...fixedHolidays.map((day) => getObservedDate(`${year}-${day}`)),
    ...earliestMondayHolidays.map((day) => getNextWeekday(`${year}-${day}`, MONDAY)),
    addDays(computeEasterSunday(year), -2),
    computeThanksgiving(year),
    ...SPECIAL_CLOSURES,
  ]);
  holidaysByYear.set(year, holidays);
  return holidays;
}

export function isTradingDay(date: IsoDate): boolean {
  const day = getWeekday(date);
  return day !== SATURDAY && day !== SUNDAY && !listHolidays(Number(date.slice(0, 4))).has(date);
}

/** An exchange's trading days and hours. The `calendar` parameters in this module default to the NYSE's. */
export interface Calendar {
  timeZone: string;
  isTradingDay: (date: IsoDate) => boolean;
  getSession: (date: IsoDate) => Session;
}

const DEFAULT_CALENDAR: Calendar = { timeZone: NEW_YORK, isTradingDay, getSession };

export function getNextTradingDay(after: IsoDate, calendar = DEFAULT_CALENDAR): IsoDate {
  const date = addDays(after, 1);
  return calendar.isTradingDay(date) ? date : getNextTradingDay(date, calendar);
}

export function getLatestTradingDay(date: IsoDate, calendar = DEFAULT_CALENDAR): IsoDate {
  return calendar.isTradingDay(date) ? date : getLatestTradingDay(addDays(date, -1), calendar);
}

export function toNewYorkDate(instant: Date): IsoDate {
  return toZonedDate(instant, NEW_YORK);
}

export function toZonedInstant(date: IsoDate, time: string, timeZone: string): Date {
  return new Date(Temporal.ZonedDateTime.from(`${date}T${time}[${timeZone}]`).epochMilliseconds);
}

export function toNewYorkInstant(date: IsoDate, time: string): Date {
  return toZonedInstant(date, time, NEW_YORK);
}

const sessions = new Map<IsoDate, Session>();

export function getSession(date: IsoDate): Session {
  let session = sessions.get(date);
  if (session) return session;
  const afterThanksgiving = addDays(computeThanksgiving(Number(date.slice(0, 4))), 1);
  const closesEarly = EARLY_CLOSE_EXCEPTIONS[date] ?? (/-(07-03|12-24)$/.test(date) || date === afterThanksgiving);
  session = {
    date,
    opensAt: toNewYorkInstant(date, "09:30"),
    closesAt: toNewYorkInstant(date, closesEarly ? "13:00" : "16:00"),
  };
  sessions.set(date, session);
  return session;
}

/** Returns the session in progress at `instant`, or else the next one. */
export function getUpcomingSession(instant: Date, calendar = DEFAULT_CALENDAR): Session {
  const today = toZonedDate(instant, calendar.timeZone);
  const session = calendar.isTradingDay(today) ? calendar.getSession(today) : undefined;
  return session && instant < session.closesAt ? session : calendar.getSession(getNextTradingDay(today, calendar));
}

/** Returns the session in progress at `instant`, or else the previous one. */
export function getLatestSession(instant: Date, calendar = DEFAULT_CALENDAR): Session {
  const getSessionThrough = (date: IsoDate): Session => calendar.getSession(getLatestTradingDay(date, calendar));
  const session = getSessionThrough(toZonedDate(instant, calendar.timeZone));
  return session.opensAt <= instant ? session : getSessionThrough(addDays(session.date, -1));
}
