// An HTTP server on loopback, on which the vendor fakes are built.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { text } from "node:stream/consumers";

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

export interface Loopback {
  url: string;
  close(): Promise<void>;
}

/** A handler that returns nothing drops the connection. */
export async function serveOnLoopback(
  handle: (url: URL, request: IncomingMessage, body: string) => Promise<Answer | undefined> | Answer | undefined,
): Promise<Loopback> {
  async function handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = await handle(new URL(request.url ?? "", "http://fake"), request, await text(request));
    if (!answer) return void response.destroy();
    if (Symbol.asyncIterator in Object(answer.body)) {
      response.writeHead(answer.status ?? 200, answer.headers);
      return pipeline(answer.body as AsyncIterable<string>, response);
    }
    const raw = typeof answer.body === "string" || answer.body instanceof Uint8Array;
    response.writeHead(answer.status ?? 200, {
      "content-type": raw ? "text/plain" : "application/json",
      ...answer.headers,
    });
    response.end(raw ? answer.body : JSON.stringify(answer.body));
  }
  const server = createServer(
    (request, response) => void handleRequest(request, response).catch(() => response.destroy()),
  );
  // A timeout could close an idle connection just as a slow client reuses it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
