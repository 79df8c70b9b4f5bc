// The tool calls of the `mock` agent for portfolios. It screens the persona's universe for more candidates, then reads
// the fundamentals of what it buys and tries its trades against the checks. The fundamentals are quoted, and decide nothing.
import { toPrice } from "../../domain/core/money.ts";
import type { MetricId } from "../../domain/research/metrics.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import type { MockToolCall } from "../deliberation/turn.ts";
import { quoteFacts, selectFacts } from "../research/mock-facts.ts";
import { selectMockTrades, type Candidate, type PortfolioFacts } from "./mock.ts";

const SCREEN_CALL = {
  name: "screen_stocks",
  input: { where: ["price > average50", "change5 > -10%", "rsi14 < 80", "change30 > 0"], sort: "change30", limit: 10 },
};
const QUOTED_METRICS: MetricId[] = ["revenue", "netMargin", "priceToEarnings"];
const EXIT_CONDITIONS = "It closes below its 20- and 50-day averages after the first week.";

function addScreenedCandidates(facts: PortfolioFacts, results: readonly ToolCallLog[]): PortfolioFacts {
  const screenFacts = results.find(({ tool }) => tool === SCREEN_CALL.name)?.facts ?? [];
  const knownTickers = new Set(facts.candidates.map(({ ticker }) => ticker));
  const screened = [...Map.groupBy(screenFacts, ({ ticker }) => ticker)].flatMap(
    ([ticker, tickerFacts]): Candidate[] => {
      const findValue = (metric: MetricId): number | null =>
        tickerFacts.find((fact) => fact.metric === metric)?.value ?? null;
      const price = findValue("price");
      if (price === null || knownTickers.has(ticker)) return [];
      const technicals = {
        change5: findValue("change5"),
        change30: findValue("change30"),
        rsi14: findValue("rsi14"),
        average20: null,
        average50: findValue("average50"),
      };
      return [{ ticker, name: ticker, price: toPrice(price), technicals, holding: null }];
    },
  );
  return { ...facts, candidates: [...facts.candidates, ...screened] };
}

export function listMockToolCalls(facts: PortfolioFacts, results: readonly ToolCallLog[]): MockToolCall[] {
  if (facts.hasUniverse && results.length === 0) return [SCREEN_CALL];
  const { trades } = selectMockTrades(addScreenedCandidates(facts, results));
  if (trades.length === 0 || results.some(({ tool }) => tool !== SCREEN_CALL.name)) return [];
  const drafts = trades.map(({ name: _name, reasoning: _reasoning, ...draft }) => draft);
  const companyBuys = trades.filter(({ action }) => action === "BUY" && !facts.rules.crypto);
  return [
    { name: "check_trades", input: { trades: drafts } },
    ...companyBuys.map(({ ticker }) => ({ name: "get_fundamentals", input: { ticker } })),
  ];
}

export function createMockDecision(facts: PortfolioFacts, results: readonly ToolCallLog[]): object {
  const { summary, trades } = selectMockTrades(addScreenedCandidates(facts, results));
  const citedTrades = trades.map((trade) => {
    const { ticker, action, reasoning } = trade;
    const fundamentals = results.find((result) => result.tool === "get_fundamentals" && result.ticker === ticker);
    const quotation = quoteFacts(
      "Trailing twelve months",
      selectFacts(fundamentals, ticker, QUOTED_METRICS),
      fundamentals,
    );
    return {
      ...trade,
      reasoning: `${reasoning} ${quotation}`.trim(),
      evidence: results.filter((result) => !result.failed && (result.ticker ?? ticker) === ticker).map(({ id }) => id),
      exitConditions: action === "BUY" ? EXIT_CONDITIONS : null,
    };
  });
  return { summary, trades: citedTrades, sources: [], notes: null };
}
