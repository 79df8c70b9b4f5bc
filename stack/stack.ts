// Starts embedded Postgres and Temporal servers, unless the settings specify external ones.
import type { Settings } from "../config/settings.ts";
import { stopOrphanedProcesses } from "./children.ts";
import { startPostgres } from "./postgres.ts";
import { startTemporal, type EmbeddedTemporal } from "./temporal.ts";

export interface Stack {
  databaseUrl: string;
  /** Undefined if TEMPORAL_ADDRESS specifies an external server. */
  temporal: EmbeddedTemporal | undefined;
  stop(this: void): Promise<void>;
}

/**
 * Starts Postgres unless DATABASE_URL is set, and Temporal unless TEMPORAL_ADDRESS is set. The caller must hold the
 * lock on COUNCIL_HOME.
 */
export async function startStack(settings: Settings, warn: (message: string) => void): Promise<Stack> {
  const { COUNCIL_HOME: home, DATABASE_URL, TEMPORAL_ADDRESS } = settings;
  await stopOrphanedProcesses(home);
  const startPromises = [
    TEMPORAL_ADDRESS === undefined ? startTemporal(home, warn) : Promise.resolve(undefined),
    DATABASE_URL === undefined ? startPostgres(home, warn) : Promise.resolve(undefined),
  ] as const;
  const results = await Promise.allSettled(startPromises);
  const servers = new AsyncDisposableStack();
  // Temporal stops first, and Postgres stops even if that fails.
  for (const result of results.toReversed())
    if (result.status === "fulfilled") servers.defer(() => result.value?.stop());
  const stopServers = (): Promise<void> => servers.disposeAsync();
  if (results.some(({ status }) => status === "rejected")) await stopServers();
  const [temporal, postgres] = await Promise.all(startPromises);
  return { databaseUrl: postgres?.url ?? DATABASE_URL ?? "", temporal, stop: stopServers };
}
