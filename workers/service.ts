// Starts and stops the API and the workers in one process.
import { setTimeout as sleep } from "node:timers/promises";
import { createLiveSettings } from "../config/live-settings.ts";
import { assertServable, type Settings } from "../config/settings.ts";
import { listenForChanges } from "../db/changes.ts";
import { migrateDatabase, openDatabase } from "../db/database.ts";
import { saveHomeState } from "../db/home-state.ts";
import { getErrorMessage, DomainError } from "../domain/core/errors.ts";
import { processDuePortfolios } from "../services/portfolio/account-events.ts";
import { loadOrCreateSecret } from "../stack/home.ts";
import type { Stack } from "../stack/stack.ts";
import { dispatchAlerts } from "./alerts.ts";
import { assembleDependencies, type ServerDependencies } from "./dependencies.ts";
import { startHealthCheck, startApi } from "./http.ts";
import { createLogger } from "./log.ts";
import { startWorkers } from "./queues.ts";
import { startReconciler } from "./reconciler.ts";
import { connectTemporal, resolveTemporalTarget, prepareNamespace } from "./temporal.ts";
import { upgradeHome } from "./upgrade.ts";

/** A separate pool, so that an approval never waits for a connection behind a backtest's calls. */
const BATCH_POOL_SIZE = 6;
/** One second longer than the workers' grace time. */
const SHUTDOWN_TIMEOUT_MS = 6_000;
const CATCH_UP_TIMEOUT_MS = 10_000;

export interface ServiceOptions {
  api: boolean;
  worker: boolean;
  now?: () => Date;
  /** Overrides the home's market date, as `now` overrides the clock. */
  marketDate?: () => string | undefined;
  /** Overrides COUNCIL_PORT. */
  port?: number;
  restart?: ServerDependencies["restart"];
}

export interface Service {
  dependencies: ServerDependencies;
  /** Undefined for a worker-only process. */
  url: string | undefined;
  token: string | undefined;
  temporalUiUrl: string | null;
  /** Rejects if a worker fails. */
  running: Promise<unknown>;
  stop(this: void): Promise<void>;
}

/**
 * Processes the days that passed while the server was off, so that the first read is current. On a live market it
 * resolves after `CATCH_UP_TIMEOUT_MS` at the latest, and the processing continues in the background.
 */
async function catchUpPortfolios(dependencies: ServerDependencies): Promise<void> {
  const { log, market, shutdownSignal } = dependencies;
  const processing = processDuePortfolios(dependencies, { signal: shutdownSignal }).catch((error: unknown) =>
    log.warn({ err: error }, "End-of-day processing failed at start-up"),
  );
  const isLive = market.source !== "files";
  await Promise.race([processing, ...(isLive ? [sleep(CATCH_UP_TIMEOUT_MS, undefined, { ref: false })] : [])]);
}

/** Starts the API, the workers or both against running Postgres and Temporal servers. They stop in reverse order. */
export async function startService(
  settings: Settings,
  { databaseUrl, temporal: embeddedTemporal }: Omit<Stack, "stop">,
  { api, worker, now = () => new Date(), marketDate, port, restart }: ServiceOptions,
): Promise<Service> {
  assertServable(settings);
  // Every step of the shutdown runs, even after one fails.
  const resources = new AsyncDisposableStack();
  const stopService = (): Promise<void> => resources.disposeAsync();
  try {
    const liveSettings = createLiveSettings(settings);
    const log = createLogger(liveSettings);
    await migrateDatabase(databaseUrl).catch((error: unknown) => {
      throw new DomainError("unavailable", `Postgres could not be prepared (DATABASE_URL): ${getErrorMessage(error)}`);
    });
    const logDatabaseError = (error: Error): void =>
      log.warn({ cause: getErrorMessage(error) }, "A database connection failed");
    const { db, close } = openDatabase(databaseUrl, logDatabaseError);
    const batchDatabase = openDatabase(databaseUrl, logDatabaseError, BATCH_POOL_SIZE);
    const changes = listenForChanges(databaseUrl);
    for (const closeConnections of [close, batchDatabase.close, () => changes.close()])
      resources.defer(closeConnections);
    const target = resolveTemporalTarget(settings, embeddedTemporal?.address);
    const temporal = await connectTemporal(target);
    resources.defer(() => temporal.connection.close());
    const shutdownController = new AbortController();
    resources.defer(() => shutdownController.abort());
    const restoreNamespace = (): Promise<void> => prepareNamespace(temporal, target.embedded);
    const temporalUiUrl = settings.COUNCIL_TEMPORAL_UI_URL ?? embeddedTemporal?.uiUrl ?? null;
    const baseDependencies = {
      settings,
      getSettings: liveSettings.getSettings,
      db,
      changes,
      temporal,
      temporalUiUrl,
      log,
      now,
      restart,
      shutdownSignal: shutdownController.signal,
    };
    const dependencies = assembleDependencies(
      { ...baseDependencies, prepareNamespace: restoreNamespace },
      databaseUrl,
      marketDate,
    );
    if (api && settings.COUNCIL_AS_OF !== undefined)
      await saveHomeState(db, "marketDate", { date: settings.COUNCIL_AS_OF });
    await upgradeHome(dependencies, { runsWorkers: worker });

    const catchUpPromise = api ? catchUpPortfolios(dependencies) : undefined;
    let running: Promise<unknown> = new Promise(() => undefined);
    if (worker) {
      const workers = await startWorkers(dependencies, batchDatabase.db, target);
      resources.defer(async () => {
        // An activity that was cancelled earlier gets no second cancellation, so its model request is aborted here.
        const timer = setTimeout(() => shutdownController.abort(), SHUTDOWN_TIMEOUT_MS);
        await workers.stop().finally(() => clearTimeout(timer));
      });
      resources.defer(await startReconciler(dependencies));
      if (dependencies.webhook) resources.defer(dispatchAlerts(dependencies));
      if (!api && settings.COUNCIL_WORKER_PORT !== undefined)
        resources.defer((await startHealthCheck(dependencies)).stop);
      running = workers.running;
    }
    if (!api) return { dependencies, url: undefined, token: undefined, temporalUiUrl, running, stop: stopService };

    const token = settings.COUNCIL_TOKEN ?? loadOrCreateSecret(settings.COUNCIL_HOME, "token");
    const temporalInfo = {
      address: target.options.address ?? "",
      namespace: target.namespace,
      uiUrl: temporalUiUrl,
      program: embeddedTemporal?.program ?? null,
    };
    await catchUpPromise;
    const httpServer = await startApi(
      dependencies,
      token,
      {
        home: settings.COUNCIL_HOME,
        publicUrl: settings.COUNCIL_PUBLIC_URL ?? null,
        temporal: temporalInfo,
      },
      port,
    );
    resources.defer(httpServer.stop);
    return { dependencies, url: httpServer.url, token, temporalUiUrl, running, stop: stopService };
  } catch (error) {
    await stopService();
    throw error;
  }
}
