// Browser tests of stock reviews, the run page, the Research page and the ticker page.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { generateCompanyFacts } from "../../../domain/research/synthetic.ts";
import { extractOpposingSentences } from "../../../domain/review/opposing-sentences.ts";
import { describeWithBrowser, openDashboard, waitForContent } from "../../support/dashboard.ts";
import { buildDecision, startFakeModels } from "../../support/fake-models.ts";
import { buildPriceFile, generatePriceFiles } from "../../support/fixtures.ts";
import { createGate } from "../../support/rest.ts";
import { startTestService } from "../../support/service.ts";

const MARKUP = '<img src="/planted.png" onerror="document.title=1"> [x](javascript:alert(1)) ![y](/planted.png)';
const MARKET_DATE = "2024-12-31";
const SPLIT_FILE = `Date,Open,High,Low,Close,Volume,Dividends,Stock Splits
2024-12-26,100,100,100,100,1000,0,0
2024-12-27,50,50,50,50,1000,0,2
2024-12-30,49,49,49,49,1000,1,0
2024-12-31,53.9,53.9,53.9,53.9,1000,0,0`;

test.each([
  ["Apple trades at 31x vs. Microsoft's 35x. Oil is cheap.", "Apple Inc.", "Apple trades at 31x vs. Microsoft's 35x."],
  ["- **Oil is up. Apple's margin** fell.\n- Pineapple is not.", "Apple Inc.", "Apple's margin fell."],
  ["The target is high. Sales at Target fell.", "Target Corporation", "Sales at Target fell."],
  ["Sell $AAPL. Keep AAPLX.", "", "Sell $AAPL."],
])("the opposing sentences of %j are those that name the company", (text, name, expected) => {
  expect(extractOpposingSentences(text, "AAPL", [name])).toBe(expected);
});

describeWithBrowser("reviews, runs and research in a browser", () => {
  let models;
  let service;
  let dashboard;
  let page;
  let getButton;
  let waitForText;
  let marketDate = MARKET_DATE;
  const getLine = (number) => page.getByRole("article", { name: `Line ${number}` });
  const proposeWithMock = async (name) =>
    (await service.run(await service.add({ name, llm_provider: "mock", watchlist: ["AAA"] }))).proposal;

  beforeAll(async () => {
    models = await startFakeModels();
    service = await startTestService(models.env, { marketDate: () => marketDate });
    const facts = generateCompanyFacts({ company: "A", seed: 1, from: "2022-01-03", to: MARKET_DATE, firstPrice: 100 });
    [dashboard] = await Promise.all([
      openDashboard(service),
      service.importPrices({
        ...generatePriceFiles(["AAA"], "2024-01-02"),
        "SPY.csv": buildPriceFile({ "2024-12-26": 100, "2024-12-27": 101, "2024-12-30": 102, "2024-12-31": 104 }),
        "SPL.csv": SPLIT_FILE,
        "TOT.csv": buildPriceFile({ [MARKET_DATE]: 5 }, "Tot Toys"),
        "TTE.csv": buildPriceFile({ "2024-12-27": 58, "2024-12-30": 61, [MARKET_DATE]: 60 }, "TotalEnergies SE"),
        "PEN.csv": buildPriceFile({ "2024-12-27": 2.1, "2024-12-30": 1.9, [MARKET_DATE]: 2 }, "Penny Inc."),
      }),
      service.post("/fundamentals", { files: [{ name: "AAA.json", content: JSON.stringify({ ...facts, cik: 7 }) }] }),
    ]);
    ({ page, getButton, waitForText } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), models.close()]));

  test("a run shows a retry wait and its turns as they happen, and can be cancelled and resumed", async () => {
    const gate = createGate();
    const decision = buildDecision(
      { ticker: "TOT", name: "TotalEnergies", reasoning: MARKUP, stopLossPrice: 4, takeProfitPrice: 70 },
      {
        ticker: "PEN",
        name: "Penny Inc.",
        stopLossPrice: 1.5,
        takeProfitPrice: 3,
        reasoning:
          "A \\*cheap\\* stock &amp; more: the price is **$2.00**. Revenue grew 77%, or [77%](https://example.com)",
      },
    );
    const prose = `## View\n\n**TotalEnergies** trades at 9x vs. Shell's 8x. Penny is thin. ${MARKUP}`;
    const answerRequest = ({ wantsJson }) => (wantsJson ? decision.replace("A summary.", "A *bold* plan.") : prose);
    models.script = () => ({
      status: 429,
      headers: { "retry-after": "50" },
      body: { error: { message: "Slow down" } },
    });
    await service.add({ name: "Oil <b>growth</b>", agent_mode: "debate", debate_config: { rounds: 1 } }, "growth (1)");
    const { id } = await service.post("/portfolios/growth (1)/runs");
    await page.goto(`/runs/${id}`);
    await waitForText("to retry a request");
    await waitForText("The next attempt is at");
    await getButton("Cancel").click();
    await dashboard.confirm();
    await waitForText("You cancelled it.");
    expect(await page.getByText("The next attempt is at").count()).toBe(0);

    models.script = async (request) => (await gate.opened, answerRequest(request));
    await getButton("Resume").click();
    await dashboard.confirm();
    await waitForText("thinking");
    await getButton("Cancel").click();
    await dashboard.confirm();
    await waitForText("The requests that were already sent will finish");
    gate.open();
    await page.locator(".markdown strong", { hasText: "TotalEnergies" }).first().waitFor();
    await page.getByText("thinking").first().waitFor({ state: "detached" });
    expect(await page.getByRole("region", { name: "Steps" }).innerText()).not.toMatch(/server|lost/i);

    await page.getByLabel("Cap, in dollars").fill("7");
    await getButton("Resume").click();
    await dashboard.confirm();
    await waitForText('TOT is "Tot Toys"');
    await waitForText("of at most $7.00");
    expect(await page.locator("h1").innerText()).toBe("Run of Oil <b>growth</b>");
    expect(dashboard.requestedUrls.filter((url) => url.endsWith("calls"))).toEqual([]);
    await page.getByText("Prompt", { exact: true }).first().click();
    await page.locator("pre", { hasText: "Buy good companies." }).waitFor();
    await page.getByText("Prompt", { exact: true }).first().click();
    await dashboard.expectValidPage();
  });

  test("a line's marks, chart and weights follow edits, and an invalid line can be skipped", async () => {
    await page.getByRole("navigation").getByText("Review").click();
    await page.getByRole("heading", { name: "Past proposals" }).waitFor();
    await waitForText("Against: TotalEnergies trades at 9x vs. Shell's 8x.");
    await waitForText("Against: Penny is thin.");
    expect(await page.locator(".proposal em").innerText()).toBe("bold");
    expect(await getLine(2).locator("button.figure").allInnerTexts()).toEqual(["$2.00", "77%", "77%"]);
    const figure = getLine(2).locator("strong button.figure.verified");
    await figure.click();
    const sourceBox = await page.getByRole("note").boundingBox();
    expect(Math.abs(sourceBox.y - (await figure.boundingBox()).y)).toBeLessThan(100);
    await page.keyboard.press("Escape");

    await getLine(1).getByLabel("Quantity").fill("");
    await getLine(2).getByLabel("Quantity").fill("1,000");
    await getLine(2).getByLabel("Stop").fill("1.75");
    await getLine(1).getByText("Enter a number above zero").waitFor();
    await getLine(2)
      .getByText(/Weight after\s*20\.04%\s*0% before/)
      .waitFor();
    await getLine(2)
      .locator(".u-legend", { hasText: /Stop\s*1\.75\s*Target\s*3\.00/ })
      .waitFor();
    expect(await getButton(/^Approve/).isDisabled()).toBe(true);
    await getLine(1).getByLabel("Skip").check();
    await getButton("Approve 1 trade").click({ trial: true });
    await getLine(1).getByLabel("Skip").uncheck();
    await getLine(1).getByLabel("Quantity").fill("5");
    await getLine(1).getByLabel("Stop").fill("50");
    await getLine(1).getByRole("button", { name: "Correct the ticker" }).click();
    await getButton("TTE TotalEnergies SE").click();
    await page.getByRole("figure", { name: "Closes of TTE" }).waitFor();
    await waitForText("$55.50");

    models.script = ({ wantsJson }) =>
      wantsJson ? JSON.stringify({ answer: "It is **liquid**.", evidence: [] }) : "It is **liquid**.";
    await getLine(2).getByText("Ask about this line").click();
    await getLine(2).getByLabel("Your question or comment").fill("Why?");
    await getLine(2).getByRole("button", { name: "Ask", exact: true }).click();
    await dashboard.confirm();
    await getLine(2).locator("strong", { hasText: "liquid" }).waitFor();
    expect(models.requests.at(-1).prompt).toContain("On line 2 (BUY PEN): Why?");
    await dashboard.expectValidPage();
    await getButton("Approve 2 trades").dblclick();
    await waitForText("filled");
    expect(await service.get("/portfolios/growth (1)")).toMatchObject({
      cash: "7677.00",
      holdings: [{ quantity: "1000", stopLossPrice: "1.75" }, { quantity: "5" }],
    });
    expect(dashboard.requestedUrls.filter((url) => url.includes("planted"))).toEqual([]);
  });

  test("the sixth proposal is offered, and a revised and rejected one is found by its reason", async () => {
    const proposals = await Promise.all([1, 2, 3, 4, 5, 6].map((number) => proposeWithMock(`Rules ${number}`)));
    await getButton("Show more: 1 other proposal waiting").click();
    for (const { id } of proposals) await page.getByRole("region", { name: `Proposal ${id}` }).waitFor();
    const card = page.getByRole("region", { name: `Proposal ${proposals[0].id}` });
    await card
      .getByRole("button", { name: /^[\d.]+[MB], verified/ })
      .first()
      .click();
    expect(await card.getByRole("link", { name: /^10-Q filed 2024-11/ }).getAttribute("href")).toContain(
      "sec.gov/Archives/edgar/data/7/",
    );
    await page.keyboard.press("Escape");
    await card.getByText("Ask the agent").click();
    await card.getByLabel("Your question or comment").fill("Less of it");
    await card.getByRole("button", { name: "Revise the proposal" }).click();
    await dashboard.confirm();
    await waitForText(`This revises ${proposals[0].id}`);
    await page.getByLabel("Reason").fill("Too expensive");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await waitForText("Your reason: Too expensive");
    const listPast = async (query) => (await service.get(`/proposals?only=past&${query}`)).map(({ status }) => status);
    expect(await listPast("search=expensive+rules+aaa")).toEqual(["rejected"]);
    expect(await listPast("offset=1")).toEqual(["superseded", "approved"]);
    await page.getByRole("navigation").getByText("Review").click();
    await page.getByRole("row", { name: /BUY \d+ AAA Rules 1.*rejected/ }).waitFor();
  });

  test("a past call's return counts a split and a dividend, and a date hides what came later", async () => {
    marketDate = "2024-12-26";
    models.script = () => buildDecision({ ticker: "SPL" });
    const { proposal } = await service.run(await service.add({ name: "Splitter" }));
    marketDate = MARKET_DATE;
    const [call] = await service.get("/tickers/SPL/calls");
    expect(call).toMatchObject({
      id: proposal.id,
      portfolioName: "Splitter",
      returnFraction: 0.1,
      benchmarkReturnFraction: 0.04,
    });
    expect(await service.get("/tickers/SPL/calls?date=2024-12-27")).toMatchObject([
      { returnFraction: 0, benchmarkReturnFraction: 0.01 },
    ]);
    expect(await service.get("/tickers/SPL/calls?date=2024-12-25")).toEqual([]);
    const listCloses = async (date) =>
      (await service.get(`/tickers/SPL/closes?date=${date}`)).closes.map(({ close }) => close);
    expect(await listCloses("2024-12-26")).toEqual(["100.00"]);
    expect(await listCloses("2024-12-27")).toEqual(["50.00", "50.00"]);
    expect((await service.send("GET", "/tickers/SPL/closes?date=2025-01-02")).status).toBe(422);
    expect(await service.get("/tickers/PEN/holders")).toMatchObject([
      { weight: 2_000 / 9_977, holding: { quantity: "1000" } },
    ]);
  });

  test("a screen links to a ticker on its date, whose page starts an analysis", async () => {
    await page.getByRole("navigation").getByText("Research").click();
    await page.getByLabel("Name", { exact: true }).fill("mine");
    await page
      .getByLabel("File", { exact: true })
      .setInputFiles({ name: "mine.txt", mimeType: "text/plain", buffer: Buffer.from("AAA\nPEN") });
    await page.getByRole("region", { name: "Universes" }).getByRole("button", { name: "Import" }).click();
    await waitForText("mine has 2 members");
    await service.add({ name: "Screener", universe: "mine" });
    await getButton("Remove mine").click();
    await waitForText("It is used by Screener.");
    await getButton("Go back").click();

    await page.getByLabel("Where").fill("revenue > 1M");
    await page.getByLabel("Universe", { exact: true }).selectOption("mine");
    await page.getByLabel("Date", { exact: true }).fill("2025-06-03");
    await getButton("Screen").click();
    await page.locator(".field-error", { hasText: "after the market's date" }).waitFor();
    let pendingResponseCount = 3;
    await page.route("**/api/screen", async (route) => {
      const result = await (await route.fetch()).json();
      await route.fulfill({ json: { ...result, pendingCount: --pendingResponseCount > 0 ? 1 : 0 } });
    });
    await page.getByLabel("Date", { exact: true }).fill("2024-06-03");
    await getButton("Screen").click();
    await waitForText("Still downloading 1 ticker");
    await page.getByText("Still downloading").waitFor({ state: "detached" });
    await dashboard.expectValidPage();

    await page.getByRole("link", { name: "AAA" }).click();
    await waitForText("as they were known on 2024-06-03");
    await waitForText("No agent has proposed or rated AAA.");
    await waitForContent(page);
    expect(await page.locator("main").innerText()).not.toMatch(/2024-(0[7-9]|1\d)/);
    await page.getByRole("link", { name: "Show the latest" }).click();
    await getButton("Analyze").click();
    await dashboard.confirm();
    await waitForText("Bear case");
    await dashboard.expectValidPage();
    await page.getByRole("link", { name: "About AAA" }).click();
    await page.getByRole("region", { name: "Past calls" }).getByText("· analysis").waitFor();
    await waitForText("Rules 1 · rejected proposal");
    await page
      .getByRole("region", { name: "Filings" })
      .getByRole("row", { name: /10-Q 2024-11/ })
      .waitFor();
    await dashboard.expectValidPage();
  });
});
