// A skills version contains the instructions of all three agents. Its id is their hash, so a version is immutable.
import { createTwoFilesPatch } from "diff";
import { z } from "zod";
import { deriveId } from "../core/hash.ts";
import { createTextSchema } from "../core/schema.ts";
import { STAGES } from "./brief.ts";
import { buildRecord } from "./figures.ts";

export const MAX_SKILL_CHARS = 12_000;

export const skillsSchema = z.strictObject(
  buildRecord(STAGES, () => createTextSchema(MAX_SKILL_CHARS).min(1, "must not be empty")),
);
export type Skills = z.infer<typeof skillsSchema>;

export const versionSchema = z
  .object({
    id: z.string(),
    parentId: z.string().nullable(),
    note: z.string(),
    createdAt: z.string(),
    active: z.boolean(),
    skills: skillsSchema,
  })
  .meta({ id: "SkillsVersion" });
export type Version = z.infer<typeof versionSchema>;

export function deriveVersionId(skills: Skills): string {
  return deriveId("v", ...STAGES.map((stage) => skills[stage]));
}

/** A unified diff of the skills that differ. */
export function diffSkills(before: Skills, after: Skills): string {
  return STAGES.filter((stage) => before[stage] !== after[stage])
    .map((stage) =>
      createTwoFilesPatch(`a/${stage}.md`, `b/${stage}.md`, `${before[stage]}\n`, `${after[stage]}\n`).replace(
        /^=+\n/,
        "",
      ),
    )
    .join("");
}
