// Starts an API, two workers, Temporal and Postgres, and restarts each one after it is killed.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import getPort from "get-port";
import { loadSettings } from "../../config/settings.ts";
import { isRunning } from "../../stack/children.ts";
import { startStack } from "../../stack/stack.ts";
import { createCliFixture } from "../support/cli.ts";
import { waitUntil, createRestClient } from "../support/rest.ts";

export const VICTIMS = ["worker-1", "worker-2", "api", "temporal", "postgres"] as const;
export type Victim = (typeof VICTIMS)[number];

const TOKEN = "chaos-token";
const START_TIMEOUT_MS = 300_000;

export async function startCluster(env: Record<string, string>) {
  const user = createCliFixture(env);
  const serverDirectory = join(user.directory, "servers");
  const stack = await startStack(loadSettings({ COUNCIL_HOME: serverDirectory }, user.directory), () => undefined);
  const port = await getPort({ host: "127.0.0.1" });
  const connectionEnv = {
    DATABASE_URL: stack.databaseUrl,
    TEMPORAL_ADDRESS: stack.temporal?.address,
    COUNCIL_PORT: String(port),
    COUNCIL_TOKEN: TOKEN,
  };
  const processes = new Map<Victim, { child: ChildProcess; isReady: boolean }>();
  let isStopping = false;

  function superviseProcess(name: Victim): void {
    // PGAPPNAME identifies the process in `pg_stat_activity`.
    const child = user.start([name === "api" ? "api" : "worker", "--json"], { ...connectionEnv, PGAPPNAME: name });
    const entry = { child, isReady: false };
    processes.set(name, entry);
    child.stderr.resume();
    child.stdout.on("data", () => (entry.isReady = true));
    child.on("exit", () => ((entry.isReady = false), isStopping || superviseProcess(name)));
  }
  function findPid(name: Victim): number | undefined {
    const supervised = processes.get(name);
    if (supervised) return supervised.isReady ? supervised.child.pid : undefined;
    const { pid, mark } = JSON.parse(
      readFileSync(join(serverDirectory, `${name}.pid.json`), { encoding: "utf8", flag: "a+" }) || "{}",
    );
    return pid && isRunning(pid, mark) ? pid : undefined;
  }

  for (const name of ["worker-1", "worker-2", "api"] as const) superviseProcess(name);
  const waitForAllProcesses = () => waitUntil(() => VICTIMS.every(findPid), START_TIMEOUT_MS);
  await waitForAllProcesses();
  return {
    rest: createRestClient(`http://127.0.0.1:${port}`, TOKEN),
    databaseUrl: stack.databaseUrl,
    temporalAddress: stack.temporal?.address,
    allUp: waitForAllProcesses,
    /** Waits until the process `name` is running, so that every SIGKILL terminates a process. */
    async kill(name: Victim): Promise<void> {
      process.kill(await waitUntil(() => findPid(name), START_TIMEOUT_MS), "SIGKILL");
      const supervised = processes.get(name);
      if (supervised) supervised.isReady = false;
    },
    async stop(): Promise<void> {
      isStopping = true;
      const runningChildren = [...processes.values()]
        .map(({ child }) => child)
        .filter((child) => child.exitCode === null && child.signalCode === null);
      await Promise.all(runningChildren.map((child) => (child.kill("SIGKILL"), once(child, "exit"))));
      await stack.stop();
      await user.leave();
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
