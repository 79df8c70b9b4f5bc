// Opens the homes that the released commits made (see record.ts) with the current code.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { startFakeModels } from "../support/fake-models.ts";
import { waitUntil } from "../support/rest.ts";
import { createSettableClock } from "../support/service.ts";
import { restoreHome } from "./restore.ts";
import { answerRequest, getHomePaths, identifyWork, type HomeRecord } from "./scenario.ts";

const DAY_MS = 86_400_000;
const TIMEOUT_MS = 80_000;
const CELL_COUNT = 6;
/** Links contain the address of the server that answered. */
const ADDRESS_FIELDS = new Set(["temporalUrl"]);

function loadRecord(commit: string): HomeRecord {
  return JSON.parse(readFileSync(getHomePaths(commit).record, "utf8"), (key, value) =>
    ADDRESS_FIELDS.has(key) ? undefined : value,
  );
}

describe.each(["903e584", "9d87928"])("a home of %s", (commit) => {
  const { recordedAt, ids, responses, inFlight } = loadRecord(commit);
  const clock = createSettableClock(recordedAt);
  const resources = new AsyncDisposableStack();
  const initialResponses = {};
  let models;
  let service;
  let temporal;

  beforeAll(async () => {
    models = await startFakeModels();
    resources.defer(() => models.close());
    models.script = answerRequest;
    clock.set(recordedAt);
    ({ service, temporal } = await restoreHome(commit, resources, { env: models.env, now: clock.now }));
    // These are read before any test can change them.
    for (const path of Object.keys(responses)) initialResponses[path] = await service.get(path);
  });
  afterAll(() => resources.disposeAsync());
  beforeEach(() => clock.set(recordedAt));

  const countRequests = (name) => models.requests.filter((request) => identifyWork(request) === name).length;
  const waitForEnd = (path) =>
    waitUntil(async () => {
      const work = await service.get(`${path}?waitMs=5000`);
      return work.status !== "running" && work;
    }, TIMEOUT_MS);

  /** Temporal's timers follow the real clock, so the Schedule is triggered with the service's clock at `dueAt`. */
  async function fireSchedule(portfolioId, dueAt) {
    clock.set(dueAt);
    await temporal.schedule.getHandle(`portfolio/${portfolioId}`).trigger("ALLOW_ALL");
    return waitUntil(async () => {
      const slots = await service.get(`/portfolios/${portfolioId}/slots`);
      return slots.find(({ at, outcome }) => at === dueAt && outcome !== "running");
    }, TIMEOUT_MS);
  }

  test.each(Object.keys(responses))("GET %s returns what the release returned", (path) => {
    expect(initialResponses[path]).toMatchObject(responses[path]);
  });

  test("the run in flight finishes, and requests only the answer that is not stored", async () => {
    const storedCalls = inFlight.debateRun.filter(({ status }) => status === "answered");
    expect(storedCalls).toHaveLength(6);
    expect(await service.finish(ids.debateRun)).toMatchObject({ status: "proposed", proposal: { status: "pending" } });
    expect(countRequests("debateRun")).toBe(1);
    expect(await service.get(`/runs/${ids.debateRun}/calls`)).toMatchObject([
      ...storedCalls,
      { status: "lost" },
      { status: "answered" },
    ]);
  });

  test("the pending proposal can be approved", async () => {
    const { orders } = await service.post(`/proposals/${ids.proposal}/approve`);
    const [{ price }] = responses[`/proposals/${ids.proposal}`].lines;
    expect(orders).toMatchObject([{ status: "filled", ticker: "ACME", quantity: "10", price }]);
    expect(await service.get("/portfolios/pending")).toMatchObject({ holdings: [{ ticker: "ACME", quantity: "10" }] });
    expect(countRequests("pendingRun")).toBe(0);
  });

  test.each(["freeBacktest", "paidBacktest"])("the manifest of %s replays at no cost", async (name) => {
    const { manifest, calls } = responses[`/backtests/${ids[name]}`];
    expect(await service.backtest(manifest, "/backtests/replay")).toMatchObject({
      status: "done",
      reproduced: true,
      costUsd: "0",
      calls,
    });
    expect(countRequests("paidBacktest")).toBe(0);
  });

  test("the backtest in flight finishes, and requests only the answers that are not stored", async () => {
    const { id, config, maxCostUsd, startedAt } = inFlight.runningBacktest;
    expect(await waitForEnd(`/backtests/${id}`)).toMatchObject({
      status: "done",
      config,
      maxCostUsd,
      startedAt,
      summary: { cells: { graded: CELL_COUNT, failed: 0 } },
    });
    expect(countRequests("runningBacktest")).toBe(CELL_COUNT - 2);
  });

  test("the capped backtest resumes, and requests only the answers that are not stored", async () => {
    const { id, progress } = responses[`/backtests/${ids.cappedBacktest}`];
    expect(countRequests("cappedBacktest")).toBe(0);
    expect(await service.backtest({ maxCostUsd: 1 }, `/backtests/${id}/resume`)).toMatchObject({
      status: "done",
      costUsd: "0.024",
      maxCostUsd: "1",
      summary: { cells: { graded: CELL_COUNT, failed: 0 } },
    });
    expect(countRequests("cappedBacktest")).toBe(CELL_COUNT - progress.done);
  });

  test("the free and the paid schedule keep firing", async () => {
    const portfolioIds = ["free-schedule", "paid-schedule"];
    const dueTimes = responses["/portfolios/paid-schedule"].schedule.nextRuns.slice(0, 2);
    expect(dueTimes).toHaveLength(2);
    for (const portfolioId of portfolioIds) {
      const { state, info } = await temporal.schedule.getHandle(`portfolio/${portfolioId}`).describe();
      expect(state.paused).toBe(false);
      // Temporal's own timer is set to the same time of day.
      expect(info.nextActionTimes[0].getTime() % DAY_MS).toBe(Date.parse(dueTimes[0]) % DAY_MS);
    }
    for (const dueAt of dueTimes) {
      expect(await fireSchedule("free-schedule", dueAt)).toMatchObject({
        outcome: expect.stringMatching(/^(proposed|no-trades)$/),
      });
      expect(await fireSchedule("paid-schedule", dueAt)).toMatchObject({ outcome: "proposed" });
    }
    expect(countRequests("scheduledRun")).toBe(2);
    expect(countRequests(undefined)).toBe(0);
  });

  // The first release has neither 10-K jobs nor Kalshi.
  if (commit === "903e584") return;

  test("the 10-K job in flight finishes, and requests only the answers that are not stored", async () => {
    expect(await waitForEnd(`/analyses/${ids.analysis}`)).toMatchObject({ status: "done", rating: expect.any(String) });
    expect(countRequests("analysis")).toBe(2);
  });

  test("the Kalshi turn in flight finishes, and repeats no answer or tool call", async () => {
    expect(await waitForEnd(`/jobs/${ids.turn}`)).toMatchObject({ status: "done" });
    const events = await waitUntil(async () => {
      const page = await service.get(`/kalshi/conversations/${ids.conversation}/events`);
      return page.events.at(-1).type === "end" && page.events;
    }, TIMEOUT_MS);
    expect(events.slice(0, inFlight.turn.length)).toMatchObject(inFlight.turn);
    expect(events.filter(({ type }) => type === "call")).toHaveLength(2);
    expect(countRequests("turn")).toBe(1);
    expect(await service.get("/kalshi/proposals")).toMatchObject([{ id: ids.kalshiProposal }]);
  });

  test("the pending Kalshi proposal can be approved", async () => {
    const path = `/kalshi/proposals/${ids.kalshiProposal}`;
    await service.post(`/proposals/${ids.kalshiProposal}/approve`);
    const proposal = await waitUntil(async () => {
      const current = await service.get(`${path}?waitMs=5000`);
      return current.status !== "executing" && current;
    }, TIMEOUT_MS);
    expect(proposal.orders).toMatchObject(responses[path].legs.map(() => ({ status: "filled", quantity: "5" })));
  });
});
