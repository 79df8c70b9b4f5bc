import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { defaultPayloadConverter, Connection } from "@temporalio/client";
import pg from "pg";
import { create } from "tar";
import { isRunning } from "../../stack/children.ts";
import { downloadTemporal } from "../../stack/programs.ts";
import { createCliFixture } from "../support/cli.ts";
import { createCallScript, buildDecision, startFakeModels } from "../support/fake-models.ts";
import { generatePriceFiles, buildPriceFile } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { waitUntil } from "../support/rest.ts";

let cliFixture;
afterEach(() => cliFixture.leave());

const readChildRecord = (name) => JSON.parse(readFileSync(join(cliFixture.home, `${name}.pid.json`), "utf8"));
const isAlive = ({ pid, mark }) => isRunning(pid, mark);

async function createPendingProposal() {
  await cliFixture.json("portfolio", "list");
  const client = cliFixture.rest();
  await client.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
  return (await client.run(await client.add({ llm_provider: "mock", watchlist: ["ACME"] }))).proposal;
}

test("serve restricts data access, rejects a second server, restarts a killed Postgres, and shuts down on SIGINT", async () => {
  cliFixture = createCliFixture();
  const server = cliFixture.start(["serve", "--json"]);
  await once(server.stdout, "data");
  expect(await cliFixture.council(["serve"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already running"),
  });

  const groupAndOtherModes = ["", "token", "postgres-password", "postgres", "temporal"].map(
    (name) => statSync(join(cliFixture.home, name)).mode & 0o077,
  );
  expect(groupAndOtherModes).toEqual([0, 0, 0, 0, 0]);
  const [, , , port, socketDirectory, listenAddress] = readFileSync(
    join(cliFixture.home, "postgres", "postmaster.pid"),
    "utf8",
  ).split("\n");
  expect(socketDirectory).toBe("");
  expect(listenAddress).toBe("127.0.0.1");
  await expect(new pg.Client(`postgres://council:guess@127.0.0.1:${port}/postgres`).connect()).rejects.toThrow(
    "password authentication failed",
  );

  const { temporal } = await cliFixture.json("status");
  const connection = await Connection.connect({ address: temporal.address });
  const { config } = await connection.workflowService.describeNamespace({ namespace: "default" });
  await connection.close();
  expect(Number(config.workflowExecutionRetentionTtl.seconds) / 86_400).toBe(365);
  expect((await fetch(temporal.uiUrl)).status).toBe(200);

  process.kill(readChildRecord("postgres").pid, "SIGKILL");
  const statuses = new Set();
  await waitUntil(
    async () =>
      statuses.add((await cliFixture.rest().send("GET", "/portfolios")).status).has(200) &&
      isAlive(readChildRecord("postgres")),
  );
  expect([...statuses].filter((status) => status !== 200 && status !== 503)).toEqual([]);

  const children = ["postgres", "temporal"].map(readChildRecord);
  server.kill("SIGINT");
  const [exitCode, signal] = await once(server, "exit");
  expect({ exitCode, signal }).toEqual({ exitCode: 0, signal: null });
  expect(children.map(isAlive)).toEqual([false, false]);
});

test("after SIGKILL, a pending proposal can be approved, and an open run continues without repeating an answered request", async () => {
  const models = await startFakeModels();
  cliFixture = createCliFixture(models.env);
  const proposal = await createPendingProposal();
  models.script = ({ wantsJson }) => (wantsJson ? new Promise(() => undefined) : "Prose.");
  const { id } = await cliFixture
    .rest()
    .post(`/portfolios/${await cliFixture.rest().add({ agent_mode: "debate" })}/runs`);
  await waitUntil(() => models.requests.length === 7);
  process.kill((await cliFixture.json("status")).pid, "SIGKILL");
  models.script = () => buildDecision();

  expect((await cliFixture.json("approve", proposal.id)).orders).toMatchObject([{ status: "filled" }]);
  const run = await cliFixture.rest().finish(id);
  expect(run.status).toBe("no-trades");
  expect(run.calls.slice(6).map(({ status }) => status)).toEqual(["lost", "answered"]);
  expect(models.requests).toHaveLength(8);
  await models.close();
});

test("a backtest that is killed and restarted has the same results as an uninterrupted one", async () => {
  const models = await startFakeModels();
  cliFixture = createCliFixture(models.env);
  await cliFixture.json("portfolio", "list");
  await cliFixture.rest().importPrices(generatePriceFiles(["AAA", "BBB", "SPY"]));
  const request = {
    tickers: ["AAA", "BBB"],
    start: "2024-01-01",
    end: "2024-06-01",
    mode: "simple",
    model: "ollama:qwen3",
    concurrency: 2,
  };
  const buildResponse = (modelRequest) =>
    createCallScript(modelRequest.prompt.includes("5-day +") ? "BUY" : "SELL")(modelRequest);
  models.script = buildResponse;
  const uninterruptedReport = await cliFixture.rest().backtest(request);
  models.requests.length = 0;
  models.script = (modelRequest) =>
    models.requests.length > 6 ? new Promise(() => undefined) : buildResponse(modelRequest);
  const { id } = await cliFixture.rest().post("/backtests", request);
  await waitUntil(() => models.requests.length === 8);
  process.kill((await cliFixture.json("status")).pid, "SIGKILL");
  models.script = buildResponse;

  await cliFixture.json("backtest", "list");
  const recoveredManifest = await waitUntil(
    async () => (await cliFixture.rest().get(`/backtests/${id}?waitMs=25000`)).manifest,
    60_000,
  );
  expect(recoveredManifest.resultsHash).toEqual(uninterruptedReport.manifest.resultsHash);
  expect(models.requests).toHaveLength(16 + 2);
  await models.close();
});

test("when Temporal restarts with an empty database, reviews and schedules are restored without a service restart", async () => {
  cliFixture = createCliFixture();
  const proposal = await createPendingProposal();
  const client = cliFixture.rest();
  const scheduledId = await client.add({ llm_provider: "mock", run_frequency: "weekly" });
  const { pid } = readChildRecord("temporal");
  process.kill(pid, "SIGSTOP");
  for (const name of readdirSync(join(cliFixture.home, "temporal")))
    rmSync(join(cliFixture.home, "temporal", name), { recursive: true });
  process.kill(pid, "SIGKILL");
  const sendApproval = () => client.send("POST", `/proposals/${proposal.id}/approve`, {}, { "idempotency-key": "one" });
  await waitUntil(async () => (await sendApproval()).status === 200, 60_000);
  const connection = await Connection.connect({ address: (await client.get("/status")).temporal.address });
  const request = { namespace: "default", scheduleId: `portfolio/${scheduledId}` };
  await waitUntil(() => connection.workflowService.describeSchedule(request).catch(() => undefined));
  await connection.close();
  expect((await client.get(`/proposals/${proposal.id}`)).orders).toMatchObject([{ status: "filled" }]);
});

test("after all processes are killed and Temporal's database is deleted, a review is restored from its row", async () => {
  cliFixture = createCliFixture();
  const proposal = await createPendingProposal();
  for (const { pid } of [await cliFixture.json("status"), readChildRecord("postgres"), readChildRecord("temporal")])
    process.kill(pid, "SIGKILL");
  await waitUntil(() => !isAlive(readChildRecord("temporal")));
  rmSync(join(cliFixture.home, "temporal"), { recursive: true });

  expect(await cliFixture.json("proposals")).toMatchObject([{ id: proposal.id }]);
  const connection = await Connection.connect({ address: (await cliFixture.json("status")).temporal.address });
  await connection.workflowService.signalWorkflowExecution({
    namespace: "default",
    workflowExecution: { workflowId: `review/${proposal.id}` },
    signalName: "approve",
    input: { payloads: [defaultPayloadConverter.toPayload({ code: proposal.code })] },
  });
  await connection.close();
  await waitUntil(
    async () => (await cliFixture.rest().get(`/proposals/${proposal.id}`)).orders[0]?.status === "filled",
  );
  expect(await cliFixture.json("stop")).toEqual({ stopped: true });
  expect((await cliFixture.council(["status"])).code).toBe(1);
});

test("downloadTemporal requests the archive as the Temporal SDKs do, and extracts it", async () => {
  cliFixture = createCliFixture();
  const sourceDirectory = join(cliFixture.directory, "source");
  const targetDirectory = join(cliFixture.directory, "target");
  mkdirSync(sourceDirectory);
  writeFileSync(join(sourceDirectory, "temporal"), "program", { mode: 0o755 });
  await create({ file: join(cliFixture.directory, "cli.tgz"), gzip: true, cwd: sourceDirectory }, ["temporal"]);
  const downloadServer = await serveOnLoopback(({ pathname, searchParams }) =>
    pathname === "/cli/latest" && searchParams.get("platform") === process.platform
      ? { body: { archiveUrl: `${downloadServer.url}/archive`, fileToExtract: "temporal" } }
      : { body: new Uint8Array(readFileSync(join(cliFixture.directory, "cli.tgz"))) },
  );
  await downloadTemporal(targetDirectory, downloadServer.url).finally(() => downloadServer.close());
  expect(readFileSync(join(targetDirectory, "temporal"), "utf8")).toBe("program");
  expect(statSync(join(targetDirectory, "temporal")).mode & 0o100).toBe(0o100);
});
