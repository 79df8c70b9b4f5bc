// A Postgres-backed cache for market lookups, which also merges concurrent requests for one key.
import type { Db } from "../../db/database.ts";
import { readCache, writeCache } from "../../db/market/cache.ts";
import { getErrorMessage } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { ByTicker, LookupResult } from "../../domain/market/market.ts";

type LookupResults<Value> = Map<string, LookupResult<Value>>;
/** The loads in progress, by key. */
export type PendingLoads<Value> = Map<string, Promise<LookupResults<Value>>>;

export function toFailedLookup(source: string, error: unknown): LookupResult<never> {
  const isSchemaError = error instanceof Error && error.name === "ZodError";
  const reason = isSchemaError ? "its answer has an unexpected form" : toSingleLine(getErrorMessage(error), 160);
  return { missing: `${source} failed: ${reason}`, failed: true };
}

function createTickerLookup<Value>(results: LookupResults<Value>): ByTicker<Value> {
  return (ticker) => results.get(ticker) ?? { missing: "it was not looked up" };
}

/** Wraps `load` so that concurrent requests for the same key share one call. */
function deduplicateLoads<Value>(
  pendingLoads: PendingLoads<Value>,
  load: (keys: string[]) => Promise<LookupResults<Value>>,
): (keys: readonly string[]) => Promise<ByTicker<Value>> {
  return async (keys) => {
    const newKeys = [...new Set(keys)].filter((key) => !pendingLoads.has(key));
    if (newKeys.length > 0) {
      const pendingLoad = load(newKeys).finally(() => newKeys.forEach((key) => pendingLoads.delete(key)));
      for (const key of newKeys) pendingLoads.set(key, pendingLoad);
    }
    const batches = await Promise.all(new Set(keys.flatMap((key) => pendingLoads.get(key) ?? [])));
    return createTickerLookup(new Map(batches.flatMap((batch) => [...batch])));
  };
}

export interface CachedLoader<Value> {
  get(this: void, keys: readonly string[]): Promise<ByTicker<Value>>;
  /** Fetches from the source regardless of the cached entry's age. */
  refresh(this: void, keys: readonly string[]): Promise<ByTicker<Value>>;
}

/**
 * Caches the results of `fetchMany` in Postgres for `lifetimeMs`, which may be Infinity. Failures are not cached.
 * Loaders that are given the same `pendingLoads` merge their concurrent requests.
 */
export function createCachedLoader<Value>(
  { db, now }: { db: Db; now: () => Date },
  kind: string,
  lifetimeMs: number,
  fetchMany: (keys: string[]) => Promise<LookupResults<Value>>,
  pendingLoads: PendingLoads<Value> = new Map(),
): CachedLoader<Value> {
  async function fetchAndStore(keys: string[]): Promise<LookupResults<Value>> {
    if (keys.length === 0) return new Map();
    const fetched = await fetchMany(keys);
    const cacheableEntries = [...fetched].filter(([, result]) => !("failed" in result));
    await writeCache(db, kind, cacheableEntries, now());
    return fetched;
  }
  return {
    get: deduplicateLoads(pendingLoads, async (keys) => {
      const storedAfter = new Date(Math.max(0, now().getTime() - lifetimeMs));
      const stored = (await readCache(db, kind, keys, storedAfter)) as LookupResults<Value>;
      return new Map([...stored, ...(await fetchAndStore(keys.filter((key) => !stored.has(key))))]);
    }),
    refresh: async (keys) => createTickerLookup(await fetchAndStore([...new Set(keys)])),
  };
}

/** Adapts `fetchOne` to a batch fetcher. Keys are fetched concurrently, and a failure affects only its own key. */
export function createPerKeyFetcher<Value>(
  source: string,
  fetchOne: (key: string) => Promise<Value>,
): (keys: string[]) => Promise<LookupResults<Value>> {
  const fetchEntry = (key: string): Promise<[string, LookupResult<Value>]> =>
    fetchOne(key).then(
      (value) => [key, { value }],
      (error: unknown) => [key, toFailedLookup(source, error)],
    );
  return async (keys) => new Map(await Promise.all(keys.map(fetchEntry)));
}
