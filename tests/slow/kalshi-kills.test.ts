// Kills the worker at each step of a Kalshi order group. The clock is frozen, so restart times affect no deadline.
import { once } from "node:events";
import { expect, test } from "@jest/globals";
import { createCliFixture } from "../support/cli.ts";
import { sumFills, listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { waitForExecution, createRecommendation, signalReview } from "../support/proposing.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";
import { createSharedClock } from "../support/shared-clock.ts";

const MAKER_SECONDS = 14;
/** Longer than the delay after which an unanswered order is sent again, and shorter than `MAKER_SECONDS`. */
const RESEND_SECONDS = 5;
const TEST_TIMEOUT_MS = 900_000;

/** Starts a worker process, and restarts it whenever it exits. */
function superviseWorker(cli) {
  let worker;
  let isStopping = false;
  function startWorker() {
    worker = cli.start(["worker"]).on("exit", () => isStopping || startWorker());
    for (const output of [worker.stdout, worker.stderr]) output.resume();
  }
  async function killWorker() {
    const exited = once(worker, "exit");
    worker.kill("SIGKILL");
    await exited;
  }
  startWorker();
  return { killWorker, stopWorker: () => ((isStopping = true), killWorker()) };
}

/** The worker is killed during the request that `matches`. The exchange executes that request only if `isExecuted`. */
function listKillSteps(legs) {
  const matchOrder = (legIndex) => (call) => call.body?.ticker === legs[legIndex].market;
  return [
    { name: "before the maker order arrives", matches: matchOrder(2), advanceSeconds: RESEND_SECONDS },
    { name: "after the maker order rests", matches: matchOrder(2), isExecuted: true, advanceSeconds: MAKER_SECONDS },
    { name: "after the cancellation", matches: ({ method }) => method === "DELETE", isExecuted: true },
    { name: "while the late fill is read", matches: ({ path }) => path === "/portfolio/fills", isExecuted: true },
    { name: "before the first hedge arrives", matches: matchOrder(1), advanceSeconds: RESEND_SECONDS },
    { name: "after the first hedge fills", matches: matchOrder(1), isExecuted: true },
    { name: "after the last hedge fills", matches: matchOrder(0), isExecuted: true },
  ];
}

test(
  "with SIGKILL at each step of a group, no order is duplicated and no leg exceeds its hedge",
  async () => {
    const clock = createSharedClock(new Date("2026-03-03T15:00:00Z"), { isFrozen: true });
    const kalshi = await startFakeKalshi();
    const api = await startTestService(
      { ...kalshi.tradingEnv, KALSHI_MAKER_SECONDS: String(MAKER_SECONDS) },
      { worker: false, now: clock.getTime },
    );
    const cli = createCliFixture({ ...api.env, ...clock.env });
    const { killWorker, stopWorker } = superviseWorker(cli);
    const legs = listMispriced(kalshi);
    const remainingSteps = listKillSteps(legs);
    kalshi.throttleEvery = 11;
    kalshi.intercept = async (call) => {
      if (call.method === "DELETE" && kalshi.orders[0].status === "resting") kalshi.fill(kalshi.orders[0], 2.5);
      if (!remainingSteps[0]?.matches(call)) return call.handle();
      const { isExecuted = false, advanceSeconds = 0 } = remainingSteps.shift();
      if (isExecuted) call.handle();
      if (isExecuted && call.body?.post_only) kalshi.fill(kalshi.orders[0], 5);
      await killWorker();
      clock.setTime(new Date(clock.getTime().getTime() + advanceSeconds * 1_000));
      return undefined;
    };

    try {
      const id = await createRecommendation(api, legs);
      await signalReview(api, id, "approve");
      await waitUntil(() => kalshi.calls.some(({ method }) => method === "POST"), TEST_TIMEOUT_MS);
      expect((await waitForExecution(api, id)).status).toBe("partial");
      expect(remainingSteps.map(({ name }) => name)).toEqual([]);
      const orders = kalshi.orders.map((order) => ({
        outcome: order.body.ticker.at(-1),
        count: order.body.count,
        filledCount: sumFills(order),
      }));
      expect(orders).toEqual([
        { outcome: "C", count: "20.00", filledCount: 7.5 },
        { outcome: "B", count: "7.50", filledCount: 7.5 },
        { outcome: "A", count: "7.50", filledCount: 7.5 },
      ]);
      const orderBodies = kalshi.calls
        .filter(({ method }) => method === "POST")
        .map(({ body }) => JSON.stringify(body));
      expect(orderBodies).toHaveLength(5);
      expect(new Set(orderBodies).size).toBe(3);
      expect((await api.get("/kalshi/portfolio")).unreconciled).toEqual([]);
    } finally {
      await Promise.all([stopWorker(), api.stop(), kalshi.close()]);
      await cli.leave();
      clock.removeFile();
    }
  },
  TEST_TIMEOUT_MS,
);
