// Recomputes an account's past after a late price record or a ledger correction. Existing entries stay as they are:
// missing splits, dividends and exits are appended, and the closing values are computed again from the ledger.
import Big from "big.js";
import { addDays, type IsoDate } from "../core/dates.ts";
import { toCash, toPrice, toQuantity, sumDecimals, type Cash } from "../core/money.ts";
import { convertPrice } from "../market/currency.ts";
import { compareDates, countThrough, computeSplitRatio, type Dividend, type Series } from "../market/series.ts";
import { CRYPTO, NYSE } from "../market/exchange-calendars.ts";
import { resolveEntries } from "./corrections.ts";
import { buildDividendEntry } from "./dividends.ts";
import { buildSplitAdjustments, limitToHolding } from "./late-splits.ts";
import { computeAmount, applyEntry, computeCashChange, EMPTY_BALANCE, isTrade } from "./ledger.ts";
import type { DividendEntry, Entry, Lot, Posting } from "./ledger.ts";
import { type AccountState, applyEntryToAccount } from "./account-state.ts";
import { processEndOfDay, applyPostings, type EndOfDayInputs, type EndOfDayResult } from "./end-of-day.ts";
import { listTickers } from "./valuation.ts";

/** A request to process the days of `ticker` again, from `date` on. */
export interface Recheck {
  ticker: string;
  date: IsoDate;
}

/**
 * The cash and share changes of one entry. Share counts are adjusted for every split, so they are comparable across
 * dates.
 */
interface EntryEffect {
  date: IsoDate;
  kind: Entry["kind"];
  cashChange: Cash;
  shareChanges: { ticker: string; shareCount: Big; lot: Lot }[];
}

function computeEffects(entries: readonly Entry[], { series }: EndOfDayInputs): EntryEffect[] {
  const getRatio = ({ ticker, levelOn: splitAdjustedThrough }: Lot): number =>
    computeSplitRatio(series.get(ticker)?.splits ?? [], splitAdjustedThrough);
  let balance = EMPTY_BALANCE;
  const effects = entries
    .filter((entry) => !(isTrade(entry) && entry.imported))
    .map((entry): EntryEffect => {
      const lotsBefore = new Set(balance.lots);
      balance = applyEntry(balance, entry);
      const lotsAfter = new Set(balance.lots);
      const listChanges = (lots: Set<Lot>, sign: number): EntryEffect["shareChanges"] =>
        [...lots].map((lot) => ({
          ticker: lot.ticker,
          shareCount: Big(lot.quantity).times(sign * getRatio(lot)),
          lot,
        }));
      return {
        // The opening deposit is dated the day on which the persona was added, which a replay may precede.
        date: entry.kind === "DEPOSIT" ? "" : entry.date,
        kind: entry.kind,
        cashChange: computeCashChange(entry),
        shareChanges: [
          ...listChanges(lotsBefore.difference(lotsAfter), -1),
          ...listChanges(lotsAfter.difference(lotsBefore), 1),
        ],
      };
    });
  return effects.sort(compareDates);
}

/** Pays or reverses the difference between the shares that were entitled to `dividend` and those that were paid. */
function settleDividend(
  entries: readonly Entry[],
  inputs: EndOfDayInputs,
  series: Series,
  dividend: Dividend,
  result: EndOfDayResult,
): Posting[] | undefined {
  const { ticker } = series;
  const { date } = dividend;
  const changes = computeEffects(entries, inputs)
    .filter(
      (effect) => effect.date < date || (effect.date === date && (effect.kind === "RENAME" || effect.kind === "SPLIT")),
    )
    .flatMap(({ shareChanges }) => shareChanges.filter((change) => change.ticker === ticker));
  const entitledShares = sumDecimals(changes.map(({ shareCount }) => shareCount))
    .div(computeSplitRatio(series.splits, date))
    .round(6);
  const payments = entries.filter(
    (entry): entry is DividendEntry => entry.kind === "DIVIDEND" && entry.ticker === ticker && entry.date === date,
  );
  const difference = entitledShares.minus(sumDecimals(payments.map((payment) => payment.quantity)));
  const latestPayment = payments.findLast((payment) => Big(payment.quantity).gt(0));
  const isRevised =
    latestPayment !== undefined &&
    Big(latestPayment.amount).gt(0) &&
    Math.abs(dividend.amount / Number(latestPayment.price) - 1) > 0.01;
  if (difference.abs().lt("0.00001") && !isRevised) return [];
  const idempotencyKey = `dividend/${ticker}/${date}`;
  if (!latestPayment) {
    const lots = result.lots.filter((lot) => lot.ticker === ticker);
    const entry = buildDividendEntry(series, dividend, difference, lots, inputs.findConversion);
    return entry && (Big(entry.amount).gt(0) ? [{ cause: idempotencyKey, entry }] : []);
  }
  const { exitAdjustment: _applied, ...paymentFields } = latestPayment;
  const buildPosting = (
    sequence: number,
    shareCount: Big,
    amountPerShare: string,
    cash: Big,
    reasoning: string,
  ): Posting & { entry: DividendEntry } => {
    const amountDue = Big(latestPayment.amount)
      .times(shareCount)
      .times(amountPerShare)
      .div(Big(latestPayment.quantity).times(latestPayment.price));
    // A reversal is limited to the available `cash`, so that the account is never overdrawn.
    const minAmount = cash.gt(0) ? cash.neg() : Big(0);
    const payment = {
      quantity: toQuantity(shareCount),
      price: toPrice(amountPerShare),
      amount: toCash(amountDue.lt(minAmount) ? minAmount : amountDue),
    };
    return {
      cause: `${idempotencyKey}/${payments.length + sequence}`,
      entry: { ...paymentFields, ...payment, reasoning },
    };
  };
  if (!isRevised)
    return [
      buildPosting(
        1,
        difference,
        latestPayment.price,
        Big(result.cash),
        `The holding before this date was corrected to ${entitledShares.toFixed()} shares.`,
      ),
    ];
  const reasoning = `The dividend was revised from ${latestPayment.price} to ${toPrice(dividend.amount)}.`;
  const payment = buildPosting(1, entitledShares, toPrice(dividend.amount), Big(result.cash), reasoning);
  return [
    payment,
    buildPosting(
      2,
      difference.minus(entitledShares),
      latestPayment.price,
      Big(result.cash).plus(payment.entry.amount),
      reasoning,
    ),
  ];
}

/** A holding without a bar is valued at the price of `lot`. */
function computeHoldingValue(inputs: EndOfDayInputs, shareCount: Big, lot: Lot, date: IsoDate): Cash {
  const series = inputs.series.get(lot.ticker);
  const bar = series?.bars[countThrough(series.bars, date) - 1];
  const shares = shareCount.div(computeSplitRatio(series?.splits ?? [], bar?.date ?? lot.levelOn));
  if (!series || !bar) return computeAmount(shares, convertPrice(lot.price, lot));
  return computeAmount(
    shares,
    convertPrice(toPrice(bar.close), inputs.findConversion(series.currency, bar.date) ?? lot),
  );
}

function computeClosingValues(
  entries: readonly Entry[],
  inputs: EndOfDayInputs,
  from: IsoDate,
  to: IsoDate,
): EndOfDayResult["closes"] {
  const effects = computeEffects(entries, inputs);
  const calendar = inputs.crypto ? CRYPTO : NYSE;
  const holdings = new Map<string, { shareCount: Big; lot: Lot }>();
  const closes: EndOfDayResult["closes"] = [];
  let cash = Big(0);
  let appliedCount = 0;
  for (let date = from; date <= to; date = addDays(date, 1)) {
    const dueCount = countThrough(effects, date);
    for (const { cashChange, shareChanges } of effects.slice(appliedCount, dueCount)) {
      cash = cash.plus(cashChange);
      for (const { ticker, shareCount, lot } of shareChanges)
        holdings.set(ticker, { shareCount: shareCount.plus(holdings.get(ticker)?.shareCount ?? 0), lot });
    }
    appliedCount = dueCount;
    if (!calendar.isTradingDay(date)) continue;
    const values = [...holdings.values()].map(({ shareCount, lot }) =>
      computeHoldingValue(inputs, shareCount, lot, date),
    );
    closes.push({ date, value: toCash(sumDecimals(values).plus(cash)) });
  }
  return closes;
}

/** The tickers whose prices a revision from `from` needs. */
export function listRevisedTickers({ lots, formerTickers }: AccountState, from: IsoDate): string[] {
  return [
    ...listTickers(lots),
    ...Object.keys(formerTickers).filter((ticker) => (formerTickers[ticker] ?? "") >= from),
  ];
}

/**
 * Reprocesses the days in `rechecks`, then processes the new days. `ledger` is the account's whole ledger, oldest
 * first.
 */
export function reviseAccount(
  account: AccountState,
  inputs: EndOfDayInputs,
  ledger: readonly Posting[],
  rechecks: readonly Recheck[],
): EndOfDayResult {
  const adjustments = buildSplitAdjustments(ledger, inputs);
  const additions = adjustments.filter(({ entry }) => entry.kind === "BUY");
  const entries = resolveEntries([...ledger, ...additions]);
  const listEntries = (result: EndOfDayResult): Entry[] => [...entries, ...result.postings.map(({ entry }) => entry)];
  const firstHoldingPosting = ledger.find(
    ({ entry }) => entry.kind === "IMPORT" || (entry.kind === "BUY" && !entry.imported),
  );
  const [earliestDate = inputs.through] = rechecks.map(({ date }) => date).sort();
  const from =
    firstHoldingPosting && firstHoldingPosting.entry.date > earliestDate
      ? firstHoldingPosting.entry.date
      : earliestDate;
  const marks = { ...account.marks };
  for (const { ticker, date } of rechecks) {
    const mark = marks[ticker];
    const lastValidDate = addDays(date > from ? date : from, -1);
    const hasBarsSince = (inputs.series.get(ticker)?.bars.at(-1)?.date ?? "") > lastValidDate;
    if (mark && mark.date > lastValidDate && hasBarsSince) marks[ticker] = { ...mark, date: lastValidDate };
  }
  const result = processEndOfDay(
    additions.reduce<AccountState>((adjusted, { entry }) => applyEntryToAccount(adjusted, entry), {
      ...account,
      marks,
    }),
    {
      ...inputs,
      revision: {
        from,
        settleDividend: (series, dividend, partialResult) =>
          settleDividend(listEntries(partialResult), inputs, series, dividend, partialResult),
      },
    },
  );
  for (const removal of adjustments.filter(({ entry }) => entry.kind === "SELL"))
    applyPostings(result, limitToHolding(removal, result));
  const processedThrough = account.lastProcessedDate ?? "";
  const recomputedCloses = firstHoldingPosting
    ? computeClosingValues(listEntries(result), inputs, from, processedThrough)
    : [];
  return {
    ...result,
    postings: [...additions, ...result.postings],
    closes: [...recomputedCloses, ...result.closes.filter(({ date }) => date > processedThrough)],
  };
}
