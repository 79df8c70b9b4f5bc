// The `backtest` commands.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { readText } from "../../config/read-text.ts";
import type { BacktestRequest } from "../../domain/backtest/config.ts";
import type { BacktestHead, Estimate, Manifest, Report } from "../../domain/backtest/report.ts";
import { catchDomainError, DomainError } from "../../domain/core/errors.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import { MOCK, formatModelLabel } from "../../domain/llm/label.ts";
import { askConfirmation } from "../ask.ts";
import { toIdParameter, connectClient, loadCurrentSettings, readJson, type Client } from "../client.ts";
import { formatJobStatus } from "../jobs.ts";
import { formatLocalTime, joinParagraphs, writeStatusMessage, renderTable, wrapText, type Output } from "../output.ts";
import { wrapInCodeFence } from "../markdown.ts";
import { renderEquityChart } from "./chart.ts";
import { appendHint } from "./hints.ts";
import { renderMarkdownReport, renderReport } from "./render.ts";

const MAX_MANIFEST_BYTES = 500_000_000;
const BAR_WIDTH = 30;

type BacktestFlags = Pick<BacktestRequest, "tickers" | "start" | "end"> & Partial<BacktestRequest>;
interface OutputFlags {
  out?: string;
  detach?: boolean;
  json?: boolean;
}

function showProgress({ progress: { done, total }, costUsd }: BacktestHead, lastReported: { decile: number }): void {
  const fraction = total === 0 ? 0 : done / total;
  const line =
    total === 0
      ? "Freezing the data…"
      : `[${"#".repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, ".")}] ${done} of ${total} cells, ${formatUsd(costUsd)}`;
  if (process.stderr.isTTY) process.stderr.write(`\r\u001b[K${line}`);
  else if (Math.floor(fraction * 10) > lastReported.decile) writeStatusMessage(line);
  lastReported.decile = Math.floor(fraction * 10);
}

/** Shows a progress bar until the backtest ends. */
export async function followBacktest(client: Client, id: string, shouldWait = true): Promise<Report | BacktestHead> {
  for (const lastReported = { decile: 0 }; ;) {
    const backtest = (await readJson(
      client.backtests[":id"].$get({ ...toIdParameter(id), query: { waitMs: shouldWait ? 500 : 0 } }),
    )) as Report | BacktestHead;
    if (backtest.status === "running" && shouldWait) showProgress(backtest, lastReported);
    else if (process.stderr.isTTY) process.stderr.write("\r\u001b[K");
    if (backtest.status !== "running" || !shouldWait) return backtest;
  }
}

function renderUnfinished({ id, status, reason, progress, costUsd }: BacktestHead): string {
  const progressText =
    progress.total === 0
      ? "before its first cell"
      : `at ${progress.done} of ${formatCount(progress.total, "cell")} and ${formatUsd(costUsd)}`;
  const state = `${formatJobStatus(id, status)}, ${progressText}.`;
  const nextStepHint =
    status === "running"
      ? `\`council backtest show ${id}\` has its report later.`
      : `To go on: council backtest resume ${id}${status === "capped" ? " --max-cost USD" : ""}`;
  return [state, reason && wrapText(appendHint(reason)), nextStepHint].filter(Boolean).join("\n");
}

function buildBacktestOutput(backtest: Report | BacktestHead, outputDirectory: string): Output {
  if (!("verdict" in backtest))
    return { data: backtest, text: () => renderUnfinished(backtest), failed: backtest.status !== "running" };
  const buildOutputPath = (suffix: string): string => join(outputDirectory, `${backtest.id}${suffix}`);
  mkdirSync(outputDirectory, { recursive: true });
  writeFileSync(buildOutputPath(".json"), JSON.stringify(backtest));
  writeFileSync(buildOutputPath(".manifest.json"), JSON.stringify(backtest.manifest));
  writeFileSync(buildOutputPath(".svg"), renderEquityChart(backtest, backtest.config.benchmark));
  writeFileSync(buildOutputPath(".md"), renderMarkdownReport(backtest, `${backtest.id}.svg`));
  const filesNotice = `The report is ${buildOutputPath(".md")}, with its chart, JSON and manifest beside it.`;
  return {
    data: backtest,
    text: () => joinParagraphs(renderReport(backtest), filesNotice),
    failed: backtest.reproduced === false,
  };
}

async function waitForBacktestOutput(
  client: Client,
  started: BacktestHead,
  { detach, out = "backtests" }: OutputFlags,
): Promise<Output> {
  if (detach) return { data: started, text: () => renderUnfinished(started) };
  const { COUNCIL_AS_OF: asOf } = loadCurrentSettings();
  if (asOf !== undefined && asOf < started.config.end)
    writeStatusMessage(`COUNCIL_AS_OF hides prices after ${asOf}, so later windows stay open.`);
  writeStatusMessage(
    `Running ${started.id}. It goes on if you leave; \`council backtest cancel ${started.id}\` stops it.`,
  );
  return buildBacktestOutput(await followBacktest(client, started.id), out);
}

function renderEstimate({ cells, calls, typicalUsd, atMostUsd, notes }: Estimate): string {
  const cost = `${formatCount(cells, "cell")} take ${formatCount(calls, "call")}: about ${formatUsd(typicalUsd)}, and up to ${formatUsd(atMostUsd)}.`;
  return [cost, ...notes.map((note) => wrapText(appendHint(note), "Note: "))].join("\n");
}

export async function startBacktest(
  flags: BacktestFlags & OutputFlags & { yes?: boolean; dryRun?: boolean; maxCost?: string },
): Promise<Output> {
  const { out: _out, detach: _detach, json: _json, yes, dryRun, maxCost, ...request } = flags;
  const client = await connectClient();
  let maxCostUsd = maxCost;
  if (dryRun || (request.model ?? MOCK) !== MOCK || /^\s*model=/i.test(request.paired ?? "")) {
    const estimate = await readJson(client.backtests.estimate.$post({ json: request }));
    if (dryRun) return { data: estimate, text: () => `${renderEstimate(estimate)}\nNothing was spent.` };
    writeStatusMessage(renderEstimate(estimate));
    maxCostUsd ??= estimate.suggestedCapUsd;
    if (
      Number(estimate.atMostUsd) > 0 &&
      !yes &&
      !(await askConfirmation(`Go ahead, with a cap of ${formatUsd(maxCostUsd)}?`))
    ) {
      throw new DomainError(
        "invalid",
        `Nothing was spent. Pass --yes to go ahead with a cap of ${formatUsd(maxCostUsd)}, which --max-cost changes.`,
      );
    }
  }
  return waitForBacktestOutput(
    client,
    await readJson(client.backtests.$post({ json: { ...request, maxCostUsd }, header: {} })),
    flags,
  );
}

export async function replayBacktest(path: string, flags: OutputFlags): Promise<Output> {
  const text = readText(path, MAX_MANIFEST_BYTES);
  let file: { manifest?: object };
  try {
    file = (JSON.parse(text) as typeof file | null) ?? {};
  } catch {
    throw new DomainError("invalid", `${path} is not JSON. Give a backtest's .manifest.json, or its .json report.`);
  }
  // `resultsHash` covers all snapshot hashes, so `snapshots` is omitted from the request.
  const { snapshots: _snapshots, ...manifest } = (file.manifest ?? file) as Manifest & { snapshots?: unknown };
  const client = await connectClient();
  const started = await catchDomainError(readJson(client.backtests.replay.$post({ json: manifest, header: {} })));
  if (!(started instanceof DomainError)) return waitForBacktestOutput(client, started, flags);
  const advice =
    started.kind === "invalid" ? ["Give a backtest's .manifest.json or .json report, as it was written."] : [];
  throw new DomainError(started.kind, [`${path} cannot be replayed.`, ...started.reasons, ...advice]);
}

export async function showBacktest(id: string, { out = "backtests" }: OutputFlags): Promise<Output> {
  return buildBacktestOutput(await followBacktest(await connectClient(), id, false), out);
}

export async function resumeBacktest(id: string, flags: OutputFlags & { maxCost?: string }): Promise<Output> {
  const client = await connectClient();
  return waitForBacktestOutput(
    client,
    await readJson(client.backtests[":id"].resume.$post({ ...toIdParameter(id), json: { maxCostUsd: flags.maxCost } })),
    flags,
  );
}

export async function cancelBacktest(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).backtests[":id"].cancel.$post(toIdParameter(id)));
  return { data, text: () => renderUnfinished(data) };
}

export async function listBacktests(): Promise<Output> {
  const data = await readJson((await connectClient()).backtests.$get({ query: {} }));
  const rows = data.map(({ id, startedAt, config, costUsd, status, verdictCode, armBVerdictCode }) => {
    return [
      id,
      formatLocalTime(startedAt),
      toSingleLine(config.tickers.join(), 24),
      `${config.start} to ${config.end}`,
      formatModelLabel(config.arms[0]?.model ?? ""),
      formatUsd(costUsd),
      armBVerdictCode === null ? (verdictCode ?? status) : `A ${verdictCode}, B ${armBVerdictCode}`,
    ];
  });
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Backtest", "Started", "Tickers", "Dates", "Model", ">Cost", "Result"], rows)
        : "No backtests yet.",
  };
}

export async function showCellTranscript(
  id: string,
  ticker: string,
  date: string,
  { arm }: { arm?: string },
): Promise<Output> {
  const param = { ...toIdParameter(id).param, ticker: toIdParameter(ticker).param.id, date };
  const data = await readJson(
    (await connectClient()).backtests[":id"].calls[":ticker"][":date"].$get({
      param,
      query: { arm: arm === "b" ? "B" : "A" },
    }),
  );
  const turns = data.map(
    ({ step, prompt, text }) =>
      `## ${step}\n\n### Prompt\n\n${wrapInCodeFence(prompt)}\n\n### Answer\n\n${wrapInCodeFence(text ?? "None.")}`,
  );
  return { data, text: () => joinParagraphs(...turns) };
}
