// The versions of the 10-K agents' skills: listing, adding, comparing, promoting and rolling back.
import {
  toVersionView,
  loadVersion,
  rollBackPromotion,
  getActiveVersionId,
  getRollbackVersionId,
  listVersions,
  saveVersion,
  promoteVersion,
} from "../../db/filings/skills.ts";
import type { ListRequest } from "../../domain/core/list.ts";
import { diffSkills, type Version } from "../../domain/filings/skills.ts";
import type { Dependencies } from "../dependencies.ts";

const ACTIVE = "active";

export async function resolveVersionId({ db, shippedSkills }: Dependencies, id = ACTIVE): Promise<string> {
  return id === ACTIVE ? getActiveVersionId(db, shippedSkills) : (await loadVersion(db, id)).id;
}

export function createSkillService(dependencies: Dependencies) {
  const { db, shippedSkills } = dependencies;

  async function loadVersionView(id = ACTIVE): Promise<Version> {
    const activeId = await resolveVersionId(dependencies);
    return toVersionView(await loadVersion(db, id === ACTIVE ? activeId : id), activeId);
  }

  return {
    async listVersions(request: ListRequest): Promise<Omit<Version, "skills">[]> {
      const [activeId, rows] = await Promise.all([resolveVersionId(dependencies), listVersions(db, request)]);
      return rows.map((row) => toVersionView(row, activeId)).map(({ skills: _skills, ...head }) => head);
    },

    addVersion: async ({
      parentId,
      ...version
    }: Pick<Version, "skills" | "note"> & { parentId?: string }): Promise<Version> =>
      loadVersionView(await saveVersion(db, { ...version, parentId: await resolveVersionId(dependencies, parentId) })),

    /** The diff is against `otherId`, or else against the version's parent. */
    async getVersion(
      id: string,
      otherId: string | undefined,
    ): Promise<Version & { diff: string; rollbackId: string | null }> {
      const version = await loadVersionView(id);
      const other = await loadVersionView(otherId ?? version.parentId ?? version.id);
      const rollbackId = version.active ? await getRollbackVersionId(db, shippedSkills) : null;
      return { ...version, diff: diffSkills(other.skills, version.skills), rollbackId };
    },

    async promoteVersion(id: string): Promise<Version> {
      await promoteVersion(db, await resolveVersionId(dependencies, id), shippedSkills);
      return loadVersionView();
    },

    async rollBackPromotion(expectedActiveId: string | undefined): Promise<Version> {
      await rollBackPromotion(db, expectedActiveId);
      return loadVersionView();
    },
  };
}
