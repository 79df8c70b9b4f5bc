// Executes an approved group of Kalshi orders sequentially.
import { raiseAlerts } from "../../db/alerts.ts";
import { updateOrder, listGroupOrders, storeIntent, type KalshiOrderRow } from "../../db/prediction/orders.ts";
import { transitionProposalStatus, type KalshiProposalRow } from "../../db/prediction/proposals.ts";
import { MINUTE_MS } from "../../domain/core/dates.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import { hashValue } from "../../domain/core/hash.ts";
import {
  getFinalStatus,
  findNextUnwindOrder,
  findNextOrder,
  type Exchange,
  type Intent,
} from "../../domain/prediction/execution.ts";
import type { Listing } from "../../domain/prediction/market.ts";
import {
  toAcquiredSidePrice,
  canFillAsTaker,
  findRestingPrice,
  validateSlippage,
} from "../../domain/prediction/pricing.ts";
import { getAcquiredSide, type Leg } from "../../domain/prediction/proposal.ts";
import { fetchListings } from "./listings.ts";
import { advanceOrder } from "./order.ts";
import type { PredictionDependencies } from "./dependencies.ts";
import { proposeUnwind, loadUnhedgedLegs, type UnhedgedLegs } from "./unwind.ts";

/** An approved proposal is not executed if no worker has started it within this period after `expiresAt`. */
const GRACE_PERIOD_MS = MINUTE_MS;
/** An order that is still failing this long after its creation raises an alert, because a leg may be unhedged. */
const STALLED_ORDER_ALERT_MS = MINUTE_MS;

export function fetchProposalListings(
  { kalshi }: PredictionDependencies,
  { legs }: KalshiProposalRow,
): Promise<Listing[]> {
  return fetchListings(
    kalshi.source,
    legs.map(({ market }) => market),
  );
}

/** Raises at most one alert per proposal `id` and `condition`. */
export function raiseGroupAlert(
  { db }: PredictionDependencies,
  id: string,
  condition: "half-done" | "held up",
  text: string,
): Promise<void> {
  const title = `A Kalshi trade is ${condition}`;
  return raiseAlerts(db, [
    { cause: `${id}/${condition}`, kind: "proposal", portfolioId: null, title, text, path: `/review/${id}` },
  ]);
}

/** `listing` is defined only for a group's first order. */
function buildOrderIntent(
  { kalshi, now }: PredictionDependencies,
  { id, legs }: KalshiProposalRow,
  nextOrder: { leg: number; count: string },
  listing: Listing | undefined,
): Intent {
  const leg = legs[nextOrder.leg] as Leg;
  const side = getAcquiredSide(leg);
  const restingPrice = leg.role === "maker" && listing ? findRestingPrice(listing, side) : undefined;
  const deadline = new Date(now().getTime() + kalshi.makerMs).toISOString();
  return {
    // A deterministic id, formatted as a UUID to match Kalshi's examples.
    clientId: hashValue([id, nextOrder.leg]).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5"),
    market: leg.market,
    side,
    price: restingPrice ?? toAcquiredSidePrice(leg, leg.limit),
    count: nextOrder.count,
    restUntil: restingPrice === undefined ? null : deadline,
    sendBy: listing ? deadline : null,
    reduceOnly: leg.action === "sell",
    createdAt: now().toISOString(),
  };
}

/**
 * Returns the current listings, or a `DomainError` if the proposal has expired, the lookup fails or prices have slipped
 * since the approval.
 */
async function validateBeforeFirstOrder(
  dependencies: PredictionDependencies,
  proposal: KalshiProposalRow,
): Promise<Listing[] | DomainError> {
  if (dependencies.now().getTime() > proposal.expiresAt.getTime() + GRACE_PERIOD_MS)
    return new DomainError("conflict", "It expired before a worker could start on it.");
  const listings = await catchDomainError(fetchProposalListings(dependencies, proposal));
  const slippageViolations = listings instanceof DomainError ? [] : validateSlippage(proposal.legs, listings);
  return slippageViolations.length > 0 ? new DomainError("conflict", slippageViolations) : listings;
}

/** Proposes an unwind, and returns a note with its id or with the reason that it failed. */
async function tryProposeUnwind(
  dependencies: PredictionDependencies,
  id: string,
  unhedged: UnhedgedLegs,
): Promise<string> {
  const unwind = await catchDomainError(proposeUnwind(dependencies, `after ${id}`, unhedged, id));
  if (!(unwind instanceof DomainError)) return `Its unwind is proposed as ${unwind.id}.`;
  const note = `No unwind could be priced: ${unwind.reasons.join(" ")} You can ask for the unwind of ${id} again.`;
  await raiseGroupAlert(dependencies, id, "half-done", note);
  return note;
}

/** Proposes any unwind before closing the group, so that a crash cannot leave a closed group without one. */
async function closeGroup(
  dependencies: PredictionDependencies,
  proposal: KalshiProposalRow,
  orders: KalshiOrderRow[],
  reasons: string[],
): Promise<void> {
  const { id, legs } = proposal;
  const unhedged = await loadUnhedgedLegs(dependencies, proposal);
  const notes = [
    ...reasons,
    ...(unhedged.remainingLegs.length > 0 ? [await tryProposeUnwind(dependencies, id, unhedged)] : []),
  ];
  await transitionProposalStatus(dependencies.db, id, "executing", {
    status: getFinalStatus(legs, orders, unhedged.remainingLegs),
    note: notes.join(" ") || null,
    closedAt: dependencies.now(),
  });
}

/**
 * Expires a resting maker order if a taker leg can no longer fill within its limit, because the maker is most likely to
 * fill at that time.
 */
async function cancelUnhedgeableMaker(
  { db, now, kalshi }: PredictionDependencies,
  { legs }: KalshiProposalRow,
  order: KalshiOrderRow,
): Promise<KalshiOrderRow> {
  const { state, intent } = order;
  if (state !== "open" || intent.restUntil === null || now() >= new Date(intent.restUntil)) return order;
  const takers = legs.filter(({ role }) => role === "taker");
  const fillableByLeg = await Promise.all(
    takers.map((leg) =>
      kalshi.source.fetchOrderBook(leg.market).then(
        (orderBook) => canFillAsTaker(leg, orderBook),
        () => false,
      ),
    ),
  );
  if (fillableByLeg.every(Boolean)) return order;
  return (await updateOrder(db, order, { intent: { ...intent, restUntil: now().toISOString() } })) ?? order;
}

async function alertIfStalled(
  dependencies: PredictionDependencies,
  { proposalId, intent, note }: KalshiOrderRow,
): Promise<void> {
  if (note === null || dependencies.now().getTime() - Date.parse(intent.createdAt) < STALLED_ORDER_ALERT_MS) return;
  const text = `The order for ${intent.market} is still being tried, and what has filled may have no hedge. Look at your account at Kalshi. ${note}`;
  await raiseGroupAlert(dependencies, proposalId, "held up", text);
}

/** Advances the group's orders until one has to wait. Returns whether the group has ended. */
export async function advanceGroup(
  dependencies: PredictionDependencies,
  exchange: Exchange,
  proposal: KalshiProposalRow,
): Promise<boolean> {
  const { id, legs, unwinds } = proposal;
  for (let lastOrderState = ""; ;) {
    const orders = await listGroupOrders(dependencies.db, [id]);
    const activeOrder = orders.find(({ state }) => state !== "done");
    if (activeOrder) {
      if (lastOrderState === `${activeOrder.leg} ${activeOrder.state}`)
        return (await alertIfStalled(dependencies, activeOrder), false);
      lastOrderState = `${activeOrder.leg} ${activeOrder.state}`;
      await advanceOrder(
        { ...dependencies, exchange },
        await cancelUnhedgeableMaker(dependencies, proposal, activeOrder),
      );
      continue;
    }
    const nextOrder = (unwinds === null ? findNextOrder : findNextUnwindOrder)(legs, orders);
    const listings = nextOrder && orders.length === 0 ? await validateBeforeFirstOrder(dependencies, proposal) : [];
    if (!nextOrder || listings instanceof DomainError) {
      await closeGroup(dependencies, proposal, orders, listings instanceof DomainError ? listings.reasons : []);
      return true;
    }
    await storeIntent(
      dependencies.db,
      id,
      nextOrder.leg,
      buildOrderIntent(dependencies, proposal, nextOrder, listings[nextOrder.leg]),
    );
  }
}
