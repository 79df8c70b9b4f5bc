// Starts the HTTP servers for the API and for a worker's health check.
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Hono } from "hono";
import { createApp } from "../api/app.ts";
import type { ServerInfo } from "../api/context.ts";
import { createHealthRoute } from "../api/monitoring.ts";
import { getBuildPath } from "../config/built.ts";
import { computeFingerprint, DEFAULT_PORT } from "../config/settings.ts";
import { createSessionStore } from "../db/sessions.ts";
import { DomainError } from "../domain/core/errors.ts";
import { createServices } from "../services/index.ts";
import type { ServerDependencies } from "./dependencies.ts";
import { listUnavailableServers } from "./health.ts";

export interface HttpServer {
  url: string;
  stop(this: void): Promise<void>;
}

async function listenOnPort(server: Server, host: string, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, host), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" && port === undefined) return listenOnPort(server, host, 0);
    throw new DomainError(
      "unavailable",
      `Cannot listen on ${host}:${port ?? DEFAULT_PORT} (${code}). Check COUNCIL_HOST and COUNCIL_PORT.`,
    );
  }
}

export function startApi(
  dependencies: ServerDependencies,
  token: string,
  facts: ServerInfo,
  port = dependencies.settings.COUNCIL_PORT,
): Promise<HttpServer> {
  const { settings, getSettings, db, now, reportError: reportFault } = dependencies;
  const app = createApp({
    services: createServices(dependencies),
    sessions: createSessionStore(db, token, now),
    now,
    token,
    serverInfo: facts,
    reportError: reportFault,
    dashboardDirectory: getBuildPath("dashboard"),
    getSettingFingerprint: (name) => computeFingerprint(getSettings(), name, token),
    listUnavailableServers: () => listUnavailableServers(dependencies),
  });
  return startHttpServer(app, settings.COUNCIL_HOST, port);
}

/** Starts an HTTP server with only `/healthz`, for a process that does not serve the API. */
export function startHealthCheck(dependencies: ServerDependencies): Promise<HttpServer> {
  return startHttpServer(
    createHealthRoute(() => listUnavailableServers(dependencies)),
    dependencies.settings.COUNCIL_HOST,
    dependencies.settings.COUNCIL_WORKER_PORT,
  );
}

async function startHttpServer(
  app: Hono,
  requestedHost: string,
  requestedPort: number | undefined,
): Promise<HttpServer> {
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  await listenOnPort(server, requestedHost, requestedPort);
  const { address, port } = server.address() as AddressInfo;
  const host =
    address === "0.0.0.0" || address === "::" ? "127.0.0.1" : address.includes(":") ? `[${address}]` : address;
  return {
    url: `http://${host}:${port}`,
    async stop() {
      const closed = once(server.close(), "close");
      // Long-polling connections would prevent the server from closing.
      const timer = setTimeout(() => server.closeAllConnections(), 1_000);
      await closed;
      clearTimeout(timer);
    },
  };
}
