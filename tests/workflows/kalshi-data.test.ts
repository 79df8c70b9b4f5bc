// Kalshi's collector, scanner and sandbox. No test reads state that another test writes.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from "@jest/globals";
import { replaceFiles } from "../../db/prediction/files.ts";
import { runInTemporaryDirectory, runScript, writeFile } from "../../services/prediction/store.ts";
import { listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { waitUntil } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const TEST_TIMEOUT_MS = 600_000;
/** Longer than `TEST_TIMEOUT_MS`, so that a task reaches it only through `shortenSandboxTimeout`. */
const SANDBOX_SECONDS = 900;
const SHORT_TIMEOUT_MS = 500;
const POLL_INTERVAL_MS = 200;

jest.setTimeout(TEST_TIMEOUT_MS);

const buildDailyRow = (ticker, overrides) => ({
  date: "",
  ticker_name: ticker,
  report_ticker: "OLD",
  payout_type: "Binary Option",
  open_interest: 7,
  daily_volume: 3,
  block_volume: 0,
  high: 62,
  low: 55,
  status: "active",
  ...overrides,
});

/** Starts a service, and a fake exchange with three open events and one archived market. */
async function startFixture(serviceOptions) {
  const kalshi = await startFakeKalshi();
  kalshi.throttleEvery = 7;
  const legs = [...listMispriced(kalshi), ...listMispriced(kalshi), ...listMispriced(kalshi)];
  kalshi.markets.push({
    ticker: "OLD-1-X",
    event: "OLD-1",
    yes: [],
    no: [],
    archived: true,
    wire: { status: "finalized", result: "no" },
  });
  const service = await startTestService(
    { ...kalshi.env, KALSHI_SANDBOX_SECONDS: String(SANDBOX_SECONDS), KALSHI_SANDBOX_MB: "400" },
    { now: createSettableClock("2026-03-03T15:00:00Z").now, ...serviceOptions },
  );
  return {
    kalshi,
    legs,
    service,
    dataDirectory: join(service.home, "kalshi", "real"),
    querySql: async (query) => (await service.post("/kalshi/sql", { query })).rows,
    getSqlError: async (query) => (await service.send("POST", "/kalshi/sql", { query })).body.detail,
    stopServers: () => Promise.all([service.stop(), kalshi.close()]),
  };
}

/** Settles the first event, and closes one market of the second. */
function closeMarkets({ kalshi, legs }) {
  for (const { market } of legs.slice(0, 3)) kalshi.market(market).wire = { status: "finalized", result: "yes" };
  kalshi.market(legs[3].market).wire = { close_time: "2020-01-01T00:00:00Z" };
}

describe("the collector", () => {
  let fixture;
  beforeAll(async () => {
    fixture = await startFixture({ worker: true });
  });
  afterAll(() => fixture.stopServers());

  function publishDailyFile(day, rows, extension = ".json") {
    const body = extension === ".json" ? rows : gzipSync(JSON.stringify(rows));
    fixture.kalshi.daily.set(`market_data_${day}${extension}`, { body });
  }

  async function runCollection() {
    const { service } = fixture;
    let collection = await service.post("/kalshi/collection", { since: "2026-02-25" });
    while (collection.lastJob.status === "running") collection = await service.get("/kalshi/collection?waitMs=25000");
    return collection;
  }

  /** It stores every page and both formats of daily file, and names the file that it cannot parse. */
  async function expectFirstCollection() {
    const { legs, querySql } = fixture;
    publishDailyFile("2026-02-25", [buildDailyRow("OLD-1-X"), buildDailyRow("GONE-1-X")]);
    publishDailyFile(
      "2026-02-27",
      [buildDailyRow("OLD-1-X", { high: "63.5", daily_volume: "4.25", old_ticker_name: "X" })],
      ".json.gz",
    );
    publishDailyFile("2026-02-28", '[{"ticker_name": "OLD-1-X", "high": 1}, {"ticker_na');
    publishDailyFile("2026-03-02", [buildDailyRow(legs[0].market)]);
    expect(await runCollection()).toMatchObject({
      openMarkets: 9,
      days: 3,
      dailyRows: 4,
      missingDays: 3,
      lastJob: { status: "failed", reason: expect.stringContaining("2026-02-28") },
    });
    expect(
      await querySql(
        "select date, high, daily_volume, title, result, rules from v_daily_with_meta where ticker = 'OLD-1-X' order by date",
      ),
    ).toMatchObject([
      {
        date: "2026-02-25",
        high: "0.6200",
        title: "Event OLD-1: Outcome OLD-1-X",
        result: "no",
        rules: expect.stringContaining("resolves to Yes"),
      },
      { date: "2026-02-27", high: "0.6350", daily_volume: "4.25" },
    ]);
  }

  /** It fetches only the missing days and removes closed markets, while concurrent queries succeed. */
  async function expectIncrementalCollection() {
    const { kalshi, querySql } = fixture;
    publishDailyFile("2026-02-26", [buildDailyRow("OLD-1-X")]);
    publishDailyFile("2026-02-28", [buildDailyRow("OLD-1-X")]);
    closeMarkets(fixture);
    kalshi.calls.length = 0;
    let isCollecting = true;
    const rowCounts = [];
    async function pollRowCount() {
      for (; isCollecting; await sleep(POLL_INTERVAL_MS))
        rowCounts.push((await querySql("select count(*) as n from v_daily_with_meta"))[0].n);
    }
    const [collection] = await Promise.all([runCollection().finally(() => (isCollecting = false)), pollRowCount()]);
    expect(collection).toMatchObject({ days: 5, dailyRows: 6, lastJob: { status: "done" } });
    expect(rowCounts).toEqual(rowCounts.toSorted((first, second) => first - second));
    expect(kalshi.calls.filter(({ path }) => /02-25|02-27|03-02/.test(path))).toEqual([]);
    expect(await querySql("select count(*) as n from v_latest_markets")).toEqual([{ n: 5 }]);
    expect(
      await querySql(
        "select count(*) as n, count(distinct ticker) as tickers, count(settlement_value) as settled from v_markets",
      ),
    ).toEqual([{ n: 11, tickers: 11, settled: 4 }]);
  }

  /** It fetches a deleted file again when its Schedule fires. */
  async function expectScheduledRecovery() {
    const { service, dataDirectory, querySql, getSqlError } = fixture;
    for (const name of readdirSync(dataDirectory))
      if (name.startsWith("daily-2026-03")) rmSync(join(dataDirectory, name));
    expect(await getSqlError("from v_daily")).toMatch(/is missing/);
    const { lastJob: previousJob } = await service.get("/kalshi/collection");
    await service.post("/kalshi/collection/schedule", { everyMinutes: 600, since: "2026-03-02" });
    const schedule = service.dependencies.temporal.schedule.getHandle("kalshi-collection");
    await schedule.trigger();
    const scheduledJob = await waitUntil(async () => {
      await sleep(POLL_INTERVAL_MS);
      const { lastJob } = await service.get("/kalshi/collection?waitMs=25000");
      return lastJob.id !== previousJob.id && lastJob.status !== "running" && lastJob;
    }, TEST_TIMEOUT_MS);
    expect(scheduledJob.status).toBe("done");
    expect(await querySql("select count(*) as n from v_daily")).toEqual([{ n: 6 }]);
    await service.post("/kalshi/collection/schedule", { everyMinutes: null });
    // A concurrent reconciler pass can create the Schedule again, and then its next pass deletes it.
    const describeError = await waitUntil(
      () =>
        schedule.describe().then(
          () => sleep(POLL_INTERVAL_MS),
          (error) => error,
        ),
      TEST_TIMEOUT_MS,
    );
    expect(describeError.message).toMatch(/not found/i);
  }

  // Each collection continues from the files of the previous one, so they are steps of one test.
  test("starts with empty views, stores every page, fetches only missing days, and restores a deleted file", async () => {
    expect(
      await fixture.querySql("select count(*) as n from v_daily_with_meta, v_latest_markets, v_active_recommendations"),
    ).toEqual([{ n: 0 }]);
    await expectFirstCollection();
    await expectIncrementalCollection();
    await expectScheduledRecovery();
  });
});

describe("without a worker", () => {
  let fixture;

  async function storeDailyRows(day, rows) {
    const { dependencies } = fixture.service;
    const { name, write } = dependencies.kalshi.data;
    await runInTemporaryDirectory(dependencies, async (scratchDirectory) => {
      const jsonPath = join(scratchDirectory, "day.json");
      writeFileSync(jsonPath, JSON.stringify(rows));
      const metadata = { kind: "daily", part: day.slice(0, 7), days: [day] };
      const file = await writeFile(dependencies, scratchDirectory, metadata, (target) =>
        write("daily", [target, jsonPath, day]),
      );
      await replaceFiles(dependencies.db, name, [], [file]);
    });
  }

  /** Makes the next sandbox task's timeout of `SANDBOX_SECONDS` fire after `SHORT_TIMEOUT_MS`. */
  async function shortenSandboxTimeout() {
    // The timeout includes the start of a process, so one is started first.
    await runTestScript("return 1", { warmUp: "select 1" });
    const createTimeout = AbortSignal.timeout.bind(AbortSignal);
    const spy = jest.spyOn(AbortSignal, "timeout").mockImplementation((timeoutMs) => {
      if (timeoutMs !== SANDBOX_SECONDS * 1_000) return createTimeout(timeoutMs);
      spy.mockRestore();
      return createTimeout(SHORT_TIMEOUT_MS);
    });
  }

  function runTestScript(code, queries = {}) {
    return runScript(fixture.service.dependencies, { code, queries }, { factor: 2 }, new AbortController().signal);
  }

  function readDataFiles() {
    const { dataDirectory } = fixture;
    return readdirSync(dataDirectory).map((name) => ({
      name,
      content: readFileSync(join(dataDirectory, name), "base64"),
    }));
  }

  /** A thread or a process can exit between the listing and the read. */
  function readProcFile(path) {
    try {
      return readFileSync(`/proc/${path}`, "utf8");
    } catch (error) {
      if (error.code === "ENOENT" || error.code === "ESRCH") return undefined;
      throw error;
    }
  }

  function listDataProcessEnvironments() {
    return readdirSync("/proc/self/task")
      .flatMap((threadId) => readProcFile(`self/task/${threadId}/children`)?.split(" ") ?? [])
      .filter((pid) => pid && readProcFile(`${pid}/cmdline`)?.includes("data-process"))
      .flatMap((pid) => readProcFile(`${pid}/environ`) ?? []);
  }

  beforeAll(async () => {
    process.env.PLANTED_SECRET = "in the environment";
    fixture = await startFixture({ worker: false });
    closeMarkets(fixture);
    const rows = Array.from({ length: 6 }, (_, index) => buildDailyRow(`OLD-${index}-X`));
    await storeDailyRows("2026-02-25", rows);
  });
  afterEach(() => void jest.restoreAllMocks());
  afterAll(() => {
    delete process.env.PLANTED_SECRET;
    return fixture.stopServers();
  });

  test("the scanner reads live order books", async () => {
    const { findings, events } = await fixture.service.get("/kalshi/scan");
    expect(events).toBe(2);
    expect(findings).toHaveLength(2);
    expect(findings[0]).toMatchObject({ kind: "exclusive", contracts: 50, profitUsd: "3.20" });
  });

  test("SQL writes nothing", async () => {
    const { dataDirectory, getSqlError } = fixture;
    const filesBefore = readDataFiles();
    const writeQueries = [
      `copy (select 1) to '${dataDirectory}/${filesBefore[0].name}'`,
      `select 1; copy (select 1) to '${dataDirectory}/new.csv'`,
      `attach '${dataDirectory}/new.db'`,
      `export database '${dataDirectory}'`,
      "drop view v_daily",
      "create table t as select 1",
      "set enable_external_access = true",
      "install httpfs",
      `explain analyze copy (select 1) to '${dataDirectory}/new.csv'`,
    ];
    for (const query of writeQueries)
      expect({ query, error: await getSqlError(query) }).toEqual({
        query,
        error: expect.stringContaining("Only one SELECT"),
      });
    expect(await getSqlError(`from query('copy (select 1) to ''${dataDirectory}/new.csv''')`)).toMatch(/not allowed/);
    expect(readDataFiles()).toEqual(filesBefore);
  });

  test("SQL reads no other file, host or environment variable", async () => {
    const { kalshi, service, dataDirectory, getSqlError } = fixture;
    const secretPath = join(service.home, "secret.csv");
    writeFileSync(secretPath, "name\nhunter2\n");
    kalshi.calls.length = 0;
    for (const query of [
      `from '${secretPath}'`,
      `from '${dataDirectory}/../../secret.csv'`,
      `from read_text('${secretPath}')`,
      `describe from read_csv('${secretPath}')`,
      `from glob('${service.home}/*')`,
      `from '${kalshi.env.KALSHI_DAILY_URL}/a.csv'`,
      "select getenv('PLANTED_SECRET')",
    ]) {
      expect({ query, error: await getSqlError(query) }).toEqual({
        query,
        error: expect.stringMatching(/not allowed|Permission Error|does not exist|disabled/),
      });
    }
    expect(kalshi.calls).toEqual([]);
  });

  test("the sandbox process has no environment variables", async () => {
    // The pool terminates a process that earlier tasks have enlarged, so the second query always leaves an idle one.
    await fixture.querySql("select 1");
    await fixture.querySql("select 1");
    const isLinux = process.platform === "linux";
    const environments = isLinux ? listDataProcessEnvironments() : [];
    expect(environments.length > 0).toBe(isLinux);
    for (const environment of environments) expect(environment).toMatch(/^(NODE_CHANNEL_\w+=\w+\0)*$/);
  });

  test("SQL is stopped at the time, memory and output limits, and the next query succeeds", async () => {
    const { service, getSqlError } = fixture;
    await shortenSandboxTimeout();
    expect(await getSqlError("select sum(hash(range)) from range(1000000000000)")).toContain(
      `limit of ${SANDBOX_SECONDS} seconds`,
    );
    expect(await getSqlError("select len(list(repeat(range::varchar, 1000000))) from range(10000)")).toMatch(
      /400 MB of memory|Out of Memory/,
    );
    expect(await getSqlError("select repeat('a', 1000) from range(50000)")).toMatch(/limit of 20 MB/);
    expect(await service.post("/kalshi/sql", { query: "from range(1000000000000)", maxRows: 2 })).toEqual({
      columns: ["range"],
      rows: [{ range: 0 }, { range: 1 }],
      truncated: true,
    });
  });

  test("a script receives its queries and arguments, and no host API", async () => {
    const output = await runTestScript("console.log('rows', data.days.length); return data.days[0].n * args.factor", {
      days: "select count(*) as n from v_daily",
    });
    expect(JSON.parse(output)).toEqual({ result: 12, log: ["rows 1"] });
    const listHostTypes =
      "return [typeof process, typeof require, typeof fetch, typeof std, typeof os, typeof setTimeout, typeof data.constructor.constructor('return this')().process]";
    expect(new Set(JSON.parse(await runTestScript(listHostTypes)).result)).toEqual(new Set(["undefined"]));
    await expect(runTestScript("return import('node:fs')")).rejects.toThrow("cannot wait");
    await expect(runTestScript("return 1", { bad: "drop view v_daily" })).rejects.toThrow("Only one SELECT");
  });

  test("a script is stopped at the time limit", async () => {
    await shortenSandboxTimeout();
    await expect(runTestScript("/(a+)+$/.test('a'.repeat(60) + '!')")).rejects.toThrow(
      `limit of ${SANDBOX_SECONDS} seconds`,
    );
  });

  test.each([
    ["memory", "const all = []; for (;;) all.push(new Uint8Array(1e7).fill(1))", /out of memory|MB of memory/],
    ["stack", "const f = () => f() + 1; f()", /stack overflow/i],
    ["output", "return 'a'.repeat(1e6)", /limit of 100000 characters/],
  ])("a script is stopped at the %s limit", async (_limit, code, expectedError) => {
    await expect(runTestScript(code)).rejects.toThrow(expectedError);
  });
});
