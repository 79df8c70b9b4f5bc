// Follows a conversation's events, and turns them into a transcript.
import { formatUsd } from "../../domain/core/money.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { NumberedEvent } from "../../domain/prediction/conversation.ts";
import { toIdParameter, readJson, type Client } from "../client.ts";

const LONG_POLL_TIMEOUT_MS = 20_000;

export function fetchEvents(client: Client, id: string, after: number, waitMs = LONG_POLL_TIMEOUT_MS) {
  return readJson(client.kalshi.conversations[":id"].events.$get({ ...toIdParameter(id), query: { after, waitMs } }));
}

/** Yields the conversation's stored events and then new ones, until no turn is running. */
export async function* followEvents(client: Client, id: string): AsyncGenerator<NumberedEvent> {
  for (let after = 0; ;) {
    const { events, conversation } = await fetchEvents(client, id, after);
    if (events.length === 0 && conversation.runningTurnId === null) return;
    yield* events;
    after = events.at(-1)?.number ?? after;
  }
}

/** One message or tool call in a transcript. `text` may be partial while it is streamed. */
export interface TranscriptEntry {
  key: string;
  kind: "user" | "analyst" | "tool" | "question" | "fault" | "end";
  text: string;
}

function toTranscriptEntry(
  event: NumberedEvent,
  previousEntries: ReadonlyMap<string, TranscriptEntry>,
): TranscriptEntry {
  switch (event.type) {
    case "user":
      return { key: event.turnId, kind: "user", text: event.text };
    case "delta":
      return {
        key: event.key,
        kind: "analyst",
        text: (previousEntries.get(event.key)?.text.slice(0, event.from) ?? "") + event.text,
      };
    case "said":
      return { key: event.key, kind: "analyst", text: event.text };
    case "call":
      return {
        key: event.key,
        kind: "tool",
        text: toSingleLine(`${event.name} ${event.input === "{}" ? "" : event.input}`, 300),
      };
    case "question":
      return { key: event.key, kind: "question", text: event.text };
    case "result": {
      const isAnswer = previousEntries.get(event.key)?.kind === "question";
      return {
        key: `${event.key} result`,
        kind: event.failed ? "fault" : isAnswer ? "user" : "tool",
        text: isAnswer ? event.output : `  ${toSingleLine(event.output, 300)}`,
      };
    }
    case "end":
      return {
        key: `${event.turnId} end`,
        kind: event.status === "done" ? "end" : "fault",
        text: `${event.reason ?? ""} This turn cost ${formatUsd(event.turnCostUsd)}.`.trim(),
      };
  }
}

export function buildTranscript(events: readonly NumberedEvent[]): TranscriptEntry[] {
  const entries = new Map<string, TranscriptEntry>();
  for (const event of events) {
    const entry = toTranscriptEntry(event, entries);
    entries.set(entry.key, entry);
    // Reserve the result's position directly after its call, because other calls may be emitted between the two.
    if (event.type === "call") entries.set(`${event.key} result`, { ...entry, text: "" });
  }
  return [...entries.values()].filter(({ text }) => text !== "");
}
