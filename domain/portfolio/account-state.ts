// The state that end-of-day processing keeps for an account, and how one ledger entry changes it.
import type Big from "big.js";
import { addDays, type IsoDate } from "../core/dates.ts";
import { toQuantity, type Quantity } from "../core/money.ts";
import { applyEntry, getHoldingStartDate, sumShares, type AccountBalance, type Entry, type Lot } from "./ledger.ts";
import type { ShadowOrder } from "./shadow.ts";
import type { Mark } from "./valuation.ts";

export interface AccountState extends AccountBalance {
  /** The last day with a closing value. Null until the first trade. */
  lastProcessedDate: IsoDate | null;
  /** The last close of each holding, by ticker. Later bars are unprocessed, even if they arrive late. */
  marks: Record<string, Mark>;
  shadowOrders: ShadowOrder[];
  /** Shares sold on an unprocessed day. They are still entitled to that day's dividend. */
  soldSince: { ticker: string; date: IsoDate; quantity: Quantity }[];
  /** For each ticker that it has sold, the date of the last sale. A late dividend may still be owed on it. */
  formerTickers: Record<string, IsoDate>;
}

export function createEmptyAccount(balance: AccountBalance): AccountState {
  return { ...balance, lastProcessedDate: null, marks: {}, shadowOrders: [], soldSince: [], formerTickers: {} };
}

function sumSharesBefore(lots: readonly Lot[], ticker: string, date: IsoDate): Big {
  return sumShares(
    lots.filter((lot) => getHoldingStartDate(lot) < date),
    ticker,
  );
}

/** Processing starts with the first holding. Events before the import do not apply to imported holdings. */
export function applyEntryToAccount(account: AccountState, entry: Entry): AccountState {
  const opensHolding = entry.kind === "IMPORT" || (entry.kind === "BUY" && !entry.imported);
  const lastProcessedDate = account.lastProcessedDate ?? (opensHolding ? addDays(entry.date, -1) : null);
  const reducesHolding = entry.kind === "RENAME" || (entry.kind === "SELL" && !entry.imported);
  const formerTickers =
    reducesHolding && entry.date > (account.formerTickers[entry.ticker] ?? "")
      ? { ...account.formerTickers, [entry.ticker]: entry.date }
      : account.formerTickers;
  const updatedAccount = { ...account, ...applyEntry(account, entry), lastProcessedDate, formerTickers };
  if (entry.kind !== "SELL" || entry.imported || entry.lot !== undefined || entry.date <= (lastProcessedDate ?? ""))
    return updatedAccount;
  const { ticker, date } = entry;
  const soldQuantity = toQuantity(
    sumSharesBefore(account.lots, ticker, date).minus(sumSharesBefore(updatedAccount.lots, ticker, date)),
  );
  return { ...updatedAccount, soldSince: [...account.soldSince, { ticker, date, quantity: soldQuantity }] };
}
