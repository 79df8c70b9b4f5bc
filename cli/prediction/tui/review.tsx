// The terminal UI's screen for deciding proposals.
import { useInput } from "ink";
import { useState, type ReactNode } from "react";
import { formatUsd } from "../../../domain/core/money.ts";
import { formatCount } from "../../../domain/core/text.ts";
import { VENUE_NAMES } from "../../../domain/prediction/labels.ts";
import type { KalshiProposal, KalshiStatus } from "../../../domain/prediction/proposal.ts";
import { toIdParameter, readJson, type Client } from "../../client.ts";
import { renderKalshiProposal } from "../render.ts";
import { Browser, Screen, useAction, useSelection, type Line } from "./kit.tsx";

const STATUS_COLORS: Partial<Record<KalshiStatus, string>> = {
  pending: "yellow",
  executing: "cyan",
  filled: "green",
  "half-done": "red",
};

function formatProposalLabel({ id, status, legs, costUsd }: KalshiProposal): Line {
  return {
    text: `${id}  ${status.padEnd(9)} ${formatUsd(costUsd).padStart(8)}  ${formatCount(legs.length, "leg").padEnd(7)} ${legs[0]?.title}`,
    color: STATUS_COLORS[status],
  };
}

interface ReviewProps {
  client: Client;
  proposals: KalshiProposal[] | undefined;
  error: string | undefined;
  onChange: () => void;
}

export function Review({ client, proposals, error, onChange }: ReviewProps): ReactNode {
  const [pendingDecision, setPendingDecision] = useState<{ action: "approve" | "reject"; proposal: KalshiProposal }>();
  const selected = useSelection(proposals ?? [], ({ id }) => id, !pendingDecision);
  const [message, runAction] = useAction();

  async function submitDecision(action: "approve" | "reject", id: string): Promise<string> {
    const response = await readJson(
      client.proposals[":id"][action].$post({ ...toIdParameter(id), json: {}, header: {} }),
    );
    return "statusUrl" in response ? "Recorded. It waits for a worker." : `${id} is ${response.outcome}.`;
  }

  useInput((input) => {
    setPendingDecision(undefined);
    // Submit the proposal that was selected when the prompt opened, even if the list has changed.
    if (pendingDecision && input === "y")
      runAction(submitDecision(pendingDecision.action, pendingDecision.proposal.id).finally(onChange));
    if (pendingDecision || !selected) return;
    if (selected.status === "pending" && (input === "a" || input === "r"))
      setPendingDecision({ action: input === "a" ? "approve" : "reject", proposal: selected });
    if (selected.status === "half-done" && input === "u") {
      runAction(
        readJson(client.kalshi.proposals[":id"].unwind.$post(toIdParameter(selected.id)))
          .then(({ id }) => `Its unwind is ${id}.`)
          .finally(onChange),
      );
    }
  });

  const terms =
    pendingDecision?.action === "approve"
      ? `, for at most ${formatUsd(pendingDecision.proposal.mostUsd)}, on ${VENUE_NAMES[pendingDecision.proposal.venue]}`
      : "";
  const question = pendingDecision && {
    text: `${pendingDecision.action === "approve" ? "Approve" : "Reject"} ${pendingDecision.proposal.id}${terms}? (y/n)`,
    color: "yellow",
    bold: true,
  };
  const keys =
    selected &&
    ["↑↓ choose", { pending: "a approve · r reject", "half-done": "u unwind" }[selected.status as string]]
      .filter(Boolean)
      .join(" · ");
  return (
    <Screen keys={keys ?? ""} prompt={question} message={message} error={error}>
      <Browser
        items={proposals}
        selected={selected}
        formatLabel={formatProposalLabel}
        formatDetail={(proposal) => [{ text: renderKalshiProposal(proposal) }]}
        emptyMessage="No proposals yet. Ask the analyst, on the Chat screen."
      />
    </Screen>
  );
}
