// Turns one listing's rows into as-traded bars and corporate actions.
import { addDays, countDaysBetween, getWeekday } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { formatCount } from "../../domain/core/text.ts";
import {
  rebuildTradedPrices,
  compareDates,
  computeSplitRatio,
  type Dividend,
  type Series,
  type Split,
  sumDividendsByDate,
} from "../../domain/market/series.ts";
import { getExchangeCalendar, listPossibleCurrencies } from "../../domain/market/exchange-calendars.ts";
import type { Listing, Row, ActionRow } from "./rows.ts";

const MIN_CLEAR_SPLIT_LOG_RATIO = Math.log(1.24);

function deduplicateRows(rows: Row[], notes: string[]): Row[] {
  const unique = rows.sort(compareDates).filter((row, index) => {
    const previous = rows[index - 1];
    if (previous?.date !== row.date) return true;
    if (previous.close === row.close && previous.open === row.open) return false;
    const conflict = `lines ${previous.line} and ${row.line} give different prices for ${row.date}`;
    throw new DomainError("invalid", `${conflict}. A file must have one row a day for each ticker.`);
  });
  if (unique.length < rows.length) notes.push(`Skipped ${formatCount(rows.length - unique.length, "repeated row")}.`);
  return unique;
}

type ShiftDate = <Dated extends ActionRow>(row: Dated) => Dated;

const keepDate: ShiftDate = (row) => row;

/**
 * Returns a date correction for timestamps in a distant time zone, which shift the trading week to Sunday-Thursday or
 * Tuesday-Saturday.
 */
function findWeekShift(ticker: string, rows: Row[], notes: string[]): ShiftDate {
  const calendar = getExchangeCalendar(ticker);
  const weekdays = new Set(rows.map(({ date }) => getWeekday(date)));
  const shift =
    weekdays.has(0) && !weekdays.has(5) && !weekdays.has(6)
      ? 1
      : weekdays.has(6) && !weekdays.has(0) && !weekdays.has(1)
        ? -1
        : 0;
  if (shift === 0 || calendar.hasChangedWeek || rows.every(({ date }) => calendar.isTradingDay(date))) return keepDate;
  notes.push(`The time stamps fall on weekends, so each was read as the day ${shift > 0 ? "after" : "before"}.`);
  return (row) => ({ ...row, date: addDays(row.date, shift) });
}

/**
 * Returns a date correction for files that use the standard-time offset all year, in which midnight during daylight
 * saving time becomes 23:00 on the previous day.
 */
function findDaylightSavingShift(rows: Row[], notes: string[]): ShiftDate {
  const shiftedRows = rows.filter(({ hour }) => hour === 23);
  const hasBothHours = shiftedRows.length > 0 && rows.some(({ hour }) => hour === 0);
  if (!hasBothHours || shiftedRows.some(({ date }) => getWeekday(date) >= 5)) return keepDate;
  notes.push(`Read ${formatCount(shiftedRows.length, "timestamp")} of 23:00 as the following midnight.`);
  return (row) => (row.hour === 23 ? { ...row, date: addDays(row.date, 1) } : row);
}

const LONGER_INTERVALS = { weekly: [5, 9], monthly: [26, 35], quarterly: [85, 97] } as const;
const MIN_ROWS_FOR_INTERVAL = 5;

/**
 * Rejects weekly and longer bars. A weekly bar is dated Monday and has Friday's close, which causes look-ahead bias.
 */
function assertDaily(rows: readonly Row[]): void {
  if (rows.length < MIN_ROWS_FOR_INTERVAL) return;
  const gaps = rows.slice(1, 200).map(({ date }, index) => countDaysBetween((rows[index] as Row).date, date));
  for (const [interval, [shortest, longest]] of Object.entries(LONGER_INTERVALS)) {
    if (gaps.filter((gap) => gap >= shortest && gap <= longest).length >= gaps.length * 0.8)
      throw new DomainError("invalid", `its bars are ${interval}, not daily. Export one row for each trading day.`);
  }
}

/** A dollar sign means `listingCurrency` if that is a dollar currency, and otherwise USD. */
function resolveDividendCurrency({ dividendCurrency }: ActionRow, listingCurrency: string): Pick<Dividend, "currency"> {
  if (dividendCurrency === undefined || (dividendCurrency === "$" && listingCurrency.endsWith("D"))) return {};
  return { currency: dividendCurrency === "$" ? "USD" : dividendCurrency };
}

/**
 * As-traded prices jump at a split, and adjusted prices do not. For small ratios, `splitHeader` identifies the
 * exporter's convention.
 */
function detectPriceBasis(
  rows: readonly Row[],
  splits: readonly Split[],
  splitHeader: string,
): "split-adjusted" | "as-traded" {
  const getSize = ({ ratio }: Split): number => Math.abs(Math.log(ratio));
  const [largest] = splits
    .filter(({ date }) => date > (rows[0]?.date ?? "") && date <= (rows.at(-1)?.date ?? ""))
    .sort((first, second) => getSize(second) - getSize(first));
  if (!largest || getSize(largest) < MIN_CLEAR_SPLIT_LOG_RATIO)
    return /^stock/i.test(splitHeader) ? "split-adjusted" : "as-traded";
  const index = rows.findIndex(({ date }) => date >= largest.date);
  const jump = Math.log((rows[index - 1] as Row).close / (rows[index] as Row).close);
  return Math.abs(jump - Math.log(largest.ratio)) < Math.abs(jump) ? "as-traded" : "split-adjusted";
}

/**
 * Ratios of possible splits after the file's last date, by which its prices may be divided. 100 also covers
 * four-decimal prices.
 */
const LATER_SPLIT_RATIOS = [1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 28, 40, 50, 100];
const MIN_MATCH_FRACTION = 0.8;
const FLOAT32_ERROR = 1e-7;

/**
 * Whether the closes are adjusted for dividends. Traded prices are whole cents, and dividend-adjusted closes are not.
 */
function isDividendAdjusted(rows: readonly Row[], splits: readonly Split[]): boolean {
  const lastDividendIndex = rows.findLastIndex(({ dividend }) => dividend > 0);
  const rowsBeforeDividend = rows.slice(0, Math.max(0, lastDividendIndex));
  if (rowsBeforeDividend.some(({ close, adjustedClose }) => (adjustedClose ?? close) !== close)) return false;
  const matchesTickSize = (ratio: number): boolean =>
    rowsBeforeDividend.filter(({ date, close }) => {
      const cents = close * computeSplitRatio(splits, date) * ratio * 100;
      const tolerance = 0.05 + cents * FLOAT32_ERROR;
      return (ratio === 1 || tolerance < 0.3) && Math.abs(cents - Math.round(cents)) <= tolerance;
    }).length >=
    rowsBeforeDividend.length * MIN_MATCH_FRACTION;
  return !LATER_SPLIT_RATIOS.some(matchesTickSize);
}

/** A larger step in the adjusted close is a split that the file does not list. */
const MAX_PAYOUT_FRACTION = 0.15;
const MIN_PAYOUT_FRACTION = 2e-5;

/** Infers dividends from the adjusted closes, so that a holding earns the same total return as a benchmark. */
function inferDividends({ bars, splits }: Series): Dividend[] {
  // A payout cannot be negative, so factors below 1 measure the file's rounding error.
  const noise = bars.reduce(
    (maximum, { payoutFactor }) =>
      payoutFactor > 1 - MAX_PAYOUT_FRACTION ? Math.max(maximum, 1 - payoutFactor) : maximum,
    0,
  );
  return bars.flatMap(({ date, payoutFactor }, index) => {
    const previous = bars[index - 1];
    const payoutFraction = 1 - 1 / payoutFactor;
    if (!previous || payoutFraction < Math.max(MIN_PAYOUT_FRACTION, 3 * noise) || payoutFraction > MAX_PAYOUT_FRACTION)
      return [];
    return [
      {
        date,
        amount: Number(((payoutFraction * previous.close) / computeSplitRatio(splits, previous.date, date)).toFixed(4)),
      },
    ];
  });
}

/**
 * `splitHeader` is the name of the file's split column, if any. The currency is empty if the file does not specify one.
 */
export function buildSeries(
  ticker: string,
  listing: Listing,
  splitHeader: string | undefined,
): { series: Series; notes: string[] } {
  const { emptyRows, currency } = listing;
  const notes = emptyRows.length > 0 ? [`Skipped ${formatCount(emptyRows.length, "row")} with no close.`] : [];
  const shiftDaylightSaving = findDaylightSavingShift(listing.rows, notes);
  const dailyRows = deduplicateRows(listing.rows.map(shiftDaylightSaving), notes);
  assertDaily(dailyRows);
  const shiftWeek = listing.hasTimeOfDay ? findWeekShift(ticker, dailyRows, notes) : keepDate;
  const rows = dailyRows.map(shiftWeek);
  // Repeated rows and rows with no close are skipped as bars, but their corporate actions count.
  const actions = [...listing.rows, ...emptyRows]
    .filter(({ dividend, split }) => dividend !== 0 || split !== 1)
    .map((row) => shiftWeek(shiftDaylightSaving(row)))
    .sort(compareDates);
  const splits = actions.filter(({ split }) => split !== 1).map(({ date, split }) => ({ date, ratio: split }));
  const basis = splits.length > 0 ? detectPriceBasis(rows, splits, splitHeader ?? "") : "as-traded";
  if (splitHeader === undefined) notes.push("No split column, so prices are used as given.");
  else if (basis === "split-adjusted")
    notes.push(`Rebuilt as-traded prices from ${formatCount(splits.length, "split")}.`);
  else if (splits.length > 0) notes.push(`Prices are as traded, with ${formatCount(splits.length, "split")}.`);
  const name = listing.company === "" || listing.company.toUpperCase() === ticker ? null : listing.company;

  // yfinance's `history()` writes dividend-adjusted prices by default. Paying the dividends too would count them twice.
  const includesDividends =
    /^stock/i.test(splitHeader ?? "") && isDividendAdjusted(rows, basis === "as-traded" ? [] : splits);
  if (includesDividends)
    notes.push("Its prices include the dividends, so none is paid in cash. For that, export with auto_adjust=False.");
  const listingCurrency = currency || (listPossibleCurrencies(ticker)[0] as string);
  const dividends = sumDividendsByDate(
    actions
      .filter(({ dividend }) => dividend !== 0)
      .map((row) => ({
        date: row.date,
        amount: includesDividends ? 0 : row.dividend,
        ...resolveDividendCurrency(row, listingCurrency),
      })),
  ).map((dividend) =>
    dividend.currency === listingCurrency ? { date: dividend.date, amount: dividend.amount } : dividend,
  );
  const series = { ticker, name, currency, ...rebuildTradedPrices({ bars: rows, splits, dividends }, basis) };
  if (dividends.length === 0) series.dividends = inferDividends(series);
  if (dividends.length === 0 && series.dividends.length > 0)
    notes.push(`Inferred ${formatCount(series.dividends.length, "dividend")} from the adjusted closes.`);
  return { series, notes };
}
