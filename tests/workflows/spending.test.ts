import { once } from "node:events";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { createModelClient } from "../../services/llm.ts";
import { QUEUES } from "../../workflows/contracts.ts";
import { createCliFixture } from "../support/cli.ts";
import {
  createCallScript,
  buildDecision,
  createProposalScript,
  startFakeModels,
  buildVendorError,
} from "../support/fake-models.ts";
import { generatePriceFiles, buildPriceFile } from "../support/fixtures.ts";
import { createGate, waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

const BACKTEST = {
  tickers: ["AAA"],
  start: "2024-01-01",
  end: "2024-06-01",
  model: "openai:gpt-6.2-sol",
  mode: "simple",
  maxCostUsd: 5,
};
let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(models.env);
  await service.importPrices({
    "ACME.csv": buildPriceFile({ "2025-03-14": 100 }),
    ...generatePriceFiles(["AAA", "SPY"]),
  });
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => {
  models.requests.length = 0;
  models.script = createProposalScript({ ticker: "ACME" });
});

const resumeRun = async ({ id }, body = {}) => (await service.post(`/runs/${id}/resume`, body), service.finish(id));

test("an immediate 502 is not billed, and the run can be resumed after recovery", async () => {
  models.script = () => buildVendorError(502, {}, { "retry-after": "0" });
  const failedRun = await service.run(await service.add());
  expect(failedRun).toMatchObject({ status: "failed", costUsd: "0" });
  models.script = createProposalScript({ ticker: "ACME" });
  expect(await resumeRun(failedRun)).toMatchObject({ status: "proposed", costUsd: "0.004" });
});

test("a debate that failed at its last step resumes with one request", async () => {
  models.script = ({ wantsJson }) => (wantsJson ? buildVendorError(401) : "Prose.");
  const failedRun = await service.run(await service.add({ agent_mode: "debate" }));
  expect(failedRun.status).toBe("failed");
  expect(models.requests).toHaveLength(7);
  models.script = createProposalScript({ ticker: "ACME" });
  expect((await resumeRun(failedRun)).status).toBe("proposed");
  expect(models.requests).toHaveLength(8);
});

test("a run whose responses were unparsable sends a new request when it is resumed", async () => {
  models.script = () => "No JSON here.";
  const failedRun = await service.run(await service.add());
  models.script = () => buildDecision({ ticker: "ACME" });
  expect(failedRun.status).toBe("failed");
  expect((await resumeRun(failedRun)).status).toBe("proposed");
});

test("a run whose estimate exceeds its cap stops before its first call, and resumes with a higher cap", async () => {
  const cappedRun = await service.run(await service.add({ agent_mode: "debate", max_cost_per_run: 0.01 }));
  expect(cappedRun.status).toBe("capped");
  expect(models.requests).toHaveLength(0);
  expect((await resumeRun(cappedRun, { maxCostUsd: 5 })).status).toBe("proposed");
});

test.each(["ABSENT", "AAA"])(
  "a run whose only ticker, %s, has no current price fails before any model request",
  async (ticker) => {
    const run = await service.run(await service.add({ watchlist: [ticker] }));
    expect(run.status).toBe("failed");
    expect(run.reason).toEqual(expect.stringContaining("No ticker has a price"));
    expect(models.requests).toEqual([]);
  },
);

test("a reasoning effort that one role's model does not support is rejected before the first call", async () => {
  const persona = { agent_mode: "debate", llm_reasoning: "none", role_models: { moderator: "openai:gpt-6.3-astra" } };
  await expect(service.add(persona).then((id) => service.run(id))).rejects.toThrow("llm_reasoning");
  expect(models.requests).toEqual([]);
});

test("a run on a past market date does not search the web", async () => {
  await service.run(await service.add());
  expect(models.requests.map(({ search }) => search)).toEqual([false]);
});

test("a job's concurrency limit applies across workers", async () => {
  const gate = createGate();
  const cliFixture = createCliFixture(service.env);
  const worker = cliFixture.start(["worker"]);
  for (const output of [worker.stdout, worker.stderr]) output.resume();
  let inFlightCount = 0;
  let maxInFlightCount = 0;
  models.script = async (modelRequest) => {
    maxInFlightCount = Math.max(maxInFlightCount, ++inFlightCount);
    if (inFlightCount === 2) gate.open();
    await gate.opened;
    // The gate guarantees the overlap. This delay only gives a request over the limit time to arrive.
    await sleep(300);
    inFlightCount--;
    return createCallScript("BUY")(modelRequest);
  };
  try {
    const listPollers = async () =>
      (await service.temporalCli("task-queue", "describe", "--task-queue", QUEUES.live)).stdout;
    await waitUntil(async () => (await listPollers()).includes(`${worker.pid}@`));
    const { summary } = await service.backtest({ ...BACKTEST, step: 10, concurrency: 2 });
    expect(summary.cells.graded).toBe(16);
    expect(maxInFlightCount).toBe(2);
  } finally {
    gate.open();
    worker.kill("SIGKILL");
    await once(worker, "exit");
    rmSync(cliFixture.directory, { recursive: true });
  }
});

test("a job that is cancelled before a worker starts it remains cancelled", async () => {
  const api = await startTestService(models.env, { worker: false });
  await api.importPrices(generatePriceFiles(["AAA", "SPY"]));
  const { id } = await api.post("/backtests", BACKTEST);
  expect((await api.post(`/backtests/${id}/cancel`)).status).toBe("cancelled");
  const worker = await startTestService(api.env, { api: false });
  try {
    const handle = api.dependencies.temporal.workflow.getHandle(`backtest/${id}`);
    await waitUntil(async () => (await handle.describe()).status.name !== "RUNNING");
    expect((await api.get(`/backtests/${id}`)).status).toBe("cancelled");
    expect(models.requests).toEqual([]);
  } finally {
    await Promise.all([worker.stop(), api.stop()]);
  }
});

test("every step of a shutdown runs, even after one fails", async () => {
  const isolatedService = await startTestService({}, { worker: false });
  const closeConnection = isolatedService.dependencies.temporal.connection.close.bind(
    isolatedService.dependencies.temporal.connection,
  );
  isolatedService.dependencies.temporal.connection.close = () =>
    closeConnection().then(() => Promise.reject(new Error("Planted failure")));
  await expect(isolatedService.stop()).rejects.toThrow("Planted failure");
  await expect(isolatedService.dependencies.db.execute("select 1")).rejects.toThrow("Failed query");
  rmSync(isolatedService.home, { recursive: true });
});

test("an attempt that started before another attempt stored its response sends no request", async () => {
  const model = service.dependencies.catalog.resolve("openai:gpt-6.2-sol", { maxSearches: 0, maxOutputTokens: 100 });
  const budget = { scope: "overlap", capUsd: "1", batch: false };
  const caller = { deliberationId: "overlap", step: "decide", role: "agent", portfolioId: null, budget, model };
  const createClient = () => createModelClient(service.dependencies, caller, new AbortController().signal);
  const [firstClient, secondClient] = await Promise.all([createClient(), createClient()]);
  const request = { model, prompt: { shared: [], task: "Decide." }, search: false, paused: [] };
  models.script = () => "Stored.";
  await firstClient.call("answer", request);
  const requestCount = models.requests.length;
  expect((await secondClient.call("answer", request)).reply.text).toBe("Stored.");
  expect(models.requests).toHaveLength(requestCount);
});
