// Computes the largest buy that fits the cash, a target weight and a limit on the loss at the stop.
import Big from "big.js";
import { DomainError } from "../core/errors.ts";
import type { Cash, Quantity } from "../core/money.ts";
import { convertPrice } from "../market/currency.ts";
import type { Quote } from "../market/market.ts";
import { computeAffordableShares, computeCashEffect } from "./ledger.ts";
import type { TradingRules } from "./proposal.ts";

interface Position {
  quote: Quote;
  /** The portfolio's total value. */
  value: Cash;
  cash: Big;
  heldShares: Big;
  rules: TradingRules;
}

interface SizeLimits {
  /** Of the portfolio's value, for the whole holding. */
  weightPercent?: number;
  /** Of the portfolio's value, for this buy. */
  riskPercent?: number;
  stopLossPrice?: number;
}

interface PositionSize {
  quantity: Quantity;
  limitedBy: string;
  cost: Big;
  weightAfter: number;
  lossAtStop: Big | undefined;
}

export function computePositionSize(
  { quote, value, cash, heldShares, rules }: Position,
  { weightPercent, riskPercent, stopLossPrice }: SizeLimits,
): PositionSize {
  if (riskPercent !== undefined && stopLossPrice === undefined)
    throw new DomainError("invalid", "riskPercent needs stopLossPrice.");
  if (stopLossPrice !== undefined && Big(stopLossPrice).gte(quote.price))
    throw new DomainError("invalid", `stopLossPrice (${stopLossPrice}) must be below the price of ${quote.price}.`);
  const unitPrice = convertPrice(quote.price, quote);
  const unitStop = stopLossPrice === undefined ? undefined : convertPrice(String(stopLossPrice), quote);
  const countShares = (budget: Big, unitCost: Big): Quantity =>
    computeAffordableShares(budget.gt(0) ? budget : 0, unitCost, { ...rules, feeRate: "0" });
  const candidates: [limit: string, quantity: Quantity][] = [
    ["the cash", computeAffordableShares(cash, unitPrice, rules)],
  ];
  if (weightPercent !== undefined)
    candidates.push([
      "the weight",
      countShares(Big(value).times(weightPercent).div(100).minus(heldShares.times(unitPrice)), unitPrice),
    ]);
  if (riskPercent !== undefined && unitStop) {
    const unitLoss = unitPrice.minus(unitStop).plus(unitPrice.plus(unitStop).times(rules.feeRate));
    candidates.push(["the loss at the stop", countShares(Big(value).times(riskPercent).div(100), unitLoss)]);
  }
  const [limitedBy, quantity] = candidates.reduce((smallest, other) =>
    Big(other[1]).lt(smallest[1]) ? other : smallest,
  );
  const cost = computeCashEffect("BUY", quantity, unitPrice, rules.feeRate).neg();
  return {
    quantity,
    limitedBy,
    cost,
    weightAfter: Big(value).gt(0) ? heldShares.plus(quantity).times(unitPrice).div(value).toNumber() : 0,
    lossAtStop: unitStop && cost.minus(computeCashEffect("SELL", quantity, unitStop, rules.feeRate)),
  };
}
