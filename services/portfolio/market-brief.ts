// Collects the market data of a brief on a list of tickers.
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import type { ResearchSetup } from "../../domain/deliberation/deliberation.ts";
import { toNewYorkDate, getLatestTradingDay } from "../../domain/market/calendar.ts";
import { findExchangeCalendar } from "../../domain/market/exchange-calendars.ts";
import { mapLookupResult, type LookupResult, type MarketTime } from "../../domain/market/market.ts";
import { listHeldIssues } from "../../domain/market/series.ts";
import { TECHNICALS_HISTORY_DAYS, type Technicals } from "../../domain/market/technicals.ts";
import { isIndicator } from "../../domain/market/validation/bars.ts";
import type { MarketBrief } from "../../domain/portfolio/brief.ts";
import { computePriceFigures } from "../../domain/research/price-figures.ts";
import { convertMarketCurrency } from "../market/currency-conversion.ts";
import { createResearchContext, type ResearchDependencies } from "../research/context.ts";
import { loadFundamentals } from "../research/fundamentals.ts";

function mayHaveFundamentals(ticker: string): boolean {
  return !isIndicator(ticker) && findExchangeCalendar(ticker)?.isCrypto !== true;
}

/** The first brief on a long watchlist goes on without the fundamentals that are still downloading. */
const DOWNLOAD_TIMEOUT_MS = 60_000;

/** With `currency`, a quote in another currency has its exchange rate. */
export async function loadMarketBrief(
  dependencies: ResearchDependencies,
  tickers: string[],
  date: IsoDate,
  currency?: string,
): Promise<MarketBrief> {
  const { market } = dependencies;
  const context = await createResearchContext(dependencies, { date });
  const from = addDays(date, -TECHNICALS_HISTORY_DAYS);
  const [quotes, history, company, filings, headlines, macro, annualReports, fundamentals] = await Promise.all([
    (currency === undefined ? market : convertMarketCurrency(market, currency)).getQuotes(tickers),
    market.getHistory(tickers, from),
    market.getCompanyFacts(tickers),
    market.getFilings(tickers),
    market.getHeadlines(tickers),
    market.getMacroReadings(),
    context.view.loadAnnualReports(tickers),
    loadFundamentals(context, tickers.filter(mayHaveFundamentals), DOWNLOAD_TIMEOUT_MS),
  ]);
  const tickerBriefs = tickers.map((ticker) => {
    const series = history(ticker).value;
    const computed = series && computePriceFigures(series, date);
    return {
      ticker,
      quote: quotes(ticker),
      technicals: mapLookupResult(history(ticker), (): LookupResult<Technicals> =>
        computed ? { value: computed.technicals } : { missing: "there are no bars in the last year" },
      ),
      priceFigures: computed?.figures ?? null,
      heldIssues: listHeldIssues(series ?? {}).filter(({ endDate }) => endDate >= from),
      fundamentals:
        mayHaveFundamentals(ticker) && company(ticker).value?.isCompany !== false ? fundamentals(ticker) : null,
      company: company(ticker),
      filings: filings(ticker),
      headlines: headlines(ticker),
    };
  });
  return { date, tickers: tickerBriefs, macro, annualReports };
}

/** Whether the market's date is in the past. Web search would then read the future. */
export function isPastMarketDate({ fillPolicy, date, now }: MarketTime): boolean {
  return fillPolicy.hasFixedPrices && date < getLatestTradingDay(addDays(toNewYorkDate(now), -1));
}

/** Imported prices can advance during a run, so its tools stay on the date of its brief. */
export function getResearchScope({ fillPolicy, date }: MarketTime): ResearchSetup["scope"] {
  return fillPolicy.hasFixedPrices ? { date } : {};
}
