// Benchmarks of screens and of imports of fundamentals.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { generateCompanyFacts } from "../domain/research/synthetic.ts";
import {
  generatePriceFiles,
  getPeakMegabytes,
  measureCommand,
  measureDuration,
  reportMeasurement,
  runWithServer,
  sampleDurations,
} from "./harness.ts";

const BATCH_SIZE = 500;
const LARGE_COUNT = 5_000;
const WHERE = ["priceToEarnings < 25 and revenueGrowth > 5%", "price > average200"];
/** Nine years of filings for each company. */
const COMPANY_OPTIONS = { company: "Invented", from: "2018-01-02", to: "2025-03-14", firstPrice: 25 };

export async function benchmarkScreens(): Promise<void> {
  await runWithServer({}, async (rest, cli) => {
    const tickers = Array.from({ length: LARGE_COUNT }, (_, index) => `T${index}`);
    for (let start = 0; start < LARGE_COUNT; start += BATCH_SIZE) {
      const batch = tickers.slice(start, start + BATCH_SIZE);
      await rest.importPrices(generatePriceFiles(batch, "2024-02-01"));
      const directory = `facts-${start}`;
      mkdirSync(join(cli.directory, directory));
      for (const [index, ticker] of batch.entries()) {
        const facts = generateCompanyFacts({ ...COMPANY_OPTIONS, seed: start + index });
        cli.write(join(directory, `${ticker}.json`), JSON.stringify(facts));
      }
      const importMs = await measureCommand(cli, "fundamentals", "import", directory);
      if (start === 0) reportMeasurement(`Import of ${BATCH_SIZE} companies' facts, CLI`, importMs / 1_000, "s");
    }

    async function measureScreen(tickerCount: number): Promise<number> {
      const startTime = performance.now();
      const { rows, noData } = await rest.post("/screen", { where: WHERE, tickers: tickers.slice(0, tickerCount) });
      if (rows.length === 0 || noData.length > 0)
        throw new Error(`The screen has ${rows.length} rows, and ${noData.length} members with no data.`);
      return performance.now() - startTime;
    }

    reportMeasurement("Screen of 500 companies, first call, REST", await measureScreen(BATCH_SIZE), "ms");
    const small = await sampleDurations(20, () => measureScreen(BATCH_SIZE));
    reportMeasurement("  warm, median", small.median, "ms", { atMost: 200 });
    reportMeasurement("Screen of 5,000 companies, first call, REST", await measureScreen(LARGE_COUNT), "ms");
    const large = await sampleDurations(20, () => measureScreen(LARGE_COUNT));
    reportMeasurement("  warm, median", large.median, "ms", { atMost: 2_000 });
    reportMeasurement("  as a multiple of 500 companies", large.median / small.median, "times", { atMost: 12 });
    if (process.platform === "linux") reportMeasurement("  the server's peak memory", getPeakMegabytes(cli), "MB");
    const single = await sampleDurations(20, () => measureDuration(() => rest.get("/fundamentals/T0")));
    reportMeasurement("One company's fundamentals, warm, REST, median", single.median, "ms", { atMost: 15 });
  });
}
