// The page of one evaluation.
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import {
  describeFigureSets,
  FIGURE_NAMES,
  formatFigureValue,
  formatPoints,
  listMockCaveats,
} from "../../domain/filings/labels.ts";
import type { Evaluation } from "../../domain/filings/score.ts";
import { useRead } from "../client.ts";
import { formatCost, formatCount, formatDateTime, formatModelLabel, formatQuantity } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { Badge, Card, ErrorMessage, Facts, Notes, Page, QueryBoundary } from "../kit/components.tsx";
import { JobState } from "../kit/job.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { Table } from "../kit/table.tsx";
import { VersionLink } from "./version-name.tsx";

type EvaluationCase = Evaluation["cases"][number];

function isScorable({ audit, result }: EvaluationCase): boolean {
  return result !== null || Boolean(audit?.source);
}

function formatFigureNames(figures: (keyof typeof FIGURE_NAMES)[]): string {
  return figures.map((figure) => FIGURE_NAMES[figure]).join(", ");
}

function CaseFindings({ audit, result }: EvaluationCase): ReactNode {
  const judgement = result?.judgement;
  return (
    <div className="case-findings">
      <ErrorMessage error={result?.crash && `It scores zero. ${result.crash}`} />
      {result && result.misses.length > 0 && (
        <ul className="points">
          {result.misses.map(({ figure, got, expected, why }) => (
            <li key={figure}>
              <strong>{FIGURE_NAMES[figure]}</strong> is {formatFigureValue(figure, expected)}, and the model gave{" "}
              {got === null ? "none" : formatFigureValue(figure, got)}: {why}.
            </li>
          ))}
        </ul>
      )}
      {judgement && (
        <>
          <p>
            The judge's marks out of 5: citation {judgement.citation}, balance {judgement.balance}, consistency{" "}
            {judgement.consistency}.
          </p>
          <Markdown text={judgement.critique} />
        </>
      )}
      {audit && (
        <small>
          {formatCount(audit.truths, "true amount")}, from {audit.source}.
          {audit.untagged.length > 0 && ` Not in the XBRL, so not scored: ${formatFigureNames(audit.untagged)}.`}
          {audit.notInEvidence.length > 0 &&
            ` Not in the evidence, but scored: ${formatFigureNames(audit.notInEvidence)}.`}
        </small>
      )}
    </div>
  );
}

/** The findings are rendered only while the block is open, because an evaluation has up to 400 cases. */
function CaseDisclosure(evaluationCase: EvaluationCase): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{evaluationCase.label}</summary>
      {isOpen && <CaseFindings {...evaluationCase} />}
    </details>
  );
}

function EvaluationReport({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { status, overall, model, judge, skillsVersion, figureSet, costUsd } = evaluation;
  const cases = evaluation.cases.filter(isScorable);
  const scoredCount = cases.filter(({ result }) => result).length;
  const skipped = [
    ...evaluation.skipped.map(({ ticker, reason }) => ({ label: ticker, reason })),
    ...evaluation.cases
      .filter((evaluationCase) => !isScorable(evaluationCase))
      .map(({ label }) => ({
        label,
        reason: "It has no XBRL figures to score against. Upload its companyfacts, and start a new evaluation.",
      })),
  ];
  return (
    <div className="stack filing-report">
      {status !== "done" && (
        <JobState job={evaluation}>
          {cases.length > 0 ? (
            <>
              <progress aria-label="Scored 10-Ks" value={scoredCount} max={cases.length} />
              <p>
                It has scored {scoredCount} of {formatCount(cases.length, "filing")}.
              </p>
            </>
          ) : (
            status === "running" && <p>It is reading the 10-Ks.</p>
          )}
        </JobState>
      )}
      {overall && (
        <Card
          title="Overall"
          aside={<span className="muted">The mean of {formatCount(scoredCount, "filing")}, out of 100</span>}
        >
          <div className="score-facts">
            <Facts
              large
              facts={[
                ["Score", formatPoints(overall.score), "The three parts, weighted"],
                ["Accuracy", formatPoints(overall.accuracy), "Figures that match the XBRL"],
                ["Quality", formatPoints(overall.quality), "The judge's marks"],
                ["Efficiency", formatPoints(overall.efficiency), "Higher with fewer tokens"],
              ]}
            />
          </div>
          <Notes notes={[listMockCaveats(evaluation).join(" ")]} />
        </Card>
      )}
      {cases.length > 0 && (
        <Card title="Cases">
          <Table
            label="Cases"
            rows={cases}
            emptyMessage=""
            getSearchText={({ label, result }) =>
              `${label} ${formatFigureNames(result?.misses.map(({ figure }) => figure) ?? [])}`
            }
            columns={[
              ["10-K", (evaluationCase) => <CaseDisclosure key={evaluationCase.label} {...evaluationCase} />],
              [
                ">Right figures~",
                ({ result }) =>
                  result && !result.crash ? `${result.checked - result.misses.length} of ${result.checked}` : null,
              ],
              [">Accuracy~", ({ result }) => result && formatPoints(result.accuracy)],
              [">Quality~", ({ result }) => result && formatPoints(result.quality)],
              [">Efficiency~", ({ result }) => result && formatPoints(result.efficiency)],
              [">Tokens~", ({ result }) => formatQuantity(result?.tokens)],
              [
                ">Score",
                ({ result }) =>
                  result ? (
                    formatPoints(result.score)
                  ) : (
                    <Badge word={status === "running" ? "waiting" : "not scored"} />
                  ),
              ],
            ]}
          />
        </Card>
      )}
      {skipped.length > 0 && (
        <Card title="Skipped">
          <Table
            label="Skipped"
            rows={skipped}
            emptyMessage=""
            columns={[
              ["10-K", ({ label }) => label],
              ["Reason", ({ reason }) => reason],
            ]}
          />
        </Card>
      )}
      <Card title="Settings">
        <div className="score-facts">
          <Facts
            facts={[
              ["Model", formatModelLabel(model)],
              ["Judge", formatModelLabel(judge)],
              ["Skills version", <VersionLink key="version" id={skillsVersion} />],
              ["Figure set", figureSet, "Compare scores only within one set"],
              ["Cost", formatCost(costUsd)],
            ]}
          />
        </div>
        <Notes notes={[describeFigureSets(evaluation)]} />
      </Card>
    </div>
  );
}

export function EvaluationPage({ id }: { id: string }): ReactNode {
  const query = useRead(["evaluation", id], () => api.evaluations[":id"].$get({ ...toIdParameter(id), query: {} }), {
    watch: (["jobs", "spending", "filing_cases", "filing_scores"] as const).map((table) => ({ table, id })),
  });
  return (
    <Page
      title="Evaluation"
      subtitle={query.data && `${formatModelLabel(query.data.model)} · ${formatDateTime(query.data.startedAt)}`}
      aside={<Link href="/filings">All 10-Ks</Link>}
    >
      <QueryBoundary query={query}>{(evaluation) => <EvaluationReport evaluation={evaluation} />}</QueryBoundary>
    </Page>
  );
}
