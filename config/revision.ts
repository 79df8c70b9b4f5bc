// Determines the code revision that a backtest's manifest records.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const ROOT = join(import.meta.dirname, "..");

const VERSION = (JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as { version: string }).version;

let revision: Promise<string> | undefined;

/** Returns the package version, with the commit appended in a Git checkout. */
export function getCodeRevision(): Promise<string> {
  if (!existsSync(join(ROOT, ".git"))) return Promise.resolve(VERSION);
  return (revision ??= promisify(execFile)("git", ["describe", "--always", "--dirty", "--abbrev=12"], {
    cwd: ROOT,
  }).then(
    ({ stdout }) => `${VERSION}+${stdout.trim()}`,
    () => VERSION,
  ));
}
