// Stores schedules and the outcome of each occurrence.
import { and, asc, desc, eq, gte, isNotNull, ne, sql } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import { deriveId } from "../../domain/core/hash.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { buildFailureAlert, buildPauseAlert } from "../../domain/portfolio/alerts.ts";
import {
  listDueOccurrences,
  MAX_UNREVIEWED,
  listNextRuns,
  iterateOccurrences,
  type ScheduleView,
  type OccurrenceView,
  type ScheduleSpecification,
} from "../../domain/portfolio/schedule.ts";
import { raiseAlerts } from "../alerts.ts";
import type { Db } from "../database.ts";
import { runs } from "../schema/portfolio.ts";
import { proposals } from "../schema/review.ts";
import { schedules, slots } from "../schema/schedule.ts";
import { buildWordFilter } from "../search.ts";
import { buildDateText } from "./date-text.ts";
import { lockAccount } from "./ledger.ts";
import type { NewRun } from "./runs.ts";

export type ScheduleRow = typeof schedules.$inferSelect;

const buildPortfolioFilter = (id: string) => eq(schedules.portfolioId, id);
const VERSION_INCREMENT = { version: sql`${schedules.version} + 1` };

function getFirstOccurrence(timetable: ScheduleSpecification, now: Date): Date {
  return iterateOccurrences(timetable, now).next().value.at;
}

export function listSchedules(db: Db): Promise<ScheduleRow[]> {
  return db.select().from(schedules).orderBy(asc(schedules.portfolioId));
}

export async function findSchedule(db: Db, portfolioId: string): Promise<ScheduleRow | undefined> {
  return (await db.select().from(schedules).where(buildPortfolioFilter(portfolioId)))[0];
}

export function toScheduleView(
  { portfolioId, timetable, pausedBecause }: ScheduleRow,
  now: Date,
  count = 3,
): ScheduleView {
  const { cron, timezone, firstOf = null } = timetable;
  const nextRuns = pausedBecause === null ? listNextRuns(timetable, now, count).map((at) => at.toISOString()) : [];
  return { portfolioId, cron, timezone, firstOf, paused: pausedBecause !== null, pausedBecause, nextRuns };
}

/**
 * A null `timetable` deletes the schedule, and an undefined `pausedBecause` leaves the pause state unchanged. The
 * caller must hold the portfolio's row lock.
 */
export async function saveSchedule(
  tx: Db,
  portfolioId: string,
  timetable: ScheduleSpecification | null,
  { pausedBecause, now }: { pausedBecause: string | null | undefined; now: Date },
): Promise<void> {
  if (!timetable) {
    await tx.delete(schedules).where(buildPortfolioFilter(portfolioId));
    return;
  }
  const existing = await findSchedule(tx, portfolioId);
  const resetColumns = { dueAt: getFirstOccurrence(timetable, now), resumedAt: now };
  const isResuming = existing?.pausedBecause !== null && pausedBecause === null;
  const shouldReset = isResuming || JSON.stringify(existing?.timetable) !== JSON.stringify(timetable);
  await tx
    .insert(schedules)
    .values({ portfolioId, timetable, pausedBecause, ...resetColumns })
    .onConflictDoUpdate({
      target: schedules.portfolioId,
      set: { timetable, pausedBecause, ...(shouldReset && resetColumns), ...VERSION_INCREMENT },
    });
}

export function setPaused(db: Db, portfolioId: string, pausedBecause: string | null, now: Date): Promise<void> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    const schedule = await findSchedule(tx, portfolioId);
    if (!schedule)
      throw new DomainError("conflict", `${portfolioId} has no schedule. Give its persona a run_frequency.`);
    await saveSchedule(tx, portfolioId, schedule.timetable, { pausedBecause, now });
  });
}

export async function markSynced(db: Db, { portfolioId, version }: ScheduleRow): Promise<void> {
  await db.update(schedules).set({ syncedVersion: version }).where(buildPortfolioFilter(portfolioId));
}

async function hasReachedUnreviewedLimit(tx: Db, { portfolioId, resumedAt }: ScheduleRow): Promise<boolean> {
  const { status, createdAt, runId } = proposals;
  const latestProposals = await tx
    .select({ status })
    .from(proposals)
    .where(
      and(eq(proposals.portfolioId, portfolioId), isNotNull(runId), ne(status, "empty"), gte(createdAt, resumedAt)),
    )
    .orderBy(desc(createdAt))
    .limit(MAX_UNREVIEWED);
  return (
    latestProposals.length === MAX_UNREVIEWED &&
    latestProposals.every((proposal) => proposal.status !== "approved" && proposal.status !== "rejected")
  );
}

type OccurrenceOutcome = Pick<typeof slots.$inferInsert, "outcome" | "reason" | "runId">;

async function startOccurrence(
  tx: Db,
  schedule: ScheduleRow,
  at: Date,
  run: Omit<NewRun, "id">,
  problems: string[],
): Promise<OccurrenceOutcome> {
  const { portfolioId } = schedule;
  const id = deriveId("r", portfolioId, "slot", at.toISOString());
  if (await hasReachedUnreviewedLimit(tx, schedule)) {
    const reason = `${MAX_UNREVIEWED} proposals in a row went unreviewed, so the schedule paused. Resume it to get more runs.`;
    await tx
      .update(schedules)
      .set({ pausedBecause: reason, ...VERSION_INCREMENT })
      .where(buildPortfolioFilter(portfolioId));
    await raiseAlerts(tx, [buildPauseAlert(portfolioId, at, reason)]);
    return { outcome: "skipped", reason };
  }
  if (problems.length > 0) {
    const reason = problems.join(" ");
    await tx.insert(runs).values({ ...run, id, status: "failed", reason, endedAt: sql`now()` });
    await raiseAlerts(tx, [buildFailureAlert(portfolioId, id, "failed", reason)]);
    return { runId: id };
  }
  const inserted = await tx
    .insert(runs)
    .values({ ...run, id, status: "running" })
    .onConflictDoNothing();
  return inserted.rowCount === 1 ? { runId: id } : { outcome: "skipped", reason: "The run before it was still going." };
}

/** Records the outcome of each due occurrence exactly once. Returns the id of the run to start, if any. */
export function claimDueOccurrences(
  db: Db,
  run: Omit<NewRun, "id">,
  problems: string[],
  now: Date,
): Promise<string | undefined> {
  const { portfolioId } = run;
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    const schedule = await findSchedule(tx, portfolioId);
    if (!schedule || schedule.pausedBecause !== null || schedule.dueAt > now) return undefined;
    const { run: at, passed: pastOccurrences } = listDueOccurrences(schedule.timetable, schedule.dueAt, now);
    const startedOccurrence = at && { at, ...(await startOccurrence(tx, schedule, at, run, problems)) };
    const rows = [...pastOccurrences, ...(startedOccurrence ? [startedOccurrence] : [])].map((slot) => ({
      portfolioId,
      ...slot,
    }));
    if (rows.length > 0) await tx.insert(slots).values(rows).onConflictDoNothing();
    await tx
      .update(schedules)
      .set({ dueAt: getFirstOccurrence(schedule.timetable, now) })
      .where(buildPortfolioFilter(portfolioId));
    return problems.length === 0 ? (startedOccurrence?.runId ?? undefined) : undefined;
  });
}

/** Returns up to `limit` occurrences, newest first. */
export async function listScheduleOccurrences(
  db: Db,
  portfolioId: string,
  { limit, offset = 0, search }: ListRequest,
): Promise<OccurrenceView[]> {
  const columns = [buildDateText(slots.at), slots.outcome, slots.reason, runs.status, runs.reason, proposals.summary];
  const rows = await db
    .select({ slot: slots, status: runs.status, failure: runs.reason, summary: proposals.summary })
    .from(slots)
    .leftJoin(runs, eq(runs.id, slots.runId))
    .leftJoin(proposals, eq(proposals.runId, slots.runId))
    .where(and(eq(slots.portfolioId, portfolioId), buildWordFilter(search, columns)))
    .orderBy(desc(slots.at))
    .limit(limit)
    .offset(offset);
  return rows.map(({ slot: { at, outcome, reason, runId }, status, failure, summary }) => {
    return {
      at: at.toISOString(),
      outcome: outcome ?? status ?? "running",
      reason: reason ?? failure ?? summary,
      runId,
    };
  });
}
