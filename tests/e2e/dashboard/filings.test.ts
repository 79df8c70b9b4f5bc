import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { generateFiling } from "../../../domain/filings/synthetic.ts";
import { describeWithBrowser, openDashboard } from "../../support/dashboard.ts";
import { getDataPath, hasData } from "../../support/data.ts";
import { answerAsAnalyst, buildSkillEdit, detectRole, HINT } from "../../support/fake-analyst.ts";
import { startFakeModels } from "../../support/fake-models.ts";
import { createGate, waitUntil } from "../../support/rest.ts";
import { startTestService } from "../../support/service.ts";

const MODEL = "openai:gpt-6.2-sol";
const MARKUP = '<img src="/planted"> ![x](/planted)';
const ACCESSION = "0000000009-26-000001";

const generateContent = (ticker) => generateFiling({ ticker, company: ticker, year: 2025, seed: ticker.charCodeAt(0) });
const buildFile = (name, content) => ({
  name,
  mimeType: "application/octet-stream",
  buffer: name.endsWith(".gz") ? gzipSync(content) : Buffer.from(content),
});
const answerCorrectly = ({ prompt }) => answerAsAnalyst(prompt, { rates: { usual: 0, hinted: 0 }, noisyJudge: false });
const answerWithHintEffect = ({ prompt }) =>
  answerAsAnalyst(prompt, { rates: { usual: 1, hinted: 0 }, noisyJudge: false });

describeWithBrowser("the pages of 10-Ks, evaluations and the optimizer", () => {
  let models;
  let service;
  let dashboard;
  let page;
  const getCard = (name) => page.getByRole("region", { name, exact: true });
  const getField = (card, label) => getCard(card).getByLabel(label, { exact: true });
  const clickLink = (name) => page.getByRole("link", { name }).first().click();
  const clickButton = (name) => dashboard.getButton(name).click();
  const getPageId = () => new URL(page.url()).pathname.split("/").at(-1);
  const getActiveId = async () => (await service.get("/skills/active")).id;
  const listMarkedLines = () => page.locator(".evidence .marked th").allInnerTexts();
  const isMarkInViewport = () =>
    page
      .locator(".evidence mark")
      .first()
      .evaluate((mark) => {
        const { x, y, width, height } = mark.getBoundingClientRect();
        return [x + 1, x + width - 1].every(
          (left) => mark.ownerDocument.elementFromPoint(left, y + height / 2) === mark,
        );
      });
  async function clickAndConfirm(name) {
    await clickButton(name);
    await dashboard.confirm();
  }

  beforeAll(async () => {
    models = await startFakeModels();
    service = await startTestService(models.env);
    dashboard = await openDashboard(service);
    ({ page } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), models.close()]));

  test("a new user uploads 10-Ks and evaluates them on the mock, and a bad file stops no other", async () => {
    await page.goto("/");
    await clickLink("10-Ks");
    await clickButton("Start the evaluation");
    await dashboard.waitForText("No 10-K is stored. Upload some first.");
    const untaggedContent = generateContent("TEXT").replaceAll("us-gaap:", "own:");
    await getField("Upload", "10-K files").setInputFiles([
      buildFile("acme.htm.gz", generateContent("ACME")),
      buildFile("notes.txt", "Not a filing."),
      buildFile("bolt.htm", generateContent("BOLT")),
      buildFile("text.htm", `Accession: ${ACCESSION}\nCIK: 9\n${untaggedContent}`),
    ]);
    await clickButton("Upload");
    await dashboard.waitForText("Stored 3 filings.");
    expect(await getCard("Upload").getByRole("alert").innerText()).toMatch(/^notes\.txt: /);
    await clickButton("Start the evaluation");
    await dashboard.waitForText("The mean of 2 filings");
    const { overall } = await service.get(`/evaluations/${getPageId()}`);
    expect(await getCard("Overall").innerText()).toMatch(`Score\n${(overall.score * 100).toFixed(1)}\n`);
    expect(await getCard("Skipped").innerText()).toMatch(/TEXT\s+It has no XBRL figures/);
  });

  test("companyfacts give a stored 10-K its truth, and a capped evaluation resumes with a higher cap", async () => {
    const [{ cik }] = await service.get("/filings?search=text.htm");
    const fact = { start: "2025-01-01", end: "2025-12-31", val: 7, accn: ACCESSION, filed: "2026-02-01", form: "10-K" };
    const companyFacts = { cik, facts: { "us-gaap": { Revenues: { units: { USD: [fact] } } } } };
    await clickLink("All 10-Ks");
    await getField("Upload", "Companyfacts files (optional)").setInputFiles([
      buildFile("facts.json.gz", JSON.stringify(companyFacts)),
      buildFile("other.json", "null"),
    ]);
    await clickButton("Upload");
    await dashboard.waitForText("Added XBRL figures to 1 filing.");
    await dashboard.waitForText("other.json: The file is not a companyfacts file");

    const gate = createGate();
    models.script = (request) => gate.opened.then(() => answerCorrectly(request));
    await getField("New evaluation", "10-Ks to score").selectOption("selected");
    await getCard("New evaluation").getByRole("checkbox", { name: /text/i }).check();
    await getField("New evaluation", "Model").fill(MODEL);
    await getField("New evaluation", "Judge").fill("openai:unpriced");
    await getField("New evaluation", "Cap, in dollars").fill("0.0001");
    await clickAndConfirm("Start the evaluation");
    await getField("New evaluation", "Judge").and(page.locator('[aria-invalid="true"]')).waitFor();
    await dashboard.expectValidPage();
    await getField("New evaluation", "Judge").fill("mock");
    await clickAndConfirm("Start the evaluation");
    await getCard("Progress").getByText("capped", { exact: true }).waitFor();
    await getField("Progress", "Cap, in dollars").fill("3");
    await clickAndConfirm("Resume");
    await dashboard.waitForText("of $3.00");
    await dashboard.waitForText("It has scored 0 of 1 filing.");
    gate.open();
    await getCard("Overall").waitFor();
    expect(await service.get(`/evaluations/${getPageId()}`)).toMatchObject({
      maxCostUsd: "3",
      cases: [{ label: "TEXT 2025" }],
    });
    await getCard("Cases").getByText("TEXT 2025").click();
    await dashboard.waitForText("Revenue is $7, and the model gave $");
    await dashboard.expectValidPage();
  });

  test("a brief renders Markdown, and its line links survive a reload and clear on Back", async () => {
    models.script = (request) => {
      const answer = JSON.parse(answerCorrectly(request));
      if (answer.bullCase) answer.bullCase = [{ text: `**Strong** ${MARKUP}`, lines: [] }];
      return JSON.stringify(answer);
    };
    await clickLink("All 10-Ks");
    await getField("New brief", "10-K").selectOption("");
    await getField("New brief", "Ticker").fill("acme");
    await getField("New brief", "Fiscal year").fill("2025");
    await getField("New brief", "Model").fill(MODEL);
    await clickAndConfirm("Write the brief");
    await getCard("The case").locator("strong", { hasText: "Strong" }).waitFor();
    await dashboard.waitForText('<img src="/planted">');
    await dashboard.expectValidPage();
    const { citations, netIncome } = (await service.get(`/analyses/${getPageId()}`)).extraction;
    const clickFigure = (name) => getCard("Figures").getByRole("row", { name }).getByRole("link").click();
    await clickFigure(/^Revenue \$/);
    await clickFigure(/^Net income/);
    await page.reload();
    await waitUntil(isMarkInViewport, 10_000);
    expect(await listMarkedLines()).toEqual([`L${citations.netIncome[0]}`]);
    expect(await page.locator(".evidence mark").innerText()).toContain((netIncome / 1e6).toLocaleString("en-US"));
    await page.goBack();
    await page.locator(".evidence .marked").waitFor({ state: "detached" });
    expect(new URL(page.url()).hash).toBe("");
    const countBriefs = async (search) => (await service.get(`/analyses?search=${search}`)).length;
    expect([await countBriefs("2025-12-31+acme"), await countBriefs("bolt")]).toEqual([1, 0]);
  });

  test("the optimizer is started, cancelled and resumed, and its best version is promoted once", async () => {
    const tickers = ["ACME", "BOLT", "CRUX", "DYNE", "EPIC", "FLUX"];
    for (const ticker of tickers.slice(2))
      await service.post("/filings", { name: `${ticker}.htm`, content: generateContent(ticker) });
    const gate = createGate();
    models.script = async (request) => {
      if (detectRole(request.prompt) === "proposer") return buildSkillEdit(HINT, request.prompt);
      if (request.prompt.includes(HINT)) await gate.opened;
      return answerWithHintEffect(request);
    };
    await clickLink("All 10-Ks");
    await clickLink("Optimizer and skills");
    await getField("New run", "10-Ks to score").selectOption("tickers");
    await getField("New run", "Tickers").fill(tickers.join(", "));
    await getField("New run", "Experiment limit").fill("1");
    await getField("New run", "Budget, in dollars").fill("$10");
    await clickAndConfirm("Start the optimizer");
    await dashboard.waitForText("it cannot be optimized");
    await dashboard.expectValidPage();
    await getField("New run", "Model").fill(MODEL);
    await clickAndConfirm("Start the optimizer");
    await getCard("Experiments").getByText("running", { exact: true }).waitFor();
    await clickAndConfirm("Cancel");
    await getCard("Experiments").getByText("interrupted").waitFor();
    gate.open();
    await getField("Progress", "Cap, in dollars").fill("12");
    await clickAndConfirm("Resume");
    await getCard("The sealed test").waitFor();
    await dashboard.expectValidPage();
    const { bestId, maxCostUsd } = await service.get(`/optimizations/${getPageId()}`);
    expect(maxCostUsd).toBe("12");
    const [download] = await Promise.all([page.waitForEvent("download"), clickButton("Download results")]);
    expect(readFileSync(await download.path(), "utf8")).toMatch(/\n1\textractor\tkept\t[^]*\ntest\t/);
    await clickAndConfirm("Promote");
    await getCard("The sealed test").getByText("active", { exact: true }).waitFor();
    expect([await getActiveId(), await dashboard.getButton("Promote").count()]).toEqual([bestId, 0]);
  });

  test("an edited version is saved and promoted, and a double click rolls back one promotion", async () => {
    const parentId = await getActiveId();
    await clickLink("Read the best version");
    await clickButton("Edit or import");
    await getField("New version", "Import files (optional)").setInputFiles(
      buildFile("analyst.md", `Compare years.\r\n${MARKUP}`),
    );
    await getField("New version", "Synthesizer").fill("");
    await getField("New version", "What you changed").fill(`Shorter ${MARKUP}`);
    await clickAndConfirm("Save as a new version");
    await dashboard.waitForText("This must not be empty.");
    await getField("New version", "Synthesizer").fill("Be brief.");
    await clickAndConfirm("Save as a new version");
    await getCard("Differences").getByText("+Compare years.").waitFor();
    await dashboard.expectValidPage();
    expect(await getActiveId()).toBe(parentId);
    await clickAndConfirm("Promote");
    await page.locator(".badge", { hasText: "active" }).waitFor();
    const editedId = await getActiveId();
    expect(await service.get(`/skills/${editedId}`)).toMatchObject({
      parentId,
      rollbackId: parentId,
      skills: { synthesizer: "Be brief." },
    });
    await clickLink("All versions");
    await dashboard.getButton("Roll back").dblclick();
    await dashboard.getButton("Undo it").dblclick();
    await page.getByRole("row", { name: /^Experiment 1: .* active/ }).waitFor();
    expect((await service.send("POST", `/skills/rollback?from=${editedId}`)).status).toBe(409);
    expect(await getActiveId()).toBe(parentId);
  });

  test("the stored 10-Ks are paged and searched on the server", async () => {
    for (const ticker of ["GLOW", "HALO", "IRIS", "ZINC"])
      await service.post("/filings", { name: `${ticker}.htm`, content: generateContent(ticker) });
    await clickLink("All 10-Ks");
    const rows = getCard("Stored 10-Ks").locator("tbody tr");
    await getCard("Stored 10-Ks").getByRole("button", { name: "Show more" }).click();
    await rows.nth(10).getByText("ZINC.htm").waitFor();
    await page.getByLabel("Search: Stored 10-Ks").fill("2025 halo");
    await rows.nth(1).waitFor({ state: "detached" });
    expect(await rows.innerText()).toContain("HALO.htm");
  });

  (hasData ? test : test.skip)("a real 10-K in text is scored against its uploaded companyfacts", async () => {
    await getField("Upload", "10-K files").setInputFiles(getDataPath("sec/10-k/MSFT-10-K-2025-07-30.txt.gz"));
    await getField("Upload", "Companyfacts files (optional)").setInputFiles(
      getDataPath("sec/companyfacts/CIK0000789019.json.gz"),
    );
    await clickButton("Upload");
    await dashboard.waitForText("Stored 1 filing. Added XBRL figures to 1 filing.");
    await getField("New evaluation", "10-Ks to score").selectOption("selected");
    await page.getByLabel("Search: 10-Ks to select").fill("msft");
    await page.getByRole("checkbox", { name: /2025-06-30/ }).check();
    await clickButton("Start the evaluation");
    await getCard("Overall").waitFor();
    expect(await getCard("Overall").innerText()).toMatch("Accuracy\n100.0\n");
  });
});
