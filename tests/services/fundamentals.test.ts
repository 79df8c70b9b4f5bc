import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { COMPANY_TOOLS } from "../../agents/research/company-tools.ts";
import { writeCache } from "../../db/market/cache.ts";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import { MAX_FACTS_FILE_BYTES } from "../../domain/research/facts-import.ts";
import { parseScreenQuery } from "../../domain/research/screen.ts";
import { generateCompanyFacts } from "../../domain/research/synthetic.ts";
import { loadStatementHistory } from "../../services/backtest/historical-data.ts";
import { COMPANY_TOOL_HANDLERS } from "../../services/research/company-tools.ts";
import { createResearchContext } from "../../services/research/context.ts";
import { loadFundamentals } from "../../services/research/fundamentals.ts";
import { runScreen } from "../../services/research/screen.ts";
import { createCliFixture } from "../support/cli.ts";
import { hasData, readDataJson } from "../support/data.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { waitUntil } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const clock = createSettableClock("2025-02-19T18:00:00-05:00");
let market;
let service;

/** Its 10-K for 2024 is filed on 2025-02-19. */
const buildFacts = (seed, to = "2025-02-19") =>
  generateCompanyFacts({ company: "Invented", seed, from: "2024-01-02", to, firstPrice: 100 });
const toFile = (name, document) => ({ name, content: JSON.stringify(document) });
const importFiles = (files, ticker) => service.post("/fundamentals", { files, ticker });
const countRequests = (path) => market.requests.filter(({ pathname }) => pathname.includes(path)).length;

function addCompany(ticker, fields) {
  market.companies[ticker] = { name: ticker, price: 100, ...fields };
}

beforeAll(async () => {
  market = await startFakeMarket(clock.now);
  const buildSeries = (raw) => [{ asOfDate: "2024-12-31", currencyCode: "EUR", reportedValue: { raw } }];
  const timeSeries = { annualTotalRevenue: buildSeries(5e9), annualDilutedEPS: buildSeries(4) };
  addCompany("EURO.DE", { companyFacts: null, currency: "EUR", timeSeries });
  addCompany("ADR", { companyFacts: null, timeSeries });
  addCompany("AAPL", { companyFacts: null, price: 250 });
  addCompany("FUND", { companyFacts: null });
  for (const [seed, ticker] of ["ACME", "DOWN", "DAILY", "COLD1", "COLD2", "COLD3", "COLD4", "LISTED"].entries())
    addCompany(ticker, { companyFacts: buildFacts(seed) });
  service = await startTestService({ ...market.env, SEC_USER_AGENT: "Tests tests@example.com" }, { now: clock.now });
});
afterAll(() => Promise.all([service.stop(), market.close()]));

describe("imports", () => {
  test("a ticker comes from the request, the ticker list, the file's name or EDGAR, and each bad file has a reason", async () => {
    const cik = Object.keys(market.companies).indexOf("LISTED") + 1;
    const gzipped = gzipSync(JSON.stringify({ ...buildFacts(1), cik: "0000000900" }));
    const { imported, failed } = await importFiles([
      { name: "CIK0000000900.json.gz", content: gzipped.toString("base64"), encoding: "base64" },
      toFile("company_tickers.json", { 0: { cik_str: 900, ticker: "MAPPED" } }),
      { name: "NAMED.json", content: `\ufeff${JSON.stringify(buildFacts(2))}` },
      toFile("download.json", { ...buildFacts(3), cik }),
      toFile("CIK0000000901.json", { ...buildFacts(4), cik: 901 }),
      toFile("copy/NAMED.json", buildFacts(2)),
      { name: "CUT.json.gz", content: gzipped.subarray(0, 200).toString("base64"), encoding: "base64" },
      {
        name: "BIG.gz",
        content: gzipSync(Buffer.alloc(MAX_FACTS_FILE_BYTES + 1)).toString("base64"),
        encoding: "base64",
      },
      { name: "PAGE.json", content: "<html>" },
      toFile("OTHER.json", { filings: {} }),
      toFile("IFRS.json", { facts: { "ifrs-full": {} } }),
    ]);
    expect(imported.map(({ ticker }) => ticker)).toEqual(["MAPPED", "NAMED", "LISTED"]);
    expect(failed.map(({ reason }) => reason)).toEqual(
      [
        "is unknown",
        "already imported",
        "complete gzip",
        "limit of 50 MB",
        "not valid JSON",
        "(facts: ",
        "no US GAAP",
      ].map((text) => expect.stringContaining(text)),
    );
    expect((await importFiles([toFile("NAMED.json", buildFacts(2))], "given")).imported[0].ticker).toBe("GIVEN");
    const twoFiles = [toFile("A.json", {}), toFile("B.json", {})];
    expect((await service.send("POST", "/fundamentals", { files: twoFiles, ticker: "A" })).status).toBe(422);
  });

  test("the command imports a directory with the ticker list above it, and exits with 1 if a file fails", async () => {
    const cli = createCliFixture({ COUNCIL_MARKET: "yahoo", COUNCIL_URL: service.url, COUNCIL_TOKEN: service.token });
    mkdirSync(join(cli.directory, "facts"));
    cli.write("company_tickers.json", JSON.stringify({ 0: { cik_str: 902, ticker: "ABOVE" } }));
    cli.write("facts/CIK0000000902.json.gz", gzipSync(JSON.stringify({ ...buildFacts(1), cik: 902 })));
    cli.write("facts/EMPTY.json", "");
    const imported = await cli.council(["fundamentals", "import", "facts"]);
    const screened = await cli.council(["screen", "--tickers", "above,fund", "--where", "revenue > 1M"]);
    rmSync(cli.directory, { recursive: true });
    expect(imported).toMatchObject({ code: 1, stdout: expect.stringMatching(/ABOVE[^]*EMPTY.json: It is not/) });
    expect(screened).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/\nABOVE [^]*No data for 1 ticker:\n  FUND/),
    });
  });

  test("backtests with no EDGAR use imported facts, and the figures that an earlier release cached", async () => {
    const { db } = service.dependencies;
    const cachedFigures = [{ metric: "revenue", span: "year", end: "2023-12-31", filed: "2024-02-15", value: 5 }];
    await writeCache(db, "statements", [["LEGACY", cachedFigures]], clock.now());
    await importFiles([toFile("PAST.json", buildFacts(1))]);
    const request = {
      config: { fundamentals: "edgar", source: "files" },
      grid: [{ date: "2024-06-03" }],
      offline: true,
    };
    const loadFigures = (ticker) => loadStatementHistory({ db, now: clock.now }, ticker, request);
    expect(await loadFigures("LEGACY")).toEqual(cachedFigures);
    expect((await loadFigures("PAST")).at(-1)).toMatchObject({ end: "2024-03-31", filed: "2024-05-05" });
    await expect(loadFigures("ABSENT")).rejects.toThrow("import the companyfacts of ABSENT");
  });
});

describe("tools on imported data", () => {
  async function callTool(name, input, fields = {}) {
    const context = await createResearchContext(service.dependencies, {
      date: "2024-09-03",
      source: "files",
      offline: true,
    });
    return COMPANY_TOOL_HANDLERS[name].run(COMPANY_TOOLS[name].input.parse(input), {
      ...context,
      watchlist: [],
      ...fields,
    });
  }
  function importPrices(ticker, from, to) {
    const options = { ticker, company: "", seed: 1, from, to, firstPrice: 100, drift: 0.1, volatility: 0.2 };
    return service.importPrices({ [`${ticker}.csv`]: generatePriceFile(options) });
  }

  test("a screen covers the stored tickers of its date, and reflects each import of facts or bars", async () => {
    await importPrices("ONE", "2024-01-02", "2024-08-30");
    await importPrices("TWO", "2023-06-01", "2024-12-31");
    await importFiles([toFile("ONE.json", buildFacts(1, "2024-09-02"))]);
    const input = { where: ["pe > 0"] };
    const first = await callTool("screen_stocks", input);
    expect(first.text).toMatch(/1 of 2 tickers[^]*\nONE\|[^]*No data for 1:\nTWO: no recent 10-K/);
    expect(first.facts[0]).toMatchObject({
      ticker: "ONE",
      metric: "priceToEarnings",
      filing: { filedOn: "2024-08-04" },
    });

    await importPrices("LATER", "2024-09-04", "2024-12-31");
    await importFiles([toFile("ONE.json", buildFacts(1))]);
    expect(await callTool("screen_stocks", input)).toEqual(first);

    await importFiles([toFile("TWO.json", buildFacts(2))]);
    expect((await callTool("screen_stocks", input)).text).toContain("2 of 2 tickers");
    await importPrices("ONE", "2024-01-02", "2024-09-03");
    const { facts } = await callTool("screen_stocks", input, { watchlist: ["ONE"] });
    expect(new Set(facts.map(({ ticker, date }) => `${ticker} ${date}`))).toEqual(new Set(["ONE 2024-09-03"]));
  });

  test("the error for a company with no filings does not reveal later ones", async () => {
    const readError = () => callTool("get_fundamentals", { ticker: "IPO" }).catch((error) => error.message);
    const message = await readError();
    expect(message).toContain("IPO has no fundamentals");
    const facts = generateCompanyFacts({ company: "", seed: 1, from: "2027-01-04", to: "2027-12-31", firstPrice: 9 });
    await importFiles([toFile("IPO.json", facts)]);
    expect(await readError()).toBe(message);
  });
});

describe("the live market", () => {
  test("a live read includes today's filing, and a past date does not", async () => {
    const live = await service.get("/fundamentals/acme");
    expect(live).toMatchObject({ source: "sec", filedOn: "2025-02-19", revenueTtm: expect.stringMatching(/^\d+$/) });
    expect(live.priceToEarnings).toBeCloseTo(100 / Number(live.epsDilutedTtm), 6);
    expect((await service.get("/fundamentals/ACME?date=2025-02-18")).filedOn).toBe("2024-11-04");
    expect((await service.send("GET", "/fundamentals/ACME?date=2025-02-20")).status).toBe(422);
  });

  test("a listing outside EDGAR uses Yahoo today only, and is valued only in its own currency", async () => {
    expect(await service.get("/fundamentals/EURO.DE")).toMatchObject({
      source: "yahoo",
      currency: "EUR",
      revenueTtm: "5000000000",
      netIncomeTtm: null,
      priceToEarnings: 25,
      filedOn: null,
    });
    expect(await service.get("/fundamentals/ADR")).toMatchObject({ epsDilutedTtm: "4.00", priceToEarnings: null });
    expect((await service.send("GET", "/fundamentals/EURO.DE?date=2025-02-18")).status).toBe(404);
    expect((await service.send("GET", "/fundamentals/FUND")).body.detail).toContain("Yahoo has no statements");
  });

  (hasData ? test : test.skip)("Yahoo's recorded statements give Apple's published figures", async () => {
    const result = ["annual", "quarterly"].flatMap(
      (type) => readDataJson(`yahoo/fundamentalsTimeSeries-AAPL-all-${type}.json`).timeseries.result,
    );
    market.override = ({ pathname }) =>
      pathname.includes("timeseries") ? { body: { timeseries: { result } } } : undefined;
    expect(await service.get("/fundamentals/AAPL")).toMatchObject({
      revenueTtm: "395760000000",
      epsDilutedTtm: "6.30",
      capitalExpenditureTtm: "9995000000",
      debt: "96799000000",
      revenueGrowth: expect.closeTo(391_035 / 383_285 - 1, 9),
    });
  });

  test("a portfolio's screen uses its watchlist, and a screen on prices requests no statements", async () => {
    const portfolioId = await service.add({ llm_provider: "mock", watchlist: ["DOWN", "UNKNOWN"] });
    const requestCount = countRequests("companyfacts");
    expect(await service.post("/screen", { portfolioId, where: ["price > 50"] })).toMatchObject({
      rows: [{ ticker: "DOWN", values: { price: "100.00" } }],
      noData: [{ ticker: "UNKNOWN", reason: "Yahoo does not know this ticker" }],
    });
    expect(countRequests("companyfacts")).toBe(requestCount);
  });

  test("downloads continue after a screen's timeout, and none is repeated", async () => {
    const tickers = ["COLD1", "COLD2", "COLD3", "COLD4"];
    const context = await createResearchContext(service.dependencies);
    const screen = () => runScreen(context, { tickers, universes: [] }, parseScreenQuery(["pe > 0"], undefined), 1);
    market.requests.length = 0;
    const first = await screen();
    expect(first.pendingCount).toBeGreaterThan(0);
    expect(first.noData).toHaveLength(first.pendingCount);
    await waitUntil(() => countRequests("companyfacts") >= tickers.length);
    await waitUntil(async () => (await screen()).matches.length === tickers.length);
    expect([countRequests("companyfacts"), countRequests("/chart/")]).toEqual([4, 4]);
  });

  test("facts are refreshed daily, a failure is reported, and an import that EDGAR lacks is kept", async () => {
    const load = async (ticker) =>
      (await loadFundamentals(await createResearchContext(service.dependencies), [ticker]))(ticker);
    await importFiles([toFile("GONE.json", buildFacts(1))]);
    const { revenue } = (await load("DAILY")).value.figures;
    market.companies.DAILY.companyFacts = buildFacts(99);
    expect((await load("DAILY")).value.figures.revenue).toEqual(revenue);

    clock.advance(25 * 3_600_000);
    market.override = ({ pathname }) => (pathname.includes("companyfacts") ? { status: 500, body: "" } : undefined);
    expect(await load("DOWN")).toEqual({ missing: "EDGAR failed: EDGAR answered HTTP 500", failed: true });
    expect((await load("DAILY")).value).toMatchObject({
      figures: { revenue },
      notes: [expect.stringContaining("HTTP 500")],
    });

    clock.advance(120_000);
    market.override = () => undefined;
    expect((await load("DAILY")).value.figures.revenue.value).not.toBe(revenue.value);
    expect((await load("GONE")).value.source).toBe("sec");
  });
});
