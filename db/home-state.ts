// Reads and writes the key-value state that is global to a `COUNCIL_HOME`.
import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import type { IsoDate } from "../domain/core/dates.ts";
import type { Db } from "./database.ts";
import { homeState } from "./schema/home.ts";

const SCHEMAS = {
  /** The market date for imported prices. Defaults to the last imported date. */
  marketDate: z.object({ date: z.iso.date() }),
  /** The key from which review codes are derived. */
  reviewSecret: z.object({ secret: z.string() }),
  /** The code revision with which running workflows were started, keyed by workflow type. */
  workflowRevisions: z.record(z.string(), z.int()),
};
type Key = keyof typeof SCHEMAS;
type Value<Name extends Key> = z.infer<(typeof SCHEMAS)[Name]>;

export async function findHomeState<Name extends Key>(db: Db, key: Name): Promise<Value<Name> | undefined> {
  const [row] = await db.select().from(homeState).where(eq(homeState.key, key));
  return row && (SCHEMAS[key].parse(row.value) as Value<Name>);
}

/** A `value` of null deletes the key. */
export async function saveHomeState<Name extends Key>(db: Db, key: Name, value: Value<Name> | null): Promise<void> {
  if (value === null) await db.delete(homeState).where(eq(homeState.key, key));
  else await db.insert(homeState).values({ key, value }).onConflictDoUpdate({ target: homeState.key, set: { value } });
}

/** The date of imported prices: the stored market date, or else the last imported day. */
export async function findMarketDate(db: Db): Promise<IsoDate | undefined> {
  const { rows } = await db.execute<{ date: IsoDate | null }>(sql`
    select coalesce(
      (select value ->> 'date' from home_state where key = 'marketDate'),
      (select max(last_date)::text from price_series where source = 'files')) as date`);
  return rows[0]?.date ?? undefined;
}
