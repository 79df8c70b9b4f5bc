// Benchmarks of 10-K parsing and the optimizer.
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { generateFiling } from "../domain/filings/synthetic.ts";
import { readFiling } from "../domain/filings/read-filing.ts";
import { getDataPath, hasData } from "../tests/support/data.ts";
import { HINT } from "../tests/support/fake-analyst.ts";
import { measureAcceptanceRate } from "../tests/support/optimizer-trials.ts";
import {
  getPeakMegabytes,
  reportMeasurement,
  sampleDurations,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

const TRIAL_COUNT = 1_000;

/**
 * Returns the real filings if the public data is available, or else a synthetic filing repeated to a realistic size.
 */
function loadDocuments(): string[] {
  if (!hasData) return [generateFiling({ ticker: "ACME", company: "Acme", year: 2025, seed: 1 }).repeat(350)];
  return readdirSync(getDataPath("sec/10-k")).map((name) =>
    gunzipSync(readFileSync(getDataPath(`sec/10-k/${name}`))).toString(),
  );
}

const measureParseDuration = async (text: string): Promise<number> =>
  (await sampleDurations(3, () => measureDuration(async () => readFiling([text])), 1)).median;
const formatMegabytes = (text: string): string => (text.length / 1e6).toFixed(1);

export async function benchmarkFilings(): Promise<void> {
  const timings = [];
  for (const text of loadDocuments()) timings.push({ text, ms: await measureParseDuration(text) });
  const timingsByFormat = Map.groupBy(timings, ({ text }) => (/<html/i.test(text) ? "HTML" : "text"));
  for (const [format, formatTimings] of timingsByFormat) {
    const { text, ms } = formatTimings.reduce((slowest, timing) => (timing.ms > slowest.ms ? timing : slowest));
    reportMeasurement(`The slowest 10-K in ${format} (${formatMegabytes(text)} MB), parsed`, ms, "ms", {
      atMost: 1_000,
    });
    reportMeasurement(
      "The same ten times over, as a multiple of that",
      (await measureParseDuration(text.repeat(10))) / ms,
      "x",
      {
        atMost: 13,
      },
    );
  }
  const largest = timings.reduce((longest, { text }) => (text.length > longest.length ? text : longest), "");
  await runWithServer({}, async (_rest, cli) => {
    let copyIndex = 0;
    const measureAnalysis = (text: string): Promise<number> =>
      measureCommand(cli, "filing", "analyze", cli.write("filing.htm", `${text}<!-- ${copyIndex++} -->`));
    reportMeasurement(
      `council filing analyze on a new ${formatMegabytes(largest)} MB file, mock, median`,
      (await sampleDurations(5, () => measureAnalysis(largest), 1)).median,
      "ms",
    );
    reportMeasurement("The same at ten times the size", await measureAnalysis(largest.repeat(10)), "ms");
    if (hasData)
      reportMeasurement(
        "council filing evaluate on the nine filings",
        await measureCommand(cli, "filing", "evaluate", "--files", getDataPath("sec/10-k")),
        "ms",
      );
    reportMeasurement("The server's peak memory", getPeakMegabytes(cli), "MB");
  });
}

/** Uses different random seeds from the tests. */
export async function benchmarkOptimizer(): Promise<void> {
  const trueGainResult = await measureAcceptanceRate(HINT, TRIAL_COUNT, 1_000);
  reportMeasurement("The planted gain, as measured on validation", trueGainResult.meanGain * 100, "points");
  reportMeasurement(`It is kept, in ${TRIAL_COUNT} trials`, trueGainResult.share * 100, "%", { atLeast: 80 });
  reportMeasurement(
    "A change that does nothing is kept",
    (await measureAcceptanceRate("Take care.", TRIAL_COUNT, 1_000)).share * 100,
    "%",
    {
      atMost: 5,
    },
  );
}
