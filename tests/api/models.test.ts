// Tests of the model list, and of billing a vendor's reported cost.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { createModelCatalog } from "../../config/models.ts";
import { loadSettings } from "../../config/settings.ts";
import { createModelService } from "../../services/models.ts";
import { FAKE_CHAT_VENDORS } from "../support/fake-chat-vendors.ts";
import { buildDecision, buildVendorError, startFakeModels } from "../support/fake-models.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(
    { ...models.env, ...models.chatVendorEnv },
    { now: createSettableClock("2025-03-14T21:00:00Z").now },
  );
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
  writeFileSync(
    join(service.home, "models.yaml"),
    "azure:prod: { base_model: openai:gpt-6.2-sol }\nxai:priced: { input: 2, output: 10 }",
  );
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => void (models.modelLists = {}));

const buildModelList = (...ids) => ({ body: { data: ids.map((id) => ({ id })) } });

test("every configured provider's models are listed with a price", async () => {
  const list = await service.get("/models");
  expect(list.providers.filter(({ error }) => error !== null)).toEqual([]);
  expect(list.models.filter(({ inputUsd }) => inputUsd !== null).map(({ name }) => name)).toEqual([
    "openai:gpt-6.2-sol",
    "anthropic:claude-sonnet-5-6",
    ...Object.entries(FAKE_CHAT_VENDORS).map(([name, { model }]) => `${name}:${name === "azure" ? "prod" : model}`),
    "ollama:qwen3:latest",
  ]);
  expect(list.models.slice(-2)).toMatchObject([
    { inputUsd: "2", cachedInputUsd: "0.1", outputUsd: "10", contextTokens: 922_000, cutoff: "2026-06-01" },
    { inputUsd: "0", outputUsd: "0", contextTokens: null, cutoff: null },
  ]);
});

test("an unknown price is null, and an id that is invalid or not a text model is omitted", async () => {
  models.modelLists.groq = buildModelList("unpriced", "unpriced", "whisper-large-v3", "bad\u001b[2Jid");
  expect(await service.get("/models?provider=groq")).toMatchObject({
    models: [{ name: "groq:unpriced", inputUsd: null, outputUsd: null }],
    providers: [{ provider: "groq", error: null }],
  });
});

test("a provider that fails is named with its cause, and the others are still listed", async () => {
  models.modelLists = {
    openai: { body: "<html>A proxy</html>" },
    gemini: buildVendorError(503),
    xai: buildModelList(...Array.from({ length: 5_001 }, (_, index) => `model-${index}`)),
  };
  const list = await service.get("/models");
  expect(list.providers.filter(({ error }) => error !== null)).toEqual([
    { provider: "openai", error: expect.stringContaining("Check the base URL") },
    { provider: "gemini", error: expect.stringContaining("503") },
    { provider: "xai", error: expect.stringContaining("over the limit of 5000") },
  ]);
  expect(list.models).toHaveLength(7);
});

test("a provider that does not answer is reported after the timeout", async () => {
  models.modelLists.mistral = new Promise(() => undefined);
  expect(await createModelService(service.dependencies, 50).listModels("mistral")).toEqual({
    models: [],
    providers: [{ provider: "mistral", error: "No answer within 0.05 seconds." }],
  });
});

test("without keys, no provider is asked", async () => {
  const catalog = createModelCatalog(loadSettings({ COUNCIL_HOME: service.home }, service.home), () => new Date());
  const modelService = createModelService({ catalog, providers: service.dependencies.providers });
  expect(await modelService.listModels()).toEqual({ models: [], providers: [] });
  await expect(modelService.listModels("gemini")).rejects.toThrow("gemini has no key");
});

test.each([
  ["its reported cost", 1_234_000_000, 0.1234],
  ["its rates and total tokens if the reported cost is out of range", 1e20, 0.012],
])("a call is billed at %s", async (_, ticks, expectedUsd) => {
  const usage = { prompt_tokens: 1_000, completion_tokens: 100, total_tokens: 2_000, cost_in_usd_ticks: ticks };
  models.script = () => ({ body: { choices: [{ message: { content: buildDecision() } }], usage } });
  const run = await service.run(await service.add({ llm_provider: "xai", llm_model: "priced" }));
  expect(Number(run.costUsd)).toBe(expectedUsd);
});
