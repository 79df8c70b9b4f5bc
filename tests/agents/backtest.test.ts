import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { createBacktestTasks } from "../../agents/backtest/tasks.ts";
import { loadPrompt } from "../../config/prompts.ts";
import { parsePaired } from "../../domain/backtest/config.ts";
import { buildDateGrid } from "../../domain/backtest/grid.ts";
import { packInputs, hashInputs } from "../../domain/backtest/inputs.ts";
import { buildModelsByRole } from "../../domain/backtest/job.ts";
import { addDays } from "../../domain/core/dates.ts";
import { isTradingDay } from "../../domain/market/calendar.ts";
import { rebuildTradedPrices } from "../../domain/market/series.ts";
import { SEEDED } from "../support/fixtures.ts";

const tasks = createBacktestTasks(loadPrompt);
const DAYS = Array.from({ length: 500 }, (_, index) => addDays("2023-06-01", index)).filter(isTradingDay);
const ARM = {
  mode: "research",
  rounds: 2,
  includeNeutral: true,
  forecast: true,
  sentiment: true,
  model: "mock",
  cutoff: null,
};
const MOCK = { name: "mock", rates: null, contextTokens: 100_000, maxOutputTokens: 1_000, maxSearches: 0 };

function buildInputs(
  getBar,
  { splits = [], dividends = [], news = [], statements = null, basis = "as-traded", days = DAYS } = {},
) {
  const bars = days.map((date, index) => {
    const { open, close = open } = getBar(date, index);
    return { date, open, high: null, low: null, close, volume: null, adjustedClose: null };
  });
  return packInputs(
    { ticker: "ACME", ...rebuildTradedPrices({ bars, splits, dividends }, basis) },
    { news, statements },
  );
}
const getFlatBar = () => ({ open: 100 });

function buildSetting(changes, benchmark = buildInputs(getFlatBar)) {
  const defaults = {
    tickers: ["ACME"],
    start: "2024-03-01",
    step: 21,
    costBps: 10,
    short: false,
    benchmark: "SPY",
    fundamentals: "edgar",
    seed: 1,
    strategy: "Win.",
    arms: [ARM],
  };
  const config = { ...defaults, end: changes.start ?? defaults.start, horizon: changes.step ?? 21, ...changes };
  return {
    config,
    modelsByArm: buildModelsByRole(config, [MOCK]),
    benchmark,
    benchmarkHash: hashInputs(benchmark).inputs,
  };
}

/** Grades an agent that returns `action` on every date. The action "fail" simulates a failed call. */
async function gradeConstantAction(action, inputs, changes = {}, benchmark?) {
  const setting = buildSetting(changes, benchmark);
  const answer = action === "fail" ? { error: "It broke." } : { action, confidence: 0.75, reasoning: "" };
  const outcome = await tasks.grade(setting, inputs, [
    new Map(buildDateGrid(setting.config).map(({ date }) => [date, answer])),
  ]);
  const results = await tasks.conclude(setting, { ...outcome, trials: 1, costsUsd: ["0"], warnings: [] });
  return { calls: JSON.parse(`[${outcome.calls}]`), ...results };
}

async function loadSnapshotPrompt(date, inputs) {
  const setting = buildSetting({ start: date });
  return {
    hash: (await tasks.grade(setting, inputs, undefined)).snapshots,
    turns: await tasks.transcript(setting, inputs, date, 0),
  };
}

const getSineBar = (_, index) => ({ open: Number((100 + 20 * Math.sin(index / 9)).toFixed(2)) });
const buildArticle = (at, title) => ({ at: new Date(at).toISOString(), title, publisher: "" });
const buildRevenueFigure = (end, filed, value) => ({ metric: "revenue", span: "year", end, filed, value });

test("data available only after a date does not change that date's snapshot hash or prompts", async () => {
  const futureChanges = fc.record({
    date: fc.integer({ min: 0, max: 200 }).map((offset) => addDays("2024-01-01", offset)),
    shock: fc.double({ min: 0.1, max: 10, noNaN: true }),
    ratio: fc.constantFrom(1, 2, 3, 10, 0.1),
    delay: fc.integer({ min: 4, max: 40 }),
    delisted: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(futureChanges, async ({ date, shock: priceFactor, ratio, delay: delayDays, delisted }) => {
      const knownData = {
        news: [buildArticle(`${addDays(date, -4)}T12:00Z`, "Acme beats")],
        statements: [buildRevenueFigure("2022-12-31", "2023-02-15", 5e9)],
      };
      const laterDate = DAYS.find((day) => day >= addDays(date, delayDays));
      // Bars as a vendor returns them after a later split: divided by `ratio`, in single precision.
      const getRewrittenBar = (day, index) => ({
        open: Math.fround((getSineBar(day, index).open * (day > date ? priceFactor : 1)) / ratio),
      });
      const changedInputs = buildInputs(getRewrittenBar, {
        basis: "split-adjusted",
        days: delisted ? DAYS.filter((day) => day <= laterDate) : DAYS,
        splits: ratio === 1 ? [] : [{ date: laterDate, ratio }],
        dividends: [{ date: laterDate, amount: 0.5 }],
        news: [...knownData.news, buildArticle(`${date}T21:01Z`, "Acme plunges")],
        statements: [
          ...knownData.statements,
          buildRevenueFigure("2022-12-31", date, 1),
          buildRevenueFigure("2023-12-31", laterDate, 9e9),
        ],
      });
      expect(await loadSnapshotPrompt(date, changedInputs)).toEqual(
        await loadSnapshotPrompt(date, buildInputs(getSineBar, knownData)),
      );
    }),
    { ...SEEDED, numRuns: 60 },
  );
});

test("data available by a date changes that date's snapshot hash and prompts", async () => {
  const getShiftedBar = (day, index) => ({ open: getSineBar(day, index).open + (day === "2023-11-01" ? 0.01 : 0) });
  const inputVariants = [
    buildInputs(getSineBar),
    buildInputs(getShiftedBar),
    buildInputs(getSineBar, { news: [buildArticle("2024-03-01T20:59Z", "Acme beats")] }),
  ];
  const snapshots = await Promise.all(inputVariants.map((inputs) => loadSnapshotPrompt("2024-03-01", inputs)));
  expect(new Set(snapshots.map(({ hash }) => hash)).size).toBe(3);
  expect(snapshots[2].turns.at(-1).prompt).toMatch(/Sentiment: 1.00[^]*Acme beats/);
  expect(snapshots[0].turns.map(({ step }) => step)).toEqual([
    "research/scout",
    "research/technicals",
    "analyze",
    "decide",
  ]);
});

test("a decision on a close of 100 enters at the next open of 110", async () => {
  const prices = buildInputs((date) => ({ open: date <= "2024-03-01" ? 100 : date < "2024-03-25" ? 110 : 121 }));
  const benchmarkInputs = buildInputs((date) => ({ open: date < "2024-03-25" ? 100 : 102 }));
  const { calls, summary } = await gradeConstantAction("BUY", prices, {}, benchmarkInputs);
  expect(calls).toMatchObject([
    {
      entryDate: "2024-03-04",
      exitDate: "2024-03-25",
      grossReturn: 0.1,
      netReturn: 0.099,
      benchmarkReturn: 0.02,
      alpha: 0.079,
    },
  ]);
  expect(summary).toMatchObject({ cumulativeReturn: 0.099, hitRate: 1, meanAlpha: 0.079 });
  const getGradedCall = async (action, short) =>
    (await gradeConstantAction(action, prices, { short }, benchmarkInputs)).calls[0];
  expect(
    await Promise.all([getGradedCall("HOLD", true), getGradedCall("SELL", false), getGradedCall("SELL", true)]),
  ).toMatchObject([{ netReturn: 0, alpha: -0.02 }, { netReturn: 0 }, { netReturn: -0.101 }]);
});

test("a split causes no loss, and a dividend counts toward the return", async () => {
  const events = { splits: [{ date: "2024-03-11", ratio: 10 }], dividends: [{ date: "2024-03-18", amount: 2 }] };
  const prices = buildInputs(
    (date) => ({ open: date < "2024-03-11" ? 1_000 : date < "2024-03-18" ? 100 : 98 }),
    events,
  );
  expect(await gradeConstantAction("BUY", prices, { costBps: 0 })).toMatchObject({
    calls: [{ grossReturn: 0 }],
    summary: { maxDrawdown: 0 },
  });
  expect((await loadSnapshotPrompt("2024-03-08", prices)).turns[1].prompt).toContain("close 1000.00 on 2024-03-08");
  expect((await loadSnapshotPrompt("2024-03-12", prices)).turns[1].prompt).toContain("5-day +0.0%");
});

test("overlapping windows share capital, so a constant BUY does not outperform buy-and-hold", async () => {
  const risingInputs = buildInputs((_, index) => ({ open: 100 * 1.005 ** index }));
  const { summary, baselines, calibration } = await gradeConstantAction("BUY", risingInputs, {
    start: "2024-01-01",
    end: "2024-09-01",
    step: 7,
    horizon: 21,
    costBps: 0,
  });
  expect(summary.cumulativeReturn).toBeLessThan(baselines.buyAndHold.cumulativeReturn);
  expect(summary.cumulativeReturn).toBeGreaterThan(0.85 * baselines.buyAndHold.cumulativeReturn);
  expect(baselines.momentum.cumulativeReturn).toEqual(summary.cumulativeReturn);
  expect(baselines.allHold.cumulativeReturn).toBe(0);
  expect(calibration).toEqual([{ from: 0.7, to: 0.8, positions: 35, meanConfidence: 0.75, hitRate: 1 }]);
});

test("an unlisted ticker, a delisted ticker, an open window and a failed call each have their own status, not HOLD", async () => {
  const shortListingInputs = buildInputs(getFlatBar, {
    days: DAYS.filter((day) => day >= "2024-04-01" && day <= "2024-07-01"),
  });
  const dateRange = { start: "2024-03-01", end: "2024-11-01", step: 60 };
  expect(
    (await gradeConstantAction("BUY", shortListingInputs, dateRange)).calls.map(({ status, netReturn }) => [
      status,
      netReturn,
    ]),
  ).toEqual([
    ["not-listed", null],
    ["graded", -0.001],
    ["no-data", null],
    ["no-data", null],
    ["open", null],
  ]);
  expect(await gradeConstantAction("fail", buildInputs(getFlatBar))).toMatchObject({
    calls: [{ status: "failed", action: null, alpha: null, reasoning: "It broke." }],
    summary: { cells: { failed: 1, graded: 0 }, actions: { HOLD: 0 }, meanAlpha: null },
  });
});

test("a holdout excludes the window that spans its date, and reports the tune and test segments", async () => {
  const { calls, segments } = await gradeConstantAction("BUY", buildInputs(getFlatBar), {
    start: "2024-01-01",
    end: "2024-04-01",
    holdout: "2024-02-20",
  });
  expect(calls.map(({ status }) => status)).toEqual(["graded", "graded", "straddles", "graded", "graded"]);
  expect(segments.map(({ name, cells }) => [name, cells])).toEqual([
    ["all", 4],
    ["tune", 2],
    ["test", 2],
  ]);
});

test("dates that share an entry day count once", () => {
  const listGridDates = (horizon) =>
    buildDateGrid({ start: "2024-03-07", end: "2024-03-11", step: 1, horizon }).map(({ date }) => date.slice(8));
  expect(listGridDates(21)).toEqual(["07", "08", "11"]);
  expect(listGridDates(1)).toEqual(["07", "10", "11"]);
});

test("parsePaired splits at the colon that gives two valid model names, and rejects invalid pairs", () => {
  expect(parsePaired("model=ollama:qwen3:8b:openai:gpt-6-luna").paired.values).toEqual([
    "ollama:qwen3:8b",
    "openai:gpt-6-luna",
  ]);
  expect(() => parsePaired("depth=simple")).toThrow("as in depth=simple:research");
  expect(() => parsePaired("colour=a:b")).toThrow("one of depth, rebuttals");
});
