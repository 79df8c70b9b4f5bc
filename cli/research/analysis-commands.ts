// Defines the commands that analyze a ticker, and that question or revise a proposal.
import type { Command } from "commander";
import { parseAmount, parseMode } from "../arguments.ts";
import { defineCommand } from "../define.ts";

const loadHandlers = () => import("./analysis.ts");

export function defineAnalysisCommands(program: Command): void {
  defineCommand(
    program,
    "analyze <ticker>",
    "rate one stock, with both cases and the evidence",
    "analyze MSFT --model anthropic:claude-sonnet-5-6",
    async () => (await loadHandlers()).analyzeTicker,
  )
    .option("--portfolio <id>", "take this persona's strategy, models, mode and cap")
    .option("--model <provider:id>", "default: the portfolio's, or COUNCIL_ANALYSIS_MODEL")
    .option("--mode <mode>", "simple, debate or research (default: the portfolio's, or debate)", parseMode)
    .option("--max-cost <usd>", "default: the portfolio's max_cost_per_run, or 5", parseAmount)
    .option("--detach", "start it and return");
  defineCommand(
    program,
    "analyses [id-or-ticker]",
    "list the analyses of stocks, or show one",
    "analyses MSFT",
    async () => (await loadHandlers()).showAnalyses,
  );
}

export function defineQuestionCommands(program: Command): void {
  defineCommand(
    program,
    "ask <proposal> <question>",
    "ask the agent about its proposal",
    'ask p-1f2e3d4c5b6a "What if margins fall?"',
    async () => (await loadHandlers()).askQuestion,
  ).option("--max-cost <usd>", "default: the persona's max_cost_per_run", parseAmount);
  defineCommand(
    program,
    "revise <proposal> <comment>",
    "have the agent replace its proposal",
    'revise p-1f2e3d4c5b6a "Halve line 1, and no banks"',
    async () => (await import("../portfolio/runs.ts")).reviseProposal,
  ).option("--detach", "start it and return");
}
