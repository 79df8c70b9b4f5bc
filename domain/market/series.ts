// Bars, splits and dividends, and the conversion between adjusted and as-traded prices.
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { formatSignedPercent } from "../core/text.ts";

/** A daily OHLCV bar, with as-traded prices. Convert a price with `toPrice` before using it in a ledger. */
export interface Bar {
  date: IsoDate;
  open: number | null;
  high: number | null;
  low: number | null;
  close: number;
  volume: number | null;
  /** The factor by which reinvesting the day's distributions multiplies a holding. 1 if there are none. */
  payoutFactor: number;
  /** Nothing traded: the source repeated the previous close with a volume of 0. */
  isHalted?: true;
}

export interface Split {
  /** The first day at the new price. */
  date: IsoDate;
  /** New shares for each old one. */
  ratio: number;
}

export interface Dividend {
  date: IsoDate;
  /** The amount per share. In an import file, 0 cancels a stored dividend. */
  amount: number;
  /** Set where it is not paid in the listing's currency. */
  currency?: string;
}

export interface MarketRecords {
  bars: Bar[];
  splits: Split[];
  dividends: Dividend[];
}

/** A finding of the validation. A `held` or `rejected` record is absent from its series. */
export interface PriceIssue {
  subject: "bar" | "dividend" | "split";
  date: IsoDate;
  /** Later than `date` for a range of bars. */
  endDate: IsoDate;
  status: "held" | "repaired" | "accepted" | "rejected";
  problem: string;
  /** The records as the source sent them. Empty for a repair. */
  received: Partial<MarketRecords>;
  /** `received` contradicts an earlier copy, which stays in the series unless this one is accepted. */
  isRevision?: true;
}

/** Oldest first, with prices as traded. */
export interface Series extends MarketRecords {
  ticker: string;
  name: string | null;
  currency: string;
  /** Absent until the series is validated. */
  issues?: PriceIssue[];
}

export function listHeldIssues({ issues = [] }: Pick<Series, "issues">): PriceIssue[] {
  return issues.filter(({ status }) => status === "held");
}

/** Two corporate actions of equal size within this many days are one action that the source dated twice. */
export const DUPLICATE_ACTION_DAYS = 14;

export function isSameAction(first: Split | Dividend, second: Split | Dividend): boolean {
  const getSize = (action: Split | Dividend): number => ("ratio" in action ? action.ratio : action.amount);
  return (
    Math.abs(countDaysBetween(first.date, second.date)) <= DUPLICATE_ACTION_DAYS &&
    Math.abs(getSize(first) / getSize(second) - 1) < 0.005
  );
}

/** A bar as a vendor returns it, possibly adjusted for later splits. */
export interface VendorBar extends Omit<Bar, "payoutFactor"> {
  adjustedClose: number | null;
}

export function compareDates(first: { date: IsoDate }, second: { date: IsoDate }): number {
  return first.date < second.date ? -1 : first.date > second.date ? 1 : 0;
}

/** Returns the product of the ratios of `splits` that are dated after `from` and up to `to`. */
export function computeSplitRatio(splits: readonly Split[], from: IsoDate, to: IsoDate = "9999"): number {
  let ratio = 1;
  for (const split of splits) if (split.date > from && split.date <= to) ratio *= split.ratio;
  return ratio;
}

const SPLIT_LOG_RETURN_THRESHOLD = Math.log(1.8);

/** Returns a warning if the split-adjusted close at `index` changes by a factor above 1.8 from the previous bar. */
export function detectUnlistedSplit({ ticker, bars, splits }: Series, index: number): string | undefined {
  const previousBar = bars[index - 1];
  const bar = bars[index];
  if (!previousBar || !bar || ticker.startsWith("^")) return undefined;
  const priceRatio = (bar.close * computeSplitRatio(splits, previousBar.date, bar.date)) / previousBar.close;
  return Math.abs(Math.log(priceRatio)) > SPLIT_LOG_RETURN_THRESHOLD
    ? `The close moves ${formatSignedPercent(priceRatio - 1)} on ${bar.date}. If that was a split, add a Split column.`
    : undefined;
}

/** Returns the factor by which reinvesting `dividend` multiplies a holding. */
export function computePayoutFactor(previousClose: number, dividend = 0): number {
  return dividend < previousClose ? previousClose / (previousClose - dividend) : 1;
}

/** Rounds away the floating-point error of the multiplication, as in 1208.8800000000001. */
function scaleValue(value: number, factor: number): number {
  return factor === 1 ? value : Number((value * factor).toPrecision(12));
}

export function rescaleBar(bar: Bar, factor: number): Bar {
  if (factor === 1) return bar;
  return {
    ...bar,
    open: bar.open && scaleValue(bar.open, factor),
    high: bar.high && scaleValue(bar.high, factor),
    low: bar.low && scaleValue(bar.low, factor),
    close: scaleValue(bar.close, factor),
    volume: bar.volume && Math.round(bar.volume / factor),
  };
}

/** Adjusts `bars` for the splits up to `date`. Later splits are ignored. */
export function adjustBarsForSplits(date: IsoDate, bars: readonly Bar[], splits: readonly Split[]): Bar[] {
  return bars.map((bar) => rescaleBar(bar, 1 / computeSplitRatio(splits, bar.date, date)));
}

const NO_SPLIT: Split = { date: "0001-01-01", ratio: 1 };

/** Reconstructs as-traded prices from `vendorRecords`, whose lists must be sorted oldest first. */
export function rebuildTradedPrices(
  vendorRecords: { bars: readonly VendorBar[]; splits: Split[]; dividends: Dividend[] },
  basis: "split-adjusted" | "as-traded",
): MarketRecords {
  const splits = vendorRecords.splits.filter(
    (split, index) => !isSameAction(split, vendorRecords.splits[index - 1] ?? NO_SPLIT),
  );
  const getUnadjustmentFactor = (date: IsoDate): number =>
    basis === "split-adjusted" ? computeSplitRatio(splits, date) : 1;
  const dividends = vendorRecords.dividends.map((dividend) => ({
    ...dividend,
    amount: scaleValue(dividend.amount, getUnadjustmentFactor(dividend.date)),
  }));
  const dividendByDate = new Map(
    dividends.map(({ date, amount, currency }) => [date, currency === undefined ? amount : 0]),
  );
  const bars = vendorRecords.bars.map((bar, index): Bar => {
    const { date, open, high, low, close, volume, adjustedClose } = bar;
    const previousBar = vendorRecords.bars[index - 1];
    let payoutFactor = 1;
    if (previousBar && previousBar.close > 0 && close > 0) {
      const previousClose =
        (previousBar.close * getUnadjustmentFactor(previousBar.date)) /
        computeSplitRatio(splits, previousBar.date, date);
      // A daily factor, unlike an adjusted close, is independent of the download date.
      if (adjustedClose && previousBar.adjustedClose) {
        payoutFactor =
          adjustedClose / previousBar.adjustedClose / ((close * getUnadjustmentFactor(date)) / previousClose);
      } else {
        payoutFactor = computePayoutFactor(previousClose, dividendByDate.get(date));
      }
    }
    payoutFactor = Math.round(payoutFactor * 1e10) / 1e10;
    return rescaleBar({ date, open, high, low, close, volume, payoutFactor }, getUnadjustmentFactor(date));
  });
  return { bars, splits, dividends };
}

/** Counts the `items` dated on or before `date`, by binary search. `items` must be sorted oldest first. */
export function countThrough(items: readonly { date: IsoDate }[], date: IsoDate): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((items[middle]?.date ?? "") <= date) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Merges `dividends` by date. Equal amounts are duplicates; different amounts (regular and special) are summed. */
export function sumDividendsByDate(dividends: readonly Dividend[]): Dividend[] {
  return [...Map.groupBy(dividends, ({ date }) => date).values()].map((sameDateDividends) => {
    const total = [...new Set(sameDateDividends.map(({ amount }) => amount))].reduce((first, second) => first + second);
    return { ...(sameDateDividends[0] as Dividend), amount: Number(total.toPrecision(12)) };
  });
}
