// Chooses the operating system user that Postgres runs as when this process is root.
import { spawnSync } from "node:child_process";
import { chownSync } from "node:fs";
import { DomainError } from "../domain/core/errors.ts";

export interface OsUser {
  /** The command prefix that runs a program as this user. */
  prefix: string[];
  takeOwnership(directory: string): void;
}

function readUserId(flag: "-u" | "-g", user: string): number | undefined {
  const { status, stdout } = spawnSync("id", [flag, user], { encoding: "utf8" });
  return status === 0 ? Number(stdout) : undefined;
}

/**
 * Postgres refuses to run as root, and no other user can access a directory under /root. As root, this returns another
 * user with one capability, which bypasses directory permission checks. No permissions are changed.
 */
export function findUnprivilegedUser(paths: string[]): OsUser {
  if (process.getuid?.() !== 0) return { prefix: [], takeOwnership: () => undefined };
  const user = readUserId("-u", "postgres") === undefined ? "nobody" : "postgres";
  const uid = readUserId("-u", user) ?? 65_534;
  const gid = readUserId("-g", user) ?? 65_534;
  const baseCommand = ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", "--no-new-privs"];
  const buildCapabilityCommand = (capability: string): string[] => [
    ...baseCommand,
    "--securebits=+no_setuid_fixup",
    ...["inh-caps", "ambient-caps", "bounding-set"].map((set) => `--${set}=-all,+${capability}`),
  ];
  // Containers usually grant only the broader of the two capabilities.
  const prefix = [baseCommand, buildCapabilityCommand("dac_read_search"), buildCapabilityCommand("dac_override")].find(
    ([program = "", ...args]) => paths.every((path) => spawnSync(program, [...args, "test", "-x", path]).status === 0),
  );
  if (prefix) return { prefix, takeOwnership: (directory) => chownSync(directory, uid, gid) };
  throw new DomainError(
    "unavailable",
    `Postgres cannot run as root, and could not be run as ${user} with setpriv (util-linux). ` +
      "Run Trade Council as an ordinary user, or set DATABASE_URL.",
  );
}
