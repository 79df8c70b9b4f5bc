import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { saveScript } from "../../db/prediction/notes.ts";
import { conversations } from "../../db/schema/prediction.ts";
import { listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { buildEventStream } from "../support/fake-streams.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

const ANTHROPIC_MODEL = "anthropic:claude-sonnet-5-6";
const QUESTION_TIMEOUT_MS = 1_000;
/** The service's clock is frozen, so a question times out only after a test increases `nowMs`. */
let nowMs = Date.now();
const now = () => new Date(nowMs);
let kalshi;
let models;
let service;

beforeAll(async () => {
  [kalshi, models] = await Promise.all([startFakeKalshi(), startFakeModels()]);
  service = await startTestService(
    {
      ...kalshi.tradingEnv,
      ...models.env,
      KALSHI_MODEL: ANTHROPIC_MODEL,
      KALSHI_QUESTION_SECONDS: String(QUESTION_TIMEOUT_MS / 1_000),
      KALSHI_MAX_TURN_USD: "0.5",
      KALSHI_MAX_POSITION_USD: "75",
    },
    { now },
  );
});
afterAll(() => Promise.all([service.stop(), kalshi.close(), models.close()]));
beforeEach(async () => {
  models.requests.length = 0;
  await service.dependencies.db.execute("truncate conversations cascade");
});

/** The fake model returns `responses` in order. A request with no tools (a summary) gets a fixed text. */
function queueResponses(...responses) {
  models.script = ({ body }) => (body.tools ? responses.shift() : "They spoke of cups.");
}
const buildToolCall = (name, input = {}) => ({ calls: [{ name, input }] });
const sendMessage = (text = "Hello") => service.post("/kalshi/messages", { text });
const listEvents = async ({ conversationId, turnId }, after = 0) =>
  (await service.get(`/kalshi/conversations/${conversationId}/events?after=${after}`)).events.filter(
    (event) => event.turnId === turnId,
  );
const waitForEvent = (turn, type) =>
  waitUntil(async () => (await listEvents(turn)).find((event) => event.type === type));
const waitForEnd = async (turn) => (await waitForEvent(turn, "end"), listEvents(turn));
const listToolResults = (events) => events.filter(({ type }) => type === "result");
async function restartService(env = {}) {
  await service.stop();
  service = await startTestService({ ...service.env, ...env }, { now });
}
async function selectModel(model) {
  if (service.env.KALSHI_MODEL !== model) await restartService({ KALSHI_MODEL: model });
}

describe("with an Anthropic model", () => {
  beforeAll(() => selectModel(ANTHROPIC_MODEL));

  test("every tool succeeds, an invalid call returns an error to the model, and no order is sent", async () => {
    const legs = listMispriced(kalshi);
    const [{ market }] = legs;
    const validInputsByTool = {
      get_market: { market },
      get_event: { event: market.slice(0, -2) },
      get_orderbook: { market },
      get_trades: { market },
      get_portfolio: {},
      scan_mispricings: {},
      fees: { price: 0.5, contracts: 200, market },
      kelly: { probability: 0.6, price: 0.5 },
      bayes: { prior: 0.5, evidence: [{ ifTrue: 0.8, ifFalse: 0.2 }] },
      monte_carlo: { bets: [{ yesProbability: 1, side: "yes", contracts: 2, costUsd: 1 }] },
      calibration: { query: "select 0.5 as probability, 1 as outcome" },
      save_script: {
        name: "double",
        description: "Doubles",
        code: "return data.one[0].n * 2",
        queries: { one: "select 21 as n" },
      },
      read_script: { name: "double" },
      run_script: { name: "double" },
      update_knowledge: { text: "Cups are often dear.", note: "First" },
      recommend_trade: { thesis: "Too dear.", probability: 0.6, legs },
      sql: { query: "select count(*) from v_active_recommendations" },
      get_orders: {},
    };
    const invalidCalls = [
      { name: "place_order", input: {} },
      { name: "get_market", input: { market: "../portfolio" } },
      {
        name: "recommend_trade",
        input: { ...validInputsByTool.recommend_trade, legs: [{ ...legs[0], quantity: 51 }] },
      },
    ];
    queueResponses(
      {
        text: "Let me look.",
        calls: [...Object.entries(validInputsByTool).map(([name, input]) => ({ name, input })), ...invalidCalls],
      },
      "It is proposed.",
    );
    const events = await waitForEnd(await sendMessage("Find something"));
    const results = listToolResults(events);
    expect(results.filter(({ failed }) => failed).map(({ output }) => output)).toEqual([
      expect.stringContaining("no tool place_order"),
      expect.stringContaining("must be a Kalshi ticker"),
      expect.stringContaining("50 an order"),
    ]);
    const output = Object.fromEntries(
      Object.keys(validInputsByTool).map((name, index) => [name, JSON.parse(results[index].output)]),
    );
    expect(output).toMatchObject({
      get_market: { rules: expect.stringContaining("resolves") },
      fees: { takerUsd: "3.50" },
      run_script: { result: 42 },
      sql: { rows: [[3]] },
      get_orders: [{ status: "pending" }],
    });
    expect(models.requests[0].body.tools.map(({ name }) => name).sort()).toEqual(
      [...Object.keys(validInputsByTool), "ask_user"].sort(),
    );
    expect(models.requests[0].body.system).toMatch(/more than \$75 in one market, \$1000 in all .* 50 contracts/);
    expect(events.at(-1)).toMatchObject({ status: "done", turnCostUsd: "0.008" });
    expect(kalshi.calls.filter(({ method }) => method !== "GET")).toEqual([]);
  });

  test("update_knowledge returns the user's edit, and saves only after the analyst has merged it", async () => {
    queueResponses("Hello.");
    await waitForEnd(await sendMessage());
    const { version } = await service.post("/kalshi/knowledge", { text: "Mine." });
    const buildKnowledgeUpdate = (overrides) =>
      buildToolCall("update_knowledge", { text: "Its.", note: "More", ...overrides });
    queueResponses(buildKnowledgeUpdate(), buildKnowledgeUpdate({ merged: version }), "Done.");
    expect(
      listToolResults(await waitForEnd(await sendMessage())).map(({ output }) => JSON.parse(output)),
    ).toMatchObject([{ saved: false, text: "Mine." }, { version: version + 1 }]);
  });

  test("a tool result over the size limit is marked as truncated", async () => {
    const buildWideQuery = (rowCount, characterCount) => ({
      name: "sql",
      input: { query: `select repeat('x', ${characterCount}) from range(${rowCount})` },
    });
    queueResponses({ calls: [buildWideQuery(100, 500), buildWideQuery(1, 20_000)] }, "Done.");
    const [manyRowsResult, longRowResult] = listToolResults(await waitForEnd(await sendMessage()));
    expect(JSON.parse(manyRowsResult.output).truncated).toBe(true);
    expect(longRowResult.output).toMatch(/the rest is missing\.\]$/);
  });

  test("a response streams as numbered events, and a client can resume after an event number", async () => {
    const gate = Promise.withResolvers();
    queueResponses({ text: "One two three", pace: async (word) => word.startsWith("two") && gate.promise });
    const turn = await sendMessage();
    const firstDelta = await waitForEvent(turn, "delta");
    expect(firstDelta).toMatchObject({ text: "One ", from: 0 });
    expect((await service.send("POST", "/kalshi/messages", { text: "And?" })).status).toBe(409);
    gate.resolve();
    await waitForEnd(turn);
    expect((await listEvents(turn, firstDelta.number)).map(({ type, text }) => [type, text])).toEqual([
      ["said", "One two three"],
      ["end", undefined],
    ]);
  });

  describe("a question", () => {
    test("returns the user's answer as the tool result", async () => {
      queueResponses(buildToolCall("ask_user", { question: "Which cup?" }), "Thanks.");
      const turn = await sendMessage();
      await waitForEvent(turn, "question");
      await service.post(`/kalshi/turns/${turn.turnId}/answer`, { text: "The big one" });
      await waitForEnd(turn);
      expect(models.requests[1].body.messages.at(-1).content).toMatchObject([
        { type: "tool_result", content: "The big one" },
      ]);
    });

    test("times out", async () => {
      queueResponses(buildToolCall("ask_user", { question: "Which cup?" }), "I will guess.");
      const turn = await sendMessage();
      await waitForEvent(turn, "question");
      nowMs += QUESTION_TIMEOUT_MS;
      expect(listToolResults(await waitForEnd(turn))).toMatchObject([
        { failed: true, output: expect.stringContaining("did not answer") },
      ]);
      expect((await service.send("POST", `/kalshi/turns/${turn.turnId}/answer`, { text: "Late" })).status).toBe(409);
    });

    test("can be cancelled, and the conversation continues", async () => {
      queueResponses(buildToolCall("ask_user", { question: "Which cup?" }), "Here again.");
      const turn = await sendMessage();
      await waitForEvent(turn, "question");
      await service.post(`/jobs/${turn.turnId}/cancel`);
      expect((await waitForEnd(turn)).at(-1)).toMatchObject({ status: "cancelled", reason: "You interrupted it." });
      expect((await waitForEnd(await sendMessage())).at(-1).status).toBe("done");
    });
  });

  test("a model that calls tools indefinitely is stopped before it exceeds the turn's cap", async () => {
    models.script = () => ({ ...buildToolCall("get_orders"), input: 60_000 });
    const lastEvent = (await waitForEnd(await sendMessage())).at(-1);
    expect(lastEvent).toMatchObject({ status: "capped", reason: expect.stringContaining("KALSHI_MAX_TURN_USD") });
    expect(Number(lastEvent.turnCostUsd)).toBeLessThanOrEqual(0.5);
  });

  test.each([
    ["truncated", { text: "Half an", ending: "cut-off" }, /cut off/],
    ["empty", { text: "" }, /empty/],
    ["an HTTP 401", buildVendorError(401), /refused the key/],
  ])("a response that is %s fails the turn with a reason", async (_description, response, reason) => {
    queueResponses(response);
    expect((await waitForEnd(await sendMessage())).at(-1)).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(reason),
    });
  });

  test("an open conversation uses the tool definitions that were stored at its start", async () => {
    queueResponses("One", "Two");
    await waitForEnd(await sendMessage());
    await service.dependencies.db.execute("update conversations set tools = (tools::jsonb - 0)::json");
    await waitForEnd(await sendMessage());
    const [firstTools, secondTools] = models.requests.map(({ body }) => body.tools);
    expect(secondTools).toEqual(firstTools.slice(1));
  });

  test("a turn and a summary complete after a restart, and the next conversation includes the stored context", async () => {
    await service.post("/kalshi/knowledge", { text: "Cups are often dear." });
    const script = { code: "return data.one[0].n * 2", queries: { one: "select 21 as n" } };
    await saveScript(service.dependencies.db, { name: "double", description: "Doubles", script });
    const neverResolve = () => new Promise(() => undefined);
    queueResponses(
      buildToolCall("get_orders"),
      { text: "Cut short", pace: async (word) => word === "short" && neverResolve() },
      "The whole answer",
    );
    const turn = await sendMessage();
    await waitForEvent(turn, "delta");
    await restartService();
    expect((await waitForEnd(turn)).filter(({ type }) => type === "said").map(({ text }) => text)).toEqual([
      "",
      "The whole answer",
    ]);
    expect(models.requests).toHaveLength(3);

    models.script = neverResolve;
    await service.post("/kalshi/conversations/clear");
    await waitUntil(() => models.requests.length === 4);
    queueResponses("Hello again");
    await restartService();
    await waitUntil(async () => (await service.get("/kalshi/conversations"))[0].summary);
    await waitForEnd(await sendMessage());
    const { system, messages } = models.requests.at(-1).body;
    expect(messages).toHaveLength(1);
    for (const expectedText of [
      "They spoke of cups.",
      "Cups are often dear.",
      '"balanceUsd":"1234.56"',
      '"unreconciled":[]',
      "double: Doubles",
    ])
      expect(system).toContain(expectedText);
  });
});

test.each(["openai", "ollama"])("%s streams and calls tools in a new conversation", async (vendor) => {
  await selectModel(`${vendor}:${{ openai: "gpt-6.2-sol", ollama: "qwen3" }[vendor]}`);
  const earlierId = `before-${vendor}`;
  await service.dependencies.db.insert(conversations).values({ id: earlierId, model: ANTHROPIC_MODEL, topic: "Cups" });
  queueResponses(
    {
      text: "First",
      calls: [
        { name: "fees", input: { price: 0.5, contracts: 100 } },
        { name: "fees", input: "{broken" },
      ],
    },
    "It is $1.75",
  );
  const events = await waitForEnd(await sendMessage());
  expect(events.map(({ type }) => type)).toEqual(["user", "said", "call", "call", "result", "result", "said", "end"]);
  expect(events.at(-2).text).toBe("It is $1.75");
  await waitUntil(async () => (await service.get("/kalshi/conversations")).find(({ id }) => id === earlierId).summary);
  const requestBody = JSON.stringify(models.requests.findLast(({ body }) => body.tools).body);
  for (const expectedText of [
    "1.75",
    "not JSON",
    vendor === "openai" ? '"encrypted_content":"sealed"' : '"role":"tool"',
  ])
    expect(requestBody).toContain(expectedText);
});

describe("an OpenAI response in a conversation", () => {
  beforeAll(() => selectModel("openai:gpt-6.2-sol"));
  const buildCompletedStream = (response) =>
    buildEventStream({
      type: "response.completed",
      response: { status: "completed", usage: { input_tokens: 10, output_tokens: 10 }, ...response },
    });
  const buildMessage = (text, phase = "final_answer") => ({
    type: "message",
    role: "assistant",
    phase,
    content: [{ type: "output_text", text }],
  });

  test("with 5 MB of echoed instructions does not fail the next turn", async () => {
    queueResponses(
      buildCompletedStream({ instructions: "word ".repeat(1_000_000), output: [buildMessage("Hello.")] }),
      "Still here.",
    );
    await waitForEnd(await sendMessage());
    expect((await waitForEnd(await sendMessage())).at(-1)).toMatchObject({ status: "done" });
  });

  test("includes its commentary messages in the text", async () => {
    queueResponses(
      buildCompletedStream({ output: [buildMessage("Let me look.", "commentary"), buildMessage("It is dear.")] }),
    );
    expect((await waitForEnd(await sendMessage())).at(-2)).toMatchObject({
      type: "said",
      text: "Let me look.\n\nIt is dear.",
    });
  });
});
