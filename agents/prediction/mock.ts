// The rule-based `mock` analyst. It runs SQL, shows the portfolio, or scans and recommends the best finding.
import { sumDecimals, formatUsd } from "../../domain/core/money.ts";
import { formatCount } from "../../domain/core/text.ts";
import type { Reply } from "../../domain/llm/model.ts";
import type { KalshiAccount } from "../../domain/prediction/account.ts";
import type { Rows } from "../../domain/prediction/data.ts";
import type { Scan } from "../../domain/prediction/scanner.ts";
import { TRUNCATION_NOTICE, type ToolName } from "./tools.ts";
import type { Entry } from "./transcript.ts";

type Answer = Pick<Reply, "text" | "toolCalls">;
type ScanResult = Pick<Scan, "events" | "findings"> & {
  skipped?: string;
  findingCount: number;
  uncheckedCount: number;
};

const buildToolCall = (text: string, name: ToolName, input: object): Answer => ({
  text,
  toolCalls: [{ id: name, name, input: JSON.stringify(input) }],
});

function answerQuestion(question: string): Answer {
  if (
    /^\s*(--.*\n\s*)*(select\b|show tables|with\s+(recursive\s+)?\S+\s*(\(.*\)\s*)?as\b|(from|describe)\s*(v_|\(|select\b|range\b))/i.test(
      question,
    )
  )
    return buildToolCall("", "sql", { query: question });
  if (/\b(portfolio|positions?|holdings?)\b/i.test(question)) return buildToolCall("", "get_portfolio", {});
  return buildToolCall("I work by rule, so I will scan for mispriced events and ladders.", "scan_mispricings", {});
}

function answerScanResult({ events, findings, findingCount, uncheckedCount, skipped }: ScanResult): Answer {
  const [bestFinding] = findings;
  const uncheckedNote =
    uncheckedCount > 0 && `${formatCount(uncheckedCount, "event")} could not be checked, and may be mispriced.`;
  const caveat = [uncheckedNote, skipped].map((text) => (text ? ` ${text}` : "")).join("");
  if (!bestFinding)
    return {
      text: `I found nothing in ${formatCount(events, "open event")} that is mispriced after fees and depth.${caveat}`,
    };
  const thesis = `${bestFinding.why} Taken now it costs ${formatUsd(bestFinding.costUsd)} and earns at least ${formatUsd(bestFinding.profitUsd)}, if the markets settle as their rules say. A fill that costs over ${formatUsd(sumDecimals([bestFinding.costUsd, bestFinding.profitUsd]))} can lose.`;
  const legs = bestFinding.legs.map(({ market, side }) => ({
    market,
    action: "buy",
    side,
    quantity: bestFinding.contracts,
  }));
  // The mock has no probability estimate, so it uses the first leg's price.
  return buildToolCall(
    `The best of ${formatCount(findingCount, "finding")} is in "${bestFinding.title}". ${thesis}${caveat}`,
    "recommend_trade",
    { thesis, probability: Number(bestFinding.legs[0]?.price), legs },
  );
}

function describeAccount({ positions, atRiskUsd, unreconciled }: KalshiAccount): string {
  const lines = positions.map(
    ({ contracts, side, title, costUsd }) =>
      `- ${contracts} ${side.toUpperCase()} on ${title}, for ${formatUsd(costUsd)}`,
  );
  return [
    `You hold ${formatCount(positions.length, "position")}, with ${formatUsd(atRiskUsd)} at risk.`,
    ...lines,
    ...unreconciled,
  ].join("\n");
}

function describeRows({
  columns,
  rows,
  truncated,
}: Pick<Rows, "columns" | "truncated"> & { rows: unknown[][] }): string {
  return (
    [columns, ...rows]
      .map((cells) => cells.map((cell) => (typeof cell === "string" ? cell : JSON.stringify(cell))).join(" | "))
      .join("\n") + (truncated ? "\n…" : "")
  );
}

export function createMockAnswer(entries: readonly Entry[]): Answer {
  const events = entries.map(({ event }) => event);
  const lastCall = events.findLast((event) => event.type === "call");
  const lastEvent = events.at(-1);
  if (lastEvent?.type !== "result") return answerQuestion(lastEvent?.type === "user" ? lastEvent.text : "");
  if (lastEvent.failed) return { text: `That did not work: ${lastEvent.output}` };
  // A truncated output is not valid JSON.
  if (lastEvent.output.endsWith(TRUNCATION_NOTICE)) return { text: lastEvent.output };
  const output: unknown = JSON.parse(lastEvent.output);
  if (lastCall?.name === "scan_mispricings") return answerScanResult(output as ScanResult);
  if (lastCall?.name === "get_portfolio") return { text: describeAccount(output as KalshiAccount) };
  if (lastCall?.name === "sql") return { text: describeRows(output as Parameters<typeof describeRows>[0]) };
  return { text: `I have filed ${(output as { filed: string }).filed}. Nothing is traded unless you approve it.` };
}
