// Stores the schedule and the history of Kalshi collections.
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { FIRST_DAILY_FILE, type CollectionInput } from "../../domain/prediction/data.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { createJob, listJobs, type JobRow, resumeJob } from "../jobs.ts";
import { kalshiSchedule } from "../schema/prediction.ts";

type CollectionSchedule = Omit<typeof kalshiSchedule.$inferSelect, "only">;

export async function findCollectionSchedule(db: Db): Promise<CollectionSchedule | undefined> {
  return (await db.select().from(kalshiSchedule))[0];
}

export async function setCollectionSchedule(db: Db, schedule: CollectionSchedule | undefined): Promise<void> {
  await (schedule
    ? db.insert(kalshiSchedule).values(schedule).onConflictDoUpdate({ target: kalshiSchedule.only, set: schedule })
    : db.delete(kalshiSchedule));
}

export async function findLastCollection(db: Db): Promise<JobRow<CollectionInput> | undefined> {
  return (await listJobs<CollectionInput>(db, "collection", { limit: 1 }))[0];
}

/** Defaults to the previously configured start date, so that omitting `since` does not download years of files. */
export async function getDefaultSinceDate(db: Db): Promise<IsoDate> {
  return (await findCollectionSchedule(db))?.since ?? (await findLastCollection(db))?.input.since ?? FIRST_DAILY_FILE;
}

/** Creates a collection job, or returns the running one: at most one collection runs at a time. */
export function openCollection(
  db: Db,
  id: string,
  requestHash: string,
  since: IsoDate,
): Promise<JobRow<CollectionInput>> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "kalshi collection");
    const lastCollection = await findLastCollection(tx);
    if (lastCollection?.status === "running") return lastCollection;
    return createJob(tx, { id, kind: "collection", input: { since }, requestHash, maxCostUsd: "0" });
  });
}

export function resumeCollection(db: Db, id: string): Promise<JobRow> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "kalshi collection");
    const lastCollection = await findLastCollection(tx);
    if (lastCollection && lastCollection.id !== id)
      throw new DomainError(
        "conflict",
        `Collection ${id} was superseded by ${lastCollection.id}. Resume ${lastCollection.id}, or start a new collection.`,
      );
    return resumeJob(tx, id, undefined);
  });
}
