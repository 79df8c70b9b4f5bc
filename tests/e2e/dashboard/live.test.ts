import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { listAccessibilityViolations } from "../../support/browser.ts";
import { describeWithBrowser, openDashboard, waitForContent } from "../../support/dashboard.ts";
import { generatePriceFiles } from "../../support/fixtures.ts";
import { serveOnLoopback } from "../../support/loopback.ts";
import { startTestService } from "../../support/service.ts";

describeWithBrowser("the dashboard's session and live updates", () => {
  let service;
  let dashboard;
  let page;
  const propose = async () => service.run(await service.add({ llm_provider: "mock", watchlist: ["AAA"] }));
  const waitForPendingCount = (tab, count) => tab.getByRole("link", { name: `Review ${count}` }).waitFor();

  beforeAll(async () => {
    service = await startTestService();
    await service.importPrices(generatePriceFiles(["AAA", "SPY"], "2024-01-02"));
    dashboard = await openDashboard(service);
    ({ page } = dashboard);
  });
  afterAll(() => Promise.all([dashboard.close(), service.stop()]));

  test("eight tabs share one stream, and each shows a change without a reload", async () => {
    const tabs = [page];
    const streamUrls = [];
    page.context().on("request", (request) => request.url().endsWith("/api/events") && streamUrls.push(request.url()));
    while (tabs.length < 8) tabs.push(await page.context().newPage());
    for (const tab of tabs) await tab.goto("/setup");
    await propose();
    for (const tab of tabs) await waitForPendingCount(tab, 1);
    expect(streamUrls).toHaveLength(1);
    await Promise.all(tabs.slice(1).map((tab) => tab.close()));
  });

  test("an idle page sends no requests", async () => {
    await page.clock.install();
    await page.goto("/");
    await waitForContent(page);
    await sleep(500);
    dashboard.requestedUrls.length = 0;
    await page.clock.runFor(30_000);
    await sleep(100);
    expect(dashboard.requestedUrls).toEqual([]);
    await page.clock.resume();
  });

  test("it says when the server is down, and catches up on what it missed", async () => {
    const { env, token, url } = service;
    await service.stop();
    await dashboard.waitForText("The server does not answer");
    await page.route("**/api/events", (route) => route.abort());
    service = await startTestService({ ...env, COUNCIL_PORT: new URL(url).port, COUNCIL_TOKEN: token });
    await propose();
    await page.unroute("**/api/events");
    await waitForPendingCount(page, 2);
    expect(await page.getByText("The server does not answer").count()).toBe(0);
  });

  test("a page on another port cannot use the session", async () => {
    const id = await service.add({ llm_provider: "mock" });
    const site = await serveOnLoopback(() => ({
      headers: { "content-type": "text/html" },
      body: "<title>Another</title>",
    }));
    await page.goto(site.url);
    for (const init of [{ mode: "no-cors" }, { headers: { "x-council-page": "1" } }]) {
      const options = JSON.stringify({ method: "POST", credentials: "include", ...init });
      await page.evaluate(`fetch("${service.url}/api/portfolios/${id}/archive", ${options}).catch(() => 0)`);
    }
    await site.close();
    expect((await service.get(`/portfolios/${id}`)).archived).toBe(false);
  });

  test("signing out ends the session, a wrong token is rejected, and a sign-in link works only once", async () => {
    const [{ name, value, httpOnly, sameSite }] = await page.context().cookies();
    expect({ httpOnly, sameSite }).toEqual({ httpOnly: true, sameSite: "Strict" });
    const fetchStatus = async () =>
      (await fetch(`${service.url}/api/status`, { headers: { cookie: `${name}=${value}`, "x-council-page": "1" } }))
        .status;
    expect(await fetchStatus()).toBe(200);
    await page.goto("/system");
    await dashboard.getButton("Sign out").click();
    await page.getByLabel("Token").fill("guess");
    expect(await fetchStatus()).toBe(401);
    await dashboard.getButton("Sign in").click();
    await dashboard.waitForText("not this server's token");
    expect(await listAccessibilityViolations(page)).toEqual([]);

    const { path } = await service.post("/sign-in-links");
    await page.goto(path);
    await dashboard.waitForText("Leaderboard");
    expect(page.url()).toBe(`${service.url}/`);
    await page.context().clearCookies();
    await page.goto(path);
    await dashboard.waitForText("used already");
    await page.getByLabel("Token").fill(service.token);
    await page.keyboard.press("Enter");
    await dashboard.waitForText("Leaderboard");
  });
});
