// A persona's saved versions, and their differences from the text in the editor.
import { createTwoFilesPatch } from "diff";
import { useMemo, useState, type ReactNode } from "react";
import { formatDateTime } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Card, EmptyState, QueryBoundary, useDebouncedValue } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { Diff } from "../kit/diff.tsx";

const DIFF_TIMEOUT_MS = 300;

interface Version {
  version: number;
  yaml: string;
}

export function VersionDiff({ version, yaml, editorYaml }: Version & { editorYaml: string }): ReactNode {
  const debouncedYaml = useDebouncedValue(editorYaml);
  const patch = useMemo(
    () =>
      createTwoFilesPatch(
        `Version ${version}`,
        "The editor",
        `${yaml.trimEnd()}\n`,
        `${debouncedYaml.trimEnd()}\n`,
        undefined,
        undefined,
        {
          timeout: DIFF_TIMEOUT_MS,
          stripTrailingCr: true,
        },
      ),
    [version, yaml, debouncedYaml],
  );
  if (patch === undefined) return <EmptyState>Version {version} differs in too many lines to compare.</EmptyState>;
  if (!patch.includes("\n@@")) return <EmptyState>The editor has the text of version {version}.</EmptyState>;
  return <Diff diff={patch.replace(/^=+\n/, "")} />;
}

interface VersionsProps {
  id: string;
  currentVersion: number;
  editorYaml: string;
  onRestore: (yaml: string) => void;
}

export function Versions({ id, currentVersion, editorYaml, onRestore }: VersionsProps): ReactNode {
  const [selected, setSelected] = useState<Version>();
  const { query, server } = useServerList(
    ["persona versions", id],
    (page) => api.portfolios[":id"].versions.$get({ ...toIdParameter(id), query: page }),
    { watch: [{ table: "portfolios", id }], pageSize: 5 },
  );
  return (
    <Card title="Versions">
      <QueryBoundary query={query}>
        {(versions) => (
          <Table
            label="Versions"
            rows={versions}
            server={server}
            emptyMessage="No versions."
            columns={[
              ["Version", ({ version }) => (version === currentVersion ? `${version} (current)` : version)],
              ["Saved", ({ createdAt }) => formatDateTime(createdAt)],
              [
                ">Changes",
                (row) => (
                  <button
                    className="link"
                    aria-label={`Compare version ${row.version}`}
                    onClick={() => setSelected(row)}
                  >
                    Compare
                  </button>
                ),
              ],
            ]}
          />
        )}
      </QueryBoundary>
      {selected && (
        <>
          <VersionDiff key={selected.version} {...selected} editorYaml={editorYaml} />
          <small>Restoring puts its text in the editor. Save it to make it the current version.</small>
          <div className="row end">
            <button onClick={() => onRestore(selected.yaml)}>Restore version {selected.version}</button>
          </div>
        </>
      )}
    </Card>
  );
}
