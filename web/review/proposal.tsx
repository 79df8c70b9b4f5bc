// The card of a stock proposal.
import { useState, type HTMLAttributes, type ReactNode } from "react";
import { Link } from "wouter";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { api, toIdParameter } from "../http.ts";
import { formatQuantity, formatModelLabel, buildPortfolioPath, formatPrice } from "../format.ts";
import { ActionButton } from "../kit/action.tsx";
import { Badge, Notes, RelativeTime } from "../kit/components.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { Table } from "../kit/table.tsx";
import { Thesis } from "./line.tsx";
import { AgentExtras } from "./proposal-details.tsx";
import { Decision } from "./decision.tsx";

/** Lists the orders of an approved proposal, which include the reviewer's edits, or else the proposed lines. */
export function formatLines({ lines, orders }: Pick<Proposal, "lines" | "orders">): string {
  const trades = orders.length > 0 ? orders : lines;
  return (
    trades.map(({ action, quantity, ticker }) => `${action} ${formatQuantity(quantity)} ${ticker}`).join(", ") ||
    "No trades"
  );
}

export function Orders({ orders }: { orders: OrderView[] }): ReactNode {
  return (
    <Table
      label="Orders"
      rows={orders}
      emptyMessage="No orders."
      columns={[
        [
          "Order",
          ({ action, quantity, ticker, note }) => (
            <>
              {action} {formatQuantity(quantity)} {ticker}
              {note && <small>{note}</small>}
            </>
          ),
        ],
        [">Price", (order) => formatPrice(order.price)],
        [">Fee~", ({ fee }) => formatQuantity(fee, 2)],
        [">Status", ({ status }) => <Badge word={status} />],
      ]}
    />
  );
}

/** The reasoning and the notes of a proposal that is no longer pending. */
function PastReasoning({ proposal }: { proposal: Proposal }): ReactNode {
  const { lines, runId, notes } = proposal;
  return (
    <>
      {runId && lines.length > 0 && (
        <details>
          <summary>The reasoning</summary>
          {lines.map((line) => (
            <div key={line.line} className="checked">
              <h3>
                {line.action} {line.ticker}
              </h3>
              <Thesis line={line} runId={runId} />
            </div>
          ))}
        </details>
      )}
      <AgentExtras proposal={proposal} />
      <Notes notes={notes} />
    </>
  );
}

/**
 * Keeps a card's height for 1.5 s after a decision, so that a layout shift cannot move another button under a double
 * tap.
 */
export function useHeightLock(): HTMLAttributes<HTMLElement> {
  const [minHeight, setMinHeight] = useState<number>();
  return {
    style: { minHeight },
    onClickCapture({ currentTarget, target }) {
      if (!(target as Element).closest(".decide")) return;
      setMinHeight(currentTarget.offsetHeight);
      setTimeout(() => setMinHeight(undefined), 1_500);
    },
  };
}

export function ProposalCard({ proposal }: { proposal: Proposal }): ReactNode {
  const { id, runId, portfolioId, portfolioName, status, model, summary, expiresAt, orders, reviewReason } = proposal;
  const heightLockProps = useHeightLock();
  const outcome = (
    <div className="outcome stack" role="status">
      {orders.length > 0 ? <Orders orders={orders} /> : <p className="muted">{formatLines(proposal)}</p>}
      {orders.some((order) => order.status === "waiting") && (
        <ActionButton
          send={() => api.proposals[":id"].withdraw.$post(toIdParameter(id))}
          confirm={{
            title: "Withdraw the waiting orders?",
            message: "They will never fill. The orders that have filled are kept.",
            action: "Withdraw",
          }}
        >
          Withdraw waiting orders
        </ActionButton>
      )}
      <Notes notes={[reviewReason && `Your reason: ${reviewReason}`]} />
    </div>
  );
  return (
    <section className="card stack proposal" aria-label={`Proposal ${id}`} {...heightLockProps}>
      <header>
        <div>
          <h2>
            <Link href={buildPortfolioPath(portfolioId)}>{portfolioName}</Link>
          </h2>
          <small>
            {formatModelLabel(model)}
            {status === "pending" && (
              <>
                {" "}
                · expires <RelativeTime instant={expiresAt} />
              </>
            )}
            {runId && (
              <>
                {" "}
                · <Link href={`/runs/${runId}`}>read the run</Link>
              </>
            )}
          </small>
        </div>
        <Badge word={status} />
      </header>
      <Markdown text={summary} />
      {status === "pending" ? (
        <Decision proposal={proposal} />
      ) : (
        <>
          {outcome}
          <PastReasoning proposal={proposal} />
        </>
      )}
    </section>
  );
}
