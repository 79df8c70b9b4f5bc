// The page of the proposals that wait for a decision, and of past ones.
import { useRef, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { truncateText } from "../../domain/core/text.ts";
import { useInbox, useRead } from "../client.ts";
import { api, toIdParameter } from "../http.ts";
import { formatCount, formatDateTime } from "../format.ts";
import { Badge, Card, EmptyState, QueryBoundary, Page, ErrorMessage } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";
import { KalshiProposalCard } from "./kalshi.tsx";
import { formatLines, ProposalCard } from "./proposal.tsx";

const PENDING_PAGE_SIZE = 5;

function LiveProposalCard({ id }: { id: string }): ReactNode {
  return id.startsWith("k-") ? <KalshiProposalCard id={id} /> : <StockProposal id={id} />;
}

function StockProposal({ id }: { id: string }): ReactNode {
  return (
    <QueryBoundary
      query={useRead(["proposal", id], () => api.proposals[":id"].$get(toIdParameter(id)), { watch: [{ id }] })}
    >
      {(proposal) => <ProposalCard proposal={proposal} />}
    </QueryBoundary>
  );
}

export function ProposalPage({ id }: { id: string }): ReactNode {
  return (
    <div className="narrow stack">
      <Page title="Review">
        <LiveProposalCard id={id} />
      </Page>
    </div>
  );
}

function PastProposals(): ReactNode {
  const { query, server } = useServerList(
    ["past proposals"],
    (page) => api.proposals.$get({ query: { ...page, only: "past" } }),
    {
      watch: ["proposals"],
    },
  );
  return (
    <Card title="Past proposals">
      <QueryBoundary query={query}>
        {(proposals) => (
          <Table
            label="Past proposals"
            rows={proposals}
            server={server}
            emptyMessage="No stock proposal has been decided yet."
            columns={[
              [
                "Proposal",
                (proposal) => (
                  <>
                    <Link href={`/review/${proposal.id}`}>{formatLines(proposal)}</Link>
                    <small>{proposal.portfolioName}</small>
                  </>
                ),
              ],
              ["Your reason~", ({ reviewReason }) => reviewReason && <small>{truncateText(reviewReason, 120)}</small>],
              [">Made~", ({ createdAt }) => formatDateTime(createdAt)],
              [">Status", ({ status }) => <Badge word={status === "empty" ? "no-trades" : status} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function Inbox(): ReactNode {
  const { query, kalshiError, waiting } = useInbox();
  // A decided proposal stays in the list, so that a second tap cannot hit the next proposal's Approve button.
  const visibleIds = useRef(new Set<string>()).current;
  const [visibleCount, setVisibleCount] = useState(PENDING_PAGE_SIZE);
  for (const { id } of waiting.slice(0, visibleCount)) visibleIds.add(id);
  const hiddenCount = waiting.filter(({ id }) => !visibleIds.has(id)).length;
  return (
    <div className="narrow stack">
      <Page title="Review" subtitle={query.data && `${formatCount(waiting.length, "proposal")} waiting`}>
        <ErrorMessage error={kalshiError} />
        <QueryBoundary query={query}>
          {() =>
            visibleIds.size === 0 ? (
              <Card title="All clear">
                <EmptyState>New proposals appear here as soon as they are made.</EmptyState>
              </Card>
            ) : (
              [...visibleIds].map((id) => <LiveProposalCard key={id} id={id} />)
            )
          }
        </QueryBoundary>
        {hiddenCount > 0 && (
          <button onClick={() => setVisibleCount(visibleCount + PENDING_PAGE_SIZE)}>
            Show more: {formatCount(hiddenCount, "other proposal")} waiting
          </button>
        )}
        <PastProposals />
      </Page>
    </div>
  );
}
