// The interface for reading Kalshi's markets and account.
import type { Holding, OrderBook, FeeRule, Market, MarketEvent, Skipped, Trade } from "./market.ts";

export interface EventFilter {
  series?: string;
  tickers?: string[];
}

/** Read-only access to Kalshi. It cannot send orders. */
export interface KalshiSource {
  /** Yields pages of open events, including their markets. */
  streamOpenEvents(this: void, filter?: EventFilter): AsyncIterable<MarketEvent[]>;
  /** Returns events without their markets. This method and `markets` omit unknown tickers. */
  fetchEvents(this: void, tickers: readonly string[]): Promise<MarketEvent[]>;
  fetchMarkets(this: void, tickers: readonly string[]): Promise<{ markets: Market[]; skipped: Skipped[] }>;
  fetchSeriesFees(this: void, series: string): Promise<FeeRule>;
  fetchOrderBook(this: void, ticker: string): Promise<OrderBook>;
  /** Returns the trades after `range.since`, or the last `range.limit` trades, newest first. */
  fetchTrades(this: void, ticker: string, range: { since: Date } | { limit: number }): Promise<Trade[]>;
  /** The cash on each exchange shard, in dollars. Undefined if the exchange does not report it by shard. */
  fetchShardBalances?(this: void): Promise<Map<number, string> | undefined>;
  /** Undefined for paper trading. `resting` lists the contracts that open orders would acquire, and their cost. */
  fetchAccount?(
    this: void,
  ): Promise<{ balanceUsd: string; held: Holding[]; resting: (Holding & { clientId: string })[] }>;
}
