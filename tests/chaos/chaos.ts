// Runs the workload through simulated trading days while processes are killed, and then audits the result.
import { setTimeout as sleep } from "node:timers/promises";
import { startFakeModels, type FakeModels } from "../support/fake-models.ts";
import { createSharedClock, type SharedClock } from "../support/shared-clock.ts";
import { auditDatabase, countEvents, OPEN_WORK_QUERY } from "./audit.ts";
import { installClaimTrigger, killDuringClaim } from "./claim-kill.ts";
import { createClients, type Clients } from "./clients.ts";
import { startCluster, type Cluster } from "./cluster.ts";
import type { PlannedKill } from "./kill-plan.ts";
import { createMarketPhases } from "./market-phases.ts";
import {
  getMarketDay,
  getMarketTime,
  MARKET_DAYS,
  SCHEDULE_HOURS,
  SPLIT_TICKER,
  startScenarioMarket,
  TRADED_TICKER,
} from "./scenario.ts";
import {
  createModelScript,
  createPortfolios,
  createWorkload,
  PAID_SCHEDULED_ID,
  SCHEDULED_IDS,
  startBacktest,
} from "./workload.ts";

/** The phases of the first two days contain every kind of event, so the plan cannot end before the last one starts. */
const MIN_PHASE_COUNT = 4;
/** In New York time: during the session, and before the first hour in `SCHEDULE_HOURS`. */
const SETUP_TIME = "09:31";

interface ChaosEnvironment {
  cluster: Cluster;
  clients: Clients;
  clock: SharedClock;
  models: FakeModels;
}

export interface ChaosResult {
  killCount: number;
  dayCount: number;
  approvalCount: number;
  modelRequestCount: number;
  /** A count of zero is a violation. */
  eventCounts: Record<string, number>;
  violations: string[];
}

type Logger = (line: string) => void;

async function executePlan(environment: ChaosEnvironment, plan: PlannedKill[], log: Logger): Promise<ChaosResult> {
  const { cluster, clients, clock, models } = environment;
  const { waitUntil, sendRequest, queryRows } = clients;
  const workload = createWorkload(clients, Math.ceil(plan.length / 10));
  const phases = createMarketPhases(clients, clock, workload);
  await createPortfolios(cluster.rest);
  await installClaimTrigger(clients, PAID_SCHEDULED_ID);
  const backtestId = await startBacktest(cluster.rest, plan.length);
  let dayIndex = 0;
  let phaseCount = 0;
  let killCount = 0;
  let claimKillCount = 0;

  async function killProcesses(): Promise<void> {
    for (const { victim, delayMs } of plan) {
      const phaseIndex = Math.floor((killCount * MIN_PHASE_COUNT) / plan.length);
      await waitUntil(`the phase at index ${phaseIndex}`, () => Promise.resolve(phaseCount > phaseIndex));
      await sleep(delayMs);
      await cluster.kill(victim);
      const simulatedTime = clock.getTime().toISOString();
      log(
        `${++killCount}/${plan.length}: killed ${victim} at ${simulatedTime}; ${workload.approvals.length} approvals`,
      );
    }
  }

  async function simulateDays(): Promise<void> {
    for (; killCount < plan.length; dayIndex++) {
      const startSession = (): Date => phases.startPhase(dayIndex, "session");
      if (dayIndex % 2 === 1) startSession();
      else if (await killDuringClaim(cluster, clients, PAID_SCHEDULED_ID, startSession)) claimKillCount++;
      phaseCount++;
      await phases.completeSessionPhase(dayIndex);
      phases.startPhase(dayIndex, "closed");
      phaseCount++;
      await phases.completeClosedPhase(dayIndex);
    }
    workload.stopUsers();
  }

  /** Opens one more session, in which the remaining orders fill and nothing new starts. */
  async function drainWork(): Promise<void> {
    await cluster.allUp();
    for (const id of SCHEDULED_IDS) await sendRequest("POST", `/portfolios/${id}/schedule/pause`);
    await workload.waitForReceipts();
    phases.startPhase(dayIndex, "session");
    await phases.recheckOpenReviews();
    const { date } = getMarketDay(dayIndex);
    await waitUntil("all open work to end", async () => (await queryRows(OPEN_WORK_QUERY, date)).length === 0);
    await phases.processAccounts(dayIndex - 1);
    const { status, reason } = await waitUntil("the end of the backtest", async () => {
      const { body } = await sendRequest("GET", `/backtests/${backtestId}?waitMs=25000`);
      return body.status !== "running" && body;
    });
    if (status !== "done") throw new Error(`The backtest ${backtestId} has status ${status}: ${reason}`);
  }

  // After a failure the audit still runs, because it identifies the rows that are affected.
  const failures = await Promise.all([killProcesses(), simulateDays(), workload.runUsers()])
    .then(drainWork)
    .then(
      () => [],
      (error: unknown) => (workload.stopUsers(), [String(error)]),
    );
  const modelRequestCount = models.requests.length;
  const violations = await waitUntil("the audit", () =>
    auditDatabase(clients.pool, {
      approvals: workload.approvals,
      modelRequestCount,
      market: {
        closedDays: MARKET_DAYS.slice(0, dayIndex),
        currentDay: getMarketDay(dayIndex),
        tradedTicker: TRADED_TICKER,
        splitTicker: SPLIT_TICKER,
      },
      scheduleHours: SCHEDULE_HOURS,
    }),
  );
  const eventCounts = { ...(await countEvents(clients.pool)), claimKills: claimKillCount };
  const absentEvents = Object.entries(eventCounts).flatMap(([name, count]) => (count > 0 ? [] : `${name} is 0`));
  return {
    killCount,
    dayCount: dayIndex,
    approvalCount: workload.approvals.length,
    modelRequestCount,
    eventCounts,
    violations: [...failures, ...violations, ...absentEvents],
  };
}

/** The kills of `killDuringClaim` are additional to `plan`. */
export async function runChaos(plan: PlannedKill[], log: Logger = () => undefined): Promise<ChaosResult> {
  if (plan.length < MIN_PHASE_COUNT)
    throw new RangeError(`The plan has ${plan.length} kills, and the minimum is ${MIN_PHASE_COUNT}`);
  const resources = new AsyncDisposableStack();
  try {
    const clock = createSharedClock(getMarketTime(0, SETUP_TIME));
    resources.defer(clock.removeFile);
    const market = resources.adopt(await startScenarioMarket(clock.getTime), (fake) => fake.close());
    const models = resources.adopt(await startFakeModels(), (fake) => fake.close());
    models.script = createModelScript();
    const cluster = await startCluster({
      ...clock.env,
      ...market.env,
      ...models.env,
      KALSHI_TRADING: "invented",
      KALSHI_BASE_URL: market.url,
      KALSHI_DAILY_URL: market.url,
      COUNCIL_MONTHLY_BUDGET_USD: "100000",
      COUNCIL_MODEL_ATTEMPTS: "10",
    });
    resources.defer(() => cluster.stop());
    const controller = new AbortController();
    const clients = createClients(cluster, controller.signal);
    resources.defer(() => (controller.abort(), clients.closeConnections()));
    return await executePlan({ cluster, clients, clock, models }, plan, log);
  } finally {
    await resources.disposeAsync();
  }
}
