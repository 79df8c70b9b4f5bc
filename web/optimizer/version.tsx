// The page of one skills version: its text, its diff and an editor that saves a new version.
import { useEffect, useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Stage } from "../../domain/filings/brief.ts";
import type { Version } from "../../domain/filings/skills.ts";
import { formatDateTime } from "../format.ts";
import { api, ApiError } from "../http.ts";
import { Card, EmptyState, ErrorMessage, Page, QueryBoundary } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import { FileField, readTextFile, saveFile } from "../kit/files.tsx";
import { Form, LabeledControl, TextField, useForm } from "../kit/form.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { Diff } from "../kit/diff.tsx";
import { PromoteButton } from "./promotion.tsx";
import { buildVersionPath, formatVersionName, useVersion, useVersionOptions } from "../filings/version-name.tsx";

export const STAGE_NAMES: Record<Stage, string> = {
  extractor: "Extractor",
  analyst: "Analyst",
  synthesizer: "Synthesizer",
};
const STAGES = Object.keys(STAGE_NAMES) as Stage[];
const MAX_SKILL_FILE_BYTES = 100_000;

function VersionComparison({ version: { id, parentId, active } }: { version: Version }): ReactNode {
  const [selectedId, setSelectedId] = useState<string>();
  const options = useVersionOptions().filter(([otherId]) => otherId !== id);
  const against = selectedId ?? (active ? (parentId ?? "active") : "active");
  const query = useVersion(id, against);
  if (options.length === 0) return null;
  return (
    <Card title="Differences">
      <LabeledControl label="Compare with">
        {(control) => (
          <select {...control} value={against} onChange={({ target }) => setSelectedId(target.value)}>
            <option value="active">The active version</option>
            {options.map(([otherId, label]) => (
              <option key={otherId} value={otherId}>
                {label}
              </option>
            ))}
          </select>
        )}
      </LabeledControl>
      <QueryBoundary query={query}>
        {({ diff }) => (diff ? <Diff diff={diff} /> : <EmptyState>They are the same.</EmptyState>)}
      </QueryBoundary>
    </Card>
  );
}

/** Returns the text of each file by the stage in its name. Throws if a name has none. */
async function readSkillFiles(files: File[]): Promise<Partial<Version["skills"]>> {
  const entries = files.map(async (file) => {
    const stage = STAGES.find((name) => file.name.toLowerCase().includes(name));
    if (!stage) throw new Error(`${file.name} must be named extractor.md, analyst.md or synthesizer.md.`);
    return [stage, (await readTextFile(file, MAX_SKILL_FILE_BYTES)).replace(/\r\n?/g, "\n")] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** The request nests the stages in `skills`, and the form has one field for each. */
function flattenSkillErrors(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  throw new ApiError(
    error.status,
    error.reasons.map((reason) => reason.replace(/^skills\./, "")),
    error.advice,
  );
}

function VersionEditor({ version, onClose }: { version: Version; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [importError, setImportError] = useState<Error>();
  const form = useForm({
    draftKey: `skills ${version.id}`,
    defaults: { ...version.skills, note: "" },
    confirm({ note, ...skills }) {
      if (STAGES.every((stage) => skills[stage].trim() === version.skills[stage]))
        throw new Error("No skill has changed.");
      return {
        title: "Save a new version?",
        message: `“${note.trim()}” is stored for good. It is not used until you promote it.`,
        action: "Save it",
      };
    },
    send: ({ note, ...skills }) =>
      api.skills.$post({ json: { skills, note, parentId: version.id } }).catch(flattenSkillErrors),
    onSuccess: ({ id }) => (onClose(), navigate(buildVersionPath(id))),
  });
  function importFiles(files: File[]): void {
    setImportError(undefined);
    readSkillFiles(files).then((skills) => form.setValues(skills), setImportError);
  }
  return (
    <Card title="New version">
      <Form
        form={form}
        submitLabel="Save as a new version"
        actions={
          <button type="button" onClick={onClose}>
            Close
          </button>
        }
      >
        <FileField
          label="Import files (optional)"
          hint="extractor.md, analyst.md or synthesizer.md replaces that text below."
          accept=".md,.txt"
          multiple
          onChange={importFiles}
        />
        <ErrorMessage error={importError} />
        {STAGES.map((stage) => (
          <TextField key={stage} form={form} name={stage} label={STAGE_NAMES[stage]} rows={12} className="code" />
        ))}
        <TextField
          form={form}
          name="note"
          label="What you changed"
          hint="This names the version."
          required
          pattern=".*\S.*"
        />
      </Form>
    </Card>
  );
}

function VersionContent({ version }: { version: Version }): ReactNode {
  const [isEditing, setIsEditing] = useDraft<true>(`editing skills ${version.id}`);
  if (isEditing) return <VersionEditor version={version} onClose={() => setIsEditing(undefined)} />;
  return (
    <>
      <div className="row end">
        <button type="button" onClick={() => setIsEditing(true)}>
          Edit or import
        </button>
        <PromoteButton id={version.id} />
      </div>
      <VersionComparison version={version} />
      {STAGES.map((stage) => (
        <Card
          key={stage}
          title={STAGE_NAMES[stage]}
          aside={
            <button
              type="button"
              className="link"
              onClick={() => saveFile(`${stage}.md`, new Blob([`${version.skills[stage]}\n`]))}
            >
              Download {stage}.md
            </button>
          }
        >
          <Markdown text={version.skills[stage]} />
        </Card>
      ))}
    </>
  );
}

export function VersionPage({ id }: { id: string }): ReactNode {
  const query = useVersion(id);
  // The app resets the scroll position only when the path changes.
  useEffect(() => {
    scrollTo(0, 0);
  }, []);
  return (
    <div className="narrow stack">
      <Page
        title={query.data ? formatVersionName(query.data) : "Skills version"}
        subtitle={query.data && `Skills version ${query.data.id} · ${formatDateTime(query.data.createdAt)}`}
        aside={<Link href="/experiments">All versions</Link>}
      >
        <QueryBoundary query={query}>{(version) => <VersionContent version={version} />}</QueryBoundary>
      </Page>
    </div>
  );
}
