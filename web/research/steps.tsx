// The model calls and tool calls of a run or an analysis, in the order in which they started. Prompts and tool results
// are loaded only when they are opened.
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { truncateText } from "../../domain/core/text.ts";
import type { Call, CallAnswer } from "../../domain/llm/spend.ts";
import { formatToolCall, mergeByStartTime } from "../../domain/research/evidence-text.ts";
import type { ToolCallSummary } from "../../domain/research/tool-call.ts";
import { useRead } from "../client.ts";
import { formatCost, formatModelLabel, formatQuantity, formatSeconds } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Badge, Card, Disclosure, EmptyState, ErrorMessage, Notes, QueryBoundary } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { LazyDetails, ToolResult } from "./evidence.tsx";

/** Returns the failed calls that are to be retried, and that no later call of their step has followed yet. */
export function listWaitingCalls<Item extends Call>(calls: readonly Item[]): Item[] {
  return calls.filter((call) => call.retryAt !== null && calls.findLast(({ step }) => step === call.step) === call);
}

/** A stored prompt never changes, and each mount reads the list again, so neither query watches a table. */
function Prompt({ ownerId, index }: { ownerId: string; index: number }): ReactNode {
  const isRun = ownerId.startsWith("r-");
  const runQuery = useRead(["calls", ownerId], () => api.runs[":id"].calls.$get(toIdParameter(ownerId)), {
    enabled: isRun,
  });
  const jobQuery = useRead(["job log", ownerId], () => api.jobs[":id"].log.$get(toIdParameter(ownerId)), {
    enabled: !isRun,
  });
  const renderPrompt = (calls: { prompt: string }[]): ReactNode => <pre tabIndex={0}>{calls[index]?.prompt}</pre>;
  return isRun ? (
    <QueryBoundary query={runQuery}>{renderPrompt}</QueryBoundary>
  ) : (
    <QueryBoundary query={jobQuery}>{({ calls }) => renderPrompt(calls)}</QueryBoundary>
  );
}

function Step({ call, isWaiting, children }: { call: CallAnswer; isWaiting: boolean; children: ReactNode }): ReactNode {
  const { step, part, model, status, usage, costUsd, latencyMs, error, text, retryAt } = call;
  const tokens = usage && `${formatQuantity(usage.inputTokens)} tokens in, ${formatQuantity(usage.outputTokens)} out`;
  return (
    <article className="line">
      <header>
        <div>
          <h3>
            {step}
            {part === "answer" ? "" : ` (${part})`}
          </h3>
          <small>
            {[formatModelLabel(model), tokens, formatCost(costUsd), latencyMs !== null && formatSeconds(latencyMs)]
              .filter(Boolean)
              .join(" · ")}
          </small>
        </div>
        <Badge word={isWaiting ? "waiting" : status} />
      </header>
      {isWaiting ? (
        <Notes notes={[`${error}\nThe next attempt is at ${new Date(retryAt ?? "").toLocaleTimeString()}.`]} />
      ) : (
        <ErrorMessage error={error} />
      )}
      {text &&
        (/^\s*(```json\s*)?\{/.test(text) ? <Disclosure summary="Answer" text={text} /> : <Markdown text={text} />)}
      {children}
    </article>
  );
}

/** `ownerId` is the id of a run, or of a ticker's analysis. */
export function StepsCard({
  ownerId,
  query,
  isRunning,
}: {
  ownerId: string;
  query: UseQueryResult<{ calls: CallAnswer[]; toolCalls: ToolCallSummary[] }>;
  isRunning: boolean;
}): ReactNode {
  const waitingCalls = isRunning ? listWaitingCalls(query.data?.calls ?? []) : [];
  return (
    <Card title="Steps">
      <QueryBoundary query={query}>
        {({ calls, toolCalls }) =>
          calls.length === 0 ? (
            <EmptyState>No model has been asked{isRunning ? " yet" : ""}.</EmptyState>
          ) : (
            mergeByStartTime(calls, toolCalls).map((call) =>
              "tool" in call ? (
                <div key={call.id} className="tool-call">
                  <LazyDetails
                    summary={`[${call.id}] ${truncateText(formatToolCall(call), 120)}${call.failed ? " gave an error" : ""}`}
                  >
                    <ToolResult ownerId={ownerId} callId={call.id} />
                  </LazyDetails>
                </div>
              ) : (
                <Step key={calls.indexOf(call)} call={call} isWaiting={waitingCalls.includes(call)}>
                  <LazyDetails summary="Prompt">
                    <Prompt ownerId={ownerId} index={calls.indexOf(call)} />
                  </LazyDetails>
                </Step>
              ),
            )
          )
        }
      </QueryBoundary>
    </Card>
  );
}
