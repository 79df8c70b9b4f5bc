// Rules for ranges of bars at the wrong price level: in another currency unit, or adjusted wrongly for a split.
import type { IsoDate } from "../../core/dates.ts";
import { rescaleBar, type Bar, type Split } from "../series.ts";
import { isIndicator, hasVolumeSurge } from "./bars.ts";
import { computeMultiple, formatPrice, getComparableClose, recordIssue, type ValidationState } from "./state.ts";

/** Ratios of major to minor currency units: 100 pence per pound, and 1,000 fils per dinar. */
const UNIT_FACTORS = [100, 1_000];
/** A smaller ratio cannot be distinguished from an ordinary move. */
const MIN_CLEAR_RATIO = 1.4;
/** A split-adjusted move of this multiple on the split date means that the split's ratio is wrong. */
const MIN_RESIDUAL_MULTIPLE = 1.8;
const MAX_BARS_FROM_SPLIT = 5;
const MAX_EXCURSION_BARS = 30;

/** A split-adjusted move from the previous close to the close at `index`. */
interface Jump {
  index: number;
  factor: number;
}

/** Whether a price move of `factor` is `expected` plus one day's ordinary move. */
export function matchesFactor(factor: number, expected: number): boolean {
  return computeMultiple(factor, expected) < Math.min(1.25, computeMultiple(expected, 1) ** 0.25);
}

export function isUnitFactor(factor: number): boolean {
  return UNIT_FACTORS.some((unit) => matchesFactor(computeMultiple(factor, 1), unit));
}

function findJumps(state: ValidationState): Jump[] {
  const { bars, dividends } = state;
  const jumps: Jump[] = [];
  for (let index = 1; index < bars.length; index++) {
    const bar = bars[index] as Bar;
    const previous = bars[index - 1] as Bar;
    const previousClose = getComparableClose(state, previous, bar.date);
    const factor = bar.close / previousClose;
    if (computeMultiple(factor, 1) < 1.25) continue;
    const dividend = dividends.find(({ date }) => date > previous.date && date <= bar.date)?.amount ?? 0;
    const isExplained = factor < 1 && computeMultiple(bar.close + dividend, previousClose) < 1.15;
    const isAccepted = state.isAccepted("bar", bar.date) || state.isAccepted("bar", previous.date);
    if (!isExplained && !isAccepted) jumps.push({ index, factor });
  }
  return jumps;
}

/** Multiplies the prices of the bars from index `start` up to, but not including, `end`. */
function repairRange(state: ValidationState, start: number, end: number, factor: number, cause: string): void {
  const isUnitError = isUnitFactor(factor) && !state.splits.some(({ ratio }) => computeMultiple(ratio, 1) > 50);
  state.bars = state.bars.map((bar, index) => {
    if (index < start || index >= end) return bar;
    return isUnitError ? { ...rescaleBar(bar, factor), volume: bar.volume } : rescaleBar(bar, factor);
  });
  recordIssue(state, {
    subject: "bar",
    date: (state.bars[start] as Bar).date,
    endDate: (state.bars[end - 1] as Bar).date,
    status: "repaired",
    problem: `${cause} The prices were multiplied by ${formatPrice(factor)}.`,
  });
}

function holdSplit(state: ValidationState, split: Split): void {
  state.splits = state.splits.filter((other) => other !== split);
  const problem = `A split of ${formatPrice(split.ratio)} for 1 is listed, but the price did not change with it.`;
  recordIssue(state, { subject: "split", date: split.date, status: "held", problem, received: { splits: [split] } });
}

/** Holds `split` and all bars from its date on, which would show a false price jump without the correct ratio. */
function holdMismatchedSplit(state: ValidationState, split: Split, { index, factor }: Jump): void {
  const bars = state.bars.splice(index);
  const { date, ratio } = split;
  const problem = `A split of ${formatPrice(ratio)} for 1 is listed, but the price moved as for ${formatPrice(Number((ratio / factor).toPrecision(2)))} for 1.`;
  state.splits = state.splits.filter((other) => other !== split);
  recordIssue(state, { subject: "split", date, status: "held", problem, received: { splits: [split] } });
  recordIssue(state, {
    subject: "bar",
    date,
    endDate: (bars.at(-1) as Bar).date,
    status: "held",
    problem,
    received: { bars },
  });
}

/** Applies at most one correction for `split`, and returns whether it applied one. */
function correctSplitLevel(state: ValidationState, split: Split, allJumps: readonly Jump[]): boolean {
  const { ratio, date } = split;
  const splitIndex = state.bars.findIndex((bar) => bar.date >= date);
  const isNear = ({ index }: Jump): boolean => splitIndex >= 0 && Math.abs(index - splitIndex) <= MAX_BARS_FROM_SPLIT;
  const isRise = (jump: Jump): boolean => matchesFactor(jump.factor, ratio);
  const jumps = allJumps.filter((jump) => isRise(jump) || matchesFactor(jump.factor, 1 / ratio));
  const cause = `The source did not adjust these bars correctly for the split on ${date}.`;
  for (const [jumpIndex, jump] of jumps.entries()) {
    const next = jumps[jumpIndex + 1];
    const reverses = next && isRise(next) !== isRise(jump);
    if (reverses && (next.index - jump.index <= MAX_EXCURSION_BARS || isNear(next))) {
      repairRange(state, jump.index, next.index, isRise(jump) ? 1 / ratio : ratio, cause);
      return true;
    }
  }
  for (const jump of jumps) {
    const isAtSplit = jump.index === splitIndex;
    if (!isRise(jump) && (isAtSplit || (isNear(jump) && computeMultiple(jump.factor, 1 / ratio) < 1.1)))
      repairRange(state, 0, jump.index, 1 / ratio, cause);
    else if (isRise(jump) && splitIndex < 0 && state.bars.length - jump.index <= MAX_EXCURSION_BARS)
      repairRange(state, jump.index, state.bars.length, 1 / ratio, cause);
    else if (isRise(jump) && isAtSplit && !state.isAccepted("split", date)) holdSplit(state, split);
    else continue;
    return true;
  }
  return false;
}

/** `latest` is the source's current price, which is the only evidence available on the split date. */
export function validateSplitLevels(
  state: ValidationState,
  latest: { date: IsoDate; price: number } | undefined,
): void {
  if (isIndicator(state.ticker)) return;
  const clearSplits = state.splits.filter(({ ratio }) => computeMultiple(ratio, 1) >= MIN_CLEAR_RATIO);
  let jumps = clearSplits.length > 0 ? findJumps(state) : [];
  for (const split of clearSplits) {
    // Each correction removes a jump, which bounds the loop.
    for (let remaining = jumps.length; remaining > 0 && state.splits.includes(split); remaining--) {
      if (!correctSplitLevel(state, split, jumps)) break;
      jumps = findJumps(state);
    }
    const splitIndex = state.bars.findIndex(({ date }) => date >= split.date);
    const residual = jumps.find(
      ({ index, factor }) =>
        index === splitIndex && computeMultiple(factor, 1) >= MIN_RESIDUAL_MULTIPLE && !isUnitFactor(factor),
    );
    if (residual && state.splits.includes(split) && !state.isAccepted("split", split.date)) {
      holdMismatchedSplit(state, split, residual);
      jumps = findJumps(state);
    }
    const last = state.bars.at(-1);
    const isToday = last && latest && last.date < split.date;
    if (isToday && latest.date >= split.date && !state.isAccepted("split", split.date)) {
      if (matchesFactor((latest.price * split.ratio) / last.close, split.ratio)) holdSplit(state, split);
    }
  }
}

/** A range of bars in one unit. `scale` is its unit relative to that of the first bar. */
interface Segment {
  start: number;
  end: number;
  scale: number;
  tradedCount: number;
}

function listSegments(state: ValidationState): Segment[] {
  // Two opposite errors side by side differ by the square of the unit.
  const jumps = findJumps(state).filter(({ factor }) => isUnitFactor(factor) || isUnitFactor(Math.sqrt(factor)));
  // A drop on heavy volume that never reverses is a real price move, not a unit error.
  const last = jumps.at(-1);
  if (last && last.factor < 1 && jumps.length % 2 === 1 && hasVolumeSurge(state.bars, last.index)) jumps.pop();
  let scale = 1;
  return [{ index: 0, factor: 1 }, ...jumps].map(({ index: start, factor }, segmentIndex) => {
    const end = jumps[segmentIndex]?.index ?? state.bars.length;
    scale = 10 ** Math.round(Math.log10(scale * factor));
    const tradedCount = state.bars.slice(start, end).filter(({ volume }) => volume !== 0).length;
    return { start, end, scale, tradedCount };
  });
}

/**
 * Repairs or holds bars in the wrong currency unit. The reference unit is that of the `established` bars, at which
 * shares may have been bought, or else that of most traded bars. A range at either end may be a real move, so it is
 * held.
 */
export function validateUnits(state: ValidationState, established: readonly Bar[]): void {
  const segments = isIndicator(state.ticker) ? [] : listSegments(state);
  if (segments.length < 2) return;
  const units = [...Map.groupBy(segments, ({ scale }) => scale)].map(([scale, unitSegments]) => ({
    scale,
    tradedCount: unitSegments.reduce((total, segment) => total + segment.tradedCount, 0),
  }));
  const lastTraded = established.findLast(({ volume }) => volume !== 0);
  const anchorIndex = state.bars.findIndex(
    ({ date, close }) => date === lastTraded?.date && close === lastTraded.close,
  );
  const anchorScale = segments.find(({ start, end }) => start <= anchorIndex && anchorIndex < end)?.scale;
  const reference =
    units.find(({ scale }) => scale === anchorScale) ??
    units.reduce((best, unit) => (unit.tradedCount > best.tradedCount ? unit : best));
  const heldBars = new Set<Bar>();
  for (const [segmentIndex, { start, end, scale, tradedCount }] of segments.entries()) {
    if (scale === reference.scale) continue;
    const factor = 10 ** Math.round(Math.log10(reference.scale / scale));
    const size = `${formatPrice(computeMultiple(factor, 1))} times too ${factor > 1 ? "low" : "high"}`;
    const bars = state.bars.slice(start, end);
    const isEnclosed = segmentIndex > 0 && segmentIndex < segments.length - 1;
    const isUniformlyScaled = bars.every(
      ({ high, low, close }, index) =>
        (high ?? 1) / (low ?? high ?? 1) < 2 && computeMultiple(close, bars[index - 1]?.close ?? close) < 2,
    );
    if (isUniformlyScaled && (isEnclosed || (tradedCount === 0 && reference.tradedCount > 0))) {
      repairRange(state, start, end, factor, `These bars were ${size}.`);
      continue;
    }
    for (const bar of bars) heldBars.add(bar);
    recordIssue(state, {
      subject: "bar",
      date: (bars[0] as Bar).date,
      endDate: (bars.at(-1) as Bar).date,
      status: "held",
      problem: `The close of ${formatPrice((bars[0] as Bar).close)} is about ${size} for the other bars.`,
      received: { bars },
    });
  }
  state.bars = state.bars.filter((bar) => !heldBars.has(bar));
}
