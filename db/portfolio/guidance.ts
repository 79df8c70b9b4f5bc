// Stores the owner's guidance, and the feedback for an agent's next brief.
import { and, asc, desc, eq, gte } from "drizzle-orm";
import type { IsoDate } from "../../domain/core/dates.ts";
import { createKeyReuseError, DomainError } from "../../domain/core/errors.ts";
import { MAX_STANDING_GUIDANCE, type Guidance } from "../../domain/portfolio/guidance.ts";
import type { Db } from "../database.ts";
import { feedback, guidance } from "../schema/portfolio.ts";
import { lockAccount } from "./ledger.ts";

const RECENT_FEEDBACK_LIMIT = 10;

export function listStandingGuidance(db: Db, portfolioId: string, today: IsoDate): Promise<Guidance[]> {
  return db
    .select({ id: guidance.id, text: guidance.text, until: guidance.until })
    .from(guidance)
    .where(and(eq(guidance.portfolioId, portfolioId), gte(guidance.until, today)))
    .orderBy(asc(guidance.createdAt));
}

export function addGuidance(db: Db, portfolioId: string, note: Guidance, today: IsoDate): Promise<Guidance> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, portfolioId);
    const [existing] = await tx.select().from(guidance).where(eq(guidance.id, note.id));
    if (existing && existing.text !== note.text) throw createKeyReuseError();
    if (existing) return { ...note, until: existing.until };
    if ((await listStandingGuidance(tx, portfolioId, today)).length >= MAX_STANDING_GUIDANCE) {
      throw new DomainError(
        "conflict",
        `A portfolio can have ${MAX_STANDING_GUIDANCE} pieces of guidance. Remove one first.`,
      );
    }
    await tx.insert(guidance).values({ portfolioId, ...note });
    return note;
  });
}

export async function removeGuidance(db: Db, portfolioId: string, id: string): Promise<void> {
  const deleteResult = await db.delete(guidance).where(and(eq(guidance.portfolioId, portfolioId), eq(guidance.id, id)));
  if (deleteResult.rowCount === 0) throw new DomainError("not-found", `${portfolioId} has no guidance ${id}.`);
}

export async function addFeedback(db: Db, portfolioId: string, date: IsoDate, texts: readonly string[]): Promise<void> {
  if (texts.length > 0) await db.insert(feedback).values(texts.map((text) => ({ portfolioId, date, text })));
}

export function listRecentFeedback(db: Db, portfolioId: string): Promise<{ date: IsoDate; text: string }[]> {
  return db
    .select({ date: feedback.date, text: feedback.text })
    .from(feedback)
    .where(eq(feedback.portfolioId, portfolioId))
    .orderBy(desc(feedback.id))
    .limit(RECENT_FEEDBACK_LIMIT);
}
