// The card of a Kalshi proposal.
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { listProposalCosts, MAKER_FIRST_NOTICE, formatOdds, VENUE_NAMES } from "../../domain/prediction/labels.ts";
import type { KalshiProposal, Leg } from "../../domain/prediction/proposal.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { useRead } from "../client.ts";
import { formatCount, formatDateTime, formatModelLabel, formatMoney, formatPrice, formatQuantity } from "../format.ts";
import { api, toIdParameter } from "../http.ts";
import { ActionButton, useAction } from "../kit/action.tsx";
import { Badge, Disclosure, ErrorMessage, Facts, Notes, QueryBoundary, RelativeTime } from "../kit/components.tsx";
import type { Confirmation } from "../kit/confirmation.tsx";
import { TextField, toOptionalText, useForm } from "../kit/form.tsx";
import { Markdown } from "../kit/markdown.tsx";
import { TextWithProposalLinks } from "../prediction/proposal-links.tsx";
import { useHeightLock } from "./proposal.tsx";

function OrderResult({ order: { status, quantity, price, fee, note } }: { order: OrderView }): ReactNode {
  return (
    <p>
      <Badge word={status} />{" "}
      {price !== null &&
        `${formatQuantity(quantity)} at ${formatPrice(price)}, with a fee of ${formatMoney(fee ?? 0)}. `}
      {note}
    </p>
  );
}

function LegView({ leg, order }: { leg: Leg; order: OrderView | undefined }): ReactNode {
  const { action, quantity, side, title, market, role, price, limit, fee, depth, closeTime, rules } = leg;
  return (
    <div className="line">
      <header>
        <div>
          <h3>
            {formatQuantity(quantity)} {side.toUpperCase()} · {title}
          </h3>
          <small>
            {market} · {Date.parse(closeTime) > Date.now() ? "closes" : "closed"} <RelativeTime instant={closeTime} />
          </small>
        </div>
        <Badge word={action.toUpperCase()} />
      </header>
      <Facts
        facts={[
          [role === "maker" ? "Rests at" : "Takes at", formatPrice(price), `${formatQuantity(depth)} on offer`],
          ["At worst", formatPrice(limit)],
          ["Expected fee", formatMoney(fee)],
        ]}
      />
      {order && <OrderResult order={order} />}
      <Disclosure summary="Settlement rules" text={rules} />
    </div>
  );
}

/** Returns undefined for the `paper` and `invented` venues, which send no orders to an exchange. */
function buildApprovalConfirmation({ venue, legs, mostUsd }: KalshiProposal): Confirmation | undefined {
  if (venue !== "real" && venue !== "demo") return undefined;
  const riskText = Number(mostUsd) > 0 ? `, and risks at most ${formatMoney(mostUsd)}` : "";
  return {
    title: venue === "real" ? "Trade real money?" : "Trade on the demo exchange?",
    message: `This sends up to ${formatCount(legs.length, "order")} to ${venue === "real" ? "Kalshi" : "Kalshi's demo exchange"}${riskText}. An order that fills cannot be taken back.`,
    action: "Send the orders",
  };
}

function Decision({ proposal }: { proposal: KalshiProposal }): ReactNode {
  const { id, legs, venue, refusals } = proposal;
  const [cashFlow, risk] = listProposalCosts(proposal);
  const approval = useForm({
    draftKey: `kalshi decision ${id}`,
    defaults: { reason: "" },
    confirm: () => buildApprovalConfirmation(proposal),
    send: ({ reason }, header) =>
      api.proposals[":id"].approve.$post({ ...toIdParameter(id), header, json: { reason: toOptionalText(reason) } }),
  });
  const rejection = useAction({
    send: (reason: string, header) =>
      api.proposals[":id"].reject.$post({ ...toIdParameter(id), header, json: { reason: toOptionalText(reason) } }),
  });
  const response = approval.data ?? rejection.data;
  const isBusy = approval.isPending || rejection.isPending || response !== undefined;
  return (
    <>
      <Notes
        notes={[
          legs.length > 1 && legs.some(({ role }) => role === "maker") && MAKER_FIRST_NOTICE,
          response && "statusUrl" in response && "Your decision is recorded, and waits for a worker.",
        ]}
      />
      <TextField
        form={approval}
        name="reason"
        label="Reason (optional)"
        hint="The analyst can read why you rejected it."
        maxLength={2_000}
      />
      <ErrorMessage error={rejection.error ?? approval.generalError ?? refusals.join("\n")} />
      <footer className="decide">
        <span>
          <small>{risk ? `${cashFlow?.label} ${formatMoney(cashFlow?.usd)}, ${risk.label}` : cashFlow?.label}</small>
          <strong>{formatMoney((risk ?? cashFlow)?.usd)}</strong>
        </span>
        <button type="button" aria-disabled={isBusy} onClick={() => isBusy || rejection.run(approval.values.reason)}>
          Reject
        </button>
        <button
          type="button"
          className="primary"
          aria-disabled={isBusy}
          onClick={() => isBusy || (rejection.reset(), approval.submit())}
        >
          {venue === "real" ? "Trade real money" : "Approve"}
        </button>
      </footer>
    </>
  );
}

function Outcome({ proposal }: { proposal: KalshiProposal }): ReactNode {
  const { id, status, note, unwinds } = proposal;
  const [, navigate] = useLocation();
  const amounts = listProposalCosts(proposal).map(({ label, usd }) => `${label.toLowerCase()} ${formatMoney(usd)}`);
  return (
    <div className="line" role="status">
      <p className="muted">As proposed, it {amounts.join(", and ")}.</p>
      {note && (
        <p className="notice">
          {status === "rejected" ? `Your reason: ${note}` : <TextWithProposalLinks text={note} />}
        </p>
      )}
      {(status === "half-done" || (unwinds !== null && status === "expired")) && (
        <div className="row end">
          <ActionButton
            send={() => api.kalshi.proposals[":id"].unwind.$post(toIdParameter(id))}
            confirm={{
              title: "Propose a new unwind?",
              message:
                "It sells the contracts that have no hedge, at today's prices, and replaces a pending unwind. Nothing is traded until you approve it.",
              action: "Propose it",
            }}
            onSuccess={(unwind) => navigate(`/review/${unwind.id}`)}
          >
            Propose a new unwind
          </ActionButton>
        </div>
      )}
    </div>
  );
}

export function KalshiProposalCard({ id }: { id: string }): ReactNode {
  const query = useRead(
    ["kalshi proposal", id],
    () => api.kalshi.proposals[":id"].$get({ ...toIdParameter(id), query: {} }),
    { watch: [{ id }] },
  );
  const heightLockProps = useHeightLock();
  return (
    <QueryBoundary query={query}>
      {(proposal) => {
        const { status, venue, model, thesis, probability, createdAt, expiresAt, legs, orders, unwinds } = proposal;
        return (
          <section className="card stack proposal" aria-label={`Proposal ${id}`} {...heightLockProps}>
            <header>
              <div>
                <h2>
                  Kalshi · <span className={venue === "real" ? "down" : undefined}>{VENUE_NAMES[venue]}</span>
                </h2>
                <small>
                  {formatModelLabel(model)} ·{" "}
                  {status === "pending" ? (
                    <>
                      expires <RelativeTime instant={expiresAt} />
                    </>
                  ) : (
                    formatDateTime(createdAt)
                  )}
                  {" · "}
                  <Link href="/kalshi/proposals">All proposals</Link>
                </small>
              </div>
              <Badge word={status} />
            </header>
            {unwinds === null ? (
              <Markdown text={thesis} />
            ) : (
              <p>
                <TextWithProposalLinks text={thesis} />
              </p>
            )}
            {probability !== null && <p className="muted">{formatOdds(proposal)}</p>}
            {legs.map((leg, index) => (
              <LegView key={leg.market} leg={leg} order={orders[index]} />
            ))}
            {status === "pending" ? <Decision proposal={proposal} /> : <Outcome proposal={proposal} />}
          </section>
        );
      }}
    </QueryBoundary>
  );
}
