// Merges an imported file or a download into a stored series.
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { formatCount } from "../core/text.ts";
import {
  countThrough,
  detectUnlistedSplit,
  computeSplitRatio,
  type Bar,
  type Series,
  isSameAction,
  listHeldIssues,
} from "./series.ts";
import { holdRevisions, removeSettledRecords } from "./validation/revisions.ts";
import { overlayByDate, type ValidationContext, validateSeries } from "./validation/validate.ts";
import { listPossibleCurrencies } from "./exchange-calendars.ts";

/** Compares prices within a tolerance, since exports round to the cent or contain floating-point error. */
function arePricesEqual(first: number | null, second: number | null): boolean {
  if (first === null || second === null) return true;
  return Math.abs(first - second) <= Math.max(Math.abs(first) >= 1 ? 0.00501 : 0.0001, Math.abs(first) * 1e-5);
}

function describeConflict(stored: Bar, incoming: Bar): string | undefined {
  if (
    stored.close === incoming.close &&
    stored.open === incoming.open &&
    stored.high === incoming.high &&
    stored.low === incoming.low
  )
    return undefined;
  const field = (["close", "open", "high", "low"] as const).find(
    (name) => !arePricesEqual(stored[name], incoming[name]),
  );
  return field && `on ${incoming.date} the stored ${field} is ${stored[field]} and the new one ${incoming[field]}`;
}

function areLevelsDifferent(first: number, second: number): boolean {
  return Math.abs(Math.log(first / second)) > Math.log(1.2);
}

/** Overlays the `incoming` bars and events on the `stored` ones. Stored values that `incoming` omits are kept. */
function overlaySeries(stored: Series, incoming: Series): Series {
  const storedByDate = new Map(stored.bars.map((bar) => [bar.date, bar]));
  const cancelledDates = new Set(incoming.dividends.filter(({ amount }) => amount === 0).map(({ date }) => date));
  const bars = incoming.bars.map((bar): Bar => {
    const storedBar = storedByDate.get(bar.date);
    if (!storedBar || describeConflict(storedBar, bar)) return bar;
    return {
      ...bar,
      open: bar.open ?? storedBar.open,
      high: bar.high ?? storedBar.high,
      low: bar.low ?? storedBar.low,
      volume: bar.volume ?? storedBar.volume,
      payoutFactor: bar.payoutFactor === 1 && !cancelledDates.has(bar.date) ? storedBar.payoutFactor : bar.payoutFactor,
    };
  });
  return {
    ...incoming,
    name: incoming.name ?? stored.name,
    issues: incoming.issues ?? stored.issues,
    bars: overlayByDate(stored.bars, bars),
    splits: overlayByDate(stored.splits, incoming.splits),
    dividends: overlayByDate(stored.dividends, incoming.dividends).filter(({ date }) => !cancelledDates.has(date)),
  };
}

/**
 * Returns `stored` without the bars at a different price level from `incoming`, which would produce a false price jump.
 */
function selectJoinableHistory(stored: Series, incoming: Series): Series {
  const storedByDate = new Map(stored.bars.map((bar) => [bar.date, bar]));
  const overlappingBars = incoming.bars.filter((bar) => storedByDate.has(bar.date));
  const first = incoming.bars[0];
  const last = incoming.bars.at(-1);
  const isRebased = (bar: Bar | undefined): boolean =>
    !!bar && areLevelsDifferent(bar.close, storedByDate.get(bar.date)?.close ?? NaN);
  const before = stored.bars.findLast((bar) => bar.date < (first?.date ?? ""));
  const after = stored.bars.find((bar) => bar.date > (last?.date ?? ""));
  const splits = overlayByDate(stored.splits, incoming.splits);
  const hasJump = (from?: Bar, to?: Bar): boolean =>
    !!from && !!to && areLevelsDifferent(from.close / computeSplitRatio(splits, from.date, to.date), to.close);
  const from = isRebased(overlappingBars[0]) && hasJump(before, first) ? (first?.date ?? "") : "";
  const to = isRebased(overlappingBars.at(-1)) && hasJump(last, after) ? (last?.date ?? "") : "9999";
  const isRetained = ({ date }: { date: IsoDate }): boolean => date >= from && date <= to;
  // A stored split within the range of replaced bars may apply only to the old prices.
  const isSplitVisible = ({ date, ratio }: { date: IsoDate; ratio: number }): boolean => {
    const index = incoming.bars.findIndex((bar) => bar.date >= date);
    const previousBar = incoming.bars[index - 1];
    const splitBar = incoming.bars[index];
    return !previousBar || !splitBar || !areLevelsDifferent(previousBar.close / ratio, splitBar.close);
  };
  const isAtSameLevel = ({ date }: { date: IsoDate }): boolean =>
    !isRebased(incoming.bars.find((bar) => bar.date === date));
  return {
    ...stored,
    bars: stored.bars.filter(isRetained),
    splits: stored.splits.filter(isRetained).filter(isSplitVisible),
    dividends: stored.dividends.filter(isRetained).filter(isAtSameLevel),
    issues: stored.issues?.filter(isRetained),
  };
}

/** Whether a price paid on `date` would no longer be comparable with the new series. */
export function hasLevelChanged(date: IsoDate, before: Series, after: Series): boolean {
  const [oldClose, newClose] = [before, after].map(({ bars }) => bars.findLast((bar) => bar.date <= date)?.close);
  return oldClose !== undefined && (newClose === undefined || areLevelsDifferent(oldClose, newClose));
}

export interface MergeResult {
  series: Series;
  notes: string[];
  /** A warning, if the move between the file's bars and the stored bars looks like an unlisted split. */
  splitWarning?: string;
}

/**
 * Returns a warning for the first anomaly in the file's date range that passed validation: a nonpositive close, or a
 * split-sized move.
 */
function listWarnings(series: Series, file: Series): string[] {
  const { bars } = series;
  const end = countThrough(bars, file.bars.at(-1)?.date ?? "");
  for (let index = countThrough(bars, file.bars[0]?.date ?? ""); index < end; index++) {
    const bar = bars[index] as Bar;
    if (bar.close <= 0)
      return [`The close on ${bar.date} is ${bar.close}. No order can fill at a price that is not above zero.`];
    const leap = detectUnlistedSplit(series, index);
    if (leap !== undefined && countDaysBetween(bars[index - 1]?.date ?? "", bar.date) < 7) return [leap];
  }
  return [];
}

/** Checks the boundaries between the file's bars and the stored ones, which neither set could validate alone. */
function joinSeries(stored: Series, incoming: Series): MergeResult {
  const series = validateSeries(overlaySeries(stored, incoming), { previous: stored });
  const { bars } = series;
  const first = incoming.bars[0]?.date ?? "";
  const last = incoming.bars.at(-1)?.date ?? "";
  // A held bar that this file confirms is also a boundary.
  const releasedIndexes = listHeldIssues(stored)
    .filter(({ subject }) => subject === "bar")
    .map(({ date }) => countThrough(bars, date) - 1);
  const boundaryIndexes = [countThrough(bars, first) - 1, countThrough(bars, last), ...releasedIndexes];
  const storedDates = new Set(stored.bars.map(({ date }) => date));
  const isNew = (index: number): boolean => !storedDates.has(bars[index]?.date ?? "");
  const [leap] = boundaryIndexes.flatMap((index) =>
    isNew(index) || isNew(index - 1) ? (detectUnlistedSplit(series, index) ?? []) : [],
  );
  return { series, notes: leap === undefined ? listWarnings(series, incoming) : [leap], splitWarning: leap };
}

/** Adds a download to the stored series. A record that contradicts the stored copy is held for review. */
export function mergeDownload(
  stored: Series | undefined,
  download: Series,
  latest: ValidationContext["latest"],
): Series {
  if (!stored) return validateSeries(download, { latest });
  const incoming = holdRevisions(stored, removeSettledRecords(stored, download));
  return validateSeries(overlaySeries(stored, incoming), { previous: stored, latest });
}

function resolveCurrency({ ticker, currency }: Series, stored: Series | undefined): string {
  const possibleCurrencies = listPossibleCurrencies(ticker);
  if (currency || stored || possibleCurrencies.length === 1)
    return currency || (stored?.currency ?? (possibleCurrencies[0] as string));
  throw new DomainError(
    "invalid",
    `the file shows no currency, and ${ticker} may be quoted in ${possibleCurrencies.join(" or ")}. Set the currency, or add a Currency column.`,
    { code: "set-option", id: "currency" },
  );
}

/** Merges a file's bars into the stored series. Conflicting bars are an error unless `replace` is true. */
export function mergeImport(stored: Series | undefined, parsed: Series, replace: boolean): MergeResult {
  const currency = resolveCurrency(parsed, stored);
  const file = { ...parsed, currency };
  if (!stored) {
    const series = validateSeries({ ...file, dividends: file.dividends.filter(({ amount }) => amount !== 0) });
    return { series, notes: listWarnings(series, file) };
  }
  const incoming = replace ? file : removeSettledRecords(stored, file);
  if (incoming.currency !== stored.currency && !replace) {
    const conflict = `${incoming.ticker} is stored in ${stored.currency}, and the file is in ${incoming.currency}`;
    throw new DomainError(
      "conflict",
      `${conflict}. Allow the import to replace stored prices, to treat all of them as ${incoming.currency}.`,
      { code: "set-option", id: "replace" },
    );
  }
  const storedByDate = new Map(stored.bars.map((bar) => [bar.date, bar]));
  const conflicts = incoming.bars.flatMap((bar) => {
    const storedBar = storedByDate.get(bar.date);
    return (storedBar && describeConflict(storedBar, bar)) ?? [];
  });
  if (conflicts.length === 0) {
    // A corporate action that differs only in date would be applied twice, with or without `replace`.
    return joinSeries(stored, replace ? removeSettledRecords(stored, incoming) : holdRevisions(stored, incoming));
  }

  const retained = selectJoinableHistory(stored, incoming);
  const droppedCount = formatCount(stored.bars.length - retained.bars.length, "stored bar");
  const dropsBars = retained.bars.length < stored.bars.length;
  const dropReason = "outside the file's dates, which are at another price level";
  if (!replace) {
    const advice = `Allow the import to replace stored prices, to use the new bars${dropsBars ? ` and drop ${droppedCount} ${dropReason}` : ""}.`;
    const conflict = `${formatCount(conflicts.length, "bar")} of ${incoming.ticker} in conflict: ${conflicts[0]}`;
    throw new DomainError("conflict", `${conflict}. ${advice}`, { code: "set-option", id: "replace" });
  }
  const notes = [
    `Replaced ${formatCount(conflicts.length, "bar")}.`,
    ...(dropsBars ? [`Dropped ${droppedCount} ${dropReason}.`] : []),
  ];
  const splits = retained.splits.filter((split) => !incoming.splits.some((other) => isSameAction(split, other)));
  const merged = joinSeries({ ...retained, splits }, incoming);
  return { ...merged, notes: [...notes, ...merged.notes] };
}
