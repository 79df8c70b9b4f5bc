// Kalshi positions, the amount at risk and unreconciled orders.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { STORED_FIGURES_NOTICE } from "../../domain/prediction/labels.ts";
import { useRead } from "../client.ts";
import { formatMoney, formatPrice, formatQuantity } from "../format.ts";
import { api } from "../http.ts";
import { Card, Change, Facts, Notes, QueryBoundary } from "../kit/components.tsx";
import { Table } from "../kit/table.tsx";
import { TextWithProposalLinks } from "./proposal-links.tsx";

export function PositionsTab(): ReactNode {
  const query = useRead(["kalshi portfolio"], () => api.kalshi.portfolio.$get(), {
    watch: ["kalshi_orders", "kalshi_proposals"],
  });
  return (
    <QueryBoundary query={query}>
      {({ atRiskUsd, limitUsd, realizedUsd, balanceUsd, positions, unreconciled, outage }) => (
        <>
          <Card title="Account">
            <Notes notes={[outage && `${STORED_FIGURES_NOTICE} ${outage}`]} />
            <Facts
              large
              facts={[
                ["At risk", formatMoney(atRiskUsd), `of a limit of ${formatMoney(limitUsd)}`],
                [
                  "Realised",
                  <Change key="realized" by={Number(realizedUsd)}>
                    {formatMoney(realizedUsd, "USD", true)}
                  </Change>,
                  "after fees",
                ],
                [
                  "Balance",
                  formatMoney(balanceUsd),
                  balanceUsd !== null ? "at the exchange" : outage ? "not known" : "none on paper",
                ],
              ]}
            />
            <progress aria-label="Share of the limit that is at risk" value={atRiskUsd} max={limitUsd} />
            <small>At risk is the cost of what you hold, and of orders that rest at an exchange.</small>
          </Card>
          {unreconciled.length > 0 && (
            <Card title="Unreconciled">
              {unreconciled.map((text) => (
                <p key={text} className="notice">
                  <TextWithProposalLinks text={text} />
                </p>
              ))}
            </Card>
          )}
          <Card
            title="Positions"
            aside={
              <button type="button" aria-disabled={query.isFetching} onClick={() => void query.refetch()}>
                Refresh prices
              </button>
            }
          >
            <Table
              label="Positions"
              rows={positions}
              emptyMessage={
                <>
                  You hold no contracts. <Link href="/kalshi/analyst">Ask the analyst</Link> for a trade.
                </>
              }
              columns={[
                [
                  "Market",
                  ({ title, market }) => (
                    <>
                      {title}
                      <small>{market}</small>
                    </>
                  ),
                ],
                [">Contracts", ({ contracts, side }) => `${formatQuantity(contracts)} ${side.toUpperCase()}`],
                [">Cost~", ({ costUsd }) => formatMoney(costUsd)],
                [">Bid~", ({ bid }) => (bid === null ? "no quote" : formatPrice(bid))],
                [">Value", ({ valueUsd }) => formatMoney(valueUsd)],
              ]}
            />
          </Card>
        </>
      )}
    </QueryBoundary>
  );
}
