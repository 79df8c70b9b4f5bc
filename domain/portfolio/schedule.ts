// Computes the occurrences of a portfolio's schedule.
import { CronExpressionParser, type CronExpression } from "cron-parser";
import { z } from "zod";
import { addDays, DAY_MS, getWeekday, type IsoDate } from "../core/dates.ts";
import { isTradingDay, NEW_YORK, toNewYorkDate, getNextTradingDay } from "../market/calendar.ts";
import { isWeekday } from "../market/exchange-calendars.ts";
import { RUN_STATUSES } from "./run.ts";

export const MAX_UNREVIEWED = 5;
/** After a long outage, earlier occurrences are summarized in one row. */
const MAX_LISTED_MISSED_OCCURRENCES = 400;

export interface ScheduleSpecification {
  cron: string;
  timezone: string;
  /** Of the days that the cron matches, only the period's first trading day is an occurrence. */
  firstOf?: "week" | "month";
  skipsHolidays: boolean;
}

export type Frequency = "daily" | "weekly" | "monthly";

export function getDefaultSchedule(frequency: Frequency, crypto: boolean): ScheduleSpecification {
  const dayFields = crypto
    ? { daily: "* * *", weekly: "* * 1", monthly: "1 * *" }
    : { daily: "* * 1-5", weekly: "* * 1-5", monthly: "1-7 * *" };
  const firstOf = crypto ? undefined : ({ daily: undefined, weekly: "week", monthly: "month" } as const)[frequency];
  return { cron: `45 9 ${dayFields[frequency]}`, timezone: NEW_YORK, firstOf, skipsHolidays: !crypto };
}

export function parseCron(
  { cron, timezone }: Pick<ScheduleSpecification, "cron" | "timezone">,
  from: Date,
): CronExpression {
  return CronExpressionParser.parse(cron, { tz: timezone, currentDate: from });
}

export function validateCron(cron: string): string | undefined {
  const example = 'Write five fields, as in "45 9 * * 1-5"';
  if (!/^@\w+$|^\S+( \S+){4,5}$/.test(cron) || /#|\b\d*[LH]\b/i.test(cron))
    return `is not a cron expression. ${example}`;
  try {
    parseCron({ cron, timezone: "UTC" }, new Date(0)).next();
    return undefined;
  } catch (error) {
    return `is not a cron expression (${(error as Error).message}). ${example}`;
  }
}

export interface ScheduleOccurrence {
  at: Date;
  holiday: boolean;
}

function findOccurrence({ firstOf, skipsHolidays }: ScheduleSpecification, at: Date): ScheduleOccurrence | undefined {
  const date: IsoDate = toNewYorkDate(at);
  if (!firstOf) return { at, holiday: skipsHolidays && isWeekday(date) && !isTradingDay(date) };
  const dayBeforePeriod = addDays(date, firstOf === "week" ? -getWeekday(date) : -Number(date.slice(8)));
  return getNextTradingDay(dayBeforePeriod) === date ? { at, holiday: false } : undefined;
}

export function* iterateOccurrences(
  specification: ScheduleSpecification,
  after: Date,
): Generator<ScheduleOccurrence, never> {
  for (const cronTimes = parseCron(specification, after); ;) {
    const occurrence = findOccurrence(specification, cronTimes.next().toDate());
    if (occurrence) yield occurrence;
  }
}

export function listNextRuns(specification: ScheduleSpecification, after: Date, count: number): Date[] {
  // A cron such as "0 9 25 12 *" has almost no occurrence that is not a holiday.
  const occurrences = iterateOccurrences(specification, after).take(count * 2_000);
  return occurrences
    .filter(({ holiday }) => !holiday)
    .take(count)
    .map(({ at }) => at)
    .toArray();
}

export function countMonthlyRuns(specification: ScheduleSpecification | null, now: Date): number {
  if (!specification) return 0;
  const occurrences = [];
  for (const occurrence of iterateOccurrences(specification, now).take(260)) {
    if (occurrence.at.getTime() > now.getTime() + 365 * DAY_MS) break;
    occurrences.push(occurrence);
  }
  const spanMs =
    occurrences.length < 260 ? 365 * DAY_MS : (occurrences.at(-1) as ScheduleOccurrence).at.getTime() - now.getTime();
  return Math.round((occurrences.filter(({ holiday }) => !holiday).length * 10 * (365 / 12) * DAY_MS) / spanMs) / 10;
}

export interface MissedOccurrence {
  at: Date;
  outcome: "missed" | "skipped";
  reason: string;
}

/** The occurrences from `firstDue` to now. Only the latest is run, so an outage causes at most one catch-up run. */
export function listDueOccurrences(
  specification: ScheduleSpecification,
  firstDue: Date,
  now: Date,
): { run: Date | undefined; passed: MissedOccurrence[] } {
  const cronTimes = parseCron(specification, new Date(now.getTime() + 1));
  const missedOccurrences: MissedOccurrence[] = [];
  let runAt: Date | undefined;
  for (let at = cronTimes.prev().toDate(); at >= firstDue; at = cronTimes.prev().toDate()) {
    const occurrence = findOccurrence(specification, at);
    if (missedOccurrences.length === MAX_LISTED_MISSED_OCCURRENCES) {
      const reason = `The service was off, for this slot and all up to ${at.toISOString()}.`;
      return { run: runAt, passed: [...missedOccurrences, { at: firstDue, outcome: "missed", reason }] };
    }
    if (occurrence?.holiday)
      missedOccurrences.push({ at, outcome: "skipped", reason: "The market is closed for a holiday." });
    else if (occurrence && runAt)
      missedOccurrences.push({ at, outcome: "missed", reason: "The service was off or busy." });
    else if (occurrence) runAt = at;
  }
  return { run: runAt, passed: missedOccurrences };
}

const OCCURRENCE_OUTCOMES = [...RUN_STATUSES, "skipped", "missed"] as const;

export const occurrenceSchema = z
  .object({
    at: z.string(),
    outcome: z.enum(OCCURRENCE_OUTCOMES),
    reason: z.string().nullable(),
    runId: z.string().nullable(),
  })
  .meta({ id: "Slot" });
export type OccurrenceView = z.infer<typeof occurrenceSchema>;

export const scheduleSchema = z
  .object({
    portfolioId: z.string(),
    cron: z.string(),
    timezone: z.string(),
    firstOf: z.enum(["week", "month"]).nullable().meta({ description: "Only on that period's first trading day" }),
    paused: z.boolean(),
    pausedBecause: z.string().nullable(),
    nextRuns: z.array(z.string()).meta({ description: "Empty while it is paused" }),
  })
  .meta({ id: "Schedule" });
export type ScheduleView = z.infer<typeof scheduleSchema>;
