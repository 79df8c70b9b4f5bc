// Tests every operation in the OpenAPI document, with the ids of existing rows as path parameters.
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import pg from "pg";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { generateCompanyFacts } from "../../domain/research/synthetic.ts";
import { startFakeModels, createProposalScript } from "../support/fake-models.ts";
import { generatePriceFiles } from "../support/fixtures.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

/** Cache and rate-limit tables for vendor requests, which a GET may update. */
const CACHE_TABLES = ["market_cache", "service_turns", "kalshi_settlements", "company_facts"];
const INITIAL_MARKET_DATE = "2024-12-02";
let service;
let models;
let operations;
let idsByCollection;
let marketDate = INITIAL_MARKET_DATE;

async function waitForJob(id) {
  await waitUntil(async () => (await service.get(`/jobs/${id}?waitMs=25000`)).status !== "running");
  return id;
}

beforeAll(async () => {
  models = await startFakeModels();
  service = await startTestService({ ...models.env, KALSHI_TRADING: "invented" }, { marketDate: () => marketDate });
  await service.importPrices(generatePriceFiles(["ACME", "SPY"], "2024-01-02"));
  models.script = createProposalScript({ ticker: "ACME", quantity: 1 });
  const portfolioId = await service.add({ run_frequency: "daily" });
  const run = await service.run(portfolioId);
  const receipt = await service.post(`/proposals/${run.proposal.id}/approve`);
  const backtest = await service.backtest({ tickers: ["ACME"], start: "2024-08-01", end: "2024-09-01" });
  const content = generateFiling({ ticker: "ACME", company: "Acme", year: 2023, seed: 1 });
  const filing = await service.post("/filings", { name: "ACME.htm", content });
  const caseSet = { filings: [{ id: filing.id }] };
  const turn = await service.post("/kalshi/messages", { text: "Is anything mispriced?" });
  await waitForJob(turn.turnId);
  const facts = generateCompanyFacts({
    company: "Acme",
    seed: 1,
    from: "2024-01-02",
    to: "2025-03-14",
    firstPrice: 100,
  });
  await service.post("/fundamentals", { files: [{ name: "ACME.json", content: JSON.stringify(facts) }] });
  const tickerAnalysisId = await waitForJob(
    (await service.post("/ticker-analyses", { ticker: "ACME", mode: "simple" })).id,
  );
  idsByCollection = {
    fundamentals: "ACME",
    tickers: "ACME",
    universes: (await service.post("/universes", { name: "listed", content: "ACME" })).name,
    "ticker-analyses": tickerAnalysisId,
    questions: await waitForJob(
      (await service.post(`/proposals/${run.proposal.id}/questions`, { question: "Why?" })).id,
    ),
    portfolios: portfolioId,
    runs: run.id,
    proposals: run.proposal.id,
    receipts: receipt.id,
    backtests: backtest.id,
    jobs: tickerAnalysisId,
    calls: "ACME",
    ACME: backtest.calls[0].date,
    prices: "ACME",
    "price-issues": "ACME",
    skills: "active",
    guidance: (await service.post(`/portfolios/${portfolioId}/guidance`, { text: "Wait.", until: "2030-01-01" })).id,
    analyses: await waitForJob((await service.post("/analyses", { filingId: filing.id })).id),
    evaluations: await waitForJob((await service.post("/evaluations", caseSet)).id),
    optimizations: await waitForJob(
      (await service.post("/optimizations", { ...caseSet, model: "openai:gpt-6.2-sol", budgetUsd: "1" })).id,
    ),
    conversations: turn.conversationId,
    turns: turn.turnId,
    kalshi: (await service.get("/kalshi/proposals"))[0].id,
  };
  const { paths } = await service.get("/openapi.json");
  operations = Object.entries(paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      template: template.replace("/api", ""),
      path: substitutePathParameters(template.replace("/api", "")),
      operation,
    })),
  );
});
afterAll(() => Promise.all([service.stop(), models.close()]));
beforeEach(() => void (marketDate = INITIAL_MARKET_DATE));

/** Replaces each parameter in `template` with the entry of `idsByCollection` for the preceding path segment. */
function substitutePathParameters(template) {
  if (template.startsWith("/kalshi/proposals/")) return template.replace("{id}", idsByCollection.kalshi);
  return template
    .split("/")
    .reduce(
      (segments, segment) => [...segments, segment.startsWith("{") ? idsByCollection[segments.at(-1)] : segment],
      [],
    )
    .join("/");
}

async function expectProblem(method, path, body, expectedStatuses) {
  const { status, body: problem } = await service.send(method, path, body);
  expect({ method, path, isExpected: expectedStatuses.includes(status), problem }).toMatchObject({
    isExpected: true,
    problem: { status, reasons: expect.arrayContaining([expect.any(String)]) },
  });
}

test("every route rejects a malformed body, query or id as invalid, and an unknown id as not found", async () => {
  for (const { method, template, path, operation } of operations) {
    if (template.includes("{")) await expectProblem(method, template.replace(/\{\w+\}/g, "%00'%22"), undefined, [422]);
    if (template.includes("{id}") && method === "GET")
      await expectProblem(method, substitutePathParameters(template.replace("{id}", "nobody")), undefined, [404]);
    for (const body of operation.requestBody ? ["{", "[]", '{"unheardOf": 1}', "[".repeat(100_000)] : [])
      await expectProblem(method, path, body, [400, 422]);
    for (const { name } of operation.parameters?.filter((parameter) => parameter.in === "query") ?? [])
      await expectProblem(method, `${path}?${name}=%00${"-1".repeat(100)}`, undefined, [422]);
  }
});

test("no GET writes to the database, even with unprocessed days and a proposal pending for the shadow account", async () => {
  const client = new pg.Client(service.env.DATABASE_URL);
  await client.connect();
  const { rows: tables } = await client.query("select tablename from pg_tables where schemaname = 'public'");
  async function readTables() {
    const contents = {};
    for (const { tablename } of tables.filter((table) => !CACHE_TABLES.includes(table.tablename)))
      contents[tablename] = (await client.query(`select md5(t::text) from ${tablename} t order by 1`)).rows;
    return contents;
  }
  try {
    await service.dependencies.temporal.schedule.getHandle("upkeep").pause();
    await waitUntil(
      async () => (await service.get(`/portfolios/${idsByCollection.portfolios}`)).lastProcessedDate === marketDate,
    );
    await service.run(idsByCollection.portfolios);
    marketDate = "2024-12-20";
    const tablesBefore = await readTables();
    for (const { path, method } of operations.filter(
      (route) => route.method === "GET" && !/\.csv$|^\/events$/.test(route.path),
    )) {
      const { status } = await service.send(method, path === "/listings" ? `${path}?search=ACME` : path);
      expect({ path, status }).toEqual({ path, status: 200 });
    }
    expect(await readTables()).toEqual(tablesBefore);
    await service.processEndOfDay();
    expect((await readTables()).closing_values.length).toBeGreaterThan(tablesBefore.closing_values.length);
  } finally {
    await client.end();
  }
});

test("a write sends its table and id on the change feed", async () => {
  const client = new pg.Client(service.env.DATABASE_URL);
  await client.connect();
  const changes = [];
  client.on("notification", ({ payload }) => changes.push(JSON.parse(payload)));
  await client.query("listen council");
  try {
    const id = await service.add();
    const run = await service.run(id);
    await service.post(`/proposals/${run.proposal.id}/approve`);
    await service.dependencies.temporal.workflow.getHandle(`review/${run.proposal.id}`).result();
    await waitUntil(() => changes.some((change) => change.table === "orders"));
    expect(changes).toEqual(
      expect.arrayContaining([
        { table: "portfolios", id },
        { table: "runs", id: run.id },
        { table: "model_calls", id: run.id },
        { table: "proposals", id: run.proposal.id },
        { table: "orders", id: run.proposal.id },
      ]),
    );
  } finally {
    await client.end();
  }
});

test("an error's advice is a code, not a CLI command", async () => {
  expect((await service.send("GET", "/runs/r-none")).body).toMatchObject({
    detail: "There is no run r-none.",
    advice: { code: "list-runs" },
  });
});
