// Parses an article's publication time. An uncertain time is rounded up to the next midnight, to avoid look-ahead bias.
import { addDays, DAY_MS, type IsoDate } from "../../domain/core/dates.ts";
import { toNewYorkInstant, toZonedInstant } from "../../domain/market/calendar.ts";
import { readDate, type DateOrder, parseEpochMs } from "./dates.ts";

const TIME_OF_DAY = /(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]m)?\s*(.*)$/i;
const OFFSET = /^(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?$/i;
const NAMED_ZONES = new Set(Intl.supportedValuesOf("timeZone"));

/** A spreadsheet gives the time as a fraction of its serial day. */
function formatDayFraction(fraction: number): string {
  return new Date(Math.round(fraction * 86_400) * 1_000).toISOString().slice(11, 19);
}

/** Returns undefined for an unknown zone. */
function parseZonedTime(date: IsoDate, time: string, zone: string): Date | undefined {
  if (zone === "" || /^e[sd]?t$/i.test(zone)) return toNewYorkInstant(date, time);
  if (NAMED_ZONES.has(zone)) return toZonedInstant(date, time, zone);
  const [match, sign = "+", hours = "00", minutes = "00"] = OFFSET.exec(zone) ?? [];
  return match === undefined ? undefined : new Date(`${date}T${time}${sign}${hours}:${minutes}`);
}

/**
 * Parses the timestamp `at`. `clock` and `zone` come from separate columns, and apply if `at` has no time or no zone.
 */
export function parseInstant(
  { at, clock, zone }: Record<"at" | "clock" | "zone", string>,
  order: DateOrder,
): Date | undefined {
  const epochMs = parseEpochMs(at) ?? 0;
  if (epochMs % DAY_MS !== 0) return new Date(epochMs);
  const normalized = at
    .replace(/^(\d{8})T(\d\d)(\d\d)(\d\d)?/, "$1 $2:$3")
    .replace(
      /^(\d{5})[.,](\d+)$/,
      (_, day: string, fraction: string) => `${day} ${formatDayFraction(Number(`0.${fraction}`))}`,
    );
  const date = readDate(normalized, order);
  if (date === undefined) return undefined;
  const getNextMidnight = (): Date => toNewYorkInstant(addDays(date, 1), "00:00");
  const inlineTime = TIME_OF_DAY.exec(normalized);
  const [, hours, minutes = "", seconds = "00", meridiem, inlineZone = ""] =
    inlineTime ?? TIME_OF_DAY.exec(clock) ?? [];
  const hour = meridiem === undefined ? Number(hours) : (Number(hours) % 12) + (/p/i.test(meridiem) ? 12 : 0);
  const time = `${String(hour).padStart(2, "0")}:${minutes}:${seconds}`;
  // Exporters write midnight when the time is unknown.
  if (hours === undefined || time === "00:00:00") return getNextMidnight();
  const instant =
    hour > 23 || minutes > "59" || seconds > "59" ? undefined : parseZonedTime(date, time, inlineZone || zone);
  // An invalid time in the date cell is an error. An invalid time or zone column falls back to the next midnight.
  return instant ?? (inlineTime && (inlineZone !== "" || zone === "") ? undefined : getNextMidnight());
}
