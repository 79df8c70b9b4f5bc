// Stores cached responses of market data sources.
import { and, eq, gt, inArray, lt, sql } from "drizzle-orm";
import type { Db } from "../database.ts";
import { marketCache } from "../schema/market.ts";

export async function readCache(
  db: Db,
  kind: string,
  keys: string[],
  storedAfter: Date,
): Promise<Map<string, unknown>> {
  const rows = await db
    .select({ key: marketCache.key, value: marketCache.value })
    .from(marketCache)
    .where(and(eq(marketCache.kind, kind), inArray(marketCache.key, keys), gt(marketCache.storedAt, storedAfter)));
  return new Map(rows.map(({ key, value }) => [key, value]));
}

export async function writeCache(db: Db, kind: string, entries: [string, unknown][], storedAt: Date): Promise<void> {
  if (entries.length === 0) return;
  // All writers insert in key order, to prevent deadlocks.
  const rows = entries
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([key, value]) => ({ kind, key, value, storedAt }));
  await db
    .insert(marketCache)
    .values(rows)
    .onConflictDoUpdate({ target: [marketCache.kind, marketCache.key], set: { value: sql`excluded.value`, storedAt } });
}

export async function pruneCache(db: Db, kind: string, storedBefore: Date): Promise<void> {
  await db.delete(marketCache).where(and(eq(marketCache.kind, kind), lt(marketCache.storedAt, storedBefore)));
}
