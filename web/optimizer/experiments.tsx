// The page of one optimization.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeFigureSets, formatPoints } from "../../domain/filings/labels.ts";
import type { Optimization } from "../../domain/optimizer/optimization.ts";
import { useRead } from "../client.ts";
import { formatCost, formatDateTime, formatModelLabel } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton } from "../kit/action.tsx";
import { Badge, Card, Facts, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { saveFile } from "../kit/files.tsx";
import { JobState } from "../kit/job.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { Table } from "../kit/table.tsx";
import { Diff } from "../kit/diff.tsx";
import { PromoteButton } from "./promotion.tsx";
import { ScoreChart } from "./score-chart.tsx";
import { buildVersionPath, VersionLink } from "../filings/version-name.tsx";
import { STAGE_NAMES } from "./version.tsx";

type ExperimentView = Optimization["experiments"][number];

function TestResult({
  optimization: { verdict, reason, bestId, baselineId },
}: {
  optimization: Optimization;
}): ReactNode {
  return (
    <Card title="The sealed test">
      <p className="lead">{verdict}</p>
      <p className="muted">{reason}</p>
      {bestId !== baselineId && (
        <div className="row end">
          <Link href={buildVersionPath(bestId)}>Read the best version</Link>
          <PromoteButton id={bestId} />
        </div>
      )}
    </Card>
  );
}

function ExperimentDescription({
  number,
  skill,
  status,
  hypothesis,
  objection,
  diff,
  versionId,
}: ExperimentView): ReactNode {
  return (
    <div className="case-findings">
      <div className="row">
        <strong>
          {number}. {skill ? STAGE_NAMES[skill] : "No change"}
        </strong>
        <Badge word={status} />
      </div>
      <Markdown text={hypothesis} />
      <Notes notes={[objection]} />
      {diff && versionId && (
        <details open={status === "kept"}>
          <summary>The change</summary>
          <Diff diff={diff} />
          <Link href={buildVersionPath(versionId)}>Open this version</Link>
        </details>
      )}
    </div>
  );
}

function OptimizationReport({ optimization }: { optimization: Optimization }): ReactNode {
  const {
    status,
    experiments,
    companies,
    leftOut,
    model,
    judge,
    proposer,
    baselineId,
    figureSet,
    costUsd,
    maxCostUsd,
  } = optimization;
  return (
    <div className="columns filing-report">
      <div className="stack">
        {status === "done" ? <TestResult optimization={optimization} /> : <JobState job={optimization} />}
        <Card title="Validation score, by experiment">
          <ScoreChart experiments={experiments} />
        </Card>
        <Card
          title="Experiments"
          aside={
            experiments.length > 0 && (
              <ActionButton
                send={() => api.optimizations[":id"].results.$get(toIdParameter(optimization.id))}
                onSuccess={({ tsv }) => saveFile("results.tsv", new Blob([tsv]))}
              >
                Download results
              </ActionButton>
            )
          }
        >
          <Table
            label="Experiments"
            rows={experiments.toReversed()}
            emptyMessage="None yet. The starting version is scored first."
            getSearchText={(row) => [row.number, row.skill, row.status, row.hypothesis, row.objection].join(" ")}
            columns={[
              ["Experiment", (experiment) => <ExperimentDescription key={experiment.number} {...experiment} />],
              [">Screening gain~", ({ screen }) => screen && formatPoints(screen.gain.mean, true)],
              [">Validation gain~", ({ validation }) => validation && formatPoints(validation.gain.mean, true)],
              [">At least~", ({ validation }) => validation && formatPoints(validation.gain.low, true)],
            ]}
          />
        </Card>
      </div>
      <Card title="Settings">
        <div className="score-facts">
          <Facts
            facts={[
              ["Model", model],
              ["Judge", formatModelLabel(judge)],
              ["Proposer", proposer],
              ["Starting version", <VersionLink key="version" id={baselineId} />],
              ["Cost", formatCost(costUsd)],
              ["Budget", formatCost(maxCostUsd)],
              ["Figure set", figureSet],
              ["Screening companies", companies.screen?.join(", ")],
              ["Validation companies", companies.validation?.join(", ")],
              ["Test companies", companies.test?.join(", ")],
            ]}
          />
        </div>
        <Notes notes={[describeFigureSets(optimization), ...leftOut.map((reason) => `Skipped: ${reason}`)]} />
      </Card>
    </div>
  );
}

export function OptimizationPage({ id }: { id: string }): ReactNode {
  const query = useRead(
    ["optimization", id],
    () => api.optimizations[":id"].$get({ ...toIdParameter(id), query: {} }),
    {
      watch: (["jobs", "spending", "filing_cases", "experiments"] as const).map((table) => ({ table, id })),
    },
  );
  return (
    <Page
      title="Optimizer run"
      subtitle={query.data && `${query.data.model} · ${formatDateTime(query.data.startedAt)}`}
      aside={<Link href="/experiments">All runs</Link>}
    >
      <QueryBoundary query={query}>
        {(optimization) => <OptimizationReport optimization={optimization} />}
      </QueryBoundary>
    </Page>
  );
}
