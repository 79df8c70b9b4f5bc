// Matches sells to buys, to compute the realized profit of each closed trade.
import Big from "big.js";
import { countDaysBetween, type IsoDate } from "../core/dates.ts";
import { toCash, minDecimal, sumDecimals, type Cash, type Quantity } from "../core/money.ts";
import {
  sumShares,
  splitShares,
  takeOldestShares,
  computeTradeCash,
  type Entry,
  type Lot,
  type Trade,
  type DividendEntry,
} from "./ledger.ts";

/** The part of one buy that one sell closed. */
export interface ClosedTrade {
  ticker: string;
  boughtOn: IsoDate;
  soldOn: IsoDate;
  heldDays: number;
  /** After both fees. */
  profit: Cash;
  returnFraction: number;
  buyReasoning: string;
  sellReasoning: string;
  sell: Trade;
}

interface OpenBuy {
  buy: Trade;
  quantity: Quantity;
  /** The cost, including the fee, that is not yet allocated to a sell. */
  cost: Big;
}

function matchSellToBuys(sell: Trade, openBuys: OpenBuy[]): ClosedTrade[] {
  let remainingShares = Big(sell.quantity);
  let remainingProceeds = Big(computeTradeCash(sell));
  // Each part is allocated pro rata from the remainder, so that the rounded amounts sum to the ledger's total.
  const allocateAmount = (amount: Big, part: Big, whole: Big): Big =>
    part.eq(whole) ? amount : amount.times(part).div(whole).round(2);
  // A stop or target closes its own lot instead of the oldest one.
  const lotIndex = sell.lot === undefined ? -1 : openBuys.findIndex(({ buy }) => buy.lot === sell.lot);
  if (lotIndex > 0) openBuys.unshift(...openBuys.splice(lotIndex, 1));
  // An imported history may contain sells without matching buys.
  let heldShares = Big(0);
  for (const lot of openBuys) {
    heldShares = heldShares.plus(lot.quantity);
    // Summing every lot for each sale would be quadratic.
    if (heldShares.gte(sell.quantity)) break;
  }
  return takeOldestShares(openBuys, minDecimal(sell.quantity, heldShares)).map(([lot, shares]) => {
    const cost = allocateAmount(lot.cost, shares, Big(lot.quantity));
    const proceeds = allocateAmount(remainingProceeds, shares, remainingShares);
    [remainingShares, remainingProceeds] = [remainingShares.minus(shares), remainingProceeds.minus(proceeds)];
    if (openBuys[0]?.buy === lot.buy) openBuys[0].cost = lot.cost.minus(cost);
    const profit = toCash(proceeds.minus(cost));
    return {
      ticker: sell.ticker,
      boughtOn: lot.buy.date,
      soldOn: sell.date,
      heldDays: countDaysBetween(lot.buy.date, sell.date),
      profit,
      returnFraction: cost.gt(0) ? Number(profit) / cost.toNumber() : 0,
      buyReasoning: lot.buy.reasoning,
      sellReasoning: sell.reasoning,
      sell,
    };
  });
}

function toOpenBuy(buy: Trade): OpenBuy {
  return { buy, quantity: buy.quantity, cost: Big(computeTradeCash(buy)).neg() };
}

/** Imported holdings are authoritative. Their trade history is used only if it adds up to them. */
function reconcileOpenBuys(lots: readonly Lot[], openByTicker: Map<string, OpenBuy[]>): void {
  for (const [ticker, openBuys] of openByTicker) {
    if (!sumShares(lots, ticker).eq(sumDecimals(openBuys.map((lot) => lot.quantity)))) openByTicker.delete(ticker);
  }
  const unmatchedLots = lots.filter(({ ticker }) => !openByTicker.has(ticker));
  for (const [ticker, tickerLots] of Map.groupBy(unmatchedLots, (lot) => lot.ticker)) {
    const buys = tickerLots.map((lot): Trade => ({
      ...lot,
      lot: lot.id,
      kind: "BUY",
      date: lot.boughtOn,
      fee: toCash(0),
      reasoning: "",
    }));
    openByTicker.set(ticker, buys.map(toOpenBuy));
  }
}

function moveOpenBuys(
  { ticker, newTicker, ratio }: Entry & { kind: "RENAME" },
  openByTicker: Map<string, OpenBuy[]>,
): void {
  const movedBuys = (openByTicker.get(ticker) ?? []).map((openBuy) => ({
    ...openBuy,
    quantity: splitShares(openBuy.quantity, ratio),
  }));
  openByTicker.delete(ticker);
  openByTicker.set(newTicker, [...(openByTicker.get(newTicker) ?? []), ...movedBuys]);
}

/** Deducts a special dividend from the cost of the entitled buys, so that its price drop is not counted as a loss. */
function applyCapitalReturn(
  { ticker, date, amount, quantity }: DividendEntry,
  openByTicker: Map<string, OpenBuy[]>,
): void {
  const entitledBuys = (openByTicker.get(ticker) ?? []).filter(({ buy }) => buy.date < date);
  const heldShares = sumDecimals(entitledBuys.map((openBuy) => openBuy.quantity));
  const shareCount = heldShares.gt(quantity) ? heldShares : Big(quantity);
  for (const openBuy of entitledBuys)
    openBuy.cost = openBuy.cost.minus(Big(amount).times(openBuy.quantity).div(shareCount).round(2));
}

/** Matches sells to buys, first in, first out. */
export function listClosedTrades(entries: readonly Entry[]): ClosedTrade[] {
  const openByTicker = new Map<string, OpenBuy[]>();
  return entries.flatMap((entry) => {
    if (entry.kind === "IMPORT") reconcileOpenBuys(entry.lots, openByTicker);
    if (entry.kind === "RENAME") moveOpenBuys(entry, openByTicker);
    if (entry.kind === "DIVIDEND" && entry.exitAdjustment !== undefined) applyCapitalReturn(entry, openByTicker);
    if (entry.kind !== "SPLIT" && entry.kind !== "BUY" && entry.kind !== "SELL") return [];
    const openBuys = openByTicker.get(entry.ticker) ?? [];
    openByTicker.set(entry.ticker, openBuys);
    if (entry.kind === "SPLIT") {
      for (const lot of openBuys) if (lot.buy.date < entry.date) lot.quantity = splitShares(lot.quantity, entry.ratio);
      return [];
    }
    if (entry.kind === "SELL") return matchSellToBuys(entry, openBuys);
    if (Big(entry.quantity).gt(0)) openBuys.push(toOpenBuy(entry));
    return [];
  });
}
