// Reports skipped tests, and fails on them in CI.
import { existsSync } from "node:fs";

/** Says why tests were skipped. With FAIL_ON_SKIP, a skip fails the run if the public data is there. */
export default class SkipReporter {
  onRunComplete(_contexts, { numPendingTests, numTodoTests }) {
    const directory = process.env.COUNCIL_TEST_DATA ?? "../shared/data";
    const skipped = numPendingTests + numTodoTests;
    if (skipped === 0) return;
    console.log(`${skipped} tests were skipped. They need the public data, or Chromium and tmux on the PATH.`);
    if (!existsSync(directory))
      console.log(`Tests on public data were skipped: there is no ${directory} (COUNCIL_TEST_DATA).`);
    else if (process.env.FAIL_ON_SKIP)
      this.error = new Error(`${skipped} tests were skipped, though ${directory} exists`);
    if (this.error) console.error(this.error.message);
  }

  getLastError() {
    return this.error;
  }
}
