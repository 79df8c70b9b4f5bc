import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { readDataText } from "../support/data.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { describeWithData, buildPriceFile } from "../support/fixtures.ts";
import { buildPersonaYaml } from "../support/rest.ts";
import { createIsolatedServers, startTestService } from "../support/service.ts";

let models;
let servers;
let service;

async function restartAtDate(date) {
  await service?.stop();
  service = await startTestService({ ...servers, ...models.env, COUNCIL_AS_OF: date });
}
async function ensureMarketDate(date) {
  if (service?.env.COUNCIL_AS_OF !== date) await restartAtDate(date);
}
async function runAndApprove(id, trades, body?) {
  models.script = createProposalScript(...trades);
  const { proposal } = await service.run(id);
  return (await service.post(`/proposals/${proposal.id}/approve`, body)).orders;
}
const loadSharedPrices = (directory, ...tickers) =>
  Object.fromEntries(tickers.map((ticker) => [`${ticker}.csv`, readDataText(`${directory}/${ticker}.csv`)]));
const loadPortfolioView = (id) => service.get(`/portfolios/${id}`);
const placeOrder = (id, action, quantity, ticker, overrides = {}) =>
  service.send("POST", `/portfolios/${id}/trades`, { action, quantity, ticker, ...overrides });

beforeAll(async () => {
  [models, servers] = await Promise.all([startFakeModels(), createIsolatedServers()]);
});
afterAll(() => Promise.all([service?.stop(), models.close()]));

describeWithData("on real prices", () => {
  test("NVDA's split causes no loss and its dividend is paid; INTC opens below its stop and sells at the open", async () => {
    await restartAtDate("2024-06-07");
    await service.importPrices(loadSharedPrices("prices/with-actions", "NVDA", "INTC"));
    const id = await service.add();
    const [buyOrder] = await runAndApprove(id, [
      { ticker: "NVDA", quantity: 5, stopLossPrice: 900, takeProfitPrice: 2_000 },
    ]);
    expect(buyOrder).toMatchObject({ price: "1208.88", fee: "60.44" });

    await restartAtDate("2024-06-11");
    expect(await loadPortfolioView(id)).toMatchObject({
      cash: "3895.66",
      holdings: [{ quantity: "50", stopLossPrice: "90.00", gain: "1.10" }],
    });
    expect(await service.get(`/portfolios/${id}/ledger?limit=2`)).toMatchObject([
      { kind: "DIVIDEND", date: "2024-06-11", amount: "0.50" },
      { kind: "SPLIT", date: "2024-06-10" },
    ]);
    const { curve } = await service.get(`/portfolios/${id}/performance`);
    expect(curve.map(({ user }) => user)).toEqual(["9939.56", "9984.66", "9941.16"]);
    expect(curve.map(({ agent }) => agent)).toEqual(curve.map(({ user }) => user));

    await restartAtDate("2024-08-01");
    await runAndApprove(id, [{ ticker: "INTC", quantity: 10, stopLossPrice: 27, takeProfitPrice: 40 }]);
    await restartAtDate("2024-08-20");
    expect(await service.get(`/portfolios/${id}/ledger?limit=1`)).toMatchObject([
      { kind: "SELL", ticker: "INTC", date: "2024-08-02", price: "21.94" },
    ]);
    expect(
      (await service.get("/alerts")).filter(({ kind, portfolioId }) => kind === "stop" && portfolioId === id),
    ).toHaveLength(1);
  });

  test("the shadow account includes a line that the reviewer skipped", async () => {
    await restartAtDate("2025-03-14");
    await service.importPrices(loadSharedPrices("prices", "MSFT", "AAPL", "SPY"));
    const id = await service.add();
    const orderFields = { quantity: 10, stopLossPrice: 100, takeProfitPrice: 900 };
    await runAndApprove(
      id,
      [
        { ticker: "MSFT", ...orderFields },
        { ticker: "AAPL", ...orderFields },
      ],
      { lines: [{ line: 2, skip: true }] },
    );
    await restartAtDate("2025-03-21");
    const performance = await service.get(`/portfolios/${id}/performance`);
    expect(performance).toMatchObject({
      user: { value: "9988.14" },
      agent: { value: "10014.59" },
      acceptanceRate: 0.5,
      problems: [],
    });
    expect(performance.curve).toHaveLength(6);
    expect(Number(performance.user.valueAfterBill)).toBeCloseTo(9_988.14 - Number(performance.modelBillUsd), 2);
    expect(Number(performance.modelBillUsd)).toBeGreaterThan(0);
    expect(performance.benchmark.beta).toBe(1);
    expect(await service.get(`/portfolios/${id}/performance`)).toEqual(performance);
  });
});

test("GBp prices are converted at each day's exchange rate in fills, valuations and stops", async () => {
  await restartAtDate("2025-03-14");
  const pencePriceFile =
    "Date,Open,High,Low,Close,Currency\n2025-03-14,243.08,243.08,243.08,243.08,GBp\n2025-03-17,240,240,190,195,GBp";
  await service.importPrices({ "OCDO.L.csv": pencePriceFile });
  const usdPortfolioId = await service.add({ fee_rate: 0 });
  const gbpPortfolioId = await service.add({ display_currency: "gbp", fee_rate: 0 });
  expect((await placeOrder(usdPortfolioId, "buy", 1_000, "OCDO.L")).body.detail).toContain("GBPUSD=X");
  await service.importPrices({ "GBPUSD=X.csv": buildPriceFile({ "2025-03-14": 1.25, "2025-03-17": 1.3 }) });
  await runAndApprove(usdPortfolioId, [
    { ticker: "OCDO.L", quantity: 1_000, stopLossPrice: 200, takeProfitPrice: 300 },
  ]);
  await placeOrder(gbpPortfolioId, "buy", 1_000, "OCDO.L");
  expect(await loadPortfolioView(usdPortfolioId)).toMatchObject({
    cash: "6961.50",
    holdings: [{ value: "3038.50", price: "243.08", currency: "GBp" }],
  });
  expect(await loadPortfolioView(gbpPortfolioId)).toMatchObject({ currency: "GBP", holdings: [{ value: "2430.80" }] });
  await restartAtDate("2025-03-17");
  expect(await loadPortfolioView(usdPortfolioId)).toMatchObject({ cash: "9561.50", holdings: [] });
  expect((await service.send("POST", "/portfolios", { id: gbpPortfolioId, yaml: buildPersonaYaml() })).status).toBe(
    409,
  );
});

test("cryptocurrencies trade in fractional quantities, on any day, and only in crypto portfolios", async () => {
  await restartAtDate("2025-03-15");
  const buildClosesFile = (firstClose, secondClose) =>
    buildPriceFile({
      "2025-03-14": firstClose,
      "2025-03-15": firstClose,
      "2025-03-16": secondClose,
      "2025-03-17": secondClose,
    });
  await service.importPrices({
    "BTC-USD.csv": buildClosesFile(80_000, 82_000),
    "SHIB-USD.csv": buildClosesFile(0.00001234, 0.00001),
  });
  const cryptoPortfolioId = await service.add({ asset_class: "crypto", fee_rate: 0 });
  const stockPortfolioId = await service.add();
  await placeOrder(cryptoPortfolioId, "buy", "0.0125", "BTC-USD");
  await placeOrder(cryptoPortfolioId, "buy", 1e6, "SHIB-USD", { stopLossPrice: "0.000011" });
  expect((await placeOrder(stockPortfolioId, "buy", 1, "SHIB-USD")).body.detail).toContain("asset_class");
  await restartAtDate("2025-03-16");
  expect(await loadPortfolioView(cryptoPortfolioId)).toMatchObject({
    cash: "8997.66",
    holdings: [{ quantity: "0.0125", value: "1025.00" }],
  });
});

const LEGACY_STATE = {
  cash: -12.340000000000146,
  initial_investment: null,
  last_execution: "2025-03-10T21:30:00.123456",
  holdings: [
    { isin: "ACME", name: "Acme", quantity: 10, avg_price: 101.123456, stop_loss_price: 95, take_profit_price: null },
    { isin: "US0378331005", name: null, quantity: 2.5, avg_price: 200 },
  ],
  trades: [
    {
      timestamp: "2025-03-04T01:00:00",
      isin: "ACME",
      name: "Acme",
      action: "BUY",
      quantity: 10,
      price: 101.12,
      reasoning: "=1+1",
      realized_pnl: null,
    },
    {
      timestamp: "2025-03-05T15:00:00+00:00",
      ticker: "GONE",
      name: "Gone",
      action: "sell",
      quantity: 3,
      price: 5,
      reasoning: null,
      realized_pnl: 1.5,
    },
  ],
};

test("a legacy state file imports and exports to the cent, and its stops are inactive until confirmed", async () => {
  await restartAtDate("2025-03-14");
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100, "2025-03-17": 90, "2025-03-18": 80 }) });
  const addPortfolio = (id, state) =>
    service.send("POST", "/portfolios", { id, yaml: buildPersonaYaml(), state: JSON.stringify(state) });
  const { body: importedPortfolio } = await addPortfolio("old", LEGACY_STATE);
  expect(importedPortfolio).toMatchObject({ cash: "-12.34", value: "1487.66" });
  expect(importedPortfolio.holdings[1].priceProblem).toContain("not among");
  expect((await placeOrder("old", "buy", 1, "ACME")).body.detail).toContain("Not enough cash");
  expect((await addPortfolio("old", LEGACY_STATE)).status).toBe(409);
  expect((await addPortfolio("bad", { ...LEGACY_STATE, cash: "lots" })).body.detail).toContain("cash");
  expect((await service.send("GET", "/portfolios/bad")).status).toBe(404);

  const exported = await service.get("/portfolios/old/export.json");
  expect(exported).toMatchObject({
    cash: "-12.34",
    holdings: [
      { ticker: "ACME", quantity: "10", avg_price: "101.123456", stop_loss_price: "95.00" },
      { quantity: "2.5" },
    ],
  });
  expect(exported.trades).toMatchObject([{ timestamp: "2025-03-04T01:00:00.000Z" }, { realized_pnl: "1.50" }]);
  await addPortfolio("again", exported);
  const { other_entries: _entries, ...expectedExport } = exported;
  expect(await service.get("/portfolios/again/export.json")).toMatchObject(expectedExport);
  const csv = await (
    await fetch(`${service.url}/api/portfolios/old/export.csv`, {
      headers: { authorization: `Bearer ${service.token}` },
    })
  ).text();
  expect(csv).toContain(`"'=1+1"`);
  expect(csv).toContain(",-12.34,");

  await restartAtDate("2025-03-17");
  expect((await service.post("/portfolios/old/confirm-stops")).holdings).toHaveLength(2);
  await service.post("/portfolios/old/clone", { id: "copy", withHoldings: true });
  await restartAtDate("2025-03-18");
  for (const id of ["old", "copy"])
    expect(await loadPortfolioView(id)).toMatchObject({ cash: "779.66", holdings: [{ quantity: "2.5" }] });
  expect((await loadPortfolioView("again")).holdings).toHaveLength(2);
  expect(await service.get("/portfolios/old/reflection")).toMatchObject({ closedTrades: 1 });
  expect(await service.get("/portfolios/old/performance")).toMatchObject({
    startingValue: "1487.66",
    user: { value: "1279.66" },
    agent: { value: "1279.66" },
  });
});

test("an archived portfolio is unlisted and rejects runs and approvals, and can be restored", async () => {
  await ensureMarketDate("2025-03-18");
  await service.importPrices({ "ARCH.csv": buildPriceFile({ "2025-03-18": 80 }) });
  const id = await service.add({ llm_provider: "mock", run_frequency: "daily", watchlist: ["ARCH"] });
  const { proposal } = await service.run(id);
  await service.post(`/portfolios/${id}/archive`);
  expect((await service.get("/portfolios")).map((portfolio) => portfolio.id)).not.toContain(id);
  expect(await service.get("/schedules")).toEqual([]);
  expect((await service.send("POST", `/portfolios/${id}/runs`)).status).toBe(409);
  expect((await service.send("POST", `/proposals/${proposal.id}/approve`)).status).toBe(409);
  await service.post(`/portfolios/${id}/restore`);
  expect(await loadPortfolioView(id)).toMatchObject({ archived: false, schedule: { paused: true } });
});

test("an order is not filled when the market date is before the last processed date", async () => {
  await ensureMarketDate("2025-03-18");
  await service.importPrices({ "PAST.csv": buildPriceFile({ "2025-03-17": 90, "2025-03-18": 80 }) });
  const id = await service.add();
  await placeOrder(id, "buy", 1, "PAST");
  await service.processEndOfDay();
  await restartAtDate("2025-03-17");
  expect((await placeOrder(id, "buy", 1, "PAST")).body.orders).toMatchObject([
    { status: "unfilled", note: expect.stringContaining("COUNCIL_AS_OF") },
  ]);
});

const SPLIT_PRICE_FILE = "Date,Close,Stock Splits\n2025-03-10,100,0\n2025-03-11,50,2\n2025-03-18,50,0";

test("a state file that omits a split before its last_execution is split-adjusted on import", async () => {
  await restartAtDate("2025-03-18");
  await service.importPrices({ "TWO.csv": SPLIT_PRICE_FILE });
  const trades = [{ timestamp: "2025-03-10T15:00:00", ticker: "TWO", action: "BUY", quantity: 3, price: 100 }];
  const holdings = [{ ticker: "TWO", quantity: 3, avg_price: 100, stop_loss_price: "NAN" }];
  const state = JSON.stringify({ cash: 0, last_execution: "2025-03-17T15:00:00", holdings, trades }).replace(
    '"NAN"',
    "NaN",
  );
  expect(await service.post("/portfolios", { id: "unaware", yaml: buildPersonaYaml(), state })).toMatchObject({
    value: "300.00",
    holdings: [{ quantity: "6" }],
  });
});

test("a state file that includes a split after the market date is rejected", async () => {
  await restartAtDate("2025-03-10");
  await service.importPrices({ "LATE.csv": SPLIT_PRICE_FILE });
  const holdings = [{ ticker: "LATE", quantity: 6, avg_price: 50 }];
  const state = JSON.stringify({ cash: 0, last_execution: "2025-03-17T15:00:00", holdings, trades: [] });
  const { body } = await service.send("POST", "/portfolios", { id: "early", yaml: buildPersonaYaml(), state });
  expect(body.detail).toContain("after LATE split on 2025-03-11");
});

test("an imported portfolio's performance includes its first fee, and its shadow account fills orders on a Saturday", async () => {
  await restartAtDate("2025-03-15");
  await service.importPrices({ "SAT.csv": buildPriceFile({ "2025-03-14": 100 }) });
  const state = JSON.stringify({ cash: 10_000, holdings: [], trades: [] });
  const { id } = await service.post("/portfolios", { id: "saturday", yaml: buildPersonaYaml(), state });
  await service.get(`/portfolios/${id}/performance`);
  models.script = createProposalScript({ ticker: "SAT", quantity: 10 });
  await service.run(id);
  expect((await service.get(`/portfolios/${id}/performance`)).agent.value).toBe("9990.00");

  await restartAtDate("2025-03-14");
  await service.post("/portfolios", { id: "friday", yaml: buildPersonaYaml(), state });
  await placeOrder("friday", "buy", 10, "SAT");
  expect(await service.get("/portfolios/friday/performance")).toMatchObject({
    startingValue: "10000.00",
    user: { returnFraction: -0.001 },
  });
});
