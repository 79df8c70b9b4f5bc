// Benchmarks of the dashboard in Chromium: how soon a page is usable, and how soon it shows a change.
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { PAGE_HEADER } from "../domain/core/page.ts";
import { launchBrowser } from "../tests/support/browser.ts";
import type { Rest } from "../tests/support/rest.ts";
import { measureDuration, reportMeasurement, sampleDurations } from "./harness.ts";

const OPEN_PAGE_COUNT = 100;
const CONTENT_SELECTOR = "main:has(h1):not(:has(.loading))";

/**
 * Stands for a page in another browser: it holds a stream, and after each change to a portfolio reads `paths` again.
 * A hundred real browsers would measure this machine's two cores, and not the server.
 */
async function simulatePage({ url, token }: Rest, paths: string[], signal: AbortSignal): Promise<void> {
  const options = { headers: { authorization: `Bearer ${token}`, [PAGE_HEADER]: "1" }, signal };
  const { body } = await fetch(`${url}/api/events`, options);
  for await (const chunk of (body as ReadableStream<Uint8Array<ArrayBuffer>>).pipeThrough(new TextDecoderStream()))
    if (chunk.includes('"portfolios"'))
      await Promise.all(paths.map(async (path) => (await fetch(url + path, options)).arrayBuffer()));
}

/** Opens `path` in the browser, and in simulated pages that repeat the browser's reads. */
async function measureChangeLatency(rest: Rest, page: Page, path: string): Promise<void> {
  await page.goto(rest.url + path);
  await page.locator(CONTENT_SELECTOR).waitFor();
  const placeTrade = (): Promise<unknown> =>
    rest.post("/portfolios/p0/trades", { action: "BUY", ticker: "T0", quantity: 1 });
  const readPaths = new Set<string>();
  const recordRead = (request: { url(): string }): void => void readPaths.add(request.url().replace(rest.url, ""));
  await page.waitForTimeout(500);
  page.on("request", recordRead);
  await placeTrade();
  await page.waitForTimeout(1_000);
  page.off("request", recordRead);

  const controller = new AbortController();
  const otherPages = Promise.allSettled(
    Array.from({ length: OPEN_PAGE_COUNT - 1 }, () => simulatePage(rest, [...readPaths], controller.signal)),
  );
  const { median, p95 } = await sampleDurations(15, async () => {
    await page.waitForTimeout(1_000);
    await page.evaluate(`{
      const readCash = () => [...document.querySelectorAll("dt")].find((term) => term.textContent === "Cash").nextSibling.textContent;
      const cashBefore = readCash();
      globalThis.shownAt = new Promise((resolve) => {
        const observer = new MutationObserver(() => readCash() !== cashBefore && (observer.disconnect(), resolve(Date.now())));
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      });
      undefined }`);
    const sentAt = Date.now();
    await placeTrade();
    return (await page.evaluate<number>("globalThis.shownAt")) - sentAt;
  });
  controller.abort();
  await otherPages;
  const tradeMs = (await sampleDurations(10, () => measureDuration(placeTrade))).median;
  reportMeasurement(
    `${path}: from sending a trade to its cash on screen, ${OPEN_PAGE_COUNT} pages open, median`,
    median,
    "ms",
    { atMost: 200 },
  );
  reportMeasurement("  p95", p95, "ms");
  reportMeasurement("  the trade's own request, with one page open", tradeMs, "ms");
}

export async function benchmarkPages(rest: Rest, paths: string[]): Promise<void> {
  await using browser = await launchBrowser();
  // `waitForFunction` evaluates a string, which the page's content security policy forbids.
  const page = await browser.newPage({ bypassCSP: true });
  const scripts: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await page.goto(rest.url + (await rest.post("/sign-in-links")).path);
  await page.locator(CONTENT_SELECTOR).waitFor();
  await page.waitForTimeout(500);
  await page.removeAllListeners("response", { behavior: "wait" });
  const gzippedBytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  reportMeasurement("Gzipped script that the overview loads, with its chart", gzippedBytes / 1_000, "KB", {
    atMost: 150,
  });

  for (const path of paths) {
    const { median } = await sampleDurations(
      7,
      async () => {
        // Longer than the time for which the server shares a read.
        await page.waitForTimeout(300);
        await page.goto(rest.url + path, { waitUntil: "commit" });
        const timing = await page.waitForFunction(
          `document.querySelector(${JSON.stringify(CONTENT_SELECTOR)}) && performance.now()`,
        );
        return (await timing.jsonValue()) as number;
      },
      1,
    );
    reportMeasurement(`Page ${path.replace(/\w-[0-9a-f]{12}/, "ID")}, until nothing is loading, median`, median, "ms", {
      atMost: 300,
    });
  }
  for (const path of ["/", "/portfolios/p0"]) await measureChangeLatency(rest, page, path);
}
