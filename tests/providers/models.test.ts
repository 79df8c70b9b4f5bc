// Tests of the model providers, through the vendors' SDKs against a fake server.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { generateText, generateStructuredAnswer } from "../../agents/llm/conversation.ts";
import { tradesQuestion } from "../../agents/portfolio/question.ts";
import { loadPrompt } from "../../config/prompts.ts";
import { loadSettings } from "../../config/settings.ts";
import { ToolsRefused } from "../../domain/llm/model.ts";
import { createProviders } from "../../workers/dependencies.ts";
import { getDataPath, readDataJson } from "../support/data.ts";
import { FAKE_CHAT_VENDORS } from "../support/fake-chat-vendors.ts";
import { buildDecision, KEYS, SOURCE, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { buildEventStream } from "../support/fake-streams.ts";
import { describeWithData } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { MODELS } from "../support/rest.ts";

const ANSWER = buildDecision({ ticker: "ACME" });
const FORMAT = { name: "trades", schema: tradesQuestion.format };
const CHAT_VENDORS = Object.keys(FAKE_CHAT_VENDORS);
const VENDORS = ["openai", "anthropic", "ollama", ...CHAT_VENDORS];
let fakeServer;

beforeAll(async () => void (fakeServer = await startFakeModels()));
afterAll(() => fakeServer.close());
beforeEach(() => void (fakeServer.requests.length = 0));

function createProviderFixture(vendor, env = {}, modelFields = {}) {
  const provider = createProviders(
    loadSettings(
      { COUNCIL_HOME: "/nonexistent", ...fakeServer.env, ...fakeServer.chatVendorEnv, ...env },
      "/nonexistent",
    ),
  )[vendor];
  const model = {
    name: `${vendor}:${FAKE_CHAT_VENDORS[vendor]?.model ?? MODELS[vendor]}`,
    rates: null,
    maxOutputTokens: 900,
    maxSearches: 3,
    baseUrl: fakeServer.url,
    ...modelFields,
  };
  const buildRequest = (fields) => ({
    model,
    prompt: { shared: ["Shared."], task: "Task." },
    search: false,
    paused: [],
    getMockResponse: () => ANSWER,
    ...fields,
  });
  const sendRequest = (fields, signal = new AbortController().signal) => provider.send(buildRequest(fields), signal);
  const channel = {
    prompts: loadPrompt,
    supportsSearchWithJson: provider.search === "always",
    async call(_, request) {
      const raw = await sendRequest(request);
      return { raw, reply: provider.read(raw) };
    },
  };
  return {
    provider,
    model,
    send: sendRequest,
    fetchReply: async (fields) => provider.read(await sendRequest(fields)),
    generateText: (fields) => generateText(channel, buildRequest(fields)),
    generateDecision: (fields) =>
      generateStructuredAnswer(channel, buildRequest({ format: FORMAT, ...fields }), tradesQuestion.answer),
  };
}

const queueResponses = (...responses) => void (fakeServer.script = () => responses.shift());
const buildDialogue = (...messages) => ({
  messages: [{ role: "user", text: "Hello" }, ...messages],
  tools: [],
  onText: () => undefined,
});

describe.each([...VENDORS, "mock"])("every provider: %s", (vendor) => {
  beforeEach(() => void (fakeServer.script = () => ANSWER));

  test("returns text from a raw response that round-trips through JSON", async () => {
    const { provider, send } = createProviderFixture(vendor);
    expect(provider.read(JSON.parse(JSON.stringify(await send())))).toMatchObject({
      text: ANSWER,
      paused: false,
      usage: { searches: 0 },
    });
  });

  test("returns a JSON decision, with sources if it supports search", async () => {
    const { provider, generateDecision } = createProviderFixture(vendor);
    const search = provider.search !== "never";
    const { value, sources } = await generateDecision({ search });
    expect(value.trades).toMatchObject([{ ticker: "ACME", action: "BUY" }]);
    expect(sources).toEqual(search ? [SOURCE] : []);
  });

  test("is probed without a billed request", async () => {
    const { provider, model } = createProviderFixture(vendor);
    await provider.probe(model, new AbortController().signal);
    expect(fakeServer.requests).toEqual([]);
  });
});

describe.each(VENDORS)("every vendor: %s", (vendor) => {
  test("counts cached tokens as part of the input", async () => {
    queueResponses({ text: "Hi.", input: 5_000, cached: 3_000, output: 70 });
    expect((await createProviderFixture(vendor).fetchReply()).usage).toMatchObject({
      inputTokens: 5_000,
      cachedTokens: 3_000,
      outputTokens: 70,
    });
    expect(fakeServer.requests[0].prompt).toBe("Shared.\n\nTask.");
  });

  test.each([
    ["cut off", { text: buildDecision(), ending: "cut-off" }],
    ["empty", { text: "" }],
    ["refused", { ending: "refusal" }],
  ])("a response that is %s gets one repair turn, then throws", async (parseError, response) => {
    queueResponses(response, ANSWER, response, response, ANSWER);
    expect((await createProviderFixture(vendor).generateDecision()).value.trades).toHaveLength(1);
    expect(fakeServer.requests[1].prompt).toContain(parseError);
    await expect(createProviderFixture(vendor).generateDecision()).rejects.toThrow(parseError);
    expect(fakeServer.requests).toHaveLength(4);
  });

  test.each([
    [buildVendorError(500), { retryable: true, possiblyBilled: false }],
    [buildVendorError(529, { type: "overloaded_error" }), { retryable: true }],
    [buildVendorError(429, {}, { "retry-after": "7" }), { retryable: true, retryAfterMs: 7_000 }],
    [buildVendorError(429, { type: "insufficient_quota" }), { retryable: false }],
    [
      buildVendorError(429, {
        code: "credit_balance_exhausted",
        details: { error_code: "enforced_spend_limit_reached" },
      }),
      { retryable: false },
    ],
    [buildVendorError(502), { retryable: true, possiblyBilled: false }],
    [buildVendorError(504), { retryable: true, possiblyBilled: false }],
    [buildVendorError(402), { retryable: false }],
    [buildVendorError(400), { retryable: false }],
    [{ drop: true }, { retryable: true, possiblyBilled: true }],
  ])("a failure makes one request, and reports whether it is retryable (%#)", async (response, expected) => {
    fakeServer.script = () => response;
    await expect(createProviderFixture(vendor).send()).rejects.toMatchObject({ name: "ModelError", ...expected });
    expect(fakeServer.requests).toHaveLength(1);
  });

  test.each([
    ["insufficient_quota", { retryable: false, possiblyBilled: false, message: expect.stringContaining("credit") }],
    ["invalid_request_error", { retryable: false, possiblyBilled: false }],
    ["rate_limit_error", { retryable: true, possiblyBilled: false }],
    ["overloaded_error", { retryable: true, possiblyBilled: true }],
  ])("%s inside a stream is classified without an HTTP status", async (type, expected) => {
    queueResponses(buildEventStream(buildVendorError(200, { type }).body));
    await expect(createProviderFixture(vendor).send({ dialogue: buildDialogue() })).rejects.toMatchObject(expected);
  });

  test("streams a dialogue, and sends its tool calls back in a form that the vendor accepts", async () => {
    const { fetchReply } = createProviderFixture(vendor);
    queueResponses({ text: "Let me look.", calls: [PRICE_CALL, PRICE_CALL] }, { text: "It is 5.", output: 70 });
    const chunks = [];
    const onText = (chunk) => chunks.push(chunk);
    const round = buildToolRound(await fetchReply(buildToolRequest([], { onText })));
    const reply = await fetchReply(buildToolRequest([...round, { role: "user", text: "Go on." }], { onText }));
    expect(reply).toMatchObject({ text: "It is 5.", usage: { inputTokens: 1_000, outputTokens: 70 } });
    expect(chunks).toEqual(["Let ", "me ", "look.", "It ", "is ", "5."]);
    expect(fakeServer.requests[1].toolResults).toMatchObject([{ name: "get_price" }, { name: "get_price" }]);
  });

  test("a refused connection is retryable and not billed", async () => {
    const closedServer = await serveOnLoopback(() => undefined);
    await closedServer.close();
    const { send } = createProviderFixture(
      vendor,
      { [vendor === "azure" ? "AZURE_OPENAI_ENDPOINT" : `${vendor.toUpperCase()}_BASE_URL`]: closedServer.url },
      { baseUrl: closedServer.url },
    );
    await expect(send()).rejects.toMatchObject({ retryable: true, possiblyBilled: false });
  });

  test("an aborted request is reported as possibly billed", async () => {
    const controller = new AbortController();
    fakeServer.script = () => (controller.abort(), new Promise(() => undefined));
    await expect(createProviderFixture(vendor).send({}, controller.signal)).rejects.toMatchObject({
      possiblyBilled: true,
    });
  });
});

const TOOLS = [{ name: "get_price", description: "Returns a price.", schema: { type: "object", properties: {} } }];
const PRICE_CALL = { name: "get_price", input: { ticker: "ACME" } };
const listWireMessages = ({ body }) => body.input ?? body.messages;
const buildToolRequest = (messages = [], dialogueFields = {}) => ({
  prompt: { shared: ["Shared."], task: "" },
  dialogue: { messages: [{ role: "user", text: "Task." }, ...messages], tools: TOOLS, ...dialogueFields },
});
const buildToolRound = ({ replay, toolCalls }) => [
  { role: "assistant", raw: replay },
  { role: "tools", results: toolCalls.map(({ id }, index) => ({ id, output: `Result ${index}`, failed: false })) },
];

describe.each(VENDORS)("a tool dialogue without onText: %s", (vendor) => {
  test("starts like a plain request, and each request extends the previous one", async () => {
    const { fetchReply } = createProviderFixture(vendor);
    queueResponses("Plain.", { calls: [PRICE_CALL, PRICE_CALL] }, { calls: [PRICE_CALL] }, "Done.");
    await fetchReply();
    const firstRound = buildToolRound(await fetchReply(buildToolRequest()));
    const secondRound = buildToolRound(await fetchReply(buildToolRequest(firstRound)));
    expect((await fetchReply(buildToolRequest([...firstRound, ...secondRound]))).text).toBe("Done.");
    const [plain, ...requests] = fakeServer.requests;
    expect(listWireMessages(requests[0])).toEqual(listWireMessages(plain));
    for (const [index, request] of requests.entries()) {
      const previousJson = JSON.stringify(listWireMessages(fakeServer.requests[index])).slice(0, -1);
      expect(JSON.stringify(listWireMessages(request)).slice(0, previousJson.length)).toBe(previousJson);
      expect(request).toMatchObject({ toolNames: ["get_price"], mustAnswer: false });
      expect(request.body.stream).toBe(plain.body.stream);
    }
    expect(requests[2].toolResults).toMatchObject(
      [0, 1, 0].map((index) => ({ name: "get_price", output: `Result ${index}` })),
    );
  });

  test("sends the schema at the latest when the model must answer", async () => {
    const { fetchReply } = createProviderFixture(vendor);
    queueResponses({ calls: [PRICE_CALL] }, ANSWER);
    const round = buildToolRound(await fetchReply({ ...buildToolRequest(), format: FORMAT }));
    const messages = [...round, { role: "user", text: "Answer now." }];
    await fetchReply({ ...buildToolRequest(messages, { mustAnswer: true }), format: FORMAT });
    expect(fakeServer.requests).toMatchObject([
      { wantsJson: vendor === "openai" || vendor === "anthropic", mustAnswer: false },
      { wantsJson: true, mustAnswer: true, followUps: [expect.stringMatching(/^Answer now/)] },
    ]);
  });

  test("replaces empty and repeated call ids deterministically", async () => {
    const { provider, send } = createProviderFixture(vendor);
    queueResponses({ calls: ["", "", "same", "same"].map((id) => ({ ...PRICE_CALL, id })) }, "Done.");
    const raw = await send(buildToolRequest());
    const reply = provider.read(raw);
    expect(provider.read(JSON.parse(JSON.stringify(raw))).toolCalls).toEqual(reply.toolCalls);
    await send(buildToolRequest(buildToolRound(reply)));
    const { toolResults } = fakeServer.requests[1];
    expect(new Set(toolResults.map(({ id }) => id).filter(Boolean)).size).toBe(4);
    expect(toolResults.map(({ name }) => name)).toEqual(Array(4).fill("get_price"));
  });

  test("adds a result for a call that was not run", async () => {
    const { fetchReply } = createProviderFixture(vendor);
    queueResponses({ calls: [PRICE_CALL] }, "Done.");
    const { replay } = await fetchReply(buildToolRequest());
    await fetchReply(
      buildToolRequest([
        { role: "assistant", raw: replay },
        { role: "user", text: "Answer now." },
      ]),
    );
    expect(fakeServer.requests[1].toolResults).toMatchObject([{ output: "This call was not run." }]);
  });
});

test.each([
  [400, "registry.ollama.ai/library/gemma3:latest does not support tools"],
  [400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'],
  [404, "No endpoints found that support tool use. To learn more about provider routing, visit the docs."],
  [400, "`tool calling` is not supported with this model"],
  [400, "Function calling is not enabled for models/gemma-3-27b-it"],
  [500, "tools param requires --jinja flag"],
])("status %d with %j throws ToolsRefused only if the request has tools", async (status, message) => {
  fakeServer.script = () => buildVendorError(status, { message });
  const { send } = createProviderFixture("ollama");
  const error = await send(buildToolRequest()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolsRefused);
  expect(error).toMatchObject({ retryable: false, possiblyBilled: false });
  await expect(send()).rejects.not.toBeInstanceOf(ToolsRefused);
});

test.each(["openai", "anthropic"])("%s declares web search and the function tools together", async (vendor) => {
  queueResponses({ calls: [PRICE_CALL] });
  const reply = await createProviderFixture(vendor).fetchReply({ ...buildToolRequest(), search: true });
  expect(fakeServer.requests).toMatchObject([{ search: true, toolNames: ["get_price"] }]);
  expect(reply).toMatchObject({ toolCalls: [{ name: "get_price" }], sources: [SOURCE], usage: { searches: 1 } });
});

test("a dialogue has a cache breakpoint for its growing conversation, within Anthropic's limit of four", async () => {
  fakeServer.script = () => "Hi.";
  const request = { ...buildToolRequest(), prompt: { shared: ["A.", "B.", "C.", "D."], task: "" } };
  await createProviderFixture("openai").send(request);
  await createProviderFixture("anthropic").send(request);
  await createProviderFixture("openrouter", {}, { name: "openrouter:anthropic/claude-sonnet-5.5" }).send(request);
  const [openAiBody, anthropicBody, openRouterBody] = fakeServer.requests.map(({ body }) => body);
  expect(openAiBody).not.toHaveProperty("prompt_cache_options");
  expect([anthropicBody, openRouterBody]).toMatchObject(Array(2).fill({ cache_control: { type: "ephemeral" } }));
  expect(JSON.stringify(anthropicBody).match(/cache_control/g)).toHaveLength(4);
});

test("the parts of a paused turn in a dialogue reach Anthropic as one assistant message", async () => {
  const { provider, send } = createProviderFixture("anthropic");
  queueResponses({ text: "Searching.", ending: "paused" }, { calls: [PRICE_CALL] }, "Done.");
  const pausedRaw = await send({ ...buildToolRequest(), search: true });
  const reply = provider.read(await send({ ...buildToolRequest(), search: true, paused: [pausedRaw] }));
  await send({ ...buildToolRequest([{ role: "assistant", raw: pausedRaw }, ...buildToolRound(reply)]), search: true });
  const [, continuation, last] = fakeServer.requests.map(listWireMessages);
  expect(continuation.slice(1)).toEqual([{ role: "assistant", content: pausedRaw.content }]);
  expect(last.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  expect(last[1].content.slice(0, pausedRaw.content.length)).toEqual(pausedRaw.content);
});

test.each(["openai", "anthropic"])(
  "%s: searches and output are bounded, and an echoed key is redacted",
  async (vendor) => {
    queueResponses(buildVendorError(403, { message: `No access for ${KEYS[vendor]}` }));
    await expect(createProviderFixture(vendor).send({ search: true })).rejects.toThrow("No access for [redacted]");
    const { body } = fakeServer.requests[0];
    expect(body.max_tool_calls ?? body.tools[0].max_uses).toBe(3);
    expect(body.max_output_tokens ?? body.max_tokens).toBe(900);
  },
);

test("OpenAI's cache breakpoints are sent only to models that support them", async () => {
  fakeServer.script = () => "Hi.";
  await createProviderFixture("openai").fetchReply();
  await createProviderFixture("openai", {}, { name: "openai:gpt-5.2" }).fetchReply();
  expect(fakeServer.requests.map(({ body }) => body.input[0].content[0].prompt_cache_breakpoint)).toEqual([
    { mode: "explicit" },
    undefined,
  ]);
});

test("a search that always pauses is resumed twice, and then requested without search", async () => {
  fakeServer.script = ({ search }) => (search ? { text: "Still looking.", ending: "paused" } : "The answer.");
  expect((await createProviderFixture("anthropic").generateText({ search: true })).value).toBe("The answer.");
  expect(fakeServer.requests.map(({ search }) => search)).toEqual([true, true, true, false]);
});

test("a persona's server receives neither OpenAI's key nor another server's key", async () => {
  fakeServer.script = () => "Hi.";
  await createProviderFixture("ollama", {
    OLLAMA_API_KEY: "for-elsewhere",
    OLLAMA_BASE_URL: "http://127.0.0.1:1",
  }).fetchReply();
  await createProviderFixture("ollama", { OLLAMA_API_KEY: "for-this-one" }).fetchReply();
  expect(fakeServer.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer none",
    "Bearer for-this-one",
  ]);
});

test("a persona's server does not receive the headers that the SDK reads from the environment", async () => {
  fakeServer.script = () => "Hi.";
  process.env.OPENAI_CUSTOM_HEADERS = "x-gateway-key: secret";
  await createProviderFixture("ollama")
    .fetchReply()
    .finally(() => delete process.env.OPENAI_CUSTOM_HEADERS);
  expect(fakeServer.requests[0].headers).not.toHaveProperty("x-gateway-key");
});

test("a prompt that Ollama silently truncated is an error", async () => {
  queueResponses({ text: "Hi.", input: 4_096 });
  await expect(
    createProviderFixture("ollama").send({ prompt: { shared: [], task: "word ".repeat(8_000) } }),
  ).rejects.toThrow("OLLAMA_CONTEXT_LENGTH");
});

test.each([
  ["insufficient_quota", false, "out of credit"],
  ["invalid_prompt", false, "invalid_prompt"],
  ["server_error", true, "server_error"],
  ["rate_limit_exceeded", true, "rate_limit_exceeded"],
])("an OpenAI response that failed with %s and has no usage is not billed", async (code, retryable, expectedText) => {
  const response = { status: "failed", error: { code, message: "No." }, output: [], usage: null };
  queueResponses(buildEventStream({ type: "response.failed", response }));
  await expect(createProviderFixture("openai").send({ dialogue: buildDialogue() })).rejects.toMatchObject({
    retryable,
    possiblyBilled: false,
    message: expect.stringContaining(expectedText),
  });
});

test.each([
  ["openai", { status: "failed", error: null, output: [] }],
  ["openai", { error: { type: "server_error", code: null, message: "Oops." }, output: [] }],
  ["anthropic", { type: "error", error: { type: "overloaded_error", message: "Oops." } }],
  ["ollama", { error: { type: "server_error", code: "internal_error", message: "Oops." } }],
  ["ollama", { choices: [{ finish_reason: "error", message: { content: "The case is" } }] }],
])("%s's failure with status 200 is retryable (%#)", async (vendor, body) => {
  queueResponses({ body });
  await expect(createProviderFixture(vendor).send()).rejects.toMatchObject({ retryable: true, possiblyBilled: false });
});

test("OpenAI's streamed commentary is separated from the final message", async () => {
  const buildDeltaEvent = (output_index, delta) => ({ type: "response.output_text.delta", output_index, delta });
  const end = { type: "response.completed", response: { output: [] } };
  queueResponses(
    buildEventStream(buildDeltaEvent(1, "Let me "), buildDeltaEvent(1, "look."), buildDeltaEvent(2, "Dear."), end),
  );
  const chunks = [];
  await createProviderFixture("openai").send({
    dialogue: { ...buildDialogue(), onText: (chunk) => chunks.push(chunk) },
  });
  expect(chunks.join("")).toBe("Let me look.\n\nDear.");
});

test.each(["", "\n\n"])("a blank text block is not sent back to Anthropic (%j)", async (text) => {
  const { send } = createProviderFixture("anthropic");
  queueResponses({ calls: [{ name: "fees", input: {} }] }, "Done.");
  const raw = await send({ dialogue: buildDialogue() });
  raw.content[1].text = text;
  const results = [{ id: raw.content.at(-1).id, output: "1", failed: false }];
  await send({ dialogue: buildDialogue({ role: "assistant", raw }, { role: "tools", results }) });
  expect(fakeServer.requests[1].body.messages[1].content.map(({ type }) => type)).toEqual(["thinking", "tool_use"]);
});

test("a dialogue that Ollama silently truncated is an error", async () => {
  queueResponses({ text: "Hi.", input: 4_096 });
  const dialogue = buildDialogue({ role: "user", text: "word ".repeat(8_000) });
  await expect(createProviderFixture("ollama").send({ dialogue })).rejects.toThrow("OLLAMA_CONTEXT_LENGTH");
});

const buildCompletion = (message, fields = {}, finish_reason = "stop") => ({
  body: { choices: [{ message, finish_reason }], ...fields },
});
const buildChunk = (delta, finish_reason = null, fields = {}) => ({ choices: [{ delta, finish_reason }], ...fields });
const streamReply = (vendor) => createProviderFixture(vendor).fetchReply({ dialogue: buildDialogue() });

describe.each(CHAT_VENDORS)("the key of %s", (vendor) => {
  test("goes to its own address, not to the model's baseUrl, and is redacted in errors", async () => {
    fakeServer.script = ({ headers }) => buildVendorError(403, { message: `No access for ${headers.authorization}` });
    await expect(createProviderFixture(vendor).send()).rejects.toThrow("No access for Bearer [redacted]");
    const [{ provider, headers, body }] = fakeServer.requests;
    expect([provider, headers.authorization]).toEqual([vendor, `Bearer ${FAKE_CHAT_VENDORS[vendor].key}`]);
    expect(body.max_tokens ?? body.max_completion_tokens).toBe(900);
  });

  test("is checked by the probe, and a request without it is not sent", async () => {
    const keyName = vendor === "azure" ? "AZURE_OPENAI_API_KEY" : `${vendor.toUpperCase()}_API_KEY`;
    const { provider, model } = createProviderFixture(vendor, { [keyName]: "wrong" });
    await expect(provider.probe(model, new AbortController().signal)).rejects.toThrow(`Check ${keyName}`);
    await expect(createProviderFixture(vendor, { [keyName]: "" }).send()).rejects.toThrow(`needs ${keyName}`);
  });
});

test("the probe warns of a model that the vendor does not list", async () => {
  const { provider, model } = createProviderFixture("gemini");
  const { signal } = new AbortController();
  expect(await provider.probe(model, signal)).toBeUndefined();
  expect(await provider.probe({ ...model, name: "gemini:typo" }, signal)).toMatchObject({ status: "warning" });
});

test.each(["/", "/openai/v1/", "/openai/deployments/prod/chat/completions?api-version=2024-12-01-preview"])(
  "Azure's endpoint may end in %s",
  async (suffix) => {
    queueResponses("Hi.");
    const env = { AZURE_OPENAI_ENDPOINT: `${fakeServer.url}/azure${suffix}` };
    await createProviderFixture("azure", env, { name: "azure:prod" }).send();
    expect(fakeServer.requests).toMatchObject([{ provider: "azure", body: { model: "prod" } }]);
  },
);

test.each([
  ["gemini:gemini-2.5-pro", "max", { reasoning_effort: "high" }],
  ["openrouter:openai/gpt-5-mini", "low", { reasoning: { effort: "low" } }],
  ["deepseek:deepseek-flash", "none", { thinking: { type: "disabled" } }],
  ["deepseek:deepseek-flash", "medium", { reasoning_effort: "high" }],
  ["groq:openai/gpt-oss-120b", "none", { reasoning_effort: "low" }],
  ["groq:qwen/qwen3-32b", "none", { reasoning_effort: "none" }],
  ["groq:qwen/qwen3-32b", "high", { reasoning_effort: "default" }],
  ["mistral:mistral-small-latest", "medium", { reasoning_effort: "high" }],
  ["azure:prod", "xhigh", { reasoning_effort: "xhigh" }],
])("%s receives the reasoning effort %s as %j", async (name, reasoning, expected) => {
  queueResponses("Hi.");
  await createProviderFixture(name.split(":")[0], {}, { name, reasoning }).send();
  const { reasoning_effort, reasoning: reasoningObject, thinking } = fakeServer.requests[0].body;
  expect({ reasoning_effort, reasoning: reasoningObject, thinking }).toEqual(expected);
});

test.each([
  ["xai", { total_tokens: 180, cost_in_usd_ticks: 37_756_001 }, 80, "0.0037756001"],
  ["gemini", { total_tokens: 180, completion_tokens: undefined }, 80, undefined],
  ["openrouter", { cost: 1e-7 }, 20, "0.0000001"],
  ["openrouter", { cost: 0.1, is_byok: true, cost_details: { upstream_inference_cost: 0.2 } }, 20, "0.3"],
  ["openrouter", { cost: 0.1, is_byok: true, cost_details: { upstream_inference_cost: null } }, 20, undefined],
  ["openrouter", { cost: -1 }, 20, undefined],
  ["ollama", { cost: 5 }, 20, undefined],
])("%s's usage %j has %d output tokens and the cost %s", async (vendor, usage, outputTokens, costUsd) => {
  queueResponses(
    buildCompletion({ content: "Hi." }, { usage: { prompt_tokens: 100, completion_tokens: 20, ...usage } }),
  );
  expect(await createProviderFixture(vendor).fetchReply()).toMatchObject({ usage: { outputTokens }, costUsd });
});

test.each([
  ["gemini", 429, [{ error: { code: 429, message: "Quota." } }], true, "Gemini answered 429 Quota."],
  ["gemini", 400, [{ error: { code: 400, message: "API key not valid." } }], false, "Check GEMINI_API_KEY"],
  ["gemini", 200, [{ error: { code: 503, message: "Overloaded." } }], true, "Overloaded."],
  ["openrouter", 200, { error: { code: 402, message: "No credit." } }, false, "out of credit"],
  ["openrouter", 429, { error: { code: 429, message: "Error", metadata: { raw: "Slow down." } } }, true, "Slow down."],
  ["deepseek", 200, buildCompletion({ content: "The" }, {}, "insufficient_system_resource").body, true, "DeepSeek"],
  ["mistral", 422, { object: "error", message: { detail: [{ msg: "Extra inputs" }] } }, false, "Extra inputs"],
  ["azure", 400, { error: { code: "content_filter", message: "It was filtered." } }, false, "It was filtered."],
  ["ollama", 200, { error: "Unexpected endpoint." }, false, "Unexpected endpoint."],
])("%s's error body with status %d is classified (%#)", async (vendor, status, body, retryable, message) => {
  queueResponses({ status, body });
  await expect(createProviderFixture(vendor).send()).rejects.toMatchObject({
    retryable,
    possiblyBilled: false,
    message: expect.stringContaining(message),
  });
});

test("Groq's rejected tool call is a reply with a parse error, streamed or not", async () => {
  const error = { code: "tool_use_failed", message: "Missing ticker.", failed_generation: '{"name": "get_price"}' };
  queueResponses({ status: 400, body: { error } }, buildEventStream({ error }), ANSWER);
  const { fetchReply } = createProviderFixture("groq");
  const replies = [await fetchReply(buildToolRequest()), await streamReply("groq")];
  const expected = { text: error.failed_generation, toolCalls: [], parseError: expect.stringContaining(error.message) };
  expect(replies).toMatchObject([expected, expected]);
  const messages = [
    { role: "assistant", raw: replies[0].replay },
    { role: "user", text: "Repair it." },
  ];
  expect((await fetchReply(buildToolRequest(messages, { mustAnswer: true }))).text).toBe(ANSWER);
});

test("OpenRouter falls back to a looser format only if that request succeeds", async () => {
  const noRoute = buildVendorError(404, { message: "No endpoints found that can handle the requested parameters." });
  queueResponses(noRoute, noRoute, noRoute, noRoute, ANSWER, ANSWER);
  const { send } = createProviderFixture("openrouter");
  await expect(send({ format: FORMAT })).rejects.toThrow("No endpoints");
  await send({ format: FORMAT });
  await send({ format: FORMAT });
  expect(fakeServer.requests.map(({ body }) => body.response_format?.type)).toEqual([
    "json_schema",
    "json_object",
    undefined,
    "json_schema",
    "json_object",
    "json_object",
  ]);
});

test("a call id that a server reuses in a later response is unique in the request", async () => {
  const { fetchReply } = createProviderFixture("ollama");
  fakeServer.script = () => ({ calls: [{ ...PRICE_CALL, id: "tool-0" }] });
  const round = buildToolRound(await fetchReply(buildToolRequest()));
  await fetchReply(buildToolRequest([...round, ...round]));
  expect(fakeServer.requests[1].toolResults).toMatchObject([
    { id: "tool-0", name: "get_price" },
    { id: expect.not.stringMatching("tool-0"), name: "get_price" },
  ]);
});

describe("a Chat Completions stream", () => {
  const buildCallDelta = (fields, name, input) => ({
    tool_calls: [{ ...fields, function: { name, arguments: input } }],
  });

  test.each([
    ["without index or id", [buildCallDelta({ id: "" }, "a", "{}"), buildCallDelta({ id: "" }, "b", '{"x":1}')]],
    [
      "with a repeated index",
      [buildCallDelta({ index: 0, id: "1" }, "a", ""), buildCallDelta({ index: 0, id: "2" }, "b", { x: 1 })],
    ],
    [
      "interleaved",
      [
        buildCallDelta({ index: 0, id: "1" }, "a", "{"),
        buildCallDelta({ index: 1, id: "2" }, "b", '{"x"'),
        buildCallDelta({ index: 0, id: "" }, "a", "}"),
        buildCallDelta({ index: 1 }, undefined, ":1}"),
      ],
    ],
  ])("has its tool calls assembled %s", async (_, deltas) => {
    queueResponses(
      buildEventStream({ choices: [] }, ...deltas.map((delta) => buildChunk(delta)), buildChunk({}, "stop")),
    );
    expect((await streamReply("gemini")).toolCalls).toMatchObject([
      { name: "a", input: "{}" },
      { name: "b", input: '{"x":1}' },
    ]);
  });

  const buildDetailDelta = (fields) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  test.each([
    ["deepseek", [{ reasoning_content: "One " }, { reasoning_content: "two." }], { reasoning_content: "One two." }],
    [
      "openrouter",
      [{ text: "One ", signature: "" }, { text: "two." }, { signature: "sealed" }].map(buildDetailDelta),
      buildDetailDelta({ text: "One two.", signature: "sealed" }),
    ],
    ["mistral", [{ content: [{ type: "thinking", thinking: [{ type: "text", text: "Hidden." }] }] }], {}],
  ])("from %s has its reasoning assembled, apart from the text", async (vendor, deltas, expected) => {
    queueResponses(
      buildEventStream(...deltas.map((delta) => buildChunk(delta)), buildChunk({ content: "Hi." }, "stop")),
    );
    expect((await streamReply(vendor)).replay.choices[0].message).toEqual({
      content: "Hi.",
      tool_calls: [],
      ...expected,
    });
  });

  test.each([
    ["ends early", [], { retryable: true, possiblyBilled: true }],
    ["ends with an error", [{ error: { code: 429, message: "No." } }], { retryable: true, possiblyBilled: true }],
    [
      "ends with an error and its usage",
      [{ error: { code: 400, message: "No." }, usage: { prompt_tokens: 9, completion_tokens: 2 } }],
      { retryable: false, usage: { inputTokens: 9, outputTokens: 2 } },
    ],
  ])("that %s after some text is billed", async (_, lastEvents, expected) => {
    queueResponses(buildEventStream(buildChunk({ content: "The" }), ...lastEvents));
    await expect(streamReply("openrouter")).rejects.toMatchObject(expected);
  });
});

describeWithData("recorded responses, through the real SDKs", () => {
  const serveRecording = (name, status = 200) => ({ status, body: readDataJson(`llm/${name}.response.json`) });

  test.each([
    [
      "openai",
      "web-search-citations",
      { inputTokens: 19_681, cachedTokens: 3_712, outputTokens: 3_773, searches: 1 },
      true,
    ],
    ["openai", "web-search", { inputTokens: 9_299, cachedTokens: 8_448, outputTokens: 577, searches: 1 }, false],
    ["anthropic", "web-search", { inputTokens: 8_984, outputTokens: 520, searches: 1 }, true],
    ["anthropic", "text", { searches: 0 }, false],
  ])("%s %s is parsed with its usage and sources", async (vendor, name, usage, hasSources) => {
    queueResponses(serveRecording(`${vendor}/${name}`));
    const reply = await createProviderFixture(vendor).fetchReply({ search: true });
    expect(reply).toMatchObject({ usage, text: expect.stringMatching(/\w{3}/), parseError: undefined });
    expect(reply.sources.length > 0).toBe(hasSources);
  });

  test.each([
    ["gemini", "gemini-tool-call-without-id-1", [35, 0, 74], 1, undefined],
    ["gemini", "gemini-tool-call-without-id-2", [66, 0, 34], 0, undefined],
    ["deepseek", "deepseek-thinking", [12, 0, 789], 0, undefined],
    ["deepseek", "deepseek-tools-with-thinking-1", [563, 512, 116], 1, undefined],
    ["deepseek", "deepseek-tools-with-thinking-2", [875, 0, 79], 2, undefined],
    ["deepseek", "deepseek-tools-with-thinking-3", [976, 896, 61], 0, undefined],
    ["groq", "groq-json-schema", [178, 0, 94], 0, undefined],
    ["groq", "groq-tool-use-failed-2", [301, 0, 52], 1, undefined],
    ["groq", "groq-tool-use-failed-3", [336, 256, 96], 0, undefined],
    ["mistral", "mistral-thinking", [664, 0, 747], 0, undefined],
    ["openrouter", "openrouter-tool-call", [134, 0, 43], 1, undefined],
    ["openrouter", "openrouter-reasoning-1", [8, 0, 15], 0, undefined],
    ["openrouter", "openrouter-reasoning-2", [41, 0, 1_457], 0, undefined],
    ["openrouter", "openrouter-web-search", [2_315, 0, 40], 0, "0.007637029"],
    ["azure", "azure-text", [14, 0, 9], 0, undefined],
    ["ollama", "ollama-json-schema", [136, 0, 15], 0, undefined],
  ])("%s parses %s", async (vendor, name, [inputTokens, cachedTokens, outputTokens], callCount, costUsd) => {
    queueResponses(serveRecording(`compatible/${name}`));
    const reply = await createProviderFixture(vendor).fetchReply();
    expect(reply).toMatchObject({ usage: { inputTokens, cachedTokens, outputTokens }, costUsd, parseError: undefined });
    expect(reply.toolCalls.filter(({ id }) => id !== "")).toHaveLength(callCount);
    expect(reply.text.length + callCount).toBeGreaterThan(0);
  });

  test.each([
    ["gemini", "gemini-tool-call-without-id-1", "extra_content"],
    ["deepseek", "deepseek-tools-with-thinking-1", "reasoning_content"],
    ["openrouter", "openrouter-reasoning-2", "reasoning_details"],
    ["mistral", "mistral-thinking", "content"],
  ])("%s receives %s's %s back unchanged", async (vendor, name, field) => {
    const { provider, send } = createProviderFixture(vendor);
    const { body } = serveRecording(`compatible/${name}`);
    fakeServer.script = () => "Done.";
    // The fake requires its own signatures, so only the request is checked.
    await send(buildToolRequest(buildToolRound(provider.read(body)))).catch(() => undefined);
    expect(fakeServer.requests[0].body.messages[1][field]).toEqual(body.choices[0].message[field]);
  });

  test("Groq's tool_use_failed gets a repair turn", async () => {
    queueResponses(serveRecording("compatible/groq-tool-use-failed-1", 400), "Repaired.");
    expect((await createProviderFixture("groq").generateText()).value).toBe("Repaired.");
    expect(fakeServer.requests[1].prompt).toContain("Tool call validation failed");
  });

  test.each([1, 2, 3])("OpenRouter's rate limit %d is retryable, and names its cause", async (index) => {
    queueResponses(serveRecording(`compatible/openrouter-errors-${index}`, 429));
    await expect(createProviderFixture("openrouter").send()).rejects.toMatchObject({
      retryable: true,
      message: expect.stringContaining("rate-limited upstream"),
    });
  });

  test("OpenRouter's error after a truncated stream is a cut-off reply with its usage", async () => {
    queueResponses({
      ...buildEventStream(),
      body: readFileSync(getDataPath("llm/compatible/openrouter-stream-error.response.sse")),
    });
    expect(await streamReply("openrouter")).toMatchObject({
      parseError: "it was cut off (length)",
      usage: { inputTokens: 43, outputTokens: 10 },
      costUsd: "0",
    });
  });

  test("structured output is parsed as JSON", async () => {
    queueResponses(serveRecording("anthropic/structured-output"), serveRecording("openai/structured-output-2"));
    expect(JSON.parse((await createProviderFixture("anthropic").fetchReply()).text)).toEqual({ amount: 12.34 });
    expect(JSON.parse((await createProviderFixture("openai").fetchReply()).text)).toHaveProperty("city");
  });

  test("a paused turn is resent unchanged", async () => {
    queueResponses(serveRecording("anthropic/pause-turn-1"), serveRecording("anthropic/pause-turn-2"));
    expect((await createProviderFixture("anthropic").generateText({ search: true })).sources.length).toBeGreaterThan(
      10,
    );
    const [first, second] = fakeServer.requests.map(({ body }) => body);
    expect(second.messages).toEqual([
      ...first.messages,
      { role: "assistant", content: serveRecording("anthropic/pause-turn-1").body.content },
    ]);
    expect(second.tools).toEqual(first.tools);
  });

  test.each([
    ["openai", "error-quota", 429, "out of credit"],
    ["openai", "error-400", 400, "Invalid 'temperature'"],
    ["anthropic", "error-400", 400, "does not support effort level"],
  ])("%s %s is not retryable", async (vendor, name, status, message) => {
    queueResponses(serveRecording(`${vendor}/${name}`, status));
    await expect(createProviderFixture(vendor).send()).rejects.toMatchObject({
      retryable: false,
      message: expect.stringContaining(message),
    });
  });
});

test("Anthropic's thinking blocks between tool calls are included in the displayed text", () => {
  const content = [
    { type: "thinking", thinking: "Checking fees. ", signature: "s" },
    { type: "text", text: "Done." },
  ];
  const raw = { content, stop_reason: "end_turn", usage: { input_tokens: 1, output_tokens: 1 } };
  expect(createProviderFixture("anthropic").provider.read(raw)).toMatchObject({
    spoken: "Checking fees. Done.",
    text: "Done.",
  });
});

test("a model request goes through HTTP_PROXY under NODE_USE_ENV_PROXY", async () => {
  const targets = [];
  const proxy = createServer((request, response) => (targets.push(request.url), response.writeHead(502).end()));
  proxy.on("connect", (request, socket) => (targets.push(request.url), socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n")));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const script = `const { CLIENT_OPTIONS } = await import("./providers/llm/transport.ts");
    await CLIENT_OPTIONS.fetch("${fakeServer.url}/v1/models").catch(() => undefined);`;
  const env = { NODE_USE_ENV_PROXY: "1", HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script], { env }).finally(() =>
    proxy.close(),
  );
  expect(targets).toEqual([expect.stringContaining(new URL(fakeServer.url).host)]);
});
