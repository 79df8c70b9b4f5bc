import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { sql } from "drizzle-orm";
import { computeFingerprint, loadSettings } from "../../../config/settings.ts";
import { assembleDependencies } from "../../../workers/dependencies.ts";
import { describeWithBrowser, openDashboard } from "../../support/dashboard.ts";
import { buildVendorError, createProposalScript, KEYS, startFakeModels } from "../../support/fake-models.ts";
import { generatePriceFiles } from "../../support/fixtures.ts";
import { serveOnLoopback } from "../../support/loopback.ts";
import { startTestService } from "../../support/service.ts";

const MARKUP = '<img src="/planted.png"> [x](javascript:alert(1))';
const MODEL = "openai:gpt-6.2-sol";

describeWithBrowser("the set-up, System and sign-in pages", () => {
  let models;
  let webhook;
  let service;
  let dashboard;
  let page;
  const getCard = (name) => page.getByRole("region", { name, exact: true });
  const executeSql = (query) => service.dependencies.db.execute(query);
  const readEnvFile = () => readFileSync(join(service.home, ".env"), "utf8");
  const getModelCheck = async () => (await service.get("/doctor")).find(({ name }) => name === `Model ${MODEL}`);

  beforeAll(async () => {
    [models, webhook] = await Promise.all([startFakeModels(), serveOnLoopback(() => ({ body: "ok" }))]);
    const { OPENAI_API_KEY: _key, ...env } = models.env;
    service = await startTestService({ ...env, COUNCIL_WEBHOOK_URL: webhook.url, COUNCIL_MODEL_ATTEMPTS: "1" });
    dashboard = await openDashboard(service);
    ({ page } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), models.close(), webhook.close()]));

  test("an empty home leads through a key, a price import and the cost to the first proposal", async () => {
    const { getButton, waitForText, confirm } = dashboard;
    await page.goto("/setup");
    await page.getByLabel("Provider").selectOption("anthropic");
    await waitForText("comes from the server's environment");
    await page.getByLabel("Provider").selectOption("openai");
    const saveKey = async (key) => (await page.getByLabel("OpenAI key").fill(key), getButton("Save key").click());
    await saveKey("two separate words");
    await waitForText("This must be one word");
    await saveKey("sk-a-wrong-key");
    await page.getByLabel("Model id").fill("gpt-6.2-sol");
    await getButton("Test model").click();
    await waitForText("OpenAI refused the key (401)");
    await page.getByText("Change the key").click();
    await saveKey(KEYS.openai);
    expect(await page.evaluate("JSON.stringify([sessionStorage, localStorage])")).not.toContain("sk-");
    await confirm();
    await page.getByLabel("Model", { exact: true }).selectOption(MODEL);
    await getButton("Test model").click();
    await waitForText("It answers, and its price is known.");
    expect(readEnvFile()).toBe(`OPENAI_API_KEY=${KEYS.openai}\n`);
    expect(await getButton("Create and run").count()).toBe(0);

    await page.getByRole("link", { name: "Import prices" }).click();
    await page.waitForURL("**/prices");
    await service.importPrices(generatePriceFiles(["AAA", "MSFT", "SPY"], "2024-01-02"));
    await page.goBack();
    await page.getByLabel("Earnings beat-and-raise").check();
    await waitForText("have prices here: MSFT, AAA.");
    await getButton("Create and run").waitFor();
    await dashboard.expectValidPage();
    models.script = createProposalScript({ ticker: "AAA", quantity: 1 });
    await getButton("Create and run").dblclick();
    await waitForText(/The run costs about \$0\.\d+, and stops at its cap of \$5\.00/);
    expect(models.requests).toEqual([]);
    await confirm();
    await page.waitForURL("**/runs/*");
    const run = await service.finish(page.url().split("/").at(-1));
    expect(run).toMatchObject({
      portfolioId: "beat-and-raise",
      proposal: { status: "pending", lines: [{ ticker: "AAA", problems: [] }] },
    });
    expect([...new Set(run.calls.map(({ model }) => model))]).toEqual([MODEL]);
    expect(await service.get("/runs")).toHaveLength(1);
  });

  test("every example is valid with the mock and gets an unused id, and one without a watchlist proposes", async () => {
    const { examples } = await service.get("/personas/examples?model=mock");
    expect(examples).toHaveLength(5);
    expect(examples[0].portfolioId).toBe("beat-and-raise-2");
    for (const { yaml } of examples) {
      expect(await service.post("/personas/check", { yaml })).toMatchObject({ errors: [], notes: [] });
      expect(yaml).not.toMatch(/openai|anthropic|\bcouncil /);
    }
    const { portfolioId: id, yaml } = examples.find((example) => example.id === "insider-buying");
    await service.post("/portfolios", { id, yaml, schedule: false });
    expect((await service.run(id)).proposal.status).toBe("pending");
  });

  test("a stored key passes the CLI's settings check, and an overridden key is refused", async () => {
    const fingerprint = computeFingerprint(loadSettings(service.env, "/nonexistent"), "OPENAI_API_KEY", service.token);
    const headers = { "council-settings": `OPENAI_API_KEY=${fingerprint}` };
    expect((await service.send("GET", "/status", undefined, headers)).status).toBe(200);
    expect(
      await service.send("POST", "/settings/keys", { provider: "anthropic", key: "sk-another-key" }),
    ).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining("ANTHROPIC_API_KEY is set in the server's environment") },
    });
  });

  test("health and the count of failed calls include errors and unusable answers, and no interrupted call", async () => {
    const countFailedCalls = async () =>
      (await service.get("/activity")).calls.reduce((sum, { failed }) => sum + failed, 0);
    await executeSql(sql`update model_calls set started_at = now() - interval '3 days'`);
    expect((await getModelCheck()).status).toBe("ok");
    const id = await service.add({ name: MARKUP, watchlist: ["AAA"] });
    models.script = () => "Not JSON.";
    const { calls } = await service.run(id);
    expect(await countFailedCalls()).toBe(calls.length);
    models.script = () => buildVendorError(400, { message: MARKUP });
    const failedRun = await service.run(id);
    expect(await getModelCheck()).toMatchObject({
      status: "failed",
      detail: expect.stringContaining(
        `${calls.length + 1} of its last ${calls.length + 1} calls failed. OpenAI answered 400`,
      ),
    });
    // This is the row that a cancellation leaves of a call that never settled.
    await executeSql(sql`update model_calls set status = 'lost', latency_ms = null where scope = ${failedRun.id}`);
    expect(await countFailedCalls()).toBe(calls.length);
    const activity = await service.get("/activity");
    expect(activity.dates).toHaveLength(4);
    expect(new Set(activity.calls.map(({ date }) => date))).toEqual(new Set([activity.dates[0], activity.dates[3]]));
  });

  test("the System page shows health and spending, sends a test alert, and changes settings", async () => {
    const { getButton, waitForText, confirm } = dashboard;
    await executeSql(sql`insert into spending (scope, usd) values ('2020-01', 1.5)`);
    await page.goto("/system");
    await getCard("Health").getByText("calls failed. Its answer was unusable.").waitFor();
    await getCard("Model spending").getByText("Earnings beat-and-raise").waitFor();
    await getCard("Failed runs").getByRole("link", { name: MARKUP }).first().waitFor();
    await getCard("Available models").getByText(MODEL).waitFor();
    await getButton("Send a test alert").click();
    await waitForText("The webhook accepted the test alert.");
    expect((await service.get("/alerts?search=connected+trade")).map(({ kind }) => kind)).toEqual(["test"]);
    await page.getByLabel("Contact for the SEC").fill("Ann O'Neil");
    await getButton("Save contact").click();
    await waitForText("This must be a name and an email address");
    const liveSettings = () => ({ ...service.dependencies.getSettings(), COUNCIL_MARKET: "yahoo" });
    const { externalSources } = assembleDependencies(
      { ...service.dependencies, getSettings: liveSettings },
      service.env.DATABASE_URL,
    );
    expect(externalSources.edgar).toBeUndefined();
    await page.getByLabel("Contact for the SEC").fill("Ann O'Neil ann@example.com");
    await getButton("Save contact").click();
    await waitForText("Saved.");
    expect(externalSources.edgar).toBeDefined();
    await page.getByLabel("Add, replace or remove a key").selectOption("openai");
    await getButton("Make a sign-in link").click();
    await page.getByLabel("Sign-in link").waitFor();
    await dashboard.expectValidPage();

    await page.getByLabel("Month").selectOption("2020-01");
    await getCard("Model spending").getByText("$1.50").waitFor();
    await getButton("Remove key").click();
    await confirm();
    await getCard("Health").getByText("needs OPENAI_API_KEY").waitFor();
    expect(readEnvFile()).not.toContain("OPENAI");
  });
});
