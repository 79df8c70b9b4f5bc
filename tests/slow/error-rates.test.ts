// Seeded trials of how often the backtest verdict and the optimizer claim an effect.
import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { HINT } from "../support/fake-analyst.ts";
import { measureAcceptanceRate } from "../support/optimizer-trials.ts";

/** Runs in a child process, because arithmetic is ten times slower in Jest's sandbox. */
function measureEdgeRate(windowCount, trueEdge) {
  return JSON.parse(
    execFileSync(process.execPath, ["tests/support/verdict-trials.ts", windowCount, trueEdge], { encoding: "utf8" }),
  );
}

test.each([12, 24, 60])("with no true edge and %d windows, the false positive rate is at most 5%%", (windowCount) => {
  expect(measureEdgeRate(windowCount, 0)).toBeLessThanOrEqual(0.05);
});

test("a true edge of 2% per window over 60 windows is detected in at least 80% of trials", () => {
  expect(measureEdgeRate(60, 0.02)).toBeGreaterThanOrEqual(0.8);
});

test("a true gain of five points is accepted in at least 80% of trials", async () => {
  const { share, meanGain } = await measureAcceptanceRate(HINT, 40);
  expect(meanGain).toBeCloseTo(0.05, 2);
  expect(share).toBeGreaterThanOrEqual(0.8);
});

test("a change with no effect is accepted in at most 5% of trials", async () => {
  expect((await measureAcceptanceRate("Take care.", 40)).share).toBeLessThanOrEqual(0.05);
});
