// Types and calculations for Kalshi markets and order books. Prices are in dollars from 0 to 1, and counts have up to
// two decimals.
import Big from "big.js";
import { z } from "zod";
import { decimalSchema, minDecimal, sumDecimals } from "../core/money.ts";

export const SIDES = ["yes", "no"] as const;
export type Side = (typeof SIDES)[number];

export const marketTickerSchema = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z0-9][\w.+%()&-]{0,119}$/, "must be a Kalshi ticker, such as KXHIGHNY-26JUL19-T80");

export interface PriceRange {
  start: string;
  end: string;
  step: string;
}

export interface Market {
  ticker: string;
  eventTicker: string;
  /** The outcome that YES represents within the event. */
  outcome: string;
  /** Deprecated by Kalshi, and often absent. */
  title: string | null;
  status: string;
  /** `yesBid` is null if there is no bid, and `yesAsk` if there is no ask. */
  yesBid: string | null;
  yesAsk: string | null;
  lastPrice: string | null;
  volume: string;
  volume24h: string;
  openInterest: string;
  closeTime: string;
  result: string | null;
  /** The payout of one YES contract. Null until the market is finalized. */
  settlementValue: string | null;
  strikeType: string | null;
  floorStrike: number | null;
  capStrike: number | null;
  /** The subject of the strike, such as a team or player, as JSON. */
  customStrike: string | null;
  rules: string;
  moreRules: string;
  /** The exchange shard on which it trades. */
  shard?: number | undefined;
  priceRanges: PriceRange[];
}

export interface FeeRule {
  type: string;
  multiplier: string;
}

/** A market that was skipped because Kalshi's response for it could not be parsed. */
export const skippedSchema = z.object({ market: z.string(), reason: z.string() });
export type Skipped = z.infer<typeof skippedSchema>;

export interface MarketEvent {
  ticker: string;
  seriesTicker: string;
  title: string;
  category: string | null;
  /** If true, at most one market resolves YES, and possibly none. */
  mutuallyExclusive: boolean;
  feeOverride: Partial<FeeRule>;
  markets: Market[];
  /** If this is not empty, `markets` is incomplete. */
  skipped?: Skipped[];
}

export interface Trade {
  yesPrice: string;
  count: string;
  at: string;
  /** True for a block trade, which is negotiated outside the order book. */
  block: boolean;
}

const levelSchema = z.object({ price: decimalSchema, count: decimalSchema });
export type Level = z.infer<typeof levelSchema>;

/** The bids of each side, sorted by descending price. */
export type OrderBook = Record<Side, Level[]>;

/** The market data that is needed to price an order. */
export interface Listing {
  market: Market;
  title: string;
  fees: FeeRule;
  book: OrderBook;
}

export const getOppositeSide = (side: Side): Side => (side === "yes" ? "no" : "yes");

/** Formats `value` as a contract price with two to four decimals. */
export function toContractPrice(value: Big.BigSource): string {
  const rounded = Big(value).round(4);
  return rounded.round(2).eq(rounded) ? rounded.toFixed(2) : rounded.toFixed();
}

/** Returns the opposite side's price, 1 - `price`. */
export function invertPrice(price: Big.BigSource): string {
  return toContractPrice(Big(1).minus(price));
}

export function toSidePrice(side: Side, yesPrice: string): string {
  return side === "yes" ? toContractPrice(yesPrice) : invertPrice(yesPrice);
}

export function formatMarketTitle(market: Market, event: Pick<MarketEvent, "title"> | undefined): string {
  return [event?.title ?? market.title, market.outcome].filter(Boolean).join(": ") || market.ticker;
}

/**
 * Returns the offers for `side`, cheapest first. `book` contains only bids, and a bid for one side is an offer of the
 * other.
 */
export function listOffers(book: OrderBook, side: Side): Level[] {
  return book[getOppositeSide(side)].map(({ price, count }) => ({ price: invertPrice(price), count }));
}

export function getBestQuotes(book: OrderBook): { yesBid: Level | null; yesAsk: Level | null } {
  return { yesBid: book.yes[0] ?? null, yesAsk: listOffers(book, "yes")[0] ?? null };
}

/** Returns the fills of a taker order for `count` contracts at prices up to `limit`. */
export function matchOrderBook(offers: readonly Level[], count: Big.BigSource, limit: Big.BigSource = 1): Level[] {
  let remaining = Big(count);
  return offers.flatMap(({ price, count: available }) => {
    const matched = Big(price).gt(limit) ? Big(0) : minDecimal(remaining, available);
    remaining = remaining.minus(matched);
    return matched.gt(0) ? [{ price, count: matched.toFixed() }] : [];
  });
}

export const sumContracts = (fills: readonly Level[]): Big => sumDecimals(fills.map(({ count }) => count));
export const sumFillCost = (fills: readonly Level[]): Big =>
  sumDecimals(fills.map(({ price, count }) => Big(price).times(count)));

/**
 * Returns the highest valid price for `side` that is at most `maxPrice`. `ranges` gives the tick sizes in YES prices.
 */
export function findValidPrice(side: Side, maxPrice: Big.BigSource, ranges: readonly PriceRange[]): string | undefined {
  const yesBound = side === "yes" ? Big(maxPrice) : Big(1).minus(maxPrice);
  const candidates = ranges.flatMap(({ start, end, step }) => {
    const steps = yesBound
      .minus(start)
      .div(step)
      .round(0, side === "yes" ? Big.roundDown : Big.roundUp);
    return [steps.times(step).plus(start), Big(start).plus(step), Big(end).minus(step), Big(start), Big(end)].filter(
      (yesPrice) => yesPrice.gte(start) && yesPrice.lte(end),
    );
  });
  return candidates
    .map((yesPrice) => toSidePrice(side, yesPrice.toFixed()))
    .filter((price) => Big(price).gt(0) && Big(price).lt(1) && Big(price).lte(maxPrice))
    .sort((a, b) => Big(b).cmp(a))[0];
}

export const holdingSchema = z.object({
  market: z.string(),
  side: z.enum(SIDES),
  contracts: decimalSchema,
  costUsd: decimalSchema,
});
export type Holding = z.infer<typeof holdingSchema>;
