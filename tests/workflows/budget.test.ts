import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { reserveCall, settleCall, markScopeCallsLost } from "../../db/llm/budget.ts";
import { buildDecision, startFakeModels } from "../support/fake-models.ts";
import { startTestService } from "../support/service.ts";

let models;
let service;

beforeAll(async () => void (models = await startFakeModels()));
afterAll(() => models.close());
afterEach(() => service.stop());

async function startService(env = {}) {
  models.requests.length = 0;
  service = await startTestService({ ...models.env, ...env });
}

const respondInProse = ({ wantsJson }) => (wantsJson ? buildDecision() : "Prose.");

test("50 concurrent runs never reserve more than a $1 monthly budget", async () => {
  await startService({ COUNCIL_MONTHLY_BUDGET_USD: "1" });
  const committedUsdSamples = [];
  models.script = async () => {
    const { spentUsd, reservedUsd } = await service.get("/spend");
    committedUsdSamples.push(Number(spentUsd) + Number(reservedUsd));
    return { text: buildDecision(), input: 2_000, output: 3_000 };
  };
  const ids = await Promise.all(Array.from({ length: 50 }, () => service.add({ max_searches: 0 })));
  const runs = await Promise.all(ids.map((id) => service.run(id)));
  expect(Math.max(...committedUsdSamples)).toBeLessThanOrEqual(1);
  expect(Math.max(...committedUsdSamples)).toBeGreaterThan(0.9);
  // Each call reserves about $0.125 and costs $0.034. The budget allows 8 concurrent reservations, so the rest wait.
  const runsByStatus = Object.groupBy(runs, ({ status }) => status);
  expect(runsByStatus["no-trades"]).toHaveLength(26);
  expect(runsByStatus.capped).toHaveLength(24);
  expect(models.requests).toHaveLength(26);
  expect(runsByStatus.capped[0].reason).toContain("COUNCIL_MONTHLY_BUDGET_USD");
  expect(await service.get("/spend")).toMatchObject({ spentUsd: "0.884", reservedUsd: "0" });
});

test("with default settings, every mode completes on both vendors' mid-priced models with five searches per call", async () => {
  await startService();
  // 5 searches at a measured 7,300 tokens per result. Each result is input again to every later search step.
  models.script = (modelRequest) => ({
    text: respondInProse(modelRequest),
    input: modelRequest.search ? 135_000 : 8_000,
    searches: modelRequest.search ? 5 : 0,
    output: 4_000,
  });
  for (const llm_provider of ["openai", "anthropic"]) {
    for (const agent_mode of ["simple", "debate", "research"]) {
      const { status, calls } = await service.run(await service.add({ llm_provider, agent_mode }));
      expect(status).toBe("no-trades");
      expect(calls.filter(({ costUsd, reservedUsd }) => Number(costUsd) > Number(reservedUsd))).toEqual([]);
    }
  }
});

test("a run stops before a call that could exceed its cap, and a cost above the reservation is recorded in full", async () => {
  await startService();
  models.script = respondInProse;
  const lowCapPortfolioId = await service.add({ max_cost_per_run: 0.05 });
  expect((await service.post(`/portfolios/${lowCapPortfolioId}/preview`)).problems).toEqual([
    expect.stringContaining("max_cost_per_run"),
  ]);
  expect(await service.run(lowCapPortfolioId)).toMatchObject({
    status: "capped",
    costUsd: "0",
    reason: expect.stringContaining("max_cost_per_run"),
  });
  expect(models.requests).toEqual([]);

  models.script = () => ({ text: "Notes.", input: 896_000, output: 2_000, searches: 15 });
  expect(await service.run(await service.add({ llm_provider: "anthropic", max_cost_per_run: 2 }))).toMatchObject({
    status: "capped",
    costUsd: "1.962",
  });
  expect(models.requests).toHaveLength(1);
});

test("spending is grouped by portfolio, role and model, and the mock requires no budget", async () => {
  await startService();
  models.script = respondInProse;
  const id = await service.add({ agent_mode: "debate", role_models: { debaters: "mock" } });
  await service.run(id);
  const spend = await service.get("/spend");
  expect(spend).toMatchObject({
    spentUsd: "0.004",
    byPortfolio: [
      { key: id, calls: 7, costUsd: "0.004", inputTokens: 1_000, outputTokens: 200, p95LatencyMs: expect.any(Number) },
    ],
    byModel: [
      { key: "openai:gpt-6.2-sol", calls: 1 },
      { key: "mock", calls: 6, costUsd: "0" },
    ],
  });
  expect(spend.byRole.map(({ key }) => key)).toEqual(["moderator", "bear", "bull", "neutral"]);
  expect((await service.run(await service.add({ llm_provider: "mock", max_cost_per_run: 0 }))).status).toBe(
    "no-trades",
  );
});

test("a batch job cannot reserve the last 20% of the monthly budget, and a late response updates a lost call's cost", async () => {
  await startService();
  const { db } = service.dependencies;
  const reserveTestCall = (reservedUsd, scope, batch) =>
    reserveCall(
      db,
      {
        deliberationId: scope,
        step: "s",
        part: "answer",
        role: "agent",
        model: "m",
        prompt: "",
        month: "2030-01",
        reservedUsd,
      },
      { scope, capUsd: "100", batch },
      "10",
    );
  const { callId } = await reserveTestCall("7", "job", true);
  expect(await reserveTestCall("2", "job", true)).toEqual({ waiting: true });
  await markScopeCallsLost(db, "job");
  expect(await reserveTestCall("2", "job", true)).toEqual({ capped: expect.stringContaining("four fifths") });
  expect(await reserveTestCall("3", "run", false)).toHaveProperty("callId");
  await settleCall(db, callId, { status: "answered", costUsd: "1" });
  expect(await service.get("/spend?month=2030-01")).toMatchObject({ spentUsd: "1", reservedUsd: "3" });
});

test("a missing API key, a retired model and an unknown price each reject the run, and /doctor reports them", async () => {
  await startService({ ANTHROPIC_API_KEY: "" });
  const cases = [
    [{ llm_provider: "anthropic" }, "ANTHROPIC_API_KEY"],
    [{ llm_model: "gpt-5-mini" }, "was retired on 2026-12-11"],
    [{ llm_model: "gpt-99" }, "COUNCIL_MODELS_FILE"],
  ];
  for (const [persona, expectedDetail] of cases) {
    const response = await service.send("POST", `/portfolios/${await service.add(persona)}/runs`);
    expect(response).toMatchObject({ status: 422, body: { detail: expect.stringContaining(expectedDetail) } });
  }
  await Promise.all([service.add(), service.add({ llm_provider: "ollama", llm_model: "absent" })]);
  const checksByStatus = Object.groupBy(await service.get("/doctor"), ({ status }) => status);
  const expectedDetails = [
    ...cases.map(([, expectedDetail]) => expectedDetail),
    "has no model absent",
    "No prices are imported",
  ];
  expect(checksByStatus.failed.map(({ detail }) => detail)).toEqual(
    expect.arrayContaining(expectedDetails.map((expectedDetail) => expect.stringContaining(expectedDetail))),
  );
  expect(checksByStatus.ok.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["Model openai:gpt-6.2-sol", "Temporal and workers"]),
  );
  expect(models.requests).toEqual([]);
});
