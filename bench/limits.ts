// Measures how quickly the server rejects an input that exceeds a limit.
import { PAST_LIMITS, SMALL_HEAP } from "../tests/support/past-limits.ts";
import { getPeakMegabytes, reportMeasurement, measureDuration, runWithServer } from "./harness.ts";

export function benchmarkLimits(): Promise<void> {
  return runWithServer(SMALL_HEAP, async (_, cli) => {
    for (const [description, sendInput, expectedError] of PAST_LIMITS) {
      let response = "";
      reportMeasurement(
        `Refusing ${description}`,
        await measureDuration(async () => (response = await sendInput(cli))),
        "ms",
        {
          atMost: 1_000,
        },
      );
      if (!expectedError.test(response))
        throw new Error(`The response to ${description} does not match ${expectedError}: ${response}`);
    }
    reportMeasurement("The server's peak meanwhile", getPeakMegabytes(cli), "MB");
  });
}
