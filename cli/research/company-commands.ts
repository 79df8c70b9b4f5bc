// Defines the `fundamentals` and `screen` commands.
import type { Command } from "commander";
import { createListParser, parseDate, parseWholeNumber } from "../arguments.ts";
import { defineCommand, defineGroup } from "../define.ts";

const DATE_HELP = "as known on this day (default: the market's date)";

export function defineCompanyCommands(program: Command): void {
  const fundamentals = defineGroup(
    program,
    "fundamentals",
    "import and show companies' financial figures",
    "fundamentals show AAPL",
  );
  defineCommand(
    fundamentals,
    "import <path...>",
    "import SEC companyfacts: files or directories, gzipped or not",
    "fundamentals import CIK0000320193.json --ticker AAPL",
    async () => (await import("./facts-import.ts")).importFundamentals,
  ).option("--ticker <symbol>", "for one file (default: from company_tickers.json, the file's name or EDGAR)");
  defineCommand(
    fundamentals,
    "show <ticker>",
    "show trailing figures, ratios, valuation and recent periods",
    "fundamentals show AAPL --date 2025-03-14",
    async () => (await import("./fundamentals.ts")).showFundamentals,
  ).option("--date <date>", DATE_HELP, parseDate);
  defineCommand(
    program,
    "screen",
    "find stocks by conditions on fundamentals and prices",
    'screen --universe sp500 --where "pe < 20 and revenueGrowth >= 15%"',
    async () => (await import("./screen.ts")).runScreen,
  )
    .option("--where <condition...>", 'such as "marketCap > 10B" or "price > average200"; repeatable')
    .option("--universe <name>", "screen its members on the date")
    .option("--tickers <symbols>", "screen these, comma-separated", createListParser(String))
    .option("--portfolio <id>", "screen its watchlist and universe (default of all three: every stored ticker)")
    .option("--sort <field>", 'a field, optionally with a direction, as in "marketCap asc"')
    .option("--limit <count>", "the most rows to list (default: all)", parseWholeNumber)
    .option("--date <date>", DATE_HELP, parseDate);
}
