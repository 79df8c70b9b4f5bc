// Kalshi's fee formula.
import Big from "big.js";
import { DomainError } from "../core/errors.ts";
import { sumDecimals } from "../core/money.ts";
import type { FeeRule, Level } from "./market.ts";

const TAKER_RATE = "0.07";
/** The maker fee as a fraction of the taker fee, by fee type. */
const MAKER_SHARES = new Map([
  ["quadratic", "0"],
  ["quadratic_with_maker_fees", "0.25"],
  ["quadratic_with_combo_maker_fees", "0.5"],
]);

export const ROLES = ["maker", "taker"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_FEES: FeeRule = { type: "quadratic", multiplier: "1" };

export function hasKnownFees({ type }: FeeRule): boolean {
  return MAKER_SHARES.has(type);
}

/**
 * Returns one order's fee: the sum of multiplier x 0.07 x count x price x (1 - price) over `fills`, rounded up to the
 * cent once.
 */
export function computeFee(fills: readonly Level[], role: Role, { type, multiplier }: FeeRule): string {
  const makerShare = MAKER_SHARES.get(type);
  if (makerShare === undefined)
    throw new DomainError("invalid", `Its fees are of the type "${type}", which cannot be worked out here.`);
  const exposure = sumDecimals(fills.map(({ price, count }) => Big(1).minus(price).times(price).times(count)));
  return exposure
    .times(TAKER_RATE)
    .times(multiplier)
    .times(role === "maker" ? makerShare : 1)
    .round(2, Big.roundUp)
    .toFixed(2);
}
