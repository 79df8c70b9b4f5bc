// The analyst's knowledge base: its current text, its editor and its versions.
import { diffLines } from "diff";
import { useState, type ReactNode } from "react";
import type { Knowledge } from "../../domain/prediction/conversation.ts";
import { useRead } from "../client.ts";
import { formatDateTime, formatModelLabel } from "../format.ts";
import { api } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Card, EmptyState, Notes, QueryBoundary } from "../kit/components.tsx";
import { useDraft } from "../kit/draft.ts";
import { Form, TextField, useForm } from "../kit/form.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";

const SAVE_MESSAGE = "It becomes the text that the analyst works from. Earlier versions are kept.";

interface EditorProps {
  current: Knowledge | undefined;
  /** The version that was current when editing began, or 0 if there was none. */
  baseVersion: number;
  onClose: () => void;
}

function KnowledgeEditor({ current, baseVersion, onClose }: EditorProps): ReactNode {
  const defaults = { text: current?.text ?? "", note: "" };
  const conflictWarning =
    current &&
    current.version !== baseVersion &&
    `Version ${current.version} was saved after you began, and your text would replace it.`;
  const form = useForm({
    draftKey: `kalshi knowledge ${baseVersion}`,
    defaults,
    confirm: () => ({
      title: "Save a new version?",
      message: `${conflictWarning || ""} ${SAVE_MESSAGE}`,
      action: "Save",
    }),
    send: (json, header) => api.kalshi.knowledge.$post({ json, header }),
    onSuccess: onClose,
  });
  return (
    <Form
      form={form}
      submitLabel="Save"
      actions={
        <button type="button" onClick={() => (form.setValues(defaults), onClose())}>
          Discard
        </button>
      }
    >
      <Notes notes={[conflictWarning]} />
      <TextField form={form} name="text" label="Text, in Markdown" rows={14} className="code" />
      <TextField form={form} name="note" label="What changed (optional)" />
    </Form>
  );
}

function VersionChanges({ selected, currentVersion }: { selected: Knowledge; currentVersion: number }): ReactNode {
  const { version, text } = selected;
  // Version numbers are consecutive, so the previous version's offset follows from `currentVersion`.
  const offset = currentVersion - version + 1;
  const previousQuery = useRead(
    ["kalshi knowledge before", version, offset],
    () => api.kalshi.knowledge.$get({ query: { limit: 1, offset } }),
    { watch: [] },
  );
  return (
    <Card title={`Changes in version ${version}`}>
      <QueryBoundary query={previousQuery}>
        {([previous]) => (
          <pre className="kalshi-diff" tabIndex={0}>
            {diffLines(previous ? `${previous.text}\n` : "", `${text}\n`).map(({ value, added, removed }, index) => {
              const Tag = added ? "ins" : removed ? "del" : "span";
              return <Tag key={index}>{value.slice(0, -1).replace(/^/gm, added ? "+ " : removed ? "- " : "  ")}</Tag>;
            })}
          </pre>
        )}
      </QueryBoundary>
      {version !== currentVersion && (
        <div className="row end">
          <ActionButton
            send={(header) =>
              api.kalshi.knowledge.$post({ json: { text, note: `Restored version ${version}` }, header })
            }
            confirm={{ title: `Restore version ${version}?`, message: SAVE_MESSAGE, action: "Restore" }}
          >
            Restore version {version}
          </ActionButton>
        </div>
      )}
    </Card>
  );
}

function VersionHistory({ currentVersion }: { currentVersion: number }): ReactNode {
  const [selected, setSelected] = useState<Knowledge>();
  const { query, server } = useServerList(
    ["kalshi knowledge versions"],
    (page) => api.kalshi.knowledge.$get({ query: page }),
    { watch: ["knowledge_versions"] },
  );
  return (
    <div className="stack">
      <Card title="Versions">
        <QueryBoundary query={query}>
          {(versions) => (
            <Table
              label="Versions"
              rows={versions}
              server={server}
              emptyMessage="No versions yet."
              columns={[
                [
                  "Version",
                  (row) => (
                    <>
                      <button
                        type="button"
                        className="link"
                        aria-pressed={row.version === selected?.version}
                        onClick={() => setSelected(row)}
                      >
                        Version {row.version}
                      </button>
                      <small>{row.note}</small>
                    </>
                  ),
                ],
                ["By~", ({ author }) => formatModelLabel(author)],
                [">Saved", ({ createdAt }) => formatDateTime(createdAt)],
              ]}
            />
          )}
        </QueryBoundary>
      </Card>
      {selected && (
        <VersionChanges
          key={selected.version}
          selected={selected}
          currentVersion={Math.max(currentVersion, selected.version)}
        />
      )}
    </div>
  );
}

export function KnowledgeTab(): ReactNode {
  const query = useRead(["kalshi knowledge"], () => api.kalshi.knowledge.$get({ query: { limit: 1 } }), {
    watch: ["knowledge_versions"],
  });
  const [baseVersion, setBaseVersion] = useDraft<number>("kalshi knowledge base version");
  return (
    <QueryBoundary query={query}>
      {([current]) => (
        <div className="columns even">
          <Card
            title="Knowledge base"
            aside={
              baseVersion === undefined && (
                <button type="button" onClick={() => setBaseVersion(current?.version ?? 0)}>
                  Edit
                </button>
              )
            }
          >
            {baseVersion !== undefined ? (
              <KnowledgeEditor current={current} baseVersion={baseVersion} onClose={() => setBaseVersion(undefined)} />
            ) : current?.text ? (
              <Markdown text={current.text} />
            ) : (
              <EmptyState>
                It is empty. The analyst writes what it learns here, and reads it at the start of each conversation.
              </EmptyState>
            )}
          </Card>
          <VersionHistory currentVersion={current?.version ?? 0} />
        </div>
      )}
    </QueryBoundary>
  );
}
