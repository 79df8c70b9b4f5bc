// Fetches company facts, earnings estimates, stock lists and headlines from Yahoo.
import { z } from "zod";
import { toUtcDate } from "../../domain/core/dates.ts";
import { getErrorMessage } from "../../domain/core/errors.ts";
import { toNewYorkDate } from "../../domain/market/calendar.ts";
import { currencyCodeSchema } from "../../domain/market/currency.ts";
import {
  isReportForm,
  type CompanyFacts,
  type EarningsForecast,
  type EarningsOutlook,
  type Headline,
  type InsiderTrade,
  type ListedStock,
  type StockList,
} from "../../domain/market/research.ts";
import { compareDates } from "../../domain/market/series.ts";
import { isTicker } from "../../domain/market/ticker.ts";
import type { CallYahoo } from "./client.ts";
import { numberSchema, timestampSchema, optionalNumberSchema } from "./wire.ts";

const MAX_ROWS = 150;

/** Yahoo describes a trade in free text and has no code for its kind. */
const INSIDER_KINDS: [RegExp, InsiderTrade["kind"]][] = [
  [/^purchase/i, "buy"],
  [/^sale/i, "sell"],
  [/gift/i, "gift"],
  [/award|grant/i, "award"],
  [/exercise|conversion/i, "exercise"],
];

/** Returns a schema for a list that drops invalid rows, and sorts the rest newest first. */
function createRowsSchema<Row extends { date: string }>(rowSchema: z.ZodType<Row>): z.ZodType<Row[]> {
  return z.array(rowSchema.nullable().catch(null)).transform((rows) =>
    rows
      .filter((item) => item !== null)
      .sort((a, b) => compareDates(b, a))
      .slice(0, MAX_ROWS),
  );
}

const insiderSchema = z
  .object({
    startDate: timestampSchema,
    filerName: z.string(),
    filerRelation: z.string().catch("insider"),
    transactionText: z.string().catch(""),
    shares: numberSchema,
    value: optionalNumberSchema,
  })
  .transform(({ startDate, filerName, filerRelation, transactionText, shares, value }): InsiderTrade => {
    const kind = INSIDER_KINDS.find(([pattern]) => pattern.test(transactionText))?.[1] ?? "other";
    return { date: toUtcDate(startDate), name: filerName, role: filerRelation, shares, value, kind };
  });

const filingSchema = z
  .object({ epochDate: timestampSchema, type: z.string().refine(isReportForm), title: z.string() })
  .transform(({ epochDate, type, title }) => ({ date: toUtcDate(epochDate), form: type, about: title }));

const earningsSchema = z
  .object({
    earningsDate: z.array(timestampSchema),
    earningsAverage: optionalNumberSchema,
    revenueAverage: optionalNumberSchema,
  })
  .transform(({ earningsDate, earningsAverage, revenueAverage }) => ({
    dates: earningsDate.map(toNewYorkDate).sort(),
    epsEstimate: earningsAverage,
    revenueEstimate: revenueAverage,
  }));

const ratingsSchema = z.object({
  strongBuy: numberSchema,
  buy: numberSchema,
  hold: numberSchema,
  sell: numberSchema,
  strongSell: numberSchema,
});

function createOptionalSchema<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>> | null> {
  return z.object(shape).nullable().catch(null);
}

const SHORT_INTEREST_FIELDS = { shortPercentOfFloat: numberSchema, shortRatio: optionalNumberSchema };

const CONSENSUS_MODULES = {
  calendarEvents: createOptionalSchema({ earnings: earningsSchema }),
  recommendationTrend: createOptionalSchema({ trend: z.array(ratingsSchema.extend({ period: z.string() })) }),
  financialData: createOptionalSchema({ financialCurrency: currencyCodeSchema }),
  quoteType: createOptionalSchema({ quoteType: z.string() }),
};

const MODULES = {
  ...CONSENSUS_MODULES,
  insiderTransactions: createOptionalSchema({ transactions: createRowsSchema(insiderSchema) }),
  defaultKeyStatistics: createOptionalSchema(SHORT_INTEREST_FIELDS),
  secFilings: createOptionalSchema({ filings: createRowsSchema(filingSchema) }),
};

const resultSchema = z
  .object({
    quarter: timestampSchema,
    epsActual: numberSchema,
    epsEstimate: optionalNumberSchema,
    surprisePercent: optionalNumberSchema,
  })
  .transform(({ quarter, ...result }) => ({ date: toUtcDate(quarter), ...result }));

const ESTIMATE_AGES = [7, 30, 90] as const;

const forecastSchema = z
  .object({
    period: z.string().regex(/^(0|\+1)[qy]$/),
    endDate: z.union([z.iso.date(), timestampSchema.transform(toUtcDate)]),
    earningsEstimate: createOptionalSchema({ avg: numberSchema }),
    revenueEstimate: createOptionalSchema({ avg: numberSchema }),
    epsTrend: z.record(z.string(), numberSchema.nullable().catch(null)).catch({}),
    epsRevisions: createOptionalSchema({ upLast30days: numberSchema, downLast30days: numberSchema }),
  })
  .transform(({ period, endDate, earningsEstimate, revenueEstimate, epsTrend, epsRevisions }): EarningsForecast => ({
    span: period.endsWith("q") ? "quarter" : "year",
    periodEnd: endDate,
    // Yahoo sends 0 for an estimate that no analyst has made.
    epsEstimate: earningsEstimate?.avg || null,
    revenueEstimate: revenueEstimate?.avg || null,
    earlierEstimates: ESTIMATE_AGES.flatMap((daysAgo) => {
      const epsEstimate = epsTrend[`${daysAgo}daysAgo`];
      return epsEstimate ? [{ daysAgo, epsEstimate }] : [];
    }),
    revisions: epsRevisions && { up: epsRevisions.upLast30days, down: epsRevisions.downLast30days },
  }));

const OUTLOOK_MODULES = {
  ...CONSENSUS_MODULES,
  earningsHistory: createOptionalSchema({ history: createRowsSchema(resultSchema) }),
  earningsTrend: createOptionalSchema({ trend: z.array(forecastSchema.nullable().catch(null)) }),
  defaultKeyStatistics: createOptionalSchema({
    ...SHORT_INTEREST_FIELDS,
    dateShortInterest: timestampSchema.nullable().catch(null),
    sharesShort: optionalNumberSchema,
    sharesShortPriorMonth: optionalNumberSchema,
  }),
};

/** Requests the modules that are the keys of `schemas`, and parses each. Yahoo refuses the request for a fund. */
async function fetchSummary<Modules extends typeof MODULES | typeof OUTLOOK_MODULES>(
  callYahoo: CallYahoo,
  ticker: string,
  schemas: Modules,
): Promise<z.output<z.ZodObject<Modules>>> {
  const modules = Object.keys(schemas) as (keyof typeof MODULES | keyof typeof OUTLOOK_MODULES)[];
  const response: unknown = await callYahoo((yahoo, options) =>
    yahoo.quoteSummary(encodeURIComponent(ticker), { modules }, options),
  ).catch((error: unknown) => {
    if (/no fundamentals data/i.test(getErrorMessage(error))) return { quoteType: { quoteType: "FUND" } };
    throw error;
  });
  return z.object(schemas).parse(response) as z.output<z.ZodObject<Modules>>;
}

function extractConsensus(
  summary: z.output<z.ZodObject<typeof CONSENSUS_MODULES>>,
): Pick<CompanyFacts, "isCompany" | "earnings" | "ratings"> {
  const ratings = summary.recommendationTrend?.trend.find(({ period }) => period === "0m");
  return {
    isCompany: (summary.quoteType?.quoteType ?? "EQUITY") === "EQUITY",
    earnings: summary.calendarEvents && {
      ...summary.calendarEvents.earnings,
      currency: summary.financialData?.financialCurrency ?? null,
    },
    ratings: ratings ? ratingsSchema.parse(ratings) : null,
  };
}

export async function fetchCompanyFacts(callYahoo: CallYahoo, ticker: string): Promise<CompanyFacts> {
  const summary = await fetchSummary(callYahoo, ticker, MODULES);
  const statistics = summary.defaultKeyStatistics;
  return {
    ...extractConsensus(summary),
    insiderTrades: summary.insiderTransactions?.transactions ?? null,
    shortInterest: statistics && { shareOfFloat: statistics.shortPercentOfFloat, daysToCover: statistics.shortRatio },
    filings: summary.secFilings?.filings ?? null,
  };
}

export async function fetchEarningsOutlook(callYahoo: CallYahoo, ticker: string): Promise<EarningsOutlook> {
  const summary = await fetchSummary(callYahoo, ticker, OUTLOOK_MODULES);
  const statistics = summary.defaultKeyStatistics;
  return {
    ...extractConsensus(summary),
    results:
      summary.earningsHistory?.history.map(({ date, surprisePercent, ...result }) => ({
        ...result,
        periodEnd: date,
        epsSurprise: surprisePercent,
      })) ?? null,
    forecasts: summary.earningsTrend?.trend.filter((forecast) => forecast !== null) ?? null,
    shortInterest: statistics && {
      shareOfFloat: statistics.shortPercentOfFloat,
      daysToCover: statistics.shortRatio,
      date: statistics.dateShortInterest && toUtcDate(statistics.dateShortInterest),
      monthlyChange:
        statistics.sharesShort !== null && statistics.sharesShortPriorMonth
          ? statistics.sharesShort / statistics.sharesShortPriorMonth - 1
          : null,
    },
  };
}

const listedStockSchema = z
  .object({
    symbol: z.string().refine(isTicker),
    longName: z.string().optional(),
    shortName: z.string().optional(),
    regularMarketTime: timestampSchema,
    regularMarketPrice: numberSchema,
    regularMarketChangePercent: optionalNumberSchema,
    regularMarketVolume: optionalNumberSchema,
    averageDailyVolume3Month: optionalNumberSchema,
    marketCap: optionalNumberSchema,
  })
  .transform((quote): ListedStock => ({
    ticker: quote.symbol,
    name: quote.longName ?? quote.shortName ?? "",
    date: toNewYorkDate(quote.regularMarketTime),
    price: quote.regularMarketPrice,
    change: quote.regularMarketChangePercent === null ? null : quote.regularMarketChangePercent / 100,
    marketCap: quote.marketCap || null,
    relativeVolume:
      quote.regularMarketVolume !== null && quote.averageDailyVolume3Month
        ? quote.regularMarketVolume / quote.averageDailyVolume3Month
        : null,
  }));

/** Returns the first `count` stocks of `list`, in Yahoo's order. Invalid rows are dropped, unless all are invalid. */
export async function fetchStockList(callYahoo: CallYahoo, list: StockList, count: number): Promise<ListedStock[]> {
  const response: unknown = await callYahoo((yahoo, options) =>
    yahoo.screener({ scrIds: list, count }, undefined, options),
  );
  const { quotes } = z.object({ quotes: z.array(listedStockSchema.nullable().catch(null)) }).parse(response);
  const stocks = quotes.filter((stock) => stock !== null);
  if (stocks.length === 0 && quotes.length > 0) throw new Error(`no row of ${list} has a ticker and a price`);
  return stocks.slice(0, count);
}

const headlineSchema = z
  .object({ title: z.string(), publisher: z.string(), providerPublishTime: timestampSchema })
  .transform(({ providerPublishTime, ...item }) => ({ ...item, date: toNewYorkDate(providerPublishTime) }));

export async function fetchHeadlines(callYahoo: CallYahoo, ticker: string): Promise<Headline[]> {
  const response: unknown = await callYahoo((yahoo, options) =>
    yahoo.search(ticker, { quotesCount: 0, newsCount: 8 }, options),
  );
  return z.object({ news: createRowsSchema(headlineSchema) }).parse(response).news;
}
