// The commands that analyze a ticker, and that ask the agent about a proposal.
import { findJobKind, type Job } from "../../domain/core/job.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { formatPercent } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { ProposalQuestion } from "../../domain/research/question.ts";
import type { RatingResult, TickerAnalysis } from "../../domain/research/ticker-analysis.ts";
import { connectClient, readJson, toIdParameter, type Client } from "../client.ts";
import { followJob, formatJobStatus, resumeJob } from "../jobs.ts";
import { formatLocalTime, joinParagraphs, renderTable, wrapText, writeStatusMessage, type Output } from "../output.ts";
import { renderCitations, renderEvidence, renderFigures } from "./evidence.ts";

interface AnalyzeFlags {
  portfolio?: string;
  model?: string;
  mode?: string;
  maxCost?: string;
  detach?: boolean;
}

function renderUnfinished({ id, status, reason, costUsd }: Job): string {
  const nextStep =
    status === "running"
      ? `\`council analyses ${id}\` has the result later.`
      : `To go on: council resume ${id}${status === "capped" ? " --max-cost USD" : ""}`;
  return [`${formatJobStatus(id, status)}, and has cost ${formatUsd(costUsd)}.`, reason && wrapText(reason), nextStep]
    .filter(Boolean)
    .join("\n");
}

function describeCost({ id, costUsd }: Job): string {
  return `It cost ${formatUsd(costUsd)}. Read its prompts and tool results with \`council logs ${id}\`.`;
}

function renderAnalysis(analysis: TickerAnalysis & RatingResult): string {
  const { ticker, date, model, rating, confidence, evidence, figures, sources, missing, notes } = analysis;
  const renderPart = (label: string, part: keyof typeof figures): string =>
    [wrapText(analysis[part], label), ...renderFigures(figures[part], "  ")].join("\n");
  return joinParagraphs(
    `${ticker} on ${date}: ${rating}, with a confidence of ${formatPercent(confidence)}, by ${formatModelLabel(model)}\n${renderPart("", "summary")}`,
    renderPart("Bull case: ", "bullCase"),
    renderPart("Bear case: ", "bearCase"),
    [
      ...renderCitations(evidence, Object.values(figures).flat()),
      ...sources.slice(0, 5).map(({ url }) => `Source: ${url}`),
      ...missing.map((gap) => wrapText(gap, "Missing from the brief: ")),
      ...notes.map((note) => wrapText(note, "Note: ")),
    ].join("\n"),
    describeCost(analysis),
  );
}

export function buildAnalysisOutput(data: TickerAnalysis): Output {
  return {
    data,
    text: () =>
      data.status === "done" ? renderAnalysis(data as TickerAnalysis & RatingResult) : renderUnfinished(data),
    failed: data.status !== "done" && data.status !== "running",
  };
}

function fetchAnalysis(client: Client, id: string, waitMs: number): Promise<TickerAnalysis> {
  return readJson(client["ticker-analyses"][":id"].$get({ ...toIdParameter(id), query: { waitMs } }));
}

export async function analyzeTicker(
  ticker: string,
  { portfolio, model, mode, maxCost, detach }: AnalyzeFlags,
): Promise<Output> {
  const client = await connectClient();
  const started = await readJson(
    client["ticker-analyses"].$post({ header: {}, json: { ticker, portfolio, model, mode, maxCostUsd: maxCost } }),
  );
  if (detach) return buildAnalysisOutput(started);
  writeStatusMessage(
    `Analyzing ${started.ticker} in ${started.mode} mode as ${started.id}, for at most ${formatUsd(started.maxCostUsd)}.`,
  );
  return buildAnalysisOutput(await followJob((waitMs) => fetchAnalysis(client, started.id, waitMs)));
}

export async function showAnalyses(idOrTicker: string | undefined): Promise<Output> {
  const client = await connectClient();
  if (idOrTicker !== undefined && findJobKind(idOrTicker) === "tickerAnalysis")
    return buildAnalysisOutput(await fetchAnalysis(client, idOrTicker, 0));
  const data = await readJson(client["ticker-analyses"].$get({ query: { ticker: idOrTicker } }));
  const rows = data.map(({ id, ticker, startedAt, model, costUsd, rating, status }) => [
    id,
    ticker,
    formatLocalTime(startedAt),
    formatModelLabel(model),
    formatUsd(costUsd),
    rating ?? status,
  ]);
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Analysis", "Ticker", "Started", "Model", ">Cost", "Rating"], rows)
        : "No analyses yet. Start one with `council analyze TICKER`.",
  };
}

function renderReply(reply: ProposalQuestion): string {
  const { answer, evidence, notes = [] } = reply;
  if (answer === undefined || !evidence) return renderUnfinished(reply);
  return joinParagraphs(
    wrapText(answer),
    [...renderEvidence(evidence), ...notes.map((note) => wrapText(note, "Note: "))].join("\n"),
    describeCost(reply),
  );
}

async function followQuestion(client: Client, id: string): Promise<Output> {
  const data = await followJob((waitMs) =>
    readJson(client.questions[":id"].$get({ ...toIdParameter(id), query: { waitMs } })),
  );
  return { data, text: () => renderReply(data), failed: data.status !== "done" };
}

export async function askQuestion(
  proposalId: string,
  question: string,
  { maxCost }: { maxCost?: string },
): Promise<Output> {
  const client = await connectClient();
  const { id, model } = await readJson(
    client.proposals[":id"].questions.$post({
      ...toIdParameter(proposalId),
      header: {},
      json: { question, maxCostUsd: maxCost },
    }),
  );
  writeStatusMessage(`Asking ${formatModelLabel(model)}, as ${id}.`);
  return followQuestion(client, id);
}

export async function resumeDeliberationJob(id: string, maxCostUsd: string | undefined): Promise<Output> {
  const client = await connectClient();
  await resumeJob(client, id, maxCostUsd);
  return findJobKind(id) === "question"
    ? followQuestion(client, id)
    : buildAnalysisOutput(await followJob((waitMs) => fetchAnalysis(client, id, waitMs)));
}
