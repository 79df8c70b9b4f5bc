// Recomputes an account from its ledger and the market's days. It shares no code with the product.
import type { Json } from "../support/rest.ts";
import type { MarketDay } from "./scenario.ts";

const FEE_PERCENT = 1;

export interface AuditedMarket {
  /** The days whose close has passed. */
  closedDays: MarketDay[];
  /** The day after them, whose session is in progress. */
  currentDay: MarketDay;
  tradedTicker: string;
  splitTicker: string;
}

export interface Account {
  id: string;
  cash: string;
  lots: Json[];
  /** Oldest first. */
  entries: Json[];
}

/** Every price in the scenario is in whole cents, and every quantity in whole shares. */
const toCents = (amount: string | number): number => Math.round(Number(amount) * 100);
const sumNumbers = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Compares two multisets of descriptions. */
function compareEntries(expected: string[], actual: string[]): string[] {
  return [...new Set([...expected, ...actual])].flatMap((description) => {
    const expectedCount = expected.filter((other) => other === description).length;
    const actualCount = actual.filter((other) => other === description).length;
    return expectedCount === actualCount ? [] : `expected ${expectedCount} and found ${actualCount} of: ${description}`;
  });
}

function auditBalance({ cash, lots, entries }: Account): string[] {
  let cashCents = 0;
  const shareCounts = new Map<string, number>();
  const addShares = (ticker: string, count: number) => shareCounts.set(ticker, (shareCounts.get(ticker) ?? 0) + count);
  for (const { kind, amount, ticker, quantity, price, fee, ratio } of entries) {
    if (kind === "DEPOSIT" || kind === "DIVIDEND") cashCents += toCents(amount);
    else if (kind === "SPLIT") shareCounts.set(ticker, (shareCounts.get(ticker) ?? 0) * Number(ratio));
    else if (kind === "BUY" || kind === "SELL") {
      const shareChange = Number(quantity) * (kind === "BUY" ? 1 : -1);
      cashCents -= shareChange * toCents(price) + toCents(fee);
      addShares(ticker, shareChange);
    } else return [`the ledger has an unexpected ${kind} entry`];
  }
  for (const { ticker, quantity } of lots) addShares(ticker, -Number(quantity));
  return [
    ...(cashCents === toCents(cash) ? [] : [`cash is ${cash}, and the ledger sums to ${cashCents} cents`]),
    ...[...shareCounts].flatMap(([ticker, difference]) =>
      difference === 0 ? [] : `the ledger and the lots differ by ${difference} shares of ${ticker}`,
    ),
  ];
}

/** On the day of a buy, the low counts only if the buy was at the open. */
function findStopDate({ date: buyDate, atOpen, stopLossPrice }: Json, days: MarketDay[]): string | undefined {
  return days.find(({ date, bar }) => (atOpen ? date >= buyDate : date > buyDate) && bar.low <= Number(stopLossPrice))
    ?.date;
}

function auditFillPrices(buys: Json[], days: MarketDay[]): string[] {
  return buys.flatMap(({ lot, date, atOpen, price }) => {
    const expectedPrice = days.find((day) => day.date === date)?.bar[atOpen ? "open" : "close"];
    return Number(price) === expectedPrice ? [] : `lot ${lot} filled on ${date} at ${price}, not ${expectedPrice}`;
  });
}

function auditStops(buys: Json[], sales: Json[], days: MarketDay[]): string[] {
  const formatStop = (lot: string, date: string, shareCount: number, priceCents: number, feeCents: number): string =>
    `stop of lot ${lot} on ${date}, ${shareCount} shares at ${priceCents} cents, fee ${feeCents} cents`;
  const expected = buys.flatMap((buy) => {
    const date = findStopDate(buy, days);
    const priceCents = toCents(buy.stopLossPrice);
    const feeCents = Math.round((Number(buy.quantity) * priceCents * FEE_PERCENT) / 100);
    return date ? formatStop(buy.lot, date, Number(buy.quantity), priceCents, feeCents) : [];
  });
  const actual = sales.map(({ lot, date, quantity, price, fee }) =>
    formatStop(lot, date, Number(quantity), toCents(price), toCents(fee)),
  );
  return compareEntries(expected, actual);
}

/** A dividend is paid on the shares held at the previous close. */
function auditDividends(buys: Json[], dividends: Json[], days: MarketDay[]): string[] {
  const formatDividend = (date: string, shareCount: number, amountCents: number): string =>
    `dividend on ${date}, ${shareCount} shares, ${amountCents} cents`;
  const expected = days.flatMap(({ date, dividend }) => {
    const heldBuys = buys.filter((buy) => buy.date < date && (findStopDate(buy, days) ?? date) >= date);
    const shareCount = sumNumbers(heldBuys.map(({ quantity }) => Number(quantity)));
    return shareCount > 0 ? formatDividend(date, shareCount, shareCount * toCents(dividend)) : [];
  });
  const actual = dividends.map(({ date, quantity, amount }) => formatDividend(date, Number(quantity), toCents(amount)));
  return compareEntries(expected, actual);
}

/** A split on `currentDay` is entered only if the account was used that day, so it is not compared. */
function auditSplits(buys: Json[], splits: Json[], { closedDays, currentDay }: AuditedMarket): string[] {
  const formatSplit = (date: string, ratio: number): string => `split on ${date}, ratio ${ratio}`;
  const expected = closedDays
    .filter(({ date, splitRatio }) => splitRatio !== 1 && buys.some((buy) => buy.date < date))
    .map(({ date, splitRatio }) => formatSplit(date, splitRatio));
  const actual = splits
    .filter(({ date }) => date !== currentDay.date)
    .map(({ date, ratio }) => formatSplit(date, Number(ratio)));
  return compareEntries(expected, actual);
}

/** Returns a description of each violation. */
export function auditAccount(account: Account, market: AuditedMarket): string[] {
  const { closedDays, currentDay, tradedTicker, splitTicker } = market;
  const listEntries = (kind: string, ticker: string): Json[] =>
    account.entries.filter((entry) => entry.kind === kind && entry.ticker === ticker);
  const buys = listEntries("BUY", tradedTicker);
  return [
    ...auditBalance(account),
    ...auditFillPrices(buys, [...closedDays, currentDay]),
    ...auditStops(buys, listEntries("SELL", tradedTicker), closedDays),
    ...auditDividends(buys, listEntries("DIVIDEND", tradedTicker), closedDays),
    ...auditSplits(listEntries("BUY", splitTicker), listEntries("SPLIT", splitTicker), market),
  ].map((violation) => `${account.id}: ${violation}`);
}
