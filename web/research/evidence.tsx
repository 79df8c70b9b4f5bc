// Shows a model's text with each figure marked by its check, and the tool results behind it.
import { useId, useState, type ReactNode } from "react";
import type { Citation, Evidence } from "../../domain/research/evidence.ts";
import type { FilingReference } from "../../domain/research/fact.ts";
import type { FigureCheck } from "../../domain/research/figure-check.ts";
import {
  describeFigureSource,
  describeUnknownCitations,
  formatToolCall,
  summarizeFigures,
} from "../../domain/research/evidence-text.ts";
import { formatFilingLabel } from "../../domain/research/format.ts";
import { useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCount } from "../format.ts";
import { Badge, ExternalLink, Notes, QueryBoundary } from "../kit/components.tsx";
import { Markdown, type TextMark } from "../kit/markdown.tsx";

function FilingLink({ filing }: { filing: FilingReference }): ReactNode {
  return filing.url === null ? (
    formatFilingLabel(filing)
  ) : (
    <ExternalLink url={filing.url}>{formatFilingLabel(filing)}</ExternalLink>
  );
}

function FigureSource({ figure }: { figure: FigureCheck }): ReactNode {
  return (
    <>
      <Badge word={figure.status} /> <strong>{figure.text}</strong>: {describeFigureSource(figure)}
      {figure.filing && (
        <>
          , from the <FilingLink filing={figure.filing} />
        </>
      )}
      .
    </>
  );
}

/** Selecting the figure opens its source in a popover next to it. */
function FigureMark({ figure, children }: { figure: FigureCheck; children: ReactNode }): ReactNode {
  const popoverId = useId();
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className={`figure ${figure.status}`}
        aria-label={`${figure.text}, ${figure.status}`}
        popoverTarget={popoverId}
      >
        {children}
      </button>
      <span
        id={popoverId}
        popover="auto"
        role="note"
        className="figure-source"
        onBeforeToggle={({ newState }) => setIsOpen(newState === "open")}
      >
        {isOpen && <FigureSource figure={figure} />}
      </span>
    </>
  );
}

/** Renders `text` as Markdown, with a mark on each of `figures`. Contradicted figures are also listed below it. */
export function CheckedText({ text, figures }: { text: string; figures: readonly FigureCheck[] }): ReactNode {
  const marks = figures.map((figure): TextMark => ({
    start: figure.start,
    end: figure.end,
    render: (children) => <FigureMark figure={figure}>{children}</FigureMark>,
  }));
  return (
    <div className="checked">
      <Markdown text={text} marks={marks} />
      {figures.length > 0 && <small>Figures: {summarizeFigures(figures)}. Select one to see its source.</small>}
      {figures
        .filter(({ status }) => status === "contradicted")
        .map((figure) => (
          <p key={figure.start} className="notice">
            <FigureSource figure={figure} />
          </p>
        ))}
    </div>
  );
}

/** A collapsible block. `children` are mounted only while it is open, so they load nothing before that. */
export function LazyDetails({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div className="checked">{children}</div>}
    </details>
  );
}

/** Loads the tool results of the run or job `ownerId`, and shows the one of `callId`. */
export function ToolResult({ ownerId, callId }: { ownerId: string; callId: string }): ReactNode {
  const isRun = ownerId.startsWith("r-");
  const runQuery = useRead(["tool calls", ownerId], () => api.runs[":id"]["tool-calls"].$get(toIdParameter(ownerId)), {
    enabled: isRun,
  });
  const jobQuery = useRead(["job log", ownerId], () => api.jobs[":id"].log.$get(toIdParameter(ownerId)), {
    enabled: !isRun,
  });
  const renderResult = (toolCalls: { id: string; output: string }[]): ReactNode => (
    <pre tabIndex={0}>{toolCalls.findLast(({ id }) => id === callId)?.output}</pre>
  );
  // A stored result never changes, and each mount reads the list again, so neither query watches a table.
  return isRun ? (
    <QueryBoundary query={runQuery}>{renderResult}</QueryBoundary>
  ) : (
    <QueryBoundary query={jobQuery}>{({ toolCalls }) => renderResult(toolCalls)}</QueryBoundary>
  );
}

/** `ownerId` is the run or job that made the tool calls. Their results are loaded when the list is opened. */
export function Citations({ ownerId, citations }: { ownerId: string; citations: readonly Citation[] }): ReactNode {
  if (citations.length === 0) return null;
  return (
    <LazyDetails summary={`Evidence: ${formatCount(citations.length, "tool result")}`}>
      {citations.map((citation) => (
        <div key={citation.id}>
          <small>
            [{citation.id}] <code>{formatToolCall(citation)}</code>
            {citation.filing && (
              <>
                {" "}
                · <FilingLink filing={citation.filing} />
              </>
            )}
          </small>
          <ToolResult ownerId={ownerId} callId={citation.id} />
        </div>
      ))}
    </LazyDetails>
  );
}

export function TextWithEvidence({
  text,
  evidence,
  ownerId,
}: {
  text: string;
  evidence: Evidence | null | undefined;
  ownerId: string | null;
}): ReactNode {
  if (!evidence || ownerId === null) return <Markdown text={text} />;
  const { figures, citations, unknownCitations } = evidence;
  return (
    <>
      <CheckedText text={text} figures={figures} />
      <Notes notes={[unknownCitations.length > 0 && describeUnknownCitations(unknownCitations)]} />
      <Citations ownerId={ownerId} citations={citations} />
    </>
  );
}
