// Defines the `filing` and `skills` commands and their options.
import type { Command } from "commander";
import { parseAmount, createListParser, parseWholeNumber } from "../arguments.ts";
import { defineCommand, defineGroup } from "../define.ts";

const EXAMPLE_JOB_ID = "an-1f2e3d4c5b6a";
const EXAMPLE_VERSION_ID = "v-1f2e3d4c5b6a";

function addModelOptions(command: Command): Command {
  return command
    .option("--model <provider:id>", "default: COUNCIL_FILING_MODEL, or else mock, which is rule-based and free")
    .option("--skills <version>", "default: the active one")
    .option("--detach", "start it and return");
}

/** Adds the options that select the filings to score and the judge model. */
export function addCaseSetOptions(command: Command, defaultYears: number): Command {
  return addModelOptions(command)
    .option("--ticker <symbol>", "one company or several (default: a set of 15)", createListParser(String))
    .option("--years <n>", `10-Ks for each company (default: ${defaultYears})`, parseWholeNumber)
    .option("--files <folder>", "local filings, in place of EDGAR's")
    .option("--facts <folder>", "companyfacts for text files (default: a companyfacts folder in or beside --files)")
    .option("--judge <provider:id>", "default: COUNCIL_JUDGE_MODEL, or else mock");
}

function defineSkillCommands(program: Command): void {
  const loadHandlers = () => import("./skills.ts");
  const skills = defineGroup(program, "skills", "versions of the 10-K agents' instructions", "skills list");
  defineCommand(skills, "list", "list versions", "skills list", async () => (await loadHandlers()).listSkillVersions);
  defineCommand(
    skills,
    "diff <version> [against]",
    "compare a version with its parent, or with another",
    `skills diff ${EXAMPLE_VERSION_ID} active`,
    async () => (await loadHandlers()).diffSkillVersions,
  );
  defineCommand(
    skills,
    "promote <version>",
    "use it for new briefs",
    `skills promote ${EXAMPLE_VERSION_ID}`,
    async () => (await loadHandlers()).promoteSkills,
  );
  defineCommand(
    skills,
    "rollback",
    "undo the last promotion",
    "skills rollback",
    async () => (await loadHandlers()).rollBackSkills,
  );
  defineCommand(
    skills,
    "export <folder> [version]",
    "write a version as Markdown files (default: the active one)",
    "skills export my-skills",
    async () => (await loadHandlers()).exportSkills,
  );
  defineCommand(
    skills,
    "import <folder>",
    "store edited files as a new version",
    "skills import my-skills",
    async () => (await loadHandlers()).importSkills,
  ).option("--note <text>", "what you changed");
}

export function defineFilingCommands(program: Command): void {
  const loadHandlers = () => import("./filings.ts");
  const filing = defineGroup(program, "filing", "research briefs on 10-Ks, and their accuracy", "filing analyze AAPL");
  addModelOptions(
    defineCommand(
      filing,
      "analyze <ticker-or-file>",
      "write a brief on a 10-K, from EDGAR or a .htm or .txt file",
      "filing analyze AAPL --year 2024",
      async () => (await loadHandlers()).analyzeFiling,
    ),
  )
    .option("--year <yyyy>", "the year that the fiscal year ends in (default: the latest)", parseWholeNumber)
    .option("--ticker <symbol>", "whose a file is, if it does not say")
    .option("--max-cost <usd>", "default: 2", parseAmount)
    .option("--fresh", "ask again, though this model has read it with these skills");
  addCaseSetOptions(
    defineCommand(
      filing,
      "evaluate",
      "score the briefs against the companies' own XBRL",
      "filing evaluate --ticker JPM",
      async () => (await loadHandlers()).evaluateFilings,
    ),
    1,
  ).option("--max-cost <usd>", "default: 15", parseAmount);
  defineCommand(
    filing,
    "list",
    "list briefs and evaluations",
    "filing list",
    async () => (await loadHandlers()).listFilingJobs,
  );
  defineCommand(
    filing,
    "show <id>",
    "show a brief or an evaluation",
    `filing show ${EXAMPLE_JOB_ID}`,
    async () => (await loadHandlers()).showFilingJob,
  ).option("--evidence", "also print the numbered lines that a brief cites");
  defineCommand(
    filing,
    "cancel <id>",
    "cancel it, and keep its answers",
    `filing cancel ${EXAMPLE_JOB_ID}`,
    async () => (await import("../jobs.ts")).requestJobCancellation,
  );
  defineCommand(
    filing,
    "resume <id>",
    "go on with one that was cancelled, capped or failed",
    `filing resume ${EXAMPLE_JOB_ID} --max-cost 5`,
    async () => (await loadHandlers()).resumeFilingJob,
  ).option("--max-cost <usd>", "a new cap, for the whole job", parseAmount);
  defineSkillCommands(program);
}
