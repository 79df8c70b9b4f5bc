// Stores skill versions and their promotions.
import { desc, eq } from "drizzle-orm";
import { DomainError } from "../../domain/core/errors.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { deriveVersionId, type Skills, type Version } from "../../domain/filings/skills.ts";
import { acquireAdvisoryLock, type Db } from "../database.ts";
import { skillPromotions, skillVersions } from "../schema/filings.ts";
import { buildWordFilter } from "../search.ts";

export type VersionRow = typeof skillVersions.$inferSelect;

export function toVersionView({ createdAt, ...version }: VersionRow, activeId: string): Version {
  return { ...version, createdAt: createdAt.toISOString(), active: version.id === activeId };
}

export async function saveVersion(db: Db, version: Pick<VersionRow, "skills" | "parentId" | "note">): Promise<string> {
  const id = deriveVersionId(version.skills);
  await db
    .insert(skillVersions)
    .values({ id, ...version })
    .onConflictDoNothing();
  return id;
}

export async function loadVersion(db: Db, id: string): Promise<VersionRow> {
  const [version] = await db.select().from(skillVersions).where(eq(skillVersions.id, id));
  if (!version) throw new DomainError("not-found", `There is no version ${id}.`, { code: "list-skills" });
  return version;
}

export function listVersions(db: Db, { limit, offset = 0, search }: ListRequest): Promise<VersionRow[]> {
  return db
    .select()
    .from(skillVersions)
    .where(buildWordFilter(search, [skillVersions.id, skillVersions.note]))
    .orderBy(desc(skillVersions.createdAt))
    .limit(limit)
    .offset(offset);
}

/** Returns the id of the most recently promoted version, or the id of `shippedSkills` if there is no promotion. */
export async function getActiveVersionId(db: Db, shippedSkills: Skills): Promise<string> {
  const [promotion] = await db.select().from(skillPromotions).orderBy(desc(skillPromotions.id)).limit(1);
  return promotion?.versionId ?? deriveVersionId(shippedSkills);
}

export function promoteVersion(db: Db, id: string, shippedSkills: Skills): Promise<void> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "skills");
    const activeId = await getActiveVersionId(tx, shippedSkills);
    if ((await loadVersion(tx, id)).id !== activeId) await tx.insert(skillPromotions).values({ versionId: id });
  });
}

/** Returns the id of the version that a rollback would activate, or null if there is no promotion. */
export async function getRollbackVersionId(db: Db, shippedSkills: Skills): Promise<string | null> {
  const [latest, previous] = await db.select().from(skillPromotions).orderBy(desc(skillPromotions.id)).limit(2);
  return latest ? (previous?.versionId ?? deriveVersionId(shippedSkills)) : null;
}

/** Deletes the latest promotion. Throws if `expectedActiveId` is given and is not that promotion's version. */
export function rollBackPromotion(db: Db, expectedActiveId: string | undefined): Promise<void> {
  return db.transaction(async (tx) => {
    await acquireAdvisoryLock(tx, "skills");
    const [latest] = await tx.select().from(skillPromotions).orderBy(desc(skillPromotions.id)).limit(1);
    if (!latest) throw new DomainError("conflict", "The shipped skills are active, so there is no promotion to undo.");
    if (expectedActiveId !== undefined && expectedActiveId !== latest.versionId)
      throw new DomainError("conflict", `Version ${expectedActiveId} is not active, so nothing was rolled back.`);
    await tx.delete(skillPromotions).where(eq(skillPromotions.id, latest.id));
  });
}
