// Computes Kalshi positions by replaying fills and excluding settled markets. Positions are not stored.
import Big from "big.js";
import { z } from "zod";
import { toCash, decimalSchema, minDecimal, sumDecimals } from "../core/money.ts";
import type { FillTotals, GroupOrder } from "./execution.ts";
import { toSidePrice, holdingSchema, type Side, type Holding } from "./market.ts";
import { VENUES } from "./proposal.ts";

export const outageSchema = z.string().nullish().meta({
  description: "Why Kalshi could not be read. If set, the figures come from stored orders and settlements only",
});

export const accountSchema = z
  .object({
    venue: z.enum(VENUES),
    balanceUsd: decimalSchema
      .nullable()
      .meta({ description: "At the exchange. Paper trading has limits, and no balance" }),
    atRiskUsd: decimalSchema,
    limitUsd: decimalSchema,
    realizedUsd: decimalSchema.meta({
      description: "From sales and settlements of this service's own orders, after all their fees",
    }),
    positions: z.array(
      holdingSchema.extend({ title: z.string(), bid: decimalSchema.nullable(), valueUsd: decimalSchema.nullable() }),
    ),
    unreconciled: z.array(z.string()),
    outage: outageSchema,
  })
  .meta({ id: "KalshiAccount" });
export type KalshiAccount = z.infer<typeof accountSchema>;

export interface Purchase {
  market: string;
  side: Side;
  filled: FillTotals;
}

export function listPurchases(orders: readonly GroupOrder[]): Purchase[] {
  return orders
    .filter(({ filled }) => Number(filled.count) > 0)
    .map(({ intent: { market, side }, filled }) => ({ market, side, filled }));
}

/**
 * Computes one market's holding and realized profit. A YES and a NO contract offset each other and pay $1 immediately.
 */
function replayPurchases(market: string, purchases: readonly Purchase[]): { holding: Holding; realized: Big } {
  let side = "yes" as Side;
  let contracts = Big(0);
  let cost = Big(0);
  let realized = Big(0);
  for (const { side: boughtSide, filled } of purchases) {
    const closedCount = boughtSide === side ? Big(0) : minDecimal(contracts, filled.count);
    const [costBasis, closingCost] = closedCount.eq(0)
      ? [Big(0), Big(0)]
      : [cost.times(closedCount).div(contracts), Big(filled.costUsd).times(closedCount).div(filled.count)];
    const openedCount = Big(filled.count).minus(closedCount);
    realized = realized.plus(closedCount).minus(costBasis).minus(closingCost).minus(filled.feeUsd);
    contracts = contracts.minus(closedCount).plus(openedCount);
    cost = cost.minus(costBasis).plus(filled.costUsd).minus(closingCost);
    if (openedCount.gt(0)) side = boughtSide;
  }
  return { holding: { market, side, contracts: contracts.toFixed(), costUsd: cost.round(6).toFixed() }, realized };
}

export function computePayout(side: Side, count: string, settlementValue: string): Big {
  return Big(toSidePrice(side, settlementValue)).times(count);
}

/**
 * `purchases` must be sorted oldest first. `settlementValues` maps a market ticker to the payout of one YES contract.
 */
export function computePositions(
  purchases: readonly Purchase[],
  settlementValues: ReadonlyMap<string, string>,
): { held: Holding[]; realizedUsd: string } {
  const markets = [...Map.groupBy(purchases, ({ market }) => market)].map(([market, marketPurchases]) =>
    replayPurchases(market, marketPurchases),
  );
  const results = markets.map(({ holding: { market, side, contracts, costUsd }, realized }) => {
    const value = settlementValues.get(market);
    return value === undefined ? realized : realized.plus(computePayout(side, contracts, value)).minus(costUsd);
  });
  const held = markets
    .map(({ holding }) => holding)
    .filter(({ market, contracts }) => !settlementValues.has(market) && Big(contracts).gt(0));
  return { held, realizedUsd: toCash(sumDecimals(results)) };
}

/** Describes each market where `exchangeHoldings` differs from `localHoldings`, for example after a manual trade. */
export function listPositionDifferences(
  localHoldings: readonly Holding[],
  exchangeHoldings: readonly Holding[],
): string[] {
  const formatHoldings = (holdings: readonly Holding[], market: string): string =>
    holdings
      .filter((holding) => holding.market === market)
      .map(({ contracts, side }) => `${contracts} ${side.toUpperCase()}`)[0] ?? "none";
  return [...new Set([...localHoldings, ...exchangeHoldings].map(({ market }) => market))]
    .filter((market) => formatHoldings(localHoldings, market) !== formatHoldings(exchangeHoldings, market))
    .map(
      (market) =>
        `${market}: the exchange holds ${formatHoldings(exchangeHoldings, market)}, and approved orders come to ${formatHoldings(localHoldings, market)}.`,
    );
}
