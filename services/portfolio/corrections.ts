// Applies the owner's ledger corrections. A correction about a security itself also applies to the shadow account.
import Big from "big.js";
import { appendCorrection } from "../../db/portfolio/corrections.ts";
import { deriveShadowId } from "../../db/portfolio/end-of-day.ts";
import { addFeedback } from "../../db/portfolio/guidance.ts";
import { loadPortfolio, type Portfolio } from "../../db/portfolio/portfolios.ts";
import { DomainError, catchDomainError } from "../../domain/core/errors.ts";
import { pickCurrencyConversion } from "../../domain/market/currency.ts";
import type { MarketTime } from "../../domain/market/market.ts";
import type { AccountState } from "../../domain/portfolio/account-state.ts";
import { assertSameSource, validateMarketDate } from "../../domain/portfolio/checks.ts";
import {
  buildCloseEntry,
  buildRenameEntry,
  buildUndoPostings,
  resolveEntries,
  UNDO_PREFIX,
  type Correction,
  type StoredPosting,
} from "../../domain/portfolio/corrections.ts";
import { getHoldingStartDate, type Entry, type Lot, type Posting } from "../../domain/portfolio/ledger.ts";
import { loadExchangeRates } from "../market/currency-conversion.ts";
import { processPendingAccountEvents } from "./account-events.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { advanceShadowAccount } from "./shadow.ts";

type BuildPostings = (account: AccountState, ledger: StoredPosting[]) => Posting[];

interface CorrectionPlan {
  buildOwnerPostings: BuildPostings;
  buildShadowPostings: BuildPostings;
  /** The error message if neither account has anything to correct. */
  notFoundMessage: string;
}

interface CorrectionContext extends MarketDependencies {
  portfolio: Portfolio;
  accounts: AccountState[];
  time: MarketTime;
  /** The idempotency key of the new entry. */
  idempotencyKey: string;
}

function findLot(accounts: readonly AccountState[], ticker: string): Lot | undefined {
  return accounts.flatMap(({ lots }) => lots).find((lot) => lot.ticker === ticker);
}

function restrictToHolders(
  ticker: string,
  idempotencyKey: string,
  buildEntry: (account: AccountState, entries: Entry[]) => Entry,
): BuildPostings {
  return (account, ledger) =>
    findLot([account], ticker) ? [{ cause: idempotencyKey, entry: buildEntry(account, resolveEntries(ledger)) }] : [];
}

async function planClose(
  context: CorrectionContext,
  correction: Correction & { kind: "close" },
): Promise<CorrectionPlan> {
  const { market, portfolio, accounts, time, idempotencyKey } = context;
  const { ticker, price, date = time.date } = correction;
  if (date > time.date) throw new DomainError("invalid", `The date ${date} is after the market's date, ${time.date}.`);
  const listingCurrency = findLot(accounts, ticker)?.currency;
  const [quotes, rates] = await Promise.all([
    market.getQuotes([ticker]),
    loadExchangeRates(market, listingCurrency === undefined ? [] : [listingCurrency], portfolio.persona.currency, date),
  ]);
  const buildClosePostings = restrictToHolders(ticker, idempotencyKey, (account, entries) => {
    const lastConversion = pickCurrencyConversion(account.marks[ticker] ?? findLot([account], ticker) ?? {});
    const conversion = (listingCurrency === undefined ? undefined : rates.on(listingCurrency, date)) ?? lastConversion;
    return buildCloseEntry(account, entries, { ticker, price, date, conversion });
  });
  // Closing a ticker that still trades is the owner's decision, so it does not apply to the shadow account.
  const isStillTrading = quotes(ticker).value?.stale === false || "failed" in quotes(ticker);
  return {
    buildOwnerPostings: buildClosePostings,
    buildShadowPostings: isStillTrading ? () => [] : buildClosePostings,
    notFoundMessage: `${portfolio.id} does not hold ${ticker}.`,
  };
}

async function planRename(
  context: CorrectionContext,
  correction: Correction & { kind: "rename" },
): Promise<CorrectionPlan> {
  const { market, portfolio, accounts, time, idempotencyKey } = context;
  const { ticker, newTicker, ratio } = correction;
  const lot = findLot(accounts, ticker);
  if (ticker === newTicker) throw new DomainError("invalid", `The new ticker must differ from ${ticker}.`);
  if (ratio !== undefined && Big(ratio).lte(0))
    throw new DomainError("invalid", `The ratio must be above zero, not ${ratio}.`);
  const history = (await market.getHistory([newTicker], lot ? getHoldingStartDate(lot) : time.date))(newTicker);
  if (history.missing !== undefined)
    throw new DomainError(
      history.failed ? "unavailable" : "invalid",
      `There are no prices for ${newTicker}: ${history.missing}.`,
    );
  const listingCurrency = lot?.currency ?? portfolio.persona.currency;
  if (lot && history.value.currency !== listingCurrency) {
    const currencies = `${ticker} is quoted in ${listingCurrency}, and ${newTicker} in ${history.value.currency}`;
    throw new DomainError("invalid", `${currencies}. Close the holding and buy the new ticker instead.`);
  }
  const newBarDates = history.value.bars.map(({ date }) => date);
  const buildRenamePostings = restrictToHolders(ticker, idempotencyKey, (account, entries) => {
    const lastPricedOn = account.marks[ticker]?.date ?? "";
    return buildRenameEntry(
      entries,
      { requestId: idempotencyKey, ticker, newTicker, ratio, lastPricedOn, newBarDates },
      time.date,
    );
  });
  return {
    buildOwnerPostings: buildRenamePostings,
    buildShadowPostings: buildRenamePostings,
    notFoundMessage: `${portfolio.id} does not hold ${ticker}.`,
  };
}

function planUndo({ portfolio, time }: CorrectionContext, entryId: number): CorrectionPlan {
  let sharedKey: string | undefined;
  return {
    buildOwnerPostings(_, ledger) {
      const target = ledger.find(({ id }) => id === entryId);
      // An order's fill has the same idempotency key in both ledgers, but undoing it applies only to the owner's.
      sharedKey = target?.cause.startsWith("p-") ? undefined : target?.cause;
      return target ? buildUndoPostings(ledger, target, time.date) : [];
    },
    buildShadowPostings(_, ledger) {
      const target = ledger.find(({ cause }) => cause === sharedKey);
      const isUndone = ledger.some(({ cause }) => cause === UNDO_PREFIX + sharedKey);
      return target && !isUndone ? buildUndoPostings(ledger, target, time.date) : [];
    },
    notFoundMessage: `The ledger of ${portfolio.id} has no entry ${entryId}.`,
  };
}

/** Appends the correction, and recomputes the splits, dividends, exits and closing values that came after it. */
export async function correctLedger(
  dependencies: MarketDependencies,
  portfolio: Portfolio,
  correction: Correction,
  requestId: string,
): Promise<void> {
  const { db, market } = dependencies;
  const { id } = portfolio;
  assertSameSource(portfolio, market.source);
  const time = await market.getTime();
  const dateProblem = validateMarketDate(portfolio, time);
  if (dateProblem !== undefined) throw new DomainError("conflict", dateProblem);
  const processAccounts = (current: Portfolio) =>
    Promise.all([
      processPendingAccountEvents(dependencies, current, time),
      advanceShadowAccount(dependencies, current, time),
    ]);
  const accounts = (await processAccounts(portfolio)).map(({ account }) => account);
  const context = { ...dependencies, portfolio, accounts, time, idempotencyKey: `${correction.kind}/${requestId}` };
  const plan =
    correction.kind === "close"
      ? await planClose(context, correction)
      : correction.kind === "rename"
        ? await planRename(context, correction)
        : planUndo(context, correction.entryId);
  await db.transaction(async (tx) => {
    let isRepeat = false;
    const ownerPostings = await appendCorrection(tx, id, (account, ledger) => {
      isRepeat = ledger.some(({ cause }) => cause === context.idempotencyKey);
      return isRepeat ? [] : plan.buildOwnerPostings(account, ledger);
    });
    if (isRepeat) return;
    const correctShadow = (savepoint: typeof tx): Promise<Posting[]> =>
      appendCorrection(savepoint, deriveShadowId(id, market.source), plan.buildShadowPostings);
    // The correction may be invalid for the shadow account's own trades. That must not fail the owner's correction.
    const shadowResult = await catchDomainError(tx.transaction(correctShadow));
    if (ownerPostings.length === 0 && shadowResult instanceof DomainError) throw shadowResult;
    if (ownerPostings.length === 0 && Array.isArray(shadowResult) && shadowResult.length === 0)
      throw new DomainError("not-found", plan.notFoundMessage);
    const notes = ownerPostings.flatMap(({ entry }) =>
      "reasoning" in entry ? [`Ledger correction, ${entry.kind}: ${entry.reasoning}`] : [],
    );
    await addFeedback(tx, id, time.date, notes);
  });
  await processAccounts(await loadPortfolio(db, id));
}
