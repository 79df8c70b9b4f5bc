// Defines the `universe` commands.
import type { Command } from "commander";
import { createChoiceParser, parseDate } from "../arguments.ts";
import { defineCommand, defineGroup } from "../define.ts";

const loadHandlers = () => import("./universes.ts");

export function defineUniverseCommands(program: Command): void {
  const universe = defineGroup(
    program,
    "universe",
    "import the sets of tickers that a screen looks through",
    "universe import sp500 members.csv",
  );
  defineCommand(
    universe,
    "import <name> <file>",
    "import a list of tickers, or CSV with the header ticker,start_date,end_date or date,add,remove or date,tickers",
    "universe import sp500 members.csv",
    async () => (await loadHandlers()).importUniverse,
  ).option("--dates <order>", "dmy or mdy, where the file does not settle it", createChoiceParser("dmy", "mdy"));
  defineCommand(
    universe,
    "list",
    "list the imported universes",
    "universe list",
    async () => (await loadHandlers()).listUniverses,
  );
  defineCommand(
    universe,
    "show <name>",
    "list the members of a universe",
    "universe show sp500 --date 2022-06-09",
    async () => (await loadHandlers()).showUniverse,
  ).option("--date <date>", "the day of the membership (default: the market's date)", parseDate);
  defineCommand(
    universe,
    "remove <name>",
    "remove a universe",
    "universe remove sp500",
    async () => (await loadHandlers()).removeUniverse,
  );
}
