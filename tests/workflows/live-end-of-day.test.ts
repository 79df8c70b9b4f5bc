import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { startFakeMarket } from "../support/fake-market.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { waitUntil } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const clock = createSettableClock("2025-03-03T11:00:00-05:00");
let models;
let market;
let service;

beforeAll(async () => {
  [models, market] = await Promise.all([startFakeModels(), startFakeMarket(clock.now)]);
  service = await startTestService({ ...models.env, ...market.env }, { now: clock.now });
});
afterAll(() => Promise.all([service.stop(), models.close(), market.close()]));
beforeEach(() => {
  clock.set("2025-03-03T11:00:00-05:00");
  market.override = () => undefined;
});

async function openPosition(ticker, company, fields = {}) {
  market.companies[ticker] = { name: "Test Company", price: 100, ...company };
  const id = await service.add({ fee_rate: 0, ...fields });
  models.script = createProposalScript({ ticker, quantity: 10, stopLossPrice: 90, takeProfitPrice: 150 });
  const { proposal } = await service.run(id);
  return { id, proposal, order: (await service.post(`/proposals/${proposal.id}/approve`)).orders[0] };
}
const createCrashBars = (eventDate) => (date) => (date < eventDate ? { close: 100 } : { open: 80, close: 82 });
const listLedgerEntries = async (id) =>
  (await service.get(`/portfolios/${id}/ledger`)).map(({ kind, date, price }) => [kind, date, price]).slice(0, -1);

test("an order that fills at an open during downtime has an active stop from then, in the shadow account too", async () => {
  clock.set("2025-03-03T20:00:00-05:00");
  const { id, order } = await openPosition("LATE", { bar: createCrashBars("2025-03-06") });
  expect(order.status).toBe("waiting");
  clock.set("2025-03-12T11:00:00-04:00");
  await service.processEndOfDay();
  expect(await listLedgerEntries(id)).toEqual([
    ["SELL", "2025-03-06", "80.00"],
    ["BUY", "2025-03-04", "100.00"],
  ]);
  expect(await service.get(`/portfolios/${id}/performance`)).toMatchObject({
    user: { value: "9800.00" },
    agent: { value: "9800.00" },
  });
});

test("during a source outage the portfolio reports unprocessed days, and processes them all afterward", async () => {
  const { id } = await openPosition("DOWN", { bar: createCrashBars("2025-03-05") });
  clock.set("2025-03-07T11:00:00-05:00");
  market.override = (url) => (url.pathname.includes("/chart/") ? { status: 503, body: "" } : undefined);
  await service.processEndOfDay();
  expect((await service.get(`/portfolios/${id}`)).upkeepProblem).toMatch(/not entered yet: Yahoo failed/);
  market.override = () => undefined;
  await service.processEndOfDay();
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({ upkeepProblem: null, cash: "9800.00" });
});

test("a delisted holding is flagged and keeps its last close", async () => {
  const { id } = await openPosition("GONE", { bar: () => ({ close: 104 }) });
  clock.set("2025-03-04T18:00:00-05:00");
  await service.processEndOfDay();
  delete market.companies.GONE;
  clock.set("2025-03-20T18:00:00-04:00");
  expect((await service.get(`/portfolios/${id}`)).holdings).toMatchObject([
    { price: "104.00", pricedOn: "2025-03-04", priceProblem: expect.any(String) },
  ]);
});

test("the end-of-day Schedule triggers a stop without a request for the portfolio", async () => {
  const { id } = await openPosition("ALONE", { bar: createCrashBars("2025-03-04") });
  clock.set("2025-03-04T17:00:00-05:00");
  await service.dependencies.temporal.schedule.getHandle("upkeep").trigger();
  const alert = await waitUntil(async () =>
    (await service.get("/alerts")).find((candidate) => candidate.portfolioId === id && candidate.kind === "stop"),
  );
  expect(alert.text).toContain("10 at 80.00");
});

test("a London listing uses London's trading hours", async () => {
  market.companies["GBPUSD=X"] = { name: "GBP/USD", price: 1.25 };
  const londonListing = { currency: "GBp", timeZone: "Europe/London", lastTradeAt: new Date("2025-03-03T09:00Z") };
  clock.set("2025-03-03T09:00Z");
  expect((await openPosition("EARLY.L", londonListing)).order).toMatchObject({ status: "filled" });
  clock.set("2025-03-03T18:00Z");
  expect((await openPosition("LATE.L", londonListing)).order).toMatchObject({
    status: "waiting",
    note: expect.stringContaining("2025-03-04"),
  });
});

test("a cryptocurrency order fills on a Saturday night", async () => {
  clock.set("2025-03-08T23:00Z");
  const cryptoListing = { timeZone: "UTC", lastTradeAt: clock.now() };
  expect((await openPosition("COIN-USD", cryptoListing, { asset_class: "crypto" })).order).toMatchObject({
    status: "filled",
  });
});

const buildTenForOneSplit = (eventDate) => ({
  splits: [{ date: eventDate, ratio: 10 }],
  bar: (date) => ({ close: date < eventDate ? 100 : 10 }),
});

test("a split that is posted while other days are unprocessed does not trigger the target", async () => {
  const { id } = await openPosition("SPLIT", buildTenForOneSplit("2025-03-06"));
  market.companies.OTHER = { name: "Other", price: 5 };
  await service.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "OTHER", quantity: 1 });
  clock.set("2025-03-07T11:00:00-05:00");
  market.companies.SPLIT.price = 10;
  market.override = (url) => (url.pathname.endsWith("/chart/OTHER") ? { status: 503, body: "" } : undefined);
  await service.processEndOfDay();
  expect((await service.get(`/portfolios/${id}`)).upkeepProblem).toContain("Yahoo failed");
  market.override = () => undefined;
  await service.processEndOfDay();
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({
    upkeepProblem: null,
    value: "10000.00",
    cash: "8995.00",
  });
});

test("a waiting order fills at the next open, even if a split occurred later in the downtime", async () => {
  clock.set("2025-03-03T20:00:00-05:00");
  const { id } = await openPosition("LATER", buildTenForOneSplit("2025-03-06"));
  clock.set("2025-03-07T11:00:00-05:00");
  market.companies.LATER.price = 10;
  await service.processEndOfDay();
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({ value: "10000.00", holdings: [{ quantity: "100" }] });
});

test("a clone created before the open is valued at the last quote, not at cost", async () => {
  const { id } = await openPosition("COPY", {});
  market.companies.COPY.price = 120;
  clock.set("2025-03-04T08:00:00-05:00");
  expect(await service.post(`/portfolios/${id}/clone`, { id: "copy", withHoldings: true })).toMatchObject({
    value: "10200.00",
  });
});

test("a GET returns the stored account with split-adjusted shares, and reports the unprocessed days", async () => {
  const { id } = await openPosition("READ", buildTenForOneSplit("2025-03-06"));
  clock.set("2025-03-07T11:00:00-05:00");
  market.companies.READ.price = 10;
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({
    value: "10000.00",
    holdings: [{ quantity: "100" }],
    lastProcessedDate: "2025-03-02",
    upkeepProblem: "Stops and dividends after 2025-03-02 are not entered yet.",
  });
  expect(await listLedgerEntries(id)).toEqual([["BUY", "2025-03-03", "100.00"]]);
  expect((await service.get(`/portfolios/${id}/export.json`)).holdings).toMatchObject([{ quantity: "100" }]);
});

test("end-of-day processing triggers the stop of an archived portfolio", async () => {
  const { id } = await openPosition("ARCH", { bar: createCrashBars("2025-03-04") });
  await service.post(`/portfolios/${id}/archive`);
  clock.set("2025-03-04T17:00:00-05:00");
  await service.processEndOfDay();
  expect((await listLedgerEntries(id))[0]).toEqual(["SELL", "2025-03-04", "80.00"]);
});

test.each([
  { ticker: "NEAR", open: 103, fillCount: 1, value: "10070.00" },
  { ticker: "FAR", open: 104, fillCount: 0, value: "10000.00" },
])(
  "the shadow account applies its portfolio's slippage limit at an open of $open",
  async ({ ticker, open, fillCount, value }) => {
    clock.set("2025-03-03T20:00:00-05:00");
    const getBar = (date) => (date < "2025-03-04" ? { close: 100 } : { open, close: 110 });
    const { id } = await openPosition(ticker, { bar: getBar });
    clock.set("2025-03-05T11:00:00-05:00");
    market.companies[ticker].price = 110;
    const projectedShadow = (await service.get(`/portfolios/${id}/performance`)).agent;
    await service.processEndOfDay();
    expect(await listLedgerEntries(id)).toHaveLength(fillCount);
    const performance = await service.get(`/portfolios/${id}/performance`);
    expect(performance).toMatchObject({ user: { value }, agent: { value } });
    expect(projectedShadow.value).toBe(value);
  },
);
