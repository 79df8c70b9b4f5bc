// Ledger entries, and their effect on an account's cash and lots.
import Big from "big.js";
import { addDays, type IsoDate } from "../core/dates.ts";
import { toCash, minDecimal, toPrice, toQuantity, sumDecimals } from "../core/money.ts";
import type { Cash, Decimal, Price, Quantity } from "../core/money.ts";
import { convertPrice, pickCurrencyConversion, type CurrencyConversion } from "../market/currency.ts";

export type Action = "BUY" | "SELL";

export interface Trade extends CurrencyConversion {
  kind: Action;
  date: IsoDate;
  ticker: string;
  name: string;
  quantity: Quantity;
  price: Price;
  fee: Cash;
  stopLossPrice: Price | null;
  takeProfitPrice: Price | null;
  reasoning: string;
  /** The id of the lot that a buy opens, or that a stop or target closes. Other sells close the oldest lots. */
  lot?: string;
  atOpen?: boolean;
  /** Set for a trade that predates the import. The `IMPORT` entry already includes its effect. */
  imported?: { at: string; realizedProfit: Cash | null };
}

export interface DividendEntry {
  kind: "DIVIDEND";
  date: IsoDate;
  ticker: string;
  /** Negative in an entry that reverses a payment on shares that were not held. */
  quantity: Quantity;
  price: Price;
  amount: Cash;
  /** Set where `price` is not in the portfolio's currency. */
  currency?: string;
  /** For a special dividend: the amount by which it lowers the stop and target of each lot held before `date`. */
  exitAdjustment?: Price;
  reasoning?: string;
}

/** The only changes to a portfolio. Replaying the result of `resolveEntries` in order gives its cash and lots. */
export type Entry =
  | Trade
  | { kind: "DEPOSIT"; date: IsoDate; amount: Cash }
  | { kind: "IMPORT"; date: IsoDate; amount: Cash; lots: Lot[]; reasoning: string }
  | DividendEntry
  | { kind: "SPLIT"; date: IsoDate; ticker: string; ratio: string }
  | { kind: "CONFIRM"; date: IsoDate; ticker: string }
  /** `ratio` is the new shares for each old one. Splits of `newTicker` after `levelOn` still apply. */
  | {
      kind: "RENAME";
      date: IsoDate;
      ticker: string;
      newTicker: string;
      /** Distinguishes this rename from a cancelled rename of the same lots. */
      requestId: string;
      ratio: string;
      levelOn: IsoDate;
      reasoning: string;
    }
  /** Cancels the entry whose `cause` follows `undo/` in this one's. `isDependent` marks a cascaded cancellation. */
  | { kind: "UNDO"; date: IsoDate; ticker: string; amount: Cash; isDependent?: true; reasoning: string }
  /** Never stored. It replaces a cancelled stop or target sale, whose bar is ignored if `ignoresBar` is set. */
  | { kind: "RESTORE"; date: IsoDate; ticker: string; lot: string; ignoresBar: boolean };

export interface Posting {
  /** The idempotency key, derived from the originating order or event. */
  cause: string;
  entry: Entry;
}

/** The remaining shares of one buy. */
export interface Lot extends CurrencyConversion {
  id: string;
  ticker: string;
  name: string;
  boughtOn: IsoDate;
  importedOn?: IsoDate;
  /** The date through which `quantity` and the prices are split-adjusted. */
  levelOn: IsoDate;
  quantity: Quantity;
  price: Price;
  stopLossPrice: Price | null;
  takeProfitPrice: Price | null;
  /** When the stop and target became active. Null while imported ones await confirmation. */
  watched: { date: IsoDate; from: "open" | "session" | "close" } | null;
  /** How many of its stop or target sales were cancelled. */
  restoreCount?: number;
  /** The `requestId` of its latest rename. */
  renamedBy?: string;
}

export interface AccountBalance {
  cash: Cash;
  /** Oldest first within a ticker. */
  lots: Lot[];
}

export const EMPTY_BALANCE: AccountBalance = { cash: toCash(0), lots: [] };

export function getHoldingStartDate({ importedOn, boughtOn }: Lot): IsoDate {
  return importedOn ?? boughtOn;
}

export function isTrade(entry: Entry): entry is Trade {
  return entry.kind === "BUY" || entry.kind === "SELL";
}

export function buildTradePosting(idempotencyKey: string, trade: Trade): Posting {
  return { cause: idempotencyKey, entry: trade.kind === "BUY" ? { ...trade, lot: idempotencyKey } : trade };
}

export function computeAmount(shares: Decimal, unitPrice: Decimal): Cash {
  return toCash(Big(shares).times(unitPrice));
}

export function computeFee(amount: Cash, feeRate: string): Cash {
  return toCash(Big(amount).times(feeRate));
}

/** Returns the cash change of a trade, including the fee. It is negative for a buy. */
export function computeCashEffect(action: Action, shares: Decimal, unitPrice: Decimal, feeRate: string): Big {
  const amount = computeAmount(shares, unitPrice);
  return Big(amount)
    .times(action === "BUY" ? -1 : 1)
    .minus(computeFee(amount, feeRate));
}

export const COIN_DECIMALS = 8;

export function computeAffordableShares(
  cash: Decimal,
  unitPrice: Decimal,
  { feeRate, crypto }: { feeRate: string; crypto?: boolean },
): Quantity {
  const exactShares = Big(cash).div(Big(unitPrice).times(Big(1).plus(feeRate)));
  // For whole shares, start one above the quotient, because rounding to the cent can lower the cost.
  let shares = crypto ? exactShares.round(COIN_DECIMALS, Big.roundDown) : exactShares.round(0, Big.roundDown).plus(1);
  const step = crypto ? Big("0.005").div(unitPrice).round(COIN_DECIMALS, Big.roundUp) : 1;
  while (shares.gt(0) && computeCashEffect("BUY", shares, unitPrice, feeRate).plus(cash).lt(0))
    shares = shares.minus(step);
  return toQuantity(shares.gt(0) ? shares : 0);
}

export function computeTradeCash(trade: Trade): Cash {
  return toCash(computeCashEffect(trade.kind, trade.quantity, convertPrice(trade.price, trade), "0").minus(trade.fee));
}

export function computeCashChange(entry: Entry): Cash {
  if (isTrade(entry)) return entry.imported ? toCash(0) : computeTradeCash(entry);
  return "amount" in entry ? entry.amount : toCash(0);
}

export function sumShares(lots: readonly Lot[], ticker: string): Big {
  return sumDecimals(lots.filter((lot) => lot.ticker === ticker).map((lot) => lot.quantity));
}

/** Removes `shares` from `lots` in place, oldest first. Returns each affected lot with the quantity removed from it. */
export function takeOldestShares<Item extends { quantity: Quantity }>(lots: Item[], shares: Decimal): [Item, Big][] {
  const takenShares: [Item, Big][] = [];
  for (let remainingShares = Big(shares); remainingShares.gt(0);) {
    const lot = lots.shift();
    if (!lot)
      throw new Error(
        `Ledger sale of ${Big(shares).toFixed()} shares exceeds the held lots by ${remainingShares.toFixed()} shares`,
      );
    const shareCount = minDecimal(remainingShares, lot.quantity);
    if (shareCount.lt(lot.quantity))
      lots.unshift({ ...lot, quantity: toQuantity(Big(lot.quantity).minus(shareCount)) });
    takenShares.push([lot, shareCount]);
    remainingShares = remainingShares.minus(shareCount);
  }
  return takenShares;
}

export function splitShares(shares: Quantity, ratio: string): Quantity {
  return toQuantity(Big(shares).times(ratio).round(6));
}

function splitLot(lot: Lot, ratio: string, date: IsoDate): Lot {
  const rescalePrice = (price: Price): Price => toPrice(Big(price).div(ratio));
  return {
    ...lot,
    levelOn: date,
    quantity: splitShares(lot.quantity, ratio),
    price: rescalePrice(lot.price),
    stopLossPrice: lot.stopLossPrice && rescalePrice(lot.stopLossPrice),
    takeProfitPrice: lot.takeProfitPrice && rescalePrice(lot.takeProfitPrice),
  };
}

function toLot(buy: Trade): Lot {
  const { ticker, name, date, stopLossPrice, takeProfitPrice } = buy;
  const purchaseFields = {
    quantity: buy.quantity,
    price: buy.price,
    ...pickCurrencyConversion(buy),
    stopLossPrice,
    takeProfitPrice,
  };
  const exitOrdersActiveFrom = { date, from: buy.atOpen ? "open" : "session" } as const;
  return {
    id: buy.lot ?? "",
    ticker,
    name,
    boughtOn: date,
    levelOn: date,
    ...purchaseFields,
    watched: exitOrdersActiveFrom,
  };
}

/** Makes the lot's stop and target ignore every bar up to and including `date`. */
function ignoreBarsThrough(lot: Lot, date: IsoDate): Lot {
  return lot.watched && lot.watched.date <= date ? { ...lot, watched: { date, from: "close" } } : lot;
}

function lowerExitPrices(lot: Lot, amount: Price, exDate: IsoDate): Lot {
  const lowerPrice = (price: Price | null): Price | null =>
    price && Big(price).gt(amount) ? toPrice(Big(price).minus(amount)) : null;
  const exitPrices = { stopLossPrice: lowerPrice(lot.stopLossPrice), takeProfitPrice: lowerPrice(lot.takeProfitPrice) };
  return { ...ignoreBarsThrough(lot, addDays(exDate, -1)), ...exitPrices };
}

function applyEntryToLots(lots: Lot[], entry: Entry): Lot[] {
  if (entry.kind === "DEPOSIT" || entry.kind === "UNDO") return lots;
  if (entry.kind === "IMPORT") return [...lots, ...entry.lots];
  const { ticker, date } = entry;
  if (entry.kind === "SPLIT") {
    return lots.map((lot) => (lot.ticker === ticker && lot.levelOn < date ? splitLot(lot, entry.ratio, date) : lot));
  }
  if (entry.kind === "DIVIDEND") {
    const { exitAdjustment } = entry;
    if (exitAdjustment === undefined) return lots;
    return lots.map((lot) =>
      lot.ticker === ticker && getHoldingStartDate(lot) < date ? lowerExitPrices(lot, exitAdjustment, date) : lot,
    );
  }
  if (entry.kind === "RENAME") {
    const renameLot = (lot: Lot): Lot => ({
      ...splitLot(ignoreBarsThrough(lot, addDays(date, -1)), entry.ratio, entry.levelOn),
      ticker: entry.newTicker,
      renamedBy: entry.requestId,
    });
    return lots.map((lot) => (lot.ticker === ticker ? renameLot(lot) : lot));
  }
  if (entry.kind === "RESTORE") {
    const restoreLot = (lot: Lot): Lot => ({
      ...(entry.ignoresBar ? ignoreBarsThrough(lot, date) : lot),
      restoreCount: (lot.restoreCount ?? 0) + 1,
    });
    return lots.map((lot) => (lot.id === entry.lot ? restoreLot(lot) : lot));
  }
  if (entry.kind === "CONFIRM") {
    const exitOrdersActiveFrom = { date, from: "close" } as const;
    return lots.map((lot) => (lot.ticker === ticker && !lot.watched ? { ...lot, watched: exitOrdersActiveFrom } : lot));
  }
  if (entry.imported) return lots;
  if (entry.kind === "BUY") return [...lots, toLot(entry)];
  if (entry.lot !== undefined) return lots.filter(({ id }) => id !== entry.lot);
  const tickerLots = lots.filter((lot) => lot.ticker === ticker);
  takeOldestShares(tickerLots, entry.quantity);
  return [...lots.filter((lot) => lot.ticker !== ticker), ...tickerLots];
}

export function applyEntry(balance: AccountBalance, entry: Entry): AccountBalance {
  return {
    cash: toCash(Big(balance.cash).plus(computeCashChange(entry))),
    lots: applyEntryToLots(balance.lots, entry),
  };
}
