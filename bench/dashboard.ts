// Benchmarks of the routes that the dashboard calls, on a large data set.
import { Client, Connection } from "@temporalio/client";

import pLimit from "p-limit";
import pg from "pg";
import { addDays } from "../domain/core/dates.ts";
import { buildPersonaYaml } from "../tests/support/rest.ts";
import {
  getDatabaseUrl,
  generatePriceFiles,
  reportMeasurement,
  sampleDurations,
  measureDuration,
  runWithServer,
} from "./harness.ts";
import { benchmarkPages } from "./pages.ts";

const PORTFOLIO_COUNT = 200;
const TRADES_PER_PORTFOLIO = 500;
const HOLDINGS_PER_PORTFOLIO = 10;
const START_DATE = "2020-03-16";

/** Imports the trades, and generates five years of daily values with end-of-day processing. */
export function benchmarkDashboard(): Promise<void> {
  return runWithServer({ COUNCIL_AS_OF: START_DATE, KALSHI_TRADING: "invented" }, async (setupRest, cli) => {
    const tickers = Array.from({ length: 40 }, (_, index) => `T${index}`);
    await setupRest.importPrices(generatePriceFiles([...tickers, "SPY"], "2020-01-01"));
    const trades = Array.from({ length: TRADES_PER_PORTFOLIO }, (_, index) => {
      const terms = {
        ticker: tickers[(index >> 1) % 40],
        quantity: 10,
        price: 50 + (index % 7),
        reasoning: "It has risen for a month.",
      };
      return {
        ...terms,
        action: index % 2 ? "SELL" : "BUY",
        timestamp: addDays(START_DATE, index - TRADES_PER_PORTFOLIO),
      };
    });
    await pLimit(4).map(Array(PORTFOLIO_COUNT).keys(), (index) => {
      const heldTickers = tickers.slice(index % 30, (index % 30) + HOLDINGS_PER_PORTFOLIO);
      const state = {
        cash: 5_000,
        trades,
        holdings: heldTickers.map((ticker) => ({ ticker, quantity: 10, avg_price: 50 })),
      };
      const yaml = buildPersonaYaml({
        llm_provider: "mock",
        agent_mode: "debate",
        run_frequency: "monthly",
        watchlist: tickers.slice(30),
      });
      return setupRest.post("/portfolios", { id: `p${index}`, yaml, state: JSON.stringify(state) });
    });

    const rest = cli.rest();
    reportMeasurement(
      `Catching ${PORTFOLIO_COUNT} portfolios up on five years`,
      (await measureDuration(() => rest.post("/advance", { date: "latest" }))) / 1_000,
      "s",
    );
    // The shadow accounts are stored in the background, which the timings below must not include.
    const connection = await Connection.connect({ address: (await rest.get("/status")).temporal.address });
    await new Client({ connection }).workflow
      .getHandle("upkeep")
      .result()
      .finally(() => connection.close());
    const runs = await pLimit(1).map(Array(10).keys(), (index) => rest.run(`p${index}`));
    const { id: backtestId } = await rest.backtest({
      tickers: tickers.slice(0, 5),
      start: "2021-01-01",
      end: "2025-01-01",
    });
    const db = new pg.Client(getDatabaseUrl(cli));
    await db.connect();
    await db.query("analyze").finally(() => db.end());

    const { id: runId, proposal } = runs.find((run) => run.proposal.status === "pending");
    const paths =
      `/status /overview /schedules /spend /activity /doctor /proposals?status=pending /proposals/${proposal.id}
      /portfolios/p0 /portfolios/p0/performance /portfolios/p0/reflection /portfolios/p0/ledger?limit=11
      /portfolios/p0/ledger?limit=11&search=absent /runs?portfolioId=p0 /runs/${runId} /runs/${runId}/calls
      /backtests /backtests/${backtestId}?calls=none /backtests/${backtestId}?calls=T0`.split(/\s+/);
    const measureRoute = async (name: string, sendRequest: () => Promise<unknown>): Promise<void> =>
      reportMeasurement(
        `${name.replace(/\w-[0-9a-f]{12}/, "ID")}, p95 of 40`,
        (await sampleDurations(40, () => measureDuration(sendRequest), 5)).p95,
        "ms",
        { atMost: 50 },
      );
    for (const path of paths) await measureRoute(`GET ${path}`, () => rest.get(path));
    await measureRoute("POST /proposals/ID/trial", () => rest.post(`/proposals/${proposal.id}/trial`));

    const pagePaths = `/ /review /review/${proposal.id} /portfolios/p0 /portfolios/p0/edit /runs/${runId} /research /tickers/T0
      /prices /backtests /backtests/${backtestId} /filings /experiments /kalshi /setup /system`;
    await benchmarkPages(rest, pagePaths.split(/\s+/));
  });
}
