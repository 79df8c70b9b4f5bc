// Defines the `backtest` commands and their options.
import type { Command } from "commander";
import {
  parseAmount,
  parseDate,
  parseMode,
  createChoiceParser,
  createListParser,
  parseWholeNumber,
} from "../arguments.ts";
import { defineCommand } from "../define.ts";

const EXAMPLE_COMMAND = "backtest --tickers NVDA,AMD,META --start 2026-03-01 --end 2026-06-30 --step 21";
const EXAMPLE_ID = "b-1f2e3d4c5b6a";

export function defineBacktestCommands(program: Command): void {
  const loadHandlers = () => import("./backtest.ts");
  const addOutputOptions = (command: Command): Command =>
    command
      .option("--out <folder>", "where the report goes (default: backtests)")
      .option("--detach", "start it and return");
  const backtest = defineCommand(
    program,
    "backtest",
    "ask whether an agent beats holding the stock",
    EXAMPLE_COMMAND,
    async () => (await loadHandlers()).startBacktest,
  )
    .enablePositionalOptions()
    .option("--tickers <a,b>", "required", createListParser(String))
    .option("--start <date>", "the first grid date; required", parseDate)
    .option("--end <date>", "no grid date is after it; required", parseDate)
    .option("--step <days>", "calendar days between grid dates (default: 21)", parseWholeNumber)
    .option("--horizon <days>", "calendar days held (default: the step)", parseWholeNumber)
    .option("--mode <mode>", "simple, debate or research (default)", parseMode)
    .option("--rounds <n>", "of a debate (default: 2)", parseWholeNumber)
    .option("--max-tool-calls <n>", "for each role in each cell (default: the portfolio's, or 12)", (text) =>
      text === "0" ? 0 : parseWholeNumber(text),
    )
    .option("--portfolio <id>", "take this persona's strategy and mode")
    .option("--model <provider:id>", "default: mock, which is rule-based and free")
    .option("--cutoff <date>", "the model's training cutoff, if its table has none", parseDate)
    .option(
      "--fundamentals <kind>",
      "none (default), edgar, or current (look-ahead)",
      createChoiceParser("none", "edgar", "current"),
    )
    .option("--cost-bps <n>", "a round trip's cost (default: twice the portfolio's fee_rate, or 10)", (text) =>
      Number(parseAmount(text)),
    )
    .option("--short", "a SELL goes short")
    .option("--benchmark <ticker>", "default: SPY")
    .option("--holdout <date>", "rest the verdict on dates from this one on", parseDate)
    .option("--paired <dim=a:b>", "compare two values of depth, rebuttals, forecast, sentiment or model")
    .option("--seed <n>", "of the bootstrap (default: 1)", (text) => (text === "0" ? 0 : parseWholeNumber(text)))
    .option(
      "--source <source>",
      "of prices: files or yahoo (default: COUNCIL_MARKET)",
      createChoiceParser("files", "yahoo"),
    )
    .option("--offline", "data that is not cached is an error")
    .option("--driver <driver>", "batch (the mock's default) or per-call", createChoiceParser("batch", "per-call"))
    .option("--concurrency <n>", "model calls in flight (default: 8)", parseWholeNumber)
    .option("--max-cost <usd>", "the job's cap (default: twice the estimate)", parseAmount)
    .option("--yes", "go ahead without asking")
    .option("--dry-run", "print the estimate, and spend nothing")
    // Checked in a hook, because `requiredOption` would also apply to the subcommands.
    .hook("preAction", (command, actionCommand) => {
      const missingOptions = ["tickers", "start", "end"].filter((name) => command.getOptionValue(name) === undefined);
      if (actionCommand === command && missingOptions.length > 0)
        command.error(`error: missing required options: ${missingOptions.map((name) => `--${name}`).join(", ")}`);
    });
  addOutputOptions(backtest);
  defineCommand(backtest, "list", "list backtests", "backtest list", async () => (await loadHandlers()).listBacktests);
  defineCommand(
    backtest,
    "show <id>",
    "show how far it is, or write its report",
    `backtest show ${EXAMPLE_ID}`,
    async () => (await loadHandlers()).showBacktest,
  ).option("--out <folder>", "where the report goes (default: backtests)");
  defineCommand(
    backtest,
    "logs <id> <ticker> <date>",
    "print what the agent saw and said on a grid date",
    `backtest logs ${EXAMPLE_ID} NVDA 2026-03-01`,
    async () => (await loadHandlers()).showCellTranscript,
  ).option("--arm <arm>", "a or b, in a paired experiment", createChoiceParser("a", "b"));
  defineCommand(
    backtest,
    "cancel <id>",
    "cancel it, and keep its answers",
    `backtest cancel ${EXAMPLE_ID}`,
    async () => (await loadHandlers()).cancelBacktest,
  );
  addOutputOptions(
    defineCommand(
      backtest,
      "resume <id>",
      "go on with one that was cancelled, capped or failed",
      `backtest resume ${EXAMPLE_ID} --max-cost 20`,
      async () => (await loadHandlers()).resumeBacktest,
    ),
  ).option("--max-cost <usd>", "a new cap, for the whole job", parseAmount);
  addOutputOptions(
    defineCommand(
      backtest,
      "replay <manifest>",
      "reproduce one exactly, without calling a model",
      `backtest replay backtests/${EXAMPLE_ID}.manifest.json`,
      async () => (await loadHandlers()).replayBacktest,
    ),
  );
}
