// Benchmarks of the time and size of a portfolio's brief.
import { sum } from "simple-statistics";
import { openDatabase } from "../db/database.ts";
import { postEntries } from "../db/portfolio/ledger.ts";
import { toCash, toPrice, toQuantity } from "../domain/core/money.ts";
import type { Action, Trade } from "../domain/portfolio/ledger.ts";
import { startFakeMarket } from "../tests/support/fake-market.ts";
import { buildDecision, startFakeModels } from "../tests/support/fake-models.ts";
import {
  getDatabaseUrl,
  reportMeasurement,
  sampleDurations,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

const TICKERS = Array.from({ length: 500 }, (_, index) => `T${index}`);

function buildTrade(kind: Action, ticker: string, unitPrice: number): Trade {
  const reasoning =
    "Earnings beat and guidance rose, the trend is intact, and the valuation is below its peers'. ".repeat(3);
  const levels = { stopLossPrice: toPrice(80), takeProfitPrice: toPrice(140) };
  return {
    kind,
    date: "2026-06-01",
    ticker,
    name: ticker,
    quantity: toQuantity(1),
    price: toPrice(unitPrice),
    fee: toCash(1),
    ...levels,
    reasoning,
  };
}

export async function benchmarkBriefs(): Promise<void> {
  const [models, market] = await Promise.all([startFakeModels(), startFakeMarket(() => new Date())]);
  for (const [index, ticker] of TICKERS.entries()) {
    const buildBar = (date: string): { close: number } => ({
      close: 100 + 10 * Math.sin(index + Date.parse(date) / 1e9),
    });
    market.companies[ticker] = { name: `Company ${index} Incorporated`, price: 100, shortShare: 0.2, bar: buildBar };
  }
  await runWithServer({ ...models.env, ...market.env }, async (rest, cli) => {
    const { db, close } = openDatabase(getDatabaseUrl(cli), console.error);
    async function createPortfolio(trades: Trade[]): Promise<string> {
      const id = await rest.add({ initial_amount: 1e7 });
      await postEntries(db, id, () => trades.map((entry, index) => ({ cause: String(index), entry })));
      return id;
    }
    const fetchBrief = async (id: string): Promise<string> =>
      (await rest.post(`/portfolios/${id}/preview`)).steps[0].prompt;

    for (const holdingCount of [50, 500]) {
      const id = await createPortfolio(TICKERS.slice(0, holdingCount).map((ticker) => buildTrade("BUY", ticker, 90)));
      const { median } = await sampleDurations(20, () => measureDuration(() => fetchBrief(id)));
      reportMeasurement(
        `A ${holdingCount}-holding brief from a warm cache, REST, median`,
        median,
        "ms",
        holdingCount === 50 ? { atMost: 100 } : {},
      );
      if (holdingCount === 50)
        reportMeasurement(
          "  through the CLI, median",
          (await sampleDurations(5, () => measureCommand(cli, "run", id, "--dry-run"), 1)).median,
          "ms",
        );
    }

    const createPortfolioWithHistory = (tradeCount: number): Promise<string> =>
      createPortfolio(
        Array.from({ length: tradeCount }, (_, index) =>
          buildTrade(index % 2 ? "SELL" : "BUY", "T0", 95 + (index % 11)),
        ),
      );
    const shortHistoryId = await createPortfolioWithHistory(100);
    const longHistoryId = await createPortfolioWithHistory(10_000);
    reportMeasurement(
      "A brief with 10,000 past trades against one with 100",
      (await fetchBrief(longHistoryId)).length / (await fetchBrief(shortHistoryId)).length,
      "times",
      { atMost: 2 },
    );
    reportMeasurement(
      "  time to make it, median",
      (await sampleDurations(5, () => measureDuration(() => fetchBrief(longHistoryId)), 1)).median,
      "ms",
    );

    models.script = ({ wantsJson }) => (wantsJson ? buildDecision() : "word ".repeat(399) + "words");
    await rest.run(await rest.add({ agent_mode: "debate", watchlist: ["T0"] }));
    const characterCount = sum(models.requests.map(({ prompt }) => prompt.length));
    reportMeasurement(
      "Prompts of a two-round debate on one ticker, every section, 2,000-character answers",
      characterCount,
      "chars",
      {
        atMost: 64_000,
      },
    );
    await close();
  }).finally(() => Promise.all([models.close(), market.close()]));
}
