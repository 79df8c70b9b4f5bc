// Rules for dividends, and for the payout factors from which backtests and benchmarks take their total return.
import { addDays, countDaysBetween } from "../../core/dates.ts";
import { formatPercent } from "../../core/text.ts";
import {
  compareDates,
  countThrough,
  isSameAction,
  computePayoutFactor,
  type Bar,
  type Dividend,
  DUPLICATE_ACTION_DAYS,
} from "../series.ts";
import { computeMultiple, formatPrice, getComparableClose, recordIssue, type ValidationState } from "./state.ts";

/** A dividend of at least this fraction of the previous close must be confirmed by a price drop. */
const MIN_VISIBLE_YIELD = 0.075;
/** The minimum price drop, as a fraction of such a dividend. */
const MIN_PRICE_RESPONSE = 0.3;
/** With no listed dividend, a payout factor above this value is not treated as a payout. */
const MAX_IMPLIED_FACTOR = 1.18;
const SPLIT_RATIOS = [1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50];

interface DividendEvidence {
  previousClose: number;
  /** The price drop from the previous close to the ex-dividend bar. Undefined until that bar exists. */
  priceDrop: number | undefined;
  /** The payout that the adjusted closes imply. */
  impliedAmount: number;
}

function findEvidence(state: ValidationState, { date, currency }: Dividend): DividendEvidence | undefined {
  const index = countThrough(state.bars, addDays(date, -1));
  const previous = state.bars[index - 1];
  const bar = state.bars[index];
  if (!previous || currency !== undefined) return undefined;
  const previousClose = getComparableClose(state, previous, date);
  return {
    previousClose,
    priceDrop: bar && previousClose - Math.min(bar.open ?? bar.close, bar.close),
    impliedAmount: previousClose * (1 - 1 / (bar?.payoutFactor ?? 1)),
  };
}

function holdDividend(state: ValidationState, dividend: Dividend, problem: string): void {
  const { date } = dividend;
  state.dividends = state.dividends.filter((other) => other !== dividend);
  state.issues = state.issues.filter((issue) => issue.subject !== "dividend" || issue.date !== date);
  recordIssue(state, { subject: "dividend", date, status: "held", problem, received: { dividends: [dividend] } });
}

const isHundredfold = (amount: number, other: number): boolean => computeMultiple(amount, other * 100) < 1.3;

function validateAmount(state: ValidationState, dividend: Dividend, neighbours: readonly Dividend[]): void {
  const { date, amount } = dividend;
  const subject = `The dividend of ${formatPrice(amount)}`;
  if (amount < 0) return holdDividend(state, dividend, `${subject} is negative.`);
  const evidence = findEvidence(state, dividend);
  if (!evidence) return;
  const { previousClose, priceDrop = 0, impliedAmount } = evidence;
  if (priceDrop >= amount * MIN_PRICE_RESPONSE && amount < previousClose) return;
  const isOutlier = neighbours.length > 1 && neighbours.every((other) => isHundredfold(amount, other.amount));
  if (amount < previousClose * MIN_VISIBLE_YIELD && !isOutlier) return;
  if (impliedAmount > 0 && isHundredfold(amount, impliedAmount)) {
    const repaired = { ...dividend, amount: Number((amount / 100).toPrecision(12)) };
    state.dividends = state.dividends.map((other) => (other === dividend ? repaired : other));
    const problem = `${subject} was 100 times what the adjusted closes show, so it is ${formatPrice(repaired.amount)}.`;
    return recordIssue(state, { subject: "dividend", date, status: "repaired", problem });
  }
  const size = isOutlier
    ? "100 times the dividends around it"
    : `${formatPercent(amount / previousClose)} of the previous close`;
  holdDividend(state, dividend, `${subject} is ${size}, and the price did not fall by it.`);
}

/** Of two equal dividends a few days apart, holds the one with the smaller price drop. */
function validateSpacing(state: ValidationState, isEstablished: (dividend: Dividend) => boolean): void {
  const { dividends } = state;
  const getGapDays = (index: number): number => {
    const later = dividends[index];
    const earlier = dividends[index - 1];
    return later && earlier ? countDaysBetween(earlier.date, later.date) : Infinity;
  };
  for (const [index, second] of dividends.entries()) {
    const first = dividends[index - 1];
    // Some funds pay weekly or daily.
    if (
      !first ||
      !isSameAction(first, second) ||
      Math.min(getGapDays(index - 1), getGapDays(index + 1)) <= 2 * getGapDays(index)
    )
      continue;
    const getPriceDrop = (dividend: Dividend): number =>
      isEstablished(dividend) ? Infinity : (findEvidence(state, dividend)?.priceDrop ?? 0);
    const [duplicate, original] = getPriceDrop(second) > getPriceDrop(first) ? [first, second] : [second, first];
    if (isEstablished(duplicate) || state.isAccepted("dividend", duplicate.date)) continue;
    holdDividend(
      state,
      duplicate,
      `The dividend of ${formatPrice(duplicate.amount)} repeats that of ${original.date}.`,
    );
  }
}

/** `established` lists the dividends that were already stored, and so may have been paid. */
export function validateDividends(state: ValidationState, established: readonly Dividend[]): void {
  const { dividends } = state;
  const establishedDates = new Set(established.map(({ date }) => date));
  for (const [index, dividend] of dividends.entries()) {
    if (state.isAccepted("dividend", dividend.date)) continue;
    const start = Math.max(0, Math.min(index - 1, dividends.length - 3));
    validateAmount(state, dividend, dividends.slice(start, start + 3).toSpliced(index - start, 1));
  }
  validateSpacing(state, ({ date }) => establishedDates.has(date));
}

/** Adds a split that the source omitted, where the close changes by a split ratio and the adjusted close does not. */
export function inferUnlistedSplits(state: ValidationState): void {
  for (const [index, bar] of state.bars.entries()) {
    const previous = state.bars[index - 1];
    const multiple = computeMultiple(bar.payoutFactor, 1);
    if (!previous || multiple < MAX_IMPLIED_FACTOR || state.dividends.some(({ date }) => date === bar.date)) continue;
    const splitRatio = SPLIT_RATIOS.find((candidate) => computeMultiple(candidate, multiple) < 1.002);
    const isReversed = state.bars
      .slice(index - 1, index + 2)
      .some((other) => computeMultiple(other.payoutFactor * bar.payoutFactor, 1) < 1.1);
    if (splitRatio === undefined || isReversed) continue;
    const ratio = bar.payoutFactor > 1 ? splitRatio : 1 / splitRatio;
    if (computeMultiple(bar.close * ratio, getComparableClose(state, previous, bar.date)) > 1.2) continue;
    state.splits = [...state.splits, { date: bar.date, ratio }].sort(compareDates);
    state.bars[index] = { ...bar, payoutFactor: 1 };
    const problem = `The adjusted closes show a split of ${formatPrice(ratio)} for 1 that was not listed, so it was added.`;
    recordIssue(state, { subject: "split", date: bar.date, status: "repaired", problem });
  }
}

/**
 * Reconciles each bar's payout factor with the validated dividends, so that backtests and ledgers receive the same
 * payouts.
 */
export function reconcilePayoutFactors(state: ValidationState): void {
  const findBarIndex = ({ date }: { date: string }): number => countThrough(state.bars, addDays(date, -1));
  const dividendsByBarIndex = Map.groupBy(state.dividends, findBarIndex);
  const withheld = state.issues.filter(({ subject, status }) => subject === "dividend" && status !== "accepted");
  const withheldIndexes = new Set(withheld.map(findBarIndex));
  state.bars = state.bars.map((bar: Bar, index, bars) => {
    const dividends = dividendsByBarIndex.get(index);
    const previous = bars[index - 1];
    if (!previous || (!dividends && bar.payoutFactor === 1)) return bar;
    const previousClose = getComparableClose(state, previous, bar.date);
    if (!dividends) {
      // A spin-off or a return of capital lowers the close by the amount that the factor offsets.
      const isConfirmed = computeMultiple(bar.close * bar.payoutFactor, previousClose) < 1.15;
      const isPlausible = computeMultiple(bar.payoutFactor, 1) < MAX_IMPLIED_FACTOR || isConfirmed;
      // A bar keeps its factor when its dividend is redated to another bar, whose previous close is higher by that
      // dividend.
      const impliedAmount = previousClose * (1 - 1 / bar.payoutFactor);
      const nextIndex = countThrough(state.dividends, bar.date);
      const isListedElsewhere = state.dividends
        .slice(Math.max(0, nextIndex - 1), nextIndex + 1)
        .some(
          ({ date, amount }) =>
            impliedAmount > 0 &&
            Math.abs(countDaysBetween(date, bar.date)) <= DUPLICATE_ACTION_DAYS &&
            computeMultiple(amount, impliedAmount) < 1.05 * bar.payoutFactor,
        );
      return isPlausible && !isListedElsewhere && !withheldIndexes.has(index) ? bar : { ...bar, payoutFactor: 1 };
    }
    if (dividends.some(({ currency }) => currency !== undefined)) return bar;
    const amount = dividends.reduce((total, dividend) => total + dividend.amount, 0);
    const expected = computePayoutFactor(previousClose, amount);
    const isConsistent = bar.payoutFactor > 1 && computeMultiple(bar.payoutFactor - 1, expected - 1) < 1.25;
    return isConsistent ? bar : { ...bar, payoutFactor: Math.round(expected * 1e10) / 1e10 };
  });
}
