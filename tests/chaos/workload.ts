// The users of the cluster: they create portfolios and a backtest, start runs, and review proposals.
import { setTimeout as sleep } from "node:timers/promises";
import { NEW_YORK } from "../../domain/market/calendar.ts";
import { createCallScript, createProposalScript, type Script } from "../support/fake-models.ts";
import type { Rest } from "../support/rest.ts";
import type { AcknowledgedApproval } from "./audit.ts";
import type { Clients } from "./clients.ts";
import { SCHEDULE_HOURS, SPLIT_TICKER, STOP_PRICE, TRADED_TICKER } from "./scenario.ts";

const MODEL_LATENCY_MS = 150;
const LOOP_INTERVAL_MS = 300;
/** Longer than `proposal_hours`, so that a proposal expires before the next one supersedes it. */
const EXPIRY_INTERVAL_MS = 3_000;
const MODES = ["simple", "debate", "research"];
const EXPIRING_ID = "expiring";
const MANUAL_IDS = [...MODES, EXPIRING_ID];
const MOCK_SCHEDULED_ID = "scheduled-mock";

export const PAID_SCHEDULED_ID = "scheduled-paid";
export const SCHEDULED_IDS = [PAID_SCHEDULED_ID, MOCK_SCHEDULED_ID];

export function createModelScript(): Script {
  const proposeTrade = createProposalScript({ ticker: TRADED_TICKER, quantity: 3, stopLossPrice: STOP_PRICE });
  const answerBacktest = createCallScript("BUY");
  return async (request) => {
    await sleep(MODEL_LATENCY_MS);
    if (request.toolNames.length > 0 && request.toolResults.length === 0)
      return { calls: ["get_quote", "get_price_history"].map((name) => ({ name, input: { ticker: TRADED_TICKER } })) };
    const isBacktest = JSON.stringify(request.body.text ?? {}).includes("confidence");
    return isBacktest ? answerBacktest(request) : proposeTrade(request);
  };
}

export async function createPortfolios(rest: Rest): Promise<void> {
  const persona = { watchlist: [TRADED_TICKER], initial_amount: 1e6, max_cost_per_run: 100, fee_rate: 0.01 };
  const schedule = { cron: `0 ${SCHEDULE_HOURS.join(",")} * * 1-5`, timezone: NEW_YORK };
  for (const mode of MODES) {
    await rest.add({ ...persona, agent_mode: mode }, mode);
    await rest.post(`/portfolios/${mode}/trades`, { action: "BUY", ticker: SPLIT_TICKER, quantity: 10 });
  }
  await rest.add({ ...persona, proposal_hours: 0.0004 }, EXPIRING_ID);
  await rest.add({ ...persona, schedule }, PAID_SCHEDULED_ID);
  // The schedule of a paid model starts paused.
  await rest.post(`/portfolios/${PAID_SCHEDULED_ID}/schedule/resume`);
  await rest.add({ ...persona, schedule, llm_provider: "mock", watchlist: ["SPY"] }, MOCK_SCHEDULED_ID);
}

/** The number of cells is proportional to `killCount`. Returns the backtest's id. */
export async function startBacktest(rest: Rest, killCount: number): Promise<string> {
  const { id } = await rest.post("/backtests", {
    tickers: [TRADED_TICKER],
    start: "2023-08-01",
    end: "2025-01-31",
    step: Math.ceil(600 / killCount),
    mode: "simple",
    model: "openai:gpt-6.2-sol",
    maxCostUsd: "5000",
    concurrency: 2,
  });
  return id;
}

/** Each call of `allowRuns` lets every manually run portfolio start up to `runsPerPhase` runs. */
export function createWorkload({ sendRequest, queryRows, waitUntil }: Clients, runsPerPhase: number) {
  const approvals: AcknowledgedApproval[] = [];
  const approvalRequests: Promise<void>[] = [];
  const reviewedIds = new Set<string>();
  const remainingRunCounts = new Map<string, number>();
  let isStopping = false;

  /** A proposal can expire or be superseded first. The audit reports any other refusal from its receipt. */
  function approveProposal(proposalId: string): Promise<void> {
    const request = sendRequest("POST", `/proposals/${proposalId}/approve`).then(({ status, body }) => {
      if (status < 300) approvals.push({ proposalId, receiptId: body.receiptId ?? body.id, status });
    });
    approvalRequests.push(request);
    return request;
  }

  async function runPortfolio(id: string): Promise<void> {
    const remainingRunCount = remainingRunCounts.get(id) ?? 0;
    if (remainingRunCount === 0) return;
    remainingRunCounts.set(id, remainingRunCount - 1);
    const { status, body } = await sendRequest("POST", `/portfolios/${id}/runs`);
    if (status >= 300) throw new Error(`POST /portfolios/${id}/runs returned ${status}: ${body.detail}`);
    const run = await waitUntil(`the end of run ${body.id}`, async () => {
      const { body: current } = await sendRequest("GET", `/runs/${body.id}?wait=end`);
      return current.status !== "running" && current;
    });
    if (id === EXPIRING_ID) await sleep(EXPIRY_INTERVAL_MS);
    else if (run.proposal) await approveProposal(run.proposal.id);
  }

  /** A schedule pauses itself if its proposals are not reviewed. */
  async function reviewScheduledProposal(id: string): Promise<void> {
    const [proposal] = await queryRows("select id from proposals where portfolio_id = $1 and status = 'pending'", id);
    if (!proposal || reviewedIds.has(proposal.id)) return;
    reviewedIds.add(proposal.id);
    if (id === PAID_SCHEDULED_ID) await approveProposal(proposal.id);
    else await sendRequest("POST", `/proposals/${proposal.id}/reject`);
  }

  async function repeatUntilStopped(step: (id: string) => Promise<void>, id: string): Promise<void> {
    for (; !isStopping; await sleep(LOOP_INTERVAL_MS)) await step(id);
  }

  return {
    approvals,
    /** Resolves after `stopUsers`, once every request in progress is complete. */
    async runUsers(): Promise<void> {
      await Promise.all([
        ...MANUAL_IDS.map((id) => repeatUntilStopped(runPortfolio, id)),
        ...SCHEDULED_IDS.map((id) => repeatUntilStopped(reviewScheduledProposal, id)),
      ]);
    },
    stopUsers: (): void => void (isStopping = true),
    allowRuns: (): void => MANUAL_IDS.forEach((id) => remainingRunCounts.set(id, runsPerPhase)),
    /** Waits until every approval that was sent before this call has a receipt. */
    async waitForReceipts(): Promise<void> {
      await Promise.all(approvalRequests);
      const receiptIds = approvals.map(({ receiptId }) => receiptId);
      await waitUntil(
        "a receipt for each acknowledged approval",
        async () =>
          (await queryRows("select id from receipts where id = any($1)", receiptIds)).length === receiptIds.length,
      );
    },
  };
}

export type Workload = ReturnType<typeof createWorkload>;
