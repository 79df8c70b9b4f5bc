// The page that starts and lists optimizations, and lists skills versions. `?version=ID` opens one version.
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { useFilingDefaults } from "../filings/fields.tsx";
import { formatCost, formatDateTime, formatModelLabel } from "../format.ts";
import { api } from "../http.ts";
import { Badge, Card, Page, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { RollbackButton } from "./promotion.tsx";
import { OptimizationForm } from "./start-form.tsx";
import { buildVersionPath, formatVersionName, VersionLink } from "../filings/version-name.tsx";
import { VersionPage } from "./version.tsx";

function OptimizationTable(): ReactNode {
  const { query, server } = useServerList(["optimizations"], (page) => api.optimizations.$get({ query: page }), {
    watch: ["jobs", "spending"],
  });
  return (
    <QueryBoundary query={query}>
      {(rows) => (
        <Table
          label="Optimizer runs"
          rows={rows}
          server={server}
          emptyMessage="No runs yet. A run tries changes to the skills, and keeps those that raise the score."
          columns={[
            [
              "Model",
              ({ id, model, judge }) => (
                <>
                  <Link href={`/experiments/${id}`}>{model}</Link>
                  <small>Judged by {formatModelLabel(judge)}</small>
                </>
              ),
            ],
            ["Started~", ({ startedAt }) => formatDateTime(startedAt)],
            [">Cost~", ({ costUsd }) => formatCost(costUsd)],
            [">Budget~", ({ maxCostUsd }) => formatCost(maxCostUsd)],
            [">Status", ({ status }) => <Badge word={status} />],
          ]}
        />
      )}
    </QueryBoundary>
  );
}

function VersionTable(): ReactNode {
  const { query, server } = useServerList(["skills versions"], (page) => api.skills.$get({ query: page }), {
    watch: ["skill_versions", "skill_promotions"],
  });
  return (
    <QueryBoundary query={query}>
      {(rows) => (
        <Table
          label="Skills versions"
          rows={rows}
          server={server}
          emptyMessage="No versions are stored."
          columns={[
            [
              "Version",
              (version) => (
                <>
                  <Link href={buildVersionPath(version.id)}>{formatVersionName(version)}</Link>{" "}
                  {version.active && <Badge word="active" />}
                </>
              ),
            ],
            [">Created", ({ createdAt }) => formatDateTime(createdAt)],
          ]}
        />
      )}
    </QueryBoundary>
  );
}

export function OptimizationList(): ReactNode {
  const versionId = useSearchParams()[0].get("version");
  const defaults = useFilingDefaults();
  if (versionId) return <VersionPage key={versionId} id={versionId} />;
  return (
    <Page
      title="Optimizer and skills"
      subtitle="Skills are the instructions of the agents that write a 10-K brief."
      aside={<Link href="/filings">All 10-Ks</Link>}
    >
      <div className="columns">
        <div className="stack">
          <Card title="Optimizer runs">
            <OptimizationTable />
          </Card>
          <Card title="Skills versions" aside={<RollbackButton />}>
            <p className="muted">
              New briefs use <VersionLink id="active" />. Open a version to read, compare, edit or promote it.
            </p>
            <VersionTable />
          </Card>
        </div>
        <Card title="New run">
          <QueryBoundary query={defaults}>{(data) => <OptimizationForm defaults={data} />}</QueryBoundary>
        </Card>
      </div>
    </Page>
  );
}
