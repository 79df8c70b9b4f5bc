// The `logs` command, which prints the prompts, answers and tool calls of a run, an analysis or a question.
import { findJobKind } from "../../domain/core/job.ts";
import { formatUsd } from "../../domain/core/money.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { Call, CallLog } from "../../domain/llm/spend.ts";
import { mergeByStartTime } from "../../domain/research/evidence-text.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { wrapInCodeFence } from "../markdown.ts";
import { formatGrouped, joinParagraphs, formatSeconds, type Output } from "../output.ts";

export function formatCallTitle({ step, part }: Call): string {
  return part === "answer" ? step : `${step} (${part})`;
}

function renderCall(call: CallLog): string {
  const { model, status, startedAt, latencyMs, costUsd, usage, error, prompt, text, sources } = call;
  const tokens =
    usage &&
    `${formatGrouped(usage.inputTokens)} tokens in (${formatGrouped(usage.cachedTokens)} cached), ${formatGrouped(usage.outputTokens)} out, searches: ${usage.searches}`;
  const facts = [
    `\`${formatModelLabel(model)}\`, ${status}`,
    `${startedAt}, ${formatSeconds(latencyMs)}`,
    formatUsd(costUsd),
    tokens,
  ];
  return joinParagraphs(
    `## ${formatCallTitle(call)}`,
    facts.flatMap((fact) => (fact ? [`- ${fact}`] : [])).join("\n"),
    `### Prompt\n\n${wrapInCodeFence(prompt)}`,
    text !== null && `### Answer\n\n${wrapInCodeFence(text)}`,
    error !== null && `### Problem\n\n${wrapInCodeFence(error)}`,
    sources.length > 0 &&
      `### Sources\n\n${wrapInCodeFence(sources.map(({ url, title }) => `${url} ${title}`.trim()).join("\n"))}`,
  );
}

function renderToolCall({ id, step, tool, input, failed, output, startedAt, latencyMs }: ToolCallLog): string {
  return joinParagraphs(
    `## Tool call ${id}`,
    `- In ${step}, ${failed ? "failed" : "done"}\n- ${startedAt}, ${formatSeconds(latencyMs)}`,
    wrapInCodeFence(`${tool} ${input}`),
    `### Result\n\n${wrapInCodeFence(output)}`,
  );
}

function renderLog(calls: CallLog[], toolCalls: ToolCallLog[]): string[] {
  return mergeByStartTime(calls, toolCalls).map((entry) =>
    "tool" in entry ? renderToolCall(entry) : renderCall(entry),
  );
}

async function showJobLogs(id: string): Promise<Output> {
  const route = (await connectClient()).jobs[":id"];
  const [job, log] = await Promise.all([
    readJson(route.$get({ ...toIdParameter(id), query: {} })),
    readJson(route.log.$get(toIdParameter(id))),
  ]);
  const renderText = (): string =>
    joinParagraphs(
      `# Job ${id}`,
      `${job.status}, for ${formatUsd(job.costUsd)}.`,
      job.reason !== null && wrapInCodeFence(job.reason),
      ...renderLog(log.calls, log.toolCalls),
    );
  return { data: { ...job, ...log }, text: renderText };
}

export async function showLogs(id: string): Promise<Output> {
  if (findJobKind(id)) return showJobLogs(id);
  const route = (await connectClient()).runs[":id"];
  const [run, calls, toolCalls] = await Promise.all([
    readJson(route.$get({ ...toIdParameter(id), query: {} })),
    readJson(route.calls.$get(toIdParameter(id))),
    readJson(route["tool-calls"].$get(toIdParameter(id))),
  ]);
  const renderText = (): string =>
    joinParagraphs(
      `# Run ${run.id}`,
      `\`${run.portfolioId}\`, version ${run.personaVersion}, in ${run.mode} mode: ${run.status}, for ${formatUsd(run.costUsd)}.`,
      run.reason !== null && wrapInCodeFence(run.reason),
      ...renderLog(calls, toolCalls),
    );
  return { data: { ...run, calls, toolCalls }, text: renderText };
}
