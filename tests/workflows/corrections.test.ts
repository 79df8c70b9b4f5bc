import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { buildWeekFile, startReplayService, WEEK } from "../support/replay.ts";
import { buildPersonaYaml } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

let service;
beforeAll(async () => {
  service = await startReplayService();
  await service.importPrices({
    "GONE.csv": buildWeekFile([50, 54.2]),
    "ONM.csv": buildWeekFile([50, 50]),
    "NNM.csv": buildWeekFile([50, 50, 50, 40, 40]),
    "DIP.csv": buildWeekFile([100, { Close: 100, Low: 85 }, { Close: 99, Dividends: 1 }, 104, 110]),
    "SPY.csv": buildWeekFile([100, 102, 104, 108, 111]),
  });
});
afterAll(() => service.stop());

const loadCurve = async (id) => (await service.get(`/portfolios/${id}/performance`)).curve.map(({ user }) => user);
const importState = (id, state, name = "state.json") =>
  service.send("POST", "/portfolios", {
    id,
    yaml: buildPersonaYaml({ llm_provider: "mock", fee_rate: 0, name }),
    state,
  });

test("a holding in an acquired company is closed at the offer price", async () => {
  const id = await service.openPosition("GONE", 100);
  await service.readOn(id);
  expect(await service.post(`/portfolios/${id}/close`, { ticker: "GONE", price: "54.20" })).toMatchObject({
    cash: "10420.00",
    holdings: [],
  });
  expect((await service.send("POST", `/portfolios/${id}/close`, { ticker: "GONE", price: 1 })).status).toBeGreaterThan(
    400,
  );
});

test("a renamed holding uses the new ticker, whose past bars trigger its stop", async () => {
  const id = await service.openPosition("ONM", 100, { stopLossPrice: 45 });
  await service.readOn(id);
  expect(await service.post(`/portfolios/${id}/rename`, { ticker: "ONM", newTicker: "NNM" })).toMatchObject({
    cash: "9000.00",
    holdings: [],
  });
  expect(await service.listEntries(id, "SELL")).toMatchObject([{ ticker: "NNM", price: "40.00", date: WEEK[3] }]);
});

test("undoing a stop sale restores the shares, pays their later dividend and recomputes the value curve", async () => {
  const id = await service.openPosition("DIP", 10, { stopLossPrice: 90 });
  expect((await service.readOn(id)).cash).toBe("9900.00");
  const [sale] = await service.listEntries(id, "SELL");
  expect(await service.post(`/portfolios/${id}/undo`, { entryId: sale.id })).toMatchObject({
    cash: "9010.00",
    value: "10110.00",
  });
  expect(await loadCurve(id)).toEqual(["10000.00", "10000.00", "10000.00", "10050.00", "10110.00"]);
  expect(await service.listEntries(id, "SELL")).toMatchObject([{ id: sale.id, undone: true }]);
  expect((await service.send("POST", `/portfolios/${id}/undo`, { entryId: sale.id })).status).toBe(409);
});

test("undoing a buy reverses its dividend, and the export imports to the same portfolio", async () => {
  const id = await service.openPosition("DIP", 10);
  await service.readOn(id);
  const [buy] = await service.listEntries(id, "BUY");
  expect(await service.post(`/portfolios/${id}/undo`, { entryId: buy.id })).toMatchObject({
    cash: "10000.00",
    holdings: [],
  });
  const state = JSON.stringify(await service.get(`/portfolios/${id}/export.json`));
  expect((await importState("copy", state)).body).toMatchObject({ cash: "10000.00", holdings: [] });
});

test("a rename can be undone and repeated after the new ticker has split", async () => {
  await service.importPrices({ "SPLT.csv": buildWeekFile([null, null, 50, { Close: 25, "Stock Splits": 2 }, 25]) });
  const id = await service.openPosition("ONM", 100);
  await service.readOn(id);
  await service.post(`/portfolios/${id}/rename`, { ticker: "ONM", newTicker: "SPLT", ratio: 2 });
  await service.post(`/portfolios/${id}/undo`, { entryId: (await service.listEntries(id, "RENAME"))[0].id });
  expect(await service.post(`/portfolios/${id}/rename`, { ticker: "ONM", newTicker: "SPLT", ratio: 1 })).toMatchObject({
    value: "10000.00",
    holdings: [{ quantity: "200" }],
  });
  await service.trade(id, "SELL", "SPLT", 200);
  await importState("renamed-copy", JSON.stringify(await service.get(`/portfolios/${id}/export.json`)));
  expect(await service.get("/portfolios/renamed-copy/reflection")).toMatchObject({
    closedTrades: 1,
    realizedProfit: "0.00",
  });
});

test("undoing a split reverses the additional dividend of that date, and an export preserves the undo", async () => {
  await service.importPrices({
    "UNSP.csv": buildWeekFile([100, 100, { Close: 49, Dividends: 1, "Stock Splits": 2 }, 49, 49]),
  });
  const id = await service.openPosition("UNSP", 4);
  await service.readOn(id);
  await service.post(`/portfolios/${id}/undo`, { entryId: (await service.listEntries(id, "SPLIT"))[0].id });
  const importResponse = await importState(
    "unsplit-copy",
    JSON.stringify(await service.get(`/portfolios/${id}/export.json`)),
  );
  expect(importResponse.body).toMatchObject({ cash: "9604.00", holdings: [{ quantity: "4" }] });
});

test("editing fee_rate does not change past benchmark returns", async () => {
  const id = await service.openPosition("DIP", 10);
  await service.readOn(id);
  await service.post("/portfolios", { id, yaml: buildPersonaYaml({ llm_provider: "mock", fee_rate: 0.04 }) });
  expect((await service.get(`/portfolios/${id}/performance`)).benchmark.returnFraction).toBe(0.11);
});

test("saving a persona with a stale baseVersion returns 409", async () => {
  const id = await service.add({ llm_provider: "mock" });
  const savePersona = (name) =>
    service.send("POST", "/portfolios", { id, yaml: buildPersonaYaml({ llm_provider: "mock", name }), baseVersion: 1 });
  expect((await savePersona("First tab")).status).toBe(201);
  expect((await savePersona("Second tab")).status).toBe(409);
  expect((await service.get(`/portfolios/${id}`)).name).toBe("First tab");
});

test("a same-day round trip in a state file that lists the newest trade first is one closed trade", async () => {
  const trades = [
    ["2025-02-27", "SELL", 195],
    ["2025-02-25", "BUY", 200],
    ["2025-02-20", "SELL", 110],
    ["2025-02-20", "BUY", 100],
  ].map(([timestamp, action, price]) => ({
    timestamp,
    action,
    price,
    ticker: "DIP",
    name: "Dip",
    quantity: 10,
    reasoning: "",
  }));
  await importState("round-trip", JSON.stringify({ cash: 10_050, initial_investment: 10_000, holdings: [], trades }));
  expect(await service.get("/portfolios/round-trip/reflection")).toMatchObject({
    closedTrades: 2,
    realizedProfit: "50.00",
  });
});

test.each(["US\u0000", "\u001b[2J"])("a state file whose currency is %j is rejected", async (currency) => {
  const trades = [
    { timestamp: "2025-02-20", action: "BUY", price: 1, ticker: "DIP", quantity: 1, currency, rate: "1" },
  ];
  const { status, body } = await importState("control", JSON.stringify({ cash: 1, holdings: [], trades }));
  expect(status).toBe(422);
  expect(body.detail).toEqual(expect.stringContaining("currency"));
});

test("a state file may contain a 12 MB string, and a truncated file is rejected", async () => {
  const state = JSON.stringify({ cash: 100, holdings: [], trades: [], note: "x".repeat(12_000_000) });
  expect((await importState("long", state)).body.cash).toBe("100.00");
  expect((await importState("cut", `{"cash": 1, "note": "${'\\"'.repeat(200_000)}`)).status).toBe(422);
});

test("a portfolio with 2,001 lots can be cloned with its holdings", async () => {
  service.setDate(WEEK[4]);
  const holdings = Array.from({ length: 2_000 }, () => ({ ticker: "SPY", name: "SPY", quantity: 1, avg_price: 100 }));
  expect(
    (await importState("many", JSON.stringify({ cash: 1_000, holdings, trades: [] }))).body.detail,
  ).toBeUndefined();
  await service.trade("many", "BUY", "SPY", 1);
  const clone = await service.post("/portfolios/many/clone", { id: "many-more", withHoldings: true });
  expect(clone.holdings).toMatchObject([{ quantity: "2001" }]);
});

test("the market date persists across a restart, and /advance only increases it", async () => {
  const firstService = await startTestService({ COUNCIL_AS_OF: WEEK[0] });
  await firstService.importPrices({ "DIP.csv": buildWeekFile([100, 100, 100, 104, 110]) });
  const id = await firstService.add({ llm_provider: "mock", fee_rate: 0.01 });
  await firstService.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "DIP", quantity: 10 });
  await firstService.stop();
  const { COUNCIL_AS_OF: _date, COUNCIL_HOME: _home, ...env } = firstService.env;
  const secondService = await startTestService(env);
  try {
    expect((await secondService.get("/status")).market.date).toBe(WEEK[0]);
    expect(await secondService.post("/advance", { date: WEEK[3] })).toEqual({ date: WEEK[3], previousDate: WEEK[0] });
    expect((await secondService.get(`/portfolios/${id}`)).value).toBe("10030.00");
    expect((await secondService.send("POST", "/advance", { date: WEEK[1] })).status).toBe(409);
  } finally {
    await secondService.stop();
  }
});

test("the overview chart covers a portfolio's full history, including opening fees, and ends at its total return", async () => {
  const isolatedService = await startTestService({ COUNCIL_AS_OF: "2025-04-01" });
  try {
    const priceFile = "Date,Close\n2025-04-01,100\n2025-05-01,120\n2026-06-01,120";
    await isolatedService.importPrices({ "LONG.csv": priceFile, "SPY.csv": priceFile });
    const id = await isolatedService.add({ llm_provider: "mock", fee_rate: 0.01 });
    await isolatedService.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "LONG", quantity: 50 });
    await isolatedService.post("/advance", { date: "2026-06-01" });
    const {
      dates,
      totals: [{ returns, returnFraction, benchmarkReturns }],
    } = await isolatedService.get("/overview");
    expect(dates[0] < "2025-04-01").toBe(true);
    expect(returns.slice(0, 2)).toEqual([0, -0.005]);
    expect(returns.at(-1)).toBe(0.095);
    expect(returnFraction).toBe(0.095);
    expect(benchmarkReturns?.at(-1)).toBe(
      (await isolatedService.get(`/portfolios/${id}/performance`)).benchmark?.returnFraction,
    );
  } finally {
    await isolatedService.stop();
  }
});
