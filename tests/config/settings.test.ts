// Tests of settings loading, credential trust and model prices.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { createModelCatalog } from "../../config/models.ts";
import { assertServable, listSecrets, loadSettings } from "../../config/settings.ts";
import { CHAT_VENDORS } from "../../domain/llm/chat-vendors.ts";
import { computeCostBound, computeCost } from "../../domain/llm/cost.ts";
import { NO_USAGE } from "../../domain/llm/model.ts";

let directory;
let home;
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "council-settings-"));
  mkdirSync((home = join(directory, "home")));
});
afterEach(() => rmSync(directory, { recursive: true }));

const loadTestSettings = (env = {}) => loadSettings({ COUNCIL_HOME: home, ...env }, directory);
const OPTIONS = { maxOutputTokens: 12_000, maxSearches: 5 };
const createCatalog = (env) => createModelCatalog(loadTestSettings(env), () => new Date("2027-01-02"));
const computeModelCost = (model, usage) =>
  computeCost({ ...NO_USAGE, ...usage }, createCatalog().resolve(model, OPTIONS).rates).toFixed();

test("the environment overrides the working directory's .env, which overrides the home directory's", () => {
  writeFileSync(join(home, ".env"), "COUNCIL_PORT=1\nCOUNCIL_MARKET=files\nCOUNCIL_MONTHLY_BUDGET_USD=1");
  writeFileSync(join(directory, ".env"), "COUNCIL_PORT=2\nCOUNCIL_MONTHLY_BUDGET_USD=2");
  expect(loadTestSettings({ COUNCIL_PORT: "3" })).toMatchObject({
    COUNCIL_PORT: 3,
    COUNCIL_MONTHLY_BUDGET_USD: "2",
    COUNCIL_MARKET: "files",
  });
});

test.each([
  'export COUNCIL_MONTHLY_BUDGET_USD="7" # a month\r\n',
  "\ufeffcouncil_monthly_budget_usd = $7.00",
  Buffer.from("\ufeffCOUNCIL_MONTHLY_BUDGET_USD=7\r\n", "utf16le"),
])("a .env file is parsed regardless of quoting, case and encoding (%#)", (content) => {
  writeFileSync(join(directory, ".env"), content);
  expect(loadTestSettings().COUNCIL_MONTHLY_BUDGET_USD).toBe("7");
});

test.each([
  ["COUNCIL_MONTHLY_BUDGET_USD 7", ".env:1: cannot read this line"],
  ["COUNCIL_MONTHLY_BUDGET=7", "Did you mean COUNCIL_MONTHLY_BUDGET_USD?"],
  ["COUNCIL_MONTHLY_BUDGET_USD=seven", "must be a number"],
  ["COUNCIL_AS_OF=03/14/2025", "must be a date"],
  ["OPENAI_API_KEY=“sk-secret”", /^(?!.*sk-secret).*curly quotes/],
])("%s throws instead of falling back to a default", (content, message) => {
  writeFileSync(join(directory, ".env"), content);
  expect(loadTestSettings).toThrow(message);
});

test("COUNCIL_AS_OF without COUNCIL_MARKET=files is rejected", () => {
  expect(() => assertServable(loadTestSettings({ COUNCIL_AS_OF: "2025-03-14" }))).toThrow("COUNCIL_MARKET=files");
});

test("cached tokens, cache writes, searches and long contexts are billed as each vendor does", () => {
  const usage = {
    inputTokens: 100_000,
    cachedTokens: 60_000,
    cacheWriteTokens: 10_000,
    outputTokens: 1_000,
    searches: 3,
  };
  expect(computeModelCost("openai:gpt-6.2-sol", usage)).toBe("0.131");
  expect(computeModelCost("anthropic:claude-sonnet-4-6", usage)).toBe("0.1905");
  expect(computeModelCost("openai:gpt-6.2-sol", { inputTokens: 300_000, outputTokens: 1_000 })).toBe("1.215");
  expect(computeModelCost("anthropic:claude-haiku-5-5", { inputTokens: 100_001 })).toBe("0.0500005");
  expect(computeModelCost("ollama:qwen3", usage)).toBe("0");
});

test("the cost bound for ten searches covers a recorded turn of 401,468 input tokens", () => {
  const model = createCatalog().resolve("anthropic:claude-sonnet-5-6", { ...OPTIONS, maxSearches: 10 });
  const bound = computeCostBound({ model, prompt: { shared: [], task: "" }, search: true, paused: [] });
  expect(bound.gt(computeModelCost(model.name, { inputTokens: 401_468, outputTokens: 792, searches: 10 }))).toBe(true);
});

test("a paid model with no price is rejected until the user's table has one", () => {
  expect(() => computeModelCost("openai:gpt-99", {})).toThrow(/models\.yaml \(COUNCIL_MODELS_FILE\)/);
  expect(() => createCatalog({ OLLAMA_API_KEY: "a-paid-router" }).resolve("ollama:big", OPTIONS)).toThrow(
    "No price is known",
  );
  writeFileSync(
    join(home, "models.yaml"),
    "openai:gpt-99: { input: 3, output: 9 }\nopenai:gpt-5.2: { input: 1, output: 1 }",
  );
  expect(
    ["openai:gpt-99", "openai:gpt-5.2"].map((model) =>
      computeModelCost(model, { inputTokens: 1e6, cachedTokens: 1e6 }),
    ),
  ).toEqual(["3", "1"]);
});

test("validation reports a missing key and a retired model id", () => {
  expect(createCatalog().validateModel("openai:gpt-5-mini-2025-08-07", OPTIONS)).toEqual([
    expect.stringContaining("was retired on 2026-12-11"),
    expect.stringContaining("needs OPENAI_API_KEY"),
  ]);
  expect(createCatalog().findRetirementNotice("openai:gpt-4o")).toContain("will be retired on 2027-01-14");
});

test("an address in the working directory's .env receives only a key from that file", () => {
  writeFileSync(join(home, ".env"), "OPENAI_API_KEY=home-key");
  writeFileSync(join(directory, ".env"), "OPENAI_BASE_URL=http://127.0.0.1:9/v1");
  expect(loadTestSettings().OPENAI_API_KEY).toBeUndefined();
  expect(loadTestSettings({ OPENAI_API_KEY: "shell-key" }).OPENAI_API_KEY).toBeUndefined();
  expect(createCatalog().validateModel("openai:gpt-6.2-sol", OPTIONS).join()).toContain(
    "is not sent to OPENAI_BASE_URL",
  );
  expect(loadTestSettings({ OPENAI_BASE_URL: "http://127.0.0.1:9/v1" }).OPENAI_API_KEY).toBe("home-key");
  writeFileSync(join(directory, ".env"), "OPENAI_BASE_URL=http://127.0.0.1:9/v1\nOPENAI_API_KEY=own-key");
  expect(loadTestSettings().OPENAI_API_KEY).toBe("own-key");
});

test("gpt-6.3-astra has its published price, and Sonnet 4.5 and Opus 4.1 are retired", () => {
  expect(computeModelCost("openai:gpt-6.3-astra", { inputTokens: 100_000, outputTokens: 10_000 })).toBe("1.2");
  for (const model of ["anthropic:claude-sonnet-4-5", "anthropic:claude-opus-4-1"])
    expect(createCatalog({ ANTHROPIC_API_KEY: "key" }).validateModel(model, OPTIONS).join()).toContain("was retired");
});

test("Temporal's request headers are treated as credentials", () => {
  writeFileSync(join(directory, ".env"), "TEMPORAL_ADDRESS=127.0.0.1:9");
  expect(() => loadTestSettings({ TEMPORAL_GRPC_META_AUTHORIZATION: "secret" })).toThrow(
    "is not sent to TEMPORAL_ADDRESS",
  );
});

test.each(Object.entries(CHAT_VENDORS))(
  "%s's key is a secret, and is withheld from an address in the working directory's .env",
  (provider, { keyName, baseUrlName }) => {
    const env = { [keyName]: "a-secret-key" };
    expect(listSecrets(loadTestSettings(env))).toEqual(["a-secret-key"]);
    writeFileSync(join(directory, ".env"), `${baseUrlName}=http://127.0.0.1:9`);
    expect(loadTestSettings(env)[keyName]).toBeUndefined();
    const reason = expect.stringContaining(`is not sent to ${baseUrlName}`);
    expect(createCatalog(env).validateModel(`${provider}:any`, OPTIONS)).toContainEqual(reason);
    expect(createCatalog(env).listProviders()).toEqual([{ provider, error: reason }]);
  },
);

test("an Azure deployment needs an endpoint, and has a price only by its exact name or its base_model", () => {
  const catalog = createCatalog({ AZURE_OPENAI_API_KEY: "key" });
  expect(catalog.validateModel("azure:gpt-5.2", OPTIONS)).toEqual([expect.stringContaining("AZURE_OPENAI_ENDPOINT")]);
  for (const name of ["azure:prod", "azure:gpt-5.2-2025-12-11"])
    expect(() => catalog.resolve(name, OPTIONS)).toThrow("base_model");
  writeFileSync(join(home, "models.yaml"), "azure:prod: { base_model: openai:gpt-6.2-sol, context_tokens: 50000 }");
  const [deployment, baseModel] = catalog.describeModels(["azure:prod", "openai:gpt-6.2-sol"]);
  expect(deployment).toMatchObject({ rates: baseModel.rates, cutoff: "2026-06-01", contextTokens: 50_000 });
});

test("an OpenRouter model has its maker's cutoff if that is known", () => {
  const catalog = createCatalog();
  expect(catalog.findTrainingCutoff("openrouter:anthropic/claude-sonnet-5.5")).toBe("2026-06-30");
  expect(catalog.findTrainingCutoff("openrouter:google/gemini-2.5-pro")).toBeUndefined();
});

test("DeepSeek's rates are its peak rates at every time of day", () => {
  const inputRates = ["02:00", "20:00"].map((time) => {
    jest.useFakeTimers({ now: new Date(`2027-01-04T${time}:00Z`) });
    try {
      return createCatalog().resolve("deepseek:deepseek-v4-pro", OPTIONS).rates.input;
    } finally {
      jest.useRealTimers();
    }
  });
  expect(inputRates).toEqual(["1.32", "1.32"]);
});
