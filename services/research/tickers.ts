// Reads a ticker's prices, filings, holders and past calls.
import { listPortfolios } from "../../db/portfolio/portfolios.ts";
import { listTickerCalls } from "../../db/review/ticker-calls.ts";
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError, getErrorMessage } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { toPrice } from "../../domain/core/money.ts";
import { getMajorCurrency } from "../../domain/market/currency.ts";
import type { Market } from "../../domain/market/market.ts";
import { adjustBarsForSplits } from "../../domain/market/series.ts";
import { computeReturn, toValuation } from "../../domain/portfolio/valuation.ts";
import { listFiledReports } from "../../domain/research/filed-reports.ts";
import { describeFilingTopic, toFilingReference } from "../../domain/research/filing-entry.ts";
import type {
  StoredTickerCall,
  TickerCall,
  TickerFilings,
  TickerHolder,
  TickerPrices,
} from "../../domain/research/ticker-views.ts";
import type { Dependencies } from "../dependencies.ts";
import { loadBenchmarkLevels } from "../market/benchmark.ts";
import { loadExchangeRates } from "../market/currency-conversion.ts";
import { computePortfolioValuations } from "../portfolio/valuation.ts";
import { createDatedContext } from "./company-service.ts";
import type { ResearchContext } from "./context.ts";
import { findFilings } from "./filing-listing.ts";
import { findStoredReports } from "./stored-filings.ts";

const MAX_FILINGS = 100;
/** Insiders' forms would crowd out the company's own filings. */
const INSIDER_FORM_PATTERN = /^([345]|144)(\/A)?$/;

/** Adds the total returns of `ticker` and `benchmark`, from each call's date to the date of the ticker's last price. */
async function addCallReturns(
  market: Market,
  ticker: string,
  benchmark: string,
  calls: StoredTickerCall[],
): Promise<TickerCall[]> {
  const quotes = await market.getQuotes([ticker, benchmark]);
  const { value: quote, missing } = quotes(ticker);
  if (!quote) {
    const problem = `No price for ${ticker}: ${missing}.`;
    return calls.map((call) => ({
      ...call,
      benchmark,
      endDate: null,
      returnFraction: null,
      benchmarkReturnFraction: null,
      problem,
    }));
  }
  const endDate = quote.date;
  const dates = [...new Set([endDate, ...calls.map(({ date }) => date)])].sort();
  const currency = getMajorCurrency(quotes(benchmark).value?.currency ?? quote.currency);
  const [tickerLevels, benchmarkLevels, rates] = await Promise.all([
    loadBenchmarkLevels(market, ticker, dates),
    loadBenchmarkLevels(market, benchmark, dates),
    loadExchangeRates(market, [quote.currency], currency, dates[0] as IsoDate),
  ]);
  const convertedLevels = dates.map((date, index) => {
    const level = tickerLevels.value?.[index];
    const conversion = rates.on(quote.currency, date);
    return level && conversion ? level * Number(conversion.rate ?? 1) : null;
  });
  function computeReturnSince(date: IsoDate, levels: (number | null)[] = []): number | null {
    const startLevel = levels[dates.indexOf(date)];
    const endLevel = levels[dates.indexOf(endDate)];
    return startLevel && endLevel && date <= endDate ? computeReturn(startLevel, endLevel) : null;
  }
  return calls.map((call) => {
    const returnFraction = computeReturnSince(call.date, convertedLevels);
    const benchmarkReturnFraction = computeReturnSince(call.date, benchmarkLevels.value);
    const unpricedTicker =
      returnFraction === null ? `${ticker} in ${currency}` : benchmarkReturnFraction === null && benchmark;
    const problem = unpricedTicker ? `There is no price of ${unpricedTicker} on ${call.date} or on ${endDate}.` : null;
    return { ...call, benchmark, endDate, returnFraction, benchmarkReturnFraction, problem };
  });
}

/** Returns the reports that the stored companyfacts of `ticker` cite, and its stored 10-Ks, newest first. */
async function listStoredFilings(context: ResearchContext, ticker: string): Promise<TickerFilings["filings"]> {
  const filers = (await context.view.loadFilerFacts([ticker], { includesSameDay: context.isLive })).get(ticker) ?? [];
  const citedFilings = listFiledReports(filers, "0001-01-01").map(({ filing }) => ({ ...filing, topic: "" }));
  const reports = await findStoredReports(context, { ticker }).catch((error: unknown) => {
    if (error instanceof DomainError && error.kind === "not-found") return [];
    throw error;
  });
  const storedFilings = reports
    .filter((report) => !citedFilings.some(({ accession }) => accession === report.accession))
    .map(({ accession, filedOn, filedBy }) => ({
      form: "10-K",
      filedOn: filedBy,
      accession,
      url: null,
      topic: filedOn === null ? "stored copy, dated by its filing deadline" : "stored copy",
    }));
  return [...citedFilings, ...storedFilings]
    .sort((first, second) => second.filedOn.localeCompare(first.filedOn))
    .slice(0, MAX_FILINGS);
}

export function createTickerService(dependencies: Dependencies) {
  const { db, benchmark } = dependencies;
  return {
    /** Returns the closes of the `days` calendar days to `date`. */
    async getTickerPrices(
      ticker: string,
      { date: requestedDate, days }: { date?: IsoDate; days: number },
    ): Promise<TickerPrices> {
      const { market, date } = await createDatedContext(dependencies, requestedDate);
      const history = (await market.getHistory([ticker], addDays(date, -days)))(ticker);
      if (history.missing !== undefined)
        throw new DomainError(
          history.failed ? "unavailable" : "not-found",
          `No prices for ${ticker}: ${history.missing}.`,
          market.source === "files" ? { code: "import-prices" } : undefined,
        );
      const { name, currency, bars, splits } = history.value;
      const closes = adjustBarsForSplits(date, bars, splits).map((bar) => ({
        date: bar.date,
        close: toPrice(bar.close),
      }));
      return { name, currency, date, closes };
    },

    async listTickerFilings(ticker: string, date?: IsoDate): Promise<TickerFilings> {
      const context = await createDatedContext(dependencies, date);
      if (!context.edgar) return { filings: await listStoredFilings(context, ticker), notes: [] };
      try {
        const entries = await findFilings(context, ticker, {
          isMatch: ({ form }) => !INSIDER_FORM_PATTERN.test(form),
          count: MAX_FILINGS,
        });
        return {
          filings: entries.map((entry) => ({ ...toFilingReference(entry), topic: describeFilingTopic(entry) })),
          notes: [],
        };
      } catch (error) {
        return {
          filings: await listStoredFilings(context, ticker),
          notes: [`Only stored reports are listed. ${getErrorMessage(error)}`],
        };
      }
    },

    /** Returns the active portfolios that hold `ticker` on the market's date. */
    async listTickerHolders(ticker: string): Promise<TickerHolder[]> {
      const portfolios = (await listPortfolios(db)).filter(({ lots }) => lots.some((lot) => lot.ticker === ticker));
      const valuations = (await computePortfolioValuations(dependencies, portfolios)).map(toValuation);
      return portfolios.flatMap(({ id, persona }, index) => {
        const { value, holdings } = valuations[index] as (typeof valuations)[number];
        return holdings
          .filter((holding) => holding.ticker === ticker)
          .map((holding) => ({
            portfolioId: id,
            portfolioName: persona.name,
            portfolioCurrency: persona.currency,
            weight: Number(value) > 0 ? Number(holding.value) / Number(value) : null,
            holding,
          }));
      });
    },

    async listTickerCalls(ticker: string, { date, ...page }: ListRequest & { date?: IsoDate }): Promise<TickerCall[]> {
      const context = await createDatedContext(dependencies, date);
      const calls = await listTickerCalls(db, ticker, context.date, page);
      return calls.length === 0 ? [] : addCallReturns(context.market, ticker, benchmark, calls);
    },
  };
}
