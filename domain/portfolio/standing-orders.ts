// Decides whether a bar triggers a lot's stop or target, and at what price.
import Big from "big.js";
import { toPrice, type Price } from "../core/money.ts";
import type { Bar } from "../market/series.ts";
import type { Lot } from "./ledger.ts";

export interface Trigger {
  kind: "stop" | "target";
  level: Price;
  price: Price;
}

/** Returns the stop or target that `bar` triggers. `bar` must have the same split adjustment as the lot. */
export function findExitTrigger(
  { watched: activeFrom, stopLossPrice: stop, takeProfitPrice: target }: Lot,
  bar: Bar,
): Trigger | undefined {
  if (!activeFrom || bar.date < activeFrom.date || bar.close <= 0 || bar.isHalted) return undefined;
  const isFirstDay = bar.date === activeFrom.date;
  if (isFirstDay && activeFrom.from === "close") return undefined;
  // On the day of an intraday buy, only the close is known to be later than the buy.
  const observedPrices =
    isFirstDay && activeFrom.from === "session" ? [bar.close] : [bar.open, bar.high, bar.low, bar.close];
  const prices = observedPrices.flatMap((price) => (price !== null && price > 0 ? [toPrice(price)] : []));
  const touchesStop = (unitPrice: Price): boolean => stop !== null && Big(unitPrice).lte(stop);
  const touchesTarget = (unitPrice: Price): boolean => target !== null && Big(unitPrice).gte(target);
  // A bar without an open uses its close, because there is no evidence of a trade at the stop or target price.
  const open = isFirstDay ? undefined : toPrice(bar.open || bar.close);
  if (stop !== null && open && touchesStop(open)) return { kind: "stop", level: stop, price: open };
  if (target !== null && open && touchesTarget(open)) return { kind: "target", level: target, price: open };
  if (stop !== null && prices.some(touchesStop)) return { kind: "stop", level: stop, price: stop };
  return target !== null && prices.some(touchesTarget) ? { kind: "target", level: target, price: target } : undefined;
}
