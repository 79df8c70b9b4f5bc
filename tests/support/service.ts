// Starts the real service in the test's process, with its own database and namespace.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Connection } from "@temporalio/client";
import pg from "pg";
import { loadSettings } from "../../config/settings.ts";
import { createServices } from "../../services/index.ts";
import { startService, type ServiceOptions } from "../../workers/service.ts";
import { createRestClient } from "./rest.ts";

const servers = JSON.parse(process.env["TEST_SERVERS"] ?? "{}");

/** An empty database and namespace on the suite's servers, as settings. */
export async function createIsolatedServers() {
  const name = `test_${randomUUID().slice(0, 8)}`;
  const admin = new pg.Client({ connectionString: servers.databaseUrl });
  await admin.connect();
  await admin.query(`create database ${name}`);
  await admin.end();
  const connection = await Connection.connect({ address: servers.temporalAddress });
  await connection.workflowService.registerNamespace({
    namespace: name,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  await connection.close();
  return {
    DATABASE_URL: servers.databaseUrl.replace(/\w+$/, name),
    TEMPORAL_ADDRESS: servers.temporalAddress,
    TEMPORAL_NAMESPACE: name,
  };
}

/** A clock that can be set, and then runs on. */
export function createSettableClock(start: string) {
  let offsetMs = Date.parse(start) - Date.now();
  return {
    now: () => new Date(Date.now() + offsetMs),
    set: (instant: string) => void (offsetMs = Date.parse(instant) - Date.now()),
    advance: (ms: number) => void (offsetMs += ms),
  };
}

/** The real service in this process. Its market is `files` unless a fake's settings say otherwise. */
export async function startTestService(
  env: Record<string, string> = {},
  options: Partial<ServiceOptions> = {},
  start = startService,
) {
  const home = mkdtempSync(join(tmpdir(), "council-home-"));
  const where = env["DATABASE_URL"] ? env : await createIsolatedServers();
  const all = {
    COUNCIL_HOME: home,
    COUNCIL_PORT: "0",
    COUNCIL_MARKET: "files",
    COUNCIL_LOG_LEVEL: "error",
    ...where,
    ...env,
  };
  const stack = { databaseUrl: all.DATABASE_URL, temporal: undefined };
  const service = await start(loadSettings(all, home), stack, { api: true, worker: true, ...options });
  return {
    ...createRestClient(service.url, service.token),
    dependencies: service.dependencies,
    /** Does what the end-of-day Schedule does every 30 minutes. */
    processEndOfDay: () =>
      createServices(service.dependencies).schedules.processPortfoliosEndOfDay(new AbortController().signal),
    home,
    env: all,
    /** Runs Temporal's own CLI against this service's namespace. */
    temporalCli: (...args: string[]) =>
      promisify(execFile)(servers.temporalProgram, [
        ...args,
        "--address",
        all.TEMPORAL_ADDRESS,
        "--namespace",
        all.TEMPORAL_NAMESPACE,
      ]),
    async stop() {
      await service.stop();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export type TestService = Awaited<ReturnType<typeof startTestService>>;
