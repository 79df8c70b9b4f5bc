// Stores the results of end-of-day processing, and maintains the shadow account's row.
import { and, asc, eq, inArray, sql, not } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import type { FillPolicy } from "../../domain/market/market.ts";
import { applyEntryToAccount, createEmptyAccount, type AccountState } from "../../domain/portfolio/account-state.ts";
import { buildExitAlerts, buildDeferralAlerts } from "../../domain/portfolio/alerts.ts";
import type { EndOfDayResult } from "../../domain/portfolio/end-of-day.ts";
import { EMPTY_BALANCE, type Posting } from "../../domain/portfolio/ledger.ts";
import type { Point } from "../../domain/portfolio/performance.ts";
import { buildShadowOrders } from "../../domain/portfolio/shadow.ts";
import { raiseAlerts } from "../alerts.ts";
import { insertInBatches, type Db } from "../database.ts";
import { closingValues, ledgerEntries, portfolios } from "../schema/portfolio.ts";
import { proposals } from "../schema/review.ts";
import { addFeedback } from "./guidance.ts";
import { appendEntries, lockAccount, loadPostings, ACCOUNT_COLUMNS } from "./ledger.ts";
import { deleteRechecks, listRechecks, addRechecks, type StoredRecheck } from "./rechecks.ts";

/** Calls `processDays` with the locked account, and stores its result in one transaction. */
export function saveEndOfDayResult(
  db: Db,
  id: string,
  rechecks: readonly StoredRecheck[],
  processDays: (account: AccountState, ledger: Posting[]) => EndOfDayResult | undefined,
): Promise<{ account: AccountState; isProcessed: boolean }> {
  return db.transaction(async (tx) => {
    const account = await lockAccount(tx, id);
    const result = processDays(account, rechecks.length > 0 ? await loadPostings(tx, id) : []);
    if (!result) return { account, isProcessed: false };
    await deleteRechecks(tx, rechecks);
    await addRechecks(tx, id, result.deferredDividends);
    const { postings, closes, lastProcessedDate, marks, shadowOrders, soldSince } = result;
    const updatedAccount = await appendEntries(tx, id, account, postings);
    await tx.update(portfolios).set({ lastProcessedDate, marks, shadowOrders, soldSince }).where(eq(portfolios.id, id));
    await insertInBatches(closes, (batch) =>
      tx
        .insert(closingValues)
        .values(batch.map((close) => ({ portfolioId: id, ...close })))
        .onConflictDoUpdate({
          target: [closingValues.portfolioId, closingValues.date],
          set: { value: sql`excluded.value` },
        }),
    );
    const exitAlerts = id.includes(SHADOW_ID_INFIX) ? [] : buildExitAlerts(id, postings);
    const deferralAlerts = id.includes(SHADOW_ID_INFIX) ? [] : buildDeferralAlerts(id, result.deferredDividends);
    await raiseAlerts(tx, [...exitAlerts, ...deferralAlerts]);
    await addFeedback(
      tx,
      id,
      lastProcessedDate ?? "",
      exitAlerts.map(({ title, text }) => `${title}: ${text}`),
    );
    return { account: { ...updatedAccount, lastProcessedDate, marks, shadowOrders, soldSince }, isProcessed: true };
  });
}

export async function saveProcessingProblem(db: Db, id: string, processingProblem: string | null): Promise<void> {
  await db.update(portfolios).set({ processingProblem }).where(eq(portfolios.id, id));
}

export function loadCloses(db: Db, portfolioId: string, limit?: number): Promise<Point[]> {
  const { date, value } = closingValues;
  const query = db
    .select({ date, value })
    .from(closingValues)
    .where(eq(closingValues.portfolioId, portfolioId))
    .orderBy(asc(date));
  return limit === undefined ? query : query.limit(limit);
}

/** Cannot occur in a portfolio id, which never contains a slash. */
const SHADOW_ID_INFIX = "/shadow/";

/** A portfolio has one shadow account per price `source`, because a persona often runs on imported prices first. */
export function deriveShadowId(portfolioId: string, source: string): string {
  return `${portfolioId}${SHADOW_ID_INFIX}${source}`;
}

export interface ShadowUpdate {
  /** The stored shadow account, with `postings` applied and the orders of `proposalIds` queued. */
  account: AccountState & { id: string; hasRechecks: boolean };
  /** The `DEPOSIT`, `IMPORT` and `CONFIRM` postings of the owner's ledger that are not yet in the shadow ledger. */
  postings: Posting[];
  proposalIds: string[];
}

/** Returns the shadow account with the portfolio's uncopied postings and proposals applied. Read-only. */
export async function loadShadowUpdate(
  db: Db,
  portfolioId: string,
  source: string,
  fillPolicy: FillPolicy,
): Promise<ShadowUpdate> {
  const id = deriveShadowId(portfolioId, source);
  const isShared = inArray(ledgerEntries.kind, ["DEPOSIT", "IMPORT", "CONFIRM"]);
  const [stored = createEmptyAccount(EMPTY_BALANCE)] = await db
    .select(ACCOUNT_COLUMNS)
    .from(portfolios)
    .where(eq(portfolios.id, id));
  const copiedKeys = new Set((await loadPostings(db, id, isShared)).map(({ cause }) => cause));
  const postings = (await loadPostings(db, portfolioId, isShared)).filter(({ cause }) => !copiedKeys.has(cause));
  const unshadowedProposals = await db
    .select({ id: proposals.id, lines: proposals.lines, rules: proposals.rules, createdAt: proposals.createdAt })
    .from(proposals)
    .where(and(eq(proposals.portfolioId, portfolioId), eq(proposals.priceSource, source), not(proposals.shadowed)))
    .orderBy(asc(proposals.createdAt));
  const account = {
    ...postings.reduce((state, { entry }) => applyEntryToAccount(state, entry), stored),
    id,
    shadowOrders: [
      ...stored.shadowOrders,
      ...unshadowedProposals.flatMap((proposal) => buildShadowOrders(proposal, fillPolicy)),
    ],
    hasRechecks: (await listRechecks(db, id)).length > 0,
  };
  return { account, postings, proposalIds: unshadowedProposals.map((proposal) => proposal.id) };
}

/** Stores the result of `loadShadowUpdate` under the shadow account's row lock. */
export function enqueueShadowOrders(
  db: Db,
  portfolioId: string,
  source: string,
  fillPolicy: FillPolicy,
): Promise<ShadowUpdate["account"]> {
  const id = deriveShadowId(portfolioId, source);
  return db.transaction(async (tx) => {
    const [owner] = await tx.select().from(portfolios).where(eq(portfolios.id, portfolioId));
    const { startingAmount, cashFloor } = owner as NonNullable<typeof owner>;
    const initialRow = { id, personaVersion: 0, startingAmount, cashFloor, priceSource: source, ...EMPTY_BALANCE };
    await tx.insert(portfolios).values(initialRow).onConflictDoNothing();
    const lockedAccount = await lockAccount(tx, id);
    const { account, postings, proposalIds } = await loadShadowUpdate(tx, portfolioId, source, fillPolicy);
    await appendEntries(tx, id, lockedAccount, postings);
    if (proposalIds.length === 0) return account;
    await tx.update(proposals).set({ shadowed: true }).where(inArray(proposals.id, proposalIds));
    await tx.update(portfolios).set({ shadowOrders: account.shadowOrders }).where(eq(portfolios.id, id));
    return account;
  });
}

/** Returns the ids of portfolios whose own account or shadow account may have unprocessed days or rechecks. */
export async function listUnprocessedPortfolios(db: Db, date: IsoDate, source: string): Promise<string[]> {
  const { rows } = await db.execute<{ id: string }>(sql`
    select id from portfolios where id in (
      select split_part(id, '/', 1) from portfolios
        where price_source = ${source} and (kept_through < ${date} or shadow_orders::text <> '[]')
      union select id from portfolios owner where price_source = ${source} and persona_version > 0
        and not exists (select from portfolios where id = owner.id || ${deriveShadowId("", source)})
      union select split_part(portfolio_id, '/', 1) from account_rechecks
      union select portfolio_id from proposals where price_source = ${source} and not shadowed)`);
  return rows.map(({ id }) => id);
}
