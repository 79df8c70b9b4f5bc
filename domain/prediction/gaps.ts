// Describes the files and markets that a collection or scan could not read.
import { addDays, type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { formatCount } from "../core/text.ts";
import type { Skipped } from "./market.ts";

/** Kept low because a job's report is truncated at 2,000 characters. */
const MAX_LISTED_MARKETS = 10;

/** A requested day that was not stored. `fault` is the read error, or null if the host had no file. */
export interface Gap {
  day: IsoDate;
  fault: string | null;
}

/** Lists the days of `gaps`, with consecutive days formatted as a range. */
function formatGaps(gaps: readonly Gap[]): string {
  const days = new Set(gaps.map(({ day }) => day).sort());
  const rangeEnds = [...days].filter((day) => !days.has(addDays(day, 1)));
  return [...days]
    .filter((day) => !days.has(addDays(day, -1)))
    .map((rangeStart, index) => (rangeStart === rangeEnds[index] ? rangeStart : `${rangeStart} to ${rangeEnds[index]}`))
    .join(", ");
}

export function describeUnreadableFiles(gaps: readonly Gap[]): string | null {
  const unreadableGaps = gaps.filter(({ fault }) => fault !== null);
  if (unreadableGaps.length === 0) return null;
  const descriptions = [...new Set(unreadableGaps.map(({ fault }) => fault))].map(
    (fault) => `${formatGaps(unreadableGaps.filter((gap) => gap.fault === fault))} (${fault})`,
  );
  return `All else is stored, but ${formatCount(unreadableGaps.length, "daily file")} could not be read: ${descriptions.join("; ")}.`;
}

export function describeMissingFiles(gaps: readonly Gap[]): string | null {
  const absent = gaps.filter(({ fault }) => fault === null);
  if (absent.length === 0) return null;
  return `Kalshi gave no daily file for ${formatCount(absent.length, "day")}: ${formatGaps(absent)}. The next collection asks again.`;
}

export function describeSkippedMarkets(skipped: readonly Skipped[], noun = "market"): string | null {
  if (skipped.length === 0) return null;
  const descriptions = skipped.slice(0, MAX_LISTED_MARKETS).map(({ market, reason }) => `${market} (${reason})`);
  const overflowText = skipped.length > MAX_LISTED_MARKETS ? `, and ${skipped.length - MAX_LISTED_MARKETS} more` : "";
  return `Skipped ${formatCount(skipped.length, noun)} that could not be read: ${descriptions.join(", ")}${overflowText}.`;
}

/**
 * Throws if `readCount` is 0 although Kalshi listed markets or events, because an empty result would be
 * indistinguishable from an exchange with no markets.
 */
export function assertAnyMarketRead(readCount: number, skipped: readonly Skipped[], eventCount = 0): void {
  if (readCount > 0 || skipped.length + eventCount === 0) return;
  const detail =
    describeSkippedMarkets(skipped) ?? `It listed ${formatCount(eventCount, "open event")} with no markets.`;
  throw new DomainError("unavailable", `No market could be read, so Kalshi's API may have changed. ${detail}`);
}
