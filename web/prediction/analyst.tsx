// The open conversation with the Kalshi analyst.
import type { KeyboardEvent, ReactNode } from "react";
import { useSearchParams } from "wouter";
import { MOCK } from "../../domain/llm/label.ts";
import { useRead } from "../client.ts";
import { formatCost, formatModelLabel } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card, EmptyState, QueryBoundary, RelativeTime } from "../kit/components.tsx";
import { Form, TextField, useForm } from "../kit/form.tsx";
import { WorkControls } from "../kit/job.tsx";
import { useTranscript, type EventOfType } from "./events.ts";
import { TranscriptView } from "./transcript.tsx";

/** Enter submits the form, and Shift-Enter inserts a line break. */
function submitOnEnter(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.closest("form")?.requestSubmit();
}

function InterruptButton({ turnId }: { turnId: string }): ReactNode {
  return (
    <ActionButton
      send={() => api.jobs[":id"].cancel.$post(toIdParameter(turnId))}
      confirm={{
        title: "Interrupt the analyst?",
        message: "What it has said and proposed is kept, and you can resume the turn.",
        action: "Interrupt",
      }}
    >
      Interrupt
    </ActionButton>
  );
}

function AnswerForm({ question: { key, turnId, until } }: { question: EventOfType<"question"> }): ReactNode {
  const form = useForm({
    draftKey: `kalshi answer ${key}`,
    defaults: { text: "" },
    send: (json) => api.kalshi.turns[":id"].answer.$post({ ...toIdParameter(turnId), json }),
  });
  return (
    <Form form={form} submitLabel="Answer" actions={<InterruptButton turnId={turnId} />}>
      <TextField
        form={form}
        name="text"
        label="Your answer"
        rows={2}
        onKeyDown={submitOnEnter}
        hint={
          <>
            Without an answer, it goes on alone <RelativeTime instant={until} />.
          </>
        }
      />
    </Form>
  );
}

interface MessageFormProps {
  model: string;
  turnCapUsd: string;
  isFirstMessage: boolean;
  runningTurnId: string | null | undefined;
}

/** The URL's `message` parameter is the default text. Only a conversation's first paid message needs confirmation. */
function MessageForm({ model, turnCapUsd, isFirstMessage, runningTurnId }: MessageFormProps): ReactNode {
  const [searchParams, setSearchParams] = useSearchParams();
  const suggestedText = searchParams.get("message") ?? "";
  const costText =
    model === MOCK
      ? "This model works by rule, and costs nothing."
      : `Each message costs up to ${formatCost(turnCapUsd)}.`;
  const form = useForm({
    draftKey: `kalshi message ${suggestedText}`,
    defaults: { text: suggestedText },
    confirm: ({ text }) =>
      isFirstMessage && model !== MOCK && text.trim() !== ""
        ? {
            title: `Start a conversation with ${formatModelLabel(model)}?`,
            message: `${costText} You are not asked again in this conversation.`,
            action: "Send",
          }
        : undefined,
    send: (json, header) => api.kalshi.messages.$post({ json, header }),
    onSuccess: () => suggestedText && setSearchParams({}, { replace: true }),
  });
  return (
    <Form form={form} submitLabel="Send" actions={runningTurnId && <InterruptButton turnId={runningTurnId} />}>
      <TextField
        form={form}
        name="text"
        label="Message"
        rows={2}
        onKeyDown={submitOnEnter}
        hint={runningTurnId ? "The analyst is working…" : costText}
      />
    </Form>
  );
}

function ResumeControls({ turnId, isCapped }: { turnId: string; isCapped: boolean }): ReactNode {
  const query = useRead(["job", turnId], () => api.jobs[":id"].$get({ ...toIdParameter(turnId), query: {} }), {
    watch: [{ table: "jobs", id: turnId }],
  });
  return (
    <details className="kalshi-resume" open={isCapped}>
      <summary>Resume this turn</summary>
      <QueryBoundary query={query}>
        {(job) => (
          <WorkControls
            work={job}
            cancel={() => api.jobs[":id"].cancel.$post(toIdParameter(turnId))}
            resume={(maxCostUsd) => api.jobs[":id"].resume.$post({ ...toIdParameter(turnId), json: { maxCostUsd } })}
          />
        )}
      </QueryBoundary>
    </details>
  );
}

export function AnalystTab(): ReactNode {
  const analystQuery = useRead(["kalshi analyst"], () => api.kalshi.analyst.$get(), { watch: ["conversations"] });
  const transcriptQuery = useTranscript(analystQuery.data?.conversation?.id);
  const { entries = [], conversation } = transcriptQuery.data ?? {};
  const runningTurnId = conversation?.runningTurnId;
  const lastEntry = entries.at(-1);
  const question = entries.findLast(
    (entry): entry is EventOfType<"question"> =>
      entry.type === "question" && !entry.result && entry.turnId === runningTurnId,
  );
  const clearButton = conversation && (
    <div className="row end">
      <ActionButton
        disabled={Boolean(runningTurnId)}
        send={() => api.kalshi.conversations.clear.$post()}
        confirm={{
          title: "Clear this conversation?",
          message:
            "It moves to Conversations, and the model writes its summary, at the cost of one call. The next conversation starts with that summary.",
          action: "Clear",
        }}
      >
        Clear
      </ActionButton>
    </div>
  );
  return (
    <QueryBoundary query={analystQuery}>
      {({ model, turnCapUsd, conversation: openConversation }) => (
        <div className="kalshi-reading">
          <Card title="Analyst" aside={clearButton}>
            <small>
              {formatModelLabel(model)}
              {conversation && ` · ${formatCost(conversation.costUsd)} in this conversation`}
            </small>
            {openConversation ? (
              <QueryBoundary query={transcriptQuery}>
                {(transcript) => <TranscriptView transcript={transcript} followsEnd />}
              </QueryBoundary>
            ) : (
              <EmptyState>
                Ask about the markets, as in “Is anything mispriced?” The analyst can only propose a trade, and you
                decide.
              </EmptyState>
            )}
            {!runningTurnId && lastEntry?.type === "end" && lastEntry.status !== "done" && (
              <ResumeControls turnId={lastEntry.turnId} isCapped={lastEntry.status === "capped"} />
            )}
            {question ? (
              <AnswerForm question={question} />
            ) : (
              <MessageForm
                model={model}
                turnCapUsd={turnCapUsd}
                isFirstMessage={openConversation?.model !== model}
                runningTurnId={runningTurnId}
              />
            )}
          </Card>
        </div>
      )}
    </QueryBoundary>
  );
}
