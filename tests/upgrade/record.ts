// `node tests/upgrade/record.ts COMMIT`: makes a home with a released commit, and stores it in `homes/COMMIT`.
import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { generatePriceFile } from "../../domain/market/synthetic.ts";
import { startFakeModels } from "../support/fake-models.ts";
import type { ScriptedAnswer } from "../support/fake-streams.ts";
import { buildPersonaYaml, waitUntil, type Json, type Rest } from "../support/rest.ts";
import { assertPortable, exportPostgres, exportTemporal, installRelease, startRelease } from "./release.ts";
import {
  answerRequest,
  getHomePaths,
  identifyWork,
  MARKERS,
  SETTINGS,
  type HomeRecord,
  type WorkName,
} from "./scenario.ts";

const PAID_MODEL = "openai:gpt-6.2-sol";
const HOURS_IN_YEAR = 8_760;
const TIMEOUT_MS = 120_000;
/** Six dates. */
const GRID = { start: "2024-07-01", end: "2024-10-20", benchmark: "SPY", mode: "simple" };
const PAID_GRID = { ...GRID, model: PAID_MODEL, maxCostUsd: 5, concurrency: 1 };
/** The number of requests that the vendor answers for each piece of work in flight. Later requests hang. */
const ANSWER_LIMITS: Partial<Record<WorkName, number>> = { debateRun: 6, runningBacktest: 2, analysis: 1, turn: 2 };

const commit = process.argv[2] ?? "";
assert.match(commit, /^[0-9a-f]{7,40}$/, "Usage: node tests/upgrade/record.ts COMMIT");

const record: HomeRecord = { recordedAt: "", ids: {}, responses: {}, inFlight: {} };
const { ids, responses, inFlight } = record;
const turnAnswers: ScriptedAnswer[] = [];
const models = await startFakeModels();
const countRequests = (name: WorkName): number =>
  models.requests.filter((request) => identifyWork(request) === name).length;
models.script = (request) => {
  const name = identifyWork(request);
  if (name && countRequests(name) > (ANSWER_LIMITS[name] ?? Infinity)) return new Promise(() => undefined);
  return (name === "turn" && turnAnswers.shift()) || answerRequest(request);
};

async function waitForHangingRequest(name: WorkName): Promise<void> {
  await waitUntil(() => countRequests(name) > (ANSWER_LIMITS[name] ?? 0), TIMEOUT_MS);
}

async function recordResponses(rest: Rest, ...paths: string[]): Promise<void> {
  for (const path of paths) responses[path] = await rest.get(path);
}

async function importPrices(rest: Rest): Promise<void> {
  const tickers = ["ACME", "SPY", "BTC-USD", MARKERS.paidBacktest, MARKERS.cappedBacktest, MARKERS.runningBacktest];
  const walk = { company: "", from: "2024-01-02", to: "2025-03-14", firstPrice: 50, drift: 0.1, volatility: 0.2 };
  await rest.importPrices(
    Object.fromEntries(tickers.map((ticker, seed) => [`${ticker}.csv`, generatePriceFile({ ...walk, ticker, seed })])),
  );
}

async function createPortfolios(rest: Rest): Promise<void> {
  const persona = { watchlist: ["ACME"], proposal_hours: HOURS_IN_YEAR };
  await rest.add({ ...persona, strategy_prompt: MARKERS.filledRun }, "filled");
  for (let index = 0; index < 2; index++) {
    const { id, proposal } = await rest.run("filled");
    const { orders } = await rest.post(`/proposals/${proposal.id}/approve`);
    assert.equal(orders[0].status, "filled");
    await recordResponses(rest, `/runs/${id}/calls`, `/runs/${id}`, `/proposals/${proposal.id}`);
  }
  await recordResponses(rest, "/portfolios/filled", "/portfolios/filled/ledger", "/runs?portfolioId=filled");

  await rest.add({ ...persona, strategy_prompt: MARKERS.pendingRun }, "pending");
  const { id, proposal } = await rest.run("pending");
  assert.equal(proposal.status, "pending");
  ids["proposal"] = proposal.id;
  await recordResponses(rest, `/runs/${id}`, `/proposals/${proposal.id}`, "/portfolios/pending");

  await rest.add({ ...persona, strategy_prompt: MARKERS.debateRun, agent_mode: "debate" }, "debating");
  ids["debateRun"] = (await rest.post("/portfolios/debating/runs")).id;
  await waitForHangingRequest("debateRun");
  inFlight.debateRun = await rest.get(`/runs/${ids["debateRun"]}/calls`);
}

async function createBacktests(rest: Rest): Promise<void> {
  const backtests: [name: string, request: object, expectedStatus: string][] = [
    ["freeBacktest", { ...GRID, tickers: ["ACME"] }, "done"],
    ["paidBacktest", { ...PAID_GRID, tickers: [MARKERS.paidBacktest] }, "done"],
    ["cappedBacktest", { ...PAID_GRID, tickers: [MARKERS.cappedBacktest], maxCostUsd: 0.075 }, "capped"],
  ];
  for (const [name, request, expectedStatus] of backtests) {
    const { id, status, progress } = await rest.backtest(request);
    assert.equal(status, expectedStatus);
    assert(progress.done > 0, `${name} has no finished cell`);
    ids[name] = id;
    await recordResponses(rest, `/backtests/${id}`);
  }
  ids["runningBacktest"] = (await rest.post("/backtests", { ...PAID_GRID, tickers: [MARKERS.runningBacktest] })).id;
  await waitForHangingRequest("runningBacktest");
  inFlight.runningBacktest = await rest.get(`/backtests/${ids["runningBacktest"]}`);
}

/**
 * The free schedule fires every two seconds until it has a slot. Both schedules are stored as daily ones, because
 * Temporal enumerates every missed occurrence at start-up, so that a frequent one would slow the test as the home ages.
 */
async function createSchedules(rest: Rest): Promise<void> {
  const persona = { asset_class: "crypto", watchlist: ["BTC-USD"], proposal_hours: HOURS_IN_YEAR };
  const savePersona = (id: string, cron: string, fields: object): Promise<Json> =>
    rest.post("/portfolios", {
      id,
      yaml: buildPersonaYaml({ ...persona, ...fields, schedule: { cron, timezone: "UTC" } }),
      schedule: true,
    });
  const listSlots = (): Promise<Json[]> => rest.get("/portfolios/free-schedule/slots");
  const dailyCron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  await savePersona("free-schedule", "*/2 * * * * *", { llm_provider: "mock" });
  await waitUntil(async () => (await listSlots()).length > 0, TIMEOUT_MS);
  await savePersona("free-schedule", dailyCron, { llm_provider: "mock" });
  await waitUntil(async () => (await listSlots()).every(({ outcome }) => outcome !== "running"), TIMEOUT_MS);
  await savePersona("paid-schedule", dailyCron, { strategy_prompt: MARKERS.scheduledRun });
  await recordResponses(rest, "/portfolios/free-schedule", "/portfolios/paid-schedule");
  await recordResponses(rest, "/portfolios/free-schedule/slots");
}

async function startAnalysis(rest: Rest): Promise<void> {
  const content = generateFiling({ ticker: "FILE", company: MARKERS.analysis, year: 2024, seed: 1 });
  const filing = await rest.post("/filings", { name: "FILE-2024.htm", content });
  ids["analysis"] = (await rest.post("/analyses", { filingId: filing.id, model: PAID_MODEL })).id;
  await waitForHangingRequest("analysis");
}

/** The turn scans, files a proposal, and then waits for its third answer. */
async function startKalshiTurn(rest: Rest): Promise<void> {
  const [finding] = (await rest.get("/kalshi/scan")).findings;
  const legs = finding.legs.map(({ market, side }: Json) => ({ market, action: "buy", side, quantity: 5 }));
  turnAnswers.push(
    { text: "I will scan.", calls: [{ name: "scan_mispricings", input: {} }] },
    { calls: [{ name: "recommend_trade", input: { thesis: "It is mispriced.", probability: 0.6, legs } }] },
  );
  const { conversationId, turnId } = await rest.post("/kalshi/messages", { text: MARKERS.turn });
  await waitForHangingRequest("turn");
  const [proposal] = await rest.get("/kalshi/proposals");
  assert.equal(proposal.status, "pending");
  Object.assign(ids, { conversation: conversationId, turn: turnId, kalshiProposal: proposal.id });
  inFlight.turn = (await rest.get(`/kalshi/conversations/${conversationId}/events`)).events;
  await recordResponses(rest, `/kalshi/proposals/${proposal.id}`);
}

const temporaryDirectory = mkdtempSync(join(tmpdir(), "council-release-"));
const releaseDirectory = join(temporaryDirectory, "code");
const home = join(temporaryDirectory, "home");
try {
  // Under root, Postgres runs as another user.
  chmodSync(temporaryDirectory, 0o755);
  installRelease(commit, releaseDirectory);
  const server = await startRelease(releaseDirectory, home, { ...SETTINGS, ...models.env, COUNCIL_LOG_LEVEL: "error" });
  try {
    await importPrices(server);
    await createPortfolios(server);
    await createBacktests(server);
    await createSchedules(server);
    if (existsSync(join(releaseDirectory, "api", "filings"))) await startAnalysis(server);
    if (existsSync(join(releaseDirectory, "api", "prediction"))) await startKalshiTurn(server);
  } finally {
    await server.stop();
  }
  record.recordedAt = new Date().toISOString();
  assert(models.requests.every(identifyWork), "A model request contains none of MARKERS");

  const contents = {
    postgres: await exportPostgres(home),
    temporal: exportTemporal(home, temporaryDirectory),
    record: Buffer.from(`${JSON.stringify(record, undefined, 2)}\n`),
  };
  for (const [name, content] of Object.entries(contents)) assertPortable(name, content, home, temporaryDirectory);
  const paths = getHomePaths(commit);
  mkdirSync(paths.directory, { recursive: true });
  writeFileSync(paths.postgres, gzipSync(contents.postgres, { level: 9 }));
  writeFileSync(paths.temporal, gzipSync(contents.temporal, { level: 9 }));
  writeFileSync(paths.record, contents.record);
  console.log(`Recorded ${paths.directory}. Run \`npm run format\` before committing it.`);
} finally {
  await models.close();
  rmSync(temporaryDirectory, { recursive: true, force: true });
}
