// The `Exchange` implementation for paper trading.
import Big from "big.js";
import { listPlacedOrders, type KalshiOrderRow } from "../../db/prediction/orders.ts";
import { HOUR_MS } from "../../domain/core/dates.ts";
import { minDecimal, sumDecimals } from "../../domain/core/money.ts";
import { EMPTY_FILL_TOTALS, type Exchange, type FillTotals, type Intent } from "../../domain/prediction/execution.ts";
import { computeFee, type Role } from "../../domain/prediction/fees.ts";
import {
  sumFillCost,
  sumContracts,
  listOffers,
  toSidePrice,
  matchOrderBook,
  type FeeRule,
  type Level,
} from "../../domain/prediction/market.ts";
import type { KalshiSource } from "../../domain/prediction/source.ts";
import { fetchListing } from "./listings.ts";
import type { PredictionDependencies } from "./dependencies.ts";

function summarizeFills(fills: readonly Level[], role: Role, fees: FeeRule): FillTotals {
  return {
    count: sumContracts(fills).toFixed(),
    costUsd: sumFillCost(fills).toFixed(),
    feeUsd: computeFee(fills, role, fees),
  };
}

/**
 * A paper order does not change the real order book, so its contracts are subtracted from the depth for this period.
 */
const DEPTH_RECOVERY_MS = HOUR_MS;

function removeBestOffers(offers: readonly Level[], count: Big): Level[] {
  const removed = matchOrderBook(offers, count);
  return offers
    .map((offer, index) => ({
      ...offer,
      count: Big(offer.count)
        .minus(removed[index]?.count ?? 0)
        .toFixed(),
    }))
    .filter((offer) => Big(offer.count).gt(0));
}

/**
 * Simulates fills against the live order book and real trades. All state is in the order rows, and an order's id is its
 * placement timestamp.
 */
export function createPaperExchange(
  source: KalshiSource,
  { db, now, kalshi }: Pick<PredictionDependencies, "db" | "now" | "kalshi">,
): Exchange {
  async function listOtherOrders(intent: Intent, placedAt: Date): Promise<KalshiOrderRow[]> {
    const orders = await listPlacedOrders(db, kalshi.venue, intent, new Date(placedAt.getTime() - DEPTH_RECOVERY_MS));
    return orders.filter((order) => order.intent.clientId !== intent.clientId);
  }

  return {
    async placeOrder(intent) {
      const { market, side, price, count, restUntil } = intent;
      const [{ book: orderBook, fees }, otherOrders] = await Promise.all([
        fetchListing(source, market),
        listOtherOrders(intent, now()),
      ]);
      const usedCount = sumDecimals(
        otherOrders.flatMap((order) => (order.intent.restUntil === null ? order.filled.count : [])),
      );
      const fills = matchOrderBook(removeBestOffers(listOffers(orderBook, side), usedCount), count, price);
      const id = now().toISOString();
      if (restUntil === null) return { id, filled: summarizeFills(fills, "taker", fees) };
      return fills.length > 0 ? { refused: "It would have crossed the book, and a maker only posts." } : { id };
    },
    findOrderId: () => Promise.resolve(undefined),

    /**
     * Counts only trades priced below the order's `price`, because a trade at that price may have filled an older
     * order.
     */
    async readOrder(intent, id) {
      const { market, side, price, count, restUntil } = intent;
      const since = new Date(id);
      const until = new Date(restUntil ?? id);
      const readAt = now();
      const trades = (await source.fetchTrades(market, { since })).filter(
        ({ at, yesPrice, block }) =>
          !block && new Date(at) > since && new Date(at) <= until && Big(toSidePrice(side, yesPrice)).lt(price),
      );
      // Paper makers that were already resting have queue priority over this one.
      const priorOrders = (await listOtherOrders(intent, since))
        .filter((order) => order.state !== "done" || Big(order.filled.count).gt(0))
        .filter((order) => (order.exchangeId ?? "") < id && (order.intent.restUntil ?? "") > id);
      const available = sumDecimals(trades.map((trade) => trade.count)).minus(
        sumDecimals(priorOrders.map((order) => order.intent.count)),
      );
      const filledCount = minDecimal(count, available.gt(0) ? available : 0);
      const filled = filledCount.eq(0)
        ? EMPTY_FILL_TOTALS
        : summarizeFills([{ price, count: filledCount.toFixed() }], "maker", (await fetchListing(source, market)).fees);
      return { resting: filledCount.lt(count) && readAt < until, filled };
    },
    cancelOrder: () => Promise.resolve(),
  };
}
