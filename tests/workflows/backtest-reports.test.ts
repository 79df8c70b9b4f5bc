import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { addDays } from "../../domain/core/dates.ts";
import { computeDailyReturns } from "../../domain/core/statistics.ts";
import { isTradingDay } from "../../domain/market/calendar.ts";
import { startFakeMarket } from "../support/fake-market.ts";
import { createCallScript, startFakeModels } from "../support/fake-models.ts";
import { generatePriceFiles } from "../support/fixtures.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const clock = createSettableClock("2024-09-03T12:00:00-04:00");
const DAYS = Array.from({ length: 120 }, (_, index) => addDays("2024-02-01", index));
const ALWAYS_BUY = { model: "openai:gpt-6.2-sol", mode: "simple", maxCostUsd: 5, source: "files", costBps: 0 };
const ONE_WINDOW = { start: "2024-03-08", end: "2024-03-08", step: 7 };
let models;
let market;
let service;

/** Builds a price CSV. `getClose` returns the close of a date, or an array of the columns Open to Volume. */
function buildDailyPriceFile(getClose, { currency = "USD", isDaily = false } = {}) {
  const rows = DAYS.filter((date) => isDaily || isTradingDay(date)).map((date) => {
    const close = getClose(date);
    return [date, ...(Array.isArray(close) ? close : [close, close, close, close, 1_000]), currency].join();
  });
  return ["Date,Open,High,Low,Close,Volume,Currency", ...rows].join("\n");
}

beforeAll(async () => {
  [models, market] = await Promise.all([startFakeModels(), startFakeMarket(clock.now)]);
  models.script = createCallScript("BUY");
  service = await startTestService({ ...models.env, ...market.env }, { now: clock.now });
  await service.importPrices({ "SPY.csv": buildDailyPriceFile(() => 100) });
});
afterAll(() => Promise.all([service.stop(), models.close(), market.close()]));

const runBacktest = (request) => service.backtest({ ...ALWAYS_BUY, ...ONE_WINDOW, ...request });

test("a backtest of a persona uses its fee_rate unless costBps is set", async () => {
  const portfolio = await service.add({ fee_rate: 0.01 });
  const getNetReturn = async (costBps) =>
    (await runBacktest({ tickers: ["SPY"], portfolio, costBps })).calls[0].netReturn;
  expect(await getNetReturn(undefined)).toBe(-0.02);
  expect(await getNetReturn(10)).toBe(-0.001);
});

test("the summary, the baseline and the segment weight tickers equally", async () => {
  const getWeekIndex = (date) => Math.max(0, Math.floor((Date.parse(date) - Date.parse("2024-03-04")) / 604_800_000));
  await service.importPrices({
    "UP.csv": buildDailyPriceFile((date) => (100 * 1.2 ** getWeekIndex(date)).toFixed(6)),
    "DOWN.csv": buildDailyPriceFile((date) => (100 * 0.78 ** getWeekIndex(date)).toFixed(6)),
  });
  const { summary, baselines, segments } = await runBacktest({
    tickers: ["UP", "DOWN"],
    start: "2024-03-01",
    end: "2024-03-22",
  });
  expect(segments[0].vsBenchmark.mean).toBeCloseTo(-0.01, 5);
  for (const { cumulativeReturn } of [summary, baselines.buyAndHold])
    expect(cumulativeReturn).toBeCloseTo(0.99 ** 4 - 1, 5);
});

test("a foreign listing is graded in the benchmark's currency, and requires the exchange rate", async () => {
  const isAfterPriceChange = (date) => date > "2024-03-13";
  await service.importPrices({
    "7777.T.csv": buildDailyPriceFile((date) => (isAfterPriceChange(date) ? 1_100 : 1_000), { currency: "JPY" }),
  });
  expect((await runBacktest({ tickers: ["7777.T"] })).reason).toContain("JPYUSD=X");
  await service.importPrices({
    "USDJPY=X.csv": buildDailyPriceFile((date) => (isAfterPriceChange(date) ? 165 : 150), { currency: "JPY" }),
  });
  expect((await runBacktest({ tickers: ["7777.T"] })).calls).toMatchObject([{ status: "graded", alpha: 0 }]);
});

test("a cryptocurrency is graded against a stock index on Fridays, and against itself with a 365-day Sharpe ratio", async () => {
  await service.importPrices({
    "XYZ-USD.csv": buildDailyPriceFile((date) => 100 + (DAYS.indexOf(date) % 9), { isDaily: true }),
  });
  const request = { tickers: ["XYZ-USD"], end: "2024-03-29" };
  expect((await runBacktest(request)).summary.cells.graded).toBe(4);
  const { summary, equity } = await runBacktest({ ...request, benchmark: "XYZ-USD" });
  const returns = computeDailyReturns(equity.agent);
  const mean = returns.reduce((total, value) => total + value) / returns.length;
  const standardDeviation = Math.sqrt(
    returns.reduce((total, value) => total + (value - mean) ** 2, 0) / (returns.length - 1),
  );
  expect(summary.sharpe).toBeCloseTo((mean / standardDeviation) * Math.sqrt(365), 2);
});

test("a buy during a halt enters when trading resumes, and a quarantined bar gives a no-data cell", async () => {
  await service.importPrices({
    "HALT.csv": buildDailyPriceFile((date) =>
      date < "2024-03-07" ? 20 : date < "2024-03-13" ? [20, 20, 20, 20, 0] : 30,
    ),
    "WICK.csv": buildDailyPriceFile((date) => (date === "2024-03-11" ? [1, 100, 1, 100, 1_000] : 100)),
  });
  expect((await runBacktest({ tickers: ["HALT", "WICK"] })).calls).toMatchObject([
    { entryDate: "2024-03-13", grossReturn: 0 },
    { status: "no-data" },
  ]);
});

test.each([5, 0.1])(
  "a split of %d that Yahoo lists but did not apply to earlier bars gives a return of 0",
  async (ratio) => {
    const ticker = ratio > 1 ? "FORWARD" : "REVERSE";
    const date = "2024-03-13";
    market.companies.SPY = { name: "SPY", price: 100 };
    // The fake market divides bars before `date` by `ratio`, so it returns these bars unadjusted.
    const buildBar = (day) => ({ close: day < date ? 500 * ratio : 500 / ratio });
    market.companies[ticker] = { name: ticker, price: 500 / ratio, splits: [{ date, ratio }], bar: buildBar };
    expect((await runBacktest({ tickers: [ticker], source: "yahoo" })).calls).toMatchObject([{ grossReturn: 0 }]);
  },
);

test("replaying a manifest of policy version 2 reproduces its results", async () => {
  await service.importPrices(generatePriceFiles(["OLDA", "OLDB", "OLDINDEX"]));
  const manifest = JSON.parse(readFileSync("tests/fixtures/policy-2-manifest.json", "utf8"));
  expect(await service.backtest(manifest, "/backtests/replay")).toMatchObject({ status: "done", reproduced: true });
});
