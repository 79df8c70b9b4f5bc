// Detects which parts of `dist/` are stale. It runs before every command in a checkout, so it compares only
// modification times.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");
export const DIST = join(ROOT, "dist");

const SOURCES = {
  server: "activities agents api cli config db domain providers services stack workers workflows".split(" "),
  workflows: ["workflows", "agents/deliberation", "agents/llm"],
  dashboard: ["web", "domain"],
};

/** @typedef {keyof typeof SOURCES} Part */

/**
 * @param {string} path
 * @returns {number} the latest modification time under `path`, including directories, so that a deletion is detected
 */
function getLastModifiedTime(path) {
  const stats = statSync(path);
  return Math.max(
    stats.mtimeMs,
    ...(stats.isDirectory() ? readdirSync(path).map((name) => getLastModifiedTime(join(path, name))) : []),
  );
}

/**
 * @param {Part} part
 * @returns {string}
 */
export function computeBuildStamp(part) {
  return [...SOURCES[part], "bin", "package.json"].map((source) => getLastModifiedTime(join(ROOT, source))).join();
}

/** @returns {Part[]} the stale parts. Empty in an installed package, which has no source files */
export function listStaleParts() {
  if (!existsSync(join(ROOT, "cli"))) return [];
  return /** @type {Part[]} */ (Object.keys(SOURCES)).filter((part) => {
    const path = join(DIST, `${part}.stamp`);
    return !existsSync(path) || readFileSync(path, "utf8") !== computeBuildStamp(part);
  });
}
