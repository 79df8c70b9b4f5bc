// Decides when approved orders fill, and executes them against an account. The owner's account and the shadow account
// both fill through `executeOrders`.
import Big from "big.js";
import type { IsoDate } from "../core/dates.ts";
import { formatMoney, sumDecimals, type Price } from "../core/money.ts";
import { getUpcomingSession, type Session } from "../market/calendar.ts";
import { convertPrice, type CurrencyConversion } from "../market/currency.ts";
import { NYSE } from "../market/exchange-calendars.ts";
import type { MarketTime } from "../market/market.ts";
import {
  computeAffordableShares,
  computeAmount,
  applyEntry,
  computeCashChange,
  computeCashEffect,
  computeFee,
  sumShares,
  type AccountBalance,
  type Trade,
} from "./ledger.ts";
import { formatThesis, type OrderRequest, type TradingRules } from "./proposal.ts";
import { sortSellsFirst, evaluateRules } from "./rules.ts";

/** An approved line. */
export interface Order extends OrderRequest, CurrencyConversion {
  rules: TradingRules;
  /** The price at which the cash check passed. */
  checkedPrice: Price;
  /** The price that the reviewer saw. A buy's slippage limit is relative to it. */
  approvedPrice: Price;
  pricedOn: IsoDate;
}

/** Whether to fill an order at a price, keep it waiting, or cancel it. */
export type FillDecision =
  | (CurrencyConversion & { price: Price; date: IsoDate; atOpen?: boolean })
  | { waitReason: string }
  | { cancelReason: string };

export type Settlement =
  | { status: "filled"; trade: Trade; note: string | null }
  | { status: "waiting" | "unfilled"; trade?: never; note: string };

/** Returns the session at whose open an order fills, or undefined if it fills at a fresh quote now. */
export function findFillSession(
  approvedAt: Date,
  { now, fillPolicy }: Pick<MarketTime, "now" | "fillPolicy">,
  calendar = NYSE,
): Session | undefined {
  if (fillPolicy.tradesAtClose) return undefined;
  const session = getUpcomingSession(approvedAt, calendar);
  if (approvedAt < session.opensAt) return session;
  return now < session.closesAt ? undefined : getUpcomingSession(session.closesAt, calendar);
}

/** `priceDrift` is the net cash effect of price changes on the proposal's earlier fills. */
function executeOrder(order: Order, fillDecision: FillDecision, balance: AccountBalance, priceDrift: Big): Settlement {
  if ("waitReason" in fillDecision) return { status: "waiting", note: fillDecision.waitReason };
  if ("cancelReason" in fillDecision) return { status: "unfilled", note: fillDecision.cancelReason };
  const { action, ticker, name, stopLossPrice, takeProfitPrice, rules } = order;
  if (balance.lots.some((lot) => lot.ticker === ticker && lot.levelOn > fillDecision.date)) {
    return { status: "unfilled", note: `Its price is from ${fillDecision.date}, before the holding's last change.` };
  }
  const unitPrice = convertPrice(fillDecision.price, fillDecision);
  let { quantity } = order;
  let note = null;
  const available = { cash: Big(balance.cash), shares: (heldTicker: string) => sumShares(balance.lots, heldTicker) };
  const [violation] = evaluateRules(rules, available, [
    { ...order, price: fillDecision.price, rate: fillDecision.rate },
  ]);
  if (violation?.code === "insufficient-cash") {
    // A buy is reduced only if price changes caused the shortfall. If another approval used the cash, it is not filled.
    const isShortfallFromPriceDrift = computeCheckedCashEffect(order).plus(balance.cash).minus(priceDrift).gte(0);
    quantity = computeAffordableShares(isShortfallFromPriceDrift ? balance.cash : 0, unitPrice, rules);
    if (Big(quantity).eq(0))
      return { status: "unfilled", note: `Not enough cash: ${formatMoney(balance.cash, rules.currency)} is left.` };
    note = `Shrunk from ${order.quantity} to fit the cash, after prices moved.`;
  } else if (violation) return { status: "unfilled", note: violation.message };
  const fee = computeFee(computeAmount(quantity, unitPrice), rules.feeRate);
  const exitPrices = { stopLossPrice, takeProfitPrice };
  return {
    status: "filled",
    note,
    trade: {
      kind: action,
      ...fillDecision,
      ticker,
      name,
      quantity,
      fee,
      ...exitPrices,
      reasoning: formatThesis(order),
    },
  };
}

function computeCheckedCashEffect({ action, checkedPrice, rate, rules, quantity }: Order): Big {
  return computeCashEffect(action, quantity, convertPrice(checkedPrice, { rate }), rules.feeRate);
}

function computePriceDrift({ order, trade }: { order: Order; trade: Trade }): Big {
  return Big(computeCashChange(trade)).minus(computeCheckedCashEffect(order));
}

/**
 * Executes one proposal's `openOrders` against `initialBalance`, sells before buys. With `hasOtherWaitingSells`, a buy
 * that lacks cash waits for the proceeds of an earlier approval's sells.
 */
export function executeOrders(
  initialBalance: AccountBalance,
  openOrders: readonly Order[],
  getFillDecision: (order: Order) => FillDecision,
  earlierFills: readonly { order: Order; trade: Trade }[],
  hasOtherWaitingSells = false,
): [Order, Settlement][] {
  let balance = initialBalance;
  let priceDrift = sumDecimals(earlierFills.map(computePriceDrift));
  let hasWaitingSell = false;
  return sortSellsFirst(openOrders).map((order) => {
    const fillDecision = getFillDecision(order);
    const lacksCash =
      "price" in fillDecision &&
      computeCashEffect("BUY", order.quantity, convertPrice(fillDecision.price, fillDecision), order.rules.feeRate)
        .plus(balance.cash)
        .lt(0);
    const isDeferred =
      order.action === "BUY" && "price" in fillDecision && (hasWaitingSell || (hasOtherWaitingSells && lacksCash));
    const settlement = executeOrder(
      order,
      isDeferred ? { waitReason: "Waits for the sells to fill." } : fillDecision,
      balance,
      priceDrift,
    );
    hasWaitingSell ||= order.action === "SELL" && settlement.status === "waiting";
    if (settlement.trade) {
      balance = applyEntry(balance, settlement.trade);
      priceDrift = priceDrift.plus(computePriceDrift({ order, trade: settlement.trade }));
    }
    return [order, settlement];
  });
}
