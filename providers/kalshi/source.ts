// The `KalshiSource` implementation for Kalshi's API.
import Big from "big.js";
import { z } from "zod";
import { HOUR_MS } from "../../domain/core/dates.ts";
import { toCash, decimalSchema } from "../../domain/core/money.ts";
import type { FeeRule } from "../../domain/prediction/market.ts";
import type { KalshiSource } from "../../domain/prediction/source.ts";
import { fetchAllPages, fetchResource, iteratePages, type Connection } from "./client.ts";
import {
  bookSchema,
  countSchema,
  eventSchema,
  orderSchema,
  seriesFeesSchema,
  parseMarkets,
  tradeSchema,
} from "./wire.ts";

/** Keeps the request URL within length limits. */
const TICKERS_PER_REQUEST = 50;
const PAGE_SIZES = { events: 200, others: 1_000, portfolio: 200 };

const rawMarketSchema = z.looseObject({ ticker: z.string() });
const positionSchema = z.object({
  ticker: z.string(),
  position_fp: countSchema,
  market_exposure_dollars: decimalSchema,
});

/** Kalshi writes dollars as a string and cents as a number. */
const dollarsSchema = z.union([decimalSchema, z.number().transform((cents) => Big(cents).div(100).toFixed())]);
const balanceSchema = z.object({
  balance: dollarsSchema,
  balance_breakdown: z.array(z.object({ exchange_index: z.int(), balance: dollarsSchema })).nullish(),
});

async function fetchBalance(connection: Connection): Promise<z.infer<typeof balanceSchema>> {
  await connection.waitForBalanceLimit?.();
  return fetchResource(connection, "/portfolio/balance", {}, balanceSchema);
}

async function fetchShardBalances(connection: Connection): Promise<Map<number, string> | undefined> {
  const shards = (await fetchBalance(connection)).balance_breakdown;
  return shards?.length ? new Map(shards.map((shard) => [shard.exchange_index, shard.balance])) : undefined;
}

async function readAccount(connection: Connection): ReturnType<NonNullable<KalshiSource["fetchAccount"]>> {
  const limit = PAGE_SIZES.portfolio;
  const [{ balance }, positions, orders] = await Promise.all([
    fetchBalance(connection),
    fetchAllPages(
      connection,
      "/portfolio/positions",
      { count_filter: "position", limit },
      "market_positions",
      positionSchema,
    ),
    fetchAllPages(connection, "/portfolio/orders", { status: "resting", limit }, "orders", orderSchema),
  ]);
  return {
    balanceUsd: toCash(Big(balance)),
    held: positions
      .filter(({ position_fp: netPosition }) => Number(netPosition) !== 0)
      .map(({ ticker, position_fp: netPosition, market_exposure_dollars: costUsd }) => ({
        market: ticker,
        side: Number(netPosition) > 0 ? "yes" : "no",
        contracts: Big(netPosition).abs().toFixed(),
        costUsd,
      })),
    resting: orders.map(({ market, side, price, remaining, clientId }) => ({
      market,
      side,
      clientId,
      contracts: remaining,
      costUsd: Big(price).times(remaining).toFixed(),
    })),
  };
}

/** `withAccount` is true if orders are sent to this exchange, so that its balance and positions apply. */
export function connectKalshi(connection: Connection, withAccount: boolean): KalshiSource {
  const feeCache = new Map<string, { rule: FeeRule; expiresAt: number }>();

  async function fetchByTickers<Item extends { ticker: string }>(
    path: string,
    name: "events" | "markets",
    schema: z.ZodType<Item>,
    tickers: readonly string[],
  ): Promise<Item[]> {
    const requested = [...new Set(tickers)];
    const results: Item[] = [];
    for (let start = 0; start < requested.length; start += TICKERS_PER_REQUEST) {
      const batch = requested.slice(start, start + TICKERS_PER_REQUEST);
      const items = await fetchAllPages(
        connection,
        path,
        { tickers: batch.join(), limit: PAGE_SIZES.events },
        name,
        schema,
      );
      results.push(...items.filter(({ ticker }) => batch.includes(ticker)));
    }
    return results;
  }

  return {
    streamOpenEvents: ({ series, tickers } = {}) =>
      iteratePages(
        connection,
        "/events",
        {
          status: "open",
          with_nested_markets: true,
          limit: PAGE_SIZES.events,
          series_ticker: series,
          tickers: tickers?.join(),
        },
        "events",
        eventSchema,
      ),
    fetchEvents: (tickers) => fetchByTickers("/events", "events", eventSchema, tickers),

    async fetchMarkets(tickers) {
      const live = await fetchByTickers("/markets", "markets", rawMarketSchema, tickers);
      const liveTickers = new Set(live.map(({ ticker }) => ticker));
      // Markets move to the archive about three months after they settle.
      const missingTickers = tickers.filter((ticker) => !liveTickers.has(ticker));
      return parseMarkets([
        ...live,
        ...(await fetchByTickers("/historical/markets", "markets", rawMarketSchema, missingTickers)),
      ]);
    },

    async fetchSeriesFees(series) {
      const cached = feeCache.get(series);
      if (cached && cached.expiresAt > Date.now()) return cached.rule;
      const rule = await fetchResource(connection, `/series/${encodeURIComponent(series)}`, {}, seriesFeesSchema);
      feeCache.set(series, { rule, expiresAt: Date.now() + HOUR_MS });
      return rule;
    },

    fetchOrderBook: (ticker) =>
      fetchResource(connection, `/markets/${encodeURIComponent(ticker)}/orderbook`, {}, bookSchema),

    async fetchTrades(ticker, range) {
      if ("limit" in range)
        return (
          await fetchResource(
            connection,
            "/markets/trades",
            { ticker, ...range },
            z.object({ trades: z.array(tradeSchema) }),
          )
        ).trades;
      const query = { ticker, limit: PAGE_SIZES.others, min_ts: Math.floor(range.since.getTime() / 1_000) - 1 };
      return fetchAllPages(connection, "/markets/trades", query, "trades", tradeSchema);
    },

    fetchShardBalances: withAccount ? () => fetchShardBalances(connection) : undefined,
    fetchAccount: withAccount ? () => readAccount(connection) : undefined,
  };
}
