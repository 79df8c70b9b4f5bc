// Starts, supervises and stops the embedded servers' processes.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DomainError } from "../domain/core/errors.ts";
import { ensurePrivateDirectory } from "./home.ts";

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 15;
const CHILD_NAMES = ["temporal", "postgres"] as const;

/** The environment of the embedded servers, which excludes the user's API keys. */
export const MINIMAL_ENVIRONMENT = { PATH: process.env["PATH"], HOME: process.env["HOME"], LC_ALL: "C" };

export interface ChildSpec {
  name: (typeof CHILD_NAMES)[number];
  home: string;
  /** A command-line argument that uniquely identifies the process. */
  marker: string;
  command: string[];
  env?: Record<string, string>;
  beforeStart?: () => void;
  isReady: (readLog: () => string) => Promise<boolean>;
}

export interface Child {
  stop(): Promise<void>;
}

/** Postgres's fast shutdown, and what Temporal expects from Ctrl-C. */
const STOP_SIGNAL = "SIGINT";

/**
 * Whether process `pid` has `marker` in its command line. Process ids are reused, especially after a reboot, so `pid`
 * alone is not enough.
 */
export function isRunning(pid: number, marker: string): boolean {
  if (process.platform !== "linux") {
    return spawnSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" }).stdout.includes(marker);
  }
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
  } catch {
    return false;
  }
}

export async function waitUntil(condition: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(POLL_INTERVAL_MS)) {
    if (await condition()) return true;
  }
  return false;
}

const getRecordPath = (home: string, name: string): string => join(home, `${name}.pid.json`);

async function stopRecordedProcess(home: string, name: string): Promise<void> {
  const path = getRecordPath(home, name);
  if (!existsSync(path)) return;
  const { pid, mark: marker } = JSON.parse(readFileSync(path, "utf8") || "{}") as { pid?: number; mark?: string };
  for (const signal of [STOP_SIGNAL, "SIGKILL"]) {
    if (pid === undefined || marker === undefined || !isRunning(pid, marker)) break;
    process.kill(pid, signal);
    await waitUntil(() => !isRunning(pid, marker), STOP_TIMEOUT_MS);
  }
  rmSync(path, { force: true });
}

/** Stops the servers whose parent process was killed. The caller must hold the lock on `home`. */
export async function stopOrphanedProcesses(home: string): Promise<void> {
  await Promise.all(CHILD_NAMES.map((name) => stopRecordedProcess(home, name)));
}

/** Opens a new log file, and keeps the previous one with the suffix `.1`. */
export function rotateLog(home: string, name: string): { path: string; descriptor: number } {
  const path = join(ensurePrivateDirectory(join(home, "logs")), `${name}.log`);
  if (statSync(path, { throwIfNoEntry: false })?.size) renameSync(path, `${path}.1`);
  return { path, descriptor: openSync(path, "a", 0o600) };
}

export function readLogTail(path: string): string {
  return readFileSync(path, "utf8").trim().split("\n").slice(-8).join("\n");
}

async function launchChild(spec: ChildSpec): Promise<ChildProcess> {
  const { name, home, marker, command, beforeStart, isReady } = spec;
  beforeStart?.();
  const { path, descriptor } = rotateLog(home, name);
  const [program = "", ...args] = command;
  // Use a separate process group, so that Ctrl-C reaches only the parent, which stops the servers in order.
  const env = { ...MINIMAL_ENVIRONMENT, ...spec.env };
  const child = spawn(program, args, { cwd: "/", detached: true, env, stdio: ["ignore", descriptor, descriptor] });
  closeSync(descriptor);
  let hasExited = false;
  child.on("exit", () => (hasExited = true)).on("error", () => (hasExited = true));
  writeFileSync(getRecordPath(home, name), JSON.stringify({ pid: child.pid, mark: marker }));
  const isSettled = await waitUntil(
    async () => hasExited || isReady(() => readFileSync(path, "utf8")),
    START_TIMEOUT_MS,
  );
  if (isSettled && !hasExited) return child;
  await stopRecordedProcess(home, name);
  throw new DomainError("unavailable", `${name} did not start. From ${path}:\n${readLogTail(path)}`);
}

/** Starts a server, and restarts it if it exits. */
export async function startChild(spec: ChildSpec, warn: (message: string) => void): Promise<Child> {
  let isStopping = false;
  let pendingRestart = Promise.resolve();

  async function restartChild(): Promise<void> {
    warn(`${spec.name} ended unexpectedly, and is being started again`);
    for (;;) {
      const child = await launchChild(spec).catch(() => undefined);
      if (child) return watchChild(child);
      if (isStopping) return;
      await sleep(500);
    }
  }
  function watchChild(child: ChildProcess): void {
    child.on("exit", () => {
      if (!isStopping) pendingRestart = restartChild();
    });
  }

  watchChild(await launchChild(spec));
  return {
    async stop() {
      isStopping = true;
      await pendingRestart;
      await stopRecordedProcess(spec.home, spec.name);
    },
  };
}
