// Stores a backtest's frozen inputs and its graded calls.
import { and, eq, inArray, sql } from "drizzle-orm";
import type { Inputs } from "../../domain/backtest/inputs.ts";
import type { Db } from "../database.ts";
import { backtestCalls, backtestInputs } from "../schema/backtest.ts";

export async function filterStoredHashes(db: Db, hashes: string[]): Promise<Set<string>> {
  const rows = await db
    .select({ hash: backtestInputs.hash })
    .from(backtestInputs)
    .where(inArray(backtestInputs.hash, hashes));
  return new Set(rows.map(({ hash }) => hash));
}

export async function saveInputs(db: Db, hash: string, inputs: Inputs): Promise<void> {
  await db
    .insert(backtestInputs)
    .values({ hash, ...inputs })
    .onConflictDoNothing();
}

export async function loadInputs(db: Db, hash: string): Promise<Inputs> {
  const { ticker, bars, facts } = backtestInputs;
  const [inputs] = await db.select({ ticker, bars, facts }).from(backtestInputs).where(eq(backtestInputs.hash, hash));
  if (!inputs) throw new Error(`The frozen inputs with hash ${hash} were not found in backtest_inputs`);
  return inputs;
}

export async function containsNews(db: Db, hashes: string[]): Promise<boolean> {
  return (
    (await db.$count(
      backtestInputs,
      and(inArray(backtestInputs.hash, hashes), sql`json_array_length(facts -> 'news') > 0`),
    )) > 0
  );
}

export async function saveCalls(db: Db, row: typeof backtestCalls.$inferInsert): Promise<void> {
  const set = { calls: sql`excluded.calls`, snapshots: sql`excluded.snapshots` };
  await db
    .insert(backtestCalls)
    .values(row)
    .onConflictDoUpdate({ target: [backtestCalls.backtestId, backtestCalls.ticker], set });
}

export async function loadCallsText(
  db: Db,
  backtestId: string,
  ticker: string,
  part: "calls" | "snapshots",
): Promise<string> {
  const [row] = await db
    .select({ text: backtestCalls[part] })
    .from(backtestCalls)
    .where(and(eq(backtestCalls.backtestId, backtestId), eq(backtestCalls.ticker, ticker)));
  if (!row) throw new Error(`${backtestId} has no calls for ${ticker}`);
  return row.text;
}
