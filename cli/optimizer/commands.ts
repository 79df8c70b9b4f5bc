// Defines the `optimize` commands and their options.
import type { Command } from "commander";
import { parseAmount, parseWholeNumber } from "../arguments.ts";
import { defineCommand } from "../define.ts";
import { addCaseSetOptions } from "../filings/commands.ts";

const EXAMPLE_ID = "op-1f2e3d4c5b6a";

export function defineOptimizerCommands(program: Command): void {
  const loadHandlers = () => import("./optimizer.ts");
  const optimize = defineCommand(
    program,
    "optimize",
    "improve the 10-K agents' skills, by experiment",
    "optimize --budget 35 --model anthropic:claude-sonnet-5-6",
    async () => (await loadHandlers()).startOptimization,
  )
    .enablePositionalOptions()
    .option("--budget <usd>", "the most that it spends; required", parseAmount);
  addCaseSetOptions(optimize, 7)
    .option("--proposer <provider:id>", "writes the changes (default: the model)")
    .option("--patience <n>", "stop after this many in a row are not kept (default: 5)", parseWholeNumber)
    .option("--max-experiments <n>", "default: 30", parseWholeNumber)
    .hook("preAction", (command, actionCommand) => {
      if (actionCommand === command && command.getOptionValue("budget") === undefined)
        command.error("error: missing required option: --budget");
    });
  defineCommand(
    optimize,
    "list",
    "list its runs",
    "optimize list",
    async () => (await loadHandlers()).listOptimizations,
  );
  defineCommand(
    optimize,
    "show <id>",
    "show a run's experiments",
    `optimize show ${EXAMPLE_ID}`,
    async () => (await loadHandlers()).showOptimization,
  );
  defineCommand(
    optimize,
    "export <id> <folder>",
    "write results.tsv, and each version's skills as Markdown",
    `optimize export ${EXAMPLE_ID} results`,
    async () => (await loadHandlers()).exportOptimization,
  );
  defineCommand(
    optimize,
    "cancel <id>",
    "cancel it, and keep its answers",
    `optimize cancel ${EXAMPLE_ID}`,
    async () => (await import("../jobs.ts")).requestJobCancellation,
  );
  defineCommand(
    optimize,
    "resume <id>",
    "go on with one that was cancelled, capped or failed",
    `optimize resume ${EXAMPLE_ID} --budget 40`,
    async () => (await loadHandlers()).resumeOptimization,
  )
    .option("--budget <usd>", "a new budget, for the whole run", parseAmount)
    .option("--detach", "start it and return");
}
