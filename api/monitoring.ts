// The health check and the Prometheus metrics.
import { Hono } from "hono";
import type { Services } from "../services/index.ts";
import type { ApiContext } from "./context.ts";
import type { TokenGuard } from "./token.ts";

const COUNTED_ENTITIES = ["runs", "proposals", "orders", "backtests", "slots", "schedules", "alerts"];

export function createHealthRoute(listUnavailableServers: ApiContext["listUnavailableServers"]): Hono {
  return new Hono().get("/healthz", async (c) => {
    const unavailableServers = await listUnavailableServers();
    return unavailableServers.length === 0
      ? c.json({ status: "ok" })
      : c.json({ status: "down", down: unavailableServers }, 503);
  });
}

export function createMetricsRoute({ system }: Services, { requireBearer }: TokenGuard): Hono {
  return new Hono().get("/metrics", requireBearer, async (c) => {
    const [{ Gauge, Registry }, { counts, spentUsd, budgetUsd }] = await Promise.all([
      import("prom-client"),
      system.getMetrics(),
    ]);
    const registry = new Registry();
    const createGauge = (name: string, help: string, labelNames: string[] = []) =>
      new Gauge({ name, help, labelNames, registers: [registry] });
    for (const name of COUNTED_ENTITIES) {
      const stateGauge = createGauge(`council_${name}`, `Stored ${name}, by state`, ["state"]);
      if (name === "schedules") stateGauge.set({ state: "overdue" }, 0);
      for (const { kind, state, count } of counts) if (kind === name) stateGauge.set({ state }, count);
    }
    createGauge("council_month_spent_usd", "Model spending this month").set(Number(spentUsd));
    createGauge("council_month_budget_usd", "The cap on it").set(Number(budgetUsd));
    createGauge("process_resident_memory_bytes", "Of the process that serves the API").set(process.memoryUsage.rss());
    return c.text(await registry.metrics(), 200, { "content-type": registry.contentType });
  });
}
