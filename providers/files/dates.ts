// Parses the date formats of price files.
import { DAY_MS, buildIsoDate, MONTHS, toUtcDate, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";

export type DateOrder = "dmy" | "mdy";

const TIME = /(?:T|,?\s+(?:at\s+)?)(\d{1,2}:\d\d(?::\d\d)?)[^]*$/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+/i;
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d{1,2})\2(\d{1,2})$/;
const YEAR_LAST = /^(\d{1,2})([-/.])\s?(\d{1,2})\2\s?(\d{4}|\d\d)$/;
const DAY_MONTH_NAME = /^(?<day>\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]*(?<month>[a-z]{3,9})\.?[-/, ]*(?<year>\d{4}|\d\d)$/i;
const MONTH_NAME_DAY = /^(?<month>[a-z]{3,9})\.?[-/ ]+(?<day>\d{1,2})(?:st|nd|rd|th)?[-/, ]+(?<year>\d{4}|\d\d)$/i;
const YEAR_MONTH_NAME = /^(?<year>\d{4})[-/ ](?<month>[a-z]{3,9})[-/ ](?<day>\d{1,2})$/i;
/** Day 0 of a spreadsheet's serial dates. */
const SERIAL_EPOCH_MS = Date.UTC(1899, 11, 30);

function stripTime(cell: string): string {
  return cell.length === 10 ? cell : cell.replace(WEEKDAY, "").replace(TIME, "");
}

export function hasTimeOfDay(cell: string): boolean {
  return /[1-9]/.test(TIME.exec(cell)?.[1] ?? "") || (parseEpochMs(cell) ?? 0) % DAY_MS !== 0;
}

export function findWholeHour(cell: string): number | undefined {
  const time = TIME.exec(cell)?.[1];
  return time !== undefined && /^\d+(:00)+$/.test(time) ? parseInt(time) : undefined;
}

/** Reads epoch seconds, milliseconds, microseconds or nanoseconds, which differ in their number of digits. */
export function parseEpochMs(text: string): number | undefined {
  const unitIndex = [/^\d{9,10}(\.\d+)?$/, /^\d{12,13}(\.\d+)?$/, /^\d{15,16}$/, /^\d{18,19}$/].findIndex((pattern) =>
    pattern.test(text),
  );
  return unitIndex < 0 ? undefined : Math.round(Number(text) * 1_000 ** (1 - unitIndex));
}

/** Expands a two-digit year to the latest matching year that is not in the future. */
function expandYear(digits: string): number {
  if (digits.length === 4) return Number(digits);
  return 2000 + Number(digits) - (2000 + Number(digits) > new Date().getUTCFullYear() ? 100 : 0);
}

/**
 * Returns the day/month order that `cell` implies: "either" if it is ambiguous, and "irrelevant" if the order has no
 * effect.
 */
export function detectDateOrder(cell: string): DateOrder | "either" | "irrelevant" {
  const [, first, , second] = YEAR_LAST.exec(stripTime(cell))?.map(Number) ?? [];
  if (first === undefined || second === undefined || first === second) return "irrelevant";
  return first > 12 ? "dmy" : second > 12 ? "mdy" : "either";
}

/** Returns `requestedOrder`, or else the order that one of `cells` implies. Throws if it matters and none does. */
export function resolveDateOrder(cells: readonly string[], requestedOrder: DateOrder | undefined): DateOrder {
  const detectedOrders = cells.map(detectDateOrder);
  const order = requestedOrder ?? detectedOrders.find((detected) => detected === "dmy" || detected === "mdy");
  const ambiguousCell = cells[detectedOrders.indexOf("either")];
  if (!order && ambiguousCell)
    throw new DomainError(
      "invalid",
      `"${ambiguousCell}" could be day-first or month-first. Set the date order to dmy or mdy.`,
      { code: "set-option", id: "dates" },
    );
  return order ?? "mdy";
}

function parseNumericDate(text: string): IsoDate | undefined {
  if (/^\d{5}([.,]\d+)?$/.test(text)) return toUtcDate(SERIAL_EPOCH_MS + parseInt(text) * DAY_MS);
  const epochMs = parseEpochMs(text);
  return epochMs === undefined ? undefined : toUtcDate(epochMs);
}

function parseDate(cell: string, order: DateOrder): IsoDate | undefined {
  const text = stripTime(cell);
  let match = YEAR_FIRST.exec(text);
  if (match && (match[2] || text.length === 8))
    return buildIsoDate(Number(match[1]), Number(match[3]), Number(match[4]));
  if ((match = YEAR_LAST.exec(text))) {
    const [month, day] = order === "dmy" ? [match[3], match[1]] : [match[1], match[3]];
    return buildIsoDate(expandYear(match[4] ?? ""), Number(month), Number(day));
  }
  const groups = (DAY_MONTH_NAME.exec(text) ?? MONTH_NAME_DAY.exec(text) ?? YEAR_MONTH_NAME.exec(text))?.groups;
  if (!groups) return parseNumericDate(text);
  const month = MONTHS.findIndex((name) => name.startsWith(groups["month"]?.toLowerCase() ?? "")) + 1;
  return buildIsoDate(expandYear(groups["year"] ?? ""), month, Number(groups["day"]));
}

/** Caches parsed dates by cell text, since all tickers in a file repeat the same dates. */
const dateCaches = { dmy: new Map<string, IsoDate | undefined>(), mdy: new Map<string, IsoDate | undefined>() };
const MAX_CACHE_SIZE = 50_000;

/** Parses the calendar date in `cell`, with no time zone conversion. */
export function readDate(cell: string, order: DateOrder): IsoDate | undefined {
  const cache = dateCaches[order];
  let date = cache.get(cell);
  if (date !== undefined) return date;
  if (cache.size >= MAX_CACHE_SIZE) cache.clear();
  cache.set(cell, (date = parseDate(cell, order)));
  return date;
}
