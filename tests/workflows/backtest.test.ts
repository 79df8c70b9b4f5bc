import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { loadArticles } from "../../db/market/news.ts";
import { reportSchema } from "../../domain/backtest/report.ts";
import { readDataText } from "../support/data.ts";
import { createCallScript, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { describeWithData, generatePriceFiles } from "../support/fixtures.ts";
import { waitUntil, createGate } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

const GRID = { tickers: ["AAA", "BBB"], start: "2024-01-01", end: "2024-03-01", benchmark: "INDEX" };
const PAID_REQUEST = { ...GRID, model: "openai:gpt-6.2-sol", mode: "simple", maxCostUsd: 5 };
let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(models.env);
  await service.importPrices(generatePriceFiles(["AAA", "BBB", "CCC", "DDD", "EEE", "INDEX"]));
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => {
  models.requests.length = 0;
  models.script = createCallScript("BUY");
});

const loadTranscript = ({ id }, ticker, date) => service.get(`/backtests/${id}/calls/${ticker}/${date}`);
const sortByStep = (turns) => turns.toSorted((a, b) => a.step.localeCompare(b.step));

test.each(["research", "debate"])(
  "the batch and per-call drivers give the same %s report, from the same prompts",
  async (mode) => {
    const batchReport = await service.backtest({ ...GRID, mode });
    const perCallReport = await service.backtest({ ...GRID, mode, driver: "per-call" });
    expect(reportSchema.parse(batchReport).summary.cells.graded).toBe(6);
    expect(perCallReport.calls).toEqual(batchReport.calls);
    expect(perCallReport.summary).toEqual(batchReport.summary);
    expect(perCallReport.manifest.resultsHash).toEqual(batchReport.manifest.resultsHash);
    expect(sortByStep(await loadTranscript(perCallReport, "AAA", "2024-01-22"))).toEqual(
      sortByStep(await loadTranscript(batchReport, "AAA", "2024-01-22")),
    );
  },
);

test("a paid backtest sends the mock's prompts with the instruction on tools, without search, and its estimate sends no request", async () => {
  const estimate = await service.post("/backtests/estimate", PAID_REQUEST);
  expect(estimate).toMatchObject({
    cells: 6,
    calls: 6,
    verdictPossible: false,
    notes: [expect.stringContaining("training cutoff")],
  });
  expect((await service.send("POST", "/backtests", { ...PAID_REQUEST, maxCostUsd: undefined })).body.detail).toMatch(
    /maxCostUsd: is required.*about \$0/,
  );
  expect(models.requests).toEqual([]);

  const report = await service.backtest(PAID_REQUEST);
  expect(report).toMatchObject({
    verdict: { code: "contaminated" },
    summary: { costUsd: "0.024", actions: { BUY: 6 } },
    costUsd: "0.024",
  });
  expect(report.segments.map(({ name, cells }) => [name, cells])).toEqual([
    ["all", 6],
    ["before-cutoff", 6],
    ["after-cutoff", 0],
  ]);
  expect(models.requests.filter(({ search }) => search)).toEqual([]);
  expect(models.requests.reduce((sum, { prompt }) => sum + prompt.length, 0)).toBe(estimate.promptCharacters);
  const [{ prompt }] = await loadTranscript(await service.backtest({ ...GRID, mode: "simple" }), "BBB", "2024-02-12");
  expect(models.requests.map((request) => request.prompt.replace(/Use any tools.*\n\n/, ""))).toContain(prompt);
});

test("a failed call is counted as failed, and a replay uses the stored responses", async () => {
  models.script = (modelRequest) =>
    modelRequest.prompt.includes("AAA, and the date is 2024-01-22")
      ? buildVendorError(400)
      : createCallScript("HOLD")(modelRequest);
  const report = await service.backtest(PAID_REQUEST);
  expect(report.summary).toMatchObject({ cells: { graded: 5, failed: 1 }, actions: { HOLD: 5 } });
  expect(await service.backtest(report.manifest, "/backtests/replay")).toMatchObject({
    reproduced: true,
    calls: report.calls,
    costUsd: "0",
  });
  expect(models.requests).toHaveLength(6);
  expect(
    (await service.backtest({ ...report.manifest, resultsHash: "0".repeat(64) }, "/backtests/replay")).reproduced,
  ).toBe(false);
  const editedManifest = { ...report.manifest, config: { ...report.manifest.config, strategy: "Another" } };
  expect((await service.send("POST", "/backtests/replay", editedManifest)).status).toBe(409);
});

test("a backtest is reproduced after its prices are replaced, and on another service with identical prices", async () => {
  const report = await service.backtest({ ...GRID, tickers: ["CCC"] });
  await service.importPrices({ "CCC.csv": "Date,Open,Close\n2024-01-23,101,101" }, { replace: true });
  expect((await service.backtest({ ...GRID, tickers: ["CCC"] })).calls).not.toEqual(report.calls);
  expect((await service.backtest(report.manifest, "/backtests/replay")).reproduced).toBe(true);

  const otherService = await startTestService();
  try {
    await otherService.importPrices(generatePriceFiles(["AAA", "CCC", "BBB", "DDD", "EEE", "INDEX"]));
    expect((await otherService.backtest(report.manifest, "/backtests/replay")).reason).toContain(
      "not what the manifest hashed",
    );
    await otherService.importPrices(generatePriceFiles(["AAA", "BBB", "CCC"]), { replace: true });
    expect((await otherService.backtest(report.manifest, "/backtests/replay")).reproduced).toBe(true);
  } finally {
    await otherService.stop();
  }
});

test("a capped backtest resumes with a higher cap, and repeats no request", async () => {
  const cappedReport = await service.backtest({ ...PAID_REQUEST, maxCostUsd: 0.075 });
  expect(cappedReport).toMatchObject({
    status: "capped",
    reason: expect.stringContaining("this job's cap:"),
    progress: { total: 6 },
  });
  expect(cappedReport.progress.done).toBeGreaterThan(0);
  expect(await service.backtest({ maxCostUsd: 1 }, `/backtests/${cappedReport.id}/resume`)).toMatchObject({
    status: "done",
    costUsd: "0.024",
  });
  expect(models.requests).toHaveLength(6);
});

test("cancellation stores the responses of in-flight calls, so a resume repeats no request", async () => {
  const gate = createGate();
  models.script = async (modelRequest) => (
    models.requests.length > 2 && (await gate.opened),
    createCallScript("BUY")(modelRequest)
  );
  const { id } = await service.post("/backtests", { ...PAID_REQUEST, concurrency: 2 });
  await waitUntil(
    async () => (await service.get(`/backtests/${id}`)).progress.done === 2 && models.requests.length >= 4,
  );
  const cancelPromise = service.post(`/backtests/${id}/cancel`);
  await waitUntil(async () => (await service.get(`/backtests/${id}`)).status === "cancelled");
  gate.open();
  await cancelPromise;
  expect(models.requests).toHaveLength(4);
  const resumedReport = await service.backtest({}, `/backtests/${id}/resume`);
  expect(resumedReport.summary.cells.graded).toBe(6);
  expect(resumedReport.costUsd).toBe("0.024");
  expect(models.requests).toHaveLength(6);
});

test("an invalid API key stops the job early, and a resume retries the failed cells", async () => {
  models.script = () => buildVendorError(401);
  const failedReport = await service.backtest({ ...PAID_REQUEST, step: 5, concurrency: 1 });
  expect(failedReport.status).toBe("failed");
  expect(failedReport.reason).toEqual(expect.stringMatching(/failed in a row.*OPENAI_API_KEY/));
  expect(models.requests.length).toBeLessThan(13);
  models.script = createCallScript("BUY");
  expect((await service.backtest({}, `/backtests/${failedReport.id}/resume`)).summary.cells).toMatchObject({
    graded: 26,
    failed: 0,
  });
});

test("each distinct configuration on overlapping tickers and dates counts as one trial", async () => {
  const countTrials = async (overrides) =>
    (await service.backtest({ ...GRID, tickers: ["DDD"], ...overrides })).manifest.trials;
  const trialCounts = [];
  const overridesList = [
    {},
    { seed: 2 },
    { horizon: 14 },
    { paired: "forecast=on:off" },
    { start: "2023-01-01", end: "2023-03-01" },
    { tickers: ["EEE"] },
  ];
  for (const overrides of overridesList) trialCounts.push(await countTrials(overrides));
  expect(trialCounts).toEqual([1, 1, 2, 3, 1, 1]);
});

test("paired arms use the same snapshots, and report the difference in return and cost", async () => {
  models.script = (modelRequest) =>
    createCallScript(modelRequest.prompt.includes("<turn") ? "HOLD" : "BUY")(modelRequest);
  const { paired, calls, summary } = await service.backtest({ ...PAID_REQUEST, paired: "depth=simple:research" });
  const arms = Object.groupBy(calls, ({ arm }) => arm);
  expect(arms.B.map(({ snapshotHash }) => snapshotHash)).toEqual(arms.A.map(({ snapshotHash }) => snapshotHash));
  expect(paired).toMatchObject({
    identical: false,
    cells: 6,
    costDifferenceUsd: "0.072",
    armB: { summary: { actions: { HOLD: 6 } } },
  });
  expect(paired.difference.mean).toBeCloseTo(paired.armB.summary.meanAlpha - summary.meanAlpha, 5);
});

test("dates before a model's training cutoff are excluded from the paired verdict", async () => {
  const { paired } = await service.backtest({
    ...PAID_REQUEST,
    tickers: ["AAA"],
    step: 4,
    paired: "model=mock:openai:gpt-6.2-sol",
  });
  expect(paired.cells).toBeGreaterThan(12);
  expect(paired.text).toEqual(expect.stringContaining("to tell on the 0 dates"));
});

test.each(["rebuttals=1:3", "sentiment=off:on", "forecast=on:on"])(
  "the arms of %s have identical prompts, so they are reported as identical and billed once",
  async (paired) => {
    expect((await service.backtest({ ...PAID_REQUEST, paired })).paired).toMatchObject({
      identical: true,
      difference: { mean: 0 },
      costDifferenceUsd: "0",
    });
    expect(models.requests).toHaveLength(6);
  },
);

test("a backtest uses the persona's strategy and mode, and only news published by the decision time", async () => {
  const content =
    "ticker,date,title\nEEE,2024-01-22T20:00Z,Before the close\nEEE,2024-01-22T21:30Z,After the close\nEEE,,Undated";
  const expectedCounts = { articles: 2, tickers: 1, undated: 1, untitled: 0 };
  for (const repeated of [0, 2])
    expect(await service.post("/news", { name: "news.csv", content })).toEqual({ ...expectedCounts, repeated });
  const portfolio = await service.add({ strategy_prompt: "Only turnarounds.", agent_mode: "debate" });
  const turns = await loadTranscript(
    await service.backtest({ ...GRID, tickers: ["EEE"], portfolio }),
    "EEE",
    "2024-01-22",
  );
  expect(turns).toHaveLength(7);
  expect(models.requests).toEqual([]);
  expect(turns[0].prompt).toMatch(/Only turnarounds[^]*Sentiment: neutral[^]*Before the close/);
  expect(turns[0].prompt).not.toMatch(/After the close|Undated|Cash|Holdings/);
});

test.each([
  [{ end: "2023-01-01" }, 422, "before the start"],
  [{ holdout: "2025-01-01" }, 422, "holdout"],
  [{ start: "1900-01-01", step: 1 }, 413, "limits are"],
  [{ ...PAID_REQUEST, driver: "batch" }, 422, "only the mock"],
])("an invalid request is rejected synchronously (%#)", async (overrides, status, detail) => {
  expect(await service.send("POST", "/backtests", { ...GRID, ...overrides })).toMatchObject({
    status,
    body: { detail: expect.stringContaining(detail) },
  });
});

test("a ticker with no prices fails the backtest, and the reason contains the ticker", async () => {
  expect(await service.backtest({ ...GRID, tickers: ["AAA", "TYPO"] })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("TYPO"),
  });
});

describeWithData("on real prices", () => {
  beforeAll(() =>
    service.importPrices(
      Object.fromEntries(
        ["NVDA", "JPM", "META", "SPY"].map((ticker) => [`${ticker}.csv`, readDataText(`prices/${ticker}.csv`)]),
      ),
    ),
  );

  test.each([
    ["NVDA", "2024-06-02", "2024-06-03", "2024-06-24", 0.084748, 0.03226, 0.051488],
    ["JPM", "2025-03-27", "2025-03-28", "2025-04-21", -0.060296, -0.078457, 0.017162],
    ["META", "2026-03-01", "2026-03-02", "2026-03-23", -0.04842, -0.027748, -0.021672],
  ])(
    "a BUY of %s on %s has the expected dates, returns and alpha",
    async (ticker, date, entryDate, exitDate, grossReturn, benchmarkReturn, alpha) => {
      const { calls } = await service.backtest({
        ...PAID_REQUEST,
        benchmark: "SPY",
        tickers: [ticker],
        start: date,
        end: date,
      });
      expect(calls).toMatchObject([{ entryDate, exitDate, grossReturn, benchmarkReturn, alpha }]);
    },
  );
});

test("a NUL or a lone surrogate in a strategy does not fail later backtests", async () => {
  const portfolio = await service.add({ llm_provider: "mock", strategy_prompt: "a\0b\ud800 \\u0000" });
  const statuses = [(await service.backtest({ ...GRID, portfolio })).status, (await service.backtest(GRID)).status];
  expect(statuses).toEqual(["done", "done"]);
  expect((await service.get("/backtests")).length).toBeGreaterThan(1);
});

test("a headline that is imported again with a time of day is stored once", async () => {
  for (const rows of ["2024-05-01,Up\n2024-05-02,Up", "2024-05-02 10:00,Up"])
    await service.post("/news", { name: "news.csv", ticker: "TIMED", content: `date,title\n${rows}` });
  expect((await loadArticles(service.dependencies.db, "TIMED", "2024", "2025")).map(({ at }) => at)).toEqual([
    "2024-05-02T04:00:00.000Z",
    "2024-05-02T14:00:00.000Z",
  ]);
});
