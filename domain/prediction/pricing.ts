// Prices the analyst's leg requests against order books, and validates them against the limits.
import Big from "big.js";
import { DomainError } from "../core/errors.ts";
import { toCash, minDecimal, sumDecimals, formatUsd } from "../core/money.ts";
import { roundToSixDecimals } from "../core/statistics.ts";
import { truncateText } from "../core/text.ts";
import { computeFee, hasKnownFees, type Role } from "./fees.ts";
import {
  toContractPrice,
  sumFillCost,
  sumContracts,
  invertPrice,
  listOffers,
  findValidPrice,
  matchOrderBook,
  type Holding,
  type OrderBook,
  type Level,
  type Listing,
  type Side,
} from "./market.ts";
import { getAcquiredSide, type Leg, type Limits, type LegRequest } from "./proposal.ts";

const UNLIMITED_COUNT = 1e12;
const MIN_TICK_SIZE = "0.0001";
const MAX_RULES_CHARS = 5_000;

/** Converts `price` from the side that a leg names to the side that it acquires. The conversion is its own inverse. */
export function toAcquiredSidePrice({ action }: Pick<LegRequest, "action">, price: string): string {
  return action === "buy" ? price : invertPrice(price);
}

export function formatLeg({ action, quantity, side, market }: LegRequest): string {
  return `${action} ${quantity} ${side.toUpperCase()} ${market}`;
}

/** Returns the highest bid that does not cross the spread: one tick below the best offer. */
export function findRestingPrice({ book, market }: Listing, side: Side): string | undefined {
  const [bestOffer] = listOffers(book, side);
  return bestOffer && findValidPrice(side, Big(bestOffer.price).minus(MIN_TICK_SIZE), market.priceRanges);
}

function validateTradability(request: LegRequest, { market, fees, book }: Listing): string | undefined {
  if (market.status !== "active") return `it is ${market.status}, and not open for trading`;
  if (!hasKnownFees(fees)) return `its fees are of the type "${fees.type}", which cannot be worked out here`;
  const offers = listOffers(book, getAcquiredSide(request));
  return offers.length === 0
    ? `no quote: nobody ${request.action === "buy" ? "offers" : "bids for"} ${request.side.toUpperCase()}`
    : undefined;
}

function computeDepth(request: LegRequest, { book }: Listing, { slippage }: Limits): Big {
  const offers = listOffers(book, getAcquiredSide(request));
  return sumContracts(matchOrderBook(offers, UNLIMITED_COUNT, Big(offers[0]?.price ?? 0).plus(slippage)));
}

function buildPricedLeg(request: LegRequest, listing: Listing, role: Role, limits: Limits): Leg {
  const { market, title, fees, book } = listing;
  const side = getAcquiredSide(request);
  const { quantity: count } = request;
  const offers = listOffers(book, side);
  const [bid] = book[side];
  const takerFills = matchOrderBook(offers, count);
  const worstPrice = takerFills.at(-1)?.price ?? "1";
  const fills: Level[] =
    role === "maker" ? [{ price: findRestingPrice(listing, side) ?? worstPrice, count }] : takerFills;
  const price = toContractPrice(sumFillCost(fills).div(count));
  const limit =
    findValidPrice(side, Big(fills.at(-1)?.price ?? 1).plus(limits.slippage), market.priceRanges) ?? worstPrice;
  // The fee is highest at a price of 0.50, which may be below `limit`.
  const maxFee = computeFee([{ price: minDecimal(limit, "0.5").toFixed(), count }], role, fees);
  const fullQuantityFills = [
    ...takerFills,
    { price: worstPrice, count: Big(count).minus(sumContracts(takerFills)).toFixed() },
  ];
  return {
    ...request,
    title,
    rules: truncateText(`${market.rules}\n\n${market.moreRules}`.trim(), MAX_RULES_CHARS),
    closeTime: market.closeTime,
    role,
    price: toAcquiredSidePrice(request, price),
    limit: toAcquiredSidePrice(request, limit),
    fee: computeFee(fills, role, fees),
    depth: computeDepth(request, listing, limits).toFixed(),
    mostUsd: request.action === "sell" ? "0.00" : Big(limit).times(count).plus(maxFee).round(2, Big.roundUp).toFixed(2),
    takenUsd: sumFillCost(fullQuantityFills)
      .plus(computeFee(fullQuantityFills, "taker", fees))
      .toFixed(),
    marketProbability: bid ? roundToSixDecimals((Number(offers[0]?.price) + Number(bid.price)) / 2) : null,
  };
}

/**
 * `listings[i]` must correspond to `requests[i]`. If `withMaker` is true, the least liquid leg is the maker, because
 * the others can be taken after it fills.
 */
export function buildPricedLegs(
  requests: readonly LegRequest[],
  listings: readonly Listing[],
  limits: Limits,
  withMaker: boolean,
): Leg[] {
  const pairs = requests.map((request, index) => ({ request, listing: listings[index] as Listing }));
  const assertTradable = (validatePair: (pair: (typeof pairs)[number]) => string | undefined): void => {
    const reasons = pairs.flatMap((pair) =>
      [validatePair(pair)].flatMap((reason) => (reason ? `${pair.request.market}: ${reason}.` : [])),
    );
    if (reasons.length > 0) throw new DomainError("invalid", reasons);
  };
  assertTradable(({ request, listing }) => validateTradability(request, listing));
  const computeDepthCoverage = ({ request, listing }: (typeof pairs)[number]): Big =>
    computeDepth(request, listing, limits).div(request.quantity);
  const [maker] = pairs
    .filter(({ request, listing }) => withMaker && findRestingPrice(listing, getAcquiredSide(request)))
    .sort((a, b) => computeDepthCoverage(a).cmp(computeDepthCoverage(b)));
  assertTradable((pair) =>
    pair !== maker && computeDepthCoverage(pair).lt(1)
      ? `only ${computeDepth(pair.request, pair.listing, limits).toFixed()} contracts are within ${limits.slippage} of the best price`
      : undefined,
  );
  return pairs.map((pair) => buildPricedLeg(pair.request, pair.listing, pair === maker ? "maker" : "taker", limits));
}

/**
 * Caps each request's quantity at the available depth, and drops untradable requests. If none is tradable, returns
 * `requests` unchanged so that validation reports the reason.
 */
export function limitLegsToDepth(
  requests: readonly LegRequest[],
  listings: readonly Listing[],
  limits: Limits,
): readonly LegRequest[] {
  const tradableRequests = requests.flatMap((request, index) => {
    const listing = listings[index] as Listing;
    const quantity = minDecimal(request.quantity, computeDepth(request, listing, limits)).toFixed();
    return validateTradability(request, listing) === undefined ? [{ ...request, quantity }] : [];
  });
  return tradableRequests.length > 0 ? tradableRequests : requests;
}

export function canFillAsTaker(leg: Leg, book: OrderBook): boolean {
  return sumContracts(
    matchOrderBook(listOffers(book, getAcquiredSide(leg)), leg.quantity, toAcquiredSidePrice(leg, leg.limit)),
  ).gte(leg.quantity);
}

/** Returns a violation for each leg that cannot trade within its limit on the current `listings`. */
export function validateSlippage(legs: readonly Leg[], listings: readonly Listing[]): string[] {
  return legs.flatMap((leg, index) => {
    const listing = listings[index] as Listing;
    const side = getAcquiredSide(leg);
    const limit = toAcquiredSidePrice(leg, leg.limit);
    const violation = validateTradability(leg, listing);
    if (violation !== undefined) return [`${leg.market}: ${violation}.`];
    const offers = listOffers(listing.book, side);
    const isWithinLimit =
      leg.role === "maker" ? Big(findRestingPrice(listing, side) ?? 1).lte(limit) : canFillAsTaker(leg, listing.book);
    const bestOffer = offers[0] as Level;
    return isWithinLimit
      ? []
      : [
          `${leg.market} has moved: ${leg.quantity} can no longer be had within its limit of ${leg.limit}. The best is ${toAcquiredSidePrice(leg, bestOffer.price)} for ${bestOffer.count}.`,
        ];
  });
}

/** Returns the violations of `limits`. `committedLegs` are the legs of approved proposals that are still executing. */
export function validateLimits(
  legs: readonly Leg[],
  holdings: readonly Holding[],
  committedLegs: readonly Leg[],
  limits: Limits,
): string[] {
  const computeAmountAtRisk = (marketFilter?: string): Big => {
    const isInScope = ({ market }: { market: string }): boolean =>
      marketFilter === undefined || market === marketFilter;
    return sumDecimals([
      ...holdings.filter(isInScope).map(({ costUsd }) => costUsd),
      ...[...committedLegs, ...legs].filter(isInScope).map(({ mostUsd }) => mostUsd),
    ]);
  };
  const violations = legs.flatMap((leg) => {
    const { market, side, quantity, action } = leg;
    const isSameHolding = (other: { market: string; side: Side }): boolean =>
      other.market === market && other.side === side;
    const sellableCount = sumDecimals(holdings.filter(isSameHolding).map(({ contracts }) => contracts)).minus(
      sumDecimals(
        committedLegs.filter((other) => isSameHolding(other) && other.action === "sell").map((other) => other.quantity),
      ),
    );
    return [
      Big(quantity).gt(limits.orderContracts) &&
        `${market}: ${quantity} contracts is over the limit of ${limits.orderContracts} an order (KALSHI_MAX_ORDER_CONTRACTS).`,
      action === "sell" &&
        sellableCount.lt(quantity) &&
        `${market}: only ${sellableCount.gt(0) ? sellableCount.toFixed() : 0} ${side.toUpperCase()} are held and free to sell. To bet against a side, buy the other.`,
      action === "buy" &&
        computeAmountAtRisk(market).gt(limits.positionUsd) &&
        `${market}: up to ${formatUsd(computeAmountAtRisk(market))} would be at risk, over the limit of ${formatUsd(limits.positionUsd)} a position (KALSHI_MAX_POSITION_USD).`,
    ];
  });
  const exceedsTotalLimit = legs.some(({ action }) => action === "buy") && computeAmountAtRisk().gt(limits.totalUsd);
  return [
    ...violations,
    exceedsTotalLimit &&
      `Up to ${formatUsd(computeAmountAtRisk())} would be at risk with what is held, over the limit of ${formatUsd(limits.totalUsd)} (KALSHI_MAX_TOTAL_USD).`,
  ].filter((violation) => violation !== false);
}

export function sumLegCosts(legs: readonly Leg[]): { costUsd: string; mostUsd: string } {
  const cashFlows = legs.map(({ action, price, quantity, fee }) =>
    Big(price)
      .times(quantity)
      .times(action === "buy" ? 1 : -1)
      .plus(fee),
  );
  return { costUsd: toCash(sumDecimals(cashFlows)), mostUsd: toCash(sumDecimals(legs.map(({ mostUsd }) => mostUsd))) };
}
