// Stores the analyst's knowledge base and scripts, which persist across conversations.
import { asc, desc, eq, sql } from "drizzle-orm";
import { createKeyReuseError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import type { Knowledge } from "../../domain/prediction/conversation.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { analystScripts, knowledgeVersions } from "../schema/prediction.ts";
import { buildWordFilter } from "../search.ts";

function toKnowledgeView({ cause: _cause, createdAt, ...version }: typeof knowledgeVersions.$inferSelect): Knowledge {
  return { ...version, createdAt: createdAt.toISOString() };
}

/** Returns up to `limit` versions, newest first. */
export async function listKnowledgeVersions(db: Db, { limit, offset = 0, search }: ListRequest): Promise<Knowledge[]> {
  const { version, author, note, text } = knowledgeVersions;
  return (
    await db
      .select()
      .from(knowledgeVersions)
      .where(buildWordFilter(search, [author, note, text]))
      .orderBy(desc(version))
      .limit(limit)
      .offset(offset)
  ).map(toKnowledgeView);
}

export function saveKnowledge(
  db: Db,
  knowledge: Pick<Knowledge, "text" | "author" | "note"> & { cause: string },
): Promise<Knowledge> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "knowledge");
    await tx
      .insert(knowledgeVersions)
      .values({ ...knowledge, version: sql`(select coalesce(max(version), 0) + 1 from knowledge_versions)` })
      .onConflictDoNothing();
    const [stored] = await tx.select().from(knowledgeVersions).where(eq(knowledgeVersions.cause, knowledge.cause));
    if (stored?.text !== knowledge.text) throw createKeyReuseError();
    return toKnowledgeView(stored);
  });
}

export type ScriptRow = typeof analystScripts.$inferSelect;

export function listScripts(db: Db): Promise<ScriptRow[]> {
  return db.select().from(analystScripts).orderBy(asc(analystScripts.name));
}

export async function saveScript(db: Db, script: ScriptRow): Promise<void> {
  await db.insert(analystScripts).values(script).onConflictDoUpdate({ target: analystScripts.name, set: script });
}
