import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { sql } from "drizzle-orm";
import { startRestartableService } from "../../workers/restart.ts";
import { generatePriceFiles } from "../support/fixtures.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { waitUntil } from "../support/rest.ts";
import { startTestService } from "../support/service.ts";

const PATH = "/settings/price-source";

test("switching the price source stores it, and restarts the server on the same port", async () => {
  const yahoo = await serveOnLoopback(() => ({ status: 404, body: "" }));
  const env = { COUNCIL_MARKET: "", COUNCIL_YAHOO_URL: yahoo.url };
  const service = await startTestService(env, {}, startRestartableService);
  const getSource = () =>
    service.get("/status").then(
      ({ market }) => market.source,
      () => undefined,
    );
  try {
    expect(await service.post(PATH, { source: "yahoo" })).toEqual({ isRestarting: false });
    const { db } = service.dependencies;
    await db.execute(
      sql`insert into jobs (id, kind, input, request_hash, max_cost_usd, status) values ('bt-1', 'backtest', '{}', '', 1, 'running')`,
    );
    await expect(service.post(PATH, { source: "files" })).rejects.toThrow("cannot change while bt-1 is running");
    await db.execute(sql`delete from jobs`);
    expect(existsSync(join(service.home, ".env"))).toBe(false);

    expect(await service.post(PATH, { source: "files" })).toEqual({ isRestarting: true });
    await waitUntil(async () => (await getSource()) === "files");
    expect(readFileSync(join(service.home, ".env"), "utf8")).toBe("COUNCIL_MARKET=files\n");
    await service.importPrices(generatePriceFiles(["SPY"], "2024-01-02"));
    await service.post("/advance", { date: "2024-02-01" });
    expect((await service.get("/status")).market.date).toBe("2024-02-01");

    await service.post(PATH, { source: "yahoo" });
    await waitUntil(async () => (await getSource()) === "yahoo");
  } finally {
    await Promise.all([service.stop(), yahoo.close()]);
  }
});
