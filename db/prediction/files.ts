// Stores the catalog of Kalshi's Parquet files.
import { and, asc, eq, inArray, isNull, sql } from "drizzle-orm";
import type { DataFile } from "../../domain/prediction/data.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { kalshiFiles } from "../schema/prediction.ts";

export type FileRow = typeof kalshiFiles.$inferSelect;
export type NewFile = DataFile & { backfilled?: boolean };

export function listCurrentFiles(db: Db, source: string): Promise<FileRow[]> {
  return db
    .select()
    .from(kalshiFiles)
    .where(and(eq(kalshiFiles.source, source), isNull(kalshiFiles.retiredAt)))
    .orderBy(asc(kalshiFiles.name));
}

export function listAllFiles(db: Db, source: string): Promise<FileRow[]> {
  return db.select().from(kalshiFiles).where(eq(kalshiFiles.source, source));
}

/**
 * Inserts a row with `retiredAt = retireAt` before the file is written, so that cleanup deletes an uncommitted file.
 */
export async function reserveFile(db: Db, source: string, file: Omit<NewFile, "rows">, retireAt: Date): Promise<void> {
  await db.insert(kalshiFiles).values({ ...file, source, rows: 0, retiredAt: retireAt });
}

/**
 * Atomically replaces `replacedFiles` with `newFiles`. Returns false if another collector has already replaced those
 * files or stored the same days.
 */
export function replaceFiles(
  db: Db,
  source: string,
  replacedFiles: readonly DataFile[],
  newFiles: readonly NewFile[],
): Promise<boolean> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "kalshi files");
    const currentFiles = await listCurrentFiles(tx, source);
    const names = replacedFiles.map(({ name }) => name);
    const remainingFiles = currentFiles.filter(({ name }) => !names.includes(name));
    const hasConflict = ({ kind, days }: DataFile): boolean =>
      remainingFiles.some(
        (file) =>
          file.kind === kind &&
          (kind === "latest" || kind === "unsettled" || file.days.some((day) => days.includes(day))),
      );
    if (remainingFiles.length + replacedFiles.length !== currentFiles.length || newFiles.some(hasConflict))
      return false;
    await tx
      .update(kalshiFiles)
      .set({ retiredAt: sql`now()` })
      .where(inArray(kalshiFiles.name, names));
    await deleteFileRows(
      tx,
      newFiles.map(({ name }) => name),
    );
    await tx.insert(kalshiFiles).values(
      newFiles.map(({ name, kind, part, days, rows, backfilled }) => ({
        name,
        kind,
        part,
        days,
        rows,
        backfilled,
        source,
      })),
    );
    return true;
  });
}

export async function deleteFileRows(db: Db, names: string[]): Promise<void> {
  await db.delete(kalshiFiles).where(inArray(kalshiFiles.name, names));
}

export async function markBackfilled(db: Db, names: string[], backfilled = true): Promise<void> {
  await db.update(kalshiFiles).set({ backfilled }).where(inArray(kalshiFiles.name, names));
}
