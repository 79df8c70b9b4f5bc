// The `serve`, `api` and `worker` commands.
import { join } from "node:path";
import { assertServable, type Settings } from "../config/settings.ts";
import { DomainError } from "../domain/core/errors.ts";
import { lockHome } from "../stack/home.ts";
import { startStack } from "../stack/stack.ts";
import type { Service, ServiceOptions } from "../workers/service.ts";
import { createClient, loadCurrentSettings, createSignInLink } from "./client.ts";
import { printOutput, writeStatusMessage, renderTable } from "./output.ts";

/**
 * Resolves on the first SIGINT, SIGTERM or SIGHUP. Later signals are ignored, because npm and the launcher each forward
 * one.
 */
function waitForShutdownSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
}

/**
 * Runs the service until `callback` settles, then stops it. `callback` receives a promise that resolves on a shutdown
 * signal.
 */
export async function runWithService<Result>(
  settings: Settings,
  options: ServiceOptions & { isRestartable?: boolean },
  callback: (service: Service, stopped: Promise<unknown>) => Promise<Result>,
): Promise<Result> {
  assertServable(settings);
  const shutdownRequested = waitForShutdownSignal();
  // Workers store nothing in the home directory, so only the API locks it.
  const lock = options.api ? lockHome(settings.COUNCIL_HOME) : undefined;
  // The working directory may be deleted while the server runs.
  process.chdir("/");
  // The stack runs every deferred shutdown step, even if one throws.
  const resources = new AsyncDisposableStack();
  resources.defer(() => lock?.release());
  try {
    const externalStack = {
      databaseUrl: settings.DATABASE_URL ?? "",
      temporal: undefined,
      stop: () => Promise.resolve(),
    };
    // Importing the service and starting the servers each take about a second, so they run concurrently.
    const startupTasks = [
      lock ? startStack(settings, writeStatusMessage) : Promise.resolve(externalStack),
      options.isRestartable
        ? import("../workers/restart.ts").then(({ startRestartableService }) => startRestartableService)
        : import("../workers/service.ts").then(({ startService }) => startService),
    ] as const;
    const [stackResult] = await Promise.allSettled(startupTasks);
    if (stackResult.status === "fulfilled") resources.defer(stackResult.value.stop);
    const [stack, startService] = await Promise.all(startupTasks);
    const service = await startService(settings, stack, options);
    resources.defer(service.stop);
    if (service.url !== undefined) lock?.publish(service.url);
    return await callback(service, Promise.race([shutdownRequested, service.running]));
  } finally {
    await resources.disposeAsync();
  }
}

async function serveUntilStopped(
  options: ServiceOptions,
  flags: { json?: boolean; link?: boolean },
): Promise<undefined> {
  const settings = loadCurrentSettings();
  const missingSettings = (["DATABASE_URL", "TEMPORAL_ADDRESS"] as const).filter(
    (name) => settings[name] === undefined,
  );
  const isSingleProcess = options.api && options.worker;
  if (!isSingleProcess && missingSettings.length > 0) {
    throw new DomainError(
      "invalid",
      `A separate process needs ${missingSettings.join(" and ")}. \`council serve\` starts its own servers.`,
    );
  }
  await runWithService(
    settings,
    { ...options, isRestartable: isSingleProcess },
    async ({ url, temporalUiUrl, token: secret = "" }, stopped) => {
      const link = url && flags.link ? await createSignInLink(createClient(url, secret), url) : undefined;
      const { COUNCIL_HOME: home, COUNCIL_TOKEN: token } = settings;
      const locationRows = [
        ["Dashboard", link ?? url],
        ["API and its docs", url && `${url}/docs`],
        ["Temporal UI", temporalUiUrl],
        ["Token", url && (token === undefined ? join(home, "token") : "COUNCIL_TOKEN")],
        ["Home", url && home],
      ].filter(([, location]) => location);
      const renderText = (): string =>
        `Trade Council is running. Ctrl-C stops it.\n${renderTable([], locationRows)}`.trim();
      printOutput({ data: { pid: process.pid, url, link, temporalUiUrl, home }, text: renderText }, flags);
      await stopped;
      writeStatusMessage("Stopping…");
    },
  );
  return undefined;
}

export const runServer = (flags: { json?: boolean }): Promise<undefined> =>
  serveUntilStopped({ api: true, worker: true }, flags);
export const runApi = (flags: { json?: boolean }): Promise<undefined> =>
  serveUntilStopped({ api: true, worker: false }, flags);
export const runWorker = (flags: { json?: boolean }): Promise<undefined> =>
  serveUntilStopped({ api: false, worker: true }, flags);
