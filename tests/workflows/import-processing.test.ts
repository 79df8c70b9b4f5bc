import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { loadEntries } from "../../db/portfolio/ledger.ts";
import { buildWeekFile } from "../support/replay.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

let service;

beforeEach(async () => void (service = await startTestService()));
afterEach(() => service.stop());

test("an import processes a foreign holding only once its currency pair is imported too", async () => {
  const importListing = (days) => service.importPrices({ "SAP.DE.csv": buildWeekFile(days) }, { currency: "EUR" });
  const importPair = (days) => service.importPrices({ "EURUSD=X.csv": buildWeekFile(days) });
  await importListing([100]);
  await importPair([1]);
  const id = await service.add({ llm_provider: "mock", fee_rate: 0 });
  await service.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "SAP.DE", quantity: 10, stopLossPrice: 95 });
  await importListing([100, 99, 98, 94, 94]);
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({
    cash: "9000.00",
    upkeepProblem: expect.stringContaining("not entered yet"),
  });
  await importPair([1, 1.02, 1.04, 1.05, 1.05]);
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({ cash: "9987.00", upkeepProblem: null });
});

test("advance stores the days of a shadow account that has had no proposal", async () => {
  await service.importPrices({ "ACME.csv": buildWeekFile([100, 101, 102, 103, 104]) });
  const id = await service.add({ llm_provider: "mock" });
  await service.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "ACME", quantity: 1 });
  await service.post("/advance", { date: "latest" });
  const loadShadowLedger = () => loadEntries(service.dependencies.db, `${id}/shadow/files`);
  await waitUntil(async () => (await loadShadowLedger()).length > 0);
  expect(await loadShadowLedger()).toMatchObject([{ kind: "DEPOSIT" }]);
});
