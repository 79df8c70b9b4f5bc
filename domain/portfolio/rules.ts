// Evaluates the trading rules. Every stock order is checked at proposal, approval and fill, in both the owner's account
// and the shadow account. Violations are returned as data, and never thrown.
import Big from "big.js";
import { formatMoney, type Price } from "../core/money.ts";
import { formatCount, formatPercent } from "../core/text.ts";
import { convertPrice, getMajorCurrency, type CurrencyConversion } from "../market/currency.ts";
import { findExchangeCalendar } from "../market/exchange-calendars.ts";
import { computeAmount, COIN_DECIMALS, computeAffordableShares, computeCashEffect } from "./ledger.ts";
import type { Violation, OrderRequest, TradingRules } from "./proposal.ts";

/** Cash and shares that earlier approvals have not reserved. */
export interface AvailableBalance {
  cash: Big;
  shares: (ticker: string) => Big;
}

/** An order at the price at which it is evaluated. */
export interface PricedOrder extends OrderRequest, CurrencyConversion {
  price: Price | null;
  /** Why `price` is null. */
  priceProblem?: string;
  /** The price source's name for the ticker, if it contradicts `name`. */
  conflictingName?: string | null;
  /** Set at the fill. The slippage limit then applies, and the rules on the form of the request do not. */
  approvedPrice?: Price;
}

export interface OrderViolation extends Violation {
  line: number;
}

/** By violation code: a message if the rule is broken, and otherwise false or undefined. */
type RuleResults = Partial<Record<Violation["code"], string | false | undefined>>;

/**
 * For a listing quoted in a minor unit such as pence, a stop below the price by this factor is assumed to be in the
 * major unit.
 */
const MAJOR_UNIT_MULTIPLE = 50;

export function validateAssetClass(ticker: string, { crypto }: TradingRules): string | undefined {
  if (findExchangeCalendar(ticker)?.isCrypto !== !crypto) return undefined;
  return crypto ? `${ticker} is not a coin, such as BTC-USD.` : `${ticker} is a coin, which needs asset_class: crypto.`;
}

function evaluateQuantity(order: PricedOrder, available: AvailableBalance, { crypto }: TradingRules): RuleResults {
  const { action, ticker, quantity, approvedPrice } = order;
  const heldShares = available.shares(ticker);
  if (Big(quantity).lte(0)) return { "invalid-quantity": `The quantity must be above zero, not ${quantity}.` };
  if (action === "SELL" && heldShares.lt(quantity))
    return { "insufficient-shares": `Cannot sell ${quantity} ${ticker}: ${heldShares.toFixed()} held.` };
  // A split can leave a fraction, which must stay sellable.
  if (approvedPrice !== undefined || (action === "SELL" && heldShares.eq(quantity))) return {};
  const precisionRule = crypto ? `have at most ${COIN_DECIMALS} decimals` : "be whole shares, or the whole holding";
  const rounded = Big(quantity).round(crypto ? COIN_DECIMALS : 0);
  return { "invalid-quantity": !rounded.eq(quantity) && `The quantity must ${precisionRule}, not ${quantity}.` };
}

function validateStop(order: PricedOrder, price: Price, rules: TradingRules): string | undefined {
  const { stopLossPrice: stop, currency, approvedPrice } = order;
  if (stop === null && rules.manual) return undefined;
  if (stop === null || Big(stop).lte(0)) return `A buy needs a stop above zero and below the price of ${price}.`;
  if (Big(stop).gte(price)) return `The stop of ${stop} is not below the price of ${price}.`;
  if (currency === undefined || approvedPrice !== undefined) return undefined;
  const majorCurrency = getMajorCurrency(currency);
  return majorCurrency !== currency && Big(stop).times(MAJOR_UNIT_MULTIPLE).lt(price)
    ? `The stop of ${stop} looks like ${majorCurrency}, but the price of ${price} is in ${currency}. Give the stop in ${currency}.`
    : undefined;
}

function evaluateBuyPrice(order: PricedOrder, price: Price, rules: TradingRules): RuleResults {
  const { quantity, takeProfitPrice: target, approvedPrice } = order;
  return {
    "amount-too-small":
      approvedPrice === undefined &&
      Big(quantity).gt(0) &&
      computeAmount(quantity, convertPrice(price, order)) === "0.00" &&
      "It comes to less than a cent.",
    slippage:
      approvedPrice !== undefined &&
      Big(price).gt(Big(rules.maxSlippage).plus(1).times(approvedPrice)) &&
      `The price of ${price} is more than ${formatPercent(Number(rules.maxSlippage))} above the approved price of ${approvedPrice}.`,
    "invalid-stop": validateStop(order, price, rules),
    "invalid-target":
      target === null
        ? !rules.manual && `A buy needs a target above the price of ${price}.`
        : Big(target).lte(price) && `The target of ${target} is not above the price of ${price}.`,
  };
}

function evaluateOrder(order: PricedOrder, available: AvailableBalance, rules: TradingRules): RuleResults {
  const { action, ticker, name, price, priceProblem, conflictingName } = order;
  return {
    "no-price": priceProblem,
    "name-mismatch": conflictingName !== undefined && `${ticker} is "${conflictingName}", not "${name}".`,
    ...evaluateQuantity(order, available, rules),
    "asset-class": action === "BUY" && validateAssetClass(ticker, rules),
    ...(action === "BUY" && price !== null && evaluateBuyPrice(order, price, rules)),
  };
}

export function sortSellsFirst<Item extends { action: string }>(items: readonly Item[]): Item[] {
  return items.toSorted((first, second) => Number(first.action === "BUY") - Number(second.action === "BUY"));
}

/** Evaluates `orders` together: the proceeds of each valid sell are available to the buys, in their order. */
export function evaluateRules(
  rules: TradingRules,
  available: AvailableBalance,
  orders: readonly PricedOrder[],
): OrderViolation[] {
  const evaluatedOrders = orders.map((order, index) => {
    const firstOrder = orders.find(({ ticker }) => ticker === order.ticker) ?? order;
    const results: RuleResults = {
      ...evaluateOrder(order, available, rules),
      "duplicate-ticker": firstOrder !== order && `${order.ticker} is already on line ${firstOrder.line}.`,
      "max-trades":
        order.approvedPrice === undefined &&
        index >= rules.maxTrades &&
        `Over the cap of ${formatCount(rules.maxTrades, "trade")}.`,
    };
    return { ...order, results };
  });
  let cash = available.cash;
  for (const { action, quantity, price, rate, results } of sortSellsFirst(evaluatedOrders)) {
    if (price === null || Big(quantity).lte(0)) continue;
    const unitPrice = convertPrice(price, { rate });
    const cashEffect = computeCashEffect(action, quantity, unitPrice, rules.feeRate);
    if (action === "BUY" && cash.plus(cashEffect).lt(0)) {
      const cost = formatMoney(cashEffect.neg(), rules.currency);
      const remainingCashText = `${formatMoney(cash, rules.currency)} is left (${computeAffordableShares(cash, unitPrice, rules)} would fit)`;
      results["insufficient-cash"] = `Not enough cash: it costs ${cost} with the fee, and ${remainingCashText}.`;
    }
    if (!Object.values(results).some(Boolean)) cash = cash.plus(cashEffect);
  }
  return evaluatedOrders.flatMap(({ line, results }) =>
    Object.entries(results).flatMap(([code, message]) =>
      message ? { line, code: code as Violation["code"], message } : [],
    ),
  );
}
