// Simulated backtests through the real verdict code. Run as a script, it prints how often an edge is claimed.
import type { Arm } from "../../domain/backtest/config.ts";
import { computeVerdict, type DateSums } from "../../domain/backtest/verdict.ts";
import { addDays } from "../../domain/core/dates.ts";
import { createNormalSampler } from "../../domain/core/random.ts";

export const CONFIG = { step: 7, horizon: 21, seed: 1, fundamentals: "none", benchmark: "SPY" } as const;
export const MOCK = { model: "mock", cutoff: null } as Arm;
export const DATES = Array.from({ length: 180 }, (_, index) => addDays("2015-01-05", 7 * index));
const TICKERS = 10;
const CORRELATION = 0.3;
const NOISE = 0.08;
const TRIALS = 2_000;

/** Each week has a shock that all tickers share, and one of each ticker's own. A window is three weeks of them. */
export function simulateTrial(draw: () => number, windows: number, planted: number): DateSums[] {
  const weeks = Array.from({ length: 3 * windows + 2 }, () => {
    let total = TICKERS * Math.sqrt(CORRELATION) * draw();
    for (let ticker = 0; ticker < TICKERS; ticker++) total += Math.sqrt(1 - CORRELATION) * draw();
    return (total * NOISE) / Math.sqrt(3);
  });
  // Both baselines are zero, so that one stroke of luck beats both: the hardest case for keeping false edges out.
  return DATES.slice(0, 3 * windows).map((date, index) => {
    const net = weeks.slice(index, index + 3).reduce((sum, week) => sum + week, TICKERS * planted);
    return { date, cells: TICKERS, positions: TICKERS, hits: 0, net, benchmark: 0, held: 0 };
  });
}

if (process.argv[1] === import.meta.filename) {
  const [windows = 0, planted = 0] = process.argv.slice(2).map(Number);
  const draw = createNormalSampler(windows);
  const verdicts = Array.from(
    { length: TRIALS },
    (_, seed) => computeVerdict(simulateTrial(draw, windows, planted), { ...CONFIG, seed }, MOCK, 1).verdict,
  );
  console.log(verdicts.filter(({ code }) => code === "edge").length / TRIALS);
}
