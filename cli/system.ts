// The `stop`, `status`, `doctor`, `spend` and `open` commands.
import { existsSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import { getErrorMessage, DomainError } from "../domain/core/errors.ts";
import { runCheck, type Check } from "../domain/core/health.ts";
import { formatUsd } from "../domain/core/money.ts";
import { formatModelLabel } from "../domain/llm/label.ts";
import type { SpendRow } from "../domain/llm/spend.ts";
import { isRunning, stopOrphanedProcesses, waitUntil } from "../stack/children.ts";
import { isHomeInUse, lockHome, findRunningServer } from "../stack/home.ts";
import { appendAdvice } from "./advice.ts";
import { createClient, connectClient, loadCurrentSettings, readJson, createSignInLink, loadToken } from "./client.ts";
import {
  formatGrouped,
  joinParagraphs,
  quoteShellWord,
  writeStatusMessage,
  formatSeconds,
  renderTable,
  wrapText,
  type Output,
} from "./output.ts";

const STOP_TIMEOUT_MS = 120_000;

export async function stopServer(): Promise<Output> {
  const { COUNCIL_HOME: home, COUNCIL_URL: remoteUrl } = loadCurrentSettings();
  if (remoteUrl !== undefined)
    throw new DomainError("invalid", "COUNCIL_URL is set, and only a local server can be stopped. Unset it.");
  await waitUntil(() => findRunningServer(home) !== undefined || !isHomeInUse(home), STOP_TIMEOUT_MS);
  const server = findRunningServer(home);
  if (server) process.kill(server.pid, "SIGTERM");
  if (!(await waitUntil(() => !isHomeInUse(home), STOP_TIMEOUT_MS))) {
    throw new DomainError(
      "unavailable",
      `The server has not stopped within ${STOP_TIMEOUT_MS / 1_000} seconds. Its log is in ${home}/logs.`,
    );
  }
  if (server) {
    await waitUntil(() => !isRunning(server.pid, "council"), 5_000);
  } else if (existsSync(home)) {
    const lock = lockHome(home);
    await stopOrphanedProcesses(home).finally(() => lock.release());
  }
  return { data: { stopped: server !== undefined }, text: () => (server ? "Stopped." : "No server was running.") };
}

export async function showStatus(): Promise<Output> {
  const settings = loadCurrentSettings();
  const url = settings.COUNCIL_URL ?? findRunningServer(settings.COUNCIL_HOME)?.url;
  if (url === undefined) {
    const renderText = (): string => `No server is running on ${settings.COUNCIL_HOME}. \`council serve\` starts one.`;
    return { data: { running: false, pid: null, url: null }, text: renderText, failed: true };
  }
  const status = await readJson(createClient(url, loadToken(settings)).status.$get());
  await (
    await connectClient(settings)
  ).status
    .$get()
    .catch((error: unknown) => writeStatusMessage(getErrorMessage(error)));
  const { pid, home, market, temporal } = status;
  const rows = [
    ["API", `${url} (pid ${pid})`],
    ["Home", home],
    ["Prices", `${market.source}, on ${market.date}`],
    ["Temporal", `${temporal.address}, namespace ${temporal.namespace}`],
    ["Temporal UI", temporal.uiUrl],
    ["Temporal CLI", temporal.program],
  ];
  return {
    data: { running: true, url, ...status },
    text: () =>
      renderTable(
        [],
        rows.filter(([, value]) => value),
      ),
  };
}

async function checkPrograms(settings: Settings): Promise<Check[]> {
  const [{ findPostgres, findTemporal }, { readPostgresVersion }] = await Promise.all([
    import("../stack/programs.ts"),
    import("../stack/postgres.ts"),
  ]);
  const isLocal = settings.COUNCIL_URL === undefined;
  return Promise.all([
    runCheck("Node", () => Promise.resolve(`${process.version} at ${process.execPath}`)),
    ...(isLocal && settings.TEMPORAL_ADDRESS === undefined ? [runCheck("Temporal's program", findTemporal)] : []),
    ...(isLocal && settings.DATABASE_URL === undefined
      ? [runCheck("Postgres's programs", () => findPostgres(readPostgresVersion(settings.COUNCIL_HOME)))]
      : []),
  ]);
}

/** Appends the command that follows the check's advice to its detail. */
export function appendCommand(check: Check): Check {
  const { detail, advice } = check;
  const commandsByCode: Record<string, string> = {
    "start-worker": "Run `council worker`.",
    "list-models": "`council models list` lists them.",
    "pull-model": `With Ollama: ollama pull ${quoteShellWord(advice?.id ?? "")}`,
    "set-up-model": "`council open` prints a link to the dashboard.",
  };
  const command = advice && commandsByCode[advice.code];
  return { ...check, detail: command ? `${detail} ${command}` : appendAdvice([detail], advice).join() };
}

export async function runDoctor(): Promise<Output> {
  const checks: Check[] = [];
  let stage = "Settings";
  try {
    const settings = loadCurrentSettings();
    checks.push(...(await checkPrograms(settings)));
    stage = "Server";
    if (checks.every((check) => check.status === "ok"))
      checks.push(...(await readJson((await connectClient(settings)).doctor.$get())).map(appendCommand));
  } catch (error) {
    checks.push({ name: stage, status: "failed", detail: getErrorMessage(error) });
  }
  const renderText = (): string =>
    checks.map((check) => wrapText(`${check.name}: ${check.detail}`, check.status.padEnd(9))).join("\n");
  const failed = checks.some((check) => check.status === "failed");
  return { data: { ok: !failed, checks }, text: renderText, failed };
}

function renderSpendTable(heading: string, rows: SpendRow[], formatLabel = (key: string): string => key): string {
  return renderTable(
    [heading, ">Calls", ">Cost", ">Input", ">Cached", ">Output", ">Searches", ">Mean time", ">p95"],
    rows.map((row) => [
      formatLabel(row.key),
      formatGrouped(row.calls),
      formatUsd(row.costUsd),
      ...[row.inputTokens, row.cachedTokens, row.outputTokens, row.searches].map(formatGrouped),
      ...[row.meanLatencyMs, row.p95LatencyMs].map(formatSeconds),
    ]),
  );
}

export async function showSpending({ month }: { month?: string }): Promise<Output> {
  const data = await readJson((await connectClient()).spend.$get({ query: { month } }));
  const renderText = (): string =>
    joinParagraphs(
      `${data.month}: ${formatUsd(data.spentUsd)} spent of ${formatUsd(data.budgetUsd)}, and ${formatUsd(data.reservedUsd)} reserved for calls in flight.`,
      Number(data.possiblyBilledUsd) > 0 &&
        `${formatUsd(data.possiblyBilledUsd)} of it is for calls that got no answer, and may have been billed.`,
      ...(data.byModel.length > 0
        ? [
            renderSpendTable("Portfolio or job", data.byPortfolio),
            renderSpendTable("Role", data.byRole),
            renderSpendTable("Model", data.byModel, formatModelLabel),
          ]
        : []),
    );
  return { data, text: renderText };
}

export async function openDashboard(): Promise<Output> {
  const settings = loadCurrentSettings();
  const client = await connectClient(settings);
  const link = await createSignInLink(
    client,
    settings.COUNCIL_URL ?? findRunningServer(settings.COUNCIL_HOME)?.url ?? "",
  );
  return { data: { link }, text: () => `This link signs one browser in, within 15 minutes:\n${link}` };
}
