import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { readDataText } from "../support/data.ts";
import { buildDecision, createProposalScript, SOURCE, startFakeModels } from "../support/fake-models.ts";
import { describeWithData, buildPriceFile } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService, createSettableClock } from "../support/service.ts";

const STEPS_BY_MODE = {
  simple: ["decide"],
  debate: [
    "moderator",
    "round-1/bear",
    "round-1/bull",
    "round-1/neutral",
    "round-2/bear",
    "round-2/bull",
    "round-2/neutral",
  ],
  research: ["analyze", "decide", "research/scout", "research/technicals"],
};
const SEARCH_COUNT_BY_MODE = { simple: 1, debate: 3, research: 1 };
let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService(
    { ...models.env, COUNCIL_AS_OF: "2025-03-14" },
    { now: createSettableClock("2025-03-14T21:00:00Z").now },
  );
  await service.importPrices({
    "ACME.csv": buildPriceFile({ "2025-03-13": 380, "2025-03-14": 388.559998, "2025-03-17": 777.77 }, "Acme Inc."),
    "PENNY.csv": buildPriceFile({ "2025-03-14": 2 }),
  });
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => void (models.requests.length = 0));

const loadStepPrompt = async (run, step) =>
  (await service.get(`/runs/${run.id}/calls`)).findLast((call) => call.step === step).prompt;

describe.each(["openai", "anthropic", "ollama"])("on %s", (provider) => {
  test.each(["simple", "debate", "research"])(
    "a %s run creates a proposal, and no trade is made until it is approved",
    async (mode) => {
      models.script = createProposalScript({ ticker: "ACME", name: "Acme" });
      const id = await service.add({ llm_provider: provider, agent_mode: mode, watchlist: ["ACME"] });
      const run = await service.run(id);
      expect(run).toMatchObject({
        status: "proposed",
        proposal: { lines: [{ price: "388.56", nameCheck: "verified", problems: [] }] },
      });
      expect([...new Set(run.calls.map(({ step }) => step))].sort()).toEqual(STEPS_BY_MODE[mode]);
      expect(models.requests.filter(({ search }) => search)).toHaveLength(
        provider === "ollama" ? 0 : SEARCH_COUNT_BY_MODE[mode],
      );
      expect(run.proposal.sources).toEqual(provider === "ollama" ? [] : [SOURCE]);
      expect(await service.get(`/portfolios/${id}`)).toMatchObject({ cash: "10000.00", holdings: [] });

      const { orders } = await service.post(`/proposals/${run.proposal.id}/approve`);
      expect(orders).toMatchObject([
        { ticker: "ACME", status: "filled", quantity: "10", price: "388.56", fee: "38.86" },
      ]);
      expect(await service.get(`/portfolios/${id}`)).toMatchObject({
        cash: "6075.54",
        value: "9961.14",
        holdings: [{ quantity: "10" }],
      });
    },
  );
});

test("the mock makes the same rule-based decision in every mode, at no cost, and identifies itself", async () => {
  const id = await service.add({ llm_provider: "mock", watchlist: ["ACME"] });
  const runs = [];
  for (const mode of Object.keys(STEPS_BY_MODE)) runs.push(await service.run(id, { mode }));
  for (const { costUsd, proposal } of runs) {
    expect(costUsd).toBe("0");
    expect(proposal.summary).toEqual(expect.stringContaining("rule-based, not an LLM"));
    expect(proposal.lines).toMatchObject([{ ticker: "ACME", quantity: "6", stopLossPrice: "357.48", problems: [] }]);
  }
});

test("debaters run concurrently, and see no turns in round 1 and only the previous round afterward", async () => {
  let requestCount = 0;
  let barrier = Promise.withResolvers();
  models.script = async ({ wantsJson, prompt }) => {
    if (wantsJson) return buildDecision();
    const round = Math.floor(requestCount / 2) + 1;
    const roundBarrier = barrier.promise;
    if (++requestCount % 2 === 0) {
      barrier.resolve();
      barrier = Promise.withResolvers();
    }
    await roundBarrier;
    return `${/You are the (\w+)/.exec(prompt)[1]} in round ${round}.`;
  };
  const run = await service.run(
    await service.add({ agent_mode: "debate", debate_config: { rounds: 3, include_neutral: false } }),
  );
  const listTurnsInPrompt = async (step) => (await loadStepPrompt(run, step)).match(/\w+ in round \d/g) ?? [];
  expect(await listTurnsInPrompt("round-1/bear")).toEqual([]);
  expect(await loadStepPrompt(run, "round-1/bear")).not.toMatch(/rebut|<turn/i);
  expect(await listTurnsInPrompt("round-3/bull")).toEqual(["Bull in round 2", "Bear in round 2"]);
  expect(await listTurnsInPrompt("moderator")).toHaveLength(6);
  expect(run).toMatchObject({ status: "no-trades", proposal: { status: "empty", lines: [] } });
});

test("the brief contains the strategy, cash, prices, history, rules and guidance, and no future price", async () => {
  models.script = createProposalScript({ ticker: "ACME", reasoning: "A first buy." });
  const id = await service.add({ watchlist: ["PENNY", "NONE"], num_initial_trades: 4, trades_per_run: 2 });
  const firstRun = await service.run(id, { guidance: "No tech today." });
  await service.post(`/proposals/${firstRun.proposal.id}/approve`);
  const firstPrompt = await loadStepPrompt(firstRun, "decide");
  const secondPrompt = await loadStepPrompt(await service.run(id), "decide");
  expect(firstPrompt).toMatch(/At most 4 trades[^]*No tech today/);
  const expected = [
    "Buy good companies.",
    "Cash $6075.54",
    "starting amount of $10000.00",
    "ACME (Acme Inc.): 10 at 388.56",
    "PENNY: 2.00",
    "No price for NONE",
    "BUY 10 ACME at 388.56: A first buy.",
    "At most 2 trades",
    "fee of 1%",
  ];
  expect(expected.filter((text) => !secondPrompt.includes(text))).toEqual([]);
  expect(secondPrompt).not.toMatch(/No tech today|777/);
});

test("sizing uses the market price, and the model gets one correction turn with that price", async () => {
  const invalidDecision = buildDecision({ ticker: "PENNY", price: 125.84, stopLossPrice: 110, takeProfitPrice: 150 });
  models.script = ({ prompt }) =>
    prompt.includes("failed the checks")
      ? buildDecision({ ticker: "PENNY", stopLossPrice: 1.8, takeProfitPrice: 3 })
      : invalidDecision;
  const run = await service.run(await service.add());
  expect(await loadStepPrompt(run, "mend")).toMatch(
    /The stop of 110.00 is not below the price of 2.00[^]*Real prices: PENNY 2.00/,
  );
  expect(run.proposal).toMatchObject({
    lines: [{ amount: "20.00", nameCheck: "unverified", problems: [] }],
    notes: [expect.stringContaining("asked to mend")],
  });

  models.script = () => invalidDecision;
  const uncorrectedRun = await service.run(await service.add());
  expect(uncorrectedRun.calls).toHaveLength(2);
  expect(uncorrectedRun.proposal.lines[0].problems).toHaveLength(1);
});

test("a run uses the persona version that it started with, and a concurrent run is rejected", async () => {
  const gate = Promise.withResolvers();
  models.script = async (modelRequest) => (await gate.promise, createProposalScript({ ticker: "ACME" })(modelRequest));
  const id = await service.add({ agent_mode: "research" });
  const startedRun = await service.post(`/portfolios/${id}/runs`);
  await service.add({ strategy_prompt: "A new idea.", fee_rate: 0.05, initial_amount: 5 }, id);
  expect(await service.send("POST", `/portfolios/${id}/runs`)).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining(startedRun.id) },
  });
  gate.resolve();
  expect(await service.finish(startedRun.id)).toMatchObject({
    personaVersion: 1,
    proposal: { lines: [{ fee: "38.86" }] },
  });
  expect(models.requests.filter(({ prompt }) => prompt.includes("A new idea."))).toEqual([]);
  expect(await service.get(`/portfolios/${id}`)).toMatchObject({ personaVersion: 2, cash: "10000.00" });
});

test("each role can have its own model, and all roles share a prompt prefix", async () => {
  models.script = createProposalScript();
  const roles = { debaters: "openai:gpt-6-luna", moderator: "anthropic:claude-opus-5-6" };
  await service.run(await service.add({ agent_mode: "debate", role_models: roles, watchlist: ["ACME"] }));
  expect(models.requests.map(({ body }) => body.model)).toEqual([...Array(6).fill("gpt-6-luna"), "claude-opus-5-6"]);
  const promptPrefixes = models.requests.map(({ body }) =>
    (body.input ?? body.messages)[0].content
      .slice(0, -1)
      .map(({ text }) => text)
      .join(),
  );
  expect(new Set(promptPrefixes).size).toBe(1);
  expect(promptPrefixes[0]).toEqual(expect.stringMatching(/Buy good companies[^]*## Technicals/));
});

test("a dry run returns the same prompts as a real run, and sends no request", async () => {
  models.script = ({ wantsJson }) => (wantsJson ? buildDecision() : "PROSE");
  const id = await service.add({
    llm_provider: "anthropic",
    agent_mode: "debate",
    run_frequency: "daily",
    watchlist: ["ACME"],
  });
  const preview = await service.post(`/portfolios/${id}/preview`, { guidance: "Be brief." });
  expect(await service.get(`/runs?portfolioId=${id}`)).toEqual([]);
  expect(models.requests).toEqual([]);
  // `month.runs` varies by about 0.1 with the number of market holidays in the next year.
  expect(preview.month.runs).toBeCloseTo(21, 0);
  expect(Number(preview.month.typicalUsd)).toBeCloseTo(preview.month.runs * Number(preview.run.typicalUsd), 6);
  expect(Number(preview.run.typicalUsd)).toBeLessThan(Number(preview.run.atMostUsd));
  await service.run(id, { guidance: "Be brief." });
  const previewPrompts = preview.steps.map(({ prompt }) =>
    prompt.replace(/\[The answer to .*? goes here\.\]/g, "PROSE"),
  );
  expect(models.requests.map(({ prompt }) => prompt).sort()).toEqual(previewPrompts.sort());
});

test("a run's workflows are searchable by PortfolioId, and each activity's summary is its step", async () => {
  const id = await service.add({ llm_provider: "mock", agent_mode: "debate", watchlist: ["ACME"] });
  const run = await service.run(id);
  const { workflow } = service.dependencies.temporal;
  const types = await waitUntil(async () => {
    const workflowTypes = await Array.fromAsync(workflow.list({ query: `PortfolioId = "${id}"` }), ({ type }) => type);
    return workflowTypes.length === 3 && workflowTypes;
  });
  expect(types.sort()).toEqual(["debateMode", "portfolioRun", "proposalReview"]);
  const { events } = await workflow.getHandle(`run/${run.id}/debate`).fetchHistory();
  const summaries = events
    .filter((event) => event.activityTaskScheduledEventAttributes)
    .map((event) => JSON.parse(Buffer.from(event.userMetadata.summary.data)));
  expect(summaries.sort()).toEqual(STEPS_BY_MODE.debate);
});

describeWithData("on real prices", () => {
  test("10 MSFT on 2025-03-14 fill at 388.56 and leave 6,075.54", async () => {
    await service.importPrices({ "MSFT.csv": readDataText("prices/MSFT.csv") });
    models.script = createProposalScript({ ticker: "MSFT", name: "Microsoft" });
    const id = await service.add();
    const { orders } = await service.post(`/proposals/${(await service.run(id)).proposal.id}/approve`);
    expect(orders[0].price).toBe("388.56");
    expect(orders[0].fee).toBe("38.86");
    expect((await service.get(`/portfolios/${id}`)).cash).toBe("6075.54");
  });

  test("NVDA's brief on 2024-12-31 has the expected index level and technical indicators", async () => {
    const historicalService = await startTestService({ COUNCIL_AS_OF: "2024-12-31" });
    try {
      await historicalService.importPrices({
        "NVDA.csv": readDataText("prices/NVDA.csv"),
        "^GSPC.csv": readDataText("prices/^GSPC.csv"),
      });
      const { steps } = await historicalService.post(
        `/portfolios/${await historicalService.add({ llm_provider: "mock", watchlist: ["NVDA"] })}/preview`,
      );
      expect(steps[0].prompt).toMatch(
        /S&P 500: 5881.63 \(-0.4% on the day\)[^]*RSI-14 45.17, 20-day average 137.15, 50-day average 139.89/,
      );
    } finally {
      await historicalService.stop();
    }
  });
});
