// Renders a backtest report for the terminal and as Markdown.
import type { ArmResult, Report } from "../../domain/backtest/report.ts";
import { describeInterval } from "../../domain/backtest/verdict.ts";
import { formatUsd } from "../../domain/core/money.ts";
import type { Performance } from "../../domain/core/statistics.ts";
import { formatCount, toSingleLine, formatSignedPercent } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import { joinParagraphs, renderTable, wrapText } from "../output.ts";
import { appendHint } from "./hints.ts";

const MAX_LISTED_CALLS = 200;
const MAX_TERMINAL_TICKERS = 30;

type TableCell = string | number | null | undefined;
type TableData = [headings: string[], rows: TableCell[][]];

const formatOptionalReturn = (fraction: number | null): string | null =>
  fraction === null ? null : formatSignedPercent(fraction);
const formatWholePercent = (fraction: number | null): string | null =>
  fraction === null ? null : `${(fraction * 100).toFixed(0)}%`;

function buildPerformanceTable({ summary, baselines, paired, config }: Report): TableData {
  const buildRow = (name: string, { cumulativeReturn, sharpe, maxDrawdown }: Performance): TableCell[] => [
    name,
    formatOptionalReturn(cumulativeReturn),
    sharpe?.toFixed(2),
    `${(maxDrawdown * 100).toFixed(1)}%`,
  ];
  const agentRows = paired
    ? [buildRow(`Agent, ${paired.values[0]}`, summary), buildRow(`Agent, ${paired.values[1]}`, paired.armB.summary)]
    : [buildRow("Agent", summary)];
  const baselineRows = [
    buildRow("Buy and hold, all tickers", baselines.buyAndHold),
    buildRow(config.benchmark, baselines.benchmark),
    buildRow("Momentum rule", baselines.momentum),
    ...(baselines.allBuy ? [buildRow("All BUY", baselines.allBuy)] : []),
    buildRow("All HOLD", baselines.allHold),
  ];
  return [
    ["Strategy", ">Return", ">Sharpe", ">Max drawdown"],
    [...agentRows, ...baselineRows],
  ];
}

function buildSegmentTable({ segments, config }: Report): TableData {
  return [
    ["Dates", ">Cells", ">Windows", ">Hit rate", `A window against ${config.benchmark}`, "Against holding"],
    segments.map((segment) => [
      segment.name,
      segment.cells,
      segment.windows,
      formatWholePercent(segment.hitRate),
      describeInterval(segment.vsBenchmark),
      describeInterval(segment.vsHolding),
    ]),
  ];
}

function buildTickerTable({ byTicker }: Report): TableData {
  return [
    ["Ticker", ">Graded", ">Positions", ">Hit rate", ">Mean alpha", ">Return", ">Buy and hold"],
    byTicker.map((result) => [
      result.ticker,
      result.graded,
      result.positions,
      formatWholePercent(result.hitRate),
      ...[result.meanAlpha, result.cumulativeReturn, result.buyAndHoldReturn].map(formatOptionalReturn),
    ]),
  ];
}

function describeConfig({
  config: { tickers, start, end, step, horizon, costBps, short, arms },
  model,
  persona,
}: Report): string {
  const terms = `every ${formatCount(step, "day")}, held for ${horizon}, at ${costBps} basis points a round trip${short ? ", with shorts" : ""}`;
  return `${toSingleLine(tickers.join(", "), 200)} from ${start} to ${end}, ${terms}. ${arms[0]?.mode} mode, on ${formatModelLabel(model)}${persona ? `, with the strategy of ${toSingleLine(persona.name, 200)}` : ""}.`;
}

function listReportFacts({ summary, verdict }: ArmResult): string[] {
  const formatCounts = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .flatMap(([name, cells]) => (cells > 0 ? [`${cells} ${name}`] : []))
      .join(", ") || "none";
  return [
    `Cells: ${formatCounts(summary.cells)}. Graded calls: ${formatCounts(summary.actions)}.`,
    `Hit rate: ${formatWholePercent(summary.hitRate) ?? "none"} of ${formatCount(summary.positions, "position")}. Mean alpha: ${formatOptionalReturn(summary.meanAlpha) ?? "none"}. Model bill: ${formatUsd(summary.costUsd)}.`,
    `Configurations tried on these tickers and dates: ${verdict.trials}. Deflated-Sharpe probability: ${verdict.evidence.deflatedSharpe?.toFixed(2) ?? "none"}.`,
  ];
}

function formatPairedLines({ paired }: Report): string[] {
  if (!paired) return [];
  const { text, cells, costDifferenceUsd, values, armB } = paired;
  return [
    `${text} That is over ${formatCount(cells, "cell")}, and the cost differs by ${formatUsd(costDifferenceUsd)}.`,
    `Verdict with ${values[1]}: ${armB.verdict.code}. ${armB.verdict.text}`,
  ];
}

export function renderReport(report: Report): string {
  const { id, verdict, warnings, byTicker, reproduced, failures } = report;
  return joinParagraphs(
    reproduced !== null &&
      (reproduced ? "Reproduced exactly." : "NOT reproduced: the results differ from the manifest's."),
    wrapText(`Backtest ${id}: ${describeConfig(report)}`),
    [
      wrapText(verdict.text, `Verdict: ${verdict.code}. `),
      ...warnings.map((warning) => wrapText(appendHint(warning), "Note: ")),
      ...(failures ? [wrapText(failures.reason, "Most frequent failure: ")] : []),
    ].join("\n"),
    formatPairedLines(report)
      .map((line) => wrapText(line))
      .join("\n"),
    renderTable(...buildPerformanceTable(report)),
    report.segments.length > 1 && renderTable(...buildSegmentTable(report)),
    byTicker.length <= MAX_TERMINAL_TICKERS && renderTable(...buildTickerTable(report)),
    listReportFacts(report).join("\n"),
  );
}

/** Escapes `text` so that model or user content cannot produce links, images or other markup. */
function escapeMarkdown(text: TableCell): string {
  return toSingleLine(String(text ?? "-"), 1_000).replace(/[\\`*_[\]<>|!#&]|(?<=\w):(?=\/\/)|(?<=www)\./g, "\\$&");
}

function renderMarkdownTable([headings, rows]: TableData): string {
  const formatRow = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const headerRows = [
    formatRow(headings.map((heading) => escapeMarkdown(heading.replace(/^>/, "")))),
    formatRow(headings.map((heading) => (heading.startsWith(">") ? "--:" : "---"))),
  ];
  return [...headerRows, ...rows.map((row) => formatRow(row.map(escapeMarkdown)))].join("\n");
}

export function renderMarkdownReport(report: Report, chartFile: string): string {
  const { id, verdict, warnings, calibration, calls, manifest } = report;
  const calibrationTable: TableData = [
    ["Confidence", ">Positions", ">Mean confidence", ">Hit rate"],
    calibration.map((bin) => [
      `${formatWholePercent(bin.from)} to ${formatWholePercent(bin.to)}`,
      bin.positions,
      formatWholePercent(bin.meanConfidence),
      formatWholePercent(bin.hitRate),
    ]),
  ];
  const callTable: TableData = [
    ["Ticker", "Date", "Status", "Action", "Entry", "Exit", ">Gross", ">Net", ">Alpha", "Reasoning"],
    calls
      .slice(0, MAX_LISTED_CALLS)
      .map((call) => [
        call.ticker + (call.arm ? ` (${call.arm})` : ""),
        call.date,
        call.status,
        call.action,
        call.entryDate,
        call.exitDate,
        ...[call.grossReturn, call.netReturn, call.alpha].map(formatOptionalReturn),
        call.reasoning && toSingleLine(call.reasoning, 160),
      ]),
  ];
  return `${joinParagraphs(
    `# Backtest ${id}`,
    escapeMarkdown(describeConfig(report)),
    `## Verdict: ${verdict.code}`,
    escapeMarkdown(verdict.text),
    ...warnings.map((warning) => `> **${escapeMarkdown(warning)}**`),
    ...formatPairedLines(report).map(escapeMarkdown),
    "## Against the baselines",
    `![Growth of $1](${chartFile})`,
    renderMarkdownTable(buildPerformanceTable(report)),
    listReportFacts(report)
      .map((fact) => `- ${escapeMarkdown(fact)}`)
      .join("\n"),
    renderMarkdownTable(buildSegmentTable(report)),
    "## By ticker",
    renderMarkdownTable(buildTickerTable(report)),
    calibration.length > 0 && `## Calibration\n\n${renderMarkdownTable(calibrationTable)}`,
    "## Calls",
    calls.length > MAX_LISTED_CALLS
      ? `The ${formatCount(calls.length, "call")} are in the JSON report.`
      : renderMarkdownTable(callTable),
    `Policy version ${manifest.policyVersion}, results hash \`${manifest.resultsHash.slice(0, 16)}\`.`,
  )}\n`;
}
