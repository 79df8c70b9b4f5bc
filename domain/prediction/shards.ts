// Validates balances by exchange shard. Kalshi holds cash separately on each shard, and rejects an order that its shard
// cannot fund.
import Big from "big.js";
import { sumDecimals, formatUsd } from "../core/money.ts";
import type { Market } from "./market.ts";
import type { Leg } from "./proposal.ts";

/**
 * Returns a violation for each underfunded shard. Call it before the first order, because a rejected later leg would
 * leave the earlier legs unhedged.
 */
export function validateShardBalances(
  legs: readonly Leg[],
  listings: readonly { market: Market }[],
  balances: ReadonlyMap<number, string> | undefined,
): string[] {
  if (!balances) return [];
  const getShard = (leg: Leg): number => listings.find(({ market }) => market.ticker === leg.market)?.market.shard ?? 0;
  return [...Map.groupBy(legs, getShard)].flatMap(([shard, shardLegs]) => {
    const required = sumDecimals(shardLegs.filter(({ action }) => action === "buy").map(({ mostUsd }) => mostUsd));
    const available = balances.get(shard) ?? "0";
    if (Big(available).gte(required)) return [];
    const markets = shardLegs.map(({ market }) => market).join(", ");
    return `${markets} can cost ${formatUsd(required)} on exchange shard ${shard}, which holds ${formatUsd(available)}. Move cash at kalshi.com/account/exchange-indexes.`;
  });
}
