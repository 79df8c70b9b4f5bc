// Installs and runs a released commit, and exports its home. It needs Linux, for a UTS namespace.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { findRunningServer } from "../../stack/home.ts";
import { readPostgresVersion, startPostgres } from "../../stack/postgres.ts";
import { findPostgres } from "../../stack/programs.ts";
import { KEYS } from "../support/fake-models.ts";
import { createRestClient, waitUntil } from "../support/rest.ts";

const REPOSITORY = join(import.meta.dirname, "..", "..");
const START_TIMEOUT_MS = 300_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const STICKY_QUEUE_HOST = new RegExp(`${RegExp.escape(hostname())}(?=:[0-9a-f]{8}-)`, "g");

export function installRelease(commit: string, directory: string): void {
  mkdirSync(directory);
  const archive = execFileSync("git", ["archive", commit], { cwd: REPOSITORY, maxBuffer: MAX_OUTPUT_BYTES });
  execFileSync("tar", ["-x"], { cwd: directory, input: archive });
  execFileSync("npm", ["ci"], { cwd: directory, stdio: "inherit" });
}

/** Runs `council serve` under the host name `recorder`, because Temporal stores the host name of each worker. */
export async function startRelease(directory: string, home: string, settings: Record<string, string>) {
  const userFlags = process.getuid?.() === 0 ? [] : ["--map-current-user", "--keep-caps"];
  const command = ["sh", "-c", 'hostname recorder && exec "$@"', "sh", process.execPath, "bin/council.js", "serve"];
  const server = spawn("unshare", ["--uts", ...userFlags, ...command], {
    cwd: directory,
    env: { PATH: process.env["PATH"], HOME: homedir(), COUNCIL_HOME: home, COUNCIL_PORT: "0", ...settings },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exit = once(server, "exit");
  async function stopServer(): Promise<void> {
    server.kill("SIGTERM");
    await exit;
  }
  try {
    const { url } = await waitUntil(() => {
      assert.equal(server.exitCode, null, `council serve exited with code ${server.exitCode}`);
      return findRunningServer(home);
    }, START_TIMEOUT_MS);
    return { ...createRestClient(url, readFileSync(join(home, "token"), "utf8")), stop: stopServer };
  } catch (error) {
    await stopServer();
    throw error;
  }
}

/** Returns plain SQL statements, without the commands that only psql or only a recent Postgres accepts. */
export async function exportPostgres(home: string): Promise<Buffer> {
  const program = join(await findPostgres(readPostgresVersion(home)), "pg_dump");
  const postgres = await startPostgres(home, console.error);
  try {
    const flags = ["--no-owner", "--no-privileges", "--rows-per-insert=100"];
    const dump = execFileSync(program, [...flags, postgres.url], { encoding: "utf8", maxBuffer: MAX_OUTPUT_BYTES });
    return Buffer.from(dump.replace(/^(\\(un)?restrict |SET transaction_timeout |-- Dumped ).*\n/gm, ""));
  } finally {
    await postgres.stop();
  }
}

/**
 * Returns Temporal's SQLite file without its free pages. Stack traces contain `temporaryDirectory`, and the names of
 * sticky queues can contain the host name. Each is replaced by a string of equal length, so that protobuf values stay
 * valid.
 */
export function exportTemporal(home: string, temporaryDirectory: string): Buffer {
  using database = new DatabaseSync(join(home, "temporal", "temporal.db"), { enableDoubleQuotedStringLiterals: true });
  database.function("anonymize", (value) => {
    if (!(value instanceof Uint8Array)) return value;
    const text = Buffer.from(value)
      .toString("latin1")
      .replaceAll(temporaryDirectory, "/release".padEnd(temporaryDirectory.length, "_"))
      .replaceAll(STICKY_QUEUE_HOST, (name) => "x".repeat(name.length));
    return Buffer.from(text, "latin1");
  });
  const blobColumns = database
    .prepare(
      `select tables.name as tableName, columns.name as columnName
       from sqlite_schema tables, pragma_table_info(tables.name) columns
       where tables.type = 'table' and (columns.type like '%blob' or columns.type like 'varbinary%')`,
    )
    .all() as { tableName: string; columnName: string }[];
  for (const { tableName, columnName } of blobColumns) {
    const anonymized = `anonymize(${columnName})`;
    if (database.prepare(`select 1 from ${tableName} where ${columnName} != ${anonymized}`).get())
      database.exec(`update ${tableName} set ${columnName} = ${anonymized} where ${columnName} != ${anonymized}`);
  }
  const outputPath = join(temporaryDirectory, "temporal-export.db");
  database.prepare("vacuum into ?").run(outputPath);
  return readFileSync(outputPath);
}

/** Throws if `content` has a path or the host name of this machine, a registry host, or a secret of `home`. */
export function assertPortable(name: string, content: Buffer, home: string, temporaryDirectory: string): void {
  const registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" });
  const forbiddenValues = {
    "the temporary directory": temporaryDirectory,
    "the repository path": REPOSITORY,
    "the user's directory": `${homedir()}/`,
    "the Node.js path": process.execPath,
    "the host name": `@${hostname()}`,
    "the registry host": new URL(registry).host,
    "the API token": readFileSync(join(home, "token"), "utf8"),
    "the Postgres password": readFileSync(join(home, "postgres-password"), "utf8"),
    "the OpenAI key": KEYS.openai,
    "the Anthropic key": KEYS.anthropic,
  };
  assert.equal(content.toString("latin1").search(STICKY_QUEUE_HOST), -1, `${name} contains the host name`);
  for (const [description, value] of Object.entries(forbiddenValues))
    assert(!content.includes(value), `${name} contains ${description} at offset ${content.indexOf(value)}`);
}
