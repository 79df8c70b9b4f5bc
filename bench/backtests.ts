// Benchmarks of free and paid backtests.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { quantile } from "simple-statistics";
import { addDays } from "../domain/core/dates.ts";
import { generatePriceFile } from "../domain/market/synthetic.ts";
import type { CliFixture } from "../tests/support/cli.ts";
import { getDataPath, hasData } from "../tests/support/data.ts";
import { createCallScript, startFakeModels } from "../tests/support/fake-models.ts";
import type { Json, Rest } from "../tests/support/rest.ts";
import { getPeakMegabytes, reportMeasurement, measureCommand, measureDuration, runWithServer } from "./harness.ts";

const buildWeeklyGrid = (start: string, dateCount: number): object => ({
  start,
  end: addDays(start, 7 * (dateCount - 1)),
  step: 7,
});

/** Measures graded cells per second, from the request to the stored report. */
async function measureCellRate(rest: Rest, request: object): Promise<{ perSecond: number; cells: number }> {
  let backtest: Json;
  const durationMs = await measureDuration(async () => {
    backtest = await rest.post("/backtests", request);
    while (backtest.status === "running")
      backtest = await rest.get(`/backtests/${backtest.id}?waitMs=25000&calls=none`);
  });
  if (backtest.status !== "done")
    throw new Error(`Backtest ${backtest.id} ended with status ${backtest.status}: ${backtest.reason}`);
  const cells = backtest.summary.cells.graded as number;
  return { perSecond: (cells * 1_000) / durationMs, cells };
}

async function importSyntheticPrices(rest: Rest, tickerCount: number, from: string): Promise<string[]> {
  const tickers = Array.from({ length: tickerCount }, (_, index) => `G${index}`);
  const files = ["SPY", ...tickers].map((ticker, seed) => {
    return [
      `${ticker}.csv`,
      generatePriceFile({
        ticker,
        company: "",
        seed,
        from,
        to: "2026-06-05",
        firstPrice: 50,
        drift: 0.06,
        volatility: 0.3,
      }),
    ];
  });
  for (let start = 0; start < files.length; start += 30)
    await rest.importPrices(Object.fromEntries(files.slice(start, start + 30)));
  return tickers;
}

async function restartServer(cli: CliFixture): Promise<Rest> {
  await cli.json("stop");
  await cli.json("portfolio", "list");
  return cli.rest();
}

export async function benchmarkBacktests(): Promise<void> {
  if (!hasData) console.log("The benchmarks on real prices were skipped: there is no COUNCIL_TEST_DATA.");
  else {
    await runWithServer({}, async (rest, cli) => {
      await cli.json("prices", "import", getDataPath("prices"));
      const stocks = readdirSync(getDataPath("prices")).flatMap(
        (file) => /^(?!SPY)([A-Z]+)\.csv$/.exec(file)?.[1] ?? [],
      );
      const buildSmallRequest = (start: string): object => ({
        tickers: stocks.slice(0, 20),
        ...buildWeeklyGrid(start, 100),
      });
      reportMeasurement(
        "20 tickers x 100 dates, real prices, REST, a server's first backtest",
        (await measureCellRate(rest, buildSmallRequest("2024-06-03"))).perSecond,
        "/s",
        { atLeast: 1_400 },
      );
      reportMeasurement(
        "  on other dates, threads warm",
        (await measureCellRate(rest, buildSmallRequest("2022-01-03"))).perSecond,
        "/s",
        {
          atLeast: 1_400,
        },
      );
      const largeResult = await measureCellRate(rest, { tickers: stocks, ...buildWeeklyGrid("2001-01-01", 1_300) });
      reportMeasurement(
        `26 tickers x 1,300 weekly dates, ${largeResult.cells} decided cells`,
        largeResult.perSecond,
        "/s",
        {
          atLeast: 6_600,
        },
      );
      const args = [
        "backtest",
        "--tickers",
        stocks.join(),
        "--start",
        "2001-01-03",
        "--end",
        "2025-11-26",
        "--step",
        "7",
      ];
      reportMeasurement("  through the CLI, with its files written", (await measureCommand(cli, ...args)) / 1_000, "s");
    });
  }
  await runWithServer({}, async (initialRest, cli) => {
    const tickers = await importSyntheticPrices(initialRest, 240, "2000-01-03");
    const hugeResult = await measureCellRate(await restartServer(cli), {
      tickers,
      ...buildWeeklyGrid("2001-01-01", 1_300),
    });
    reportMeasurement(
      `240 tickers x 1,300 dates, generated prices, ${hugeResult.cells} cells`,
      hugeResult.perSecond,
      "/s",
      {
        atLeast: 6_600,
      },
    );
    if (process.platform === "linux")
      reportMeasurement("  the server's peak memory", getPeakMegabytes(cli), "MB", { atMost: 1_500 });
  });
}

export async function benchmarkPaidBacktests(): Promise<void> {
  const models = await startFakeModels();
  const finishTimes: number[] = [];
  models.script = async (modelRequest) => (
    await sleep(1_000),
    finishTimes.push(performance.now()),
    createCallScript("BUY")(modelRequest)
  );
  await runWithServer(models.env, async (rest) => {
    const tickers = await importSyntheticPrices(rest, 10, "2022-01-03");
    const ids = await Promise.all(
      Array.from({ length: 40 }, () => rest.add({ llm_provider: "mock", watchlist: ["G0"] })),
    );
    const proposals = await Promise.all(ids.map(async (id) => (await rest.run(id)).proposal.id as string));
    const request = {
      tickers,
      ...buildWeeklyGrid("2023-01-02", 40),
      model: "openai:gpt-6.2-sol",
      concurrency: 32,
      maxCostUsd: 1_000,
    };
    const startTime = performance.now();
    const backtestPromise = rest.backtest(request);
    await sleep(5_000);
    const approvalDurations = [];
    for (const id of proposals) {
      approvalDurations.push(await measureDuration(() => rest.post(`/proposals/${id}/approve`)));
      await sleep(700);
    }
    await backtestPromise;
    const perSecond = (finishTimes.length * 1_000) / (performance.now() - startTime);
    reportMeasurement(`${finishTimes.length} calls of 1 s at a concurrency of 32, request to report`, perSecond, "/s", {
      atLeast: 26,
    });
    reportMeasurement("  approval to fill meanwhile, p95 of 40", quantile(approvalDurations, 0.95), "ms", {
      atMost: 300,
    });
  }).finally(() => models.close());
}

/** Takes several minutes, so it runs only when named on the command line. */
export async function benchmarkLongBacktest(): Promise<void> {
  const models = await startFakeModels();
  let callCount = 0;
  let characterCount = 0;
  models.script = (modelRequest) => (
    (models.requests.length = 0),
    callCount++,
    (characterCount += modelRequest.prompt.length),
    createCallScript("BUY")(modelRequest)
  );
  await runWithServer(models.env, async (rest, cli) => {
    const tickers = await importSyntheticPrices(rest, 50, "2022-01-03");
    const portfolio = await rest.add({ strategy_prompt: "Buy well. ".repeat(19_999) });
    const request = {
      tickers,
      ...buildWeeklyGrid("2023-01-02", 100),
      portfolio,
      model: "openai:gpt-6.2-sol",
      concurrency: 32,
      maxCostUsd: 10_000,
    };
    let id = "";
    const durationMs = await measureDuration(async () => ({ id } = await rest.backtest(request)));
    reportMeasurement(
      `${callCount} paid cells with prompts of ${Math.round((characterCount / callCount) * 1e-3)} KB`,
      durationMs / 1_000,
      "s",
    );
    const connection = await Connection.connect({ address: (await cli.json("status")).temporal.address });
    const executions = await Array.fromAsync(
      new Client({ connection }).workflow.list({ query: `WorkflowId = "backtest/${id}"` }),
    );
    await connection.close();
    reportMeasurement(
      `  the longest of its ${executions.length} histories`,
      Math.max(...executions.map(({ historyLength }) => historyLength)),
      "events",
      { atMost: 10_000 },
    );
    reportMeasurement(
      "  the largest",
      Math.max(...executions.map(({ historySize }) => historySize ?? NaN)) / 1e6,
      "MB",
      {
        atMost: 10,
      },
    );
  }).finally(() => models.close());
}
