// Packs, unpacks and hashes one ticker's backtest inputs.
import { hash } from "node:crypto";
import type { IsoDate } from "../core/dates.ts";
import { hashValue } from "../core/hash.ts";
import type { Article } from "../market/news.ts";
import type { Bar, Series, Split, PriceIssue } from "../market/series.ts";
import type { FiledFigure } from "../market/statements.ts";

/** The fields are the date as YYYYMMDD, open, high, low, close, volume and payout factor. NaN encodes null. */
const FIELDS_PER_BAR = 7;

/** The rates at a day's open and close. A rate is null if the currency pair has no recent price. */
export type ExchangeRate = [open: number | null, close: number | null];

export interface Facts {
  splits: Split[];
  /** Oldest first. */
  news: Article[];
  /** Sorted oldest filing first. Null if statements were not requested or are unavailable. */
  statements: FiledFigure[] | null;
  /** One rate per bar. Present only if the listing's currency differs from the benchmark's. */
  rates?: ExchangeRate[];
  /** Records that are held for `prices review`. Absent if there are none. */
  held?: Pick<PriceIssue, "subject" | "date" | "endDate">[];
}

/** One ticker's data, copied when a backtest starts so that later imports and fetches cannot change its results. */
export interface Inputs {
  ticker: string;
  bars: Uint8Array;
  facts: Facts;
}

export interface InputHashes {
  inputs: string;
  /** The hash of the bars and splits that grading uses. */
  prices: string;
}

export function encodeDate(date: IsoDate): number {
  return Number(date.slice(0, 4)) * 10_000 + Number(date.slice(5, 7)) * 100 + Number(date.slice(8));
}

export function packInputs({ ticker, bars, splits }: Series, research: Omit<Facts, "splits">): Inputs {
  const packed = new Float64Array(bars.length * FIELDS_PER_BAR);
  for (const [index, { date, open, high, low, close, volume, payoutFactor }] of bars.entries()) {
    // The first bar's `payoutFactor` depends on a bar outside the range, which not every download has, so store 1.
    packed.set(
      [encodeDate(date), open ?? NaN, high ?? NaN, low ?? NaN, close, volume ?? NaN, index === 0 ? 1 : payoutFactor],
      index * FIELDS_PER_BAR,
    );
  }
  const splitsInRange = splits.filter(({ date }) => date > (bars[0]?.date ?? ""));
  return { ticker, bars: new Uint8Array(packed.buffer), facts: { splits: splitsInRange, ...research } };
}

export function hashInputs({ ticker, bars, facts }: Inputs): InputHashes {
  const prices = hashValue([hash("sha256", bars), facts.splits]);
  return { inputs: hashValue([ticker, prices, facts]), prices };
}

export function unpackBars({ bars }: Inputs): Bar[] {
  // Copy the bytes, because a buffer from the database may not be 8-byte aligned.
  const packed = new Float64Array(new Uint8Array(bars).buffer);
  const readValue = (index: number): number | null => (Number.isNaN(packed[index]) ? null : (packed[index] as number));
  return Array.from({ length: packed.length / FIELDS_PER_BAR }, (_, barIndex) => {
    const offset = barIndex * FIELDS_PER_BAR;
    const day = String(packed[offset]);
    return {
      date: `${day.slice(0, 4)}-${day.slice(4, 6)}-${day.slice(6)}`,
      open: readValue(offset + 1),
      high: readValue(offset + 2),
      low: readValue(offset + 3),
      close: readValue(offset + 4) as number,
      volume: readValue(offset + 5),
      payoutFactor: readValue(offset + 6) as number,
    };
  });
}
