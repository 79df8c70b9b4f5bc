// Stores alerts and their delivery state.
import { and, asc, desc, eq, gt, isNull, sql } from "drizzle-orm";
import type { Alert, NewAlert } from "../domain/core/alert.ts";
import { deriveId } from "../domain/core/hash.ts";
import type { ListRequest } from "../domain/core/list.ts";
import type { Db } from "./database.ts";
import { alerts } from "./schema/alerts.ts";
import { buildWordFilter } from "./search.ts";

export function deriveAlertId({ cause }: NewAlert): string {
  return deriveId("a", cause);
}

export async function raiseAlerts(db: Db, newAlerts: readonly NewAlert[]): Promise<void> {
  if (newAlerts.length === 0) return;
  await db
    .insert(alerts)
    .values(newAlerts.map((alert) => ({ ...alert, id: deriveAlertId(alert) })))
    .onConflictDoNothing();
}

function toAlertView({ createdAt, settledAt, ...alert }: typeof alerts.$inferSelect): Alert {
  const deliveredAt = settledAt && alert.error === null ? settledAt.toISOString() : null;
  return { ...alert, createdAt: createdAt.toISOString(), deliveredAt };
}

export async function listAlerts(db: Db, { limit, offset = 0, search }: ListRequest): Promise<Alert[]> {
  const rows = await db
    .select()
    .from(alerts)
    .where(buildWordFilter(search, [alerts.title, alerts.text, alerts.error]))
    .orderBy(desc(alerts.createdAt), asc(alerts.id))
    .limit(limit)
    .offset(offset);
  return rows.map(toAlertView);
}

export async function findAlert(db: Db, id: string): Promise<Alert | undefined> {
  return (await db.select().from(alerts).where(eq(alerts.id, id))).map(toAlertView)[0];
}

/** Lists unsent alerts from the last 24 hours only, so that a newly configured webhook receives no backlog. */
export async function listUnsentAlertIds(db: Db): Promise<string[]> {
  const isRecentAndUnsent = and(isNull(alerts.settledAt), gt(alerts.createdAt, sql`now() - interval '1 day'`));
  return (await db.select({ id: alerts.id }).from(alerts).where(isRecentAndUnsent).orderBy(asc(alerts.createdAt))).map(
    ({ id }) => id,
  );
}

export async function recordDeliveryAttempt(
  db: Db,
  id: string,
  { error, isFinalAttempt }: { error: string | null; isFinalAttempt: boolean },
): Promise<void> {
  await db
    .update(alerts)
    .set({ error, settledAt: isFinalAttempt ? sql`now()` : null })
    .where(eq(alerts.id, id));
}
