// The page that lists and starts 10-K briefs and evaluations, and uploads their files.
import type { ComponentType, ReactNode } from "react";
import { Link } from "wouter";
import { describeFigureSets, formatPoints } from "../../domain/filings/labels.ts";
import type { FilingDefaults } from "../../domain/filings/requests.ts";
import { formatCost, formatDateTime, formatModelLabel } from "../format.ts";
import { api } from "../http.ts";
import { Badge, Card, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { useFilingDefaults } from "./fields.tsx";
import { BriefForm, EvaluationForm } from "./start-forms.tsx";
import { StoredFilingTable } from "./stored-filings.tsx";
import { UploadForm } from "./upload.tsx";

function BriefTable(): ReactNode {
  const { query, server } = useServerList(["analyses"], (page) => api.analyses.$get({ query: page }), {
    watch: ["jobs", "spending"],
  });
  return (
    <QueryBoundary query={query}>
      {(rows) => (
        <Table
          label="Briefs"
          rows={rows}
          server={server}
          emptyMessage="No briefs yet. A brief sums up one 10-K, and links each figure to the line that prints it."
          columns={[
            [
              "Company",
              ({ id, filing, subject }) => (
                <>
                  <Link href={`/filings/${id}`}>{filing?.company ?? subject}</Link>
                  {filing?.periodEnd && <small>Year to {filing.periodEnd}</small>}
                </>
              ),
            ],
            ["Model~", ({ model }) => formatModelLabel(model)],
            ["Started~", ({ startedAt }) => formatDateTime(startedAt)],
            [">Cost~", ({ costUsd }) => formatCost(costUsd)],
            [">Rating", ({ rating, status }) => <Badge word={rating ?? status} />],
          ]}
        />
      )}
    </QueryBoundary>
  );
}

function EvaluationTable(): ReactNode {
  const { query, server } = useServerList(["evaluations"], (page) => api.evaluations.$get({ query: page }), {
    watch: ["jobs", "spending", "filing_cases"],
  });
  return (
    <QueryBoundary query={query}>
      {(rows) => (
        <>
          <Notes notes={[describeFigureSets(...rows)]} />
          <Table
            label="Evaluations"
            rows={rows}
            server={server}
            emptyMessage="No evaluations yet. An evaluation scores a model's briefs against the companies' own XBRL figures."
            columns={[
              [
                "Model",
                ({ id, model, judge, figureSet }) => (
                  <>
                    <Link href={`/evaluations/${id}`}>{formatModelLabel(model)}</Link>
                    <small>
                      Judged by {formatModelLabel(judge)}, on figure set {figureSet}
                    </small>
                  </>
                ),
              ],
              ["Started~", ({ startedAt }) => formatDateTime(startedAt)],
              [">Cost~", ({ costUsd }) => formatCost(costUsd)],
              [">Accuracy~", ({ overall }) => overall && formatPoints(overall.accuracy)],
              [">Score", ({ overall, status }) => (overall ? formatPoints(overall.score) : <Badge word={status} />)],
            ]}
          />
        </>
      )}
    </QueryBoundary>
  );
}

const SECTIONS: {
  title: string;
  table: ReactNode;
  formTitle: string;
  SectionForm: ComponentType<{ defaults: FilingDefaults }>;
}[] = [
  {
    title: "Stored 10-Ks",
    table: <StoredFilingTable label="Stored 10-Ks" />,
    formTitle: "Upload",
    SectionForm: UploadForm,
  },
  { title: "Briefs", table: <BriefTable />, formTitle: "New brief", SectionForm: BriefForm },
  { title: "Evaluations", table: <EvaluationTable />, formTitle: "New evaluation", SectionForm: EvaluationForm },
];

export function FilingList(): ReactNode {
  const defaults = useFilingDefaults();
  return (
    <Page
      title="10-Ks"
      subtitle="Briefs on annual reports, and how accurate they are."
      aside={<Link href="/experiments">Optimizer and skills</Link>}
    >
      {SECTIONS.map(({ title, table, formTitle, SectionForm }) => (
        <div key={title} className="columns filing-section">
          <Card title={title}>{table}</Card>
          <Card title={formTitle}>
            <QueryBoundary query={defaults}>{(data) => <SectionForm defaults={data} />}</QueryBoundary>
          </Card>
        </div>
      ))}
    </Page>
  );
}
