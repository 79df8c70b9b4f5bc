// Defines the `portfolio`, `trade`, `schedule` and `guidance` commands.
import type { Command } from "commander";
import { parseAmount, createChoiceParser, parseWholeNumber, parseDate } from "../arguments.ts";
import { defineCommand, defineGroup } from "../define.ts";

function definePersonaCommands(portfolio: Command): void {
  const loadHandlers = () => import("./personas.ts");
  defineCommand(
    portfolio,
    "add <files...>",
    "add personas, or new versions of them",
    "portfolio add growth.yaml",
    async () => (await loadHandlers()).addPortfolios,
  )
    .option("--state <file>", "start from a FinTradeAgent state file, or an export")
    .option("--schedule", "turn its schedule on, though the model is paid for")
    .option("--no-schedule", "leave its schedule paused");
  defineCommand(
    portfolio,
    "clone <id> <new-id>",
    "copy a persona to a new portfolio",
    "portfolio clone growth growth-2",
    async () => (await loadHandlers()).clonePortfolio,
  ).option("--with-holdings", "also copy cash, holdings and trades");
  defineCommand(
    portfolio,
    "archive <id>",
    "stop a portfolio and hide it",
    "portfolio archive growth",
    async () => (await loadHandlers()).archivePortfolio,
  );
  defineCommand(
    portfolio,
    "restore <id>",
    "bring an archived one back",
    "portfolio restore growth",
    async () => (await loadHandlers()).restorePortfolio,
  );
}

function defineLedgerCommands(program: Command, portfolio: Command): void {
  const loadHandlers = () => import("./ledger.ts");
  defineCommand(
    portfolio,
    "ledger <id>",
    "show the ledger, newest first",
    "portfolio ledger growth",
    async () => (await loadHandlers()).showLedger,
  )
    .option("--limit <n>", "default: 50", parseWholeNumber)
    .option("--before <entry>", "only entries before this one", parseWholeNumber);
  defineCommand(
    portfolio,
    "export <id>",
    "export as a state file (JSON), or the ledger as CSV",
    "portfolio export growth --out growth.csv",
    async () => (await loadHandlers()).exportPortfolio,
  )
    .option("--format <format>", "json or csv (default: by --out, or json)", createChoiceParser("json", "csv"))
    .option("--out <file>", "default: print it");
  defineCommand(
    portfolio,
    "confirm-stops <id> [tickers...]",
    "put imported stops and targets in force",
    "portfolio confirm-stops growth",
    async () => (await loadHandlers()).confirmStops,
  );
  const loadCorrections = () => import("./corrections.ts");
  defineCommand(
    portfolio,
    "close <id> <ticker>",
    "close a holding at a price, as after a takeover",
    "portfolio close growth ATVI --price 95",
    async () => (await loadCorrections()).closeHolding,
  )
    .requiredOption("--price <price>", "for one share, in the listing's currency", parseAmount)
    .option("--date <date>", "default: the market's date", parseDate);
  defineCommand(
    portfolio,
    "rename <id> <old> <new>",
    "move a holding to its new ticker",
    "portfolio rename growth FB META",
    async () => (await loadCorrections()).renameHolding,
  ).option("--ratio <ratio>", "new shares for each old one (default: 1)", parseAmount);
  defineCommand(
    portfolio,
    "undo <id> <entry>",
    "cancel a ledger entry, and recompute what came after it",
    "portfolio undo growth 42",
    async () => (await loadCorrections()).undoEntry,
  );
  defineCommand(
    program,
    "trade <portfolio> <buy|sell> <quantity> <ticker>",
    "order a trade of your own",
    "trade growth buy 10 MSFT --stop 350",
    async () => (await loadHandlers()).placeTrade,
  )
    .option("--stop <price>", "sell if it falls to this", parseAmount)
    .option("--target <price>", "sell if it rises to this", parseAmount)
    .option("--reason <text>", "why, for the ledger and the agent");
}

function defineScheduleCommands(program: Command): void {
  const loadHandlers = () => import("./schedules.ts");
  const schedule = defineGroup(program, "schedule", "see and control when personas run", "schedule list");
  defineCommand(
    schedule,
    "list",
    "list the next runs",
    "schedule list",
    async () => (await loadHandlers()).listSchedules,
  );
  defineCommand(
    schedule,
    "slots <portfolio>",
    "show what became of each scheduled time",
    "schedule slots growth",
    async () => (await loadHandlers()).listOccurrences,
  ).option("--limit <n>", "default: 20", parseWholeNumber);
  defineCommand(
    schedule,
    "pause [portfolios...]",
    "pause schedules",
    "schedule pause growth",
    async () => (await loadHandlers()).pauseSchedules,
  ).option("--all", "every one");
  defineCommand(
    schedule,
    "resume [portfolios...]",
    "turn schedules on",
    "schedule resume growth",
    async () => (await loadHandlers()).resumeSchedules,
  ).option("--all", "every one");
  defineCommand(
    schedule,
    "run-all",
    "run every scheduled persona now",
    "schedule run-all",
    async () => (await loadHandlers()).runScheduledPortfolios,
  ).option("--paused", "also those that are paused");
}

function defineGuidanceCommands(program: Command): void {
  const loadHandlers = () => import("./guidance.ts");
  const example = 'guidance add growth "No tech" --until monday';
  const guidance = defineGroup(program, "guidance", "tell a persona something until a date", example);
  defineCommand(
    guidance,
    "add <portfolio> <text>",
    "add standing guidance",
    example,
    async () => (await loadHandlers()).addGuidance,
  ).requiredOption("--until <day>", "the last day that it applies: a date or a weekday");
  defineCommand(
    guidance,
    "list <portfolio>",
    "list what still stands",
    "guidance list growth",
    async () => (await loadHandlers()).listGuidance,
  );
  defineCommand(
    guidance,
    "remove <portfolio> <id>",
    "withdraw it",
    "guidance remove growth g-1f2e3d4c5b6a",
    async () => (await loadHandlers()).removeGuidance,
  );
}

export function definePortfolioCommands(program: Command): void {
  const loadHandlers = () => import("./portfolios.ts");
  const portfolio = defineGroup(
    program,
    "portfolio",
    "add personas and see how they are doing",
    "portfolio add growth.yaml",
  );
  definePersonaCommands(portfolio);
  defineCommand(
    portfolio,
    "list",
    "list portfolios",
    "portfolio list",
    async () => (await loadHandlers()).listPortfolios,
  ).option("--archived", "include archived ones");
  defineCommand(
    portfolio,
    "show <id>",
    "show cash and holdings",
    "portfolio show growth",
    async () => (await loadHandlers()).showPortfolio,
  );
  defineCommand(
    portfolio,
    "performance <id>",
    "compare your result with the agent's alone and SPY's",
    "portfolio performance growth",
    async () => (await import("./performance.ts")).showPerformance,
  );
  defineCommand(
    portfolio,
    "reflect <id>",
    "show what its record says",
    "portfolio reflect growth",
    async () => (await loadHandlers()).showReflection,
  );
  defineLedgerCommands(program, portfolio);
  defineScheduleCommands(program);
  defineGuidanceCommands(program);
}
