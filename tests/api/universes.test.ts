import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { loadUniverseMembers } from "../../db/research/universes.ts";
import { MAX_UNIVERSE_TICKERS } from "../../domain/research/universe.ts";
import { hasData, readDataText } from "../support/data.ts";
import { startTestService, type TestService } from "../support/service.ts";

let service: TestService;
beforeAll(async () => {
  service = await startTestService({}, { worker: false });
});
afterAll(() => service.stop());

const INTERVALS = "ticker,start_date,end_date\nOLD,2020-01-02,2021-01-04\nBRK.B,2020-01-02,\nOLD,2022-01-03,\n";
const importUniverse = (name, content) => service.post("/universes", { name, content });
const loadMembers = (name, date) => loadUniverseMembers(service.dependencies.db, name, date);

test("a member leaves on its end date, and changes apply once", async () => {
  await importUniverse("Small", INTERVALS);
  expect(await loadMembers("SMALL", "2021-01-03")).toEqual(["BRK-B", "OLD"]);
  expect(await loadMembers("small", "2021-01-04")).toEqual(["BRK-B"]);
  await expect(loadMembers("small", "2020-01-01")).rejects.toThrow("has no members on 2020-01-01");

  const changes = 'date,add,remove\n2023-05-01,"NEW,VOD.L",OLD\n';
  const summary = { isDated: true, memberCount: 3, tickerCount: 4, firstDate: "2020-01-02", lastDate: "2023-05-01" };
  expect(await importUniverse("small", changes)).toEqual({ name: "small", ...summary, format: "changes", notes: [] });
  await importUniverse("small", changes);
  expect(await service.get("/universes")).toContainEqual({ name: "small", ...summary });
  expect(await service.get("/universes/Small?date=2023-05-02")).toEqual({
    name: "small",
    date: "2023-05-02",
    members: ["BRK-B", "NEW", "VOD.L"],
    notes: ["Its last imported change is on 2023-05-01."],
  });
});

test("a list replaces a universe, and reports its survivorship bias", async () => {
  await importUniverse("listed", INTERVALS);
  const biasNote = expect.stringContaining("survivorship bias");
  const { notes } = await importUniverse("listed", "msft\naapl");
  expect(notes).toEqual(["Replaced the earlier listed, which had 2 members.", biasNote]);
  expect(await service.get("/universes/listed?date=1990-01-02")).toMatchObject({
    members: ["AAPL", "MSFT"],
    notes: [biasNote],
  });
  expect((await importUniverse("listed", "date,add,remove\n2024-01-02,NVDA,")).notes).toEqual([biasNote]);
});

test("a refused file stores nothing", async () => {
  await importUniverse("kept", "AAA");
  const universes = await service.get("/universes");
  const oversizedList = Array.from({ length: MAX_UNIVERSE_TICKERS + 1 }, (_, index) => `T${index}`).join("\n");
  for (const [name, content, status, detail] of [
    ["kept", `${INTERVALS}BAD,never,`, 422, 'members.csv: line 5: "never" is not a date'],
    ["kept", oversizedList, 413, "limited to 20,000 tickers"],
    ["absent", "date,add,remove\n2024-01-02,AAA,", 422, "Import its members first"],
    ["s&p 500", "AAA", 422, "such as sp500"],
  ]) {
    const reply = await service.send("POST", "/universes", { name, fileName: "members.csv", content });
    expect(reply).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });
  }
  expect(await service.get("/universes")).toEqual(universes);
});

test("a removed universe is not found, and the error names the others", async () => {
  await importUniverse("other", "AAA");
  await importUniverse("removed", "AAA");
  expect((await service.send("DELETE", "/universes/removed")).status).toBe(200);
  expect((await service.send("DELETE", "/universes/removed")).status).toBe(404);
  await expect(loadMembers("removed", "2024-01-02")).rejects.toMatchObject({
    kind: "not-found",
    message: expect.stringMatching(/^There is no universe removed\. The imported ones are: .*other/),
  });
});

(hasData ? test : test.skip)("the S&P 500 files give the index's members", async () => {
  await importUniverse("sp500", readDataText("index-members/sp500_ticker_start_end.csv"));
  const changes = readDataText("index-members/sp500_changes_since_2019.csv");
  expect(await importUniverse("sp500", changes)).toEqual(await importUniverse("sp500", changes));
  const members = await loadMembers("sp500", "2025-11-11");
  expect(members).toHaveLength(503);
  expect(members).toContain("BRK-B");
  const findMeta = async (date) => (await loadMembers("sp500", date)).filter((ticker) => /^(FB|META)$/.test(ticker));
  expect(await findMeta("2022-06-08")).toEqual(["FB"]);
  expect(await findMeta("2022-06-09")).toEqual(["META"]);
});
