// Turns a listed dividend into a ledger entry.
import Big from "big.js";
import { addDays } from "../core/dates.ts";
import { toPrice, toQuantity, type Decimal } from "../core/money.ts";
import { convertPrice, pickCurrencyConversion, type CurrencyConversion } from "../market/currency.ts";
import { countThrough, computeSplitRatio, type Dividend, type Series } from "../market/series.ts";
import { computeAmount, type DividendEntry, type Lot } from "./ledger.ts";

/** A dividend of at least this fraction of the previous close is special: its price drop must not trigger a stop. */
const MIN_SPECIAL_YIELD = 0.05;

export type FindConversion = (quoteCurrency: string, date: string) => CurrencyConversion | undefined;

function isSpecialDividend({ bars, splits }: Series, date: string, amount: number): boolean {
  const previousBar = bars[countThrough(bars, addDays(date, -1)) - 1];
  return (
    previousBar !== undefined &&
    amount >= (previousBar.close / computeSplitRatio(splits, previousBar.date, date)) * MIN_SPECIAL_YIELD
  );
}

/** `lots` are the account's current lots of the ticker. Returns undefined if the exchange rate is missing. */
export function buildDividendEntry(
  series: Series,
  { date, amount, currency = series.currency }: Dividend,
  shareCount: Decimal,
  lots: readonly Lot[],
  findConversion: FindConversion,
): DividendEntry | undefined {
  const latestLot = lots.at(-1);
  const listingConversion = findConversion(series.currency, date) ?? (latestLot && pickCurrencyConversion(latestLot));
  const conversion = currency === series.currency ? listingConversion : findConversion(currency, date);
  if (!conversion) return undefined;
  const amountPerShare = convertPrice(amount, conversion);
  const listingCurrencyAmount =
    currency === series.currency ? Big(amount) : amountPerShare.div(listingConversion?.rate ?? 1);
  const entry: DividendEntry = {
    kind: "DIVIDEND",
    date,
    ticker: series.ticker,
    quantity: toQuantity(shareCount),
    price: toPrice(amount),
    amount: computeAmount(shareCount, amountPerShare),
    ...(conversion.currency !== undefined && { currency }),
  };
  if (!isSpecialDividend(series, date, listingCurrencyAmount.toNumber())) return entry;
  const exitAdjustment = toPrice(
    listingCurrencyAmount.div(computeSplitRatio(series.splits, date, latestLot?.levelOn ?? date)),
  );
  return {
    ...entry,
    exitAdjustment,
    reasoning: `A special dividend, which lowers stops and targets by ${exitAdjustment}.`,
  };
}
