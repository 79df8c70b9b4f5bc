// Keeps the page current from the server's event stream. A browser allows six connections to a server, so one visible tab
// holds the stream and relays it to the others. A hidden tab holds none, and catches up when it is shown.
import type { Query, QueryClient } from "@tanstack/react-query";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { useSyncExternalStore } from "react";
import type { Change, ChangeFilter, ChangeTable } from "../domain/core/change.ts";
import { HEARTBEAT_MS } from "../domain/core/page.ts";
import { ApiError, sendRequest } from "./http.ts";

/** A table's name stands for every change in it. */
export type Watch = readonly (ChangeTable | ChangeFilter)[];

type FeedMessage = Change[] | "reset" | "disconnected";

const CHANNEL = "council-changes";
const RECONNECT_DELAY_MS = { first: 250, max: 4_000 };
/** After a read, the next one waits this multiple of its duration, so that a busy server is not asked without pause. */
const COOLDOWN_FACTOR = 2;
const MAX_COOLDOWN_MS = 2_000;

let isDisconnected = false;
const connectionListeners = new Set<() => void>();
/** The queries that are being read again, and whether another change has arrived since that read began. */
const isOutdatedByQuery = new Map<Query, boolean>();

function subscribeToConnection(listener: () => void): () => void {
  connectionListeners.add(listener);
  return () => connectionListeners.delete(listener);
}

export function useIsDisconnected(): boolean {
  return useSyncExternalStore(subscribeToConnection, () => isDisconnected);
}

function waitForDelay(delayMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}

function isAffected(query: Query, changes: readonly Change[]): boolean {
  const filters = ((query.meta?.["watch"] ?? []) as Watch).map((filter): ChangeFilter =>
    typeof filter === "string" ? { table: filter } : filter,
  );
  return filters.some(({ table, id }) =>
    changes.some(
      (change) =>
        (table ?? change.table) === change.table && (id === undefined || change.id === null || id === change.id),
    ),
  );
}

/** Reads `query` again. Changes that arrive meanwhile cause one more read, however many they are. */
async function refreshQuery(client: QueryClient, query: Query): Promise<void> {
  const isRefreshing = isOutdatedByQuery.has(query);
  isOutdatedByQuery.set(query, true);
  if (isRefreshing) return;
  while (isOutdatedByQuery.get(query)) {
    // A read that began before the change may not include it.
    if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => undefined);
    isOutdatedByQuery.set(query, false);
    const startTimeMs = performance.now();
    await client.invalidateQueries({ predicate: (other) => other === query }, { cancelRefetch: false });
    if (isOutdatedByQuery.get(query))
      await waitForDelay(Math.min(MAX_COOLDOWN_MS, COOLDOWN_FACTOR * (performance.now() - startTimeMs)));
  }
  isOutdatedByQuery.delete(query);
}

function applyMessage(client: QueryClient, message: FeedMessage): void {
  if (isDisconnected !== (message === "disconnected")) {
    isDisconnected = !isDisconnected;
    for (const listener of connectionListeners) listener();
  }
  if (message === "disconnected") return;
  const isOutdated = (query: Query): boolean =>
    message === "reset"
      ? query.meta?.["watch"] !== undefined || query.state.status === "error"
      : isAffected(query, message);
  for (const query of client.getQueryCache().findAll({ predicate: isOutdated })) void refreshQuery(client, query);
}

/** Returns when the stream ends. A connection that misses two heartbeats is taken as lost. */
async function readStream(publish: (message: FeedMessage) => void, signal: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const startWatchdog = (): number => window.setTimeout(() => silence.abort(), 2.5 * HEARTBEAT_MS);
  let watchdog = startWatchdog();
  try {
    const response = await sendRequest("/api/events", {
      signal: AbortSignal.any([signal, silence.signal]),
      cache: "no-store",
    });
    const reader = (response.body as ReadableStream<BufferSource>)
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    for (let result = await reader.read(); !result.done; result = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = startWatchdog();
      const { event, data } = result.value;
      if (event !== "heartbeat") publish(event === "reset" ? "reset" : (JSON.parse(data) as Change[]));
    }
  } finally {
    clearTimeout(watchdog);
  }
}

async function followStream(publish: (message: FeedMessage) => void, signal: AbortSignal): Promise<void> {
  for (
    let delayMs = RECONNECT_DELAY_MS.first;
    !signal.aborted;
    delayMs = Math.min(RECONNECT_DELAY_MS.max, 2 * delayMs)
  ) {
    const error = await readStream((message) => ((delayMs = RECONNECT_DELAY_MS.first), publish(message)), signal).catch(
      (cause: unknown) => cause,
    );
    if (signal.aborted) return;
    // The reads that follow a reset get 401 too, which shows the sign-in page.
    if (error instanceof ApiError && error.status === 401) return publish("reset");
    publish("disconnected");
    await waitForDelay(delayMs);
  }
}

/** Starts following changes, and returns a function that stops it. */
export function startLiveUpdates(client: QueryClient): () => void {
  const channel = new BroadcastChannel(CHANNEL);
  let visibility = new AbortController();
  channel.onmessage = ({ data }: MessageEvent<FeedMessage>) => document.hidden || applyMessage(client, data);

  function followWhileVisible(): void {
    visibility.abort();
    if (document.hidden) return;
    const { signal } = (visibility = new AbortController());
    // Locks exist only on HTTPS and localhost. Without them, each visible tab has its own stream.
    if (!("locks" in navigator)) return void followStream((message) => applyMessage(client, message), signal);
    const publish = (message: FeedMessage): void => (channel.postMessage(message), applyMessage(client, message));
    navigator.locks.request(CHANNEL, { signal }, () => followStream(publish, signal)).catch(() => undefined);
  }

  function handleVisibilityChange(): void {
    followWhileVisible();
    if (!document.hidden) applyMessage(client, "reset");
  }

  followWhileVisible();
  document.addEventListener("visibilitychange", handleVisibilityChange);
  return () => {
    document.removeEventListener("visibilitychange", handleVisibilityChange);
    visibility.abort();
    channel.close();
  };
}
