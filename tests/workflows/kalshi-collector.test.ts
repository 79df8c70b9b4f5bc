import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, expect, jest, test } from "@jest/globals";
import { listStoredFiles, writeFile } from "../../services/prediction/store.ts";
import { removeUnusedFiles } from "../../services/prediction/file-cleanup.ts";
import { DAY_MS } from "../../domain/core/dates.ts";
import { listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { createGate } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const clock = createSettableClock("2026-03-12T15:00:00Z");
let kalshi;
let service;
let marketTickers;

const publishDailyFile = (day, body, extension = ".json") =>
  kalshi.daily.set(`market_data_${day}${extension}`, { body });
const buildDailyRows = (ticker) => [{ ticker_name: ticker, daily_volume: 3 }];
const querySql = async (query) => (await service.post("/kalshi/sql", { query })).rows;

const startCollection = (since = "2026-03-12") => service.post("/kalshi/collection", { since });
const runCollection = async (since?) => waitForCollection(await startCollection(since));

async function waitForCollection(startedCollection) {
  let collection = startedCollection;
  while (collection.lastJob.status === "running") collection = await service.get("/kalshi/collection?waitMs=25000");
  return collection;
}

beforeAll(async () => {
  kalshi = await startFakeKalshi();
  kalshi.pageSize = 100;
  service = await startTestService(kalshi.env, { now: clock.now });
});
afterAll(() => Promise.all([service.stop(), kalshi.close()]));
beforeEach(async () => {
  kalshi.intercept = ({ handle }) => handle();
  kalshi.daily.clear();
  kalshi.markets = [];
  marketTickers = [...listMispriced(kalshi), ...listMispriced(kalshi)].map(({ market }) => market);
  await service.dependencies.db.execute("delete from kalshi_files");
  rmSync(service.dependencies.kalshi.data.directory, { recursive: true, force: true });
});

test("every empty, malformed or missing daily file is reported, and fetched again by the next collection", async () => {
  for (const day of ["03", "04", "05", "06"]) publishDailyFile(`2026-03-${day}`, "");
  publishDailyFile("2026-03-07", "<html>", ".json.gz");
  publishDailyFile("2026-03-08", "<html>");
  publishDailyFile("2026-03-09", [{ ticker_name: "A", high: "dear" }]);
  publishDailyFile("2026-03-10", [{ high: 1 }]);
  publishDailyFile("2026-03-11", "<html>", ".json.gz");
  publishDailyFile("2026-03-11", buildDailyRows(marketTickers[0]));
  const { days, lastJob } = await runCollection("2026-03-01");
  expect(days).toBe(1);
  expect(lastJob.status).toBe("failed");
  for (const expectedText of [
    "8 daily files",
    "2026-03-03 to 2026-03-06 (it is empty)",
    "2026-03-07 (it is not a complete gzip file)",
    "2026-03-08 (it is not a complete JSON list)",
    "2026-03-09 (a price or a count is not a number)",
    "2026-03-10 (a row has no ticker)",
    "no daily file for 2 days: 2026-03-01 to 2026-03-02",
  ])
    expect(lastJob.reason).toContain(expectedText);
  kalshi.daily.clear();
  publishDailyFile("2026-03-06", buildDailyRows(marketTickers[0]));
  expect(await runCollection("2026-03-05")).toMatchObject({
    days: 2,
    lastJob: { status: "done", reason: expect.stringContaining("2026-03-05, 2026-03-07 to 2026-03-10") },
  });
});

test("concurrent requests share one collection, which retains its start date and retries through a short outage", async () => {
  await runCollection("2026-03-05");
  const gate = createGate();
  let remainingFailureCount = 4;
  kalshi.intercept = async ({ handle }) => {
    await gate.opened;
    return remainingFailureCount-- > 0 ? { status: 503, body: {} } : handle();
  };
  const collections = await Promise.all([1, 2, 3].map(() => service.post("/kalshi/collection", {})));
  const joinedCollection = await startCollection();
  gate.open();
  expect(new Set(collections.map(({ lastJob }) => lastJob.id)).size).toBe(1);
  expect((await waitForCollection(joinedCollection)).lastJob).toMatchObject({
    id: collections[0].lastJob.id,
    status: "done",
    reason: expect.stringContaining("7 days: 2026-03-05"),
  });
});

test("a start date in the future is rejected", async () => {
  const { body } = await service.send("POST", "/kalshi/collection", { since: "2026-03-13" });
  expect(body.detail).toContain("in the future");
});

test("a market missing from one listing retains its row, and a fetched row replaces an unknown one", async () => {
  const listStoredMarkets = () =>
    querySql("select status, title from v_markets where ticker like 'SHY-%' order by ticker");
  const [listedMarket, unlistedMarket] = ["SHY-1-A", "SHY-1-B"].map((ticker) => ({
    ticker,
    event: "SHY-1",
    yes: [],
    no: [],
  }));
  kalshi.markets.push(listedMarket);
  await runCollection();
  kalshi.markets.pop();
  publishDailyFile("2026-03-10", buildDailyRows(unlistedMarket.ticker));
  await runCollection("2026-03-10");
  expect(await listStoredMarkets()).toEqual([
    { status: "active", title: "Event SHY-1: Outcome SHY-1-A" },
    { status: "unknown", title: null },
  ]);
  kalshi.markets.push({ ...listedMarket, wire: { status: "finalized", result: "yes" } }, unlistedMarket);
  await runCollection();
  expect(await listStoredMarkets()).toMatchObject([{ status: "finalized" }, { status: "active" }]);
});

test("a malformed market is skipped and reported, and a collection or scan fails only if all are malformed", async () => {
  await runCollection();
  const malformedFields = { volume_fp: undefined };
  kalshi.market(marketTickers[0]).wire = malformedFields;
  const { openMarkets, lastJob } = await runCollection();
  expect(openMarkets).toEqual(kalshi.markets.length - 1);
  expect(lastJob.status).toBe("done");
  expect(lastJob.reason).toContain(`1 listed market that could not be read: ${marketTickers[0]} (its volume_fp`);
  expect(await querySql(`select status from v_markets where ticker = '${marketTickers[0]}'`)).toEqual([
    { status: "active" },
  ]);
  expect(await service.get("/kalshi/scan")).toMatchObject({ skipped: [{ market: marketTickers[0] }], findings: [{}] });

  kalshi.markets = kalshi.markets.map((market) => ({ ...market, wire: malformedFields }));
  expect((await service.send("GET", "/kalshi/scan")).body.detail).toContain("No market could be read");
  expect(await runCollection()).toMatchObject({ openMarkets, lastJob: { status: "failed" } });
});

test("events without markets fail the scan instead of giving an empty result", async () => {
  const events = [{ event_ticker: "E", mutually_exclusive: false }];
  kalshi.intercept = () => ({ body: { events } });
  expect((await service.send("GET", "/kalshi/scan")).body.detail).toContain("1 open event with no markets");
});

test.each([{ status: 404, body: {} }, { body: { orderbook_fp: 1 } }])(
  "a scan skips a market whose order book response is %j",
  async (invalidResponse) => {
    kalshi.intercept = ({ path, handle }) => (path.includes(marketTickers[0]) ? invalidResponse : handle());
    expect(await service.get("/kalshi/scan")).toMatchObject({
      skipped: [{ market: marketTickers[0] }],
      findings: [{}],
    });
    kalshi.intercept = ({ path, handle }) => (path.endsWith("orderbook") ? invalidResponse : handle());
    expect((await service.send("GET", "/kalshi/scan")).body.detail).toContain("No market could be read");
  },
);

test("replaced and orphaned files are removed only after the retention period", async () => {
  const { dependencies } = service;
  const listDataFiles = () => readdirSync(dependencies.kalshi.data.directory).sort();
  await runCollection();
  await runCollection();
  await writeFile(
    dependencies,
    "",
    { kind: "daily", part: "orphan", days: [] },
    async ({ path }) => (writeFileSync(path, ""), 1),
  );
  const filesBefore = listDataFiles();
  await removeUnusedFiles(dependencies);
  expect(listDataFiles()).toEqual(filesBefore);
  const nowSpy = jest.spyOn(Date, "now").mockReturnValue(Date.now() + DAY_MS);
  await removeUnusedFiles(dependencies).finally(() => nowSpy.mockRestore());
  expect(listDataFiles()).toEqual((await listStoredFiles(dependencies)).map(({ name }) => name).sort());
});

test("a missing file fails only the views that read it", async () => {
  publishDailyFile("2026-03-11", buildDailyRows(marketTickers[0]));
  await runCollection("2026-03-11");
  rmSync((await listStoredFiles(service.dependencies)).find(({ kind }) => kind === "daily").path);
  expect(await querySql("from v_latest_markets limit 1")).toHaveLength(1);
  for (const query of ["select count(*) from V_DAILY", "from v_daily_with_meta where ticker = 'A'"])
    expect((await service.send("POST", "/kalshi/sql", { query })).body.detail).toContain("is missing");
});
