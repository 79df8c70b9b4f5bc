// Restates imported trades for the splits and renames that an export lists separately in `other_entries`.
import Big from "big.js";
import { z } from "zod";
import { DomainError } from "../core/errors.ts";
import { decimalSchema, toPrice } from "../core/money.ts";
import { tickerSchema } from "../market/ticker.ts";
import { splitShares, type Trade } from "./ledger.ts";

const MAX_CORPORATE_ACTIONS = 1_000;

const corporateActionSchema = z.object({
  kind: z.enum(["SPLIT", "RENAME"]),
  date: z.iso.date(),
  ticker: tickerSchema,
  newTicker: tickerSchema.optional(),
  ratio: decimalSchema.refine((ratio) => Big(ratio).gt(0)),
});

/** Converts each of `trades` to its ticker and share count at the export date, so that sells match their buys. */
export function restateTrades(trades: readonly Trade[], otherEntries: readonly unknown[]): Trade[] {
  const actions = otherEntries.flatMap((entry) => corporateActionSchema.safeParse(entry).data ?? []);
  if (actions.length > MAX_CORPORATE_ACTIONS)
    throw new DomainError(
      "too-large",
      `The state file has more than the limit of ${MAX_CORPORATE_ACTIONS} splits and renames.`,
    );
  return trades.map((trade) =>
    actions.reduce((restated, { ticker, newTicker = ticker, date, ratio }) => {
      if (ticker !== restated.ticker || date <= trade.date) return restated;
      const adjustedFields = {
        quantity: splitShares(restated.quantity, ratio),
        price: toPrice(Big(restated.price).div(ratio)),
      };
      return { ...restated, ticker: newTicker, ...adjustedFields };
    }, trade),
  );
}
