// The entry point of `npm run bench [-- NAME...]`. Runs the named benchmarks, and exits with 1 if one misses a target.
import { availableParallelism, cpus } from "node:os";
import { benchmarkBacktests, benchmarkLongBacktest, benchmarkPaidBacktests } from "./backtests.ts";
import { benchmarkBriefs } from "./briefs.ts";
import { benchmarkCommands } from "./commands.ts";
import { benchmarkDashboard } from "./dashboard.ts";
import { benchmarkFilings, benchmarkOptimizer } from "./filings.ts";
import { benchmarkInterfaces } from "./interfaces.ts";
import { benchmarkKalshi } from "./kalshi.ts";
import { benchmarkLimits } from "./limits.ts";
import { benchmarkRestart, benchmarkSchedules, benchmarkEndOfDay } from "./operations.ts";
import { benchmarkPrices } from "./prices.ts";
import { benchmarkResearch } from "./research.ts";
import { benchmarkRuns } from "./runs.ts";
import { benchmarkScreens } from "./screens.ts";

const BENCHMARKS: Record<string, () => Promise<void>> = {
  runs: benchmarkRuns,
  research: benchmarkResearch,
  screens: benchmarkScreens,
  briefs: benchmarkBriefs,
  prices: benchmarkPrices,
  backtests: benchmarkBacktests,
  paidBacktests: benchmarkPaidBacktests,
  filings: benchmarkFilings,
  optimizer: benchmarkOptimizer,
  kalshi: benchmarkKalshi,
  schedules: benchmarkSchedules,
  upkeep: benchmarkEndOfDay,
  restart: benchmarkRestart,
  dashboard: benchmarkDashboard,
  commands: benchmarkCommands,
  interfaces: benchmarkInterfaces,
  limits: benchmarkLimits,
  longBacktest: benchmarkLongBacktest,
};
const DEFAULT_BENCHMARKS = Object.keys(BENCHMARKS).filter((name) => name !== "longBacktest");

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : DEFAULT_BENCHMARKS) {
  const runBenchmark = BENCHMARKS[name];
  if (!runBenchmark)
    throw new Error(`There is no benchmark ${name}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(`\n${name}`);
  await runBenchmark();
}
