// Starts a server in the background and waits until it is ready.
import { spawn } from "node:child_process";
import { closeSync } from "node:fs";
import { join } from "node:path";
import { assertServable, type Settings } from "../config/settings.ts";
import { DomainError } from "../domain/core/errors.ts";
import { rotateLog, readLogTail, waitUntil } from "../stack/children.ts";
import { isHomeInUse, findRunningServer } from "../stack/home.ts";
import { writeStatusMessage } from "./output.ts";

/** Long, because the first start may download Postgres and Temporal. */
const START_TIMEOUT_MS = 15 * 60_000;
const LAUNCHER_PATH = join(import.meta.dirname, "..", "bin", "council.js");

/** Starts `council serve` as a detached process, and returns its URL. */
export async function startInBackground(settings: Settings): Promise<string> {
  assertServable(settings);
  const home = settings.COUNCIL_HOME;
  const isStartupSettled = (): boolean => findRunningServer(home) !== undefined || !isHomeInUse(home);
  await waitUntil(isStartupSettled, START_TIMEOUT_MS);
  let logTail = "";
  if (!findRunningServer(home)) {
    writeStatusMessage("No server is running, so one is starting in the background. `council stop` ends it.");
    const { path, descriptor } = rotateLog(home, "server");
    const child = spawn(process.execPath, [LAUNCHER_PATH, "serve", "--no-link"], {
      detached: true,
      stdio: ["ignore", descriptor, descriptor],
    });
    closeSync(descriptor);
    child.unref();
    // If the child exits because another command's server locked the home first, wait for that server.
    const hasExited = (): boolean => child.exitCode !== null || child.signalCode !== null;
    await waitUntil(() => (hasExited() ? isStartupSettled() : findRunningServer(home) !== undefined), START_TIMEOUT_MS);
    logTail = readLogTail(path);
  }
  const url = findRunningServer(home)?.url;
  if (url === undefined) throw new DomainError("unavailable", ["The server did not start.", logTail]);
  return url;
}
