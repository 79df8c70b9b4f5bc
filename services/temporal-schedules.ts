// Synchronizes Temporal Schedules with their database rows.
import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type CalendarSpec,
  type Client,
  type ScheduleOptions,
  type ScheduleSpec,
} from "@temporalio/client";
import pLimit from "p-limit";
import type { Db } from "../db/database.ts";
import { findSchedule, listSchedules, markSynced, setPaused, type ScheduleRow } from "../db/portfolio/schedules.ts";
import { findCollectionSchedule } from "../db/prediction/collections.ts";
import { MINUTE_MS, MONTHS } from "../domain/core/dates.ts";
import { parseCron, type ScheduleSpecification } from "../domain/portfolio/schedule.ts";
import {
  COLLECTION_SCHEDULE,
  QUEUES,
  SCHEDULED_COLLECTION_WORKFLOW,
  SCHEDULE_PREFIX,
  SCHEDULED_RUN_WORKFLOW,
  buildScheduledRunOptions,
  END_OF_DAY_SCHEDULE,
  END_OF_DAY_WORKFLOW,
} from "../workflows/contracts.ts";
import { callTemporalWithDeadline, type WorkflowDependencies } from "./workflows.ts";

type ScheduleDependencies = WorkflowDependencies & { db: Db; now: () => Date };

const CONCURRENCY = 4;
/** An occurrence this far past `dueAt` was missed by its Schedule, for example during an outage. */
const OVERDUE_MS = 5 * 60_000;
/** Temporal's default `catchupWindow` would start up to a year of missed occurrences. */
const POLICIES = { overlap: "SKIP", catchupWindow: OVERDUE_MS } as const;

const WEEKDAY_NAMES = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY".split(" ");

function toScheduleSpec(timetable: ScheduleSpecification): ScheduleSpec {
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = parseCron(timetable, new Date()).fields;
  const times = {
    second: second.values,
    minute: minute.values,
    hour: hour.values,
    month: month.values.map((value) => MONTHS[value - 1]?.toUpperCase()),
  };
  const days = [
    { dayOfMonth: dayOfMonth.values },
    { dayOfWeek: [...new Set(dayOfWeek.values.map((value) => WEEKDAY_NAMES[Number(value)]))] },
  ];
  // If both day fields are restricted, cron matches either, but one Temporal calendar requires both.
  const hasBothDayFields = !dayOfMonth.isWildcard && !dayOfWeek.isWildcard;
  const calendars = hasBothDayFields
    ? days.map((day) => ({ ...times, ...day }))
    : [{ ...times, ...days[0], ...days[1] }];
  return { calendars: calendars as CalendarSpec[], timezone: timetable.timezone };
}

/** Creates the Schedule. Returns true if it already existed. */
function createSchedule(temporal: Client, options: ScheduleOptions): Promise<boolean> {
  return temporal.schedule.create(options).then(
    () => false,
    (error: unknown) => error instanceof ScheduleAlreadyRunning || Promise.reject(error),
  );
}

async function deleteSchedule(temporal: Client, scheduleId: string): Promise<void> {
  await temporal.schedule
    .getHandle(scheduleId)
    .delete()
    .catch((error: unknown) => error instanceof ScheduleNotFoundError || Promise.reject(error));
}

function buildScheduleOptions(row: ScheduleRow): ScheduleOptions {
  const { workflowIdConflictPolicy: _policy, ...start } = buildScheduledRunOptions(row.portfolioId);
  return {
    scheduleId: SCHEDULE_PREFIX + row.portfolioId,
    spec: toScheduleSpec(row.timetable),
    action: { type: "startWorkflow", workflowType: SCHEDULED_RUN_WORKFLOW, ...start },
    policies: POLICIES,
    state: { paused: row.pausedBecause !== null, note: row.pausedBecause ?? "" },
  };
}

async function pushSchedule({ db, temporal }: ScheduleDependencies, row: ScheduleRow): Promise<void> {
  const options = buildScheduleOptions(row);
  const { scheduleId, spec, action, policies, state = {} } = options;
  if (await createSchedule(temporal, options))
    await temporal.schedule.getHandle(scheduleId).update(() => ({ spec, action, policies, state }));
  await markSynced(db, row);
}

/** The database row is the source of truth. If Temporal is unavailable, the reconciler updates the Schedule later. */
export function trySyncSchedule(dependencies: ScheduleDependencies, portfolioId: string): Promise<void> {
  return callTemporalWithDeadline(dependencies, () => syncSchedule(dependencies, portfolioId)).catch(
    dependencies.reportError,
  );
}

async function syncSchedule(dependencies: ScheduleDependencies, portfolioId: string): Promise<void> {
  const row = await findSchedule(dependencies.db, portfolioId);
  if (row) return pushSchedule(dependencies, row);
  await deleteSchedule(dependencies.temporal, SCHEDULE_PREFIX + portfolioId);
}

export async function syncCollectionSchedule({ db, temporal }: ScheduleDependencies): Promise<void> {
  const row = await findCollectionSchedule(db);
  if (!row) return deleteSchedule(temporal, COLLECTION_SCHEDULE);
  const intervalMs = row.everyMinutes * MINUTE_MS;
  const handle = temporal.schedule.getHandle(COLLECTION_SCHEDULE);
  const action = {
    type: "startWorkflow",
    workflowType: SCHEDULED_COLLECTION_WORKFLOW,
    workflowId: COLLECTION_SCHEDULE,
    taskQueue: QUEUES.batch,
  } as const;
  const expected = { spec: { intervals: [{ every: intervalMs }] }, action, policies: POLICIES, state: {} };
  const existed = await createSchedule(temporal, { scheduleId: COLLECTION_SCHEDULE, ...expected });
  if (existed && (await handle.describe()).spec.intervals?.[0]?.every !== intervalMs)
    await handle.update(() => expected);
}

/** Copies a pause made in Temporal to `row`. Returns whether it did. */
async function importTemporalPause(dependencies: ScheduleDependencies, row: ScheduleRow): Promise<boolean> {
  // The Schedule list is eventually consistent, so confirm the state with `describe`.
  const { state } = await dependencies.temporal.schedule.getHandle(SCHEDULE_PREFIX + row.portfolioId).describe();
  const shouldImport = state.paused && (await findSchedule(dependencies.db, row.portfolioId))?.version === row.version;
  if (shouldImport) await setPaused(dependencies.db, row.portfolioId, "It was paused in Temporal.", dependencies.now());
  return shouldImport;
}

export async function reconcileSchedules(dependencies: ScheduleDependencies): Promise<void> {
  const { db, temporal, now } = dependencies;
  const pausedByScheduleId = new Map(
    await Array.fromAsync(temporal.schedule.list(), ({ scheduleId, state }) => [scheduleId, state.paused] as const),
  );
  const rows = await listSchedules(db);
  if (!pausedByScheduleId.has(END_OF_DAY_SCHEDULE)) {
    const action = {
      type: "startWorkflow",
      workflowType: END_OF_DAY_WORKFLOW,
      workflowId: END_OF_DAY_SCHEDULE,
      taskQueue: QUEUES.live,
    } as const;
    const spec = { intervals: [{ every: "30m", offset: "1m" }] } as ScheduleSpec;
    await createSchedule(temporal, { scheduleId: END_OF_DAY_SCHEDULE, spec, action, policies: POLICIES });
  }
  const limit = pLimit(CONCURRENCY);
  await limit.map(rows, async (row) => {
    const isPausedInTemporal = pausedByScheduleId.get(SCHEDULE_PREFIX + row.portfolioId);
    const isEnabled = row.pausedBecause === null;
    if (row.version !== row.syncedVersion || (!isEnabled && !isPausedInTemporal)) await pushSchedule(dependencies, row);
    // An unlisted Schedule may exist and be paused. Only create it, because an update would overwrite that pause.
    else if (isPausedInTemporal === undefined) await createSchedule(temporal, buildScheduleOptions(row));
    else if (isEnabled && isPausedInTemporal && (await importTemporalPause(dependencies, row))) return;
    if (isEnabled && now().getTime() - row.dueAt.getTime() > OVERDUE_MS)
      await temporal.workflow.start(SCHEDULED_RUN_WORKFLOW, buildScheduledRunOptions(row.portfolioId));
  });
  const expected = new Set(rows.map(({ portfolioId }) => SCHEDULE_PREFIX + portfolioId));
  const orphans = [...pausedByScheduleId.keys()].filter((id) => id.startsWith(SCHEDULE_PREFIX) && !expected.has(id));
  await limit.map(orphans, (id) => syncSchedule(dependencies, id.slice(SCHEDULE_PREFIX.length)));
}
