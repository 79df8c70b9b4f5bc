import { createHmac } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "@jest/globals";
import { claimDueOccurrences } from "../../db/portfolio/schedules.ts";
import { connectWebhook } from "../../providers/webhook.ts";
import { raiseBudgetAlertIfNeeded } from "../../services/alerts.ts";
import { reconcileSchedules } from "../../services/temporal-schedules.ts";
import { reconcileWorkflows } from "../../workers/reconciler.ts";
import { createProposalScript, startFakeModels } from "../support/fake-models.ts";
import { buildPriceFile } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { waitUntil, buildPersonaYaml } from "../support/rest.ts";
import { createSettableClock, startTestService } from "../support/service.ts";

const SECRET = "a-shared-secret";
const clock = createSettableClock("2025-04-14T08:00:00-04:00");
const webhookRequests = [];
let models;
let service;
let webhookServer;
let queuedStatuses;

beforeAll(async () => {
  models = await startFakeModels();
  webhookServer = await serveOnLoopback((url, { headers }, body) => {
    webhookRequests.push({ url, headers, body });
    return { status: queuedStatuses.shift() ?? 200, body: "" };
  });
  const webhookEnv = {
    COUNCIL_WEBHOOK_URL: `${webhookServer.url}/hook`,
    COUNCIL_WEBHOOK_SECRET: SECRET,
    COUNCIL_PUBLIC_URL: "https://council.example",
  };
  service = await startTestService({ ...models.env, ...webhookEnv }, { now: clock.now });
  await service.importPrices({ "ACME.csv": buildPriceFile({ "2025-03-14": 100 }) });
});
afterAll(async () => {
  await service.stop();
  await Promise.all([models.close(), webhookServer.close()]);
});
beforeEach(() => {
  queuedStatuses = [];
  clock.set("2025-04-14T08:00:00-04:00");
  models.script = createProposalScript({ ticker: "ACME", quantity: 1, stopLossPrice: 90, takeProfitPrice: 150 });
});

const listOccurrences = (id) => service.get(`/portfolios/${id}/slots`);
const getScheduleHandle = (id) => service.dependencies.temporal.schedule.getHandle(`portfolio/${id}`);
async function createDailyPortfolio(fields = {}) {
  const id = await service.add({ run_frequency: "daily", ...fields });
  await service.post(`/portfolios/${id}/schedule/resume`);
  return id;
}
/** Triggers the Schedule of portfolio `id` at 09:45 on `day` of April 2025, and returns the completed occurrence. */
async function triggerSchedule(id, day) {
  clock.set(`2025-04-${day}T09:45:01-04:00`);
  await getScheduleHandle(id).trigger("ALLOW_ALL");
  return waitUntil(async () => {
    const [occurrence] = await listOccurrences(id);
    return occurrence?.at.startsWith(`2025-04-${day}`) && occurrence.outcome !== "running" && occurrence;
  });
}
const archivePortfolio = (id) => service.post(`/portfolios/${id}/archive`);

test("a real Schedule fires while an earlier proposal is still pending", async () => {
  clock.set(new Date().toISOString());
  const id = await service.add({ schedule: { cron: "*/2 * * * * *", timezone: "UTC" }, watchlist: ["OCDO.L", "ACME"] });
  const firstProposal = (await service.run(id)).proposal;
  clock.advance(50);
  await service.post(`/portfolios/${id}/schedule/resume`);
  // With a limit of 100, the list includes every occurrence within the test timeout.
  const listOutcomes = async () =>
    (await service.get(`/portfolios/${id}/slots?limit=100`)).map(({ outcome }) => outcome);
  await waitUntil(async () => (await listOutcomes()).includes("proposed"));
  await waitUntil(async () => (await getScheduleHandle(id).describe()).info.numActionsTaken > 0);
  await service.post(`/portfolios/${id}/schedule/pause`);
  await waitUntil(async () => !(await listOutcomes()).includes("running"));
  expect((await service.get(`/proposals/${firstProposal.id}`)).status).toBe("superseded");
});

test("a paid schedule starts paused, a free one starts active, and a more expensive version is paused again", async () => {
  const addPortfolio = (id, fields, options = {}) =>
    service.post("/portfolios", { id, yaml: buildPersonaYaml({ run_frequency: "weekly", ...fields }), ...options });
  expect(await addPortfolio("paid", {})).toMatchObject({ paid: true, schedule: { paused: true, nextRuns: [] } });
  expect((await getScheduleHandle("paid").describe()).state.paused).toBe(true);
  expect((await addPortfolio("free", { llm_provider: "mock" })).schedule.nextRuns[0]).toBe("2025-04-14T13:45:00.000Z");
  expect((await addPortfolio("paid", {}, { schedule: true })).schedule.paused).toBe(false);
  expect((await addPortfolio("paid", { name: "Renamed" })).schedule.paused).toBe(false);
  expect((await addPortfolio("paid", { run_frequency: "daily" })).schedule.paused).toBe(true);
  expect((await addPortfolio("free", {})).schedule.paused).toBe(true);
  expect((await addPortfolio("free", { run_frequency: "manual" })).schedule).toBeNull();
  await expect(getScheduleHandle("free").describe()).rejects.toThrow("not found");
});

test("every occurrence has an outcome, and downtime causes one catch-up run", async () => {
  const id = await createDailyPortfolio();
  models.script = createProposalScript();
  expect(await triggerSchedule(id, 14)).toMatchObject({ outcome: "no-trades" });
  clock.set("2025-04-21T15:00:00-04:00");
  models.script = () => ({ status: 400 });
  await Promise.all([reconcileSchedules(service.dependencies), reconcileSchedules(service.dependencies)]);
  await waitUntil(async () => (await listOccurrences(id))[0].outcome === "failed");
  const occurrences = await listOccurrences(id);
  expect(occurrences.map(({ outcome }) => outcome)).toEqual([
    "failed",
    "skipped",
    "missed",
    "missed",
    "missed",
    "no-trades",
  ]);
  expect(occurrences.every(({ reason }) => reason)).toBe(true);
  await waitUntil(() => webhookRequests.some(({ body }) => body.includes(`A run of ${id} failed`)));
  await archivePortfolio(id);
});

test.each(["mock", "openai"])("a scheduled run of %s has a run workflow and a mode workflow", async (provider) => {
  const id = await createDailyPortfolio({ llm_provider: provider, agent_mode: "research", watchlist: ["ACME"] });
  const { runId } = await triggerSchedule(id, 14);
  expect(await service.get(`/runs/${runId}`)).toMatchObject({ status: "proposed", proposal: { status: "pending" } });
  expect(await service.dependencies.temporal.workflow.getHandle(`run/${runId}/research`).describe()).toMatchObject({
    type: "researchMode",
    parentExecution: { workflowId: `run/${runId}` },
  });
  await archivePortfolio(id);
});

test("a paid run whose occurrence was claimed just before a crash is started and billed once", async () => {
  const id = await createDailyPortfolio();
  clock.set("2025-04-14T09:45:01-04:00");
  const run = { portfolioId: id, personaVersion: 1, mode: "simple", guidance: null };
  const runId = await claimDueOccurrences(service.dependencies.db, run, [], clock.now());
  await getScheduleHandle(id).trigger("ALLOW_ALL");
  await reconcileWorkflows(service.dependencies);
  expect(await service.finish(runId)).toMatchObject({ status: "proposed", calls: [{ status: "answered" }] });
  expect(await service.get(`/runs?portfolioId=${id}`)).toHaveLength(1);
  await archivePortfolio(id);
});

test("an occurrence that exceeds max_cost_per_run has the outcome capped", async () => {
  const id = await createDailyPortfolio({ max_cost_per_run: "0.0001" });
  expect(await triggerSchedule(id, 14)).toMatchObject({
    outcome: "capped",
    reason: expect.stringContaining("max_cost_per_run"),
  });
  await archivePortfolio(id);
});

test("five unreviewed proposals pause the schedule, until it is resumed", async () => {
  const id = await createDailyPortfolio();
  for (const day of [14, 15, 16, 17, 21]) expect((await triggerSchedule(id, day)).outcome).toBe("proposed");
  expect(await triggerSchedule(id, 22)).toMatchObject({
    outcome: "skipped",
    reason: expect.stringContaining("unreviewed"),
  });
  expect((await service.get(`/portfolios/${id}`)).schedule.paused).toBe(true);
  await service.post(`/portfolios/${id}/schedule/resume`);
  expect((await triggerSchedule(id, 23)).outcome).toBe("proposed");
  await archivePortfolio(id);
});

test("a Schedule that is paused in Temporal stays paused", async () => {
  const id = await createDailyPortfolio();
  await getScheduleHandle(id).pause();
  const { pausedBecause } = await waitUntil(async () => {
    await reconcileSchedules(service.dependencies);
    const { schedule } = await service.get(`/portfolios/${id}`);
    return schedule.paused && schedule;
  });
  expect(pausedBecause).toContain("Temporal");
});

test("an alert is signed, is retried, links to its proposal and contains no token", async () => {
  await waitUntil(async () => (await service.get("/alerts?limit=100")).every(({ deliveredAt }) => deliveredAt));
  queuedStatuses = [503];
  const { proposal } = await service.run(await service.add());
  const listProposalAlerts = () => webhookRequests.filter(({ body }) => body.includes(proposal.id));
  await waitUntil(() => listProposalAlerts().length === 2);
  const { headers, body } = listProposalAlerts()[1];
  expect(JSON.parse(body)).toMatchObject({
    kind: "proposal",
    link: `https://council.example/review/${proposal.id}`,
  });
  const hmac = createHmac("sha256", SECRET).update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
  expect(headers["webhook-signature"]).toBe(`v1,${hmac.digest("base64")}`);
  expect(JSON.stringify(webhookRequests)).not.toContain(service.token);
  queuedStatuses = [404];
  expect(await service.post("/alerts/test")).toMatchObject({ deliveredAt: null, error: "The webhook answered 404." });
});

test("a nearly exhausted budget raises one alert", async () => {
  await service.run(await service.add());
  const { spentUsd } = await service.get("/spend");
  const checkBudgetAndCountAlerts = async (monthlyBudgetUsd) => {
    await raiseBudgetAlertIfNeeded({ ...service.dependencies, monthlyBudgetUsd });
    return (await service.get("/alerts?limit=100")).filter(({ kind }) => kind === "budget").length;
  };
  expect(await checkBudgetAndCountAlerts("50")).toBe(0);
  expect(await checkBudgetAndCountAlerts(spentUsd)).toBe(1);
  expect(await checkBudgetAndCountAlerts(spentUsd)).toBe(1);
});

test("alert text is escaped for Slack, and sent unchanged to ntfy", async () => {
  const alert = { id: "a-1", title: "Ünï <!channel>", text: "A & B\nC" };
  const sendTestAlert = async (format) => (
    await connectWebhook({ url: `${webhookServer.url}/${format}`, format, secret: SECRET })(
      alert,
      "https://x.example/p",
    ),
    webhookRequests.findLast(({ url }) => url.pathname === `/${format}`)
  );
  expect(JSON.parse((await sendTestAlert("slack")).body).text).toBe(
    "Ünï &lt;!channel&gt;\nA &amp; B\nC\n<https://x.example/p>",
  );
  const { url, body } = await sendTestAlert("ntfy");
  expect(url.searchParams.get("title")).toEqual(alert.title);
  expect(url.searchParams.get("click")).toBe("https://x.example/p");
  expect(body).toEqual(alert.text);
});

test("/metrics requires the token, and counts stored occurrences", async () => {
  const id = await createDailyPortfolio();
  await triggerSchedule(id, 15);
  expect((await listOccurrences(id)).map(({ outcome }) => outcome)).toEqual(["proposed", "missed"]);
  await archivePortfolio(id);
  expect((await fetch(`${service.url}/metrics`)).status).toBe(401);
  const text = await (
    await fetch(`${service.url}/metrics`, { headers: { authorization: `Bearer ${service.token}` } })
  ).text();
  expect(text).toMatch(/^council_slots\{state="missed"\} [1-9]/m);
});
