// Appends and reads ledger entries. This is the only module that updates an account's cash and lots.
import Big from "big.js";
import { and, asc, desc, eq, lt, not, sql, type SQL } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { sumDecimals, type Cash } from "../../domain/core/money.ts";
import { applyEntryToAccount, type AccountState } from "../../domain/portfolio/account-state.ts";
import { UNDO_PREFIX, resolveEntries, type StoredPosting } from "../../domain/portfolio/corrections.ts";
import { isTrade, type AccountBalance, type Entry, type Posting } from "../../domain/portfolio/ledger.ts";
import { insertInBatches, type Db } from "../database.ts";
import { buildReadableJsonSql } from "../json.ts";
import { ledgerEntries, portfolios } from "../schema/portfolio.ts";
import { buildWordFilter } from "../search.ts";

export const ACCOUNT_COLUMNS = {
  cash: portfolios.cash,
  lots: portfolios.lots,
  lastProcessedDate: portfolios.lastProcessedDate,
  marks: portfolios.marks,
  shadowOrders: portfolios.shadowOrders,
  soldSince: portfolios.soldSince,
  formerTickers: portfolios.formerTickers,
};

const isUndone = sql<boolean>`exists (select from ledger_entries undo
  where undo.portfolio_id = ledger_entries.portfolio_id and undo.cause = ${UNDO_PREFIX} || ledger_entries.cause)`;

/**
 * Acquires the portfolio's row lock and returns its account. The lock prevents two orders from spending the same cash.
 */
export async function lockAccount(tx: Db, portfolioId: string): Promise<AccountState> {
  const [account] = await tx
    .select(ACCOUNT_COLUMNS)
    .from(portfolios)
    .where(eq(portfolios.id, portfolioId))
    .for("no key update");
  if (!account) throw new Error(`Portfolio ${portfolioId} was not found`);
  return account;
}

/**
 * Appends `postings` and updates the account's cash and lots. `lockedAccount` must come from `lockAccount` in the same
 * transaction. An `UNDO` entry changes earlier lots, so its caller must pass `replayedAccount`.
 */
export async function appendEntries(
  tx: Db,
  portfolioId: string,
  lockedAccount: AccountState,
  postings: Posting[],
  replayedAccount?: AccountState,
): Promise<AccountState> {
  if (postings.length === 0) return lockedAccount;
  let account = lockedAccount;
  const rows = postings.map(({ cause, entry }) => {
    account = applyEntryToAccount(account, entry);
    return { portfolioId, cause, kind: entry.kind, date: entry.date, entry, cashAfter: account.cash };
  });
  await insertInBatches(rows, (batch) => tx.insert(ledgerEntries).values(batch));
  await tx
    .update(portfolios)
    .set(replayedAccount ?? account)
    .where(eq(portfolios.id, portfolioId));
  return replayedAccount ?? account;
}

/** Calls `buildPostings` with the locked account, and appends the postings that it returns. */
export function postEntries(
  db: Db,
  portfolioId: string,
  buildPostings: (balance: AccountBalance) => Posting[],
): Promise<AccountBalance> {
  return db.transaction(async (tx) => {
    const balance = await lockAccount(tx, portfolioId);
    return appendEntries(tx, portfolioId, balance, buildPostings(balance));
  });
}

/** Returns the postings that match `filter`, oldest first. */
export function loadPostings(db: Db, portfolioId: string, filter?: SQL): Promise<StoredPosting[]> {
  const { cause, entry, id } = ledgerEntries;
  return db
    .select({ id, cause, entry })
    .from(ledgerEntries)
    .where(and(eq(ledgerEntries.portfolioId, portfolioId), filter))
    .orderBy(asc(id));
}

/** Returns the effective entries, with corrections applied. */
export async function loadEntries(db: Db, portfolioId: string): Promise<Entry[]> {
  return resolveEntries(await loadPostings(db, portfolioId));
}

export async function loadImportDate(db: Db, portfolioId: string): Promise<IsoDate | undefined> {
  return (await loadPostings(db, portfolioId, eq(ledgerEntries.cause, "import")))[0]?.entry.date;
}

/** Returns up to `limit` entries with an id below `before` that contain every word of `search`, newest first. */
export async function loadEntryPage(
  db: Db,
  portfolioId: string,
  { limit, offset = 0, before, search }: ListRequest & { before?: number },
): Promise<(Entry & { id: number; cashAfter: Cash; undone: boolean })[]> {
  const { id, entry, cashAfter, kind } = ledgerEntries;
  const searchedText = sql`(select concat_ws(' ', ${kind}, ${ledgerEntries.date}, ticker, name, reasoning)
    from json_to_record(${buildReadableJsonSql("entry")}) as fields(ticker text, name text, reasoning text))`;
  const rows = await db
    .select({ id, entry, cashAfter, undone: isUndone })
    .from(ledgerEntries)
    .where(
      and(
        eq(ledgerEntries.portfolioId, portfolioId),
        before ? lt(id, before) : undefined,
        buildWordFilter(search, [searchedText]),
      ),
    )
    .orderBy(desc(id))
    .limit(limit)
    .offset(offset);
  return rows.map((row) => ({ id: row.id, ...row.entry, cashAfter: row.cashAfter, undone: row.undone }));
}

export async function loadTradeDays(db: Db, portfolioId: string): Promise<{ buys: IsoDate[]; sells: IsoDate[] }> {
  const { kind, date } = ledgerEntries;
  const days = await db
    .selectDistinct({ kind, date })
    .from(ledgerEntries)
    .where(and(eq(ledgerEntries.portfolioId, portfolioId), not(isUndone)));
  const listDays = (action: string): IsoDate[] =>
    days
      .filter((day) => day.kind === action)
      .map((day) => day.date)
      .sort();
  return { buys: listDays("BUY"), sells: listDays("SELL") };
}

/** Sums the fees of the trades after the import entry, up to and including the date `through`. */
export async function sumFeesSinceImport(db: Db, portfolioId: string, through: IsoDate): Promise<Big> {
  const { id, date } = ledgerEntries;
  const importEntryId = sql`(select id from ledger_entries where portfolio_id = ${portfolioId} and cause = 'import')`;
  const postings = await loadPostings(
    db,
    portfolioId,
    sql`${id} > ${importEntryId} and ${date} <= ${through} and not ${isUndone}`,
  );
  return sumDecimals(postings.map(({ entry }) => (isTrade(entry) ? entry.fee : 0)));
}
