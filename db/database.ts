// Opens and migrates the database, and provides advisory locks.
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { drizzle, type NodePgQueryResultHKT } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import type { PgDatabase } from "drizzle-orm/pg-core";
import pg from "pg";

/** The database, or a transaction on it. */
export type Db = PgDatabase<NodePgQueryResultHKT>;

const POOL_SIZE = 16;

export function openDatabase(
  url: string,
  onError: (error: Error) => void,
  poolSize = POOL_SIZE,
): { db: Db; close: () => Promise<void> } {
  const pool = new pg.Pool({
    connectionString: url,
    max: poolSize,
    connectionTimeoutMillis: 30_000,
    idleTimeoutMillis: 300_000,
  });
  // An `error` event with no listener terminates the process. An error on an active client also rejects its query, so
  // that listener can ignore it.
  pool.on("error", onError).on("connect", (client) => client.on("error", () => undefined));
  return { db: drizzle(pool, { casing: "snake_case" }), close: () => pool.end() };
}

/** Applies pending migrations. An advisory lock serializes processes that start concurrently. */
export async function migrateDatabase(url: string): Promise<void> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client.connect();
  try {
    await client.query("select pg_advisory_lock(hashtext('council:migrations'))");
    await migrate(drizzle(client), { migrationsFolder: join(import.meta.dirname, "migrations") });
  } finally {
    await client.end();
  }
}

/** Acquires the advisory lock `name`, which is released when `tx` ends. */
export async function acquireAdvisoryLock(tx: Db, name: string): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext(${`council:${name}`}))`);
}

export async function getServerVersion(db: Db): Promise<string> {
  const { rows } = await db.execute<{ server_version: string }>(sql`show server_version`);
  return rows[0]?.server_version ?? "";
}

/** Calls `insert` with at most `batchSize` rows at a time, because Postgres limits the parameters per statement. */
export async function insertInBatches<Row>(
  rows: readonly Row[],
  insert: (batch: Row[]) => Promise<unknown>,
  batchSize = 2_000,
): Promise<void> {
  for (let start = 0; start < rows.length; start += batchSize) await insert(rows.slice(start, start + batchSize));
}
