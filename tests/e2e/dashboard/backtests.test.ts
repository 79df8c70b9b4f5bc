import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { describeWithBrowser, openDashboard, waitForContent } from "../../support/dashboard.ts";
import { buildVendorError, createCallScript, startFakeModels } from "../../support/fake-models.ts";
import { generatePriceFiles } from "../../support/fixtures.ts";
import { buildWeekFile, WEEK } from "../../support/replay.ts";
import { createGate } from "../../support/rest.ts";
import { startTestService } from "../../support/service.ts";

const PERSONA_NAME = "Value <img src=x>";
const GRID = { tickers: ["AAA"], start: "2024-01-01", end: "2024-03-01", mode: "simple" };
const PAID_MODEL = "openai:gpt-6.2-sol";

describeWithBrowser("the Prices and Backtests pages", () => {
  let models;
  let service;
  let dashboard;
  let page;
  let getButton;
  let waitForText;
  const getCard = (name) => page.getByRole("region", { name, exact: true });
  const getField = (label, parent = page) => parent.getByLabel(label, { exact: true });
  const getBacktestId = () => new URL(page.url()).pathname.split("/").at(-1);
  const openSection = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
  const chooseFiles = (label, contentByName) =>
    getField(label).setInputFiles(
      Object.entries(contentByName).map(([name, text]) => ({
        name,
        mimeType: "text/plain",
        buffer: Buffer.from(text),
      })),
    );

  async function clickAndConfirm(name) {
    await getButton(name).click();
    await dashboard.confirm();
  }

  async function getFieldError(field) {
    await field.and(page.locator('[aria-invalid="true"]:visible')).waitFor();
    return page.locator(".field-error").textContent();
  }

  async function downloadText(name) {
    const [download] = await Promise.all([page.waitForEvent("download"), getButton(name).click()]);
    return readFileSync(await download.path(), "utf8");
  }

  beforeAll(async () => {
    models = await startFakeModels();
    service = await startTestService(models.env);
    dashboard = await openDashboard(service);
    ({ page, getButton, waitForText } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), models.close()]));

  test("an empty home imports several price files, and discards a held bar", async () => {
    await page.goto("/prices");
    await waitForText("Move the market date back");
    await chooseFiles("Price files", {
      "ACME.csv": buildWeekFile([100, 100, { Close: 100, Low: 1 }, 100, 100]),
      ...generatePriceFiles(["AAA", "SPY"], "2023-09-01", "2025-03-31"),
    });
    await clickAndConfirm("Import prices");
    await waitForText(/Imported [\d,]+ rows for 3 tickers/);
    expect(await page.getByRole("link", { name: "AAA" }).getAttribute("href")).toBe("/tickers/AAA");

    await openSection("Overview");
    await page.getByRole("link", { name: "Review the prices" }).click();
    await waitForText("Its low of 1");
    await dashboard.expectValidPage();
    await clickAndConfirm("Discard it");
    await waitForText("Nothing is held");
    expect(await service.get("/price-issues?all=true")).toMatchObject([{ status: "rejected" }]);
  });

  test("the market date moves back until a ledger is processed, and forward by a day, a week or to the latest", async () => {
    await getField("Move to").fill(WEEK[4]);
    await clickAndConfirm("Move the date");
    await waitForText(`up to ${WEEK[4]}`);
    const id = await service.add({ llm_provider: "mock", name: "Trader" });
    await service.post(`/portfolios/${id}/trades`, { action: "BUY", ticker: "AAA", quantity: "1" });
    await clickAndConfirm("Next trading day");
    await waitForText("A ledger is processed through 2025-03-10");
    await clickAndConfirm("Next week");
    await waitForText("A ledger is processed through 2025-03-17");

    await getField("Move to").fill(WEEK[0]);
    await clickAndConfirm("Move the date");
    expect(await getFieldError(getField("Move to"))).toContain("the ledger of Trader is processed through 2025-03-17");
    await clickAndConfirm("Latest");
    await waitForText("up to 2025-03-31. The date follows the last imported day.");
  });

  test("an ambiguity of a price or news file is shown at the field that resolves it", async () => {
    const card = getCard("Import prices");
    await chooseFiles("Price files", { "BOLT.csv": "Tag;Kurs\n03/02/2025;10,5\n04/02/2025;11,5" });
    await clickAndConfirm("Import prices");
    expect(await getFieldError(getField("Column names"))).toContain("Found: Tag, Kurs");
    await getField("Column names").fill("date=Tag, close=Kurs");
    await clickAndConfirm("Import prices");
    expect(await getFieldError(getField("Date order", card))).toContain('BOLT.csv: line 2: "03/02/2025" could be');
    await getField("Date order", card).selectOption("dmy");
    await clickAndConfirm("Import prices");
    await waitForText("Imported 2 rows for 1 ticker");
    expect((await service.get("/prices/BOLT")).bars[1]).toMatchObject({ date: "2025-02-04", close: "11.50" });

    const tickerField = getField("Ticker", getCard("Import news"));
    await chooseFiles("News file", { "news.csv": "date,title\n2024-01-19,A headline" });
    await clickAndConfirm("Import news");
    expect(await getFieldError(tickerField)).toContain("has no ticker");
    await tickerField.fill("aaa");
    await clickAndConfirm("Import news");
    await waitForText("Imported 1 headline for 1 ticker.");
  });

  test("the form takes a persona's defaults, and starts a pair only after its estimate", async () => {
    await service.add({ name: PERSONA_NAME, agent_mode: "debate", fee_rate: 0.01, watchlist: ["AAA"] }, "value");
    await openSection("Backtests");
    await getField("Persona").selectOption({ label: PERSONA_NAME });
    const labels = ["Tickers", "End", "Mode", "Model", "Round-trip cost"];
    expect(await Promise.all(labels.map((label) => getField(label).inputValue()))).toEqual([
      "AAA",
      "2025-03-31",
      "debate",
      PAID_MODEL,
      "200",
    ]);

    await getField("Start").fill(GRID.start);
    await getField("End").fill("2023-01-01");
    await getButton("Estimate and start").click();
    expect(await getFieldError(getField("End"))).toContain("before the start");
    await getField("End").fill(GRID.end);
    await getField("Mode").selectOption("research");
    await getField("Compare two values of").selectOption("model");
    await getField("Cap, in dollars").fill("0.001");
    await dashboard.expectValidPage();
    await getButton("Estimate and start").click();
    await waitForText("The cap is below the likely cost");
    expect(await service.get("/backtests")).toEqual([]);
    await dashboard.confirm();
    await getCard("Progress").getByText("capped").waitFor();
    expect(await getCard("Progress").innerText()).not.toContain("--");
    expect(await service.get(`/backtests/${getBacktestId()}`)).toMatchObject({
      persona: { id: "value", name: PERSONA_NAME, version: 1 },
      config: { costBps: 200, arms: [{ model: PAID_MODEL, mode: "research" }, { model: "mock" }] },
    });
  });

  test("a capped pair resumes with a higher cap, and its report has both arms and the persona", async () => {
    const gate = createGate();
    models.script = async (request) => {
      await gate.opened;
      return createCallScript("HOLD")(request).replace("Some prose.", "**Strong** <img src=x> demand.");
    };
    await getField("Cap, in dollars").fill("5");
    await clickAndConfirm("Resume");
    await getCard("Progress").getByText("running").waitFor();
    gate.open();
    await waitForText("Against the baselines");

    const { summary, paired } = await service.get(`/backtests/${getBacktestId()}`);
    const returns = [summary, paired.armB.summary].map(({ cumulativeReturn }) => 100 * cumulativeReturn);
    const figures = await page.locator(".facts.large dd:not(.note)").allTextContents();
    expect(returns[0]).not.toBeCloseTo(returns[1], 0);
    expect(figures.map(parseFloat)).toEqual(
      [...returns, returns[1] - returns[0]].map((value) => Number(value.toFixed(1))),
    );
    await getCard("Arm B (mock)").getByText(paired.armB.verdict.text).waitFor();
    expect(await page.locator("h1").textContent()).toBe(`Backtest of ${PERSONA_NAME} on AAA`);
    await dashboard.expectValidPage();

    await getButton("2024-01-01").first().click();
    const dialog = page.getByRole("dialog");
    await dialog.locator("strong", { hasText: "Strong" }).first().waitFor();
    expect(await dialog.locator("img").count()).toBe(0);
    await dialog.getByText("What it saw").first().click();
    await dialog.locator("details pre", { hasText: "AAA" }).waitFor();
    await getButton("Close").click();
  });

  test("a downloaded manifest replays exactly, and another file is refused by name", async () => {
    expect(JSON.parse(await downloadText("Download report")).calls).toHaveLength(6);
    const manifest = await downloadText("Download manifest");
    expect(manifest).not.toContain(PERSONA_NAME);
    await openSection("Backtests");
    await chooseFiles("Manifest or report", { "other.json": "{}" });
    await getButton("Replay").click();
    await waitForText("other.json is not a backtest's manifest");
    await chooseFiles("Manifest or report", { "manifest.json": manifest });
    await getButton("Replay").click();
    await waitForText("reproduced the manifest's results exactly");
    expect(await page.locator("h1").textContent()).toContain(PERSONA_NAME);
  });

  test("a 401 is shown as the cause of failed calls, and the list searches and pages", async () => {
    models.script = () => buildVendorError(401);
    const { id } = await service.backtest({ ...GRID, model: PAID_MODEL, maxCostUsd: 1 });
    await openSection("Backtests");
    await page.getByRole("link", { name: "AAA", exact: true }).click();
    await waitForContent(page);
    await page
      .getByRole("alert")
      .getByText(/3 calls failed.*OPENAI_API_KEY/)
      .waitFor();

    expect(await service.get("/backtests?search=mock+value")).toMatchObject([
      { reproduced: true },
      { verdictCode: "contaminated", armBVerdictCode: "too-few" },
    ]);
    expect(await service.get("/backtests?search=aaa+simple")).toMatchObject([{ id }]);
    expect(await service.get("/backtests?limit=1&offset=1")).toMatchObject([{ reproduced: true }]);
  });
});
