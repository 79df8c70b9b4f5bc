// Builds the alerts for portfolio events.
import type { NewAlert } from "../core/alert.ts";
import { formatCount, toSingleLine } from "../core/text.ts";
import { formatModelLabel } from "../llm/label.ts";
import type { Posting } from "./ledger.ts";
import type { ProposalLine } from "./proposal.ts";

const buildPortfolioPath = (portfolioId: string): string => `/portfolios/${encodeURIComponent(portfolioId)}`;

export function buildProposalAlert(proposal: {
  id: string;
  portfolioId: string;
  model: string;
  lines: ProposalLine[];
}): NewAlert {
  const { id, portfolioId, model, lines } = proposal;
  const trades = lines.map(({ action, quantity, ticker }) => `${action} ${quantity} ${ticker}`).join(", ");
  return {
    cause: id,
    kind: "proposal",
    portfolioId,
    title: `${portfolioId} proposes ${formatCount(lines.length, "trade")}`,
    text: `${toSingleLine(trades, 600)}, by ${formatModelLabel(model)}.`,
    path: `/review/${id}`,
  };
}

export function buildExitAlerts(portfolioId: string, postings: readonly Posting[]): NewAlert[] {
  return postings.flatMap(({ cause: idempotencyKey, entry }): NewAlert[] => {
    if (entry.kind !== "SELL" || entry.lot === undefined) return [];
    const kind = idempotencyKey.startsWith("stop/") ? "stop" : "target";
    const title = `${portfolioId} sold ${entry.ticker} at its ${kind}`;
    const text = `${entry.quantity} at ${entry.price} on ${entry.date}. ${entry.reasoning}`;
    return [
      {
        cause: `${portfolioId}/${idempotencyKey}`,
        kind,
        portfolioId,
        title,
        text,
        path: buildPortfolioPath(portfolioId),
      },
    ];
  });
}

export function buildFailureAlert(
  portfolioId: string,
  runId: string,
  status: string,
  reason: string,
  attempt = 1,
): NewAlert {
  const title = `A run of ${portfolioId} ${status === "capped" ? "hit a spending cap" : "failed"}`;
  return {
    cause: attempt === 1 ? runId : `${runId}/${attempt}`,
    kind: "run-failed",
    portfolioId,
    title,
    text: toSingleLine(reason, 600),
    path: `/runs/${runId}`,
  };
}

export function buildPauseAlert(portfolioId: string, at: Date, reason: string): NewAlert {
  const idempotencyKey = `${portfolioId}/paused/${at.toISOString()}`;
  const title = `The schedule of ${portfolioId} is paused`;
  return {
    cause: idempotencyKey,
    kind: "schedule-paused",
    portfolioId,
    title,
    text: reason,
    path: buildPortfolioPath(portfolioId),
  };
}

export function buildDeferralAlerts(
  portfolioId: string,
  dividends: readonly { ticker: string; date: string }[],
): NewAlert[] {
  return dividends.map(({ ticker, date }) => ({
    cause: `${portfolioId}/deferred-dividend/${ticker}/${date}`,
    kind: "price-held",
    portfolioId,
    title: `A dividend of ${ticker} waits for an exchange rate`,
    text: `The dividend of ${date} is in another currency. It is paid once that date's exchange rate is available.`,
    path: buildPortfolioPath(portfolioId),
  }));
}
