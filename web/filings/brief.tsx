// The page of one 10-K brief.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FilingBrief } from "../../domain/filings/brief.ts";
import type { Figure, Point } from "../../domain/filings/extraction.ts";
import { FIGURE_NAMES, formatFigure, formatFigureValue, listCoveredFigures } from "../../domain/filings/labels.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCost, formatModelLabel } from "../format.ts";
import { Badge, Card, Facts, QueryBoundary, Notes, Page } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";
import { JobState } from "../kit/job.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { CitationLink } from "./citations.tsx";
import { EvidenceView } from "./evidence.tsx";
import { FilingSource } from "./stored-filings.tsx";

function Points({ title, points }: { title: string; points: Point[] }): ReactNode {
  if (points.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul className="points">
        {points.map(({ text, lines }, index) => (
          <li key={index}>
            <Markdown text={text} />{" "}
            <span className="cites">
              {lines.map((line) => (
                <CitationLink key={line} lines={[line]}>
                  L{line}
                </CitationLink>
              ))}
              {lines.length === 0 && "no line cited"}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Brief({
  filingBrief: { extraction, analysis, brief, sections, filing },
}: {
  filingBrief: FilingBrief;
}): ReactNode {
  const renderFigure = (figure: Figure): ReactNode => {
    const value = extraction[figure] ?? null;
    const securities = figure === "cashAndEquivalents" && extraction.marketableSecurities;
    if (value !== null)
      return (
        <>
          <CitationLink
            lines={extraction.citations[figure] ?? []}
            amount={typeof value === "string" ? value : undefined}
          >
            {formatFigureValue(figure, value, extraction.currency)}
          </CitationLink>
          {securities && (
            <small>
              plus{" "}
              <CitationLink lines={securities.lines} amount={securities.value}>
                {formatFigure(securities.value, extraction.currency)}
              </CitationLink>{" "}
              of securities
            </small>
          )}
        </>
      );
    return (
      <span className="muted">
        {extraction.withheld.some((claim) => claim.figure === figure) ? "withheld" : "none"}
      </span>
    );
  };
  return (
    <div className="brief">
      <div className="stack">
        <Card title="The case" aside={<Badge word={brief.rating} />}>
          <Facts facts={brief.keyMetrics.map((figure) => [FIGURE_NAMES[figure], renderFigure(figure)])} />
          <Points title={`Why it is ${brief.rating}`} points={brief.reasons} />
          <Points title="Bull case" points={brief.bullCase} />
          <Points title="Bear case" points={brief.bearCase} />
        </Card>
        <Card title="Figures" aside={<span className="muted">Sector: {extraction.sector}</span>}>
          <Notes
            notes={extraction.withheld.map(
              ({ figure, claimed, why }) =>
                `Withheld: the model gave ${claimed} for ${FIGURE_NAMES[figure as Figure] ?? figure}, but ${why}.`,
            )}
          />
          <Table
            label="Figures"
            rows={listCoveredFigures(extraction)}
            getSearchText={(figure) => FIGURE_NAMES[figure]}
            emptyMessage=""
            columns={[
              ["Figure", (figure) => FIGURE_NAMES[figure]],
              [">Value", renderFigure],
            ]}
          />
          <Table
            label="Segments"
            rows={extraction.segments}
            emptyMessage="No segments were found."
            columns={[
              ["Segment", ({ name }) => name],
              [
                ">Revenue",
                ({ revenue, lines }) => (
                  <CitationLink lines={lines} amount={revenue}>
                    {formatFigure(revenue, extraction.currency)}
                  </CitationLink>
                ),
              ],
            ]}
          />
        </Card>
        <Card title="Analysis">
          <Points title="Trends" points={analysis.trends} />
          <Points title={`Margins: ${analysis.marginDirection}`} points={[analysis.marginReason]} />
          <Points title="Risks" points={analysis.risks} />
          <Points title="Peers" points={analysis.peerNotes} />
        </Card>
      </div>
      <Card title="Evidence" aside={filing && <FilingSource source={filing.source} />}>
        <EvidenceView sections={sections} />
      </Card>
    </div>
  );
}

export function BriefPage({ id }: { id: string }): ReactNode {
  const query = useRead(["analysis", id], () => api.analyses[":id"].$get({ ...toIdParameter(id), query: {} }), {
    watch: [
      { table: "jobs", id },
      { table: "spending", id },
    ],
  });
  return (
    <QueryBoundary query={query}>
      {(filingBrief) => (
        <Page
          title={filingBrief.filing?.company ?? filingBrief.subject}
          subtitle={[
            filingBrief.filing?.periodEnd && `10-K for the year to ${filingBrief.filing.periodEnd}`,
            formatModelLabel(filingBrief.model),
            formatCost(filingBrief.costUsd),
          ]
            .filter(Boolean)
            .join(" · ")}
          aside={<Link href="/filings">All 10-Ks</Link>}
        >
          {"extraction" in filingBrief ? (
            <Brief filingBrief={filingBrief as FilingBrief} />
          ) : (
            <JobState job={filingBrief} />
          )}
        </Page>
      )}
    </QueryBoundary>
  );
}
