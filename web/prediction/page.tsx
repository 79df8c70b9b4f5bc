// The Kalshi page: the trading environment, the connection's state and the tabs.
import type { ComponentType, ReactNode } from "react";
import { Link } from "wouter";
import type { TradingEnvironment } from "../../domain/prediction/proposal.ts";
import { queries, useRead } from "../client.ts";
import { api } from "../http.ts";
import { EmptyState, Page } from "../kit/components.tsx";
import "../styles/kalshi.css";
import { AnalystTab } from "./analyst.tsx";
import { CollectionTab } from "./collection.tsx";
import { ConversationPage, ConversationsTab } from "./conversations.tsx";
import { PositionsTab } from "./positions.tsx";
import { ProposalsTab } from "./proposals.tsx";
import { ScannerTab } from "./scanner.tsx";
import { ScorecardTab } from "./scorecard.tsx";
import { SqlTab } from "./sql.tsx";
import { defineLazyComponent } from "../kit/lazy.tsx";

/** Loaded on first use, because it includes the diff library. */
const KnowledgeTab = defineLazyComponent(async () => ({ default: (await import("./knowledge.tsx")).KnowledgeTab }));

/** A tab's path segment is its label in lower case. */
const TABS: [label: string, component: ComponentType][] = [
  ["Positions", PositionsTab],
  ["Proposals", ProposalsTab],
  ["Scorecard", ScorecardTab],
  ["Analyst", AnalystTab],
  ["Conversations", ConversationsTab],
  ["Knowledge", KnowledgeTab],
  ["Scanner", ScannerTab],
  ["SQL", SqlTab],
  ["Collection", CollectionTab],
];

const ENVIRONMENTS: Record<TradingEnvironment, { label: string; tone: string; description: string }> = {
  invented: {
    label: "Invented markets",
    tone: "",
    description: "Markets and fills are made up. Nothing reaches Kalshi.",
  },
  paper: {
    label: "Paper trading",
    tone: "good",
    description: "Approved trades fill on paper, at Kalshi's real prices. No money moves.",
  },
  demo: {
    label: "Demo exchange",
    tone: "wait",
    description: "Approved orders go to Kalshi's demo exchange, with play money.",
  },
  real: { label: "Real money", tone: "bad", description: "Approved orders go to Kalshi, and spend your money." },
};

function EnvironmentLabel(): ReactNode {
  // The environment changes only with a server restart, after which every read with a `watch` is repeated.
  const { data } = useRead(["kalshi environment"], () => api.kalshi.analyst.$get(), { watch: [] });
  if (!data) return "Prediction markets";
  const { label, tone, description } = ENVIRONMENTS[data.venue];
  return (
    <>
      <span className={`badge ${tone}`}>{label}</span> {description}
    </>
  );
}

function OutageNotice(): ReactNode {
  const { data, isFetching } = useRead(["kalshi connection"], () => api.kalshi.connection.$get(), { watch: [] });
  if (!data?.outage) return null;
  return (
    <div className="notice kalshi-outage" role="status">
      <div>
        <p>
          <strong>Kalshi cannot be read.</strong> {data.outage}
        </p>
        <small>
          Scans, collections, new proposals and approvals fail until it can. What is stored still opens, and SQL still
          runs.
        </small>
      </div>
      <button type="button" aria-disabled={isFetching} onClick={() => void queries.invalidateQueries()}>
        Check again
      </button>
    </div>
  );
}

/** `id` is a tab's path segment, a conversation's id, or empty for the first tab. */
export function KalshiPage({ id }: { id: string }): ReactNode {
  const isConversation = id.startsWith("cv-");
  const tabName = isConversation ? "conversations" : id || "positions";
  const [, Tab] = TABS.find(([label]) => label.toLowerCase() === tabName) ?? [];
  return (
    <Page title="Kalshi" subtitle={<EnvironmentLabel />}>
      <div className="kalshi-tabs" role="navigation" aria-label="Kalshi">
        {TABS.map(([label, component]) => (
          <Link
            key={label}
            href={`/kalshi/${label.toLowerCase()}`}
            aria-current={component === Tab ? "page" : undefined}
          >
            {label}
          </Link>
        ))}
      </div>
      <OutageNotice />
      {isConversation ? <ConversationPage id={id} /> : Tab ? <Tab /> : <EmptyState>There is no such tab.</EmptyState>}
    </Page>
  );
}
