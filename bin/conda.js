// Installs programs from conda-forge into a cache that is shared by all home directories.
import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import envPaths from "env-paths";

/** The directory of downloaded programs, shared by every `COUNCIL_HOME`. */
export const cacheDirectory = envPaths("trade-council", { suffix: "" }).cache;

/**
 * Runs `install` once for the cache subdirectory `name`. A file lock serializes concurrent processes.
 * @param {string} name
 * @param {(directory: string) => Promise<unknown>} install
 * @returns {Promise<string>} the directory
 */
export async function installOnce(name, install) {
  const directory = join(cacheDirectory, name);
  if (isInstalled(name)) return directory;
  mkdirSync(cacheDirectory, { recursive: true });
  const { lock } = await import("proper-lockfile");
  const releaseLock = await lock(directory, {
    realpath: false,
    retries: { retries: 1800, factor: 1, minTimeout: 500 },
  });
  try {
    if (isInstalled(name)) return directory;
    rmSync(directory, { recursive: true, force: true });
    await install(directory);
    writeFileSync(join(directory, ".installed"), "");
    return directory;
  } finally {
    await releaseLock();
  }
}

/**
 * @param {string} name
 * @returns {boolean}
 */
export function isInstalled(name) {
  return existsSync(join(cacheDirectory, name, ".installed"));
}

/**
 * @param {string} spec a conda-forge package, such as `postgresql=18`
 * @returns {Promise<string | undefined>} its `bin` directory, or undefined if no conda client is installed
 */
export async function installFromCondaForge(spec) {
  const name = `conda-${spec.replace("=", "-")}`;
  if (isInstalled(name)) return join(cacheDirectory, name, "bin");
  const conda = ["micromamba", "mamba", "conda"].find((tool) => spawnSync(tool, ["--version"]).status === 0);
  if (conda === undefined) return undefined;
  const directory = await installOnce(name, (prefix) => {
    process.stderr.write(`Installing ${spec} from conda-forge into ${prefix} (once)\n`);
    const channelArguments = ["--override-channels", "--channel", "conda-forge"];
    return promisify(execFile)(conda, ["create", "--yes", "--quiet", "--prefix", prefix, ...channelArguments, spec]);
  });
  return join(directory, "bin");
}
