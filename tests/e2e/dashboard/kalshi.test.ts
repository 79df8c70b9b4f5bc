import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { describeWithBrowser, openDashboard } from "../../support/dashboard.ts";
import { listMispriced, startFakeKalshi } from "../../support/fake-kalshi.ts";
import { startFakeModels } from "../../support/fake-models.ts";
import { startTestService } from "../../support/service.ts";

const MARKUP = '<img src="x" onerror="alert(1)">';

describeWithBrowser("the dashboard's Kalshi page", () => {
  let kalshi;
  let models;
  let service;
  let dashboard;
  let page;
  let legs;
  const getLink = (name) => page.getByRole("link", { name, exact: typeof name === "string" });
  const openTab = (name) => page.getByRole("navigation", { name: "Kalshi" }).getByRole("link", { name }).click();
  const getTableRows = (name) => page.getByRole("group", { name, exact: true }).locator("tbody tr");
  const buildToolCall = (name, input = {}) => ({ calls: [{ name, input }] });

  /** The fake model returns `responses` in order. A request with no tools (a summary) gets a fixed text. */
  function queueResponses(...responses) {
    models.script = ({ body }) => (body.tools ? responses.shift() : "They spoke of **cups**.");
  }
  async function clickAndConfirm(name) {
    await dashboard.getButton(name).click();
    await dashboard.confirm();
  }
  async function sendMessage(text) {
    await page.getByLabel("Message", { exact: true }).fill(text);
    await page.keyboard.press("Enter");
  }

  beforeAll(async () => {
    [kalshi, models] = await Promise.all([startFakeKalshi(), startFakeModels()]);
    kalshi.pageSize = 100;
    legs = listMispriced(kalshi);
    kalshi.titles.set("CUP-1", "Who wins the cup?");
    // `tradingEnv` sets KALSHI_BASE_URL and KALSHI_DAILY_URL to the loopback exchange.
    service = await startTestService({
      ...kalshi.tradingEnv,
      ...models.env,
      KALSHI_TRADING: "real",
      KALSHI_MODEL: "anthropic:claude-sonnet-5-6",
      KALSHI_MAX_TURN_USD: "0.5",
    });
    dashboard = await openDashboard(service);
    ({ page } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop(), kalshi.close(), models.close()]));

  test("the scanner lists a finding, and prefills a message about it", async () => {
    await page.goto("/kalshi/scanner");
    await dashboard.waitForText("Approved orders go to Kalshi, and spend your money.");
    await page.getByLabel("Event ticker").fill("not a ticker");
    await dashboard.getButton("Scan").click();
    await page.locator('input[aria-invalid="true"]').fill("cup-1");
    await dashboard.getButton("Scan").click();
    await dashboard.waitForText("1 finding in 1 event and 3 markets.");
    const [{ profitUsd }] = (await service.get("/kalshi/scan")).findings;
    expect(await getTableRows("Findings").innerText()).toContain(`$${profitUsd}`);
    await dashboard.expectValidPage();
    await getLink("Ask the analyst").click();
    expect(await page.getByLabel("Message", { exact: true }).inputValue()).toContain("CUP-1");
  });

  test("a turn shows its question, tool calls and Markdown live, and markup stays text", async () => {
    queueResponses(
      { text: "Let me look.", ...buildToolCall("ask_user", { question: "How many contracts?" }) },
      buildToolCall("update_knowledge", { text: "Cups are often dear.", note: "First" }),
      buildToolCall("recommend_trade", { thesis: `The bids add up to **$1.15**. ${MARKUP}`, probability: 0.6, legs }),
      `It is **proposed**. ${MARKUP}`,
    );
    await sendMessage(`Find a trade ${MARKUP}`);
    await dashboard.confirm();
    await page.getByLabel("Your answer").fill("Twenty");
    await dashboard.getButton("Answer").click();
    await dashboard.waitForText("This turn cost");
    const log = page.getByRole("log");
    await log.locator("strong", { hasText: "proposed" }).waitFor();
    expect((await log.innerText()).split(MARKUP)).toHaveLength(3);
    expect(JSON.stringify(models.requests[1].body.messages)).toContain("Twenty");
    await log.getByText("Tool: update knowledge").click();
    await dashboard.waitForText('"note": "First"');
    await dashboard.expectValidPage();
  });

  test("a real-money approval sends no order until it is confirmed, and a half-done trade can be unwound", async () => {
    kalshi.intercept = ({ body, handle }) => {
      const response = handle();
      if (body?.post_only) {
        kalshi.fill(kalshi.orders[0], 20);
        kalshi.market(legs[1].market).yes = [[40, 8]];
      }
      return response;
    };
    await getLink("Open the proposal").click();
    await dashboard.getButton("Trade real money").click();
    await dashboard.waitForText("This sends up to 3 orders to Kalshi");
    await dashboard.getButton("Go back").click();
    await dashboard.expectValidPage();
    expect((await service.get("/kalshi/proposals"))[0].status).toBe("pending");
    await clickAndConfirm("Trade real money");
    await dashboard.waitForText("Its unwind is proposed as");
    await page.reload();
    await dashboard.waitForText("20 at 0.74");
    expect(kalshi.orders).toHaveLength(3);
    await clickAndConfirm("Propose a new unwind");
    await page.getByLabel("Reason").fill("I will hold them");
    await dashboard.waitForText("12 NO · Who wins the cup?");
    await dashboard.getButton("Reject").click();
    await dashboard.waitForText("Your reason: I will hold them");
  });

  test("proposals are paged and searched on the server", async () => {
    await service.dependencies.db.execute(`
      insert into kalshi_proposals (id, status, venue, model, thesis, legs, created_at, expires_at)
      select 'k-old' || n, 'expired', 'paper', 'mock', 'Archived thesis ' || n, legs, created_at - n * interval '1 day', created_at
      from kalshi_proposals, generate_series(1, 9) n where status = 'half-done'`);
    await getLink("All proposals").click();
    await dashboard.getButton("Show more").waitFor();
    expect(await getTableRows("Proposals").count()).toBe(10);
    await dashboard.expectValidPage();
    await dashboard.getButton("Show more").click();
    await getTableRows("Proposals").nth(11).waitFor();
    await page.getByRole("searchbox").fill("wins buy half-done");
    await getTableRows("Proposals").nth(1).waitFor({ state: "detached" });
    expect(await getTableRows("Proposals").innerText()).toContain("Buy 20 NO, and 2 more legs");
  });

  test("positions show the amount at risk, and fall back to stored orders while Kalshi is down", async () => {
    await openTab("Positions");
    await dashboard.waitForText("is half-done. To undo it");
    // 8 contracts at 0.50, 8 at 0.60 and 20 at 0.74.
    await dashboard.waitForText("$23.60");
    await dashboard.expectValidPage();
    kalshi.intercept = () => ({ status: 503, body: { error: { message: "maintenance" } } });
    await page.reload();
    await dashboard.waitForText("Kalshi cannot be read.");
    await dashboard.waitForText("These figures come from stored orders only.");
    await dashboard.waitForText("$23.60");
    expect(await getTableRows("Positions").count()).toBe(3);
    kalshi.intercept = (call) => call.handle();
    await dashboard.getButton("Check again").click();
    await dashboard.waitForText("$1,234.56");
    await page.getByText("Kalshi cannot be read.").waitFor({ state: "detached" });
  });

  test("a collection and its schedule can be started, and SQL reads the result", async () => {
    await openTab("Collection");
    const collectCard = page.getByRole("region", { name: "Collect", exact: true });
    await collectCard.getByLabel("First day").fill("2999-01-01");
    await clickAndConfirm("Collect now");
    await collectCard.locator(".field-error", { hasText: "is in the future" }).waitFor();
    await collectCard.getByLabel("First day").fill(new Date(Date.now() - 2 * 86_400_000).toISOString().slice(0, 10));
    await clickAndConfirm("Collect now");
    await collectCard.getByText("done", { exact: true }).waitFor();
    await page.getByLabel("Interval").fill("often");
    await clickAndConfirm("Save schedule");
    await dashboard.waitForText("This must be a whole number from 5 to 10080.");
    await page.getByLabel("Interval").fill("1,440");
    await clickAndConfirm("Save schedule");
    await dashboard.waitForText("It collects every 1,440 minutes.");
    await dashboard.expectValidPage();
    await clickAndConfirm("Stop schedule");
    await dashboard.waitForText("There is no schedule.");

    await openTab("SQL");
    await page.getByLabel("Query").fill(`select count(*) as ">total~", '${MARKUP}' as markup from v_latest_markets`);
    await dashboard.getButton("Run").click();
    expect(await getTableRows("Query result").innerText()).toBe(`3\t${MARKUP}`);
    await dashboard.expectValidPage();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      dashboard.getButton("Download as JSON").click(),
    ]);
    expect(JSON.parse(await readFile(await download.path(), "utf8")).columns).toEqual([">total~", "markup"]);
  });

  test("the scorecard scores a settled recommendation", async () => {
    for (const [index, { market }] of legs.entries())
      kalshi.market(market).wire = {
        status: "finalized",
        result: index === 2 ? "yes" : "no",
        settlement_value_dollars: index === 2 ? "1.0000" : "0.0000",
      };
    await openTab("Scorecard");
    // The first leg won, so the Brier score is (1 - 0.6)².
    expect(await getTableRows("Scores by model").innerText()).toContain("0.160");
    expect(await getTableRows("Recommendations").innerText()).toContain("won");
    await dashboard.expectValidPage();
  });

  test("a knowledge base edit warns of a newer version, and an old version can be restored", async () => {
    await openTab("Knowledge");
    await dashboard.getButton("Edit").click();
    await page.getByLabel("Text, in Markdown").fill("Ladders are cheap.");
    await service.post("/kalshi/knowledge", { text: "Written meanwhile." });
    await dashboard.waitForText("Version 2 was saved after you began");
    await clickAndConfirm("Save");
    await dashboard.getButton("Version 3").click();
    expect(await page.locator("del").innerText()).toBe("- Written meanwhile.");
    expect(await page.locator("ins").innerText()).toBe("+ Ladders are cheap.");
    await dashboard.expectValidPage();
    await dashboard.getButton("Version 1").click();
    await clickAndConfirm("Restore version 1");
    await page.getByRole("region", { name: "Knowledge base" }).getByText("Cups are often dear.").waitFor();
  });

  test("a capped turn resumes with a higher cap, and a running turn can be interrupted", async () => {
    await openTab("Analyst");
    models.script = () => ({ ...buildToolCall("get_orders"), input: 100_000 });
    await sendMessage("Check the orders");
    await page.getByLabel("Cap, in dollars").fill("3");
    queueResponses("All are checked.");
    await clickAndConfirm("Resume");
    await dashboard.waitForText("All are checked.");
    await page.getByText("This turn cost").nth(1).waitFor();
    expect(await page.getByText("capped", { exact: true }).count()).toBe(0);

    queueResponses(buildToolCall("ask_user", { question: "Anything else?" }));
    await sendMessage("Go on");
    await page.getByLabel("Your answer").waitFor();
    await clickAndConfirm("Interrupt");
    await dashboard.waitForText("Resume this turn");
  });

  test("a cleared conversation opens from the list, with its summary", async () => {
    await clickAndConfirm("Clear");
    await dashboard.waitForText("Ask about the markets");
    await openTab("Conversations");
    await getLink(`Find a trade ${MARKUP}`).click();
    await dashboard.waitForText("They spoke of cups.");
    await dashboard.waitForText("All are checked.");
    await dashboard.expectValidPage();
    expect(await service.get("/kalshi/conversations?search=cups+find")).toHaveLength(1);
    expect(await service.get("/kalshi/conversations?search=ladders")).toEqual([]);
  });
});
