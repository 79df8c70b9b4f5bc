// Tests of the NYSE calendar, fill sessions and proposal expiry.
import { expect, test } from "@jest/globals";
import { addDays } from "../../domain/core/dates.ts";
import {
  getUpcomingSession,
  isTradingDay,
  getLatestSession,
  toNewYorkDate,
  getSession,
} from "../../domain/market/calendar.ts";
import { LIVE_FILL_POLICY } from "../../domain/market/market.ts";
import { findFillSession } from "../../domain/portfolio/orders.ts";
import { computeExpiry } from "../../domain/portfolio/proposal.ts";
import { readDataText } from "../support/data.ts";
import { describeWithData } from "../support/fixtures.ts";

const findSessionDate = (approved, now = approved) =>
  findFillSession(new Date(approved), { now: new Date(now), fillPolicy: LIVE_FILL_POLICY })?.date;

test.each([
  ["Good Friday", "2025-04-18T11:00:00-04:00", "2025-04-21"],
  ["the afternoon of an early close", "2024-11-29T14:00:00-05:00", "2024-12-02"],
  ["the moment of the close", "2025-03-14T16:00:00-04:00", "2025-03-17"],
  ["the minute before the open", "2025-03-14T09:29:00-04:00", "2025-03-14"],
  ["a Christmas observed on Friday", "2027-12-24T11:00:00-05:00", "2027-12-27"],
  ["the morning of an early close", "2024-11-29T12:59:00-05:00", undefined],
  ["a Friday before a Saturday New Year", "2027-12-31T11:00:00-05:00", undefined],
])("an approval on %s waits for the next open only if the market is closed", (_, at, expectedDate) => {
  expect(findSessionDate(at)).toBe(expectedDate);
});

test("an approval that no worker processed before the close fills at the next open", () => {
  expect(findSessionDate("2025-03-13T15:59:00-04:00", "2025-03-13T17:00:00-04:00")).toBe("2025-03-14");
});

test("at 03:18 in Singapore it is still the day before in New York, and the market is open", () => {
  const at = "2023-05-06T03:18:00+08:00";
  expect(toNewYorkDate(new Date(at))).toBe("2023-05-05");
  expect(findSessionDate(at)).toBeUndefined();
});

test("the opening time follows New York's daylight saving time", () => {
  expect(getSession("2025-03-07").opensAt.toISOString()).toBe("2025-03-07T14:30:00.000Z");
  expect(getSession("2025-03-10").opensAt.toISOString()).toBe("2025-03-10T13:30:00.000Z");
});

test("on a weekend, the latest session is Friday's and the upcoming one is Monday's", () => {
  const sunday = new Date("2025-03-16T12:00:00Z");
  expect(getLatestSession(sunday).date).toBe("2025-03-14");
  expect(getUpcomingSession(sunday).date).toBe("2025-03-17");
});

test("a proposal expires at the close of the next trading day", () => {
  expect(computeExpiry(new Date("2024-11-27T15:00:00Z"), undefined).toISOString()).toBe("2024-11-29T18:00:00.000Z");
  expect(computeExpiry(new Date("2024-11-27T15:00:00Z"), 2).toISOString()).toBe("2024-11-27T17:00:00.000Z");
});

describeWithData("against SPY", () => {
  test("the calendar has exactly SPY's trading days since 2000", () => {
    const tradedDates = readDataText("prices/SPY.csv").match(/^\d{4}-\d\d-\d\d/gm);
    const days = [];
    for (let date = tradedDates[0]; date <= tradedDates.at(-1); date = addDays(date, 1))
      if (isTradingDay(date)) days.push(date);
    expect(days).toEqual([...tradedDates]);
  });
});
