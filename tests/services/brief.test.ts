import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { postEntries } from "../../db/portfolio/ledger.ts";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { buildTrade } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

let nowMs = Date.parse("2025-03-14T10:00:00-04:00");
/** A frozen clock, so that the age of a cache entry does not include a test's running time. */
const clock = {
  now: () => new Date(nowMs),
  set: (instant) => void (nowMs = Date.parse(instant)),
  advance: (ms) => void (nowMs += ms),
};
const MINUTE_MS = 60_000;
const timeSeries = {
  annualTotalRevenue: [{ asOfDate: "2024-12-31", currencyCode: "USD", reportedValue: { raw: 5e9 } }],
};
let market;
let service;
let ticker;
let tickerCount = 0;

beforeAll(async () => {
  market = await startFakeMarket(clock.now);
  service = await startTestService(market.env, { now: clock.now });
});
afterAll(() => Promise.all([service.stop(), market.close()]));
beforeEach(async () => {
  await service.dependencies.db.execute("delete from market_cache");
  clock.set("2025-03-14T10:00:00-04:00");
  market.override = () => undefined;
  ticker = `T${++tickerCount}`;
  market.companies[ticker] = { name: "Test Company", price: 100, shortShare: 0.25, timeSeries };
});

const addPortfolio = (fields, targetService = service) =>
  targetService.add({ llm_provider: "mock", watchlist: [ticker], ...fields });
const loadBrief = async (id, targetService = service) =>
  (await targetService.post(`/portfolios/${id}/preview`)).steps[0].prompt;
const postTrades = (id, entries) =>
  postEntries(service.dependencies.db, id, () => entries.map((entry, index) => ({ cause: `test/${index}`, entry })));
const buildRoundTrips = (tripCount) =>
  Array.from({ length: tripCount }, (_, index) => [
    buildTrade("BUY", "2025-01-02", 1, 100, { ticker, reasoning: `Reason ${index}. ${"Words. ".repeat(40)}` }),
    buildTrade("SELL", "2025-01-03", 1, index % 2 ? 101 : 99, { ticker, reasoning: "Done." }),
  ]).flat();

test("the brief covers the market and each ticker", async () => {
  const id = await addPortfolio();
  await postTrades(id, [
    buildTrade("BUY", "2025-03-03", 5, 80, { ticker, stopLossPrice: "70.00", takeProfitPrice: "120.00" }),
  ]);
  const brief = await loadBrief(id);
  const expected = [
    "+25.0% on an average cost of 80.00, stop 70.00, target 120.00",
    "S&P 500: 5600.00 (+1.0% on the day)",
    "NASDAQ: 17700.00",
    "Dow: 41400.00",
    "VIX: 21.70",
    "2-year Treasury yield: 3.95% as of 2025-03-12",
    "10-year Treasury yield: 4.31%",
    "52-week range 100.00-100.00",
    "volume 1.00x its 20-day average, forecast 100.00 (100.00-100.00)",
    "12-month +0.0%, 200-day average 100.00, annualized volatility 0.0%",
    "| 5B |",
    "25%, 6.5 days to cover",
    "2025-04-03, in 20 days, EPS estimate 1.25, revenue estimate 2.5B",
    "2025-03-03 10-Q",
    "1 buy and 4 sells; 2025-02-12 DIRECTOR ONE (Director) buy 1.5K shares for $150K",
    "5 strong buy, 10 buy, 4 hold, 1 sell",
    `2025-03-14 "${ticker} shares move`,
  ];
  expect(expected.filter((text) => !brief.includes(text))).toEqual([]);
  expect(brief).not.toMatch(/Missing|13G/);
});

test("a ticker's 10-K analysis is included in the brief only once that 10-K is available", async () => {
  const id = await addPortfolio();
  for (const year of [2023, 2024]) {
    const filing = await service.post("/filings", {
      name: "a.htm",
      content: generateFiling({ ticker, company: "Test", year, seed: year }),
    });
    const { id: analysisId } = await service.post("/analyses", { filingId: filing.id });
    await waitUntil(async () => (await service.get(`/analyses/${analysisId}?waitMs=25000`)).status !== "running");
  }
  expect(await loadBrief(id)).toMatch(
    /T\d+: year to 2023-12-31, rated \w+ by mock \(rule-based, not an LLM\); revenue \$/,
  );
  clock.set("2025-04-14T10:00:00-04:00");
  expect(await loadBrief(id)).toContain("year to 2024-12-31");
});

test("each section with data has a researcher step, whose prompt contains only that section", async () => {
  market.companies[ticker].shortShare = 0.1;
  const { steps } = await service.post(
    `/portfolios/${await addPortfolio({ agent_mode: "research", llm_provider: "openai" })}/preview`,
  );
  const researchers = [
    "scout",
    "macro",
    "technicals",
    "fundamentals",
    "earnings",
    "filings",
    "insiders",
    "analysts",
    "news",
  ];
  expect(steps.map(({ step }) => step)).toEqual([
    ...researchers.map((name) => `research/${name}`),
    "analyze",
    "decide",
  ]);
  expect(steps.filter(({ prompt }) => prompt.includes("## Headlines")).map(({ step }) => step)).toEqual([
    "research/news",
    "analyze",
    "decide",
  ]);
});

test("five personas fetch a ticker once, and each kind of data has its own cache TTL", async () => {
  const ids = await Promise.all([1, 2, 3, 4, 5].map(() => addPortfolio()));
  async function listRequestsAfter(minutes) {
    clock.advance(minutes * MINUTE_MS);
    market.requests.length = 0;
    await Promise.all(ids.map((id) => loadBrief(id)));
    return market.requests
      .filter(({ href }) => href.includes(ticker))
      .map(({ pathname }) => /\/finance\/(\w+)/.exec(pathname)[1])
      .sort();
  }
  expect(await listRequestsAfter(0)).toEqual(["chart", "quote", "quoteSummary", "search", "timeseries"]);
  expect(await listRequestsAfter(0.5)).toEqual([]);
  expect(await listRequestsAfter(1)).toEqual(["quote"]);
  expect(await listRequestsAfter(15)).toEqual(["quote", "search"]);
  expect(await listRequestsAfter(7 * 60)).toEqual(["chart", "quote", "search"]);
  expect(await listRequestsAfter(6 * 60)).toEqual(["quote", "quoteSummary", "search", "timeseries"]);
});

test("a section that fails to load is marked missing in the brief and the proposal, and the failure is not cached", async () => {
  market.override = ({ pathname }) => (pathname.includes("quoteSummary") ? { status: 503, body: "" } : undefined);
  const id = await addPortfolio();
  const run = await service.run(id);
  const missingMessage = "short-interest, earnings, filings, insiders, analysts: Yahoo failed: server error (503)";
  expect(run).toMatchObject({ status: "proposed", proposal: { missing: [missingMessage] } });
  expect((await service.get(`/runs/${run.id}/calls`))[0].prompt).toContain(missingMessage);
  market.override = () => undefined;
  expect(await loadBrief(id)).toContain("## Next earnings");
});

test("when every price request fails, the mock's run fails and the earlier proposal remains pending", async () => {
  const id = await addPortfolio();
  const { proposal } = await service.run(id);
  clock.advance(5 * MINUTE_MS);
  market.override = ({ pathname }) => (pathname.includes("finance") ? { status: 503, body: "" } : undefined);
  expect(await service.run(id)).toMatchObject({ status: "failed", reason: expect.stringContaining("Yahoo failed") });
  expect((await service.get(`/proposals/${proposal.id}`)).status).toBe("pending");
});

test("a fund has no earnings section, and it is not marked missing", async () => {
  market.companies[ticker].quoteType = "ETF";
  expect(await loadBrief(await addPortfolio())).not.toMatch(/Missing|Next earnings/);
});

test("a holding with no price is not valued at zero", async () => {
  const id = await addPortfolio({ watchlist: [] });
  await postTrades(id, [buildTrade("BUY", "2025-03-03", 5, 80, { ticker: "GONE" })]);
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({
    value: "10000.00",
    holdings: [{ priceProblem: expect.stringContaining("does not know") }],
  });
  expect(await loadBrief(id)).toContain("5 at 80.00 (last known price, from 2025-03-03)");
});

test("with SEC_USER_AGENT, filings come from EDGAR", async () => {
  const edgarService = await startTestService(
    { ...market.env, SEC_USER_AGENT: "Tests tests@example.com" },
    { now: clock.now },
  );
  try {
    expect(await loadBrief(await addPortfolio({}, edgarService), edgarService)).toContain(
      "2025-03-10 8-K results; 2025-03-05 10-Q for the period to 2025-02-02",
    );
  } finally {
    await edgarService.stop();
  }
});

test("with COUNCIL_MARKET=files no market request is sent", async () => {
  const offlineService = await startTestService({
    ...market.env,
    COUNCIL_MARKET: "files",
    SEC_USER_AGENT: "Tests tests@example.com",
  });
  try {
    market.requests.length = 0;
    await offlineService.run(await addPortfolio({}, offlineService));
    await offlineService.get("/doctor");
    expect(market.requests).toEqual([]);
  } finally {
    await offlineService.stop();
  }
});

test("with 2,000 trades and a small context window, the history is summarised, and cash, holdings and rules remain", async () => {
  const id = await addPortfolio({ context_tokens: 4_096 });
  await postTrades(id, [...buildRoundTrips(1_000), buildTrade("BUY", "2025-03-03", 5, 80, { ticker })]);
  const brief = await loadBrief(id);
  expect(brief).toMatch(/## Rules[^]*Cash \$9600.00[^]*5 at 100.00[^]*History is summarised: [\d,]+ earlier trades/);
  expect(brief.length).toBeLessThan(2 * 4_096);
});

test("the brief includes the trade statistics, and its size does not grow with the ledger", async () => {
  const shortLedgerId = await addPortfolio();
  const longLedgerId = await addPortfolio();
  await Promise.all([postTrades(shortLedgerId, buildRoundTrips(50)), postTrades(longLedgerId, buildRoundTrips(5_000))]);
  const shortLedgerBrief = await loadBrief(shortLedgerId);
  const longLedgerBrief = await loadBrief(longLedgerId);
  expect(longLedgerBrief).toMatch(
    /5,000 closed trades: 2500 won and 2500 lost \(win rate 50%\)[^]*Warning: Overtrading/,
  );
  expect(longLedgerBrief.length).toBeLessThan(shortLedgerBrief.length * 1.1);
});

test("a strategy that exceeds the context window fails the run instead of being truncated", async () => {
  const id = await addPortfolio({ context_tokens: 2_048, strategy_prompt: "Think. ".repeat(1_000) });
  expect(await service.run(id)).toMatchObject({ status: "failed", reason: expect.stringContaining("context_tokens") });
});

test("standing guidance applies through its `until` date, unless it is deleted", async () => {
  const id = await addPortfolio();
  const path = `/portfolios/${id}/guidance`;
  expect(await service.post(path, { text: "No tech.", until: "Monday" })).toMatchObject({ until: "2025-03-17" });
  await service.send("DELETE", `${path}/${(await service.post(path, { text: "No banks.", until: "2025-12-31" })).id}`);
  expect((await service.send("POST", path, { text: "Too late.", until: "2025-03-13" })).status).toBe(422);
  clock.set("2025-03-17T23:00:00-04:00");
  expect((await loadBrief(id)).match(/No (tech|banks)/g)).toEqual(["No tech"]);
  clock.set("2025-03-18T00:01:00-04:00");
  expect(await service.get(path)).toEqual([]);
  expect(await loadBrief(id)).not.toContain("No tech");
});
