// Tests of the Yahoo, EDGAR, FRED and Finnhub clients, against a fake server.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { listFiledFigures, parseFilerFacts } from "../../domain/research/filer-facts.ts";
import { listKnownStatements } from "../../domain/market/statements.ts";
import { connectFinnhub } from "../../providers/finnhub.ts";
import { fetchFredReading } from "../../providers/fred.ts";
import { connectEdgar } from "../../providers/sec.ts";
import { connectYahoo } from "../../providers/yahoo/client.ts";
import { fetchQuotes, fetchSeries, searchListings } from "../../providers/yahoo/prices.ts";
import { fetchCompanyFacts, fetchHeadlines } from "../../providers/yahoo/research.ts";
import { readDataJson, getDataPath } from "../support/data.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { describeWithData } from "../support/fixtures.ts";

const NOW = new Date("2025-03-14T15:00:00Z");
let fakeMarket;
let callYahoo;

beforeAll(async () => {
  fakeMarket = await startFakeMarket(() => NOW);
  fakeMarket.companies.ACME = { name: "Acme Inc.", price: 100 };
  callYahoo = connectYahoo(fakeMarket.url);
});
afterAll(() => fakeMarket.close());
afterEach(() => void (fakeMarket.override = () => undefined));

test("a crumb that Yahoo has stopped accepting is renewed", async () => {
  await fetchQuotes(callYahoo, ["ACME"]);
  fakeMarket.crumb = "crumb-2";
  expect(await fetchQuotes(callYahoo, ["ACME", "NOPE"])).toMatchObject([
    { ticker: "ACME", price: "100.00", date: "2025-03-14" },
  ]);
});

test("a Yahoo request is retried after a 502 or a 429", async () => {
  const statuses = [429, 502];
  fakeMarket.override = ({ pathname }) =>
    pathname.includes("/v7/") && statuses.length > 0 ? { status: statuses.pop(), body: "" } : undefined;
  expect(await fetchQuotes(callYahoo, ["ACME"])).toMatchObject([{ price: "100.00" }]);
});

test("a completed day's null close is taken from `meta`, and a missing currency defaults to the exchange's", async () => {
  const toSeconds = (instant) => Date.parse(instant) / 1_000;
  const column = [10, null];
  const result = {
    meta: {
      exchangeTimezoneName: "Europe/Berlin",
      regularMarketPrice: 10.5,
      regularMarketTime: toSeconds("2025-03-13T16:30:00Z"),
      currentTradingPeriod: {
        regular: { start: toSeconds("2025-03-14T08:00:00Z"), end: toSeconds("2025-03-14T16:30:00Z") },
      },
    },
    timestamp: ["2025-03-12T08:00:00Z", "2025-03-13T08:00:00Z"].map(toSeconds),
    indicators: { quote: [{ open: column, high: column, low: column, close: column, volume: column }] },
  };
  fakeMarket.override = () => ({ body: { chart: { result: [result], error: null } } });
  expect((await fetchSeries(callYahoo, "ACME.DE", "2025-03-12", NOW)).series).toMatchObject({
    currency: "EUR",
    bars: [{ close: 10 }, { date: "2025-03-13", close: 10.5 }],
  });
});

test("a new holding company's 10-Ks are found under its predecessor", async () => {
  const recent = {
    form: ["10-K"],
    items: [""],
    filingDate: ["2026-02-20"],
    reportDate: ["2025-12-31"],
    accessionNumber: ["0000034088-26-000001"],
    primaryDocument: ["report.htm"],
  };
  const empty = Object.fromEntries(Object.keys(recent).map((name) => [name, []]));
  fakeMarket.override = ({ pathname }) => ({
    body: pathname.includes("company_tickers")
      ? { 0: { cik_str: 2_115_436, ticker: "XOM" } }
      : { name: "Exxon", filings: { recent: pathname.includes("34088") ? recent : empty, files: [] } },
  });
  const edgar = connectEdgar("Tests tests@example.com", fakeMarket.url, () => Promise.resolve());
  expect(await edgar.fetchAnnualReports("XOM", { count: 1 })).toMatchObject([{ cik: 34_088, periodEnd: "2025-12-31" }]);
});

test("today's incomplete bar is omitted", async () => {
  expect((await fetchSeries(callYahoo, "ACME", "2025-03-12", NOW)).series.bars.at(-1).date).toBe("2025-03-13");
});

test("a FRED holiday is not parsed as a yield of zero", async () => {
  expect(await fetchFredReading(fakeMarket.url, "DGS2", "2025-03-14")).toEqual({
    date: "2025-03-12",
    level: 3.95,
    previousLevel: 3.91,
  });
});

test("after EDGAR rejects a request, no further request is sent", async () => {
  const edgar = connectEdgar("no address", fakeMarket.url, () => Promise.resolve());
  fakeMarket.requests.length = 0;
  await expect(edgar.fetchRecentFilings("ACME")).rejects.toThrow("SEC_USER_AGENT");
  await expect(edgar.fetchRecentFilings("ACME")).rejects.toThrow("wait ten minutes");
  expect(fakeMarket.requests).toHaveLength(1);
});

test("a missing EDGAR document is a not-found error, but a missing ticker list is an unexpected error", async () => {
  const edgar = connectEdgar("Tests tests@example.com", fakeMarket.url, () => Promise.resolve());
  fakeMarket.override = () => ({ status: 404, body: "" });
  await expect(edgar.fetchDocument("https://www.sec.gov/Archives/edgar/data/1/2/gone.htm")).rejects.toMatchObject({
    name: "DomainError",
    kind: "not-found",
  });
  await expect(edgar.fetchRecentFilings("ACME")).rejects.toMatchObject({ name: "Error" });
});

test.each([404, 200])("a web page with status %i is a failure, not an unknown symbol", async (status) => {
  fakeMarket.override = () => ({ status, headers: { "content-type": "text/html" }, body: "<h1>Not Found</h1>" });
  await expect(fetchSeries(callYahoo, "ACME", "2025-03-12", NOW)).rejects.toThrow(`not from its API (${status})`);
});

test("a malformed news response is an error, not an empty list", async () => {
  const fetchWeek = (body) => {
    fakeMarket.override = () => ({ body });
    return connectFinnhub("key", fakeMarket.url, () => Promise.resolve())("ACME", "2025-03-07", "2025-03-14");
  };
  expect(await fetchWeek([{ datetime: 0, headline: "Undated" }])).toEqual([]);
  await expect(fetchWeek([{ datetime: "2025-03-10", title: "Renamed" }])).rejects.toThrow("expected format");
});

describeWithData("recorded responses", () => {
  function serveRecording(file, status = 200) {
    const body = gzipSync(JSON.stringify(readDataJson(`${file}.json`)));
    fakeMarket.override = ({ pathname }) =>
      /getcrumb|^\/quote\//.test(pathname) ? undefined : { status, body, headers: { "content-encoding": "gzip" } };
  }
  const fetchRecordedChart = (name, status) => (
    serveRecording(`yahoo/chart-${name}`, status),
    fetchSeries(callYahoo, "T", "2020-01-01", new Date("2027-01-01")).then((download) => download?.series)
  );

  test("quotes are parsed, and an unknown symbol is omitted", async () => {
    serveRecording("yahoo/quote-AAPL-BABA");
    expect((await fetchQuotes(callYahoo, ["AAPL", "BABA"])).map(({ ticker }) => ticker)).toEqual(["AAPL", "BABA"]);
    serveRecording("yahoo/quote-AAPL");
    expect(await fetchQuotes(callYahoo, ["AAPL"])).toMatchObject([
      { price: "244.60", open: "241.07", date: "2025-02-14", names: ["Apple Inc.", "Apple"] },
    ]);
    serveRecording("yahoo/quote-SIX-empty");
    expect(await fetchQuotes(callYahoo, ["SIX"])).toEqual([]);
  });

  test("bars before a split are rebuilt as traded, and later bars are unchanged", async () => {
    const nvda = await fetchRecordedChart("NVDA-split-2021");
    const adjusted = readDataJson("yahoo/chart-NVDA-split-2021.json").chart.result[0].indicators.quote[0].close;
    expect(nvda.splits).toEqual([{ date: "2021-07-20", ratio: 4 }]);
    expect(nvda.bars[0].close).toBeCloseTo(adjusted[0] * 4, 6);
    expect(nvda.bars.at(-1).close).toBe(adjusted.at(-1));
    const apple = await fetchRecordedChart("AAPL-split-and-dividend");
    expect(apple.bars[0].close.toFixed(2)).toBe("129.04");
    expect(apple.dividends).toEqual([{ date: "2020-11-06", amount: 0.205 }]);
    expect((await fetchRecordedChart("MSFT-dividends")).dividends).toHaveLength(4);
  });

  test("charts with a null row, an empty range, prices in pence or a delisted symbol are handled", async () => {
    expect((await fetchRecordedChart("WSU.DE-null-row")).bars.map(({ date }) => date)).toEqual([
      "2023-08-04",
      "2023-08-08",
    ]);
    expect((await fetchRecordedChart("AAPL-no-bars")).bars).toEqual([]);
    expect((await fetchRecordedChart("OCDO.L-pence")).currency).toBe("GBp");
    expect(await fetchRecordedChart("SIX-not-found", 404)).toBeUndefined();
  });

  test("company facts are parsed from each module", async () => {
    const fetchRecordedFacts = (name, status) => (
      serveRecording(`yahoo/quoteSummary-${name}`, status),
      fetchCompanyFacts(callYahoo, "T")
    );
    expect((await fetchRecordedFacts("calendarEvents-AAPL")).earnings).toEqual({
      dates: ["2025-04-30", "2025-05-05"],
      currency: null,
      epsEstimate: 1.61696,
      revenueEstimate: 94_076_168_920,
    });
    expect((await fetchRecordedFacts("insiderTransactions-AAPL")).insiderTrades[0]).toEqual({
      date: "2025-02-03",
      name: "LEVINSON ARTHUR D",
      role: "Director",
      shares: 1_516,
      value: 343_147,
      kind: "sell",
    });
    expect((await fetchRecordedFacts("defaultKeyStatistics-AAPL")).shortInterest).toEqual({
      shareOfFloat: 0.0083,
      daysToCover: 2.12,
    });
    expect((await fetchRecordedFacts("secFilings-AAPL")).filings[0]).toMatchObject({
      date: "2025-01-31",
      form: "10-Q",
    });
    expect(Object.values(await fetchRecordedFacts("all-AMZN"))).not.toContain(null);
    expect(await fetchRecordedFacts("calendarEvents-QQQ-no-data", 404)).toMatchObject({
      isCompany: false,
      earnings: null,
    });
    await expect(fetchRecordedFacts("unknown-symbol", 404)).rejects.toThrow("Quote not found");
  });

  test("search results and headlines are parsed", async () => {
    serveRecording("yahoo/search-AAPL");
    expect((await searchListings(callYahoo, "Apple")).map(({ ticker }) => ticker)).toEqual(["AAPL", "AAPU"]);
    const headlines = await fetchHeadlines(callYahoo, "AAPL");
    expect(headlines).toHaveLength(4);
    expect(headlines).toContainEqual({
      date: "2025-02-24",
      publisher: "Yahoo Finance Video",
      title: expect.stringContaining("move fast"),
    });
  });

  test("EDGAR's filings are listed, and statements are limited to those filed before a date", async () => {
    const edgar = connectEdgar("Tests tests@example.com", fakeMarket.url, () => Promise.resolve());
    fakeMarket.override = ({ pathname }) => {
      const file = pathname.replace(/^\/(files|api\/xbrl)/, "");
      const isGzipped = pathname.includes("companyfacts");
      return {
        body: readFileSync(getDataPath(`sec${file}${isGzipped ? ".gz" : ""}`)),
        headers: isGzipped ? { "content-encoding": "gzip" } : {},
      };
    };
    expect(await edgar.fetchRecentFilings("AAPL")).toEqual(
      expect.arrayContaining([
        { date: "2025-10-31", form: "10-K", about: "for the period to 2025-09-27" },
        { date: "2025-10-30", form: "8-K", about: "results" },
      ]),
    );
    expect(await edgar.fetchRecentFilings("NOTLISTED")).toEqual([]);
    const findAnnualStatement = async (ticker, date) =>
      listKnownStatements(
        date,
        listFiledFigures((await edgar.fetchTickerFacts(ticker)).map((document) => parseFilerFacts(document).filer)),
      )[0];
    expect((await findAnnualStatement("AAPL", "2024-11-01")).end).toBe("2023-09-30");
    expect(await findAnnualStatement("AAPL", "2024-11-02")).toMatchObject({
      end: "2024-09-28",
      figures: { revenue: 391_035e6, "net income": 93_736e6 },
    });
    expect((await findAnnualStatement("WMT", "2025-03-15")).figures.revenue).toBe(680_985e6);
    expect((await findAnnualStatement("JPM", "2026-02-14")).figures.revenue).toBe(182_447e6);
  });
});

test("earnings estimates carry the currency that the company reports in", async () => {
  const result = [
    {
      calendarEvents: { earnings: { earningsDate: [], earningsAverage: 15 } },
      financialData: { financialCurrency: "TWD" },
    },
  ];
  fakeMarket.override = ({ pathname }) =>
    pathname.includes("/v10/") ? { body: { quoteSummary: { result, error: null } } } : undefined;
  expect((await fetchCompanyFacts(callYahoo, "ACME")).earnings).toMatchObject({ epsEstimate: 15, currency: "TWD" });
});
