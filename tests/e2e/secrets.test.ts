// Tests that configured secrets do not leak into any output or stored data.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import pg from "pg";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import { createCliFixture } from "../support/cli.ts";
import { FAKE_CHAT_VENDORS } from "../support/fake-chat-vendors.ts";
import { KEY_ID, listMispriced, startFakeKalshi } from "../support/fake-kalshi.ts";
import { buildDecision, KEYS, startFakeModels, buildVendorError } from "../support/fake-models.ts";
import { generatePriceFiles } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { waitUntil } from "../support/rest.ts";
import { createIsolatedServers } from "../support/service.ts";

const TEST_SECRETS = {
  COUNCIL_TOKEN: "planted-token-of-the-api",
  COUNCIL_WEBHOOK_SECRET: "planted-webhook-secret",
  OLLAMA_API_KEY: "planted-ollama-key",
  FINNHUB_API_KEY: "planted-finnhub-key",
};
const WEBHOOK_PATH = "planted-path-of-the-hook";
const model = "anthropic:claude-sonnet-5-6";
let models;
let kalshi;
let webhook;
let cli;
let secrets;

beforeAll(async () => {
  // Each fake vendor echoes the request's credentials in its error responses.
  const buildEchoResponse = ({ pathname }) => ({ status: 400, body: `No hook at ${webhook.url}${pathname}` });
  [models, kalshi, webhook] = await Promise.all([
    startFakeModels(),
    startFakeKalshi(),
    serveOnLoopback(buildEchoResponse),
  ]);
  // The OpenAI key is stored through the API.
  const { OPENAI_API_KEY: _key, ...modelEnv } = models.env;
  cli = createCliFixture({
    ...(await createIsolatedServers()),
    ...modelEnv,
    ...models.chatVendorEnv,
    ...kalshi.tradingEnv,
    ...TEST_SECRETS,
    COUNCIL_WEBHOOK_URL: `${webhook.url}/${WEBHOOK_PATH}`,
    COUNCIL_PORT: "0",
    COUNCIL_LOG_LEVEL: "debug",
    COUNCIL_MODEL_ATTEMPTS: "1",
  });
  const pem = readFileSync(kalshi.tradingEnv.KALSHI_PRIVATE_KEY_PATH, "utf8").split("\n")[1];
  secrets = [
    ...Object.values(TEST_SECRETS),
    ...Object.values(KEYS),
    ...Object.values(FAKE_CHAT_VENDORS).map(({ key }) => key),
    WEBHOOK_PATH,
    KEY_ID,
    pem,
    new URL(cli.env.DATABASE_URL).password,
  ];
});
afterAll(() => Promise.all([cli.leave(), ...[models, kalshi, webhook].map((fake) => fake.close())]));

async function loadHistories() {
  const connection = await Connection.connect({ address: cli.env.TEMPORAL_ADDRESS });
  const { workflow } = new Client({ connection, namespace: cli.env.TEMPORAL_NAMESPACE });
  const histories = await Array.fromAsync(workflow.list().intoHistories());
  await connection.close();
  return histories
    .map(({ history }) => Buffer.from(history.constructor.encode(history).finish()).toString("latin1"))
    .join();
}

async function dumpDatabase() {
  const client = new pg.Client(cli.env.DATABASE_URL);
  await client.connect();
  const { rows } = await client
    .query("select schema_to_xml('public', true, false, '') as all")
    .finally(() => client.end());
  return rows[0].all;
}

test("secrets appear in no log, workflow history, table, export or response", async () => {
  const printed = [];
  const runAndCapture = async (...args) => void printed.push(JSON.stringify(await cli.council(args)));
  await runAndCapture("portfolio", "list");
  const rest = cli.rest();
  for (const key of [`${KEYS.openai}\nCOUNCIL_MARKET=yahoo`, KEYS.openai])
    printed.push(JSON.stringify(await rest.send("POST", "/settings/keys", { provider: "openai", key })));
  await rest.importPrices(generatePriceFiles(["AAA", "SPY"]));
  const id = await rest.add({ watchlist: ["AAA"] });
  models.script = () => buildDecision({ ticker: "AAA" });
  const { proposal } = await rest.run(id);
  await rest.send("POST", `/proposals/${proposal.id}/approve`);

  models.script = ({ headers }) =>
    buildVendorError(400, { message: `Echo ${headers.authorization} ${headers["x-api-key"]}` });
  const runs = [await rest.run(id), await rest.run(await rest.add({ llm_provider: "anthropic" }))];
  await Promise.all(
    Object.entries(FAKE_CHAT_VENDORS).map(async ([provider, vendor]) => {
      models.modelLists[provider] = { status: 400, body: [{ error: { message: `Echo ${vendor.key}` } }] };
      const run = await rest.run(await rest.add({ llm_provider: provider, llm_model: vendor.model }));
      expect(JSON.stringify(run)).toContain("Echo Bearer [redacted]");
    }),
  );
  const filing = await rest.post("/filings", {
    name: "acme.htm",
    content: generateFiling({ ticker: "ACME", company: "Acme", year: 2024, seed: 1 }),
  });
  const analysis = await rest.post("/analyses", { filingId: filing.id, model });
  listMispriced(kalshi);
  await runAndCapture("kalshi", "ask", "Is anything mispriced?");
  kalshi.intercept = ({ path, handle }) =>
    path.startsWith("/portfolio")
      ? { status: 401, body: { error: { code: "no", message: `Echo ${KEY_ID}` } } }
      : handle();
  await runAndCapture("kalshi", "ask", "What do I hold?");
  await Promise.all([
    runAndCapture("doctor"),
    runAndCapture("models", "list"),
    runAndCapture("logs", runs[0].id),
    runAndCapture("portfolio", "export", id),
    runAndCapture("alerts", "--test"),
  ]);
  expect(printed.join()).toMatch(/openai:gpt-6\.2-sol +\$2\.00.*failed +gemini: Gemini answered 400 Echo \[redacted\]/);
  await waitUntil(async () => (await rest.get("/alerts")).some(({ error }) => error));

  const { paths } = await rest.get("/openapi.json");
  const ids = [id, proposal.id, analysis.id, ...runs.map((run) => run.id)];
  const getPaths = Object.keys(paths)
    // The event stream never ends, and contains only table names and ids.
    .filter((path) => paths[path].get && path !== "/api/events")
    .flatMap((path) => ids.map((resourceId) => path.replace(/\{\w+\}/g, resourceId)));
  const headers = { authorization: `Bearer ${rest.token}` };
  const responses = await Promise.all(
    [...new Set(getPaths), "/metrics"].map(async (path) => (await fetch(rest.url + path, { headers })).text()),
  );
  const textBySource = {
    printed: printed.join(),
    responses: responses.join(),
    histories: await loadHistories(),
    database: await dumpDatabase(),
    logs: globSync(join(cli.home, "logs", "*"))
      .map((path) => readFileSync(path, "utf8"))
      .join(),
  };
  for (const [source, text] of Object.entries(textBySource))
    expect({
      source,
      hasEcho: text.includes("Echo"),
      leakedSecrets: secrets.filter((secret) => text.includes(secret)),
    }).toEqual({ source, hasEcho: true, leakedSecrets: [] });
});
