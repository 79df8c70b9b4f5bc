// Defines the top-level commands.
import type { Command } from "commander";
import {
  parseDate,
  parseMode,
  createChoiceParser,
  createPairParser,
  createListParser,
  parseWholeNumber,
  parseAmount,
} from "./arguments.ts";
import { defineBacktestCommands } from "./backtest/commands.ts";
import { defineCommand, defineGroup } from "./define.ts";
import { defineFilingCommands } from "./filings/commands.ts";
import { defineModelCommands } from "./model-commands.ts";
import { defineOptimizerCommands } from "./optimizer/commands.ts";
import { definePortfolioCommands } from "./portfolio/commands.ts";
import { defineKalshiCommands } from "./prediction/commands.ts";
import { defineQuestionCommands, defineAnalysisCommands } from "./research/analysis-commands.ts";
import { defineCompanyCommands } from "./research/company-commands.ts";
import { defineUniverseCommands } from "./research/universe-commands.ts";

const NUMBER_PATTERN = /^\d+(\.\d+)?$/;

function defineServiceCommands(program: Command): void {
  const loadServerCommands = () => import("./server.ts");
  const loadSystemCommands = () => import("./system.ts");
  program.commandsGroup("The service:");
  defineCommand(
    program,
    "demo",
    "try it on invented tickers, with no key",
    "demo",
    async () => (await import("./demo/demo.ts")).runDemo,
  ).option("--prices <path>", "use a real price file or folder instead");
  defineCommand(
    program,
    "serve",
    "run the API, the workers, Temporal and Postgres",
    "serve",
    async () => (await loadServerCommands()).runServer,
  ).option("--no-link", "print no sign-in link, as when the output goes to a log");
  defineCommand(
    program,
    "open",
    "print a link that signs you in to the dashboard",
    "open",
    async () => (await loadSystemCommands()).openDashboard,
  );
  defineCommand(
    program,
    "api",
    "run the API alone, on outside servers",
    "api",
    async () => (await loadServerCommands()).runApi,
  );
  defineCommand(
    program,
    "worker",
    "run a worker alone, on outside servers",
    "worker",
    async () => (await loadServerCommands()).runWorker,
  );
  defineCommand(program, "stop", "stop the local server", "stop", async () => (await loadSystemCommands()).stopServer);
  defineCommand(
    program,
    "status",
    "show where the server runs",
    "status",
    async () => (await loadSystemCommands()).showStatus,
  );
  defineCommand(
    program,
    "doctor",
    "check keys, models, data sources and programs",
    "doctor",
    async () => (await loadSystemCommands()).runDoctor,
  );
  defineCommand(
    program,
    "spend",
    "show what the models cost",
    "spend --month 2027-01",
    async () => (await loadSystemCommands()).showSpending,
  ).option("--month <yyyy-mm>", "default: this month");
  defineCommand(
    program,
    "alerts",
    "list alerts, or test the webhook",
    "alerts --test",
    async () => (await import("./alerts.ts")).showAlerts,
  )
    .option("--limit <n>", "default: 20", parseWholeNumber)
    .option("--test", "send a test alert");
}

function defineRunCommands(program: Command): void {
  const loadHandlers = () => import("./portfolio/runs.ts");
  defineCommand(
    program,
    "run <portfolio>",
    "run a persona and wait for its proposal",
    'run growth --guidance "No tech"',
    async () => (await loadHandlers()).runPortfolio,
  )
    .option("--guidance <text>", "for this run only")
    .option("--mode <mode>", "simple, debate or research (default: the persona's)", parseMode)
    .option("--detach", "start it and return")
    .option("--dry-run", "print the prompts and an estimate, and spend nothing");
  defineCommand(
    program,
    "runs [portfolio]",
    "list runs",
    "runs growth",
    async () => (await loadHandlers()).listRuns,
  ).option("--limit <n>", "default: 20", parseWholeNumber);
  defineCommand(
    program,
    "logs <run>",
    "print a run's prompts, answers and tool calls as Markdown",
    "logs r-1f2e3d4c5b6a",
    async () => (await import("./portfolio/logs.ts")).showLogs,
  );
  const loadResumeCommands = () => import("./resume.ts");
  defineCommand(
    program,
    "cancel <id>",
    "cancel a run or job, and keep its answers",
    "cancel r-1f2e3d4c5b6a",
    async () => (await loadResumeCommands()).cancelWork,
  );
  defineCommand(
    program,
    "resume <id>",
    "go on with a run or job that was capped, cancelled or failed",
    "resume r-1f2e3d4c5b6a --max-cost 8",
    async () => (await loadResumeCommands()).resumeWork,
  )
    .option("--max-cost <usd>", "a new cap, for the whole run or job", parseAmount)
    .option("--detach", "start it and return");
}

function defineReviewCommands(program: Command): void {
  const loadHandlers = () => import("./review/review.ts");
  defineCommand(
    program,
    "proposals [id]",
    "show the proposals that wait for you, or any one",
    "proposals",
    async () => (await loadHandlers()).showProposals,
  );
  defineCommand(
    program,
    "approve <proposal>",
    "approve, with any corrections",
    "approve p-1f2e3d4c5b6a --skip 2 --quantity 1=5",
    async () => (await loadHandlers()).approveProposal,
  )
    .option("--skip <n>", "reject line n", createListParser(parseWholeNumber))
    .option(
      "--ticker <n=symbol>",
      "correct a line's ticker",
      createListParser(createPairParser(parseWholeNumber, "1=MSFT")),
    )
    .option(
      "--quantity <n=shares>",
      "change a line's quantity",
      createListParser(createPairParser(parseWholeNumber, "1=10", NUMBER_PATTERN)),
    )
    .option(
      "--stop <n=price>",
      "change a buy's stop",
      createListParser(createPairParser(parseWholeNumber, "1=95.50", NUMBER_PATTERN)),
    )
    .option(
      "--target <n=price>",
      "change a buy's target",
      createListParser(createPairParser(parseWholeNumber, "1=120", NUMBER_PATTERN)),
    )
    .option(
      "--price <n=price>",
      "approve at a newer price than the proposed one",
      createListParser(createPairParser(parseWholeNumber, "1=104.20", NUMBER_PATTERN)),
    )
    .option("--confirm <n>", "the ticker is right, though the name differs", createListParser(parseWholeNumber))
    .option("--reason <text>", "why, for the agent's next briefs");
  defineCommand(
    program,
    "reject <proposal>",
    "reject the whole proposal",
    'reject p-1f2e3d4c5b6a --reason "Too risky"',
    async () => (await loadHandlers()).rejectProposal,
  ).option("--reason <text>", "why, for the agent's next briefs");
  defineCommand(
    program,
    "withdraw <proposal>",
    "withdraw approved orders that have not filled yet",
    "withdraw p-1f2e3d4c5b6a",
    async () => (await loadHandlers()).withdrawOrders,
  );
}

function definePriceCommands(program: Command): void {
  const loadHandlers = () => import("./market.ts");
  const prices = defineGroup(program, "prices", "import and read daily prices", "prices import ./prices");
  defineCommand(
    prices,
    "import <paths...>",
    "import CSV files, or the ones in a folder",
    "prices import export.csv --ticker MSFT",
    async () => (await loadHandlers()).importPrices,
  )
    .option("--ticker <symbol>", "default: a column, or the file's name")
    .option("--currency <code>", "default: a column, or the ticker's exchange")
    .option("--replace", "take bars that disagree with stored ones")
    .option(
      "--map <field=column>",
      "name a column, as in close=Kurs",
      createListParser(createPairParser((field) => field.toLowerCase(), "close=Kurs")),
    )
    .option("--dates <order>", "dmy or mdy, where the file does not settle it", createChoiceParser("dmy", "mdy"))
    .option(
      "--decimal <mark>",
      "point or comma, where the file does not settle it",
      createChoiceParser("point", "comma"),
    );
  defineCommand(prices, "list", "list imported tickers", "prices list", async () => (await loadHandlers()).listPrices);
  defineCommand(
    prices,
    "show <ticker>",
    "show daily bars, as traded",
    "prices show MSFT --from 2025-01-01",
    async () => (await loadHandlers()).showPrices,
  )
    .option("--from <date>", "the first day", parseDate)
    .option("--to <date>", "the last day", parseDate)
    .option(
      "--source <source>",
      "files or yahoo (default: files, if any were imported)",
      createChoiceParser("files", "yahoo"),
    );
  const loadReviewCommands = () => import("./price-review.ts");
  defineCommand(
    prices,
    "review",
    "list the bars, dividends and splits that are held",
    "prices review",
    async () => (await loadReviewCommands()).listIssues,
  ).option("--all", "also list repaired, accepted and rejected ones");
  defineCommand(
    prices,
    "accept <ticker> <date>",
    "use a held record as the source gave it",
    "prices accept MSFT 2025-03-05",
    async () => (await loadReviewCommands()).acceptIssue,
  );
  defineCommand(
    prices,
    "reject <ticker> <date>",
    "discard a held record",
    "prices reject MSFT 2025-03-05",
    async () => (await loadReviewCommands()).rejectIssue,
  );
  defineCommand(
    program,
    "advance <date>",
    "move the market date of imported prices, to a date or to `latest`",
    "advance 2025-03-14",
    async () => (await loadReviewCommands()).advanceDate,
  );
  const news = defineGroup(program, "news", "import dated headlines, for backtests", "news import headlines.csv");
  defineCommand(
    news,
    "import <file>",
    "import CSV, a JSON array or JSON lines",
    "news import headlines.csv --ticker NVDA",
    async () => (await loadHandlers()).importNews,
  )
    .option("--ticker <symbol>", "for items that name none")
    .option("--dates <order>", "dmy or mdy, where the file does not settle it", createChoiceParser("dmy", "mdy"));
}

export function defineCommands(program: Command): void {
  program.enablePositionalOptions().commandsGroup("Personas:");
  definePortfolioCommands(program);
  defineRunCommands(program);
  program.commandsGroup("Review:");
  defineReviewCommands(program);
  defineQuestionCommands(program);
  program.commandsGroup("Research:");
  defineAnalysisCommands(program);
  defineCompanyCommands(program);
  defineBacktestCommands(program);
  defineFilingCommands(program);
  defineOptimizerCommands(program);
  defineKalshiCommands(program);
  program.commandsGroup("Market data:");
  definePriceCommands(program);
  defineUniverseCommands(program);
  defineServiceCommands(program);
  defineModelCommands(program);
}
