// Finds arbitrage: sets of contracts whose minimum payout exceeds their cost. Buying YES on every market of an
// exclusive event does not qualify, because all may resolve NO and the listing may be incomplete.
import Big from "big.js";
import { z } from "zod";
import { toCash, decimalSchema, sumDecimals } from "../core/money.ts";
import { computeFee } from "./fees.ts";
import {
  toContractPrice,
  sumFillCost,
  sumContracts,
  listOffers,
  SIDES,
  skippedSchema,
  matchOrderBook,
  type OrderBook,
  type FeeRule,
  type Market,
  type MarketEvent,
  type Side,
} from "./market.ts";
import { MAX_LEGS } from "./proposal.ts";

const findingSchema = z.object({
  kind: z.enum(["exclusive", "ladder"]),
  event: z.string(),
  title: z.string(),
  why: z.string(),
  legs: z.array(z.object({ market: z.string(), side: z.enum(SIDES), price: decimalSchema })),
  contracts: z.number().meta({ description: "Of each leg: the number that earns most" }),
  costUsd: decimalSchema.meta({ description: "As a taker, through the depth, with fees" }),
  profitUsd: decimalSchema.meta({ description: "At the least" }),
  closeTime: z.string(),
});
export type Finding = z.infer<typeof findingSchema>;

export const scanSchema = z
  .object({
    events: z.number(),
    markets: z.number(),
    unchecked: z
      .array(z.string())
      .meta({ description: "Events that look mispriced, but whose books or fees were not checked" }),
    skipped: z
      .array(skippedSchema)
      .meta({ description: "Markets that could not be read. Their events were scanned in part" }),
    findings: z.array(findingSchema),
  })
  .meta({ id: "Scan" });
export type Scan = z.infer<typeof scanSchema>;

/** A set of legs of which at most one can lose. */
export interface ArbitrageCandidate {
  kind: Finding["kind"];
  event: MarketEvent;
  legs: { market: Market; side: Side }[];
  /** The profit on one contract per leg, at the listed prices and before fees. */
  edge: number;
}

function findExclusiveCandidates(event: MarketEvent, openMarkets: readonly Market[]): ArbitrageCandidate[] {
  const highestBidMarkets = openMarkets
    .filter(({ yesBid }) => yesBid !== null)
    .sort((a, b) => Number(b.yesBid) - Number(a.yesBid))
    .slice(0, MAX_LEGS);
  const edge = sumDecimals(highestBidMarkets.map(({ yesBid }) => yesBid ?? 0))
    .minus(1)
    .toNumber();
  return event.mutuallyExclusive && edge > 0
    ? [{ kind: "exclusive", event, edge, legs: highestBidMarkets.map((market) => ({ market, side: "no" })) }]
    : [];
}

/** Returns a rank that increases as YES becomes less likely, or undefined if the market has no one-sided strike. */
function getStrikeRank({ strikeType, floorStrike, capStrike }: Market): number | undefined {
  if (strikeType?.startsWith("greater")) return floorStrike ?? undefined;
  return strikeType?.startsWith("less") && capStrike !== null ? -capStrike : undefined;
}

/**
 * Returns a key shared by markets that differ only in their strike. An event can have one such ladder per team or date.
 */
function getLadderKey({ strikeType, customStrike, closeTime, rules, outcome, floorStrike, capStrike }: Market): string {
  const strike = Math.abs(floorStrike ?? capStrike ?? 0);
  // `rules` may state the strike in thousands, millions or billions, or rounded to the next integer.
  const measureStrikeGap = ([numberText]: RegExpExecArray): number =>
    Math.min(...[1, 1e3, 1e6, 1e9].map((unit) => Math.abs(Number(numberText.replaceAll(",", "")) * unit - strike)));
  const numberMatches = [...rules.matchAll(/\d[\d,]*(?:\.\d+)?/g)];
  const { index = 0, 0: strikeText = "" } =
    numberMatches
      .filter((match) => measureStrikeGap(match) <= 1)
      .sort((a, b) => measureStrikeGap(a) - measureStrikeGap(b))[0] ?? {};
  // Sort the words, because markets that were added later may order them differently. `outcome` then distinguishes
  // opposing teams.
  const words = (rules.slice(0, index) + rules.slice(index + strikeText.length))
    .toLowerCase()
    .match(/[\p{L}\d]+/gu)
    ?.sort();
  return JSON.stringify([strikeType, customStrike, closeTime, outcome.replace(/[\d.,]/g, ""), words]);
}

function findLadderCandidates(event: MarketEvent, openMarkets: readonly Market[]): ArbitrageCandidate[] {
  const rankedMarkets = openMarkets.flatMap((market) =>
    [getStrikeRank(market)].flatMap((strikeRank) => (strikeRank === undefined ? [] : { market, strikeRank })),
  );
  return [...Map.groupBy(rankedMarkets, ({ market }) => getLadderKey(market)).values()].flatMap((ladder) => {
    let cheapest: (typeof ladder)[number] | undefined;
    return ladder
      .sort((a, b) => a.strikeRank - b.strikeRank)
      .flatMap((higherStrike): ArbitrageCandidate[] => {
        const lowerStrike = cheapest;
        if (
          higherStrike.market.yesAsk !== null &&
          Number(higherStrike.market.yesAsk) <= Number(lowerStrike?.market.yesAsk ?? 1)
        )
          cheapest = higherStrike;
        const edge = Big(higherStrike.market.yesBid ?? 0)
          .minus(lowerStrike?.market.yesAsk ?? 1)
          .toNumber();
        if (!lowerStrike || lowerStrike.strikeRank === higherStrike.strikeRank || edge <= 0) return [];
        return [
          {
            kind: "ladder",
            event,
            edge,
            legs: [
              { market: lowerStrike.market, side: "yes" },
              { market: higherStrike.market, side: "no" },
            ],
          },
        ];
      });
  });
}

/** Finds candidates from the listed prices only. `confirmArbitrage` must then check each against its order books. */
export function findArbitrageCandidates(event: MarketEvent): ArbitrageCandidate[] {
  const openMarkets = event.markets.filter(({ status }) => status === "active");
  return [...findExclusiveCandidates(event, openMarkets), ...findLadderCandidates(event, openMarkets)];
}

function explainCandidate({ kind, legs }: Pick<ArbitrageCandidate, "kind" | "legs">): string {
  const [impliedOutcome, implyingOutcome] = legs.map(({ market }) => `"${market.outcome}"`);
  return kind === "ladder"
    ? `${implyingOutcome} cannot happen without ${impliedOutcome}, yet it is priced higher.`
    : `At most one of these ${legs.length} can happen, yet their YES bids add up to more than $1.`;
}

/**
 * `books[i]` must correspond to `candidate.legs[i]`. Returns undefined if the candidate is unprofitable after fees and
 * depth.
 */
export function confirmArbitrage(
  candidate: ArbitrageCandidate,
  books: readonly OrderBook[],
  fees: FeeRule,
  maxContracts: number,
): Finding | undefined {
  const legs = candidate.legs.map((leg, index) => ({
    ...leg,
    offers: listOffers(books[index] as OrderBook, leg.side),
  }));
  // Profit is piecewise linear in the size, so only the sizes that exhaust a price level need to be evaluated.
  const levelEnds = legs.flatMap(({ offers }) =>
    offers.map((_, index) => Math.floor(sumContracts(offers.slice(0, index + 1)).toNumber())),
  );
  const sizes = [...new Set([...levelEnds, maxContracts])].filter((size) => size >= 1 && size <= maxContracts);
  const options = sizes.map((contracts) => {
    const pricedLegs = legs.flatMap((leg) => {
      const fills = matchOrderBook(leg.offers, contracts);
      const cost = sumFillCost(fills).plus(computeFee(fills, "taker", fees));
      // A contract pays at most $1, so drop a leg that costs $1 or more per contract.
      return sumContracts(fills).eq(contracts) && cost.lt(contracts)
        ? [{ ...leg, cost, price: toContractPrice(sumFillCost(fills).div(contracts)) }]
        : [];
    });
    const cost = sumDecimals(pricedLegs.map((leg) => leg.cost));
    return {
      contracts,
      pricedLegs,
      cost,
      profit: Big(contracts)
        .times(pricedLegs.length - 1)
        .minus(cost),
    };
  });
  const [best] = options.filter(({ profit }) => profit.gte("0.01")).sort((a, b) => b.profit.cmp(a.profit));
  if (!best) return undefined;
  const { kind, event } = candidate;
  return {
    kind,
    event: event.ticker,
    title: event.title,
    why: explainCandidate({ kind, legs: best.pricedLegs }),
    legs: best.pricedLegs.map(({ market, side, price }) => ({ market: market.ticker, side, price })),
    contracts: best.contracts,
    costUsd: toCash(best.cost),
    profitUsd: best.profit.round(2, Big.roundDown).toFixed(2),
    closeTime:
      best.pricedLegs
        .map(({ market }) => market.closeTime)
        .sort()
        .at(-1) ?? "",
  };
}
