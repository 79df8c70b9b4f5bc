// The workflow that waits for a decision on a proposal, and then executes it.
import { condition, continueAsNew, defineSignal, setHandler, uuid4, workflowInfo } from "@temporalio/workflow";
import type { ReviewSignal } from "../domain/review/decision.ts";
import { SIGNALS } from "./contracts.ts";
import { createLocalActivityProxy, RETRIES } from "./steps.ts";

const MAX_PAYLOAD_CHARS = 100_000;

/** Waits for a decision, then for the orders to fill. All state is in Postgres, so the workflow can be restarted. */
export async function proposalReview(proposalId: string): Promise<void> {
  const signalQueue: ReviewSignal[] = [];
  let needsRecheck = false;
  for (const action of [SIGNALS.approve, SIGNALS.reject]) {
    // The handler only enqueues the signal: validation takes the portfolio's lock, which requires an activity.
    setHandler(defineSignal<unknown[]>(action), (...args) => {
      signalQueue.push({ action, payload: getSignalPayload(args), fallbackKey: uuid4() });
    });
  }
  setHandler(defineSignal(SIGNALS.recheck), () => void (needsRecheck = true));

  let summary = "open the review";
  for (;;) {
    needsRecheck = false;
    for (let signal; (signal = signalQueue.shift());) {
      const { outcome } = await createLocalActivityProxy(signal.action, RETRIES.always).answerSignal(
        proposalId,
        signal,
      );
      if (outcome !== "approved") continue;
      // Fill the orders before processing the remaining signals.
      summary = "fill";
      break;
    }
    const state = await createLocalActivityProxy(summary, RETRIES.always).advanceReview(proposalId);
    if (needsRecheck || signalQueue.length > 0) continue;
    if (state.phase === "closed") return;
    if (workflowInfo().continueAsNewSuggested) await continueAsNew<typeof proposalReview>(proposalId);
    summary = state.phase === "filling" ? "fill" : "expire or go on waiting";
    await condition(() => needsRecheck || signalQueue.length > 0, state.waitMs);
  }
}

/**
 * Replaces multiple or oversized payloads with a string, which the activity refuses, so they never count as an
 * approval.
 */
function getSignalPayload(args: unknown[]): unknown {
  if (args.length > 1) return "several payloads";
  return (JSON.stringify(args[0]) ?? "").length > MAX_PAYLOAD_CHARS ? "too large" : args[0];
}
