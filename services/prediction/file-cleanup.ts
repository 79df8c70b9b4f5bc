// Removes unreferenced files from the data directory.
import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { listAllFiles, deleteFileRows, markBackfilled, type FileRow } from "../../db/prediction/files.ts";
import { HOUR_MS } from "../../domain/core/dates.ts";
import type { PredictionDependencies } from "./dependencies.ts";
import { listStoredFiles, WRITE_TIMEOUT_MS } from "./store.ts";

/** At least the maximum query duration, so that no query still reads a retired file when it is deleted. */
const RETIRED_FILE_RETENTION_MS = HOUR_MS;

/** Deletes the files before their rows, so that a crash cannot leave an orphaned file. */
async function removeFiles({ db, kalshi: { data } }: PredictionDependencies, files: readonly FileRow[]): Promise<void> {
  const names = files.map(({ name }) => name);
  for (const name of names) await rm(join(data.directory, name), { force: true });
  if (names.length > 0) await deleteFileRows(db, names);
}

/**
 * Deletes retired files and stale temporary directories. Parquet files with no row are kept, because they may be the
 * only copy after a database loss.
 */
export async function removeUnusedFiles(dependencies: PredictionDependencies): Promise<void> {
  const { name: source, directory } = dependencies.kalshi.data;
  if (!existsSync(directory)) return;
  const rows = await listAllFiles(dependencies.db, source);
  await removeFiles(
    dependencies,
    rows.filter(({ retiredAt }) => retiredAt !== null && Date.now() - retiredAt.getTime() > RETIRED_FILE_RETENTION_MS),
  );
  for (const name of (await readdir(directory)).filter((entryName) => entryName.startsWith("scratch-"))) {
    const path = join(directory, name);
    const modifiedAtMs = (await stat(path).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (Date.now() - modifiedAtMs > WRITE_TIMEOUT_MS) await rm(path, { recursive: true, force: true });
  }
}

/** Deletes the rows of missing files and of empty days, so that they are fetched again. */
export async function removeInvalidFiles(dependencies: PredictionDependencies): Promise<void> {
  const files = await listStoredFiles(dependencies);
  const invalidFiles = files.filter(({ path, kind, rows }) => !existsSync(path) || (kind === "daily" && rows === 0));
  if (invalidFiles.some(({ kind }) => kind.endsWith("settled")))
    await markBackfilled(
      dependencies.db,
      files.map(({ name }) => name),
      false,
    );
  await removeFiles(dependencies, invalidFiles);
}
