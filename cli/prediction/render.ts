// Renders Kalshi proposals, accounts and scorecards. The TUI also uses this output, so it must fit 80 columns.
import { formatUsd } from "../../domain/core/money.ts";
import { toSingleLine, formatPercent } from "../../domain/core/text.ts";
import { formatModelLabel } from "../../domain/llm/label.ts";
import type { KalshiAccount } from "../../domain/prediction/account.ts";
import {
  listProposalCosts,
  MAKER_FIRST_NOTICE,
  formatOdds,
  formatOutcome,
  STORED_FIGURES_NOTICE,
  VENUE_NAMES,
} from "../../domain/prediction/labels.ts";
import type { KalshiProposal, Leg } from "../../domain/prediction/proposal.ts";
import type { Scorecard } from "../../domain/prediction/scorecard.ts";
import type { OrderView } from "../../domain/review/receipt.ts";
import { formatLocalTime, joinParagraphs, renderTable, wrapText } from "../output.ts";

function renderLeg(
  { action, quantity, side, title, market, role, price, limit, fee }: Leg,
  index: number,
  order: OrderView | undefined,
): string {
  const progress =
    order &&
    [
      order.price === null
        ? order.status
        : `${order.quantity} filled at ${order.price}, fee ${formatUsd(order.fee ?? 0)}`,
      order.note,
    ]
      .filter(Boolean)
      .join(". ");
  return [
    wrapText(`${action.toUpperCase()} ${quantity} ${side.toUpperCase()}  ${title}`, `${index + 1}. `),
    wrapText(`${market}: ${role} at ${price}, at worst ${limit}, fee ${formatUsd(fee)}`, "   "),
    ...(progress ? [wrapText(progress, "   > ")] : []),
  ].join("\n");
}

export function renderKalshiProposal(proposal: KalshiProposal): string {
  const { id, status, venue, model, thesis, legs, orders, note, refusals, expiresAt } = proposal;
  const amounts = listProposalCosts(proposal).map((part) => `${part.label.toLowerCase()} ${formatUsd(part.usd)}`);
  const cost = `As proposed, it ${amounts.join(", and ")}.`;
  const makerNotice =
    status === "pending" && legs.length > 1 && legs.some(({ role }) => role === "maker")
      ? ` ${MAKER_FIRST_NOTICE}`
      : "";
  return joinParagraphs(
    [
      `${id}: ${status === "pending" ? `pending until ${formatLocalTime(expiresAt)}` : status}`,
      `${VENUE_NAMES[venue]}, by ${formatModelLabel(model)}`,
      note && wrapText(note),
      ...refusals.map((reason) => wrapText(reason, "Refused: ")),
    ]
      .filter(Boolean)
      .join("\n"),
    legs.map((leg, index) => renderLeg(leg, index, orders[index])).join("\n"),
    wrapText(cost + makerNotice),
    wrapText(`${thesis} ${formatOdds(proposal) ?? ""}`.trim()),
    legs.map(({ rules }, index) => wrapText(rules, `Rules ${index + 1}: `)).join("\n"),
  );
}

function renderOutage(outage: KalshiAccount["outage"]): string | undefined {
  return outage ? wrapText(`${outage} ${STORED_FIGURES_NOTICE}`) : undefined;
}

export function renderAccount({
  venue,
  balanceUsd,
  atRiskUsd,
  limitUsd,
  realizedUsd,
  positions,
  unreconciled,
  outage,
}: KalshiAccount): string {
  const rows = positions.map(({ market, side, contracts, costUsd, bid, valueUsd }) => [
    toSingleLine(market, 34),
    side.toUpperCase(),
    contracts,
    formatUsd(costUsd),
    bid ?? "no quote",
    valueUsd && formatUsd(valueUsd),
  ]);
  return joinParagraphs(
    renderOutage(outage),
    wrapText(
      `${VENUE_NAMES[venue]}: ${formatUsd(atRiskUsd)} at risk of ${formatUsd(limitUsd)}. Realised, after fees: ${formatUsd(realizedUsd)}.${balanceUsd === null ? "" : ` Balance: ${formatUsd(balanceUsd)}.`}`,
    ),
    rows.length > 0 ? renderTable(["Market", "Side", ">Contracts", ">Cost", ">Bid", ">Value"], rows) : "No positions.",
    unreconciled.map((line) => wrapText(line, "Unreconciled: ")).join("\n"),
    positions.map(({ market, title }) => wrapText(`${market} is ${title}`)).join("\n"),
  );
}

export function renderScorecard({ byModel, recommendations, outage }: Scorecard): string {
  if (recommendations.length === 0) return "No recommendations yet.";
  const summaries = byModel.map(
    ({ model, recommendations: recommendationCount, settled, finished, brier, marketBrier, ifTakenUsd, actualUsd }) =>
      [
        `${formatModelLabel(model)}: ${settled} of ${recommendationCount} settled.`,
        brier !== null &&
          `Brier score ${brier.toFixed(3)}, against the market's ${marketBrier?.toFixed(3)}. Lower is better.`,
        finished > 0 &&
          `Had the ${finished} that have ended been taken: ${formatUsd(ifTakenUsd)}. On what filled: ${formatUsd(actualUsd)}.`,
      ]
        .filter(Boolean)
        .join("\n"),
  );
  const rows = recommendations.map(({ id, status, probability, marketProbability, outcome, ifTakenUsd, actualUsd }) => [
    id,
    status,
    formatPercent(probability),
    marketProbability === null ? "no bid" : formatPercent(marketProbability),
    formatOutcome(outcome),
    ifTakenUsd && formatUsd(ifTakenUsd),
    actualUsd && formatUsd(actualUsd),
  ]);
  return joinParagraphs(
    renderOutage(outage),
    ...summaries,
    renderTable(["Proposal", "Status", ">Analyst", ">Market", "First leg", ">If taken", ">Actual"], rows),
  );
}
