// Benchmarks of price imports.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { generatePriceFile } from "../domain/market/synthetic.ts";
import {
  getPeakMegabytes,
  reportMeasurement,
  sampleDurations,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

/** 5,031 trading days. */
const DATE_RANGE = { from: "2005-01-03", to: "2024-12-31" };

function generateFiles(prefix: string, tickerCount: number): [string, string][] {
  return Array.from({ length: tickerCount }, (_, seed) => {
    const ticker = `${prefix}${seed}`;
    return [
      `${ticker}.csv`,
      generatePriceFile({ ticker, company: "", seed, ...DATE_RANGE, firstPrice: 50, drift: 0.05, volatility: 0.3 }),
    ];
  });
}

export async function benchmarkPrices(): Promise<void> {
  await runWithServer({}, async (rest, cli) => {
    for (const [directory, tickerCount] of [
      ["A", 1],
      ["B", 20],
      ["C", 200],
    ] as const) {
      mkdirSync(join(cli.directory, directory));
      for (const [name, content] of generateFiles(directory, tickerCount)) cli.write(join(directory, name), content);
      const rowCountText = (tickerCount * 5_031).toLocaleString("en-US");
      reportMeasurement(
        `Import of ${rowCountText} rows in ${tickerCount} files, CLI`,
        (await measureCommand(cli, "prices", "import", directory)) / 1_000,
        "s",
        tickerCount === 200 ? { atMost: 10 } : {},
      );
    }
    reportMeasurement(
      "  again, over the stored rows",
      (await measureCommand(cli, "prices", "import", "C")) / 1_000,
      "s",
    );
    const fileContents = generateFiles("D", 200).map(([, content], index) =>
      index === 0 ? content : content.slice(content.indexOf("\n") + 1),
    );
    reportMeasurement(
      "  as many in one long file, REST",
      (await measureDuration(() => rest.importPrices({ "all.csv": fileContents.join("\n") }))) / 1_000,
      "s",
      { atMost: 10 },
    );
    if (process.platform === "linux") reportMeasurement("  the server's peak memory", getPeakMegabytes(cli), "MB");
    reportMeasurement(
      "prices show, 5,031 bars, REST, median",
      (await sampleDurations(10, () => measureDuration(() => rest.get("/prices/A0")))).median,
      "ms",
    );
  });
}
