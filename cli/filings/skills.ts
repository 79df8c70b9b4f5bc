// The `skills` commands.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSkills } from "../../config/skills.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { toSingleLine } from "../../domain/core/text.ts";
import type { Skills, Version } from "../../domain/filings/skills.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { formatLocalTime, renderTable, type Output } from "../output.ts";

export async function listSkillVersions(): Promise<Output> {
  const data = await readJson((await connectClient()).skills.$get({ query: {} }));
  const rows = data.map(({ id, active, createdAt, parentId, note }) => [
    id,
    active ? "active" : "",
    formatLocalTime(createdAt),
    parentId,
    toSingleLine(note, 60),
  ]);
  return { data, text: () => renderTable(["Version", "", "Made", "Parent", "Note"], rows) };
}

export async function diffSkillVersions(id: string, against: string | undefined): Promise<Output> {
  const data = await readJson((await connectClient()).skills[":id"].$get({ ...toIdParameter(id), query: { against } }));
  return { data, text: () => data.diff.trimEnd() || "They are the same." };
}

const buildActiveVersionOutput = (data: Version): Output => ({
  data,
  text: () => `New briefs use ${data.id} (${data.note}).`,
});

export async function promoteSkills(id: string): Promise<Output> {
  return buildActiveVersionOutput(
    await readJson((await connectClient()).skills[":id"].promote.$post(toIdParameter(id))),
  );
}

export async function rollBackSkills(): Promise<Output> {
  return buildActiveVersionOutput(await readJson((await connectClient()).skills.rollback.$post({ query: {} })));
}

/**
 * Writes one Markdown file per stage to `directory`. If a file exists with different content, throws before writing
 * anything, so that local edits are not lost.
 */
export function writeSkills(directory: string, skills: Skills): string[] {
  const files = Object.entries(skills).map(([stage, text]) => ({
    path: join(directory, `${stage}.md`),
    text: `${text}\n`,
  }));
  const conflictingFile = files.find(({ path, text }) => existsSync(path) && readFileSync(path, "utf8") !== text);
  if (conflictingFile)
    throw new DomainError(
      "conflict",
      `${conflictingFile.path} already exists with different content. Move it, or name another folder.`,
    );
  mkdirSync(directory, { recursive: true });
  for (const { path, text } of files) writeFileSync(path, text);
  return files.map(({ path }) => path);
}

export async function exportSkills(directory: string, id = "active"): Promise<Output> {
  const version = await readJson((await connectClient()).skills[":id"].$get({ ...toIdParameter(id), query: {} }));
  const files = writeSkills(directory, version.skills);
  return { data: { id: version.id, files }, text: () => `Wrote ${version.id} to ${files.join(", ")}.` };
}

export async function importSkills(directory: string, { note }: { note?: string }): Promise<Output> {
  const json = { skills: readSkills(directory), note };
  const data = await readJson((await connectClient()).skills.$post({ json }));
  const nextStepHint = `Try it:  council filing evaluate --model MODEL --skills ${data.id}\nUse it:  council skills promote ${data.id}`;
  return {
    data,
    text: () => (data.active ? `These are the active skills, ${data.id}.` : `Stored ${data.id}.\n${nextStepHint}`),
  };
}
