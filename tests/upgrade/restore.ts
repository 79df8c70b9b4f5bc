// Restores a recorded home, and starts the current service on it.
import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Client, Connection } from "@temporalio/client";
import pg from "pg";
import { startTemporal } from "../../stack/temporal.ts";
import { createIsolatedServers, startTestService } from "../support/service.ts";
import { getHomePaths, SETTINGS } from "./scenario.ts";

async function restoreDatabase(dumpPath: string): Promise<string> {
  const { DATABASE_URL: databaseUrl } = await createIsolatedServers();
  const client = new pg.Client({ connectionString: databaseUrl });
  await client.connect();
  try {
    await client.query(gunzipSync(readFileSync(dumpPath)).toString());
  } finally {
    await client.end();
  }
  return databaseUrl;
}

/** Each server that is started is added to `resources`, which the caller disposes of. */
export async function restoreHome(
  commit: string,
  resources: AsyncDisposableStack,
  { env, now }: { env: Record<string, string>; now: () => Date },
) {
  const paths = getHomePaths(commit);
  const directory = mkdtempDisposableSync(join(tmpdir(), "council-upgrade-"));
  resources.defer(() => directory.remove());
  mkdirSync(join(directory.path, "temporal"));
  writeFileSync(join(directory.path, "temporal", "temporal.db"), gunzipSync(readFileSync(paths.temporal)));
  const databaseUrl = await restoreDatabase(paths.postgres);
  const temporalServer = await startTemporal(directory.path, console.error);
  resources.defer(() => temporalServer.stop());
  const service = await startTestService(
    { ...SETTINGS, ...env, DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalServer.address },
    { now },
  );
  resources.defer(() => service.stop());
  const connection = await Connection.connect({ address: temporalServer.address });
  resources.defer(() => connection.close());
  return { service, temporal: new Client({ connection }) };
}
