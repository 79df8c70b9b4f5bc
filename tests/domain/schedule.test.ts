// Tests of portfolio schedules and their occurrences.
import { expect, test } from "@jest/globals";
import { parsePersona } from "../../domain/portfolio/persona.ts";
import {
  listDueOccurrences,
  listNextRuns,
  countMonthlyRuns,
  getDefaultSchedule,
} from "../../domain/portfolio/schedule.ts";
import { buildPersonaYaml } from "../support/rest.ts";

const listNextTimes = (schedule, after, count) =>
  listNextRuns(schedule, new Date(after), count).map((at) => at.toISOString().slice(0, 16));
const dailySchedule = getDefaultSchedule("daily", false);
const parseSchedule = (fields) => parsePersona("a.yaml", buildPersonaYaml(fields)).persona.timetable;

test("a daily run stays at 09:45 New York time across both daylight saving transitions", () => {
  expect(listNextTimes(dailySchedule, "2025-03-07T00:00Z", 2)).toEqual(["2025-03-07T14:45", "2025-03-10T13:45"]);
  expect(listNextTimes(dailySchedule, "2025-10-31T00:00Z", 2)).toEqual(["2025-10-31T13:45", "2025-11-03T14:45"]);
});

test("weekly and monthly fall on the period's first trading day", () => {
  expect(listNextTimes(getDefaultSchedule("weekly", false), "2025-01-14T00:00Z", 2)).toEqual([
    "2025-01-21T14:45",
    "2025-01-27T14:45",
  ]);
  expect(listNextTimes(getDefaultSchedule("monthly", false), "2025-08-15T00:00Z", 3)).toEqual([
    "2025-09-02T13:45",
    "2025-10-01T13:45",
    "2025-11-03T14:45",
  ]);
});

test("stocks skip a holiday, and crypto runs every day", () => {
  expect(listNextTimes(dailySchedule, "2025-04-18T00:00Z", 1)).toEqual(["2025-04-21T13:45"]);
  expect(listNextTimes(getDefaultSchedule("daily", true), "2025-04-18T00:00Z", 2)).toEqual([
    "2025-04-18T13:45",
    "2025-04-19T13:45",
  ]);
});

test("after an outage, the latest occurrence runs, and earlier ones are missed or skipped", () => {
  const { run, passed } = listDueOccurrences(
    dailySchedule,
    new Date("2025-04-15T13:45Z"),
    new Date("2025-04-21T18:00Z"),
  );
  expect(run).toEqual(new Date("2025-04-21T13:45Z"));
  expect(passed.map(({ outcome }) => outcome)).toEqual(["skipped", "missed", "missed", "missed"]);
});

test("an occurrence is due at its exact time, and a year of missed minutes is truncated to 401 entries", () => {
  const at = new Date("2025-04-15T13:45Z");
  expect(listDueOccurrences(dailySchedule, at, at)).toEqual({ run: at, passed: [] });
  const { passed } = listDueOccurrences(
    { cron: "* * * * *", timezone: "UTC", skipsHolidays: false },
    at,
    new Date("2026-04-15"),
  );
  expect(passed).toHaveLength(401);
  expect(passed.at(-1).at).toEqual(at);
});

test("the monthly run estimate counts actual occurrences", () => {
  const now = new Date("2025-01-01");
  expect(countMonthlyRuns(dailySchedule, now)).toBeCloseTo(21, 0);
  expect(countMonthlyRuns(getDefaultSchedule("monthly", false), now)).toBe(1);
  expect(countMonthlyRuns(parseSchedule({ asset_class: "crypto", schedule: { cron: "0 * * * *" } }), now)).toBeCloseTo(
    730,
    -1,
  );
});

test("a cron schedule uses its time zone, and an invalid cron or time zone is rejected", () => {
  expect(
    listNextTimes(parseSchedule({ schedule: { cron: "30  8 * * MON", timezone: "europe/london" } }), "2025-06-01", 1),
  ).toEqual(["2025-06-02T07:30"]);
  expect(() => parseSchedule({ schedule: { cron: "61 * * * *" } })).toThrow(/cron/);
  expect(() => parseSchedule({ schedule: { cron: "0 9 31 2 *" } })).toThrow(/cron/);
  expect(() => parseSchedule({ schedule: { cron: "0 9 * * *", timezone: "Mars/Base" } })).toThrow(/time zone/);
});
