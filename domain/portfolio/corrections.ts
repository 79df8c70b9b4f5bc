// Corrections of a ledger: closing a holding, renaming it, and cancelling an entry. Each one appends new entries.
import Big from "big.js";
import { type IsoDate } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { toCash, toQuantity, type Price } from "../core/money.ts";
import type { CurrencyConversion } from "../market/currency.ts";
import { applyEntry, computeCashChange, EMPTY_BALANCE, isTrade, sumShares } from "./ledger.ts";
import type { AccountBalance, Entry, Lot, Posting, Trade } from "./ledger.ts";

export const UNDO_PREFIX = "undo/";
/** Prefixes a sale's `cause` to form the `cause` of the entry that adjusts the sale for a late-reported split. */
export const SPLIT_ADJUSTMENT_PREFIX = "late-split/";

export type Correction =
  | { kind: "close"; ticker: string; price: Price; date?: IsoDate | undefined }
  | { kind: "rename"; ticker: string; newTicker: string; ratio?: string | undefined }
  | { kind: "undo"; entryId: number };

export type StoredPosting = Posting & { id: number };

/** Returns a no-op replacement for a cancelled `entry`, so that end-of-day processing does not post it again. */
function neutralizeEntry(entry: Entry, isDependent: boolean): Entry[] {
  if (entry.kind === "SPLIT") return [{ ...entry, ratio: "1" }];
  if (entry.kind === "DIVIDEND") return [{ ...entry, amount: toCash(0), exitAdjustment: undefined }];
  if (entry.kind !== "SELL" || entry.lot === undefined) return [];
  return [{ kind: "RESTORE", date: entry.date, ticker: entry.ticker, lot: entry.lot, ignoresBar: !isDependent }];
}

export function resolvePostings<Item extends Posting>(postings: readonly Item[]): Item[] {
  const cancellations = new Map(
    postings.flatMap(({ cause: idempotencyKey, entry }) =>
      entry.kind === "UNDO" ? [[idempotencyKey.slice(UNDO_PREFIX.length), entry]] : [],
    ),
  );
  return postings.flatMap((posting) => {
    const cancellation = cancellations.get(posting.cause);
    if (!cancellation) return posting.entry.kind === "UNDO" ? [] : [posting];
    return neutralizeEntry(posting.entry, cancellation.isDependent === true).map((entry) => ({ ...posting, entry }));
  });
}

/** Returns the effective entries after cancellations, oldest first. */
export function resolveEntries(postings: readonly Posting[]): Entry[] {
  return resolvePostings(postings).map(({ entry }) => entry);
}

function describeEntry({ id, entry }: StoredPosting): string {
  const quantityText = isTrade(entry) ? ` ${entry.quantity}` : "";
  return `entry ${id} (${entry.kind}${quantityText}${"ticker" in entry ? ` ${entry.ticker}` : ""} on ${entry.date})`;
}

function isCovered({ lots }: AccountBalance, sale: Trade): boolean {
  if (sale.lot === undefined) return sumShares(lots, sale.ticker).gte(sale.quantity);
  return lots.some((lot) => lot.id === sale.lot && lot.ticker === sale.ticker && Big(lot.quantity).eq(sale.quantity));
}

/** Returns the first sale whose quantity is not covered by the preceding effective entries. */
function findUncoveredSale(postings: readonly StoredPosting[]): (StoredPosting & { entry: Trade }) | undefined {
  let balance = EMPTY_BALANCE;
  for (const posting of resolvePostings(postings)) {
    const { entry } = posting;
    if (entry.kind === "SELL" && !entry.imported && !isCovered(balance, entry)) return { ...posting, entry };
    balance = applyEntry(balance, entry);
  }
  return undefined;
}

/** Cancels `target`, and each later stop or target sale that depended on it. A later ordered sale is never cancelled. */
export function buildUndoPostings(ledger: readonly StoredPosting[], target: StoredPosting, today: IsoDate): Posting[] {
  const { entry } = target;
  if (!("ticker" in entry) || entry.kind === "UNDO" || (isTrade(entry) && entry.imported)) {
    const undoableKinds = "a trade, dividend, split, rename or confirmation of stops that was made here";
    throw new DomainError("invalid", `Cannot undo ${describeEntry(target)}. Only ${undoableKinds} can be undone.`);
  }
  if (ledger.some(({ cause: idempotencyKey }) => idempotencyKey === UNDO_PREFIX + target.cause))
    throw new DomainError("conflict", `Cannot undo ${describeEntry(target)}, which is already undone.`);
  const buildUndo = (cancelled: StoredPosting): StoredPosting => ({
    id: 0,
    cause: UNDO_PREFIX + cancelled.cause,
    entry: {
      kind: "UNDO",
      date: today,
      ticker: "ticker" in cancelled.entry ? cancelled.entry.ticker : entry.ticker,
      amount: toCash(Big(computeCashChange(cancelled.entry)).neg()),
      ...(cancelled !== target && { isDependent: true }),
      reasoning: `Undoes ${describeEntry(cancelled)}${cancelled === target ? "" : `, which depended on entry ${target.id}`}.`,
    },
  });
  const adjustments = ledger.filter(
    ({ cause: idempotencyKey }) =>
      idempotencyKey === SPLIT_ADJUSTMENT_PREFIX + target.cause &&
      !ledger.some((other) => other.cause === UNDO_PREFIX + idempotencyKey),
  );
  const undoPostings = [target, ...adjustments].map(buildUndo);
  for (let sale; (sale = findUncoveredSale([...ledger, ...undoPostings]));) {
    if (sale.entry.lot === undefined)
      throw new DomainError(
        "conflict",
        `Without entry ${target.id}, ${describeEntry(sale)} sells shares that were not held. Undo that first.`,
      );
    undoPostings.push(buildUndo(sale));
  }
  return undoPostings;
}

function findLastChangeDate(entries: readonly Entry[], ticker: string): IsoDate {
  const changesHolding = (entry: Entry): boolean =>
    entry.kind === "IMPORT" ||
    (entry.kind === "RENAME" && entry.newTicker === ticker) ||
    ((entry.kind === "SPLIT" || (isTrade(entry) && !entry.imported)) && entry.ticker === ticker);
  return entries.filter(changesHolding).reduce((latest, { date }) => (date > latest ? date : latest), "");
}

export interface CloseRequest {
  ticker: string;
  price: Price;
  date: IsoDate;
  conversion: CurrencyConversion;
}

/** Sells the whole holding at a given price and for no fee, as a takeover or a liquidation does. */
export function buildCloseEntry(
  balance: AccountBalance,
  entries: readonly Entry[],
  { ticker, price, date, conversion }: CloseRequest,
): Trade {
  const lastChangeDate = findLastChangeDate(entries, ticker);
  if (date < lastChangeDate)
    throw new DomainError(
      "invalid",
      `The date ${date} is before the last change to the holding of ${ticker}, on ${lastChangeDate}.`,
    );
  return {
    kind: "SELL",
    date,
    ticker,
    name: (balance.lots.findLast((lot) => lot.ticker === ticker) as Lot).name,
    quantity: toQuantity(sumShares(balance.lots, ticker)),
    price,
    ...conversion,
    fee: toCash(0),
    stopLossPrice: null,
    takeProfitPrice: null,
    reasoning: `The owner closed the holding at ${price}.`,
  };
}

export interface RenameRequest {
  requestId: string;
  ticker: string;
  newTicker: string;
  /** Absent where the share count changes only by the splits that the new ticker lists. */
  ratio: string | undefined;
  /** The date of the old ticker's last close. */
  lastPricedOn: IsoDate;
  /** The dates of the new ticker's bars. */
  newBarDates: readonly IsoDate[];
}

/** The rename takes effect with the new ticker's first bar after the old ticker's last. */
export function buildRenameEntry(entries: readonly Entry[], renaming: RenameRequest, today: IsoDate): Entry {
  const { ticker, newTicker, ratio = "1" } = renaming;
  const lastChangeDate = findLastChangeDate(entries, ticker);
  const lastKnownDate = lastChangeDate > renaming.lastPricedOn ? lastChangeDate : renaming.lastPricedOn;
  const date = renaming.newBarDates.find((barDate) => barDate > lastKnownDate) ?? today;
  const splitAdjustedThrough = renaming.ratio === undefined && lastKnownDate < date ? lastKnownDate : date;
  return {
    kind: "RENAME",
    date,
    ticker,
    newTicker,
    requestId: renaming.requestId,
    ratio,
    levelOn: splitAdjustedThrough,
    reasoning: `Each share of ${ticker} became ${ratio} of ${newTicker}.`,
  };
}
