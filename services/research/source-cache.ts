// Caches the vendor responses behind the filing tools, and merges the concurrent requests of parallel tool calls.
import type { Db } from "../../db/database.ts";
import { pruneCache } from "../../db/market/cache.ts";
import { DAY_MS } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import type { ByTicker, LookupResult } from "../../domain/market/market.ts";
import { createCachedLoader, createPerKeyFetcher, type PendingLoads } from "../market/cache.ts";
import type { ResearchContext } from "./context.ts";

/** An entry with a finite lifetime is deleted at this age, because keys such as search queries are rarely reused. */
const RETENTION_MS = 7 * DAY_MS;

export interface CachePolicy {
  kind: string;
  /** The vendor's name, for error messages. */
  source: string;
  /** At most `RETENTION_MS`, or Infinity for an immutable document. */
  lifetimeMs: number;
}

const pendingLoadsByDb = new WeakMap<Db, Map<string, PendingLoads<unknown>>>();

/** Returns a result for each of `keys`. A failure affects only its own key, and is not cached. */
export function loadCachedResults<Value>(
  { db, now }: Pick<ResearchContext, "db" | "now">,
  { kind, source, lifetimeMs }: CachePolicy,
  keys: readonly string[],
  fetchValue: (key: string) => Promise<Value>,
): Promise<ByTicker<Value>> {
  const pendingLoads = pendingLoadsByDb
    .getOrInsertComputed(db, () => new Map())
    .getOrInsertComputed(`${kind}/${lifetimeMs}`, () => new Map()) as PendingLoads<Value>;
  async function fetchMissing(missingKeys: string[]): Promise<Map<string, LookupResult<Value>>> {
    if (lifetimeMs !== Infinity) await pruneCache(db, kind, new Date(now().getTime() - RETENTION_MS));
    return createPerKeyFetcher(source, fetchValue)(missingKeys);
  }
  return createCachedLoader({ db, now }, kind, lifetimeMs, fetchMissing, pendingLoads).get(keys);
}

/** Throws a `DomainError` if the source fails. */
export async function loadCachedValue<Value>(
  context: Pick<ResearchContext, "db" | "now">,
  policy: CachePolicy,
  key: string,
  fetchValue: () => Promise<Value>,
): Promise<Value> {
  const result = (await loadCachedResults(context, policy, [key], fetchValue))(key);
  if (result.missing !== undefined) throw new DomainError("unavailable", result.missing);
  return result.value;
}
