// Values an account's holdings at given quotes.
import Big from "big.js";
import { z } from "zod";
import type { IsoDate } from "../core/dates.ts";
import { toCash, cashSchema, toPrice, priceSchema, toQuantity, quantitySchema, sumDecimals } from "../core/money.ts";
import type { Cash, Decimal, Price } from "../core/money.ts";
import { convertPrice, pickCurrencyConversion, type CurrencyConversion } from "../market/currency.ts";
import { mapLookupResult, type ByTicker, type LookupResult, type Quote } from "../market/market.ts";
import { computeAmount, type AccountBalance, type Lot } from "./ledger.ts";

export const currencyConversionShape = {
  currency: z.string().optional().meta({ description: "Of its prices, where that is not the portfolio's" }),
  rate: z.string().optional().meta({ description: "The portfolio's currency for one unit of `currency`" }),
};

const exitPricesShape = { stopLossPrice: priceSchema.nullable(), takeProfitPrice: priceSchema.nullable() };

export const holdingSchema = z
  .object({
    ticker: z.string(),
    name: z.string(),
    quantity: quantitySchema,
    since: z.string(),
    averageCost: priceSchema.meta({ description: "For one share, before fees" }),
    price: priceSchema,
    ...currencyConversionShape,
    pricedOn: z.string(),
    priceProblem: z.string().nullable().meta({ description: "Why `price` is the last known one and not a quote" }),
    value: cashSchema,
    gain: cashSchema,
    gainFraction: z.number(),
    ...exitPricesShape,
    lots: z
      .array(z.object({ boughtOn: z.string(), quantity: quantitySchema, ...exitPricesShape, confirmed: z.boolean() }))
      .meta({ description: "Each buy keeps its own stop and target. The holding's are those of the latest" }),
  })
  .meta({ id: "Holding" });
export type Holding = z.infer<typeof holdingSchema>;

/** A closing price, split-adjusted through `levelOn`. */
export interface Mark extends CurrencyConversion {
  date: IsoDate;
  levelOn: IsoDate;
  price: Price;
}

export interface Valuation {
  cash: Cash;
  value: Cash;
  holdings: Holding[];
}

/**
 * A holding's market value. It omits cost and gain, which double the computation and which the leaderboard does not
 * need.
 */
interface PricedHolding {
  lots: Lot[];
  lastKnownPrice: CurrencyConversion & { price: Price; date: IsoDate };
  value: Cash;
  priceProblem: string | null;
}

export type PricedBalance = Omit<Valuation, "holdings"> & { pricedHoldings: PricedHolding[] };

function computePricedHolding(lots: Lot[], quoteResult: LookupResult<Quote>, mark: Mark | undefined): PricedHolding {
  const latestLot = lots.at(-1) as Lot;
  const validQuote = mapLookupResult(quoteResult, (value): LookupResult<Quote> => {
    if (value.validationProblem) return { missing: value.validationProblem };
    if (Number(value.price) <= 0) return { missing: `the feed quotes ${value.price}` };
    return value.date < latestLot.levelOn ? { missing: `the feed's last price is from ${value.date}` } : { value };
  });
  // Without a valid quote, use the last close, or else the latest lot's price. A holding is never valued at zero.
  const lastKnownPrice =
    validQuote.value ?? (mark && mark.levelOn >= latestLot.levelOn ? mark : { ...latestLot, date: latestLot.boughtOn });
  const value = computeAmount(
    sumDecimals(lots.map((lot) => lot.quantity)),
    convertPrice(lastKnownPrice.price, lastKnownPrice),
  );
  return {
    lots,
    lastKnownPrice,
    value,
    priceProblem: validQuote.missing ?? (validQuote.value.stale ? `no quote since ${lastKnownPrice.date}` : null),
  };
}

export function computePricedBalance(
  balance: AccountBalance & { marks?: Record<string, Mark> },
  quotes: ByTicker<Quote>,
): PricedBalance {
  const pricedHoldings = [...Map.groupBy(balance.lots, (lot) => lot.ticker)].map(([ticker, lots]) =>
    computePricedHolding(lots, quotes(ticker), balance.marks?.[ticker]),
  );
  return {
    cash: balance.cash,
    value: toCash(sumDecimals(pricedHoldings.map(({ value }) => value)).plus(balance.cash)),
    pricedHoldings,
  };
}

function toHolding({ lots, lastKnownPrice, value, priceProblem }: PricedHolding): Holding {
  const latestLot = lots.at(-1) as Lot;
  const shares = sumDecimals(lots.map((lot) => lot.quantity));
  const cost = sumDecimals(lots.map((lot) => convertPrice(lot.price, lot).times(lot.quantity)));
  return {
    ticker: latestLot.ticker,
    name: latestLot.name,
    quantity: toQuantity(shares),
    since: (lots[0] ?? latestLot).boughtOn,
    averageCost: toPrice(sumDecimals(lots.map((lot) => Big(lot.quantity).times(lot.price))).div(shares)),
    price: lastKnownPrice.price,
    ...pickCurrencyConversion(lastKnownPrice),
    pricedOn: lastKnownPrice.date,
    priceProblem,
    value,
    gain: toCash(Big(value).minus(toCash(cost))),
    gainFraction: cost.gt(0)
      ? computeReturn(cost, convertPrice(lastKnownPrice.price, lastKnownPrice).times(shares))
      : 0,
    stopLossPrice: latestLot.stopLossPrice,
    takeProfitPrice: latestLot.takeProfitPrice,
    lots: lots.map(({ boughtOn, quantity, stopLossPrice, takeProfitPrice, watched: exitOrdersActiveFrom }) => {
      return { boughtOn, quantity, stopLossPrice, takeProfitPrice, confirmed: exitOrdersActiveFrom !== null };
    }),
  };
}

export function toValuation({ cash, value, pricedHoldings }: PricedBalance): Valuation {
  return {
    cash,
    value,
    holdings: pricedHoldings.map(toHolding).sort((first, second) => first.ticker.localeCompare(second.ticker)),
  };
}

export function computeReturn(startingAmount: Decimal, value: Decimal): number {
  return Number((Number(value) / Number(startingAmount) - 1).toFixed(6));
}

export function listTickers(items: readonly { ticker: string }[]): string[] {
  return [...new Set(items.map(({ ticker }) => ticker))];
}
