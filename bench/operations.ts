// Benchmarks of scheduled runs, end-of-day processing and worker restarts.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import { startCluster } from "../tests/chaos/cluster.ts";
import { createProposalScript, startFakeModels } from "../tests/support/fake-models.ts";
import { waitUntil } from "../tests/support/rest.ts";
import {
  getDatabaseUrl,
  generatePriceFiles,
  reportMeasurement,
  measureCommand,
  measureDuration,
  runWithServer,
} from "./harness.ts";

const PORTFOLIOS = 1_000;
const LEAD_MS = 60_000;

/** Of a process and all beneath it, with shared pages counted once. Linux only. */
function measureProcessTreeMemory(pid: string): number {
  const children = execFileSync("sh", ["-c", `cat /proc/${pid}/task/*/children 2>/dev/null; true`], {
    encoding: "utf8",
  })
    .split(" ")
    .filter(Boolean);
  // A Postgres backend can exit between the listing and this read.
  const { stdout: memory } = spawnSync("cat", [`/proc/${pid}/smaps_rollup`], { encoding: "utf8" });
  const own = Number(/^Pss:\s+(\d+)/m.exec(memory)?.[1] ?? 0) / 1_024;
  return children.reduce((total, child) => total + measureProcessTreeMemory(child), own);
}

export function benchmarkSchedules(): Promise<void> {
  return runWithServer({}, async (rest, user) => {
    const watchlist = ["AAA", "BBB", "CCC", "DDD", "EEE"];
    await rest.importPrices(generatePriceFiles(watchlist, "2023-01-01"));
    const due = new Date(Math.ceil((Date.now() + LEAD_MS) / 1_000) * 1_000);
    const schedule = {
      cron: `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`,
      timezone: "UTC",
    };
    const persona = { llm_provider: "mock", agent_mode: "research", watchlist, schedule };
    const adding = await measureDuration(() =>
      pLimit(4).map(Array.from({ length: PORTFOLIOS }), () => rest.add(persona)),
    );
    reportMeasurement(`Adding ${PORTFOLIOS} scheduled personas, REST`, adding / 1_000, "s");
    if (Date.now() > due.getTime()) throw new Error("They fell due before all were added");
    const db = new pg.Client(getDatabaseUrl(user));
    await db.connect();
    const { pid } = JSON.parse(readFileSync(join(user.home, "server.json"), "utf8")) as { pid: number };
    let peak = 0;
    while (
      (await db.query("select 1 from proposals where status = 'pending'")).rowCount !== PORTFOLIOS &&
      Date.now() < due.getTime() + 600_000
    ) {
      peak = Math.max(peak, measureProcessTreeMemory(String(pid)));
      await sleep(2_000);
    }
    const { rows } = await db.query<{ last: Date; made: string }>(
      "select max(created_at) as last, count(*) as made from proposals",
    );
    await db.end();
    reportMeasurement(
      `  all due at once, ${persona.agent_mode} mode: to the last of ${rows[0]?.made} proposals`,
      (Number(rows[0]?.last) - due.getTime()) / 1_000,
      "s",
      { atMost: 120 },
    );
    reportMeasurement("  peak memory of the server, Temporal and Postgres", peak, "MB", { atMost: 1_500 });
    reportMeasurement("  listing them, REST", await measureDuration(() => rest.get("/portfolios")), "ms");
    reportMeasurement("  listing their schedules, CLI", await measureCommand(user, "schedule", "list"), "ms");
  });
}

export async function benchmarkEndOfDay(): Promise<void> {
  for (const [holdings, from] of [
    [20, "2024-03-14"],
    [50, "2020-03-16"],
  ] as const) {
    await runWithServer({ COUNCIL_AS_OF: from }, async (rest, user) => {
      const tickers = Array.from({ length: holdings }, (_, index) => `T${index}`);
      await rest.importPrices(generatePriceFiles([...tickers, "SPY"], "2020-01-01"));
      const id = await rest.add({ llm_provider: "mock", initial_amount: 1e6 });
      for (const ticker of tickers)
        await rest.post(`/portfolios/${id}/trades`, { action: "BUY", ticker, quantity: 10, stopLossPrice: "0.01" });

      reportMeasurement(
        `Catching up ${holdings} holdings from ${from} to 2025-03-14, REST`,
        await measureDuration(() => rest.post("/advance", { date: "latest" })),
        "ms",
      );
      reportMeasurement("  its performance, CLI", await measureCommand(user, "portfolio", "performance", id), "ms");
    });
  }
}

export async function benchmarkRestart(): Promise<void> {
  const models = await startFakeModels();
  const cluster = await startCluster(models.env);
  try {
    const id = await cluster.rest.add();
    models.script = () => new Promise(() => undefined);
    const run = await cluster.rest.post(`/portfolios/${id}/runs`);
    await waitUntil(() => models.requests.length === 1);
    await sleep(1_500);
    const asked = Promise.withResolvers<number>();
    models.script = (seen) => (asked.resolve(performance.now()), createProposalScript()(seen));
    const killedAt = performance.now();
    await Promise.all([cluster.kill("worker-1"), cluster.kill("worker-2")]);
    await cluster.allUp();
    const upAt = performance.now();
    reportMeasurement(
      "Both workers killed in a call: from their restart to the call's retry",
      (await asked.promise) - upAt,
      "ms",
      { atMost: 5_000 },
    );
    reportMeasurement("  from the kill", (await asked.promise) - killedAt, "ms");
    await cluster.rest.finish(run.id);
  } finally {
    await Promise.all([cluster.stop(), models.close()]);
  }
}
