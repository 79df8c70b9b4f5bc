import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import { createIsolatedServers, startTestService } from "../support/service.ts";

/** Creates a database with the first `migrationCount` migrations applied, and executes `seedSql` in it. */
async function createReleasedDatabase(migrationCount, seedSql) {
  const env = await createIsolatedServers();
  const migrationsDirectory = mkdtempSync(join(tmpdir(), "council-migrations-"));
  cpSync("db/migrations", migrationsDirectory, { recursive: true });
  const journalPath = join(migrationsDirectory, "meta", "_journal.json");
  const journal = JSON.parse(readFileSync(journalPath, "utf8"));
  writeFileSync(journalPath, JSON.stringify({ ...journal, entries: journal.entries.slice(0, migrationCount) }));
  const db = drizzle(env.DATABASE_URL);
  await migrate(db, { migrationsFolder: migrationsDirectory });
  await db.execute(seedSql);
  await db.$client.end();
  rmSync(migrationsDirectory, { recursive: true });
  return env;
}

test("the migrations preserve prices stored by 0.1.0, and compute their bar count", async () => {
  const env = await createReleasedDatabase(
    2,
    `insert into price_series values ('files', 'OLD', 'Old Co', 'USD', '[]', '[]', '2024-01-02', '2024-01-03', now());
     insert into price_years values ('files', 'OLD', 2024, '[["01-02",1,2,1,2,100],["01-03",2,3,2,3,200]]')`,
  );
  const service = await startTestService(env);
  try {
    expect(await service.get("/prices")).toMatchObject([{ ticker: "OLD", bars: 2, to: "2024-01-03" }]);
    expect((await service.get("/prices/OLD")).bars).toMatchObject([{ close: "2.00" }, { close: "3.00" }]);
  } finally {
    await service.stop();
  }
});

test("the migrations preserve the market date of a 0.2.0 replay, and backfill former_tickers", async () => {
  const env = await createReleasedDatabase(
    5,
    `insert into price_series values ('files', 'OLD', null, 'USD', '[]', '[]', '2024-01-02', '2024-12-31', now());
     insert into portfolios (id, persona_version, starting_amount, cash_floor, cash, lots, price_source, kept_through)
     values ('old/shadow/files', 0, 100, 0, 100, '[]', 'files', '2024-01-03');
     insert into ledger_entries (portfolio_id, cause, kind, date, entry, cash_after)
     values ('old/shadow/files', 'sale', 'SELL', '2024-01-03', '{"ticker": "OLD"}', 100)`,
  );
  const service = await startTestService(env, { worker: false });
  try {
    expect((await service.get("/status")).market.date).toBe("2024-01-03");
    const { rows } = await service.dependencies.db.execute("select former_tickers from portfolios");
    expect(rows).toEqual([{ former_tickers: { OLD: "2024-01-03" } }]);
  } finally {
    await service.stop();
  }
});
