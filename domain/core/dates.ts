// Calendar date arithmetic and conversion.

/** A calendar day as YYYY-MM-DD. It has no time zone, and sorts as text. */
export type IsoDate = string;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function toUtcDate(instant: Date | number): IsoDate {
  return new Date(instant).toISOString().slice(0, 10);
}

export function addDays(date: IsoDate, days: number): IsoDate {
  return toUtcDate(Date.parse(date) + days * DAY_MS);
}

export function countDaysBetween(from: IsoDate, to: IsoDate): number {
  return Math.round((Date.parse(to) - Date.parse(from)) / DAY_MS);
}

/** Returns the day of the week, from 0 (Sunday) to 6. */
export function getWeekday(date: IsoDate): number {
  return new Date(date).getUTCDay();
}

/** Returns the first date on or after `date` that falls on `weekday`. */
export function getNextWeekday(date: IsoDate, weekday: number): IsoDate {
  return addDays(date, (weekday - getWeekday(date) + 7) % 7);
}

/** Returns undefined for a day that does not exist, such as 30 February. */
export function buildIsoDate(year: number, month: number, day: number): IsoDate | undefined {
  const isLeapYear = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const daysInMonth = [31, isLeapYear ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
  if (daysInMonth === undefined || day < 1 || day > daysInMonth) return undefined;
  return `${year}-${month < 10 ? "0" : ""}${month}-${day < 10 ? "0" : ""}${day}`;
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

export function toZonedDate(instant: Date, timeZone: string): IsoDate {
  let format = zoneFormats.get(timeZone);
  // The sv-SE locale formats dates as YYYY-MM-DD.
  if (!format) zoneFormats.set(timeZone, (format = new Intl.DateTimeFormat("sv-SE", { timeZone })));
  return format.format(instant);
}

export const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

/** Returns the earliest argument, ignoring undefined values. */
export function findEarliestDate(first: IsoDate, ...others: (IsoDate | undefined)[]): IsoDate;
export function findEarliestDate(...dates: (IsoDate | undefined)[]): IsoDate | undefined;
export function findEarliestDate(...dates: (IsoDate | undefined)[]): IsoDate | undefined {
  return dates.filter((date) => date !== undefined).sort()[0];
}
