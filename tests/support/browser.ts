// Launches Chromium, and runs accessibility checks.
import AxeBuilder from "@axe-core/playwright";
import { chromium, type Browser, type Page } from "playwright-core";
import which from "which";

export const browserPath =
  process.env["CHROMIUM"] ??
  ["chromium", "chromium-browser", "google-chrome"].map((name) => which.sync(name, { nothrow: true })).find(Boolean);

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: browserPath ?? undefined, args: ["--disable-quic", "--disable-gpu"] });
}

export async function listAccessibilityViolations(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`));
}
