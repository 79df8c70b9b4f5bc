import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { buildDecision, startFakeModels } from "../support/fake-models.ts";

import { buildWeekFile, startReplayService, WEEK } from "../support/replay.ts";

const QUOTE_CALLS = { calls: [{ name: "get_quote", input: { ticker: "ACME" } }] };
const RATING = {
  bullCase: "The price is $100.",
  bearCase: "Its price of $150 is high.",
  summary: "Fair.",
  rating: "Strong Buy",
  confidence: "70%",
  evidence: [],
};

let models;
let service;

beforeAll(async () => {
  models = await startFakeModels();
  service = await startReplayService(models.env);
  await service.importPrices({
    "ACME.csv": buildWeekFile([100, 100, { Close: 110, Dividends: 1 }, 110, 110]),
    "SPY.csv": buildWeekFile([500, 500, 510, 525, 525]),
  });
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => {
  models.requests.length = 0;
  service.setDate(WEEK[0]);
});

async function proposeWithResearch(persona = {}, trade = {}) {
  const decision = buildDecision({ ticker: "ACME", reasoning: "It trades at $100.", ...trade });
  models.script = ({ wantsJson, toolResults }) =>
    !wantsJson ? "Prose." : toolResults.length === 0 ? QUOTE_CALLS : decision;
  const { proposal } = await service.run(await service.add({ fee_rate: 0, ...persona }));
  models.requests.length = 0;
  return proposal;
}

const waitForJob = (path, { id }) => service.get(`${path}/${id}?waitMs=25000`);

describe("analyze", () => {
  test("it needs no portfolio, and checks the figures of both cases", async () => {
    models.script = ({ wantsJson, toolResults }) =>
      wantsJson ? JSON.stringify(RATING) : toolResults.length === 0 ? QUOTE_CALLS : "Prose.";
    const analysis = await waitForJob(
      "/ticker-analyses",
      await service.post("/ticker-analyses", { ticker: "acme", model: "openai:gpt-6.2-sol" }),
    );
    expect(analysis).toMatchObject({
      status: "done",
      ticker: "ACME",
      mode: "debate",
      rating: "BUY",
      confidence: 0.7,
      figures: { bullCase: [{ status: "verified" }], bearCase: [{ status: "contradicted", fact: { value: 100 } }] },
    });
    expect(analysis.evidence.map(({ id }) => id).sort()).toEqual(["bear-1", "bull-1"]);
    expect(Number(analysis.costUsd)).toBeGreaterThan(0);
    expect(models.requests.filter(({ search }) => search)).toEqual([]);
    expect((await service.get(`/jobs/${analysis.id}/log`)).calls).toHaveLength(5);
    expect(await service.get("/ticker-analyses?ticker=SPY")).toEqual([]);
  });

  test("a capped analysis resumes with a higher cap", async () => {
    models.script = () => JSON.stringify(RATING);
    const started = await service.post("/ticker-analyses", {
      ticker: "ACME",
      model: "openai:gpt-6.2-sol",
      mode: "simple",
      maxCostUsd: "0.0001",
    });
    const capped = await waitForJob("/ticker-analyses", started);
    expect(capped.status).toBe("capped");
    expect(capped).not.toHaveProperty("rating");
    await service.post(`/jobs/${started.id}/resume`, { maxCostUsd: "5" });
    expect(await waitForJob("/ticker-analyses", started)).toMatchObject({ status: "done", rating: "BUY" });
  });

  test("a ticker with no price is refused before a model is called", async () => {
    const { status, body } = await service.send("POST", "/ticker-analyses", {
      ticker: "NONE",
      model: "openai:gpt-6.2-sol",
    });
    expect({ status, detail: body.detail }).toEqual({
      status: 404,
      detail: expect.stringContaining("No price for NONE"),
    });
  });
});

describe("ask", () => {
  test("the agent sees its proposal, its results and earlier answers, and its own words verify nothing", async () => {
    const proposal = await proposeWithResearch({}, { reasoning: "It trades at $100, with 73 factories." });
    const ask = async (question) =>
      waitForJob("/questions", await service.post(`/proposals/${proposal.id}/questions`, { question }));
    models.script = () => JSON.stringify({ answer: "It trades at $100, with 73 factories.", evidence: ["agent-1"] });
    const first = await ask("Why now?");
    await ask("Are you sure?");
    expect(first.evidence.citations).toMatchObject([{ id: "agent-1" }]);
    expect(first.evidence.figures.map(({ status }) => status)).toEqual(["verified", "unsourced"]);
    expect(models.requests[1].prompt).toMatch(
      /1\. BUY 10 ACME at 100.00[^]*<tool_result id="agent-1">[^]*Reviewer: Why now\?[^]*Are you sure\?/,
    );
    expect((await service.get(`/proposals/${proposal.id}/questions`)).map(({ question }) => question)).toEqual([
      "Why now?",
      "Are you sure?",
    ]);
    expect((await service.get(`/proposals/${proposal.id}`)).status).toBe("pending");
  });

  test("a manual trade has no agent to ask", async () => {
    const id = await service.openPosition("ACME", 1);
    const [manual] = await service.get(`/proposals?portfolioId=${id}`);
    expect(
      (await service.send("POST", `/proposals/${manual.id}/questions`, { question: "Why?" })).body.detail,
    ).toContain("manual trade");
  });
});

describe("revise", () => {
  test("the deciding model alone replaces the proposal, and the shadow account keeps only the first", async () => {
    const proposal = await proposeWithResearch({
      agent_mode: "debate",
      role_models: { moderator: "openai:gpt-6-luna" },
    });
    models.script = () => buildDecision({ ticker: "ACME", quantity: 5, reasoning: "It trades at $100 [moderator-1]." });
    const requestRevision = (key) =>
      service.send("POST", `/proposals/${proposal.id}/revise`, { comment: "Halve it" }, { "idempotency-key": key });
    const run = await service.finish((await requestRevision("first")).body.id);
    expect(models.requests).toMatchObject([
      { body: { model: "gpt-6-luna" }, prompt: expect.stringMatching(/BUY 10 ACME[^]*Halve it/) },
    ]);
    expect(run).toMatchObject({
      revises: proposal.id,
      proposal: {
        status: "pending",
        lines: [{ quantity: "5", evidence: { citations: [{ id: "moderator-1" }], unknownCitations: [] } }],
      },
    });
    expect((await service.get(`/proposals/${proposal.id}`)).status).toBe("superseded");
    expect((await requestRevision("first")).body.id).toBe(run.id);
    expect((await requestRevision("second")).status).toBe(409);

    await service.post(`/proposals/${run.proposal.id}/approve`);
    await service.readOn(proposal.portfolioId);
    const { user, agent } = await service.get(`/portfolios/${proposal.portfolioId}/performance`);
    expect({ user: user.value, agent: agent.value }).toEqual({ user: "10055.00", agent: "10110.00" });
    expect((await service.post(`/portfolios/${proposal.portfolioId}/preview`)).steps[0].prompt).toContain(
      'Asked to revise BUY 10 ACME: "Halve it"',
    );
  });

  test("a revision keeps the first run's guidance, and an older decision not to trade cannot be revised", async () => {
    const id = await service.add();
    models.script = () => buildDecision();
    const { proposal } = await service.run(id, { guidance: "No banks" });
    await service.finish((await service.post(`/proposals/${proposal.id}/revise`, { comment: "Buy something" })).id);
    expect(models.requests.at(-1).prompt).toMatch(/For this run: No banks[^]*Buy something/);
    expect((await service.send("POST", `/proposals/${proposal.id}/revise`, { comment: "Again" })).status).toBe(409);
  });

  test("a failed revision leaves the proposal pending", async () => {
    const proposal = await proposeWithResearch();
    models.script = () => "No JSON.";
    const run = await service.finish(
      (await service.post(`/proposals/${proposal.id}/revise`, { comment: "Halve it" })).id,
    );
    expect(run.status).toBe("failed");
    expect((await service.get(`/proposals/${proposal.id}`)).status).toBe("pending");
  });
});

test("the next brief has the whole thesis, the exit conditions, the notes, weights, dividends and the benchmark", async () => {
  const thesis = `${"A long thesis. ".repeat(200)}The end.`;
  const decide = (notes, ...trades) =>
    (models.script = () => JSON.stringify({ ...JSON.parse(buildDecision(...trades)), notes }));
  const id = await service.add({ fee_rate: 0 });
  decide("Watch the March report.", {
    ticker: "ACME",
    reasoning: thesis,
    exitConditions: ["Margins fall", "The founder leaves"],
  });
  await service.post(`/proposals/${(await service.run(id)).proposal.id}/approve`);
  await service.readOn(id);
  decide(null);
  await service.run(id);
  decide("Nothing to watch.");
  await service.run(id);
  const { prompt } = models.requests.at(-1);
  expect(prompt).toContain(`ACME, bought ${WEEK[0]}: ${thesis} Exit conditions: Margins fall; The founder leaves`);
  expect(prompt).toContain(`## Your own notes, from ${WEEK[0]}\nWatch the March report.`);
  expect(prompt).toMatch(/= \$1100.00, weight 10.9%.*dividends received \$10.00/);
  expect(prompt).toContain(`Return since ${WEEK[0]}: +1.1%. The benchmark, SPY, returned +5.0% with dividends.`);
  expect((await service.post(`/portfolios/${id}/preview`)).steps[0].prompt).not.toContain("Watch the March report.");
});
