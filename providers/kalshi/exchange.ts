// The only code that sends an order to Kalshi.
import Big from "big.js";
import { z } from "zod";
import { DomainError } from "../../domain/core/errors.ts";
import { decimalSchema, sumDecimals } from "../../domain/core/money.ts";
import type { Exchange, Intent } from "../../domain/prediction/execution.ts";
import { toSidePrice } from "../../domain/prediction/market.ts";
import {
  extractErrorMessage,
  fetchAllPages,
  fetchResource,
  parseReply,
  sendRequest,
  type Connection,
} from "./client.ts";
import { countSchema, orderSchema } from "./wire.ts";

const ORDERS_PATH = "/portfolio/events/orders";
const PAGE_SIZE = 200;
/**
 * Seconds after `restUntil` at which the exchange expires a maker order, in case this service is down and cannot cancel
 * it.
 */
const EXPIRY_MARGIN_S = 5;
const CLOCK_SKEW_S = 3_600;
/** Kalshi returns 409 both for a duplicate client id and when it accepts no orders, as in `trading_is_paused`. */
const NOT_TRADING = /pause|halt|closed|inactive|not.active/i;

const fillSchema = z.object({
  order_id: z.string(),
  count_fp: countSchema,
  yes_price_dollars: decimalSchema,
  fee_cost: decimalSchema,
});
const toEpochSeconds = (instant: string): number => Math.ceil(Date.parse(instant) / 1_000);

/** Kalshi has one book, for YES: buying NO at q is an ask at 1 - q. */
function buildOrderBody({ clientId, market, side, price, count: contracts, restUntil, reduceOnly }: Intent): object {
  return {
    ticker: market,
    client_order_id: clientId,
    side: side === "yes" ? "bid" : "ask",
    price: Big(toSidePrice(side, price)).toFixed(4),
    count: Big(contracts).toFixed(2),
    self_trade_prevention_type: "taker_at_cross",
    ...(restUntil === null
      ? { time_in_force: "immediate_or_cancel", reduce_only: reduceOnly }
      : {
          time_in_force: "good_till_canceled",
          post_only: true,
          cancel_order_on_pause: true,
          expiration_time: toEpochSeconds(restUntil) + EXPIRY_MARGIN_S,
        }),
  };
}

export function connectExchange(connection: Connection): Exchange {
  return {
    async placeOrder(intent) {
      const reply = await sendRequest(connection, "POST", ORDERS_PATH, {}, buildOrderBody(intent));
      // After a 408, the order may have been placed.
      if (reply.status < 400 || reply.status === 408)
        return { id: parseReply(reply, z.object({ order_id: z.string() })).order_id };
      const errorMessage = extractErrorMessage(reply);
      return { refused: errorMessage, maybeRepeated: reply.status === 409 && !NOT_TRADING.test(errorMessage) };
    },

    async findOrderId({ market, clientId, createdAt }) {
      // The API cannot filter by client id.
      const orders = await fetchAllPages(
        connection,
        "/portfolio/orders",
        { ticker: market, min_ts: toEpochSeconds(createdAt) - CLOCK_SKEW_S, limit: PAGE_SIZE },
        "orders",
        orderSchema,
      );
      return orders.find((order) => order.clientId === clientId)?.id;
    },

    async readOrder({ side }, id) {
      const { order } = await fetchResource(
        connection,
        `/portfolio/orders/${encodeURIComponent(id)}`,
        {},
        z.object({ order: orderSchema }),
      );
      const allFills =
        Number(order.filled) > 0
          ? await fetchAllPages(connection, "/portfolio/fills", { order_id: id, limit: PAGE_SIZE }, "fills", fillSchema)
          : [];
      const fills = allFills.filter((fill) => fill.order_id === id);
      const filled = {
        count: sumDecimals(fills.map((fill) => fill.count_fp)).toFixed(),
        costUsd: sumDecimals(
          fills.map((fill) => Big(toSidePrice(side, fill.yes_price_dollars)).times(fill.count_fp)),
        ).toFixed(),
        feeUsd: sumDecimals(fills.map((fill) => fill.fee_cost)).toFixed(),
      };
      if (order.ended && !Big(filled.count).eq(order.filled))
        throw new DomainError("unavailable", "Kalshi does not list all of its fills yet.");
      return { resting: !order.ended, filled };
    },

    async cancelOrder({ market }, id) {
      // Without `market_ticker`, the request is routed to the first shard. A 404 means that the order has already
      // ended.
      const reply = await sendRequest(connection, "DELETE", `${ORDERS_PATH}/${encodeURIComponent(id)}`, {
        market_ticker: market,
      });
      if (reply.status >= 300 && reply.status !== 404) throw new DomainError("unavailable", extractErrorMessage(reply));
    },
  };
}
