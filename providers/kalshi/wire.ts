// Schemas of Kalshi's responses. Only the `_dollars` and `_fp` strings are read, since the API has no integer fields as
// of March 2026.
import Big from "big.js";
import { z } from "zod";
import { decimalSchema } from "../../domain/core/money.ts";
import { toSingleLine, stripControlCharacters } from "../../domain/core/text.ts";
import {
  toContractPrice,
  invertPrice,
  type OrderBook,
  type FeeRule,
  type Level,
  type Market,
  type MarketEvent,
  type Skipped,
  type Trade,
} from "../../domain/prediction/market.ts";

const MAX_TITLE_CHARS = 300;

const singleLineSchema = z
  .string()
  .nullish()
  .transform((text) => toSingleLine(text ?? "", MAX_TITLE_CHARS));
const nonEmptyLineSchema = singleLineSchema.refine((text) => text !== "");
const multilineSchema = z
  .string()
  .nullish()
  .transform((text) => stripControlCharacters(text ?? ""));
export const countSchema = decimalSchema.transform((value) => Big(value).toFixed());
/** Kalshi reports a missing bid as 0, and a missing ask as 1 or 0. These become null. */
const quoteSchema = decimalSchema
  .nullish()
  .transform((price) => (Number(price) > 0 && Number(price) < 1 ? toContractPrice(price ?? 0) : null));
const CENT_STEPS = [{ start: "0", end: "1", step: "0.01" }];

export const marketSchema = z
  .object({
    ticker: nonEmptyLineSchema,
    event_ticker: nonEmptyLineSchema,
    title: singleLineSchema,
    yes_sub_title: singleLineSchema,
    status: nonEmptyLineSchema,
    yes_bid_dollars: quoteSchema,
    yes_ask_dollars: quoteSchema,
    last_price_dollars: quoteSchema,
    volume_fp: countSchema,
    volume_24h_fp: countSchema.default("0"),
    open_interest_fp: countSchema,
    close_time: z.iso.datetime({ offset: true }),
    result: singleLineSchema,
    settlement_value_dollars: decimalSchema.nullish(),
    strike_type: singleLineSchema,
    floor_strike: z.number().nullish(),
    cap_strike: z.number().nullish(),
    custom_strike: z.unknown().optional(),
    exchange_index: z.int().nullish(),
    rules_primary: multilineSchema,
    rules_secondary: multilineSchema,
    price_ranges: z
      .array(
        z.object({ start: decimalSchema, end: decimalSchema, step: decimalSchema.refine((step) => Number(step) > 0) }),
      )
      .nullish(),
  })
  .transform((wire): Market => {
    const payout = wire.settlement_value_dollars ?? { yes: "1", no: "0" }[wire.result];
    return {
      ...(typeof wire.exchange_index === "number" && { shard: wire.exchange_index }),
      ticker: wire.ticker,
      eventTicker: wire.event_ticker,
      outcome: wire.yes_sub_title,
      title: wire.title || null,
      status: wire.status,
      yesBid: wire.yes_bid_dollars,
      yesAsk: wire.yes_ask_dollars,
      lastPrice: wire.last_price_dollars,
      volume: wire.volume_fp,
      volume24h: wire.volume_24h_fp,
      openInterest: wire.open_interest_fp,
      closeTime: wire.close_time,
      result: wire.result || null,
      // A result can still be disputed until the status is `finalized`.
      settlementValue: wire.status === "finalized" && payout !== undefined ? Big(payout).toFixed() : null,
      strikeType: wire.strike_type || null,
      floorStrike: wire.floor_strike ?? null,
      capStrike: wire.cap_strike ?? null,
      customStrike: wire.custom_strike ? JSON.stringify(wire.custom_strike) : null,
      rules: wire.rules_primary,
      moreRules: wire.rules_secondary,
      priceRanges: wire.price_ranges?.length ? wire.price_ranges : CENT_STEPS,
    };
  });

const tickerOnlySchema = z.object({ ticker: singleLineSchema }).catch({ ticker: "" });

/** Parses each market separately, so that an invalid one is skipped without failing the others. */
export function parseMarkets(items: readonly unknown[]): { markets: Market[]; skipped: Skipped[] } {
  const markets: Market[] = [];
  const skipped: Skipped[] = [];
  for (const item of items) {
    const { data, error } = marketSchema.safeParse(item);
    if (data) markets.push(data);
    else
      skipped.push({
        market: tickerOnlySchema.parse(item).ticker || "one with no ticker",
        reason: `its ${error.issues[0]?.path.join(".") || "data"} is missing or odd`,
      });
  }
  return { markets, skipped };
}

export const eventSchema = z
  .object({
    event_ticker: nonEmptyLineSchema,
    series_ticker: singleLineSchema,
    title: singleLineSchema,
    category: singleLineSchema,
    mutually_exclusive: z.boolean(),
    fee_type_override: z.string().nullish(),
    fee_multiplier_override: z.number().nullish(),
    markets: z.array(z.unknown()).nullish(),
  })
  .transform((wire): MarketEvent => ({
    ticker: wire.event_ticker,
    seriesTicker: wire.series_ticker,
    title: wire.title,
    category: wire.category || null,
    mutuallyExclusive: wire.mutually_exclusive,
    feeOverride: {
      ...(wire.fee_type_override && { type: wire.fee_type_override }),
      ...(typeof wire.fee_multiplier_override === "number" && { multiplier: String(wire.fee_multiplier_override) }),
    },
    ...parseMarkets(wire.markets ?? []),
  }));

export const seriesFeesSchema = z
  .object({ series: z.object({ fee_type: z.string(), fee_multiplier: z.number() }) })
  .transform(({ series }): FeeRule => ({ type: series.fee_type, multiplier: String(series.fee_multiplier) }));

/** Kalshi's SDK and its guide disagree on the order of the levels, so they are sorted here. */
const bidsSchema = z
  .array(z.tuple([decimalSchema, z.union([countSchema, z.number().transform(String)])]))
  .nullish()
  .transform((levels): Level[] =>
    (levels ?? [])
      .map(([price, size]) => ({ price: toContractPrice(price), count: size }))
      .filter((level) => Number(level.count) > 0)
      .sort((a, b) => Number(b.price) - Number(a.price)),
  );
/** An empty side may be omitted, but an object with only unknown fields is not an empty order book. */
const sidesSchema = z
  .record(z.string(), z.unknown())
  .refine((sides) => Object.keys(sides).length === 0 || "yes_dollars" in sides || "no_dollars" in sides, "has no sides")
  .pipe(z.object({ yes_dollars: bidsSchema, no_dollars: bidsSchema }))
  .transform((sides): OrderBook => ({ yes: sides.yes_dollars, no: sides.no_dollars }));
export const bookSchema = z.object({ orderbook_fp: sidesSchema }).transform((wire) => wire.orderbook_fp);

export const tradeSchema = z
  .object({
    yes_price_dollars: decimalSchema,
    count_fp: countSchema,
    created_time: z.string(),
    is_block_trade: z.boolean().default(false),
  })
  .transform((wire): Trade => ({
    yesPrice: toContractPrice(wire.yes_price_dollars),
    count: wire.count_fp,
    at: wire.created_time,
    block: wire.is_block_trade,
  }));

export const orderSchema = z
  .object({
    order_id: z.string(),
    client_order_id: z.string().nullish(),
    ticker: nonEmptyLineSchema,
    status: z.string(),
    book_side: z.enum(["bid", "ask"]),
    yes_price_dollars: decimalSchema,
    fill_count_fp: countSchema,
    remaining_count_fp: countSchema,
  })
  .transform((wire) => ({
    id: wire.order_id,
    clientId: wire.client_order_id ?? "",
    market: wire.ticker,
    ended: wire.status === "canceled" || wire.status === "executed",
    side: wire.book_side === "bid" ? ("yes" as const) : ("no" as const),
    price: wire.book_side === "bid" ? wire.yes_price_dollars : invertPrice(wire.yes_price_dollars),
    filled: wire.fill_count_fp,
    remaining: wire.remaining_count_fp,
  }));
