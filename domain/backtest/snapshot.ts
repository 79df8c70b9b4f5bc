// Builds point-in-time snapshots of a ticker's prices, news and statements.
import { createHash } from "node:crypto";
import { DAY_MS, type IsoDate } from "../core/dates.ts";
import { getSession } from "../market/calendar.ts";
import type { Article } from "../market/news.ts";
import { adjustBarsForSplits, countThrough, type Bar } from "../market/series.ts";
import { listKnownStatements, type Statement } from "../market/statements.ts";
import type { Config } from "./config.ts";
import type { DecisionDate } from "./grid.ts";
import { encodeDate, type Inputs } from "./inputs.ts";

export const NEWS_DAYS = 7;
const MAX_ARTICLES = 10;
const HASHED_FIELD_COUNT = 6;

/** The data that an agent receives for one ticker and date. */
export interface Snapshot {
  ticker: string;
  date: IsoDate;
  /** Six months of bars, split-adjusted through `date`. */
  bars: Bar[];
  /** Newest first. */
  news: Article[];
  statements: Statement[] | null;
  hash: string;
}

/** Reversing a later split's adjustment leaves an error in the seventh digit, which would leak that split. */
function roundToSixDigits(value: number): number {
  if (value === 0) return 0;
  const shift = 5 - Math.floor(Math.log10(Math.abs(value)));
  return shift >= 0 ? Math.round(value * 10 ** shift) / 10 ** shift : Math.round(value / 10 ** -shift) * 10 ** -shift;
}

function toSnapshotBar({ date, open, high, low, close, volume }: Bar): Bar {
  return {
    date,
    open: open && roundToSixDigits(open),
    high: high && roundToSixDigits(high),
    low: low && roundToSixDigits(low),
    close: roundToSixDigits(close),
    volume: volume && roundToSixDigits(volume),
    payoutFactor: 1,
  };
}

/** The publication window of a decision date's news: the week up to its session's close. */
export function getNewsWindow({ session }: DecisionDate): { after: string; through: string } {
  const { closesAt } = getSession(session);
  return { after: new Date(closesAt.getTime() - NEWS_DAYS * DAY_MS).toISOString(), through: closesAt.toISOString() };
}

/**
 * The only function that selects the data that was available on a date. The lookup returns undefined for a ticker that
 * was not trading.
 */
export function createSnapshotLookup(
  { ticker, facts }: Inputs,
  allBars: readonly Bar[],
  fundamentals: Config["fundamentals"],
): (decisionDate: DecisionDate) => Snapshot | undefined {
  const snapshotBars = allBars.map(toSnapshotBar);
  const packedBars = new Float64Array(snapshotBars.length * HASHED_FIELD_COUNT);
  for (const [index, { date, open, high, low, close, volume }] of snapshotBars.entries()) {
    packedBars.set(
      [encodeDate(date), open ?? NaN, high ?? NaN, low ?? NaN, close, volume ?? NaN],
      index * HASHED_FIELD_COUNT,
    );
  }
  const newsTimestamps = facts.news.map(({ at }) => ({ date: at }));

  function selectNews(decisionDate: DecisionDate): Article[] {
    if (newsTimestamps.length === 0) return [];
    const { after, through } = getNewsWindow(decisionDate);
    return facts.news
      .slice(countThrough(newsTimestamps, after), countThrough(newsTimestamps, through))
      .slice(-MAX_ARTICLES)
      .reverse();
  }

  return (decisionDate) => {
    const { date } = decisionDate;
    const startIndex = countThrough(snapshotBars, decisionDate.snapshotFrom);
    const endIndex = countThrough(snapshotBars, date);
    if ((snapshotBars[endIndex - 1]?.date ?? "") < decisionDate.quotedSince) return undefined;
    const windowBars = snapshotBars.slice(startIndex, endIndex);
    const splits = facts.splits.filter((split) => split.date > (windowBars[0]?.date ?? "") && split.date <= date);
    const news = selectNews(decisionDate);
    const statements =
      facts.statements && listKnownStatements(fundamentals === "current" ? "9999" : date, facts.statements);
    const hash = createHash("sha256")
      .update(JSON.stringify([ticker, date, splits, news, statements]))
      .update(packedBars.subarray(startIndex * HASHED_FIELD_COUNT, endIndex * HASHED_FIELD_COUNT))
      .digest("hex");
    return {
      ticker,
      date,
      bars: splits.length > 0 ? adjustBarsForSplits(date, windowBars, splits) : windowBars,
      news,
      statements,
      hash,
    };
  };
}
