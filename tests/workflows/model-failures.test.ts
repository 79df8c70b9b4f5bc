import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { reconcileWorkflows } from "../../workers/reconciler.ts";
import {
  buildDecision,
  KEYS,
  createProposalScript,
  startFakeModels,
  buildVendorError,
} from "../support/fake-models.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { waitUntil, createGate } from "../support/rest.ts";
import { startTestService, createSettableClock } from "../support/service.ts";

let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(
    { ...models.env, COUNCIL_MODEL_ATTEMPTS: "3" },
    { now: createSettableClock("2025-03-14T21:00:00Z").now },
  );
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => void (models.requests.length = 0));

/** Concatenates all values in `value`, and decodes byte payloads, which `JSON.stringify` would not show as text. */
function extractHistoryText(value) {
  if (ArrayBuffer.isView(value)) return Buffer.from(value).toString();
  return typeof value === "object" && value !== null
    ? Object.values(value).map(extractHistoryText).join(" ")
    : String(value);
}

const runToEnd = async (persona) => service.run(await service.add(persona));

test.each([
  ["a constant 500", buildVendorError(500, {}, { "retry-after": "0" }), 3, "attempt 3 of 3"],
  ["a 401", buildVendorError(401), 1, "OPENAI_API_KEY"],
  ["an out-of-credit 429", buildVendorError(429, { type: "insufficient_quota" }), 1, "out of credit"],
  ["a truncated response", { text: '{"summary": "x", "trades": [', ending: "cut-off" }, 2, "cut off"],
  ["an empty response", "", 2, "empty"],
  ["a refusal", { ending: "refusal" }, 2, "refused"],
  ["an HTML response", { body: "<html>A proxy</html>" }, 1, "Check the base URL"],
  ["JSON with an unexpected schema", { body: { hello: true } }, 1, "not in the vendor's format"],
])(
  "%s fails the run after the expected number of requests, with no proposal",
  async (_, response, requestCount, reason) => {
    models.script = () => response;
    expect(await runToEnd()).toMatchObject({
      status: "failed",
      proposal: null,
      reason: expect.stringContaining(reason),
    });
    expect(models.requests).toHaveLength(requestCount);
  },
);

test("an Anthropic refusal in the search call fails the run", async () => {
  models.script = ({ wantsJson }) => (wantsJson ? buildDecision() : { ending: "refusal" });
  expect(await runToEnd({ llm_provider: "anthropic" })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("refused"),
  });
});

test("after a 429 the run waits for Retry-After, and repeats no completed call", async () => {
  const requestTimes = [];
  // The step's search request succeeds and is billed. Its second request gets the 429.
  models.script = ({ wantsJson }) => {
    if (!wantsJson) return "Notes.";
    return requestTimes.push(Date.now()) === 1
      ? buildVendorError(429, {}, { "retry-after": "2" })
      : `Here you are:\n\`\`\`json\n${buildDecision({ ticker: "ACME" })}\n\`\`\``;
  };
  const { status, calls } = await runToEnd({ llm_provider: "anthropic" });
  expect(status).toBe("proposed");
  expect(calls.map((call) => `${call.part} ${call.status}`)).toEqual([
    "search answered",
    "answer failed",
    "answer answered",
  ]);
  expect(requestTimes[1] - requestTimes[0]).toBeGreaterThanOrEqual(2_000);
});

test("a request with no response counts as billed, and an error response does not", async () => {
  const responses = [{ drop: true }, buildVendorError(503, {}, { "retry-after": "0" }), buildDecision()];
  models.script = () => responses.shift();
  const { calls, costUsd } = await runToEnd();
  expect(calls).toMatchObject([
    { status: "lost", costUsd: calls[0].reservedUsd },
    { status: "failed", costUsd: "0" },
    { status: "answered", costUsd: "0.014" },
  ]);
  expect(Number(costUsd)).toBeCloseTo(Number(calls[0].reservedUsd) + 0.014, 9);
});

test("a vendor error with HTTP status 200 is retried, not sent to a repair turn", async () => {
  const usage = { input_tokens: 1_000, output_tokens: 0 };
  const failedBody = { status: "failed", error: { code: "server_error", message: "Oops." }, output: [], usage };
  const responses = [
    { body: failedBody },
    buildDecision(),
    { body: { error: { code: 502, message: "Upstream." } } },
    buildDecision(),
  ];
  models.script = () => responses.shift();
  expect((await runToEnd()).calls).toMatchObject([
    { part: "answer", status: "failed", costUsd: "0.002" },
    { part: "answer", status: "answered" },
  ]);
  expect((await runToEnd({ llm_provider: "ollama" })).calls).toMatchObject([
    { part: "answer", error: expect.stringContaining("Upstream") },
    { part: "answer", status: "answered" },
  ]);
});

test("when one debater fails, the other debaters' responses are still stored and billed", async () => {
  const gate = createGate();
  models.script = async ({ prompt }) => {
    if (!prompt.includes("You are the Bear")) return gate.opened.then(() => "Prose.");
    await waitUntil(() => models.requests.length === 3);
    return buildVendorError(400);
  };
  const { id } = await service.post(`/portfolios/${await service.add({ agent_mode: "debate" })}/runs`);
  await waitUntil(async () => (await service.get(`/runs/${id}`)).calls.some((call) => call.status === "failed"));
  gate.open();
  const { status, calls } = await service.finish(id);
  expect(status).toBe("failed");
  expect(calls.map((call) => call.status).sort()).toEqual(["answered", "answered", "failed"]);
});

test("if the correction turn fails, the original decision is still proposed", async () => {
  models.script = ({ search }) => (search ? buildDecision({ ticker: "ACME", quantity: 1_000 }) : buildVendorError(400));
  expect((await runToEnd()).proposal).toMatchObject({
    lines: [{ problems: [expect.stringContaining("Not enough cash")] }],
    notes: [expect.stringContaining("could not be asked")],
  });
});

test.each([
  ["cancelled", (id) => service.post(`/runs/${id}/cancel`)],
  ["terminated in Temporal", (id) => service.temporalCli("workflow", "terminate", "--workflow-id", `run/${id}`)],
])(
  "a run that is %s ends, stores its in-flight call, and allows the next run of its portfolio",
  async (expectedReason, stopRun) => {
    const gate = createGate();
    models.script = () => gate.opened.then(() => buildDecision({ ticker: "ACME" }));
    const portfolioId = await service.add();
    const { id } = await service.post(`/portfolios/${portfolioId}/runs`);
    await waitUntil(() => models.requests.length === 1);
    const stopPromise = stopRun(id);
    await waitUntil(
      async () => (
        await reconcileWorkflows(service.dependencies),
        (await service.get(`/runs/${id}`)).status !== "running"
      ),
    );
    gate.open();
    await stopPromise;
    await waitUntil(async () => (await service.get(`/runs/${id}`)).calls[0].status === "answered");
    expect(await service.get(`/runs/${id}`)).toMatchObject({
      status: "cancelled",
      reason: expect.stringContaining(expectedReason),
      costUsd: "0.014",
      proposal: null,
    });
    expect(Number((await service.get("/spend")).reservedUsd)).toBe(0);
    models.script = createProposalScript();
    expect((await service.run(portfolioId)).status).toBe("no-trades");
  },
);

test("control characters are stripped from model output, and the API key is in no response or history", async () => {
  models.script = () => buildDecision({ ticker: "ACME", reasoning: "Fine\u001b[2J\u0000\u202e." });
  expect((await runToEnd()).proposal.lines[0].reasoning).toBe("Fine[2J.");

  models.script = () => buildVendorError(403, { message: `${KEYS.openai} may not do that` });
  const failedRun = await runToEnd();
  const { events } = await service.dependencies.temporal.workflow
    .getHandle(`run/${failedRun.id}/simple`)
    .fetchHistory();
  const history = extractHistoryText(events);
  expect(history).toContain('"role":"agent"');
  const combinedOutput = JSON.stringify([failedRun, await service.get(`/runs/${failedRun.id}/calls`)]) + history;
  expect(combinedOutput).toContain("[redacted] may not do that");
  expect(combinedOutput).not.toContain(KEYS.openai);
});
