// Tests the response formats of real model servers, through the Chat Completions provider.
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { buildDecision, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { generatePriceFiles, buildPriceFile } from "../support/fixtures.ts";
import { startTestService } from "../support/service.ts";

const BUY_DECISION = buildDecision({ ticker: "ACME" });
let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(models.env);
  const priceFile = buildPriceFile({ "2025-03-14": 200 });
  await service.importPrices({ "ACME.csv": priceFile, "BOLT.csv": priceFile, ...generatePriceFiles(["AAA", "SPY"]) });
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => void (models.requests.length = 0));

const buildCompletionResponse = (message, usage = { prompt_tokens: 1_000, completion_tokens: 10 }) => ({
  body: { choices: [{ message, finish_reason: "stop" }], usage },
});
const runPersona = async (persona = {}) => service.run(await service.add({ llm_provider: "ollama", ...persona }));
const listTickers = ({ proposal }) => proposal.lines.map(({ ticker }) => ticker);

test.each([
  ["after reasoning with no opening tag", { content: `It starts {"summary": and so on.\n</think>\n${BUY_DECISION}` }],
  [
    "in a list of parts",
    {
      content: [
        { type: "thinking", thinking: [{ type: "text", text: "Hm." }] },
        { type: "text", text: BUY_DECISION },
      ],
    },
  ],
  ["in reasoning_content", { content: "", reasoning_content: BUY_DECISION }],
  [
    "beside a HOLD line",
    {
      content: buildDecision({ ticker: "ACME" }, { ticker: "BOLT", action: "HOLD", quantity: 0, stopLossPrice: null }),
    },
  ],
])("a buy %s is parsed with one request", async (_, message) => {
  models.script = () => buildCompletionResponse(message);
  expect(listTickers(await runPersona())).toEqual(["ACME"]);
  expect(models.requests).toHaveLength(1);
});

test("a price with a dollar sign is parsed", async () => {
  models.script = () => buildDecision({ ticker: "BOLT" }, { ticker: "ACME", stopLossPrice: "$185.50" });
  expect((await runPersona()).proposal.lines).toMatchObject([{ ticker: "BOLT" }, { stopLossPrice: "185.50" }]);
});

test("a line that is still invalid after a repair turn is reported, and the valid line is retained", async () => {
  models.script = () => buildDecision({ ticker: "ACME" }, { ticker: "BOLT", quantity: "a few" });
  const run = await runPersona();
  expect(listTickers(run)).toEqual(["ACME"]);
  expect(run.proposal.notes).toEqual([expect.stringContaining("BOLT")]);
});

test("a decision with no trades followed by a quoted buy gets a repair turn, and proposes no trade", async () => {
  const responses = [`${buildDecision()}\nFor the record, the bull proposed: ${BUY_DECISION}`, buildDecision()];
  models.script = () => responses.shift();
  expect((await runPersona()).status).toBe("no-trades");
  expect(models.requests).toHaveLength(2);
});

test("a debater's reasoning before </think> is excluded from later prompts", async () => {
  models.script = ({ wantsJson }) => (wantsJson ? BUY_DECISION : "PRIVATE-DRAFT\n</think>\nThe case is to buy.");
  await runPersona({ agent_mode: "debate" });
  expect(models.requests.at(-1).prompt).toContain("The case is to buy.");
  expect(models.requests.filter(({ prompt }) => prompt.includes("PRIVATE-DRAFT"))).toEqual([]);
});

test("a confidence given as a string is parsed as a number", async () => {
  models.script = () => '{"reasoning": "Up.", "action": "BUY", "confidence": "0.7"}';
  const request = { tickers: ["AAA"], start: "2024-03-01", end: "2024-03-01", mode: "simple", model: "ollama:qwen3" };
  expect((await service.backtest({ ...request, maxCostUsd: 1 })).calls).toMatchObject([
    { action: "BUY", confidence: 0.7 },
  ]);
});

test("a prompt that Ollama truncated to half its context window fails the run", async () => {
  models.script = () =>
    buildCompletionResponse({ content: BUY_DECISION }, { prompt_tokens: 1_502, completion_tokens: 10 });
  const run = await runPersona({ strategy_prompt: "Buy good companies now. ".repeat(800) });
  expect(run.status).toBe("failed");
  expect(run.reason).toEqual(expect.stringContaining("OLLAMA_CONTEXT_LENGTH"));
});

test.each([10.5, 3e9, -5])(
  "a response that reports %d prompt tokens is accepted, and no negative count is stored",
  async (input) => {
    models.script = () => ({ text: BUY_DECISION, input });
    const run = await runPersona({ llm_provider: "openai" });
    expect(listTickers(run)).toEqual(["ACME"]);
    expect(models.requests).toHaveLength(1);
    expect(run.calls[0].usage?.inputTokens ?? 0).toBeGreaterThanOrEqual(0);
    expect(Number(run.costUsd)).toBeLessThan(1);
  },
);

test("a response over the size limit is aborted and not retried", async () => {
  async function* streamPadding() {
    for (let megabytes = 0; megabytes < 600; megabytes++) yield await Promise.resolve(" ".repeat(1e6));
  }
  models.script = () => ({ headers: { "content-type": "application/json" }, body: streamPadding() });
  const run = await runPersona({ llm_provider: "openai" });
  expect(run.status).toBe("failed");
  expect(run.reason).toEqual(expect.stringContaining("32 MB"));
  expect(models.requests).toHaveLength(1);
});

test("a request falls back to json_object when the server does not support json_schema", async () => {
  const errorResponse = buildVendorError(400, {
    message: "response_format json_schema is not available; use json_object",
  });
  models.script = ({ body }) => (body.response_format?.type === "json_schema" ? errorResponse : BUY_DECISION);
  expect(listTickers(await runPersona())).toEqual(["ACME"]);
});
