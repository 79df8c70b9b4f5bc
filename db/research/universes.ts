// Stores universes.
import { and, count, countDistinct, eq, gt, isNull, lte, min, or, sql } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { MemberInterval } from "../../domain/research/membership.ts";
import type { UniverseSummary } from "../../domain/research/universe.ts";
import { insertInBatches, type Db } from "../database.ts";
import { universeMembers, universes } from "../schema/universes.ts";

const { universe, ticker, startDate, endDate } = universeMembers;

export async function listUniverseNames(db: Db): Promise<string[]> {
  const rows = await db.select({ name: universes.name }).from(universes).orderBy(universes.name);
  return rows.map(({ name }) => name);
}

async function createNotFoundError(db: Db, name: string): Promise<DomainError> {
  const names = await listUniverseNames(db);
  const alternatives = names.length > 0 ? `The imported ones are: ${names.join(", ")}.` : "None has been imported.";
  return new DomainError("not-found", `There is no universe ${toSingleLine(name, 40)}. ${alternatives}`);
}

/** Summarizes every universe, or only the one called `name`. */
export function listUniverses(db: Db, name?: string): Promise<UniverseSummary[]> {
  return db
    .select({
      name: universes.name,
      isDated: universes.isDated,
      memberCount: count(sql`case when ${endDate} is null then 1 end`),
      tickerCount: countDistinct(ticker),
      firstDate: min(startDate),
      lastDate: sql<IsoDate | null>`greatest(max(${startDate}), max(${endDate}))::text`,
    })
    .from(universes)
    .innerJoin(universeMembers, eq(universe, universes.name))
    .where(name === undefined ? undefined : eq(universes.name, name))
    .groupBy(universes.name)
    .orderBy(universes.name);
}

/** Throws `not-found` if the universe `name` was not imported. */
export async function loadUniverse(db: Db, name: string): Promise<UniverseSummary> {
  const [summary] = await listUniverses(db, name.toLowerCase());
  if (!summary) throw await createNotFoundError(db, name);
  return summary;
}

export function loadIntervals(db: Db, name: string): Promise<MemberInterval[]> {
  return db.select({ ticker, startDate, endDate }).from(universeMembers).where(eq(universe, name));
}

/**
 * Returns the sorted members of the universe `name` on `date`. Throws `not-found` if it was not imported, and `invalid`
 * if it has no member on `date`.
 */
export async function loadUniverseMembers(db: Db, name: string, date: IsoDate): Promise<string[]> {
  const [row] = await db
    .select({ tickers: sql<string | null>`string_agg(${ticker}, ' ')` })
    .from(universeMembers)
    .where(
      and(
        eq(universe, name.toLowerCase()),
        or(isNull(startDate), lte(startDate, date)),
        or(isNull(endDate), gt(endDate, date)),
      ),
    );
  if (row?.tickers) return row.tickers.split(" ").sort();
  await loadUniverse(db, name);
  // The message omits the universe's first date, which is in the future for a backtest.
  throw new DomainError("invalid", `The universe ${name} has no members on ${date}.`);
}

/** Creates or replaces a universe. `tx` must be a transaction. */
export async function saveUniverse(
  tx: Db,
  name: string,
  isDated: boolean,
  intervals: readonly MemberInterval[],
): Promise<void> {
  await tx.delete(universes).where(eq(universes.name, name));
  await tx.insert(universes).values({ name, isDated });
  const rows = intervals.map((interval) => ({ universe: name, ...interval }));
  await insertInBatches(rows, (batch) => tx.insert(universeMembers).values(batch));
}

export async function deleteUniverse(db: Db, name: string): Promise<void> {
  const deleted = await db.delete(universes).where(eq(universes.name, name)).returning();
  if (deleted.length === 0) throw await createNotFoundError(db, name);
}
