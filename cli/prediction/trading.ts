// The commands for Kalshi proposals, positions and the scorecard.
import type { KalshiProposal } from "../../domain/prediction/proposal.ts";
import { toIdParameter, connectClient, readJson, type Client } from "../client.ts";
import { joinParagraphs, writeStatusMessage, type Output } from "../output.ts";
import { buildSignalCommand } from "../review/signal.ts";
import { renderAccount, renderKalshiProposal, renderScorecard } from "./render.ts";

function renderWithNextStep(proposal: KalshiProposal): string {
  const { id, status } = proposal;
  return joinParagraphs(
    renderKalshiProposal(proposal),
    status === "pending" && `council approve ${id}    or    council reject ${id}`,
  );
}

const fetchProposal = (client: Client, id: string, waitMs = 0): Promise<KalshiProposal> =>
  readJson(client.kalshi.proposals[":id"].$get({ ...toIdParameter(id), query: { waitMs } }));

export async function showKalshiProposals(id: string | undefined): Promise<Output> {
  const client = await connectClient();
  if (id !== undefined) {
    const data = await fetchProposal(client, id);
    const signalCommand = await buildSignalCommand(client, data);
    return { data, text: () => joinParagraphs(renderWithNextStep(data), signalCommand) };
  }
  const data = await readJson(client.kalshi.proposals.$get({ query: { only: "active" } }));
  return {
    data,
    text: () => data.map(renderWithNextStep).join(`\n\n${"-".repeat(60)}\n\n`) || "No Kalshi proposal is open.",
  };
}

/** Polls an approved proposal until its execution ends, and adds its status and orders to `approval`. */
export async function followExecution(client: Client, id: string, approval: Output): Promise<Output> {
  writeStatusMessage("Approved. Waiting for its orders, which go on if you leave…");
  let proposal = await fetchProposal(client, id, 20_000);
  while (proposal.status === "executing") proposal = await fetchProposal(client, id, 20_000);
  const { status, orders } = proposal;
  return {
    data: { ...(approval.data as object), status, orders },
    text: () => renderKalshiProposal(proposal),
    failed: status === "half-done",
  };
}

export async function unwindProposal(id: string): Promise<Output> {
  const data = await readJson((await connectClient()).kalshi.proposals[":id"].unwind.$post(toIdParameter(id)));
  return { data, text: () => renderWithNextStep(data) };
}

export async function showKalshiPortfolio(): Promise<Output> {
  const data = await readJson((await connectClient()).kalshi.portfolio.$get());
  return { data, text: () => renderAccount(data), failed: Boolean(data.outage) };
}

export async function showScorecard(): Promise<Output> {
  const data = await readJson((await connectClient()).kalshi.scorecard.$get());
  return { data, text: () => renderScorecard(data), failed: Boolean(data.outage) };
}
