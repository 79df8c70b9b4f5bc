// Reads the skills of the 10-K agents from a directory.
import { join } from "node:path";
import { describeIssues } from "../domain/core/schema.ts";
import { DomainError } from "../domain/core/errors.ts";
import { STAGES } from "../domain/filings/brief.ts";
import { buildRecord } from "../domain/filings/figures.ts";
import { MAX_SKILL_CHARS, skillsSchema, type Skills } from "../domain/filings/skills.ts";
import { readText } from "./read-text.ts";

export const SHIPPED_SKILLS = join(import.meta.dirname, "skills");

/** Reads one Markdown file for each stage from `directory`. */
export function readSkills(directory: string): Skills {
  if (directory.endsWith(".md"))
    throw new DomainError("invalid", `Specify the directory that contains ${STAGES.join(".md, ")}.md.`);
  const readSkill = (stage: string): string =>
    readText(join(directory, `${stage}.md`), MAX_SKILL_CHARS * 4).replace(/\r\n?/g, "\n");
  const skills = skillsSchema.safeParse(buildRecord(STAGES, readSkill));
  if (!skills.success) throw new DomainError("invalid", describeIssues(skills.error));
  return skills.data;
}
