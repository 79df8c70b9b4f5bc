// Reads skills versions, and names them by their notes.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Version } from "../../domain/filings/skills.ts";
import { useRead } from "../client.ts";
import { formatDateTime } from "../format.ts";
import { api, toIdParameter } from "../http.ts";

const MAX_NAME_CHARS = 70;

/** Returns the version's note, without the job id that prefixes the optimizer's notes. */
export function formatVersionName({ id, note }: Pick<Version, "id" | "note">): string {
  const name = note.replace(/^op-\w+, experiment/, "Experiment") || id;
  return name.length > MAX_NAME_CHARS ? `${name.slice(0, MAX_NAME_CHARS - 1)}…` : name;
}

export function buildVersionPath(id: string): string {
  return `/experiments?version=${encodeURIComponent(id)}`;
}

/** `id` and `against` may be `active`. The diff is against the parent by default. */
export function useVersion(id: string, against?: string) {
  return useRead(
    ["skills version", id, against],
    () => api.skills[":id"].$get({ ...toIdParameter(id), query: { against } }),
    { watch: ["skill_promotions"] },
  );
}

export function useVersionOptions(): [id: string, label: string][] {
  const { data = [] } = useRead(["skills options"], () => api.skills.$get({ query: { limit: 1_000 } }), {
    watch: ["skill_versions"],
  });
  return data.map((version) => [version.id, `${formatVersionName(version)} (${formatDateTime(version.createdAt)})`]);
}

export function VersionName({ id }: { id: string }): ReactNode {
  const { data } = useVersion(id);
  return data ? formatVersionName(data) : id;
}

export function VersionLink({ id }: { id: string }): ReactNode {
  return (
    <Link href={buildVersionPath(id)}>
      <VersionName id={id} />
    </Link>
  );
}
