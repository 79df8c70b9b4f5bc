// Reads a conversation's events incrementally, and groups them into transcript entries.
import type { UseQueryResult } from "@tanstack/react-query";
import type { Conversation, NumberedEvent } from "../../domain/prediction/conversation.ts";
import { EVENT_PAGE_SIZE } from "../../domain/prediction/labels.ts";
import { queries, useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";

export type EventOfType<Type> = Extract<NumberedEvent, { type: Type }>;

/** A call or question includes its `result` once that exists. A `delta` holds the whole text streamed so far. */
export type TranscriptEntry = Exclude<NumberedEvent, { type: "result" }> & { result?: EventOfType<"result"> };

export interface Transcript {
  conversation: Conversation;
  /** The number of the last event in `entries`. */
  lastNumber: number;
  entries: TranscriptEntry[];
}

function getEntryKey(event: NumberedEvent): string {
  return "key" in event ? event.key : `${event.turnId} ${event.type}`;
}

function mergeEvents(entries: readonly TranscriptEntry[], events: readonly NumberedEvent[]): TranscriptEntry[] {
  const entriesByKey = new Map(entries.map((entry) => [getEntryKey(entry), entry]));
  for (const event of events) {
    // An event after its turn's `end` means that the turn was resumed, and that the server deleted that `end`.
    if (event.type !== "result") entriesByKey.delete(`${event.turnId} end`);
    const key = getEntryKey(event);
    const previous = entriesByKey.get(key);
    if (event.type === "result") {
      if (previous) entriesByKey.set(key, { ...previous, result: event });
    } else if (event.type === "delta") {
      const prefix = previous?.type === "delta" ? previous.text.slice(0, event.from) : "";
      entriesByKey.set(key, { ...event, text: prefix + event.text });
    } else {
      entriesByKey.set(key, event);
    }
  }
  return [...entriesByKey.values()];
}

/** Fetches only the events after `previous.lastNumber`. */
async function fetchTranscript(id: string, previous: Transcript | undefined): Promise<Transcript> {
  const after = previous?.lastNumber ?? 0;
  const response = await api.kalshi.conversations[":id"].events.$get({ ...toIdParameter(id), query: { after } });
  const { conversation, events } = await response.json();
  const transcript = {
    conversation,
    lastNumber: events.at(-1)?.number ?? after,
    entries: mergeEvents(previous?.entries ?? [], events),
  };
  return events.length < EVENT_PAGE_SIZE ? transcript : fetchTranscript(id, transcript);
}

/** The read is disabled while `id` is undefined. */
export function useTranscript(id: string | undefined): UseQueryResult<Transcript> {
  const key = ["kalshi transcript", id];
  return useRead(key, () => Promise.resolve({ json: () => fetchTranscript(id ?? "", queries.getQueryData(key)) }), {
    // `jobs` determines `runningTurnId`.
    watch: [{ id: id ?? "" }, "jobs"],
    enabled: id !== undefined,
  }) as UseQueryResult<Transcript>;
}
