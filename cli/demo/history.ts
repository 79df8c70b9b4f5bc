// Gives the demo's portfolios a history, by running them on past market dates.
import { addDays, type IsoDate } from "../../domain/core/dates.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { getLatestTradingDay } from "../../domain/market/calendar.ts";
import type { Proposal } from "../../domain/portfolio/proposal.ts";
import type { Receipt } from "../../domain/review/receipt.ts";
import { toIdParameter, readJson, type Client } from "../client.ts";

const ROUND_COUNT = 9;
const ROUND_INTERVAL_DAYS = 21;
/** One approval in this many skips a line, so that the reviewer's return differs from the agent's. */
const SKIP_INTERVAL = 3;

export interface ApprovalResult {
  proposal: Proposal;
  receipt: Receipt;
}

async function runAndApprove(client: Client, id: string, skipsLastLine: boolean): Promise<ApprovalResult | undefined> {
  let run = await readJson(client.portfolios[":id"].runs.$post({ ...toIdParameter(id), json: {}, header: {} }));
  while (run.status === "running")
    run = await readJson(client.runs[":id"].$get({ ...toIdParameter(run.id), query: { wait: "end" } }));
  const { proposal } = run;
  if (!proposal) throw new DomainError("unavailable", `The demo's run failed: ${run.reason}`);
  if (proposal.status !== "pending") return undefined;
  const lines =
    skipsLastLine && proposal.lines.length > 1
      ? [{ line: proposal.lines.length, skip: true, reason: "The demo skips some lines." }]
      : [];
  const receipt = await readJson(
    client.proposals[":id"].approve.$post({ ...toIdParameter(proposal.id), json: { lines }, header: {} }),
  );
  return "orders" in receipt ? { proposal, receipt } : undefined;
}

/**
 * Runs the personas `ids` on `ROUND_COUNT` past market dates, `ROUND_INTERVAL_DAYS` apart. Returns the last approval.
 */
export async function replayHistory(
  client: Client,
  ids: string[],
  dateRange: { from: IsoDate; to: IsoDate },
): Promise<ApprovalResult | undefined> {
  let lastApproval: ApprovalResult | undefined;
  for (let round = 0; round < ROUND_COUNT; round++) {
    const date = getLatestTradingDay(addDays(dateRange.to, (round - ROUND_COUNT) * ROUND_INTERVAL_DAYS));
    if (date < dateRange.from) continue;
    await readJson(client.advance.$post({ json: { date } }));
    const approvals = await Promise.all(
      ids.map((id, index) => runAndApprove(client, id, (round + index) % SKIP_INTERVAL === 0)),
    );
    lastApproval = approvals.find(Boolean) ?? lastApproval;
  }
  await readJson(client.advance.$post({ json: { date: dateRange.to } }));
  return lastApproval;
}
