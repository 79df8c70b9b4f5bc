// Writes and queries the Parquet files. Only files committed to the catalog in Postgres are read, never partial ones.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { listCurrentFiles, reserveFile, type FileRow, type NewFile } from "../../db/prediction/files.ts";
import { listActiveProposals } from "../../db/prediction/proposals.ts";
import { HOUR_MS } from "../../domain/core/dates.ts";
import type { Rows, Script } from "../../domain/prediction/data.ts";
import type { QueryContext } from "../../providers/duckdb/query.ts";
import type { Target } from "../../providers/duckdb/write.ts";
import type { PredictionDependencies } from "./dependencies.ts";

/** The maximum duration of a collection step. Older uncommitted files are left over from a crash. */
export const WRITE_TIMEOUT_MS = 6 * HOUR_MS;

export type StoredFile = FileRow & { path: string };

export async function listStoredFiles({ db, kalshi: { data } }: PredictionDependencies): Promise<StoredFile[]> {
  return (await listCurrentFiles(db, data.name)).map((file) => ({ ...file, path: join(data.directory, file.name) }));
}

export async function runInTemporaryDirectory<Result>(
  { kalshi: { data } }: PredictionDependencies,
  callback: (directory: string) => Promise<Result>,
): Promise<Result> {
  await mkdir(data.directory, { recursive: true, mode: 0o700 });
  const directory = await mkdtemp(join(data.directory, "scratch-"));
  return callback(directory).finally(() => rm(directory, { recursive: true, force: true }));
}

/** Writes and syncs a Parquet file. Queries do not see it until `replaceFiles` commits it. */
export async function writeFile(
  { db, kalshi: { data } }: PredictionDependencies,
  temporaryDirectory: string,
  file: Omit<NewFile, "name" | "rows">,
  write: (target: Target) => Promise<number>,
): Promise<NewFile & { path: string }> {
  const name = `${file.kind}-${file.part}-${randomUUID().slice(0, 8)}.parquet`;
  const path = join(data.directory, name);
  await reserveFile(db, data.name, { ...file, name }, new Date(Date.now() + WRITE_TIMEOUT_MS));
  try {
    const rows = await write({ path, tempDirectory: join(temporaryDirectory, "spill") });
    const fileHandle = await open(path);
    await fileHandle.sync().finally(() => fileHandle.close());
    return { ...file, name, rows, path };
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

async function loadCurrentData(dependencies: PredictionDependencies): Promise<QueryContext> {
  const { directory, sandboxMb: memoryMb } = dependencies.kalshi.data;
  const [files, proposals] = await Promise.all([
    listStoredFiles(dependencies),
    listActiveProposals(dependencies.db, dependencies.now()),
  ]);
  const missingPaths = files.map(({ path }) => path).filter((path) => !existsSync(path));
  const recommendations = proposals.flatMap(({ id, status, thesis, probability, expiresAt, legs }) =>
    legs.map(({ market, action, side, quantity, price, role }) => ({
      proposal_id: id,
      status,
      thesis,
      probability,
      ticker: market,
      action,
      side,
      quantity,
      price,
      role,
      expires_at: expiresAt.toISOString(),
    })),
  );
  return {
    directory,
    memoryMb,
    recommendations,
    missingPaths,
    files: files.map(({ kind, path }) => ({ kind, path })),
  };
}

export async function runSql(
  dependencies: PredictionDependencies,
  sql: string,
  maxRows: number,
  signal?: AbortSignal,
): Promise<Rows> {
  return dependencies.kalshi.data.sandbox("query", [await loadCurrentData(dependencies), sql, maxRows], signal);
}

export async function runScript(
  dependencies: PredictionDependencies,
  script: Script,
  args: object,
  signal: AbortSignal,
): Promise<string> {
  return dependencies.kalshi.data.sandbox("script", [await loadCurrentData(dependencies), script, args], signal);
}
