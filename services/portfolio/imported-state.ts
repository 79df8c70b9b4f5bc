// Prepares the holdings that a new portfolio starts with, from a state file or from another portfolio.
import { loadSeriesMetadata } from "../../db/market/series.ts";
import type { Portfolio } from "../../db/portfolio/portfolios.ts";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { pickCurrencyConversion, USD } from "../../domain/market/currency.ts";
import { getExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import { assertSameSource, validateMarketDate } from "../../domain/portfolio/checks.ts";
import type { Lot } from "../../domain/portfolio/ledger.ts";
import type { Persona } from "../../domain/portfolio/persona.ts";
import { buildState, type State } from "../../domain/portfolio/state-file.ts";
import { listTickers } from "../../domain/portfolio/valuation.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import type { MarketDependencies } from "./end-of-day.ts";
import { exportState } from "./service.ts";

/** Adds the current exchange rate to each foreign-currency lot of `state` that has no `rate`. */
export async function addExchangeRates(
  { market }: MarketDependencies,
  state: State,
  { currency }: Persona,
): Promise<State> {
  if (state.currency !== undefined && state.currency !== currency)
    throw new DomainError(
      "invalid",
      `The state file is in ${state.currency}, and the persona's display_currency is ${currency}.`,
    );
  const quotes = await convertMarketCurrency(market, currency).getQuotes(listTickers(state.lots));
  const lots = state.lots.map((lot): Lot => {
    const { value: quote, missing } = quotes(lot.ticker);
    const mayBeForeign = currency !== USD || !getExchangeCalendar(lot.ticker).holidaysKnown;
    if (!quote && mayBeForeign && lot.rate === undefined && state.currency === undefined) {
      const advice = 'Try again, or give the holding a "currency" and a "rate" in the file.';
      throw new DomainError("invalid", `The cost of ${lot.ticker} cannot be converted: ${missing}. ${advice}`);
    }
    // Before today's open, the lot is split-adjusted only through the last session.
    const splitAdjustedThrough = quote && !quote.stale && quote.date < lot.levelOn ? quote.date : lot.levelOn;
    return {
      ...lot,
      levelOn: splitAdjustedThrough,
      ...(lot.rate === undefined && quote && pickCurrencyConversion(quote)),
    };
  });
  return { ...state, lots };
}

/**
 * Throws if a lot has a split after `today` and on or before `writtenOn`, because that split would be applied twice.
 */
export async function assertNoFutureSplit(
  { db, market }: MarketDependencies,
  { lots, writtenOn }: State,
  today: IsoDate,
): Promise<void> {
  for (const { ticker, splits } of (await loadSeriesMetadata(db, market.source, listTickers(lots))).values()) {
    const split = splits.find(({ date }) => date > today && date <= writtenOn);
    if (split)
      throw new DomainError(
        "conflict",
        `The state file is from ${writtenOn}, after ${ticker} split on ${split.date}, and the market's date is ${today}. Advance the market date first.`,
      );
  }
}

export async function buildCloneState(dependencies: MarketDependencies, original: Portfolio): Promise<State> {
  assertSameSource(original, dependencies.market.source);
  const time = await dependencies.market.getTime();
  const { date } = time;
  const dateProblem = validateMarketDate(original, time);
  if (dateProblem !== undefined) throw new DomainError("conflict", dateProblem);
  const state = buildState(await exportState(dependencies, original), date);
  // Exit orders that are active in `original` need no second confirmation.
  const { lots } = original;
  const exitOrdersActiveFrom = { date, from: "close" } as const;
  return {
    ...state,
    lots: state.lots.map((lot, index) => (lots[index]?.watched ? { ...lot, watched: exitOrdersActiveFrom } : lot)),
  };
}
