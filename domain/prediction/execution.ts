// Computes the next order and the final status of an order group. Orders are sent one at a time, each sized by the
// earlier fills.
import Big from "big.js";
import { toCash, minDecimal } from "../core/money.ts";
import type { OrderView } from "../review/receipt.ts";
import { toContractPrice, type Side } from "./market.ts";
import { toAcquiredSidePrice } from "./pricing.ts";
import type { KalshiStatus, Leg, LegRequest } from "./proposal.ts";

/**
 * An order, stored before it is sent. It is immutable until the exchange accepts it, so a retry sends an identical
 * order.
 */
export interface Intent {
  clientId: string;
  market: string;
  /** `side` is the acquired side, and `price` is its limit price. */
  side: Side;
  price: string;
  count: string;
  /** The expiry time of a maker order. Null for a taker order, which is immediate-or-cancel. */
  restUntil: string | null;
  /** The deadline for sending the order. Null for a hedge, which has no deadline. */
  sendBy: string | null;
  reduceOnly: boolean;
  createdAt: string;
}

export interface FillTotals {
  count: string;
  /** The cost of the acquired side, excluding fees. */
  costUsd: string;
  feeUsd: string;
}

export const EMPTY_FILL_TOTALS: FillTotals = { count: "0", costUsd: "0", feeUsd: "0" };

/**
 * `unknown`: the request got no response, so the order may or may not exist. `unlisted`: the exchange rejected a retry
 * as a duplicate `clientId`, but has not returned the order's id.
 */
export type OrderState = "intended" | "unknown" | "unlisted" | "open" | "done";

export interface GroupOrder {
  leg: number;
  intent: Intent;
  state: OrderState;
  filled: FillTotals;
  note: string | null;
}

/** The order API of a trading environment. Only the execution worker has an instance. */
export interface Exchange {
  /**
   * A `refused` result means that this call created no order, possibly because an earlier call did. If the call throws,
   * an order may have been created.
   */
  placeOrder(
    intent: Intent,
  ): Promise<{ id: string; filled?: FillTotals } | { refused: string; maybeRepeated?: boolean }>;
  findOrderId(intent: Intent): Promise<string | undefined>;
  readOrder(intent: Intent, id: string): Promise<{ resting: boolean; filled: FillTotals }>;
  cancelOrder(intent: Intent, id: string): Promise<void>;
}

/**
 * Returns the leg indexes in execution order: the maker, then the takers by ascending depth per contract, so that a
 * partial fill is detected before the liquid legs are bought.
 */
function getLegSequence(legs: readonly Leg[]): number[] {
  const rankLeg = ({ role, depth, quantity }: Leg): number =>
    role === "maker" ? -1 : Number(depth) / Number(quantity);
  return [...legs.keys()].sort((a, b) => rankLeg(legs[a] as Leg) - rankLeg(legs[b] as Leg));
}

/** Returns the number of contracts of `leg` that `orders` hedge, which is set by their lowest fill ratio. */
function computeHedgedCount(leg: Leg, legs: readonly Leg[], orders: readonly GroupOrder[]): Big {
  const hedgedCounts = orders.map((order) =>
    Big(order.filled.count)
      .times(leg.quantity)
      .div(legs[order.leg]?.quantity ?? 1),
  );
  return hedgedCounts.reduce(minDecimal, Big(leg.quantity)).round(2, Big.roundDown);
}

/**
 * Returns the next order to send, or undefined if the group is finished. Every order in `orders` must be in the state
 * `done`.
 */
export function findNextOrder(
  legs: readonly Leg[],
  orders: readonly GroupOrder[],
): { leg: number; count: string } | undefined {
  const legIndex = getLegSequence(legs).find((index) => !orders.some((order) => order.leg === index));
  const count = legIndex === undefined ? Big(0) : computeHedgedCount(legs[legIndex] as Leg, legs, orders);
  return legIndex === undefined || count.eq(0) ? undefined : { leg: legIndex, count: count.toFixed() };
}

/** Returns an unwind's next order. Its legs do not hedge each other, so each is sent at its full quantity. */
export function findNextUnwindOrder(
  legs: readonly Leg[],
  orders: readonly GroupOrder[],
): ReturnType<typeof findNextOrder> {
  return legs.map(({ quantity: count }, legIndex) => ({ leg: legIndex, count }))[orders.length];
}

/** Returns the trades that close the unhedged contracts of `orders`. */
export function buildUnwindLegs(legs: readonly Leg[], orders: readonly GroupOrder[]): LegRequest[] {
  // A fully filled order counts as a complete hedge, although its size was rounded down.
  const underfilledOrders = orders.filter(({ intent, filled }) => Big(filled.count).lt(intent.count));
  return orders.flatMap(({ leg: index, filled }): LegRequest[] => {
    const { market, side, action } = legs[index] as Leg;
    const excess = Big(filled.count).minus(
      orders.length < legs.length ? 0 : computeHedgedCount(legs[index] as Leg, legs, underfilledOrders),
    );
    return excess.gt(0)
      ? [{ market, side, action: action === "buy" ? "sell" : "buy", quantity: excess.toFixed() }]
      : [];
  });
}

/** `unhedgedLegs` lists the contracts that have no hedge after `orders`. */
export function getFinalStatus(
  legs: readonly Leg[],
  orders: readonly GroupOrder[],
  unhedgedLegs: readonly LegRequest[],
): KalshiStatus {
  if (orders.every(({ filled }) => Big(filled.count).eq(0))) return "unfilled";
  if (unhedgedLegs.length > 0) return "half-done";
  return legs.every((leg) => computeHedgedCount(leg, legs, orders).eq(leg.quantity)) ? "filled" : "partial";
}

function describeOrderProgress(
  order: GroupOrder | undefined,
  isExecuting: boolean,
  hasStarted: boolean,
): Pick<OrderView, "status" | "note"> {
  if (!order) {
    if (!isExecuting) return { status: "unfilled", note: "It was not sent." };
    return hasStarted ? { status: "waiting", note: "It follows the leg before it." } : { status: "queued", note: null };
  }
  const { state, intent, filled, note } = order;
  if (state === "done") {
    const shortfallNote = Big(filled.count).lt(intent.count) ? `${intent.count} were asked for.` : null;
    return { status: Big(filled.count).gt(0) ? "filled" : "unfilled", note: note ?? shortfallNote };
  }
  if (state === "open")
    return { status: "waiting", note: note ?? (intent.restUntil && `It is resting, and ${filled.count} have filled.`) };
  return note === null ? { status: "queued", note } : { status: "waiting", note };
}

/** Converts a group's orders to `OrderView`, so that Kalshi and stock receipts have the same format. */
export function buildOrderViews(
  legs: readonly Leg[],
  orders: readonly GroupOrder[],
  isExecuting: boolean,
): OrderView[] {
  return legs.map((leg, index) => {
    const order = orders.find((candidate) => candidate.leg === index);
    const filled = order && Big(order.filled.count).gt(0) ? order.filled : undefined;
    return {
      line: index + 1,
      ticker: `${leg.market} ${leg.side.toUpperCase()}`,
      action: leg.action === "buy" ? "BUY" : "SELL",
      approvedQuantity: leg.quantity,
      approvedPrice: leg.price,
      quantity: filled?.count ?? leg.quantity,
      price: filled ? toAcquiredSidePrice(leg, toContractPrice(Big(filled.costUsd).div(filled.count))) : null,
      fee: filled ? toCash(filled.feeUsd) : null,
      ...describeOrderProgress(order, isExecuting, orders.length > 0),
    } as OrderView;
  });
}
