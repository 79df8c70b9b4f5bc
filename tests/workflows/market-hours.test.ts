import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { startFakeMarket } from "../support/fake-market.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { waitUntil } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const clock = createSettableClock("2025-04-17T11:00:00-04:00");
/** While it is set, it replaces the time of `clock`. */
let frozenTime;
const now = () => frozenTime ?? clock.now();
let models;
let market;
let service;
let ticker;
let company;
let tickerCount = 0;

beforeAll(async () => {
  [models, market] = await Promise.all([startFakeModels(), startFakeMarket(now)]);
  service = await startTestService({ ...models.env, ...market.env }, { now });
});
afterAll(() => Promise.all([service.stop(), models.close(), market.close()]));
beforeEach(() => {
  frozenTime = undefined;
  clock.set("2025-04-17T11:00:00-04:00");
  market.override = () => undefined;
  ticker = `T${++tickerCount}`;
  company = market.companies[ticker] = { name: "Test Company", price: 100 };
});

async function createProposal(trade = {}, id?) {
  models.script = createProposalScript({ ticker, stopLossPrice: 90, takeProfitPrice: 150, ...trade });
  return (await service.run(id ?? (await service.add()))).proposal;
}
const sendApproval = async ({ id }, body?) => (await service.post(`/proposals/${id}/approve`, body)).orders[0];

/** Sets the clock to `instant`, signals `recheck` instead of waiting for the timer, and returns the first order. */
async function recheckOrder(instant, { id }) {
  clock.set(instant);
  const review = service.dependencies.temporal.workflow.getHandle(`review/${id}`);
  await review.signal("recheck");
  await review.result();
  return (await service.get(`/proposals/${id}`)).orders[0];
}

test("a proposal shows a refreshed quote, and the fill fetches a newer one", async () => {
  const proposal = await createProposal();
  company.price = 110;
  clock.advance(61_000);
  expect((await service.get(`/proposals/${proposal.id}`)).lines).toMatchObject([
    { price: "100.00", quote: { price: "110.00" } },
  ]);
  company.price = 111.23456;
  expect(await sendApproval(proposal, { quotes: { [ticker]: "110" } })).toMatchObject({
    status: "filled",
    approvedPrice: "110.00",
    price: "111.2346",
  });
});

test("an approval without quotes uses the proposed price, so it does not fill after a rise from 100 to 140", async () => {
  const proposal = await createProposal();
  company.price = 140;
  clock.advance(61_000);
  expect(await sendApproval(proposal)).toMatchObject({ status: "unfilled", approvedPrice: "100.00" });
  expect((await service.get(`/portfolios/${proposal.portfolioId}`)).cash).toBe("10000.00");
});

test("an approval on Good Friday waits for Monday's open, and fills at it", async () => {
  const proposal = await createProposal();
  clock.set("2025-04-18T11:00:00-04:00");
  expect(await sendApproval(proposal)).toMatchObject({
    status: "waiting",
    note: expect.stringContaining("2025-04-21"),
  });
  expect(await service.get(`/portfolios/${proposal.portfolioId}`)).toMatchObject({
    cash: "10000.00",
    openOrders: [{ ticker }],
  });
  Object.assign(company, { open: 101, price: 102 });
  expect(await recheckOrder("2025-04-21T09:31:00-04:00", proposal)).toMatchObject({
    status: "filled",
    price: "101.00",
  });
});

test("the review workflow's timer fills a waiting order at the open", async () => {
  const proposal = await createProposal();
  frozenTime = new Date("2025-04-21T09:29:59-04:00");
  await sendApproval(proposal);
  await waitUntil(async () => (await service.get(`/proposals/${proposal.id}`)).orders[0]?.status === "waiting");
  frozenTime = new Date("2025-04-21T09:30:00-04:00");
  await service.dependencies.temporal.workflow.getHandle(`review/${proposal.id}`).result();
  expect((await service.get(`/portfolios/${proposal.portfolioId}/ledger`))[0]).toMatchObject({
    kind: "BUY",
    date: "2025-04-21",
  });
});

test("a waiting order fills at the next session's open price, even if it is rechecked days later", async () => {
  const proposal = await createProposal();
  clock.set("2025-04-17T17:00:00-04:00");
  await sendApproval(proposal);
  Object.assign(company, { price: 140, bar: (date) => ({ open: date === "2025-04-21" ? 99 : 140, close: 120 }) });
  expect(await recheckOrder("2025-04-24T12:00:00-04:00", proposal)).toMatchObject({ status: "filled", price: "99.00" });
});

test.each([
  [104, "more than 3% above the approved price of 100.00"],
  [89, "The stop of 90.00 is not below the price of 89.00"],
])(
  "a buy that opens at %d does not fill, and the reason is in the order's note and the next prompt",
  async (open, note) => {
    const proposal = await createProposal();
    clock.set("2025-04-17T17:00:00-04:00");
    await sendApproval(proposal);
    company.open = open;
    expect(await recheckOrder("2025-04-21T09:31:00-04:00", proposal)).toMatchObject({
      status: "unfilled",
      note: expect.stringContaining(note),
    });
    expect((await service.post(`/portfolios/${proposal.portfolioId}/preview`)).steps[0].prompt).toContain(note);
  },
);

test("a buy's quantity is reduced to the available cash after a price rise", async () => {
  const proposal = await createProposal({ quantity: 99 });
  company.price = 102;
  clock.advance(61_000);
  expect(await sendApproval(proposal)).toMatchObject({ status: "filled", approvedQuantity: "99", quantity: "97" });
});

test("a price source outage gives a line with a violation and no price, which can be approved after recovery", async () => {
  market.override = () => ({ status: 429, body: "Too Many Requests" });
  const proposal = await createProposal();
  expect(proposal).toMatchObject({
    notes: [],
    lines: [{ price: null, problems: [expect.stringContaining("too many requests")] }],
  });
  expect((await service.send("POST", `/proposals/${proposal.id}/approve`)).status).toBe(422);
  market.override = () => undefined;
  expect(await sendApproval(proposal)).toMatchObject({ status: "filled", price: "100.00" });
});

test("the name Google is verified as Alphabet through Yahoo's search", async () => {
  Object.assign(company, { name: "Alphabet Inc.", aliases: ["Google"] });
  expect((await createProposal({ name: "Google" })).lines).toMatchObject([
    { nameCheck: "verified", listedName: "Alphabet Inc.", problems: [] },
  ]);
});

test("an invalid ticker from a model is never included in a request URL", async () => {
  market.requests.length = 0;
  expect((await createProposal({ ticker: "../../X?y=1" })).lines[0].problems).toEqual([
    expect.stringContaining("it is not a ticker"),
  ]);
  expect(market.requests.filter(({ href }) => /X/.test(href.replace(/VIX|IXIC|TNX/g, "")))).toEqual([]);
});

test("a split adjusts the holding without a loss, and a proposal from before the split cannot be approved", async () => {
  const buyProposal = await createProposal();
  await sendApproval(buyProposal);
  const sellProposal = await createProposal({ action: "SELL" }, buyProposal.portfolioId);
  Object.assign(company, {
    price: 10,
    splits: [{ date: "2025-04-21", ratio: 10 }],
    bar: (date) => ({ close: date < "2025-04-21" ? 100 : 10 }),
  });
  clock.set("2025-04-21T10:00:00-04:00");
  expect(await service.get(`/portfolios/${buyProposal.portfolioId}`)).toMatchObject({
    value: "9990.00",
    holdings: [{ quantity: "100", stopLossPrice: "9.00", gain: "0.00" }],
  });
  expect((await service.send("POST", `/proposals/${sellProposal.id}/approve`)).body.detail).toContain(
    "It split on 2025-04-21",
  );
  const { prompt } = (await service.post(`/portfolios/${buyProposal.portfolioId}/preview`)).steps[0];
  expect(prompt).toContain("5-day +0.0%, 30-day +0.0%, 52-week range 10.00-10.00");
  await waitUntil(
    async () =>
      (await service.get(`/portfolios/${buyProposal.portfolioId}/ledger`)).filter(({ kind }) => kind === "SPLIT")
        .length === 1,
  );
});

test("a sell waits while the holding's splits cannot be fetched, and then fills against the split-adjusted holding", async () => {
  const buyProposal = await createProposal();
  await sendApproval(buyProposal);
  Object.assign(company, {
    price: 10,
    splits: [{ date: "2025-04-21", ratio: 10 }],
    bar: (date) => ({ close: date < "2025-04-21" ? 100 : 10 }),
  });
  clock.set("2025-04-21T11:00:00-04:00");
  market.override = ({ pathname }) => (pathname.includes("/chart/") ? { status: 429, body: "" } : undefined);
  const sellProposal = await createProposal({ action: "SELL" }, buyProposal.portfolioId);
  await sendApproval(sellProposal);
  const getOrder = async () => (await service.get(`/proposals/${sellProposal.id}`)).orders[0];
  await waitUntil(async () => (await getOrder()).status !== "queued");
  expect(await getOrder()).toMatchObject({
    status: "waiting",
    note: expect.stringContaining("Yahoo failed"),
  });
  market.override = () => undefined;
  await recheckOrder("2025-04-21T11:01:00-04:00", sellProposal);
  expect((await service.get(`/portfolios/${buyProposal.portfolioId}`)).holdings).toMatchObject([{ quantity: "90" }]);
});

test("slippage is measured from the approved quote, not from the quote at execution time", async () => {
  const proposal = await createProposal();
  company.price = 120;
  clock.advance(61_000);
  const { orders } = await service.post(`/proposals/${proposal.id}/approve`, { quotes: { [ticker]: "100" } });
  expect(orders).toMatchObject([{ status: "unfilled", approvedPrice: "100.00" }]);
});

test("a buy waits for the sell of an earlier approval that funds it", async () => {
  const buyProposal = await createProposal({ quantity: 99 });
  await sendApproval(buyProposal);
  clock.set("2025-04-17T17:00:00-04:00");
  const sellProposal = await createProposal({ action: "SELL", quantity: 99 }, buyProposal.portfolioId);
  await sendApproval(sellProposal);
  market.companies.OTHER = { name: "Other", price: 100 };
  const dependentBuyProposal = await createProposal({ ticker: "OTHER", quantity: 50 }, buyProposal.portfolioId);
  await sendApproval(dependentBuyProposal);
  clock.set("2025-04-21T09:31:00-04:00");
  await service.dependencies.temporal.workflow.getHandle(`review/${dependentBuyProposal.id}`).signal("recheck");
  await waitUntil(
    async () =>
      (await service.get(`/proposals/${dependentBuyProposal.id}`)).orders[0].note === "Waits for the sells to fill.",
  );
  await recheckOrder("2025-04-21T09:31:00-04:00", sellProposal);
  expect(await recheckOrder("2025-04-21T09:32:00-04:00", dependentBuyProposal)).toMatchObject({
    status: "filled",
    quantity: "50",
  });
});

test("a waiting order can be withdrawn, and a filled order cannot", async () => {
  const filledProposal = await createProposal();
  await sendApproval(filledProposal);
  clock.set("2025-04-17T17:00:00-04:00");
  const waitingProposal = await createProposal();
  await sendApproval(waitingProposal);
  expect((await service.post(`/proposals/${waitingProposal.id}/withdraw`)).orders).toMatchObject([
    { status: "unfilled" },
  ]);
  expect((await service.send("POST", `/proposals/${filledProposal.id}/withdraw`)).status).toBe(409);
});

test("the chart is the fallback for a malformed quote, and a source error is reported if both are malformed", async () => {
  const result = [{ symbol: ticker, regularMarketPrice: "100" }];
  market.override = ({ pathname }) => (pathname.includes("/v7/") ? { body: { quoteResponse: { result } } } : undefined);
  expect((await createProposal()).lines).toMatchObject([{ price: "100.00", problems: [] }]);
  clock.advance(61_000);
  market.override = ({ pathname }) =>
    /\/v[78]\//.test(pathname) ? { body: { quoteResponse: { result } } } : undefined;
  expect(await createProposal()).toMatchObject({
    notes: [],
    lines: [{ problems: [expect.stringContaining("unexpected form")] }],
  });
});

test("a portfolio that traded on Yahoo's prices is not run, filled or revalued on imported prices", async () => {
  const buyProposal = await createProposal();
  await sendApproval(buyProposal);
  const fileMarketService = await startTestService({ ...service.env, COUNCIL_MARKET: "files" }, { worker: false });
  try {
    await fileMarketService.importPrices({ [`${ticker}.csv`]: "Date,Close,Split\n2025-04-17,40,1\n2025-04-21,4,10" });
    expect(await fileMarketService.get(`/portfolios/${buyProposal.portfolioId}`)).toMatchObject({
      value: "9990.00",
      holdings: [{ quantity: "10" }],
    });
    expect(
      (await fileMarketService.send("POST", `/portfolios/${buyProposal.portfolioId}/preview`)).body.detail,
    ).toContain("trades on COUNCIL_MARKET=yahoo");
  } finally {
    await fileMarketService.stop();
  }
});
