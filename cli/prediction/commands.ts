// Defines the `kalshi` commands and their options.
import type { Command } from "commander";
import { parseDate } from "../arguments.ts";
import { defineCommand, defineGroup } from "../define.ts";

export function defineKalshiCommands(program: Command): void {
  const loadDataCommands = () => import("./data.ts");
  const loadTradingCommands = () => import("./trading.ts");
  const loadChatCommands = () => import("./chat.ts");
  const kalshi = defineGroup(
    program,
    "kalshi",
    "an analyst for prediction markets. Kalshi's data terms apply",
    "kalshi tui",
  );
  defineCommand(
    kalshi,
    "tui",
    "talk to the analyst, review its trades and see its record",
    "kalshi tui",
    async () => (await import("./tui/main.tsx")).startTui,
  );
  defineCommand(
    kalshi,
    "ask <message>",
    "ask the analyst one thing, without the TUI",
    'kalshi ask "Is anything mispriced?"',
    async () => (await loadChatCommands()).askAnalyst,
  );
  defineCommand(
    kalshi,
    "clear",
    "end the conversation, and have it summarised",
    "kalshi clear",
    async () => (await loadChatCommands()).clearConversation,
  );
  defineCommand(
    kalshi,
    "collect",
    "store open markets, daily history and settlements",
    "kalshi collect --since 2026-01-01",
    async () => (await loadDataCommands()).collectMarkets,
  )
    .option(
      "--since <date>",
      "the first daily file (default: as last time, or else 2021-06-30: about 100 million rows)",
      parseDate,
    )
    .option("--every <minutes>", "also collect on this schedule, or `off` to end that")
    .option("--status", "only show what is stored")
    .option("--cancel", "stop the running collection. What is stored stays")
    .option("--detach", "start it and return");
  defineCommand(
    kalshi,
    "sql <query>",
    "run one SELECT on the collected data",
    'kalshi sql "from v_latest_markets limit 5"',
    async () => (await loadDataCommands()).runSql,
  )
    // A query may begin with a `--` comment.
    .allowUnknownOption();
  defineCommand(
    kalshi,
    "scan",
    "find mispriced events and ladders, with no model",
    "kalshi scan --series KXHIGHNY",
    async () => (await loadDataCommands()).scanMarkets,
  )
    .option("--series <ticker>", "only this series")
    .option("--event <ticker>", "only this event");
  defineCommand(
    kalshi,
    "proposals [id]",
    "show the open proposals, or any one. `council approve` decides",
    "kalshi proposals",
    async () => (await loadTradingCommands()).showKalshiProposals,
  );
  defineCommand(
    kalshi,
    "unwind <proposal>",
    "propose the way out of a half-done group again",
    "kalshi unwind k-1f2e3d4c5b6a",
    async () => (await loadTradingCommands()).unwindProposal,
  );
  defineCommand(
    kalshi,
    "portfolio",
    "show positions, and what is unreconciled",
    "kalshi portfolio",
    async () => (await loadTradingCommands()).showKalshiPortfolio,
  );
  defineCommand(
    kalshi,
    "scorecard",
    "show how every recommendation turned out",
    "kalshi scorecard",
    async () => (await loadTradingCommands()).showScorecard,
  );
}
