// The `optimize` commands.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatUsd } from "../../domain/core/money.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import { describeFigureSets, formatPoints } from "../../domain/filings/labels.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { Optimization } from "../../domain/optimizer/optimization.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { buildCaseSet, type CaseSetFlags } from "../filings/files.ts";
import { writeSkills } from "../filings/skills.ts";
import { followJob, resumeJob, buildUnfinishedOutput } from "../jobs.ts";
import { formatLocalTime, joinParagraphs, writeStatusMessage, renderTable, wrapText, type Output } from "../output.ts";

interface OptimizeFlags extends CaseSetFlags {
  budget: string;
  proposer?: string;
  patience?: number;
  maxExperiments?: number;
}

const fetchOptimization = (client: Client, id: string, waitMs = 0): Promise<Optimization> =>
  readJson(client.optimizations[":id"].$get({ ...toIdParameter(id), query: { waitMs } }));

function buildOptimizationOutput(run: Optimization): Output {
  const { id, status, reason, experiments, companies, leftOut, bestId, baselineId, verdict, costUsd, model, judge } =
    run;
  const rows = experiments.map(({ number, skill, status: outcome, screen, validation, hypothesis }) => [
    number,
    skill,
    outcome,
    ...[screen?.gain.mean, validation?.gain.mean, validation?.gain.low].map((gain) => formatPoints(gain ?? null, true)),
    toSingleLine(hypothesis, 55),
  ]);
  const unfinishedOutput = status === "done" ? undefined : buildUnfinishedOutput(run, "optimize", "--budget");
  const nextStepHint = `See it:  council skills diff ${bestId} ${baselineId}\nUse it:  council skills promote ${bestId}`;
  const renderText = (): string =>
    joinParagraphs(
      [
        `${id}: ${model}, judged by ${formatModelLabel(judge)}`,
        ...Object.entries(companies).map(([split, tickers]) => wrapText(tickers.join(" "), `${split}: `.padEnd(12))),
      ].join("\n"),
      leftOut.map((exclusionReason) => wrapText(exclusionReason, "Left out: ")).join("\n"),
      wrapText(describeFigureSets(run) ?? ""),
      rows.length > 0 && renderTable([">#", "Skill", "Outcome", ">Screen", ">Gain", ">At least", "Hypothesis"], rows),
      experiments.flatMap(({ number, objection }) => (objection ? wrapText(objection, `${number}. `) : [])).join("\n"),
      unfinishedOutput?.text() ?? `${reason} It cost ${formatUsd(costUsd)}.\n${wrapText(verdict ?? "")}`,
      status === "done" && bestId !== baselineId && nextStepHint,
    );
  return { data: run, text: renderText, failed: unfinishedOutput?.failed };
}

async function followOptimization(client: Client, id: string, detach: boolean | undefined): Promise<Output> {
  if (detach) return buildOptimizationOutput(await fetchOptimization(client, id));
  writeStatusMessage(`Running ${id}. It goes on if you leave; \`council optimize cancel ${id}\` stops it.`);
  let lastReportedNumber = 0;
  function reportProgress({ experiments, costUsd }: Optimization): void {
    for (const { number, status, hypothesis } of experiments
      .slice(lastReportedNumber)
      .filter((experiment) => experiment.status !== "running")) {
      writeStatusMessage(`${(lastReportedNumber = number)}. ${status}, at ${formatUsd(costUsd)}: ${hypothesis}`);
    }
  }
  return buildOptimizationOutput(await followJob((waitMs) => fetchOptimization(client, id, waitMs), reportProgress));
}

export async function startOptimization(flags: OptimizeFlags): Promise<Output> {
  const client = await connectClient();
  const { budget, proposer, patience, maxExperiments } = flags;
  const json = { ...(await buildCaseSet(client, flags)), budgetUsd: budget, proposer, patience, maxExperiments };
  return followOptimization(
    client,
    (await readJson(client.optimizations.$post({ json, header: {} }))).id,
    flags.detach,
  );
}

export async function resumeOptimization(id: string, { budget, detach }: Partial<OptimizeFlags>): Promise<Output> {
  const client = await connectClient();
  await fetchOptimization(client, id);
  await resumeJob(client, id, budget);
  return followOptimization(client, id, detach);
}

export async function showOptimization(id: string): Promise<Output> {
  return buildOptimizationOutput(await fetchOptimization(await connectClient(), id));
}

export async function listOptimizations(): Promise<Output> {
  const data = await readJson((await connectClient()).optimizations.$get({ query: {} }));
  const rows = data.map(({ id, startedAt, model, status, costUsd, maxCostUsd }) => [
    id,
    formatLocalTime(startedAt),
    model,
    status,
    formatUsd(costUsd),
    formatUsd(maxCostUsd),
  ]);
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Run", "Started", "Model", "Status", ">Cost", ">Budget"], rows)
        : "None yet. Run `council optimize --budget USD`.",
  };
}

export async function exportOptimization(id: string, directory: string): Promise<Output> {
  const [client, { formatResultsTsv }] = await Promise.all([
    connectClient(),
    import("../../domain/optimizer/results.ts"),
  ]);
  const optimization = await fetchOptimization(client, id);
  const { baselineId, bestId, experiments } = optimization;
  for (const versionId of [baselineId, ...experiments.flatMap((experiment) => experiment.versionId ?? [])]) {
    writeSkills(
      join(directory, versionId),
      (await readJson(client.skills[":id"].$get({ ...toIdParameter(versionId), query: {} }))).skills,
    );
  }
  const resultsPath = join(directory, "results.tsv");
  writeFileSync(resultsPath, formatResultsTsv(optimization));
  return {
    data: { results: resultsPath, best: join(directory, bestId) },
    text: () => `Wrote ${resultsPath}, and a folder for each version. The best is ${join(directory, bestId)}.`,
  };
}
