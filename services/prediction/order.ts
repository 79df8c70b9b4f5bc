// The state machine of one Kalshi order, from stored intent to `done`. It must tolerate a crash between any two
// statements.
import type { Db } from "../../db/database.ts";
import { updateOrder, type KalshiOrderRow } from "../../db/prediction/orders.ts";
import { HOUR_MS } from "../../domain/core/dates.ts";
import { getErrorMessage } from "../../domain/core/errors.ts";
import type { Exchange } from "../../domain/prediction/execution.ts";

/**
 * The delay before a resend. An unanswered request may still be in flight, and the exchange's order list is eventually
 * consistent.
 */
const RESEND_DELAY_MS = 4_000;
/** Once `sendBy` has passed, an order that is not found this long after `sentAt` is treated as never received. */
const UNCONFIRMED_ORDER_TIMEOUT_MS = 15_000;
/**
 * The timeout for an `unlisted` order, which blocks its group from closing or unwinding. It exceeds any listing delay.
 */
const UNLISTED_ORDER_TIMEOUT_MS = HOUR_MS;

interface OrderDependencies {
  db: Db;
  now: () => Date;
  exchange: Exchange;
}

const getElapsedMs = ({ sentAt }: KalshiOrderRow, now: Date): number => now.getTime() - (sentAt?.getTime() ?? 0);

async function sendOrder({ db, now, exchange }: OrderDependencies, order: KalshiOrderRow): Promise<void> {
  const { sendBy } = order.intent;
  if (sendBy !== null && now() >= new Date(sendBy)) {
    if (getElapsedMs(order, now()) >= UNCONFIRMED_ORDER_TIMEOUT_MS)
      await updateOrder(db, order, { state: "done", note: "It did not reach the exchange in time." });
    return;
  }
  // Set the state to `unknown` before sending. The update is conditional on `sends`, so only one concurrent worker
  // proceeds.
  const claimedOrder = await updateOrder(db, order, { state: "unknown", sends: order.sends + 1, sentAt: now() });
  if (!claimedOrder) return;
  const placement = await exchange.placeOrder(order.intent).catch(async (error: unknown) => {
    await updateOrder(db, claimedOrder, { sentAt: now(), note: `It is being looked for. ${getErrorMessage(error)}` });
  });
  if (!placement) return;
  if ("id" in placement) {
    await updateOrder(db, claimedOrder, {
      exchangeId: placement.id,
      note: null,
      ...(placement.filled ? { state: "done", filled: placement.filled } : { state: "open" }),
    });
    return;
  }
  const isResend = order.sends > 0;
  if (isResend && placement.maybeRepeated) {
    await updateOrder(db, claimedOrder, { state: "unlisted", note: "The exchange has it, but does not list it yet." });
    return;
  }
  // A rejection does not rule out an earlier successful send, which a restored database may not have recorded.
  const existingOrderId = isResend || placement.maybeRepeated ? await exchange.findOrderId(order.intent) : undefined;
  await updateOrder(
    db,
    claimedOrder,
    existingOrderId === undefined
      ? { state: "done", note: placement.refused }
      : { state: "open", exchangeId: existingOrderId, note: null },
  );
}

/** Looks up the order at the exchange, and resends it with the same `clientId` only if it is not found. */
async function reconcileOrder(dependencies: OrderDependencies, order: KalshiOrderRow): Promise<void> {
  const { db, now, exchange } = dependencies;
  const mayResend = order.state === "unknown" && getElapsedMs(order, now()) >= RESEND_DELAY_MS;
  const exchangeId = await exchange.findOrderId(order.intent);
  if (exchangeId !== undefined) await updateOrder(db, order, { state: "open", exchangeId, note: null });
  else if (mayResend) await sendOrder(dependencies, order);
  else if (getElapsedMs(order, now()) >= UNLISTED_ORDER_TIMEOUT_MS)
    await updateOrder(db, order, {
      state: "done",
      note: "The exchange never listed it. Check your account at Kalshi.",
    });
}

async function pollOrder({ db, now, exchange }: OrderDependencies, order: KalshiOrderRow): Promise<void> {
  const { intent } = order;
  const id = order.exchangeId ?? "";
  let orderStatus = await exchange.readOrder(intent, id);
  if (orderStatus.resting && intent.restUntil !== null && now() >= new Date(intent.restUntil)) {
    await exchange.cancelOrder(intent, id);
    // Read again, because more contracts may have filled before the cancellation.
    orderStatus = await exchange.readOrder(intent, id);
  }
  await updateOrder(db, order, {
    state: orderStatus.resting ? "open" : "done",
    filled: orderStatus.filled,
    note: null,
  });
}

/** Runs the handler for `order.state`. An error is stored in the order's `note`, and the caller retries later. */
export async function advanceOrder(dependencies: OrderDependencies, order: KalshiOrderRow): Promise<void> {
  const handleState = {
    intended: sendOrder,
    unknown: reconcileOrder,
    unlisted: reconcileOrder,
    open: pollOrder,
    done: () => Promise.resolve(),
  }[order.state];
  await handleState(dependencies, order).catch((error: unknown) =>
    updateOrder(dependencies.db, order, { note: getErrorMessage(error) }),
  );
}
