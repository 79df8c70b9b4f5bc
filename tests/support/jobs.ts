// Runs one job of each kind through the CLI.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { generateFiling } from "../../domain/filings/synthetic.ts";
import type { CliFixture } from "./cli.ts";
import { buildSkillEdit, answerAsAnalyst, HINT, detectRole } from "./fake-analyst.ts";
import type { Json } from "./rest.ts";

const COMPANIES = ["ACME", "BOLT", "CRUX", "DYNE", "EPIC", "FLUX"];

/** The script of a fake model that reads 10-Ks, judges them and proposes a better skill. */
export function respondAsAnalyst({ prompt }: { prompt: string }): string {
  return detectRole(prompt) === "proposer"
    ? buildSkillEdit(HINT, prompt)
    : answerAsAnalyst(prompt, { rates: { usual: 0.5, hinted: 0 }, noisyJudge: false });
}

/** One job of each kind, on `years` of invented filings in the folder `filings`, and on KALSHI_TRADING=invented. */
export async function runEveryJob(
  user: CliFixture,
  years: number,
  run = user.json,
): Promise<Record<"analysis" | "evaluation" | "optimization", Json>> {
  mkdirSync(join(user.directory, "filings"));
  for (const [seed, ticker] of COMPANIES.entries())
    for (let year = 2024; year > 2024 - years; year--)
      user.write(
        `filings/${ticker}-${year}.htm`,
        generateFiling({ ticker, company: `${ticker}ware`, year, seed: seed * 100 + year }),
      );
  const model = "openai:gpt-6.2-sol";
  const jobs = {
    analysis: await run("filing", "analyze", "filings/ACME-2024.htm"),
    evaluation: await run("filing", "evaluate", "--files", "filings"),
    optimization: await run(
      "optimize",
      "--files",
      "filings",
      "--model",
      model,
      "--budget",
      "500",
      "--max-experiments",
      "1",
    ),
  };
  await run("kalshi", "collect");
  await run("kalshi", "ask", "Is anything mispriced?");
  await run("kalshi", "clear");
  return jobs;
}
