// The terminal UI's chat screen.
import { setTimeout as sleep } from "node:timers/promises";
import { useInput, useWindowSize } from "ink";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import type { Conversation, NumberedEvent } from "../../../domain/prediction/conversation.ts";
import { toIdParameter, type Client } from "../../client.ts";
import { fetchEvents, buildTranscript, type TranscriptEntry } from "../events.ts";
import { Input, type DraftStore } from "./input.tsx";
import { Pane, Screen, useAction, type Line } from "./kit.tsx";
import { Welcome } from "./welcome.tsx";

const MAX_INPUT_ROWS = 4;

const LINE_FORMATTERS: Record<TranscriptEntry["kind"], (text: string) => Line> = {
  user: (text) => ({ text: `\nYou: ${text}`, bold: true }),
  analyst: (text) => ({ text }),
  tool: (text) => ({ text: `  ${text}`, color: "cyan", truncate: true }),
  question: (text) => ({ text: `It asks: ${text}`, color: "yellow" }),
  fault: (text) => ({ text, color: "red" }),
  end: (text) => ({ text, dim: true }),
};

/**
 * Returns the transcript of conversation `id`, and long-polls for updates. After a connection error, it resumes from
 * the last event number.
 */
export function useTranscript(
  client: Client,
  id: string | undefined,
): { lines: Line[]; lastEvent: NumberedEvent | undefined } {
  const [events, setEvents] = useState<NumberedEvent[]>([]);
  useEffect(() => {
    const controller = new AbortController();
    async function followConversation(conversationId: string): Promise<void> {
      for (let after = 0; !controller.signal.aborted;) {
        const page = await fetchEvents(client, conversationId, after).catch(() => sleep(1_000));
        if (controller.signal.aborted || (page?.events.length === 0 && page.conversation.clearedAt !== null)) return;
        if (page?.events.length) setEvents((previous) => [...previous, ...page.events]);
        after = page?.events.at(-1)?.number ?? after;
      }
    }
    setEvents([]);
    if (id !== undefined) void followConversation(id);
    return () => controller.abort();
  }, [id]);
  return {
    lines: useMemo(() => buildTranscript(events).map(({ kind, text }) => LINE_FORMATTERS[kind](text)), [events]),
    lastEvent: events.at(-1),
  };
}

interface ChatProps {
  client: Client;
  conversation: Conversation | null | undefined;
  model: string | undefined;
  error: string | undefined;
  onChange: () => void;
  draftStore: DraftStore;
}

export function Chat({ client, conversation, model, error, onChange, draftStore }: ChatProps): ReactNode {
  const { lines, lastEvent } = useTranscript(client, conversation?.id);
  const [message, runAction] = useAction();
  const turnId = lastEvent && lastEvent.type !== "end" && conversation?.runningTurnId ? lastEvent.turnId : undefined;
  const awaitsAnswer = turnId !== undefined && lastEvent?.type === "question";
  const sendQueue = useRef<Promise<unknown>>(Promise.resolve());
  const draft = draftStore.get().before + draftStore.get().after;
  const inputRows = Math.min(MAX_INPUT_ROWS, Math.ceil((draft.length + 12) / useWindowSize().columns));

  async function sendMessage(text: string): Promise<string> {
    if (text === "/clear")
      return (
        await client.kalshi.conversations.clear.$post(),
        "Cleared. The next conversation starts with its summary."
      );
    await (awaitsAnswer
      ? client.kalshi.turns[":id"].answer.$post({ ...toIdParameter(turnId), json: { text } })
      : client.kalshi.messages.$post({ json: { text }, header: {} }));
    return "";
  }

  /** Restores the `text` of a rejected message to the input, before any text typed since. */
  function restoreDraft(text: string): void {
    const { before, after } = draftStore.get();
    draftStore.set({ before: before + after === "" ? text : `${text}\n${before}`, after });
  }

  function submitMessage(text: string): void {
    // Send messages sequentially, to preserve their order.
    const request = sendQueue.current.then(() => sendMessage(text)).finally(onChange);
    sendQueue.current = request.catch(() => restoreDraft(text));
    runAction(request);
  }

  useInput((_input, { escape }) => {
    if (escape && turnId !== undefined)
      runAction(
        client.jobs[":id"].cancel
          .$post(toIdParameter(turnId))
          .then(() => "")
          .finally(onChange),
      );
  });

  const statusLine =
    turnId === undefined
      ? undefined
      : { text: awaitsAnswer ? "It waits for your answer." : "It is working…", color: "yellow" };
  return (
    <Screen
      keys={turnId === undefined ? "Enter send · /clear start afresh" : "Esc interrupt"}
      message={message?.color === "red" ? message : (statusLine ?? message)}
      error={error}
    >
      {conversation === null ? (
        <Welcome client={client} model={model} reservedRows={inputRows} />
      ) : (
        <Pane lines={lines} reservedRows={inputRows} followsEnd scrollsWithArrows />
      )}
      <Input label={awaitsAnswer ? "Answer: " : "> "} rows={inputRows} draftStore={draftStore} onSend={submitMessage} />
    </Screen>
  );
}
