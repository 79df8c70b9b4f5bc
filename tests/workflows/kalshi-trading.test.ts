import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { loadSettings } from "../../config/settings.ts";
import { loadKalshiAccess } from "../../config/kalshi.ts";
import { listGroupOrders } from "../../db/prediction/orders.ts";
import { sumFills, listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { waitForExecution, createRecommendation, signalReview } from "../support/proposing.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

/** Longer than the test timeout, so a maker expires only when a test advances the clock. */
const MAKER_TIMEOUT_MS = 600_000;
const KALSHI_MAKER_SECONDS = String(MAKER_TIMEOUT_MS / 1_000);
let kalshi;
let service;
beforeAll(async () => void (kalshi = await startFakeKalshi("rsa")));
afterAll(() => kalshi.close());
afterEach(() => void (kalshi.intercept = (call) => call.handle()));

/** Deletes the orders, and so the positions, of earlier tests from the fake exchange and the database. */
async function resetAccount() {
  kalshi.calls.length = 0;
  kalshi.orders.length = 0;
  await service.dependencies.db.execute("delete from kalshi_orders");
}
const sendApproval = (id, body) => service.send("POST", `/proposals/${id}/approve`, body);
const formatFills = ({ orders }) =>
  orders.map(({ status, quantity, price }) => (status === "filled" ? `${quantity} at ${price}` : status));

test("exchange trading requires KALSHI_TRADING and an API key, and the demo setting rejects the production URL", () => {
  const loadAccess = (env) => loadKalshiAccess(loadSettings({ COUNCIL_HOME: "/nonexistent", ...env }, "/nonexistent"));
  expect(loadSettings({ COUNCIL_HOME: "/nonexistent", KALSHI_API_KEY_ID: "a" }, "/nonexistent").KALSHI_TRADING).toBe(
    "paper",
  );
  expect(() => loadAccess({ KALSHI_TRADING: "real" })).toThrow("needs KALSHI_API_KEY_ID");
  expect(() =>
    loadAccess({ ...kalshi.tradingEnv, KALSHI_BASE_URL: "https://api.elections.kalshi.com/trade-api/v2" }),
  ).toThrow("is the real exchange");
  expect(() => loadAccess({ KALSHI_MAX_POSITON_USD: "5" })).toThrow("Did you mean KALSHI_MAX_POSITION_USD");
  expect(loadAccess({ COUNCIL_MARKET: "files" })).toMatchObject({ baseUrl: undefined, dailyUrl: undefined });
});

describe("paper trading", () => {
  let nowMs = Date.now();
  const clock = { now: () => new Date(nowMs), advance: (ms) => void (nowMs += ms) };
  beforeAll(
    async () =>
      void (service = await startTestService(
        { ...kalshi.tradingEnv, KALSHI_TRADING: "paper", KALSHI_MAKER_SECONDS, KALSHI_MAX_POSITION_USD: "30" },
        { now: clock.now },
      )),
  );
  afterAll(() => service.stop());
  beforeEach(() => {
    clock.advance(1_000);
    return resetAccount();
  });

  /** Waits until the maker of proposal `id` rests, and advances the frozen clock past its placement time. */
  async function waitForRestingMaker(id) {
    await waitUntil(async () =>
      (await listGroupOrders(service.dependencies.db, [id])).some(({ state }) => state === "open"),
    );
    clock.advance(1_000);
  }
  const publishTrade = (ticker, cents, count, fields = {}) =>
    kalshi.trade(ticker, cents, count, { created_time: clock.now().toISOString(), ...fields });

  test("a maker fills only on trades through its price, takers match against the order book, and all positions settle", async () => {
    const legs = listMispriced(kalshi);
    const [firstTicker, secondTicker, thirdTicker] = legs.map(({ market }) => market);
    kalshi.market(secondTicker).yes = [
      [40, 5],
      [38, 100],
    ];
    publishTrade(thirdTicker, 29, 50);
    const id = await createRecommendation(service, legs);
    clock.advance(1);
    const unapprovedId = await createRecommendation(service, [{ ...legs[0], side: "yes" }], 0.3);
    expect((await sendApproval(id)).body.orders.map(({ status }) => status)).toEqual(["waiting", "waiting", "waiting"]);
    await waitForRestingMaker(id);
    publishTrade(thirdTicker, 26, 50);
    publishTrade(thirdTicker, 29, 50, { is_block_trade: true });
    publishTrade(thirdTicker, 27, 10);
    clock.advance(MAKER_TIMEOUT_MS);
    const execution = await waitForExecution(service, id);
    expect(execution.status).toBe("partial");
    expect(formatFills(execution)).toEqual(["10 at 0.50", "10 at 0.61", "10 at 0.74"]);
    expect((await service.get(`/kalshi/proposals/${unapprovedId}`)).status).toBe("pending");
    expect(await service.get("/kalshi/portfolio")).toMatchObject({
      atRiskUsd: "18.50",
      realizedUsd: "-0.35",
      positions: { length: 3 },
    });

    for (const market of [firstTicker, secondTicker, thirdTicker])
      kalshi.market(market).wire = { status: "finalized", result: market === secondTicker ? "yes" : "no" };
    expect(await service.get("/kalshi/portfolio")).toMatchObject({ realizedUsd: "1.15", positions: [] });
    const { byModel, recommendations } = await service.get("/kalshi/scorecard");
    expect(recommendations.filter((item) => [id, unapprovedId].includes(item.id))).toMatchObject([
      { id: unapprovedId, outcome: 0, ifTakenUsd: "-11.15", actualUsd: null },
      { id, outcome: 1, ifTakenUsd: "1.74", actualUsd: "1.15" },
    ]);
    expect(byModel).toMatchObject([{ model: "mock", settled: 2, brier: 0.065, marketBrier: 0.2704 }]);
    expect(kalshi.calls.filter(({ path }) => path.startsWith("/portfolio"))).toEqual([]);
  });

  test("two makers do not both fill from the same trade", async () => {
    const [leg] = listMispriced(kalshi, 10);
    const ids = [await createRecommendation(service, [leg]), await createRecommendation(service, [leg])];
    for (const id of ids) {
      await sendApproval(id);
      await waitForRestingMaker(id);
    }
    publishTrade(leg.market, 55, 14);
    clock.advance(MAKER_TIMEOUT_MS);
    const groups = await Promise.all(ids.map((id) => waitForExecution(service, id)));
    expect(groups.map(({ orders }) => orders[0].quantity)).toEqual(["10", "4"]);
  });

  test("a taker cannot fill from depth that an earlier taker consumed", async () => {
    const legs = listMispriced(kalshi, 10).slice(1);
    kalshi.market(legs[0].market).yes = [
      [40, 10],
      [38, 100],
    ];
    const takerFills = [];
    for (let round = 0; round < 2; round++) {
      const id = await createRecommendation(service, legs);
      await sendApproval(id);
      await waitForRestingMaker(id);
      publishTrade(legs[1].market, 29, 20);
      takerFills.push(formatFills(await waitForExecution(service, id))[0]);
    }
    expect(takerFills).toEqual(["10 at 0.60", "10 at 0.62"]);
  });

  test("an approval with a changed price or an edit is rejected, and the review still accepts a signal", async () => {
    const legs = listMispriced(kalshi);
    const id = await createRecommendation(service, legs);
    kalshi.market(legs[0].market).yes = [[46, 500]];
    expect((await sendApproval(id)).body).toMatchObject({ status: 422, detail: expect.stringContaining("has moved") });
    expect((await sendApproval(id, { lines: [{ line: 1, skip: true }] })).body.detail).toMatch(/approved whole/);
    await signalReview(service, id, "reject");
    await waitUntil(async () => (await service.get(`/kalshi/proposals/${id}`)).status === "rejected");
    expect((await sendApproval(id)).status).toBe(409);
  });

  test("of two concurrent approvals that together exceed a limit, exactly one succeeds", async () => {
    const [leg] = listMispriced(kalshi, 40);
    const ids = [await createRecommendation(service, [leg]), await createRecommendation(service, [leg])];
    const responses = await Promise.all(ids.map((id) => sendApproval(id)));
    expect(responses.map(({ status }) => status).sort()).toEqual([200, 422]);
    const approvedId = ids[responses.findIndex(({ status }) => status === 200)];
    await waitForRestingMaker(approvedId);
    clock.advance(MAKER_TIMEOUT_MS);
    expect((await waitForExecution(service, approvedId)).status).toBe("unfilled");
  });

  test("a proposal expires after an hour", async () => {
    const id = await createRecommendation(service, listMispriced(kalshi));
    clock.advance(60 * 60_000);
    expect((await sendApproval(id)).body).toMatchObject({ status: 409, detail: expect.stringContaining("expired") });
  });
});

describe("exchange trading", () => {
  let clockOffsetMs = 0;
  const clock = { now: () => new Date(Date.now() + clockOffsetMs), advance: (ms) => void (clockOffsetMs += ms) };
  afterEach(() => void (clockOffsetMs = 0));
  beforeAll(async () => {
    kalshi.throttleEvery = 31;
    service = await startTestService({ ...kalshi.tradingEnv, KALSHI_MAKER_SECONDS }, { now: clock.now });
  });
  afterAll(() => {
    kalshi.throttleEvery = 0;
    return service.stop();
  });
  beforeEach(resetAccount);

  test("a group that costs more than its shard's balance is rejected before any order is sent", async () => {
    const id = await createRecommendation(service, listMispriced(kalshi));
    const shards = [
      { exchange_index: 0, balance: "1.00" },
      { exchange_index: 2, balance: "1233.56" },
    ];
    kalshi.intercept = (call) =>
      call.path === "/portfolio/balance" ? { body: { balance: 123_456, balance_breakdown: shards } } : call.handle();
    const orderCount = kalshi.orders.length;
    expect((await sendApproval(id)).body.detail).toContain("on exchange shard 0, which holds $1.00");
    expect(kalshi.orders).toHaveLength(orderCount);
    await service.post(`/proposals/${id}/reject`);
  });

  const listLegOrders = (legs) => kalshi.orders.filter(({ body }) => legs.some(({ market }) => market === body.ticker));
  const listSentOrders = (legs) =>
    listLegOrders(legs).map(
      (order) =>
        `${order.body.ticker.at(-1)} ${order.body.side} ${order.body.count} at ${order.body.price}: ${sumFills(order)}`,
    );

  test("hedges are sized by the maker's fills, including a late fill, when every write response is dropped", async () => {
    const legs = listMispriced(kalshi);
    kalshi.intercept = ({ method, body, handle }) => {
      if (method === "DELETE") kalshi.fill(listLegOrders(legs)[0], 2.5);
      const response = handle();
      if (body?.post_only) kalshi.fill(listLegOrders(legs)[0], 5);
      if (body?.post_only) clock.advance(MAKER_TIMEOUT_MS);
      return method === "GET" ? response : undefined;
    };
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    const execution = await waitForExecution(service, id);
    expect(listSentOrders(legs)).toEqual([
      "C ask 20.00 at 0.2600: 7.5",
      "B ask 7.50 at 0.3700: 7.5",
      "A ask 7.50 at 0.4700: 7.5",
    ]);
    expect(kalshi.calls.filter(({ method }) => method === "POST")).toHaveLength(3);
    expect(execution.status).toBe("partial");
    expect(execution.orders[0].fee).toBe("0.11");
    expect(formatFills(execution)).toEqual(["7.5 at 0.50", "7.5 at 0.60", "7.5 at 0.74"]);
    expect((await service.get("/kalshi/portfolio")).unreconciled).toEqual([]);
  });

  test("a partially filled hedge gives the status half-done, and creates an unwind proposal", async () => {
    const legs = listMispriced(kalshi);
    kalshi.intercept = ({ body, handle }) => {
      const response = handle();
      if (body?.post_only) {
        kalshi.fill(listLegOrders(legs)[0], 20);
        kalshi.market(legs[1].market).yes = [[40, 8]];
      }
      return response;
    };
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    const execution = await waitForExecution(service, id);
    expect(execution.status).toBe("half-done");
    expect(formatFills(execution)).toEqual(["8 at 0.50", "8 at 0.60", "20 at 0.74"]);
    expect((await service.get("/kalshi/portfolio")).unreconciled).toEqual([
      expect.stringContaining(`sell 12 NO ${legs[2].market}`),
    ]);
    const findUnwindId = ({ note }) => /^Its unwind is proposed as (\S+)\.$/.exec(note)[1];
    kalshi.market(legs[2].market).no = [
      [60, 5],
      [40, 100],
    ];
    expect((await sendApproval(findUnwindId(execution))).body.detail).toMatch(/has moved/);
    const partialUnwind = await service.post(`/kalshi/proposals/${id}/unwind`);
    expect(partialUnwind.legs[0].quantity).toBe("5");
    expect(partialUnwind.legs[0].price).toBe("0.60");
    expect(listSentOrders(legs)).toHaveLength(3);
    expect((await sendApproval(findUnwindId(execution))).status).toBe(409);
    await sendApproval(partialUnwind.id);
    const remainingUnwindId = findUnwindId(await waitForExecution(service, partialUnwind.id));
    await sendApproval(remainingUnwindId);
    expect((await waitForExecution(service, remainingUnwindId)).status).toBe("filled");
    expect(
      listLegOrders(legs)
        .slice(3)
        .map(({ body }) => body),
    ).toMatchObject(
      ["5.00", "7.00"].map((count) => ({
        side: "bid",
        count,
        reduce_only: true,
        time_in_force: "immediate_or_cancel",
      })),
    );
    expect((await service.get("/kalshi/portfolio")).unreconciled).toEqual([]);
    expect((await service.send("POST", `/kalshi/proposals/${id}/unwind`)).status).toBe(409);
  });

  test("execution waits for an order that the exchange has accepted but does not list yet", async () => {
    const legs = listMispriced(kalshi).slice(2);
    let isListed = false;
    kalshi.intercept = ({ method, path, handle }) => {
      if (path === "/portfolio/orders" && !isListed)
        return (clock.advance(5_000), { body: { orders: [], cursor: "" } });
      const response = handle();
      if (method !== "POST") return response;
      if (response.status !== 409) return void kalshi.fill(listLegOrders(legs)[0], 20);
      clock.advance(600_000);
      return response;
    };
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    await waitUntil(async () =>
      (await service.get("/alerts")).some(({ title, path }) => title.includes("held up") && path.endsWith(id)),
    );
    expect((await service.get("/kalshi/portfolio")).unreconciled).toContainEqual(
      expect.stringContaining("does not list it yet"),
    );
    isListed = true;
    expect((await waitForExecution(service, id)).status).toBe("filled");
    expect(listLegOrders(legs)).toHaveLength(1);
  });

  test("a hedge is rejected while trading is paused, and its unwind is rejected once another trade hedges the position", async () => {
    const legs = listMispriced(kalshi).slice(1);
    kalshi.intercept = ({ body, handle }) => {
      if (body && !body.post_only) return { status: 409, body: { error: { code: "trading_is_paused" } } };
      const response = handle();
      if (body) kalshi.fill(listLegOrders(legs).at(-1), 20);
      return response;
    };
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    const { status, orders, note } = await waitForExecution(service, id);
    expect(status).toBe("half-done");
    expect(orders[0].note).toEqual(expect.stringContaining("trading_is_paused"));

    const hedgeId = await createRecommendation(service, legs.slice(0, 1));
    await sendApproval(hedgeId);
    expect((await waitForExecution(service, hedgeId)).status).toBe("filled");
    expect((await sendApproval(/k-\w+/.exec(note)[0])).body.detail).toMatch(/only 0 have no hedge/);
    expect((await service.get("/kalshi/portfolio")).unreconciled).toEqual([]);
  });

  test("a position in an unparsable market still counts as at risk, and blocks no other trade", async () => {
    const legs = listMispriced(kalshi).slice(2);
    kalshi.intercept = ({ body, handle }) => {
      const response = handle();
      if (body?.post_only) kalshi.fill(listLegOrders(legs)[0], 20);
      return response;
    };
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    await waitForExecution(service, id);
    const { positions, atRiskUsd } = await service.get("/kalshi/portfolio");
    const malformedMarket = kalshi.market(positions[0].market);
    malformedMarket.wire = { volume_fp: undefined };
    expect(await service.get("/kalshi/portfolio")).toMatchObject({ atRiskUsd });
    await createRecommendation(service, listMispriced(kalshi));
    await expect(
      createRecommendation(service, [{ market: malformedMarket.ticker, action: "buy", side: "no", quantity: 1 }]),
    ).rejects.toThrow("cannot be read");
    malformedMarket.wire = {};
  });

  test("a resting maker is cancelled when the price of its hedge moves adversely", async () => {
    const legs = listMispriced(kalshi);
    kalshi.intercept = ({ body, handle }) => (body && (kalshi.market(legs[0].market).yes = [[30, 500]]), handle());
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    expect((await waitForExecution(service, id)).status).toBe("unfilled");
    expect(listLegOrders(legs)[0].body.expiration_time * 1_000 - Date.now()).toBeGreaterThan(30_000);
  });

  test("contracts reserved by a manual sell order are not available to sell", async () => {
    const [{ market }] = listMispriced(kalshi);
    const buildManualOrder = (id, status, side, fills) => ({
      id,
      status,
      body: { ticker: market, side, price: "0.9000", count: "5" },
      fills,
    });
    kalshi.orders.push(
      buildManualOrder("held", "executed", "bid", [{ cents: 50, count: 5 }]),
      buildManualOrder("offered", "resting", "ask", []),
    );
    await expect(createRecommendation(service, [{ market, action: "sell", side: "yes", quantity: 5 }])).rejects.toThrow(
      "only 0 YES",
    );
  });

  test("a maker that would cross the spread is rejected, and no other order is sent", async () => {
    const legs = listMispriced(kalshi);
    kalshi.intercept = ({ body, handle }) => (body && kalshi.market(body.ticker).yes.push([27, 5]), handle());
    const id = await createRecommendation(service, legs);
    await sendApproval(id);
    const execution = await waitForExecution(service, id);
    expect(execution.status).toBe("unfilled");
    expect(execution.orders[2].note).toEqual(expect.stringContaining("post only cross"));
    expect(listSentOrders(legs)).toEqual([]);
  });

  test("a manually opened position counts toward the limits, and is reported as unreconciled", async () => {
    const [leg] = listMispriced(kalshi);
    kalshi.orders.push({
      id: "by-hand",
      status: "executed",
      body: { ticker: leg.market, side: "ask", price: "0.5000", count: "190" },
      fills: [{ cents: 50, count: 190 }],
    });
    await expect(createRecommendation(service, [leg])).rejects.toThrow("KALSHI_MAX_POSITION_USD");
    expect((await service.get("/kalshi/portfolio")).unreconciled).toEqual([
      expect.stringContaining("the exchange holds 190 NO"),
    ]);
  });
});
