// Benchmarks of CLI and server start-up.
import { reportMeasurement, sampleDurations, measureCommand, measureDuration, runWithServer } from "./harness.ts";

export async function benchmarkCommands(): Promise<void> {
  await runWithServer({}, async (rest, cli) => {
    await rest.add({ llm_provider: "mock" });
    reportMeasurement(
      "council --help, median",
      (await sampleDurations(10, () => measureDuration(() => cli.council(["--help"])))).median,
      "ms",
      {
        atMost: 150,
      },
    );
    reportMeasurement(
      "council portfolio list, median",
      (await sampleDurations(10, () => measureCommand(cli, "portfolio", "list"))).median,
      "ms",
      { atMost: 300 },
    );
    reportMeasurement("council stop", await measureCommand(cli, "stop"), "ms");
    const measureStartup = async (): Promise<number> => {
      const durationMs = await measureDuration(
        () => new Promise((resolve) => cli.start(["serve"]).stdout.once("data", resolve)),
      );
      await cli.json("stop");
      return durationMs;
    };
    reportMeasurement(
      "A warm council serve, until ready, median",
      (await sampleDurations(3, measureStartup, 0)).median,
      "ms",
      { atMost: 3_000 },
    );
  });
}
