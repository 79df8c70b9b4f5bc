// A proposal's sources, the agent's notes and the reviewer's questions.
import type { ReactNode } from "react";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import { formatCount } from "../format.ts";
import { ExternalLink } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { LazyDetails } from "../research/evidence.tsx";
import { Questions } from "./questions.tsx";

export function Sources({ sources }: Pick<Proposal, "sources">): ReactNode {
  if (sources.length === 0) return <p className="muted">It cites no sources.</p>;
  return (
    <details>
      <summary>{formatCount(sources.length, "source")}</summary>
      <ul className="list">
        {sources.map(({ url, title }) => (
          <li key={url}>
            <span>
              <ExternalLink url={url}>{title || url}</ExternalLink>
              <small>{url.split("/")[2]}</small>
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}

/** The agent's notes for its next run, and the reviewer's questions. A manual trade has neither. */
export function AgentExtras({ proposal }: { proposal: Proposal }): ReactNode {
  return (
    <>
      {proposal.agentNotes && (
        <LazyDetails summary="The agent's notes for its next run">
          <Markdown text={proposal.agentNotes} />
        </LazyDetails>
      )}
      {proposal.runId && <Questions proposal={proposal} />}
    </>
  );
}
