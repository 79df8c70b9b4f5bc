import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { startFakeMarket } from "../support/fake-market.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const START_TIME = "2024-09-03T12:00:00-04:00";
const clock = createSettableClock(START_TIME);
const BASE_REQUEST = {
  tickers: ["ACME"],
  start: "2024-02-15",
  end: "2024-02-16",
  step: 1,
  horizon: 21,
  mode: "simple",
};
let market;
let service;
let env;

beforeAll(async () => {
  market = await startFakeMarket(clock.now);
  const buildBar = (date) => ({ close: 100 + Number(date.slice(8)) });
  Object.assign(market.companies, {
    ACME: { name: "Acme", price: 100, bar: buildBar },
    SPY: { name: "SPY", price: 100 },
  });
  env = { ...market.env, SEC_USER_AGENT: "Tests tests@example.com", FINNHUB_API_KEY: "planted-finnhub-key" };
  service = await startTestService(env, { now: clock.now });
});
afterAll(() => Promise.all([service.stop(), market.close()]));
beforeEach(async () => {
  clock.set(START_TIME);
  market.override = () => undefined;
  market.companies.ACME.splits = [];
  await service.dependencies.db.execute("truncate market_cache, price_series, price_years");
  market.requests.length = 0;
});

async function loadPrompts(targetService, request) {
  const { id, calls } = await targetService.backtest(request);
  return Promise.all(
    calls.map(async ({ date }) => (await targetService.get(`/backtests/${id}/calls/ACME/${date}`))[0].prompt),
  );
}

test("an offline backtest fails on a cache miss, and sends no request", async () => {
  expect(await service.backtest({ ...BASE_REQUEST, offline: true })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("not cached"),
  });
  expect(market.requests).toEqual([]);
});

test("cached later data does not change earlier prompts, which contain only data filed or published by their date", async () => {
  await service.backtest({ ...BASE_REQUEST, start: "2024-06-03", end: "2024-06-03", fundamentals: "edgar" });
  const emptyService = await startTestService(env, { now: clock.now });
  const request = { ...BASE_REQUEST, fundamentals: "edgar" };
  const [warmCachePrompts, coldCachePrompts] = await Promise.all([
    loadPrompts(service, request),
    loadPrompts(emptyService, request).finally(() => emptyService.stop()),
  ]);
  expect(warmCachePrompts).toEqual(coldCachePrompts);
  const [filingDayPrompt, nextDayPrompt] = warmCachePrompts;
  expect(filingDayPrompt.match(/Year to.*/g)).toEqual(["Year to 2022-12-31: revenue 100M"]);
  expect(nextDayPrompt.match(/Year to.*/g)).toEqual([
    "Year to 2023-12-31: revenue 120M",
    "Year to 2022-12-31: revenue 90M",
  ]);
  expect(filingDayPrompt.match(/Published [^"]*|Undated/g)).toEqual(["Published 2024-02-15 12:00"]);
});

test("a rerun with a warm cache sends no request, and an offline rerun after a later split has the same results", async () => {
  const request = { ...BASE_REQUEST, fundamentals: "edgar" };
  const firstReport = await service.backtest(request);
  market.requests.length = 0;
  market.companies.ACME.splits = [{ date: "2024-09-04", ratio: 10 }];
  clock.set("2024-09-05T12:00:00-04:00");
  const reruns = [await service.backtest(request), await service.backtest({ ...request, offline: true })];
  expect(reruns.map(({ calls }) => calls)).toEqual([firstReport.calls, firstReport.calls]);
  expect(market.requests).toEqual([]);
});

test("current fundamentals include future data, and give a look-ahead warning and a contaminated verdict", async () => {
  const request = { ...BASE_REQUEST, fundamentals: "current" };
  expect(await service.backtest(request)).toMatchObject({
    verdict: { code: "contaminated" },
    warnings: expect.arrayContaining([expect.stringMatching(/^LOOK-AHEAD/)]),
  });
  expect((await loadPrompts(service, request))[0]).toContain("Year to 2023-12-31");
});

test.each([
  ["a ticker outside its plan", { status: 403, body: { error: "No access" } }, "2023-12-06"],
  ["a week over a year old", { body: [] }, "2023-03-01"],
])("no Finnhub news for %s gives a warning, and is requested again later", async (_, response, date) => {
  const request = { ...BASE_REQUEST, start: date, end: date };
  market.override = ({ pathname }) => (pathname.includes("company-news") ? response : undefined);
  expect((await service.backtest(request)).warnings).toContainEqual(expect.stringContaining("Finnhub's plan"));
  market.override = () => undefined;
  clock.advance(8 * 86_400_000);
  expect((await loadPrompts(service, request))[0]).toContain("Published");
});
