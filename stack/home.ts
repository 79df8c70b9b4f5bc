// The home directory: its lock, its secrets and the record of its running server.
import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { DomainError } from "../domain/core/errors.ts";

const SQLITE_BUSY = 5;

export interface ServerRecord {
  pid: number;
  url: string;
}

export function ensurePrivateDirectory(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Returns the secret in the file `name`. On first use, creates a random one that only the current user can read. */
export function loadOrCreateSecret(home: string, name: string): string {
  const path = join(home, name);
  if (!existsSync(path)) {
    const temporaryPath = join(ensurePrivateDirectory(home), `${name}.${process.pid}`);
    writeFileSync(temporaryPath, randomBytes(24).toString("hex"), { mode: 0o600, flush: true });
    try {
      // Unlike a rename, a hard link never replaces a secret that another process has just created.
      linkSync(temporaryPath, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(temporaryPath);
    }
  }
  return readFileSync(path, "utf8").trim();
}

/**
 * Uses SQLite for its file lock, which the operating system releases whenever the holder exits. Node.js has no file
 * lock API.
 */
function tryLock(home: string, statement: string, timeoutMs: number): DatabaseSync | undefined {
  const lock = new DatabaseSync(join(ensurePrivateDirectory(home), "server.lock"), { timeout: timeoutMs });
  try {
    lock.exec(statement);
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
}

export function isHomeInUse(home: string): boolean {
  if (!existsSync(join(home, "server.lock"))) return false;
  // Takes a read lock, so that two concurrent clients do not mistake each other for a server.
  const lock = tryLock(home, "select count(*) from sqlite_schema", 0);
  lock?.close();
  return lock === undefined;
}

const getRecordPath = (home: string): string => join(home, "server.json");

function readRecord(home: string): ServerRecord | undefined {
  try {
    return JSON.parse(readFileSync(getRecordPath(home), "utf8")) as ServerRecord;
  } catch {
    return undefined;
  }
}

/** Returns undefined while a server is still starting, and for the stale record of a killed one. */
export function findRunningServer(home: string): ServerRecord | undefined {
  return isHomeInUse(home) ? readRecord(home) : undefined;
}

export interface HomeLock {
  /** Tells clients that the server is ready. */
  publish(url: string): void;
  release(): void;
}

export function lockHome(home: string): HomeLock {
  if (!isHomeInUse(home)) rmSync(getRecordPath(home), { force: true });
  const lock = tryLock(home, "pragma journal_mode = memory; begin exclusive", 300);
  if (!lock) {
    const runningServer = readRecord(home);
    const location = runningServer ? ` at ${runningServer.url} (pid ${runningServer.pid})` : "";
    throw new DomainError(
      "conflict",
      `A server is already running on ${home}${location}. Stop it with \`council stop\`.`,
    );
  }
  return {
    publish(url) {
      writeFileSync(`${getRecordPath(home)}.new`, JSON.stringify({ pid: process.pid, url } satisfies ServerRecord));
      renameSync(`${getRecordPath(home)}.new`, getRecordPath(home));
    },
    release() {
      rmSync(getRecordPath(home), { force: true });
      lock.close();
    },
  };
}
