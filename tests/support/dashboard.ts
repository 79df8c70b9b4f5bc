// A signed-in browser on a test service, and the checks that every page must pass.
import { describe, expect } from "@jest/globals";
import type { Page } from "playwright-core";
import { browserPath, launchBrowser, listAccessibilityViolations } from "./browser.ts";
import type { Rest } from "./rest.ts";

export const PHONE = { width: 390, height: 844 };
export const DESKTOP = { width: 1280, height: 800 };
export const describeWithBrowser = browserPath ? describe : describe.skip;

/** Two of the four combinations of size and theme cover both sizes and both themes. */
const VIEWS = [
  { viewport: DESKTOP, colorScheme: "dark" },
  { viewport: PHONE, colorScheme: "light" },
] as const;
const COMMAND_PATTERN = /\bcouncil [a-z]{3,}(?<!council (that|which|and))\b|(?<![\w-])--[a-z]{3,}/;

/** Opens a signed-in page at a phone's size. */
export async function openDashboard(service: Rest) {
  const browser = await launchBrowser();
  const context = await browser.newContext({ viewport: PHONE, baseURL: service.url });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const pageErrors: string[] = [];
  const requestedUrls: string[] = [];
  page
    .on("pageerror", ({ message }) => pageErrors.push(message))
    .on("request", (request) => requestedUrls.push(request.url()));
  await context.request.post("/session", { headers: { "x-council-page": "1" }, data: { token: service.token } });
  const getButton = (name: string | RegExp) => page.getByRole("button", { name, exact: typeof name === "string" });
  return {
    page,
    requestedUrls,
    getButton,
    waitForText: (text: string | RegExp) => page.getByText(text).first().waitFor(),
    /** Presses the confirming button of the open dialog. */
    confirm: () => page.getByRole("alertdialog").getByRole("button").last().click(),
    /** Checks the current page in both sizes and themes, and leaves it at a phone's size. */
    async expectValidPage(): Promise<void> {
      await waitForContent(page);
      for (const { viewport, colorScheme } of VIEWS) {
        await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
        const violations = await listAccessibilityViolations(page);
        const scrollWidth = await page.evaluate("document.documentElement.scrollWidth");
        expect({ url: page.url(), violations, scrollWidth }).toEqual({
          url: page.url(),
          violations: [],
          scrollWidth: viewport.width,
        });
      }
      expect(await page.locator("main").innerText()).not.toMatch(COMMAND_PATTERN);
      expect(await page.locator('main img:not(.cm-widgetBuffer), a[href^="javascript" i]').count()).toBe(0);
      expect(requestedUrls.filter((url) => !url.replace(/^blob:/, "").startsWith(service.url))).toEqual([]);
      expect(pageErrors).toEqual([]);
    },
    close: () => browser.close(),
  };
}

export async function waitForContent(page: Page): Promise<void> {
  await page.locator("h1").waitFor();
  await page.locator("main:not(:has(.loading))").waitFor();
}
