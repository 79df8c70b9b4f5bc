// The stream of changes, and the sharing of reads among the pages that react to one change.
import { createRoute } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { HEARTBEAT_MS, PAGE_HEADER } from "../domain/core/page.ts";
import type { ChangeBatch } from "../services/changes.ts";
import type { ApiContext } from "./context.ts";
import { buildProblemResponse } from "./problems.ts";
import { createRouter } from "./routing.ts";
import { hasSessionEnded } from "./sessions.ts";

const MAX_STREAMS = 1_000;
/** A client that falls this many messages behind is disconnected. It catches up when it reconnects. */
const MAX_UNSENT_MESSAGES = 500;
/** How long pages share a response while nothing changes. It bounds the age of what the change feed does not cover. */
const SHARED_READ_MS = 250;
const EVENTS_PATH = "/api/events";

const streamEventsRoute = createRoute({
  method: "get",
  path: "/events",
  tags: ["System"],
  summary: "Follow every change as server-sent events",
  responses: {
    200: {
      description:
        "A `change` event has a JSON list of `table` and `id`. After a `reset` event, which also opens the stream, read everything again",
      content: { "text/event-stream": { schema: z.string() } },
    },
  },
});

interface SharedRead {
  response: Promise<{ body: ArrayBuffer; init: ResponseInit }>;
  timer?: NodeJS.Timeout;
}

export function createLiveUpdates(context: ApiContext) {
  const listeners = new Set<(batch: ChangeBatch) => void>();
  const readsByUrl = new Map<string, SharedRead>();
  // Shared reads are discarded before a client hears of the change, so its next read is never older than the change.
  context.services.changes.subscribeToChanges((batch) => {
    readsByUrl.clear();
    for (const listener of listeners) listener(batch);
  });

  /** Every open page reads again after a change. This runs each distinct read once. It must follow authentication. */
  const shareReads: MiddlewareHandler = async (c, next) => {
    const { method, url, path } = c.req;
    if (method !== "GET") {
      await next();
      readsByUrl.clear();
      return undefined;
    }
    if (c.req.header(PAGE_HEADER) === undefined || path === EVENTS_PATH) return next();
    const read = readsByUrl.getOrInsertComputed(url, () => ({
      response: next().then(async () => ({
        body: await c.res.arrayBuffer(),
        init: { status: c.res.status, headers: [...c.res.headers] },
      })),
    }));
    const { body, init } = await read.response.finally(() => {
      read.timer ??= setTimeout(() => readsByUrl.get(url) === read && readsByUrl.delete(url), SHARED_READ_MS).unref();
    });
    c.res = new Response(body, init);
    return undefined;
  };

  const routes = createRouter().openapi(streamEventsRoute, (c) => {
    if (listeners.size >= MAX_STREAMS)
      return buildProblemResponse(429, [`The server has ${MAX_STREAMS} open event streams.`]);
    // Tells a reverse proxy not to buffer the stream.
    c.header("x-accel-buffering", "no");
    return streamSSE(c, async (stream) => {
      const { promise: ended, resolve: endStream } = Promise.withResolvers<void>();
      let unsentCount = 0;
      function sendEvent(event: string, data: string): void {
        if (++unsentCount > MAX_UNSENT_MESSAGES) return endStream();
        void stream.writeSSE({ event, data }).then(() => unsentCount--);
      }
      const sendBatch = (batch: ChangeBatch): void =>
        batch === "reset" ? sendEvent("reset", "{}") : sendEvent("change", JSON.stringify(batch));
      const sendHeartbeat = async (): Promise<void> =>
        (await hasSessionEnded(context, c).catch(() => false)) ? endStream() : sendEvent("heartbeat", "{}");
      using _heartbeat = setInterval(() => void sendHeartbeat(), HEARTBEAT_MS);
      stream.onAbort(endStream);
      listeners.add(sendBatch);
      sendBatch("reset");
      await ended;
      listeners.delete(sendBatch);
    });
  });

  return { shareReads, routes };
}
