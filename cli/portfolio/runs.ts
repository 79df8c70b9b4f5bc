// The commands that start, follow, resume and list runs.
import { sumDecimals, formatUsd } from "../../domain/core/money.ts";
import { formatCount, toSingleLine } from "../../domain/core/text.ts";
import { MOCK, formatModelLabel } from "../../domain/llm/label.ts";
import type { Call } from "../../domain/llm/spend.ts";
import type { Preview, Run } from "../../domain/portfolio/run.ts";
import { formatToolCall, mergeByStartTime } from "../../domain/research/evidence-text.ts";
import type { ToolCallSummary } from "../../domain/research/tool-call.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { wrapInCodeFence } from "../markdown.ts";
import {
  formatLocalTime,
  joinParagraphs,
  writeStatusMessage,
  formatSeconds,
  renderTable,
  wrapText,
  type Output,
} from "../output.ts";
import { renderProposal } from "../review/render.ts";
import { formatCallTitle } from "./logs.ts";

const IDLE_WARNING_DELAY_MS = 15_000;

interface RunFlags {
  guidance?: string;
  mode?: string;
  detach?: boolean;
  dryRun?: boolean;
}

function describeProgress(call: Call): string {
  const title = formatCallTitle(call).padEnd(26);
  if (call.status === "reserved") return `  ${title} asking ${formatModelLabel(call.model)}…`;
  const searches = call.usage?.searches ? `, searches: ${call.usage.searches}` : "";
  if (call.status !== "answered") return `  ${title} failed: ${toSingleLine(call.error ?? "", 200)}`;
  return `  ${title} done in ${formatSeconds(call.latencyMs)} for ${formatUsd(call.costUsd)}${searches}${call.error ? `, but ${call.error}` : ""}`;
}

function describeToolProgress(call: ToolCallSummary): string {
  return `  ${`  ${call.id}`.padEnd(26)} ${toSingleLine(formatToolCall(call), 70)}${call.failed ? " gave an error" : ""}`;
}

/** Polls the run until it ends, and reports each model call's status changes. */
export async function followRun(client: Client, started: Run): Promise<Run> {
  const reportedStatuses: string[] = [];
  const reportedToolCalls = new Set<string>();
  const idleTimer = setTimeout(
    () =>
      reportedStatuses.length === 0 &&
      writeStatusMessage("No call has begun. `council doctor` says whether a worker runs."),
    IDLE_WARNING_DELAY_MS,
  ).unref();
  for (
    let run = started;
    ;
    run = await readJson(client.runs[":id"].$get({ ...toIdParameter(run.id), query: { after: run.revision } }))
  ) {
    for (const call of mergeByStartTime(run.calls, run.toolCalls)) {
      if ("tool" in call) {
        if (!reportedToolCalls.has(call.id)) writeStatusMessage(describeToolProgress(call));
        reportedToolCalls.add(call.id);
        continue;
      }
      const index = run.calls.indexOf(call);
      const isPendingMockCall = call.status === "reserved" && call.model === MOCK;
      if (reportedStatuses[index] !== call.status && !isPendingMockCall) writeStatusMessage(describeProgress(call));
      reportedStatuses[index] = call.status;
    }
    if (run.status === "running") continue;
    clearTimeout(idleTimer);
    return run;
  }
}

function renderRun({ id, status, reason, costUsd, calls, toolCalls, proposal, temporalUrl }: Run): string {
  const lostCallsCost = sumDecimals(calls.filter((call) => call.status === "lost").map((call) => call.costUsd));
  const lostCallsNote = lostCallsCost.gt(0)
    ? ` (${formatUsd(lostCallsCost)} of it is the reservation of calls that got no answer, and may have been billed)`
    : "";
  const toolCallsNote = toolCalls.length > 0 ? `, and ${formatCount(toolCalls.length, "tool call")}` : "";
  const costSummary = `Run ${id}: ${formatCount(calls.length, "call")} for ${formatUsd(costUsd)}${lostCallsNote}${toolCallsNote}. Read it with \`council logs ${id}\``;
  return joinParagraphs(
    proposal
      ? renderProposal(proposal)
      : status === "running"
        ? "It is running."
        : wrapText(reason ?? "", `${status}: `),
    !proposal &&
      status !== "running" &&
      `To go on from its stored answers: council resume ${id}${status === "capped" ? " --max-cost USD" : ""}`,
    temporalUrl ? `${costSummary}, or at\n${temporalUrl}` : `${costSummary}.`,
  );
}

function renderPreview({ steps, tools, run: runEstimate, month, problems, missing }: Preview): string {
  const rows = steps.map(({ step, model, search, maxToolCalls, prompt, typicalUsd, atMostUsd }) => {
    return [
      step,
      formatModelLabel(model),
      search ? "yes" : "no",
      maxToolCalls > 0 ? `up to ${maxToolCalls}` : null,
      prompt.length.toLocaleString("en-US"),
      formatUsd(typicalUsd),
      formatUsd(atMostUsd),
    ];
  });
  const monthly =
    month.runs === 0
      ? "It runs only when you start it"
      : `A month of ${month.runs} runs: about ${formatUsd(month.typicalUsd)}, and up to ${formatUsd(month.atMostUsd)}`;
  return joinParagraphs(
    ...steps.map(({ step, prompt }) => `## ${step}\n\n${wrapInCodeFence(prompt)}`),
    "## Estimate",
    renderTable(["Step", "Model", "Search", "Tool calls", ">Characters", ">Typical", ">Reserved"], rows),
    tools.length > 0 &&
      wrapText(
        `${tools.join(", ")}. The typical cost includes two rounds of three calls for each role. A role's later turns share the limit that its first turn shows.`,
        "Tools: ",
      ),
    `One run: about ${formatUsd(runEstimate.typicalUsd)}, and up to ${formatUsd(runEstimate.atMostUsd)} without retries or repairs. Its cap is ${formatUsd(runEstimate.capUsd)}.\n` +
      `${monthly}. ${formatUsd(month.spentUsd)} of this month's ${formatUsd(month.budgetUsd)} is spent.`,
    missing.map((gap) => wrapText(gap, "Missing: ")).join("\n"),
    problems.map((problem) => wrapText(problem, "Problem: ")).join("\n"),
    "Nothing was spent.",
  );
}

export async function runPortfolio(portfolio: string, { guidance, mode, detach, dryRun }: RunFlags): Promise<Output> {
  const client = await connectClient();
  const request = { ...toIdParameter(portfolio), json: { guidance: guidance || undefined, mode } };
  if (dryRun) {
    const data = await readJson(client.portfolios[":id"].preview.$post(request));
    return { data, text: () => renderPreview(data) };
  }
  const started = await readJson(client.portfolios[":id"].runs.$post({ ...request, header: {} }));
  if (detach)
    return { data: started, text: () => `Started ${started.id}. Its proposal will be in \`council proposals\`.` };
  writeStatusMessage(
    `Running ${portfolio} in ${started.mode} mode as ${started.id}. It goes on if you leave; \`council cancel\` stops it.`,
  );
  const data = await followRun(client, started);
  return { data, text: () => renderRun(data), failed: data.proposal === null };
}

export async function reviseProposal(id: string, comment: string, { detach }: { detach?: boolean }): Promise<Output> {
  const client = await connectClient();
  const started = await readJson(
    client.proposals[":id"].revise.$post({ ...toIdParameter(id), header: {}, json: { comment } }),
  );
  if (detach) return { data: started, text: () => `Started ${started.id}. Its proposal will replace ${id}.` };
  writeStatusMessage(`Revising ${id} as ${started.id}. It goes on if you leave; \`council cancel\` stops it.`);
  const data = await followRun(client, started);
  return { data, text: () => renderRun(data), failed: data.proposal === null };
}

export async function resumeRun(
  id: string,
  { maxCost, detach }: { maxCost?: string; detach?: boolean },
): Promise<Output> {
  const client = await connectClient();
  const started = await readJson(
    client.runs[":id"].resume.$post({ ...toIdParameter(id), json: { maxCostUsd: maxCost } }),
  );
  if (detach) return { data: started, text: () => `Resumed ${id}. Its proposal will be in \`council proposals\`.` };
  const data = await followRun(client, started);
  return { data, text: () => renderRun(data), failed: data.proposal === null };
}

export async function listRuns(portfolioId: string | undefined, { limit }: { limit?: number }): Promise<Output> {
  const data = await readJson((await connectClient()).runs.$get({ query: { portfolioId, limit } }));
  const rows = data.map((run) => [
    run.id,
    run.portfolioId,
    run.mode,
    formatLocalTime(run.startedAt),
    formatUsd(run.costUsd),
    run.status,
    toSingleLine(run.reason ?? "", 60),
  ]);
  return {
    data,
    text: () =>
      rows.length > 0
        ? renderTable(["Run", "Portfolio", "Mode", "Started", ">Cost", "Status", "Reason"], rows)
        : "No runs yet.",
  };
}

export async function cancelRun(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).runs[":id"].cancel.$post(toIdParameter(id)));
  return { data, text: () => renderRun(data) };
}
