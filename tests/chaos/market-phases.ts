// Moves the simulated clock into each day's session and past its close. A phase ends on conditions, not after a delay.
// Temporal's timers use the real time, so each move also triggers the Schedules and signals the open reviews.
import { setTimeout as sleep } from "node:timers/promises";
import { SCHEDULE_PREFIX, END_OF_DAY_SCHEDULE } from "../../workflows/contracts.ts";
import type { SharedClock } from "../support/shared-clock.ts";
import type { Clients } from "./clients.ts";
import { getMarketDay, getMarketTime } from "./scenario.ts";
import { SCHEDULED_IDS, type Workload } from "./workload.ts";

const TRIGGER_INTERVAL_MS = 2_000;

/** In New York time. Each is after an hour in `SCHEDULE_HOURS`, and `closed` is after the day's bar is final. */
export const PHASE_TIMES = { session: "10:15", closed: "17:15" };

export function createMarketPhases(clients: Clients, clock: SharedClock, workload: Workload) {
  const { queryRows, waitUntil, triggerSchedule, recheckReview } = clients;
  const hasRows = async (query: string, ...values: unknown[]): Promise<boolean> =>
    (await queryRows(query, ...values)).length > 0;

  /** Temporal skips a trigger while the previous workflow is running, so it is repeated while `query` has rows. */
  async function triggerUntilEmpty(scheduleId: string, query: string, ...values: unknown[]): Promise<void> {
    await waitUntil(`the Schedule ${scheduleId} to complete its work`, async () => {
      if (!(await hasRows(query, ...values))) return true;
      await triggerSchedule(scheduleId);
      await sleep(TRIGGER_INTERVAL_MS);
      return false;
    });
  }

  async function claimOccurrences(phaseStart: Date): Promise<void> {
    const query = "select 1 from schedules where portfolio_id = $1 and due_at <= $2";
    await Promise.all(SCHEDULED_IDS.map((id) => triggerUntilEmpty(SCHEDULE_PREFIX + id, query, id, phaseStart)));
  }

  async function recheckOpenReviews(): Promise<void> {
    const reviews = await queryRows(`select id from proposals where status = 'pending'
      union select proposal_id from orders where status in ('queued', 'waiting')`);
    await Promise.all(reviews.map(({ id }) => recheckReview(id)));
  }

  /** The product assumes that no activity lasts from one session to the next close, so the clock must wait for these. */
  async function waitForEarlierOrders(phaseStart: Date): Promise<void> {
    await workload.waitForReceipts();
    const query = "select 1 from orders where status in ('queued', 'waiting') and approved_at < $1";
    await waitUntil("the orders that waited for the open", async () => !(await hasRows(query, phaseStart)));
  }

  function processAccounts(dayIndex: number): Promise<void> {
    const query = "select 1 from portfolios where kept_through < $1";
    return triggerUntilEmpty(END_OF_DAY_SCHEDULE, query, getMarketDay(dayIndex).date);
  }

  function waitForOrder(status: string, phaseStart: Date): Promise<boolean> {
    return waitUntil(`a ${status} order approved after ${phaseStart.toISOString()}`, () =>
      hasRows("select 1 from orders where status = $1 and approved_at >= $2", status, phaseStart),
    );
  }

  return {
    recheckOpenReviews,
    processAccounts,
    /** Returns the new simulated time. */
    startPhase(dayIndex: number, phase: keyof typeof PHASE_TIMES): Date {
      const phaseStart = getMarketTime(dayIndex, PHASE_TIMES[phase]);
      clock.setTime(phaseStart);
      workload.allowRuns();
      return phaseStart;
    },
    async completeSessionPhase(dayIndex: number): Promise<void> {
      const phaseStart = getMarketTime(dayIndex, PHASE_TIMES.session);
      await Promise.all([
        recheckOpenReviews(),
        claimOccurrences(phaseStart),
        waitForEarlierOrders(phaseStart),
        waitForOrder("filled", phaseStart),
      ]);
    },
    async completeClosedPhase(dayIndex: number): Promise<void> {
      const phaseStart = getMarketTime(dayIndex, PHASE_TIMES.closed);
      await Promise.all([
        recheckOpenReviews(),
        claimOccurrences(phaseStart),
        processAccounts(dayIndex),
        waitForOrder("waiting", phaseStart),
      ]);
    },
  };
}
