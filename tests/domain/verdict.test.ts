// Tests of the backtest verdict: its codes and the statistics that it uses.
import { expect, test } from "@jest/globals";
import { computeVerdict } from "../../domain/backtest/verdict.ts";
import { createNormalSampler } from "../../domain/core/random.ts";
import { computeDeflatedSharpe, computePerformance } from "../../domain/core/statistics.ts";
import { CONFIG, DATES, MOCK, simulateTrial } from "../support/verdict-trials.ts";

const buildRows = (windowCount, trueEdge, overrides = {}) =>
  simulateTrial(createNormalSampler(7), windowCount, trueEdge).map((row) => ({ ...row, ...overrides }));
const getVerdict = (rows, config = {}, arm = MOCK, trials = 1) =>
  computeVerdict(rows, { ...CONFIG, ...config }, arm, trials).verdict;

test.each([
  ["a significant excess return over both baselines", buildRows(20, 0.1), "edge", "beat both"],
  ["a large excess return over only 11 windows", buildRows(11, 0.1), "too-few", "11 graded"],
  ["an interval entirely below holding", buildRows(20, -0.1), "worse", "Worse than holding"],
  [
    "beating SPY only through the choice of tickers",
    buildRows(20, 0.1).map((row) => ({ ...row, held: row.net })),
    "no-edge",
    "not clearly ahead of holding",
  ],
  ["an interval entirely below SPY only", buildRows(20, 0.1, { benchmark: 3 }), "no-edge", "it did worse than SPY"],
  [
    "holding cash during a decline",
    buildRows(20, 0, { net: 0, positions: 0, held: -1, benchmark: -1 }),
    "no-edge",
    "positions in only 0 windows",
  ],
])("%s gives the expected verdict", (_, rows, code, text) => {
  expect(getVerdict(rows)).toEqual({ code, text: expect.stringContaining(text) });
});

test("look-ahead and pre-cutoff dates are contaminated, and only dates after the cutoff or holdout count", () => {
  const profitableRows = buildRows(30, 0.1);
  const buildPaidArm = (cutoff) => ({ model: "openai:x", cutoff });
  expect(getVerdict(profitableRows.slice(0, 3), { fundamentals: "current" }).code).toBe("contaminated");
  expect(
    [null, DATES[89], DATES[70], DATES[30]].map((cutoff) => getVerdict(profitableRows, {}, buildPaidArm(cutoff)).code),
  ).toEqual(["contaminated", "contaminated", "too-few", "edge"]);
  const overfittedRows = profitableRows.map((row, index) => (index < 45 ? row : { ...row, net: row.net - 2 }));
  expect(getVerdict(overfittedRows, { holdout: DATES[45] }).code).toBe("worse");
});

test("an edge that is significant after 1 trial is not significant after 1,000", () => {
  const smallEdgeRows = buildRows(60, 0.02);
  expect(getVerdict(smallEdgeRows).code).toBe("edge");
  expect(getVerdict(smallEdgeRows, {}, MOCK, 1_000)).toEqual({
    code: "no-edge",
    text: expect.stringContaining("after 1000 configurations"),
  });
});

test("the deflated Sharpe probability of noise is 0.5 after 1 trial, and decreases with more trials", () => {
  const noise = Array.from({ length: 100 }, (_, index) => (index % 2 ? 0.01 : -0.01));
  expect(computeDeflatedSharpe(noise, 100, 1)).toBeCloseTo(0.5, 6);
  // The expected maximum of 10 trials is 1.5746 standard errors above the mean.
  expect(computeDeflatedSharpe(noise, 100, 10)).toBeCloseTo(0.0577, 3);
});

test("equity of 100, 90, 75 is a drawdown of 25%, and a flat curve has no Sharpe", () => {
  expect(computePerformance([100, 90, 75])).toMatchObject({ cumulativeReturn: -0.25, maxDrawdown: 0.25 });
  expect(computePerformance([1, 1, 1]).sharpe).toBeNull();
  expect(computePerformance([1, 1.02, 1.02]).sharpe).toBeCloseTo(Math.sqrt(252 / 2), 5);
});

test("an edge requires beating buy-and-hold as well as the baseline that pays a round trip per window", () => {
  const config = { policyVersion: 3, costBps: 200 };
  expect(getVerdict(buildRows(20, 0, { net: 0.1 }), config)).toMatchObject({
    code: "no-edge",
    text: expect.stringContaining("not clearly ahead of buy-and-hold"),
  });
  expect(getVerdict(buildRows(20, 0, { net: 0.3 }), config).code).toBe("edge");
});
