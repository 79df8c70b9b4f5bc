// Converts market quotes and historical prices to a portfolio's currency.
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { getConversion, computeRate, type CurrencyConversion } from "../../domain/market/currency.ts";
import {
  mapLookupResult,
  type ByTicker,
  type Market,
  type LookupResult,
  type Quote,
} from "../../domain/market/market.ts";
import { countThrough } from "../../domain/market/series.ts";

/** The maximum age of an exchange rate. It covers weekends and holidays. */
const MAX_RATE_AGE_DAYS = 7;

/** Fetches each currency's direct pair, and the inverse pair only if the source does not list the direct one. */
async function loadCurrencyPairs<Value>(
  quoteCurrencies: Iterable<string>,
  currency: string,
  fetchPairs: (pairs: string[]) => Promise<ByTicker<Value>>,
): Promise<Map<string, LookupResult<Value>>> {
  const requested = [...new Set(quoteCurrencies)]
    .map((quoteCurrency) => getConversion(quoteCurrency, currency).pairs)
    .filter((pairs) => pairs.length === 2);
  const resultsByPair = new Map<string, LookupResult<Value>>();
  for (const pairIndex of [0, 1] as const) {
    const pairs = requested
      .filter(([direct]) => !resultsByPair.get(direct)?.value && !("failed" in (resultsByPair.get(direct) ?? {})))
      .map((directAndInverse) => directAndInverse[pairIndex]);
    const getResult = pairs.length > 0 ? await fetchPairs(pairs) : undefined;
    for (const pair of pairs) resultsByPair.set(pair, getResult?.(pair) as LookupResult<Value>);
  }
  return resultsByPair;
}

/**
 * Wraps `market` so that quotes in other currencies include the rate to `currency`. A quote with no rate is reported as
 * missing.
 */
export function convertMarketCurrency(market: Market, currency: string): Market {
  async function loadQuotes(tickers: readonly string[], options?: { fresh: boolean }): Promise<ByTicker<Quote>> {
    const listingQuotes = await market.getQuotes(tickers, options);
    const quoteCurrencies = tickers.flatMap((ticker) => listingQuotes(ticker).value?.currency ?? []);
    const pairs = await loadCurrencyPairs(quoteCurrencies, currency, (requested) =>
      market.getQuotes(requested, options),
    );
    return (ticker) =>
      mapLookupResult(listingQuotes(ticker), (quote): LookupResult<Quote> => {
        if (quote.currency === currency) return { value: quote };
        const conversion = getConversion(quote.currency, currency);
        const rate = computeRate(conversion, (pair) => {
          const pairQuote = pairs.get(pair)?.value;
          return pairQuote && pairQuote.date >= addDays(quote.date, -MAX_RATE_AGE_DAYS) ? pairQuote.price : undefined;
        });
        if (rate !== undefined) return { value: { ...quote, rate } };
        const [direct = ""] = conversion.pairs;
        const { value: _staleQuote, ...failureDetails } = pairs.get(direct) ?? {};
        const missing = `it is quoted in ${quote.currency}, and there is no exchange rate ${direct}`;
        return {
          ...failureDetails,
          missing: "missing" in failureDetails ? `${missing} (${String(failureDetails.missing)})` : missing,
        };
      });
  }
  return { ...market, getQuotes: loadQuotes };
}

export interface ExchangeRates {
  /** Returns the conversion at the closing rate of `date`, or undefined if there is no rate. */
  on: (quoteCurrencies: string, date: IsoDate) => CurrencyConversion | undefined;
  failure: string | undefined;
}

export async function loadExchangeRates(
  market: Market,
  quoteCurrencies: Iterable<string>,
  currency: string,
  from: IsoDate,
): Promise<ExchangeRates> {
  const pairs = await loadCurrencyPairs(quoteCurrencies, currency, (requested) =>
    market.getHistory(requested, addDays(from, -MAX_RATE_AGE_DAYS)),
  );
  return {
    failure: [...pairs.values()].find((lookup) => "failed" in lookup)?.missing,
    on(listingCurrency, date) {
      if (listingCurrency === currency) return {};
      const rate = computeRate(getConversion(listingCurrency, currency), (pair) => {
        const bars = pairs.get(pair)?.value?.bars ?? [];
        const bar = bars[countThrough(bars, date) - 1];
        return bar && bar.date >= addDays(date, -MAX_RATE_AGE_DAYS) ? bar.close : undefined;
      });
      return rate === undefined ? undefined : { currency: listingCurrency, rate };
    },
  };
}
