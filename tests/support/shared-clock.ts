// A simulated clock that a test shares with the processes that it spawns, through a file and `clock-preload.js`.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PRELOAD_URL = new URL("clock-preload.js", import.meta.url).href;

/** With `isFrozen`, the time changes only through `setTime`. Otherwise it also advances at the real rate. */
export function createSharedClock(start: Date, { isFrozen = false } = {}) {
  const directory = mkdtempSync(join(tmpdir(), "council-clock-"));
  const path = join(directory, "clock.json");
  let state: { frozenMs: number | null; offsetMs: number };

  function setTime(instant: Date): void {
    state = { frozenMs: isFrozen ? instant.getTime() : null, offsetMs: instant.getTime() - Date.now() };
    // A rename is atomic, so no process reads a partial file.
    writeFileSync(`${path}.tmp`, JSON.stringify(state));
    renameSync(`${path}.tmp`, path);
  }

  setTime(start);
  return {
    /** The environment variables that make a spawned process use this clock. */
    env: {
      NODE_OPTIONS: `${process.env["NODE_OPTIONS"] ?? ""} --import=${PRELOAD_URL}`,
      SIMULATED_CLOCK_FILE: path,
    },
    getTime: (): Date => new Date(state.frozenMs ?? Date.now() + state.offsetMs),
    setTime,
    removeFile: (): void => rmSync(directory, { recursive: true, force: true }),
  };
}

export type SharedClock = ReturnType<typeof createSharedClock>;
