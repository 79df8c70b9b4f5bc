// The `filing` commands.
import { statSync } from "node:fs";
import { DomainError } from "../../domain/core/errors.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { AnalysisHead, FilingBrief } from "../../domain/filings/brief.ts";
import { describeFigureSets, formatPoints } from "../../domain/filings/labels.ts";
import type { Evaluation } from "../../domain/filings/score.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import { isTicker, normalizeTicker } from "../../domain/market/ticker.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { followJob, resumeJob, buildUnfinishedOutput } from "../jobs.ts";
import { formatLocalTime, joinParagraphs, writeStatusMessage, renderTable, wrapText, type Output } from "../output.ts";
import { buildCaseSet, FILING_FILE_PATTERN, readFilingFile, type CaseSetFlags } from "./files.ts";
import { renderAudit, renderBrief, renderEvaluation } from "./render.ts";

interface AnalyzeFlags extends Pick<CaseSetFlags, "model" | "skills" | "detach"> {
  year?: number;
  ticker?: string;
  maxCost?: string;
  fresh?: boolean;
}

function fetchAnalysis(client: Client, id: string, waitMs: number): Promise<FilingBrief | AnalysisHead | Evaluation> {
  const request = { ...toIdParameter(id), query: { waitMs } };
  return id.startsWith("ev-")
    ? readJson(client.evaluations[":id"].$get(request))
    : readJson(client.analyses[":id"].$get(request));
}

function buildBriefOutput(job: FilingBrief | AnalysisHead | Evaluation, withEvidence = false): Output {
  if ("extraction" in job)
    return { data: job, text: () => joinParagraphs(withEvidence && job.evidence, renderBrief(job)) };
  if ("cases" in job && job.status === "done") return { data: job, text: () => renderEvaluation(job) };
  const output = buildUnfinishedOutput(job, "filing", "--max-cost");
  return {
    ...output,
    text: () => joinParagraphs("cases" in job && job.cases.length > 0 && renderAudit(job), output.text()),
  };
}

async function followAnalysis(client: Client, id: string): Promise<Output> {
  return buildBriefOutput(await followJob((waitMs) => fetchAnalysis(client, id, waitMs)));
}

export async function analyzeFiling(
  subject: string,
  { year, ticker, model, skills, maxCost, fresh, detach }: AnalyzeFlags,
): Promise<Output> {
  if (statSync(subject, { throwIfNoEntry: false })?.isDirectory() && subject !== subject.toUpperCase()) {
    throw new DomainError(
      "invalid",
      `${subject} is a folder. Name one filing in it, or score them all with \`council filing evaluate --files\`.`,
    );
  }
  const isFile =
    statSync(subject, { throwIfNoEntry: false })?.isFile() ||
    FILING_FILE_PATTERN.test(subject) ||
    !isTicker(normalizeTicker(subject));
  if (!isFile && ticker !== undefined)
    throw new DomainError(
      "invalid",
      "--ticker applies only to a file. For EDGAR, pass the ticker as the argument and omit --ticker.",
    );
  const file = isFile ? readFilingFile(subject) : undefined;
  const client = await connectClient();
  const filingSelector = file
    ? { ticker, filingId: (await readJson(client.filings.$post({ json: file }))).id }
    : { ticker: subject };
  const json = { ...filingSelector, year, model, fresh, skillsVersion: skills, maxCostUsd: maxCost };
  const started = await readJson(client.analyses.$post({ json, header: {} }));
  if (detach) return buildBriefOutput(started);
  writeStatusMessage(`Reading ${started.subject} with ${formatModelLabel(started.model)} (${started.id})…`);
  return followAnalysis(client, started.id);
}

export async function evaluateFilings(flags: CaseSetFlags & { maxCost?: string }): Promise<Output> {
  const client = await connectClient();
  const json = { ...(await buildCaseSet(client, flags)), maxCostUsd: flags.maxCost };
  const started = await readJson(client.evaluations.$post({ json, header: {} }));
  if (flags.detach) return buildBriefOutput(started);
  writeStatusMessage(
    `Running ${started.id}. It goes on if you leave; \`council filing cancel ${started.id}\` stops it.`,
  );
  return followAnalysis(client, started.id);
}

export async function showFilingJob(id: string, { evidence }: { evidence?: boolean }): Promise<Output> {
  if (evidence && id.startsWith("ev-"))
    throw new DomainError(
      "invalid",
      `--evidence applies only to a brief, and ${id} is an evaluation. \`council filing analyze\` writes a brief.`,
    );
  return buildBriefOutput(await fetchAnalysis(await connectClient(), id, 0), evidence);
}

export async function resumeFilingJob(id: string, { maxCost }: { maxCost?: string }): Promise<Output> {
  const client = await connectClient();
  await fetchAnalysis(client, id, 0);
  await resumeJob(client, id, maxCost);
  return followAnalysis(client, id);
}

export async function listFilingJobs(): Promise<Output> {
  const client = await connectClient();
  const [analyses, evaluations] = await Promise.all([
    readJson(client.analyses.$get({ query: {} })),
    readJson(client.evaluations.$get({ query: {} })),
  ]);
  const briefRows = analyses.map(({ id, startedAt, filing, subject, model, rating, status, costUsd }) => [
    id,
    formatLocalTime(startedAt),
    toSingleLine(filing?.ticker ?? subject, 30),
    filing?.periodEnd,
    formatModelLabel(model),
    rating ?? status,
    formatUsd(costUsd),
  ]);
  const evaluationRows = evaluations.map(
    ({ id, startedAt, model, skillsVersion, figureSet, overall, status, costUsd }) => [
      id,
      formatLocalTime(startedAt),
      formatModelLabel(model),
      skillsVersion,
      figureSet,
      overall ? formatPoints(overall.score) : status,
      formatUsd(costUsd),
    ],
  );
  const renderText = (): string =>
    joinParagraphs(
      briefRows.length > 0 &&
        renderTable(["Brief", "Started", "Company", "Year to", "Model", "Rating", ">Cost"], briefRows),
      evaluationRows.length > 0 &&
        renderTable(["Evaluation", "Started", "Model", "Skills", ">Figure set", ">Score", ">Cost"], evaluationRows),
      wrapText(describeFigureSets(...evaluations) ?? ""),
    ) || "None yet. Run `council filing analyze TICKER`.";
  return { data: { analyses, evaluations }, text: renderText };
}
