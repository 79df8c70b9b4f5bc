// Computes which contracts of a partly executed group are still unhedged.
import Big from "big.js";
import { minDecimal, sumDecimals } from "../core/money.ts";
import { computePositions, listPurchases } from "./account.ts";
import { buildUnwindLegs, type GroupOrder } from "./execution.ts";
import { getOppositeSide } from "./market.ts";
import { getAcquiredSide, type Leg, type LegRequest } from "./proposal.ts";

interface Group {
  id: string;
  unwinds: string | null;
  legs: Leg[];
}

type Order = GroupOrder & { proposalId: string };

/** Returns, by market ticker, the number of contracts that the other legs do not hedge after `orders`. */
function computeImbalance(legs: readonly Leg[], orders: readonly Order[]): Map<string, Big> {
  const purchases = listPurchases(orders);
  const netPositions = legs.map((leg) => {
    const legPurchases = purchases.filter(({ market }) => market === leg.market);
    return {
      leg,
      net: sumDecimals(
        legPurchases.map(({ side, filled }) => Big(filled.count).times(side === getAcquiredSide(leg) ? 1 : -1)),
      ),
    };
  });
  const getHedgedShare = ({ quantity }: Leg): Big =>
    netPositions.map(({ leg, net }) => (net.gt(0) ? net.times(quantity).div(leg.quantity) : Big(0))).reduce(minDecimal);
  return new Map(
    netPositions.map(({ leg, net }) => [leg.market, net.minus(getHedgedShare(leg).round(2, Big.roundDown))]),
  );
}

/**
 * Returns the trades that close the contracts of `group` that remain unhedged after its unwinds and any later trades.
 * `orders` are all orders of the trading environment, oldest first.
 */
export function listUnhedgedLegs(group: Group, allGroups: readonly Group[], orders: readonly Order[]): LegRequest[] {
  const unwindTargetById = new Map(allGroups.map(({ id, unwinds }) => [id, unwinds]));
  const unwindPurchases = listPurchases(
    orders.filter(({ proposalId }) => unwindTargetById.get(proposalId) === group.id),
  );
  const groupOrders = orders.filter(({ proposalId }) => proposalId === group.id);
  // Exclude the unwinds of other groups, which close those groups' contracts.
  const ordersSinceGroup = orders
    .slice(orders.findIndex((order) => groupOrders.includes(order)))
    .filter(({ proposalId }) => (unwindTargetById.get(proposalId) ?? group.id) === group.id);
  const imbalance = computeImbalance(group.legs, ordersSinceGroup);
  return buildUnwindLegs(group.legs, groupOrders).flatMap((request): LegRequest[] => {
    const { market, side, action } = request;
    const sold = sumDecimals(
      unwindPurchases.filter((purchase) => purchase.market === market).map(({ filled }) => filled.count),
    );
    const unhedgedCount = minDecimal(Big(request.quantity).minus(sold), imbalance.get(market) ?? 0);
    const index = orders.findIndex((order) => groupOrders.includes(order) && order.intent.market === market);
    const { held: priorHoldings } = computePositions(listPurchases(orders.slice(0, index)), new Map());
    // If the purchase offset contracts of the opposite side, there is no position to sell, so buy those contracts back.
    const wasNetted =
      action === "sell" && priorHoldings.some((holding) => holding.market === market && holding.side !== side);
    const direction = wasNetted ? ({ action: "buy", side: getOppositeSide(side) } as const) : { action, side };
    return unhedgedCount.gt(0) ? [{ market, ...direction, quantity: unhedgedCount.toFixed() }] : [];
  });
}

/** Returns a violation for each leg whose quantity exceeds the count in `unhedgedLegs`. */
export function validateUnwindSize(legs: readonly Leg[], unhedgedLegs: readonly LegRequest[]): string[] {
  return legs.flatMap(({ market, quantity }) => {
    const unhedged = unhedgedLegs.find((request) => request.market === market)?.quantity ?? "0";
    return Big(quantity).gt(unhedged)
      ? [`${market}: after later trades, only ${unhedged} have no hedge. Reject this unwind.`]
      : [];
  });
}
