// The list of all Kalshi proposals.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { VENUE_NAMES } from "../../domain/prediction/labels.ts";
import type { KalshiProposal } from "../../domain/prediction/proposal.ts";
import { formatCount, formatDateTime, formatModelLabel, formatMoney, formatQuantity } from "../format.ts";
import { api } from "../http.ts";
import { Badge, Card, QueryBoundary } from "../kit/components.tsx";
import { useServerList } from "../kit/server-list.ts";
import { Table } from "../kit/table.tsx";

function ProposalLink({ proposal: { id, legs, unwinds } }: { proposal: KalshiProposal }): ReactNode {
  const [firstLeg] = legs;
  if (!firstLeg) return null;
  const { title, action, quantity, side } = firstLeg;
  return (
    <>
      <Link href={`/review/${id}`}>{unwinds === null ? title : `Unwind: ${title}`}</Link>
      <small>
        {action === "buy" ? "Buy" : "Sell"} {formatQuantity(quantity)} {side.toUpperCase()}
        {legs.length > 1 && `, and ${formatCount(legs.length - 1, "more leg")}`}
      </small>
    </>
  );
}

export function ProposalsTab(): ReactNode {
  const { query, server } = useServerList(
    ["kalshi proposal list"],
    (page) => api.kalshi.proposals.$get({ query: page }),
    { watch: ["kalshi_proposals"] },
  );
  return (
    <Card title="Proposals">
      <QueryBoundary query={query}>
        {(proposals) => (
          <Table
            label="Proposals"
            rows={proposals}
            server={server}
            emptyMessage={
              <>
                No proposals yet. <Link href="/kalshi/analyst">Ask the analyst</Link> for one.
              </>
            }
            columns={[
              ["Trade", (proposal) => <ProposalLink proposal={proposal} />],
              ["Proposed~", ({ createdAt }) => formatDateTime(createdAt)],
              ["Model~", ({ model }) => formatModelLabel(model)],
              ["For~", ({ venue }) => VENUE_NAMES[venue]],
              [">Risks at most~", ({ mostUsd }) => formatMoney(mostUsd)],
              [">Status", ({ status }) => <Badge word={status} />],
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}
