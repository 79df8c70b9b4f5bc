import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { slots } from "../../../db/schema/schedule.ts";
import { describeWithBrowser, openDashboard } from "../../support/dashboard.ts";
import { buildVendorError, createProposalScript, startFakeModels } from "../../support/fake-models.ts";
import { buildWeekFile, startReplayService, WEEK } from "../../support/replay.ts";
import { buildPersonaYaml, waitUntil } from "../../support/rest.ts";

const MARKUP = '<img src="/planted.png" onerror="document.title=1"> [x](javascript:alert(1))';
const ID = "growth (1)";
const PATH = `/portfolios/${encodeURIComponent(ID)}`;
const PERSONA = { name: "Growth", strategy_prompt: MARKUP, fee_rate: 0, run_frequency: "monthly" };

describeWithBrowser("the overview, the portfolio page and the persona editor", () => {
  let models;
  let service;
  let dashboard;
  let page;
  let getButton;
  let waitForText;
  const getEditor = () => page.getByRole("textbox", { name: "YAML" });
  const getRegion = (name) => page.getByRole("region", { name, exact: true });
  const clickLink = (name) => page.getByRole("link", { name, exact: true }).first().click();
  const clickAndConfirm = async (name) => (await getButton(name).click(), dashboard.confirm());
  const replaceYaml = async (text) => (await getEditor().press("ControlOrMeta+a"), page.keyboard.insertText(text));

  beforeAll(async () => {
    models = await startFakeModels();
    service = await startReplayService(models.env);
    dashboard = await openDashboard(service);
    ({ page, getButton, waitForText } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), models.close()]));

  test("an empty home links to the setup", async () => {
    await page.goto("/");
    expect(await page.getByRole("link", { name: "Start the setup" }).getAttribute("href")).toBe("/setup");
    expect(dashboard.requestedUrls.filter((url) => /\/(chart|yaml-editor)-/.test(url))).toEqual([]);
  });

  test("the editor completes keys and choices, marks errors, and keeps a draft", async () => {
    await clickLink("New persona");
    await replaceYaml("name: A\nstrategy_prompt: B\ninitial_amount: lots\nllm_provider: mock\n");
    await page.keyboard.type("agent_m");
    await page.getByRole("option", { name: /agent_mode.*default research/ }).click();
    await page.keyboard.type("de");
    await page.getByRole("option", { name: "debate" }).click();
    await page.locator(".cm-line:nth-child(3) .cm-lintRange-error").first().waitFor();
    await getButton("Line 3").waitFor();
    expect(await page.locator(".cm-gutters").evaluate((element) => getComputedStyle(element).display)).toBe("flex");
    await page.getByLabel("Id", { exact: true }).fill(` ${ID} `);
    await getButton("Create").click();
    await waitForText("Nothing was saved");
    await clickLink("Overview");
    await clickLink("New persona");
    await waitForText("Unsaved changes");
    expect(await getEditor().innerText()).toContain("agent_mode: debate");
  });

  test("a new portfolio has a trimmed id, and links to the prices until some are imported", async () => {
    await replaceYaml(buildPersonaYaml(PERSONA));
    await getButton("Create").click();
    expect(await page.getByRole("link", { name: "Import prices" }).getAttribute("href")).toBe("/prices");
    expect(await service.get("/portfolios")).toMatchObject([{ id: ID }]);
    await service.importPrices({
      "ACME.csv": buildWeekFile([100, 98, 96, 92, 90]),
      "BOLT.csv": buildWeekFile([50, 51, 52, 53, 54]),
      "CORE.csv": buildWeekFile([10, 11, 12, 13, 14]),
      "SPY.csv": buildWeekFile([100, 101, 102, 103, 104]),
    });
    await waitUntil(async () => (await page.getByText("No prices are imported").count()) === 0);
  });

  test("a run is confirmed with its cost, and reads one-off and standing guidance", async () => {
    models.script = createProposalScript({ ticker: "ACME" }, { ticker: "BOLT", reasoning: MARKUP });
    await clickLink("Runs");
    await page.getByLabel("New guidance").fill("Avoid banks");
    await page.getByLabel("Last day").fill(WEEK[4]);
    await clickAndConfirm("Add guidance");
    await waitForText(`through ${WEEK[4]}`);
    await page.getByLabel("Guidance for this run").fill("Buy some oil");
    await getButton("Run now").dblclick();
    await waitForText(/This run costs about \$0\.\d+, and at most \$/);
    expect(models.requests).toEqual([]);
    await dashboard.confirm();
    await page.waitForURL(/\/runs\//);
    const [run, ...otherRuns] = await service.get("/runs");
    const { proposal } = await service.finish(run.id);
    expect(otherRuns).toEqual([]);
    expect(models.requests[0].prompt).toContain("Buy some oil");
    expect(models.requests[0].prompt).toContain("Avoid banks");
    await page.goBack();
    await clickLink("Summary");
    await waitForText("has already taken the proposal that waits for you");
    await service.post(`/proposals/${proposal.id}/approve`, { lines: [{ line: 1, skip: true }] });
    await waitForText(/Your review has/);
    await clickLink("Runs");
    await clickAndConfirm("Withdraw");
    await waitForText("None. Every run");
  });

  test("all runs and slots are paged and searched", async () => {
    const rows = Array.from({ length: 12 }, (_, index) => ({
      portfolioId: ID,
      at: new Date(Date.UTC(2024, index, 15)),
      outcome: index === 0 ? "skipped" : "missed",
      reason: index === 0 ? "The market is closed for a holiday." : "The service was off.",
    }));
    await service.dependencies.db.insert(slots).values(rows);
    await getButton("Show more").click();
    await waitForText("holiday");
    await page.getByLabel("Search: Scheduled times").fill("january SKIPPED");
    await waitUntil(async () => (await getRegion("Scheduled times").locator("tbody tr").count()) === 1);
    expect(await service.get("/runs?search=oil+proposed")).toHaveLength(1);
    expect(await service.get("/runs?search=oil+failed")).toEqual([]);
    expect(await service.get("/runs?offset=1")).toEqual([]);
  });

  test("a manual trade shows errors at its field, and does not count as review", async () => {
    await clickLink("Trades");
    await page.getByLabel("Ticker", { exact: true }).fill("core");
    await page.getByLabel("Shares", { exact: true }).fill("many");
    await clickAndConfirm("Order");
    await page.locator("input[aria-invalid=true]").waitFor();
    await page.getByLabel("Shares", { exact: true }).fill("100");
    await clickAndConfirm("Order");
    await waitForText("BUY 100 CORE at 10.00");
    await service.readOn(ID, WEEK[2]);
    for (const action of ["SELL", "BUY", "SELL", "BUY", "SELL", "BUY"]) await service.trade(ID, action, "CORE", 1);
    await service.readOn(ID, WEEK[4]);
    await page.getByLabel("Search: Ledger").waitFor();
    await page.getByLabel("Search: Ledger").fill("buy bolt");
    await waitUntil(async () => (await getRegion("History").locator("tbody tr").count()) === 1);
    await dashboard.expectValidPage();
    await clickLink("Summary");
    // Skipping 10 ACME avoided a loss of $100. The gain of $400 on CORE is the owner's own.
    await waitForText("you are $100.00 ahead of the agent alone. This leaves out CORE, which you traded by hand.");
    await waitForText(`entered through ${WEEK[4]}`);
    await page.locator(".u-legend .hollow", { hasText: "Sells" }).waitFor();
    expect(await page.getByRole("link", { name: "BOLT" }).getAttribute("href")).toBe("/tickers/BOLT");
    await dashboard.expectValidPage();
  });

  test("closes a holding, and undoes the ledger entry at a phone's size", async () => {
    await clickLink("Trades");
    await page.getByRole("combobox", { name: "Holding" }).selectOption("BOLT");
    await page.getByLabel("Price a share").fill("55");
    await clickAndConfirm("Close the holding");
    await page
      .getByRole("row", { name: /SELL BOLT/ })
      .getByRole("button", { name: "More columns" })
      .click();
    expect((await service.get(PATH)).cash).toBe("9050.00");
    expect((await service.get(`${PATH}/performance`)).review).toEqual({
      gain: "100.00",
      excludedTickers: ["BOLT", "CORE"],
    });
    await clickAndConfirm(/^Undo SELL BOLT/);
    await page.getByText("undone", { exact: true }).waitFor();
    expect((await service.get(PATH)).holdings).toMatchObject([{ ticker: "BOLT", quantity: "10" }, { ticker: "CORE" }]);
  });

  test("an edit warns of a watchlist typo and a conflict, and its notes are shown after the save", async () => {
    await clickLink("Edit persona");
    await replaceYaml(
      buildPersonaYaml({ ...PERSONA, agent_mode: "research", initial_amount: 5, watchlist: ["BOLT", "ACEM"] }),
    );
    await waitForText("ACEM has no price");
    expect(await page.getByText("Valid", { exact: true }).count()).toBe(0);
    await service.add({ ...PERSONA, name: "First tab" }, `${ID} `);
    await waitForText("Version 2 was saved after you began");
    await clickAndConfirm("Save a new version");
    await waitForText("has been saved since");
    expect((await service.get(PATH)).name).toBe("First tab");
    await getButton("Compare version 1").click();
    await getRegion("Versions").getByText("+agent_mode: research").waitFor();
    await dashboard.expectValidPage();
    await getButton("Keep my text").click();
    await clickAndConfirm("Save a new version");
    await waitForText("Version 3 is saved");
    await waitForText("initial_amount applies only to a new portfolio");
  });

  test("a run uses the edited mode, and an old version can be restored", async () => {
    models.script = () => buildVendorError(401);
    await clickAndConfirm("Run now");
    await page.waitForURL(/\/runs\//);
    expect((await service.get("/runs"))[0].mode).toBe("research");
    await page.goBack();
    await clickLink("Edit persona");
    await getButton("Compare version 1").click();
    await getButton("Restore version 1").click();
    await getButton("Preview prompts").click();
    await getRegion("Prompts and cost")
      .getByText(/^up to \$/)
      .waitFor();
    await clickAndConfirm("Save a new version");
    await waitForText("Version 4 is saved");
    expect((await service.get(PATH)).yaml).toBe(buildPersonaYaml(PERSONA));
  });

  test("a schedule is resumed with its cost, and follows a change of scheduler_enabled", async () => {
    await getButton("Resume").click();
    await waitForText(/A month has about 1 run, and costs about \$/);
    await dashboard.confirm();
    await clickAndConfirm("Pause");
    await waitForText("You paused it");
    await service.add({ ...PERSONA, scheduler_enabled: false }, ID);
    await waitForText("scheduler_enabled: false");
    await service.add(PERSONA, ID);
    await waitForText("Its model is paid for");
    const freePersona = { name: MARKUP, llm_provider: "mock", run_frequency: "monthly", initial_amount: 123_456_789 };
    await service.add({ ...freePersona, scheduler_enabled: false }, "free");
    await service.add(freePersona, "free");
    expect((await service.get("/portfolios/free")).schedule.paused).toBe(false);
  });

  test("exports, clones, archives and restores", async () => {
    await clickLink("Manage");
    for (const [name, expectedText] of [
      ["Export CSV", `${WEEK[0]},BUY,BOLT`],
      ["Export JSON", '"holdings"'],
    ]) {
      const [download] = await Promise.all([page.waitForEvent("download"), getButton(name).click()]);
      expect(await readFile(await download.path(), "utf8")).toContain(expectedText);
    }
    await getRegion("Persona").getByText(MARKUP).waitFor();
    await page.getByLabel("Id of the copy").fill("copy ");
    await page.getByLabel("Also copy").check();
    await clickAndConfirm("Clone");
    await waitForText("This is the copy");
    expect((await service.get("/portfolios/copy")).holdings).toHaveLength(2);
    await clickLink("Manage");
    await clickAndConfirm("Archive");
    await waitForText("This portfolio is archived");
    await clickLink("Overview");
    await page.getByText("1 archived portfolio").click();
    await getRegion("Next runs").getByRole("link", { name: MARKUP }).waitFor();
    const totals = await getRegion("Since the first trade").locator("dd").all();
    for (const total of totals)
      expect(await total.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
    await dashboard.expectValidPage();
    await clickLink("Growth (copy)");
    await clickAndConfirm("Restore");
    await getButton("Run now").waitFor();
  });

  test("an imported portfolio explains its two returns, and its stops are confirmed", async () => {
    const holding = { ticker: "BOLT", name: "", quantity: 10, avg_price: 40, stop_loss_price: 30 };
    const state = { cash: 600, initial_investment: 1_000, holdings: [holding], trades: [] };
    await clickLink("Overview");
    await clickLink("New persona");
    await page.getByLabel("Id", { exact: true }).fill("imported");
    await page
      .getByLabel("State file")
      .setInputFiles({ name: "state.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(state)) });
    await getButton("Create").click();
    await waitForText(/on the \$1,000.00 first invested.*from \$1,140.00 on 2025-03-07/);
    await clickAndConfirm("Confirm imported stops");
    await getButton("Confirm imported stops").waitFor({ state: "detached" });
    expect((await service.get("/portfolios/imported")).holdings[0].lots).toMatchObject([{ confirmed: true }]);
  });

  test("renames a holding", async () => {
    await clickLink("Trades");
    await page.getByRole("combobox", { name: "Holding" }).selectOption("BOLT");
    await page.getByLabel("What happened").selectOption("rename");
    await page.getByLabel("New ticker", { exact: true }).fill("CORE");
    await page.getByLabel("New shares for each old").fill("4");
    await clickAndConfirm("Rename the holding");
    await getRegion("History").getByText("RENAME", { exact: true }).waitFor();
    expect((await service.get("/portfolios/imported")).holdings).toMatchObject([{ ticker: "CORE", quantity: "40" }]);
  });
});
