// Yahoo, FRED and EDGAR on one loopback server, over invented companies.
import { addDays } from "../../domain/core/dates.ts";
import { isTradingDay, getLatestSession, toNewYorkDate, getSession } from "../../domain/market/calendar.ts";
import { serveOnLoopback, type Answer, type Loopback } from "./loopback.ts";

interface Company {
  name: string;
  price: number;
  open?: number;
  /** As traded on a day. Default: `price` on every day. */
  bar?: (date: string) => { open?: number; high?: number; low?: number; close: number } | undefined;
  currency?: string;
  timeZone?: string;
  quoteType?: string;
  lastTradeAt?: Date;
  splits?: { date: string; ratio: number }[];
  dividends?: { date: string; amount: number }[];
  /** Other names that a search finds it by. */
  aliases?: string[];
  shortShare?: number;
  /** EDGAR's companyfacts. Default: two years of revenue. Null if the company does not file with the SEC. */
  companyFacts?: object | null;
  /** The points of each of Yahoo's fundamentalsTimeSeries types, such as `annualTotalRevenue`. Default: none. */
  timeSeries?: Record<string, { asOfDate: string; currencyCode: string; reportedValue: { raw: number } }[]>;
}

export interface FakeMarket extends Loopback {
  companies: Record<string, Company>;
  requests: URL[];
  /** Answers in place of the fake, where it returns something. */
  override: (url: URL) => Answer | undefined;
  crumb: string;
  env: Record<string, string>;
}

const toEpochSeconds = (instant: Date | string): number => Math.floor(new Date(instant).getTime() / 1_000);
const buildNotFoundResponse = (root: string, description: string): Answer => ({
  status: 404,
  body: { [root]: { result: null, error: { code: "Not Found", description } } },
});

function buildQuoteResponse(symbol: string, company: Company, now: Date): object {
  const { closesAt } = getLatestSession(now);
  return {
    symbol,
    quoteType: company.quoteType ?? "EQUITY",
    longName: company.name,
    currency: company.currency ?? "USD",
    exchangeTimezoneName: company.timeZone ?? "America/New_York",
    regularMarketPrice: company.price,
    regularMarketOpen: company.open ?? company.price,
    regularMarketPreviousClose: company.price / 1.01,
    regularMarketTime: toEpochSeconds(company.lastTradeAt ?? (now < closesAt ? now : closesAt)),
  };
}

/** Like Yahoo's, it is adjusted for every split so far, and has today's unfinished bar. */
function buildChartResponse(symbol: string, company: Company, from: number, now: Date): object {
  const session = getLatestSession(now);
  const first = toNewYorkDate(new Date(from * 1_000));
  const splits = (company.splits ?? []).filter(({ date }) => date <= session.date);
  const adjustForSplits = (date: string, value: number): number =>
    splits.reduce((level, split) => (split.date > date ? level / split.ratio : level), value);
  const getTimestamp = (date: string): number => toEpochSeconds(getSession(date).opensAt);
  const bars: { date: string; open: number; high: number; low: number; close: number }[] = [];
  for (let date = first; date <= session.date; date = addDays(date, 1)) {
    const bar = isTradingDay(date) && (company.bar ? company.bar(date) : { close: company.price });
    if (bar)
      bars.push({
        date,
        open: bar.close,
        high: Math.max(bar.open ?? 0, bar.close),
        low: Math.min(bar.open ?? Infinity, bar.close),
        ...bar,
      });
  }
  const columns = (["open", "high", "low", "close"] as const).map((field) => [
    field,
    bars.map((bar) => adjustForSplits(bar.date, bar[field])),
  ]);
  const buildEvents = <Event extends { date: string }>(all: Event[], wire: (event: Event) => object): object =>
    Object.fromEntries(
      all
        .filter(({ date }) => date >= first && date <= session.date)
        .map((event) => [getTimestamp(event.date), { date: getTimestamp(event.date), ...wire(event) }]),
    );
  return {
    meta: {
      symbol,
      currency: company.currency ?? "USD",
      exchangeTimezoneName: company.timeZone ?? "America/New_York",
      currentTradingPeriod: {
        regular: { start: toEpochSeconds(session.opensAt), end: toEpochSeconds(session.closesAt) },
      },
    },
    ...(bars.length > 0 && { timestamp: bars.map(({ date }) => getTimestamp(date)) }),
    indicators: {
      quote: [bars.length > 0 ? { ...Object.fromEntries(columns), volume: bars.map(() => 1_000_000) } : {}],
    },
    events: {
      splits: buildEvents(splits, ({ ratio }) => ({ numerator: ratio, denominator: 1, splitRatio: `${ratio}:1` })),
      dividends: buildEvents(company.dividends ?? [], ({ date, amount }) => ({
        amount: adjustForSplits(date, amount),
      })),
    },
  };
}

function buildSummaryResponse(company: Company, now: Date): object {
  const getDayOffset = (offset: number): number => toEpochSeconds(addDays(toNewYorkDate(now), offset));
  const buildInsiderTrade = (offset: number, transactionText: string): object => ({
    filerName: "DIRECTOR ONE",
    filerRelation: "Director",
    transactionText,
    shares: { raw: 1_500, fmt: "1.5k" },
    value: { raw: 150_000, fmt: "150k" },
    startDate: { raw: getDayOffset(offset), fmt: "" },
  });
  const sales = [-3, -5, -7, -9].map((offset) => buildInsiderTrade(offset, "Sale at price 100.00 per share."));
  return {
    quoteType: { quoteType: "EQUITY" },
    calendarEvents: {
      earnings: { earningsDate: [getDayOffset(20) + 75_600], earningsAverage: 1.25, revenueAverage: 2.5e9 },
    },
    insiderTransactions: { transactions: [...sales, buildInsiderTrade(-30, "Purchase at price 100.00 per share.")] },
    recommendationTrend: { trend: [{ period: "0m", strongBuy: 5, buy: 10, hold: 4, sell: 1, strongSell: 0 }] },
    defaultKeyStatistics: { shortPercentOfFloat: company.shortShare ?? 0.01, shortRatio: 6.5 },
    secFilings: {
      filings: ["SCHEDULE 13G", "10-Q", "8-K", "8-K", "10-K"].map((type, index) => ({
        type,
        title: "Periodic Financial Reports",
        epochDate: getDayOffset(-10 - index),
      })),
    },
  };
}

function buildSearchResponse(query: string, companies: Record<string, Company>, now: Date): object {
  const matchesQuery = ([, { name, aliases = [] }]: [string, Company]): boolean =>
    [name, ...aliases].some((known) => known.toLowerCase().includes(query.toLowerCase()));
  const quotes = Object.entries(companies)
    .filter(matchesQuery)
    .map(([symbol, { name }]) => ({ symbol, longname: name, quoteType: "EQUITY" }));
  const news = [1, 2, 3, 4].map((hours) => ({
    title: `${query} shares move as investors weigh the outlook for the year ahead (${hours})`,
    publisher: "Example Wire",
    providerPublishTime: toEpochSeconds(now) - hours * 3_600,
  }));
  return { quotes: [...quotes, { name: "Not a listing", isYahooFinance: false }], news };
}

function handleOtherSources(url: URL, userAgent: string, companies: Record<string, Company>, now: Date): Answer {
  const tickers = Object.keys(companies);
  const getDayOffset = (offset: number): string => addDays(toNewYorkDate(now), offset);
  if (url.pathname === "/graph/fredgraph.csv")
    return {
      body: `observation_date,DGS2\n${getDayOffset(-3)},3.91\n${getDayOffset(-2)},3.95\n${getDayOffset(-1)},\n`,
    };
  if (url.pathname === "/api/v1/company-news") {
    const last = url.searchParams.get("to");
    const buildArticle = (time: string): object => ({
      datetime: toEpochSeconds(`${last}T${time}:00Z`),
      headline: `Published ${last} ${time}`,
      source: "Wire",
    });
    return { body: [buildArticle("12:00"), buildArticle("23:00"), { datetime: 0, headline: "Undated" }] };
  }
  if (!userAgent.includes("@")) return { status: 403, body: "<html>Undeclared automated tool</html>" };
  if (url.pathname === "/files/company_tickers.json") {
    return {
      body: Object.fromEntries(tickers.map((ticker, index) => [index, { cik_str: index + 1, ticker, title: ticker }])),
    };
  }
  if (url.pathname.includes("/companyfacts/")) {
    const { companyFacts } = Object.values(companies)[Number(/CIK(\d+)/.exec(url.pathname)?.[1]) - 1] ?? {};
    if (companyFacts !== undefined) return companyFacts ? { body: companyFacts } : { status: 404, body: "" };
    const buildAnnualFact = (end: number, val: number, filed: string): object => ({
      start: `${end}-01-01`,
      end: `${end}-12-31`,
      val,
      filed,
      form: "10-K",
    });
    const USD = [
      buildAnnualFact(2022, 100e6, "2023-02-15"),
      buildAnnualFact(2022, 90e6, "2024-02-15"),
      buildAnnualFact(2023, 120e6, "2024-02-15"),
    ];
    return { body: { facts: { "us-gaap": { Revenues: { units: { USD } } } } } };
  }
  const recent = {
    form: ["4", "8-K", "10-Q"],
    filingDate: [getDayOffset(-1), getDayOffset(-4), getDayOffset(-9)],
    reportDate: ["", "", getDayOffset(-40)],
    items: ["", "2.02,9.01", ""],
  };
  return /^\/submissions\/CIK\d{10}\.json$/.test(url.pathname)
    ? { body: { filings: { recent } } }
    : { status: 404, body: "" };
}

export async function startFakeMarket(now: () => Date): Promise<FakeMarket> {
  const server = await serveOnLoopback((url, { headers }) => {
    fake.requests.push(url);
    const overridden = fake.override(url);
    if (overridden) return overridden;
    const { pathname: path, searchParams: query } = url;
    const symbol = decodeURIComponent(path.split("/").at(-1) ?? "");
    const company = fake.companies[symbol];
    if (path === "/quote/AAPL")
      return { headers: { "set-cookie": "A3=cookie; Domain=.yahoo.com; Path=/; Max-Age=31536000" }, body: "" };
    if (path === "/v1/test/getcrumb") return { body: fake.crumb };
    if (path === "/v1/finance/search")
      return { body: buildSearchResponse(query.get("q") ?? "", fake.companies, now()) };
    if (path.startsWith("/v8/finance/chart/")) {
      if (!company) return buildNotFoundResponse("chart", "No data found, symbol may be delisted");
      return {
        body: {
          chart: { result: [buildChartResponse(symbol, company, Number(query.get("period1")), now())], error: null },
        },
      };
    }
    if (path.startsWith("/ws/fundamentals-timeseries/")) {
      const result = (query.get("type") ?? "")
        .split(",")
        .map((type) => ({ meta: { symbol: [symbol], type: [type] }, [type]: company?.timeSeries?.[type] }));
      return { body: { timeseries: { result, error: null } } };
    }
    if (!/^\/v(7|10)\//.test(path)) return handleOtherSources(url, headers["user-agent"] ?? "", fake.companies, now());
    if (query.get("crumb") !== fake.crumb) {
      return {
        status: 401,
        body: { finance: { result: null, error: { code: "Unauthorized", description: "Invalid Crumb" } } },
      };
    }
    if (path === "/v7/finance/quote") {
      const asked = query.get("symbols")?.split(",") ?? [];
      const result = asked.flatMap((item) =>
        fake.companies[item] ? [buildQuoteResponse(item, fake.companies[item], now())] : [],
      );
      return { body: { quoteResponse: { result, error: null } } };
    }
    if (!company) return buildNotFoundResponse("quoteSummary", `Quote not found for ticker symbol: ${symbol}`);
    if (company.quoteType === "ETF")
      return buildNotFoundResponse(
        "quoteSummary",
        "No fundamentals data found for any of the summaryTypes=calendarEvents",
      );
    return { body: { quoteSummary: { result: [buildSummaryResponse(company, now())], error: null } } };
  });
  const indices = { "^GSPC": 5_600, "^IXIC": 17_700, "^DJI": 41_400, "^VIX": 21.7, "^TNX": 4.31, "^IRX": 4.19 };
  const fake: FakeMarket = {
    ...server,
    companies: Object.fromEntries(
      Object.entries(indices).map(([name, price]) => [name, { name, price, quoteType: "INDEX" }]),
    ),
    requests: [],
    override: () => undefined,
    crumb: "crumb-1",
    env: {
      COUNCIL_MARKET: "yahoo",
      COUNCIL_YAHOO_URL: server.url,
      COUNCIL_FRED_URL: server.url,
      COUNCIL_SEC_URL: server.url,
      COUNCIL_FINNHUB_URL: server.url,
    },
  };
  return fake;
}
