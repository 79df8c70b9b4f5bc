import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { buildWeekFile, startReplayService, WEEK } from "../support/replay.ts";

let service;
beforeAll(async () => void (service = await startReplayService()));
afterAll(() => service.stop());

const importWeek = (ticker, days, sharedColumns?, options?) =>
  service.importPrices({ [`${ticker}.csv`]: buildWeekFile(days, sharedColumns) }, options);
const listPriceIssues = async (ticker) =>
  (await service.get("/price-issues")).filter((issue) => issue.ticker === ticker);

test.each([
  ["LOW.L", 6.11],
  ["HIGH.L", 61_100],
])("a bar of %s that is wrong by a factor of 100 triggers no sale", async (ticker, erroneousClose) => {
  await importWeek(ticker, [610, 612, erroneousClose, 613, 615], { Currency: "GBp" });
  const id = await service.openPosition(
    ticker,
    500,
    { stopLossPrice: 550, takeProfitPrice: 700 },
    { display_currency: "GBP" },
  );
  expect(await service.readOn(id)).toMatchObject({ value: "10025.00", holdings: [{ quantity: "500" }] });
});

test("an implausible low is quarantined and reported in an alert and the prompt, and accepting it triggers the stop", async () => {
  await importWeek("WICK", [300, 301, { Close: 300, Low: 2.99 }, 302, 303]);
  const id = await service.openPosition("WICK", 10, { stopLossPrice: 200 });
  expect((await service.readOn(id)).holdings).toMatchObject([{ quantity: "10" }]);
  expect(await listPriceIssues("WICK")).toMatchObject([{ subject: "bar", date: WEEK[2] }]);
  expect(await service.get("/alerts")).toContainEqual(
    expect.objectContaining({ title: expect.stringContaining("WICK") }),
  );
  expect((await service.post(`/portfolios/${id}/preview`)).steps[0].prompt).toMatch(/WICK.*2025-03-05.*low of 2.99/);
  await service.post(`/price-issues/WICK/${WEEK[2]}/accept`);
  expect(await service.readOn(id)).toMatchObject({ cash: "9000.00", holdings: [] });
});

test("a rejected bar remains excluded when the same file is imported again", async () => {
  const days = [300, 301, { Close: 300, High: 3_000 }, 302, 303];
  await importWeek("AGAIN", days);
  await service.post(`/price-issues/AGAIN/${WEEK[2]}/reject`);
  await importWeek("AGAIN", days);
  expect(await listPriceIssues("AGAIN")).toEqual([]);
  expect((await service.get("/prices/AGAIN")).bars).toHaveLength(4);
});

test("a genuine price drop triggers the stop on the same day, without a later bar to confirm it", async () => {
  await importWeek("FALL", [100, 101, { Close: 35, Open: 42, High: 44, Low: 33, Volume: 40_000 }]);
  const id = await service.openPosition("FALL", 10, { stopLossPrice: 90 });
  expect(await service.readOn(id, WEEK[2])).toMatchObject({ cash: "9420.00", holdings: [] });
});

test("a dividend of about twice an unchanged price is quarantined and not paid", async () => {
  await importWeek("HUGE", [1.45, 1.45, { Close: 1.45, Dividends: 2.8 }, 1.45, 1.45]);
  expect((await service.readOn(await service.openPosition("HUGE", 1_000))).cash).toBe("8550.00");
  expect(await listPriceIssues("HUGE")).toMatchObject([{ subject: "dividend" }]);
});

test("a special dividend lowers the stop by its amount, so the stop is not triggered", async () => {
  await importWeek("SPEC", [100, 100, { Close: 80, Dividends: 20 }, 80, 80]);
  expect(await service.readOn(await service.openPosition("SPEC", 50, { stopLossPrice: 90 }))).toMatchObject({
    value: "10000.00",
    holdings: [{ quantity: "50", lots: [{ stopLossPrice: "70.00" }] }],
  });
});

test("a dividend added by a later import is paid once, even after the holding was sold", async () => {
  await importWeek("LATE", [50, 50, 49.5, 49.5, 49.5]);
  const id = await service.openPosition("LATE", 100);
  await service.readOn(id, WEEK[3]);
  await service.trade(id, "SELL", "LATE", 100);
  expect((await service.readOn(id)).cash).toBe("9950.00");
  for (let importIndex = 0; importIndex < 2; importIndex++) {
    await importWeek("LATE", [50, 50, { Close: 49.5, Dividends: 0.5 }, 49.5, 49.5]);
    expect((await service.readOn(id)).cash).toBe("10000.00");
  }
});

test("a dividend on a row without a close is paid", async () => {
  await importWeek("ODD", [50, 50, { Close: "null", Dividends: 0.5 }, 49.5, 49.5]);
  expect((await service.readOn(await service.openPosition("ODD", 100))).cash).toBe("5050.00");
});

test("a split whose date differs by one day between two files is applied once", async () => {
  await importWeek("TWICE", [50.25, 50.25, { Close: 50.25, "Stock Splits": 2 }]);
  await importWeek("TWICE", [null, null, null, { Close: 50.25, "Stock Splits": 2 }, 50.25]);
  expect((await service.readOn(await service.openPosition("TWICE", 50))).holdings).toMatchObject([{ quantity: "100" }]);
});

test("a USD dividend of a GBp listing is paid in USD", async () => {
  await importWeek("GBPUSD=X", Array(5).fill(1.25));
  await importWeek("PAYS.L", [800, 800, { Close: 780, Dividends: "0.25 USD" }, 780, 780], { Currency: "GBp" });
  const id = await service.openPosition("PAYS.L", 100);
  await service.readOn(id);
  expect(await service.listEntries(id, "DIVIDEND")).toMatchObject([{ amount: "25.00" }]);
});

test("a stop price in GBP on a GBp listing is rejected", async () => {
  await importWeek("PENCE.L", Array(5).fill(610), { Currency: "GBp" });
  await expect(
    service.openPosition("PENCE.L", 10, { stopLossPrice: 5.5 }, { display_currency: "GBP" }),
  ).rejects.toThrow(/GBp|pence/);
});

test("an order for a halted ticker is not filled", async () => {
  const haltedBar = { Close: 20, Volume: 0 };
  await importWeek("HALT", [21, 20, haltedBar, haltedBar, haltedBar]);
  const id = await service.openPosition("HALT", 10);
  await service.readOn(id);
  await service.trade(id, "SELL", "HALT", 10).catch(() => undefined);
  expect((await service.readOn(id)).holdings).toMatchObject([{ quantity: "10" }]);
});

test("a file with no currency defaults to its exchange's currency, but a London file requires --currency", async () => {
  await importWeek("RUPEE.NS", [1_500, 1_510]);
  expect((await service.get("/prices/RUPEE.NS")).currency).toBe("INR");
  await expect(importWeek("DOUBT.L", [610, 612])).rejects.toThrow("Set the currency");
  await importWeek("DOUBT.L", [610, 612], {}, { currency: "GBp" });
  expect((await service.get("/prices/DOUBT.L")).currency).toBe("GBp");
});

test("a revised dividend takes effect when it is accepted, and a revised bar when it is imported with replace", async () => {
  await importWeek("REVS", [50, 50, { Close: 49, Dividends: 0.25 }, 49, 49]);
  const id = await service.openPosition("REVS", 100, { stopLossPrice: 45 });
  expect((await service.readOn(id)).cash).toBe("5025.00");
  await importWeek("REVS", [50, 50, { Close: 49, Dividends: 1.25 }, 49, 49]);
  expect((await service.readOn(id)).cash).toBe("5025.00");
  await service.post(`/price-issues/REVS/${WEEK[2]}/accept`);
  expect((await service.readOn(id)).cash).toBe("5125.00");
  await importWeek("REVS", [null, null, null, { Close: 49, Low: 44 }], {}, { replace: true });
  expect(await service.readOn(id)).toMatchObject({ cash: "9625.00", holdings: [] });
});

test.each([
  [1.25, 50, "75"],
  [1.25, 100, "25"],
  [0.8, 50, "30"],
])("a split of %d that is listed after a sale of %d shares leaves %s", async (ratio, soldCount, quantity) => {
  const ticker = `${ratio > 1 ? "FW" : "RV"}${soldCount < 100 ? "P" : "A"}`;
  const postSplitPrice = 100 / ratio;
  await importWeek(ticker, [100, 100, postSplitPrice, postSplitPrice, postSplitPrice]);
  const id = await service.openPosition(ticker, 100);
  await service.readOn(id, WEEK[3]);
  await service.trade(id, "SELL", ticker, soldCount);
  await importWeek(ticker, [
    100,
    100,
    { Close: postSplitPrice, "Stock Splits": ratio },
    postSplitPrice,
    postSplitPrice,
  ]);
  expect(await service.readOn(id)).toMatchObject({ value: "10000.00", holdings: [{ quantity }] });
  const { curve } = await service.get(`/portfolios/${id}/performance`);
  expect(new Set(curve.map(({ user }) => user))).toEqual(new Set(["10000.00"]));
  await service.get(`/portfolios/${id}/reflection`);
  expect((await service.post(`/portfolios/${id}/clone`, { id: `${id}-copy`, withHoldings: true })).value).toBe(
    "10000.00",
  );
});

test("an alert identifies a stop sale on a bar that the next bar shows to be an outlier", async () => {
  await importWeek("BACK", [100, 100, 60]);
  const id = await service.openPosition("BACK", 10, { stopLossPrice: 80 });
  await service.readOn(id, WEEK[2]);
  await importWeek("BACK", [null, null, null, 100, 100]);
  const [sale] = await service.listEntries(id, "SELL");
  expect((await service.get("/alerts")).map(({ text }) => text)).toContainEqual(
    expect.stringContaining(`undo entry ${sale.id}`),
  );
  await service.post(`/portfolios/${id}/undo`, { entryId: sale.id });
  expect((await service.readOn(id)).value).toBe("10000.00");
});
