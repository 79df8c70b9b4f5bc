// Maps a ticker to its exchange's calendar, by the suffix of its Yahoo symbol: OCDO.L, SAP.DE, BTC-USD.
import { addDays, toZonedDate, getWeekday, type IsoDate } from "../core/dates.ts";
import {
  isTradingDay,
  NEW_YORK,
  getSession,
  getLatestTradingDay,
  toZonedInstant,
  type Calendar,
  type Session,
} from "./calendar.ts";

export interface ExchangeCalendar extends Calendar {
  isCrypto: boolean;
  /** If false, a trading day on this calendar may actually be a holiday. */
  holidaysKnown: boolean;
  /** Tel Aviv moved its sessions from Sunday to Friday in 2026. */
  hasChangedWeek?: boolean;
}

/** The number of days without prices after which an exchange with unknown holidays is considered stale. */
export const FOREIGN_HOLIDAY_DAYS = 6;

export const NYSE: ExchangeCalendar = {
  timeZone: NEW_YORK,
  isTradingDay,
  getSession,
  isCrypto: false,
  holidaysKnown: true,
};

export const CRYPTO: ExchangeCalendar = {
  timeZone: "UTC",
  isTradingDay: () => true,
  getSession: (date) => ({ date, opensAt: new Date(date), closesAt: new Date(addDays(date, 1)) }),
  isCrypto: true,
  holidaysKnown: true,
};

/** Each suffix maps to its exchange's currencies, with the most common one first. */
const EXCHANGES: [suffixes: Record<string, string>, timeZone: string, openTime: string, closeTime: string][] = [
  [{ L: "GBp GBP USD", IL: "USD" }, "Europe/London", "08:00", "16:30"],
  [{ IR: "EUR", LS: "EUR" }, "Europe/Lisbon", "08:00", "16:30"],
  [{ DE: "EUR", F: "EUR", PA: "EUR", AS: "EUR", BR: "EUR", MI: "EUR" }, "Europe/Berlin", "09:00", "17:30"],
  [{ MC: "EUR", VI: "EUR", SW: "CHF", ST: "SEK" }, "Europe/Berlin", "09:00", "17:30"],
  [{ CO: "DKK", WA: "PLN" }, "Europe/Berlin", "09:00", "17:00"],
  [{ OL: "NOK" }, "Europe/Oslo", "09:00", "16:20"],
  [{ HE: "EUR" }, "Europe/Helsinki", "10:00", "18:30"],
  [{ TO: "CAD", V: "CAD", NE: "CAD", CN: "CAD" }, "America/Toronto", "09:30", "16:00"],
  [{ SA: "BRL" }, "America/Sao_Paulo", "10:00", "17:00"],
  [{ JO: "ZAc ZAR" }, "Africa/Johannesburg", "09:00", "17:00"],
  [{ TA: "ILA ILS" }, "Asia/Jerusalem", "10:00", "17:15"],
  [{ KW: "KWF KWD" }, "Asia/Kuwait", "09:00", "12:40"],
  [{ NS: "INR", BO: "INR" }, "Asia/Kolkata", "09:15", "15:30"],
  [{ SI: "SGD" }, "Asia/Singapore", "09:00", "17:00"],
  [{ HK: "HKD" }, "Asia/Hong_Kong", "09:30", "16:00"],
  [{ SS: "CNY", SZ: "CNY" }, "Asia/Shanghai", "09:30", "15:00"],
  [{ TW: "TWD", TWO: "TWD" }, "Asia/Taipei", "09:00", "13:30"],
  [{ KS: "KRW", KQ: "KRW" }, "Asia/Seoul", "09:00", "15:30"],
  [{ T: "JPY" }, "Asia/Tokyo", "09:00", "15:30"],
  [{ AX: "AUD" }, "Australia/Sydney", "10:00", "16:00"],
];
const CURRENCIES_BY_SUFFIX = new Map(EXCHANGES.flatMap(([suffixes]) => Object.entries(suffixes)));
const CRYPTO_SUFFIX = /-(USD|EUR|GBP|CAD|AUD|JPY)$/;

function getSuffix(ticker: string): string {
  return /\.(\w+)$/.exec(ticker)?.[1] ?? "";
}

/** The currencies in which the ticker's exchange quotes, with the most common one first. */
export function listPossibleCurrencies(ticker: string): string[] {
  return (CRYPTO_SUFFIX.exec(ticker)?.[1] ?? CURRENCIES_BY_SUFFIX.get(getSuffix(ticker)) ?? "USD").split(" ");
}

export function isWeekday(date: IsoDate): boolean {
  return getWeekday(date) % 6 !== 0;
}

const FOREIGN_CALENDARS = new Map(
  EXCHANGES.flatMap(([suffixes, timeZone, openTime, closeTime]) => {
    const buildSession = (date: IsoDate): Session => ({
      date,
      opensAt: toZonedInstant(date, openTime, timeZone),
      closesAt: toZonedInstant(date, closeTime, timeZone),
    });
    const calendar: ExchangeCalendar = {
      timeZone,
      isTradingDay: "KW" in suffixes ? (date) => getWeekday(date) < 5 : isWeekday,
      getSession: buildSession,
      isCrypto: false,
      holidaysKnown: false,
      hasChangedWeek: "TA" in suffixes,
    };
    return Object.keys(suffixes).map((suffix) => [suffix, calendar] as const);
  }),
);

/**
 * Returns undefined for a future or a currency pair. An unknown suffix is treated as New York, which its quote must
 * confirm.
 */
export function findExchangeCalendar(ticker: string): ExchangeCalendar | undefined {
  if (CRYPTO_SUFFIX.test(ticker)) return CRYPTO;
  if (ticker.includes("=")) return undefined;
  return FOREIGN_CALENDARS.get(getSuffix(ticker)) ?? NYSE;
}

export function getExchangeCalendar(ticker: string): ExchangeCalendar {
  return findExchangeCalendar(ticker) ?? NYSE;
}

/** The delay in milliseconds after the close until sources have published the day's final prices. */
export const PUBLICATION_DELAY_MS = 30 * 60_000;

/**
 * Returns the last completed trading date. New York closes last, so its close ends the day for every stock exchange.
 */
export function getLastFinishedDay(now: Date, isCrypto: boolean): IsoDate {
  const calendar = isCrypto ? CRYPTO : NYSE;
  const delayedNow = new Date(now.getTime() - PUBLICATION_DELAY_MS);
  const today = toZonedDate(delayedNow, calendar.timeZone);
  return !isCrypto && delayedNow >= toZonedInstant(today, "16:00", NEW_YORK) ? today : addDays(today, -1);
}

/** The earliest day whose close can still be the latest one on `date`. */
export function getOldestCurrentDay(date: IsoDate, calendar: ExchangeCalendar): IsoDate {
  return getLatestTradingDay(calendar.holidaysKnown ? date : addDays(date, -FOREIGN_HOLIDAY_DAYS), calendar);
}
