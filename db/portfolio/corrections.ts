// Stores a ledger correction: its entries, the recomputed account, and the resulting rechecks.
import Big from "big.js";
import { DomainError } from "../../domain/core/errors.ts";
import { resolveEntries, UNDO_PREFIX, type StoredPosting } from "../../domain/portfolio/corrections.ts";
import { EMPTY_BALANCE, type Posting } from "../../domain/portfolio/ledger.ts";
import { applyEntryToAccount, type AccountState } from "../../domain/portfolio/account-state.ts";
import type { Db } from "../database.ts";
import { appendEntries, loadPostings, lockAccount } from "./ledger.ts";
import { addRechecks } from "./rechecks.ts";

/** Calls `buildPostings` with the locked account, appends the postings, and returns them. */
export async function appendCorrection(
  tx: Db,
  accountId: string,
  buildPostings: (account: AccountState, ledger: StoredPosting[]) => Posting[],
): Promise<Posting[]> {
  const account = await lockAccount(tx, accountId);
  const ledger = await loadPostings(tx, accountId);
  const postings = buildPostings(account, ledger);
  if (postings.length === 0) return postings;
  const emptyAccount = { ...account, ...EMPTY_BALANCE, soldSince: [] };
  const replayedAccount = resolveEntries([...ledger, ...postings]).reduce(applyEntryToAccount, emptyAccount);
  if (Big(replayedAccount.cash).lt(0) && Big(replayedAccount.cash).lt(account.cash)) {
    throw new DomainError(
      "conflict",
      `This correction would leave cash at ${replayedAccount.cash}, because the money has been spent since. Undo a later buy, or sell something, first.`,
    );
  }
  await appendEntries(tx, accountId, account, postings, replayedAccount);
  const affectedPostings = postings.map(
    (posting) => ledger.find(({ cause }) => UNDO_PREFIX + cause === posting.cause) ?? posting,
  );
  const rechecks = affectedPostings.flatMap(({ entry }) => {
    const tickers = entry.kind === "RENAME" ? [entry.ticker, entry.newTicker] : "ticker" in entry ? [entry.ticker] : [];
    return tickers.map((ticker) => ({ ticker, date: entry.date }));
  });
  await addRechecks(tx, accountId, rechecks);
  return postings;
}
