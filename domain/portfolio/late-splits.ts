// Corrects sales that were executed at a post-split price with a pre-split share count, because the split was reported
// late.
import Big from "big.js";
import { toCash, minDecimal, toPrice, toQuantity, sumDecimals } from "../core/money.ts";
import { pickCurrencyConversion } from "../market/currency.ts";
import { computeSplitRatio } from "../market/series.ts";
import { resolvePostings, SPLIT_ADJUSTMENT_PREFIX } from "./corrections.ts";
import {
  applyEntry,
  EMPTY_BALANCE,
  sumShares,
  buildTradePosting,
  type AccountBalance,
  type Posting,
  type Trade,
} from "./ledger.ts";
import type { EndOfDayInputs } from "./end-of-day.ts";

/**
 * Returns a zero-price trade for each affected sale. It adds the shares that should remain, or removes the oversold
 * ones.
 */
export function buildSplitAdjustments(
  ledger: readonly Posting[],
  { series }: Pick<EndOfDayInputs, "series">,
): (Posting & { entry: Trade })[] {
  const idempotencyKeys = new Set(ledger.map(({ cause: idempotencyKey }) => idempotencyKey));
  let balance = EMPTY_BALANCE;
  return resolvePostings(ledger).flatMap(({ cause: idempotencyKey, entry }) => {
    const previousBalance = balance;
    balance = applyEntry(balance, entry);
    if (
      entry.kind !== "SELL" ||
      entry.imported ||
      idempotencyKey.startsWith(SPLIT_ADJUSTMENT_PREFIX) ||
      idempotencyKeys.has(SPLIT_ADJUSTMENT_PREFIX + idempotencyKey)
    )
      return [];
    const { ticker, name, date } = entry;
    const splits = series.get(ticker)?.splits ?? [];
    const countShares = ({ lots }: AccountBalance): Big =>
      sumDecimals(
        lots
          .filter((lot) => lot.ticker === ticker)
          .map((lot) => Big(lot.quantity).times(computeSplitRatio(splits, lot.levelOn, date))),
      );
    const difference = countShares(previousBalance).minus(countShares(balance)).minus(entry.quantity).round(6);
    if (difference.eq(0)) return [];
    const trade: Trade = {
      kind: difference.gt(0) ? "BUY" : "SELL",
      date,
      ticker,
      name,
      quantity: toQuantity(difference.abs()),
      price: toPrice(0),
      ...pickCurrencyConversion(entry),
      fee: toCash(0),
      stopLossPrice: null,
      takeProfitPrice: null,
      reasoning: `Corrects the share count of the sale on ${date} for a split that was listed later.`,
    };
    return buildTradePosting(SPLIT_ADJUSTMENT_PREFIX + idempotencyKey, trade) as Posting & { entry: Trade };
  });
}

/** Limits the quantity of a share removal to the shares held in `lots`. */
export function limitToHolding(
  { cause: idempotencyKey, entry }: Posting & { entry: Trade },
  { lots }: AccountBalance,
): Posting[] {
  const shareCount = minDecimal(entry.quantity, sumShares(lots, entry.ticker));
  return shareCount.gt(0) ? [{ cause: idempotencyKey, entry: { ...entry, quantity: toQuantity(shareCount) } }] : [];
}
