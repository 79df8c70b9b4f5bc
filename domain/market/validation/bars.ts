// Validates each daily bar against its exchange's calendar, its own range and the adjacent bars.
import { median } from "simple-statistics";
import { getWeekday } from "../../core/dates.ts";
import { USD } from "../currency.ts";
import type { Bar } from "../series.ts";
import { findExchangeCalendar, isWeekday, NYSE } from "../exchange-calendars.ts";
import { computeMultiple, formatPrice, getComparableClose, holdBars, recordIssue } from "./state.ts";
import type { ValidationState } from "./state.ts";

/** Auction prices can lie slightly outside the range that a source reports for continuous trading. */
const MAX_RANGE_EXCESS = 1.1;
/** The multiple by which an open, high or low may differ from both closes around it. */
const MAX_INTRADAY_MULTIPLE = 2;
const MAX_INTRADAY_MULTIPLE_ON_VOLUME = 8;
const MIN_SPIKE_MULTIPLE = 1.6;
const MAX_SPIKE_BARS = 3;
const MAX_UNCONFIRMED_MULTIPLE = 20;
const VOLUME_SURGE_MULTIPLE = 3;
const VOLUME_WINDOW_BARS = 20;
const FIRST_KNOWN_HOLIDAY = "2000-01-01";
/** The NYSE traded on Saturdays until 1952. */
const FIRST_FIVE_DAY_WEEK = "1953-01-01";
const TRADING_DAYS_PER_HOLIDAY = 27;

/**
 * Whether `ticker` is an index, a yield or a future. These can be nonpositive or double in a day, and cannot be traded.
 */
export function isIndicator(ticker: string): boolean {
  return ticker.startsWith("^") || ticker.endsWith("=F") || /^DGS\d+$/.test(ticker);
}

function repeatsPreviousClose(bar: Bar, previous: Bar | undefined): boolean {
  const { open, high, low, close } = bar;
  return close === previous?.close && [open, high, low].every((price) => price === null || price === close);
}

function isRepeatedRow(bar: Bar, previous: Bar | undefined): boolean {
  const fields = ["open", "high", "low", "close", "volume"] as const;
  return (
    (!bar.volume && repeatsPreviousClose(bar, previous)) || fields.every((field) => bar[field] === previous?.[field])
  );
}

/** Drops rows that only fill a closed day with the previous prices, and holds other bars on closed days. */
export function validateCalendar(state: ValidationState): void {
  const calendar = findExchangeCalendar(state.ticker);
  const isUnknownExchange = calendar === NYSE && (state.ticker.includes(".") || state.currency !== USD);
  if (!calendar || calendar.isCrypto || isUnknownExchange || isIndicator(state.ticker)) return;
  const isClosed = ({ date }: Bar): boolean => {
    if (calendar.hasChangedWeek) return getWeekday(date) === 6;
    return date < FIRST_KNOWN_HOLIDAY && calendar === NYSE
      ? date >= FIRST_FIVE_DAY_WEEK && !isWeekday(date)
      : !calendar.isTradingDay(date);
  };
  const closedBars = new Set(state.bars.filter(isClosed));
  if (closedBars.size === 0) return;
  const paddingBars = new Set(
    state.bars.filter((bar, index) => closedBars.has(bar) && isRepeatedRow(bar, state.bars[index - 1])),
  );
  const [firstPaddingBar] = paddingBars;
  if (firstPaddingBar) {
    const problem = "The exchange was closed, and the row only repeated the previous prices. Such rows were removed.";
    recordIssue(state, { subject: "bar", date: firstPaddingBar.date, status: "repaired", problem });
    state.bars = state.bars.filter((bar) => !paddingBars.has(bar));
  }
  // A listing with bars on many of the NYSE's closed days trades on another exchange, regardless of its ticker.
  const suspectCount = closedBars.size - paddingBars.size;
  if (calendar === NYSE && suspectCount >= Math.max(3, state.bars.length / TRADING_DAYS_PER_HOLIDAY / 3)) return;
  holdBars(state, (bar) => (closedBars.has(bar) ? "The exchange was closed on this date." : undefined));
}

/**
 * Holds bars with a nonpositive price. An open, high or low of 0 becomes null, since sources use 0 for a missing value.
 */
export function validateSigns(state: ValidationState): void {
  if (isIndicator(state.ticker)) return;
  state.bars = state.bars.map((bar) =>
    bar.open === 0 || bar.high === 0 || bar.low === 0
      ? { ...bar, open: bar.open || null, high: bar.high || null, low: bar.low || null }
      : bar,
  );
  holdBars(state, ({ open, high, low, close }) => {
    const lowest = Math.min(open ?? close, high ?? close, low ?? close, close);
    return lowest > 0 ? undefined : `It has a price of ${formatPrice(lowest)}, which is not above zero.`;
  });
}

export function hasVolumeSurge(bars: readonly Bar[], index: number): boolean {
  const volumes = bars.slice(Math.max(0, index - VOLUME_WINDOW_BARS), index).flatMap(({ volume }) => volume || []);
  return volumes.length > 0 && (bars[index]?.volume ?? 0) >= median(volumes) * VOLUME_SURGE_MULTIPLE;
}

function validateRange({ open, high, low, close }: Bar): string | undefined {
  if (high !== null && low !== null && low > high * 1.01)
    return `Its low of ${formatPrice(low)} is above its high of ${formatPrice(high)}.`;
  const isOutside = (price: number): boolean =>
    price > (high ?? Infinity) * MAX_RANGE_EXCESS || price < (low ?? 0) / MAX_RANGE_EXCESS;
  if (isOutside(close)) return `Its close of ${formatPrice(close)} is outside its own high and low.`;
  return open !== null && isOutside(open)
    ? `Its open of ${formatPrice(open)} is outside its own high and low.`
    : undefined;
}

function validateIntradayPrices(state: ValidationState, bar: Bar, index: number): string | undefined {
  const previous = state.bars[index - 1];
  for (const field of ["low", "high", "open"] as const) {
    const price = bar[field];
    if (price === null || computeMultiple(price, bar.close) < MAX_INTRADAY_MULTIPLE) continue;
    const previousClose = previous ? getComparableClose(state, previous, bar.date) : bar.close;
    const excess = Math.max(price / Math.max(previousClose, bar.close), Math.min(previousClose, bar.close) / price);
    if (
      excess >=
      (!previous || hasVolumeSurge(state.bars, index) ? MAX_INTRADAY_MULTIPLE_ON_VOLUME : MAX_INTRADAY_MULTIPLE)
    )
      return `Its ${field} of ${formatPrice(price)} is far from its close of ${formatPrice(bar.close)} and from the previous close.`;
  }
  return undefined;
}

/** Whether a move with no later price to confirm it is more likely a misplaced decimal point than a crash. */
export function isImplausibleMove(from: number, to: number, hasSurge = false): boolean {
  const multiple = computeMultiple(from, to);
  return !hasSurge && (multiple >= MAX_UNCONFIRMED_MULTIPLE || computeMultiple(multiple, 10) < 1.03);
}

/**
 * Finds bars whose close jumps from the previous level and then reverts at a later open. Returns a message by bar
 * index.
 */
function findSpikes(state: ValidationState): Map<number, string> {
  const { bars } = state;
  const messages = new Map<number, string>();
  for (let index = 1; index < bars.length; index++) {
    const bar = bars[index] as Bar;
    const previousClose = getComparableClose(state, bars[index - 1] as Bar, bar.date);
    const multiple = computeMultiple(bar.close, previousClose);
    if (multiple < MIN_SPIKE_MULTIPLE) continue;
    const hasSurge = hasVolumeSurge(bars, index);
    const move = `The close moves from ${formatPrice(previousClose)} to ${formatPrice(bar.close)}`;
    const spikeLength =
      bars.slice(index + 1, index + 1 + MAX_SPIKE_BARS).findIndex((next) => {
        const nextOpen = getComparableClose(state, { ...next, close: next.open ?? next.close }, bar.date);
        return computeMultiple(nextOpen, previousClose) < Math.min(1.3, multiple ** 0.2);
      }) + 1;
    if (spikeLength > 0 && (!hasSurge || multiple >= MAX_INTRADAY_MULTIPLE_ON_VOLUME)) {
      for (let offset = 0; offset < spikeLength; offset++) messages.set(index + offset, `${move}, and then back.`);
      index += spikeLength;
    } else if (index === bars.length - 1 && isImplausibleMove(previousClose, bar.close, hasSurge)) {
      messages.set(index, `${move}, and no later bar confirms it yet.`);
    }
  }
  return messages;
}

export function validateBarPrices(state: ValidationState): void {
  if (isIndicator(state.ticker)) return;
  holdBars(state, (bar, index) => validateRange(bar) ?? validateIntradayPrices(state, bar, index));
  const spikes = findSpikes(state);
  holdBars(state, (_, index) => spikes.get(index));
}

/** Funds and currency pairs never report a volume, so only a listing that has had one can be halted. */
export function markHaltedBars(state: ValidationState): void {
  let hasTraded = false;
  const canHalt = !isIndicator(state.ticker) && !state.ticker.includes("=");
  state.bars = state.bars.map((bar, index, bars) => {
    const isHalted = canHalt && hasTraded && bar.volume === 0 && repeatsPreviousClose(bar, bars[index - 1]);
    hasTraded ||= Boolean(bar.volume);
    if (isHalted) return { ...bar, isHalted };
    return bar.isHalted ? { ...bar, isHalted: undefined } : bar;
  });
}
