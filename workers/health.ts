// Checks whether Postgres and Temporal respond.
import { getServerVersion } from "../db/database.ts";
import type { ServerDependencies } from "./dependencies.ts";
import { isNamespaceReady } from "./temporal.ts";

const PROBE_TIMEOUT_MS = 2_000;

/** Returns the names of the unavailable servers. The result is public, so it contains no address or error message. */
export async function listUnavailableServers({
  db,
  temporal,
}: Pick<ServerDependencies, "db" | "temporal">): Promise<string[]> {
  const timeout = new Promise((_, reject) => setTimeout(reject, PROBE_TIMEOUT_MS).unref());
  const probes = {
    postgres: getServerVersion(db),
    temporal: isNamespaceReady(temporal).then(
      (isReady) =>
        isReady || Promise.reject(new Error(`Temporal namespace ${temporal.options.namespace} is not ready`)),
    ),
  };
  const failedProbeNames = Object.entries(probes).map(([name, probe]) =>
    Promise.race([probe, timeout]).then(
      () => [],
      () => [name],
    ),
  );
  return (await Promise.all(failedProbeNames)).flat();
}
