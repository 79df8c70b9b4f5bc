// The workflows of the Kalshi analyst and collector.
import {
  ApplicationFailure,
  condition,
  defineSignal,
  executeChild,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { runAgentLoop } from "../agents/llm/agent-loop.flow.ts";
import type { Gap } from "../domain/prediction/gaps.ts";
import { buildJobOptions, SIGNALS } from "./contracts.ts";
import { runJob, completeJob } from "./jobs.ts";
import { createLocalActivityProxy, RETRIES, createActivityProxy } from "./steps.ts";

/** The maximum number of title backfill batches in one collection. The next collection continues the backfill. */
const MAX_BACKFILL_BATCHES = 20;

/** Runs the analyst's agent loop for one user message. Cancelling the workflow interrupts the turn. */
export async function analystTurn(id: string): Promise<void> {
  let isAnswered = false;
  setHandler(defineSignal(SIGNALS.recheck), () => void (isAnswered = true));

  async function askUser(key: string): Promise<void> {
    for (
      let waitMs;
      (waitMs = await createLocalActivityProxy("ask the user").awaitAnswer(id, key)) > 0;
      isAnswered = false
    ) {
      await condition(() => isAnswered, waitMs);
    }
  }

  await runJob(id, async () => {
    await runAgentLoop({
      callModel: (round) => createActivityProxy(`round ${round}`, RETRIES.capped).callAnalystModel(id, round),
      // The calls run in order, because one may save a script that the next one runs.
      async runTools(calls) {
        for (const { key, name } of calls)
          await (name === "ask_user" ? askUser(key) : createActivityProxy(name, RETRIES.few).runAnalystTool(id, key));
      },
    });
    await completeJob(id);
  });
}

export function conversationSummary(id: string): Promise<void> {
  return runJob(id, async () => {
    await createActivityProxy("summarize", RETRIES.capped).summarizeConversation(id);
    await completeJob(id);
  });
}

/** Each step derives its remaining work from the stored files, so an interrupted collection loses no progress. */
export function kalshiCollection(id: string): Promise<void> {
  const createCollectorProxy = (summary: string) => createActivityProxy(summary, RETRIES.few);
  return runJob(id, async () => {
    const skipNotes = [await createCollectorProxy("snapshot the open markets").snapshotMarkets()];
    skipNotes.push(await createCollectorProxy("look up markets that have closed").fetchClosedMarkets());
    const gaps: Gap[] = [];
    for (const month of await createCollectorProxy("find the gaps").listMonthsToSync(id)) {
      gaps.push(...(await createCollectorProxy(month).syncMonth(id, month)));
      await createCollectorProxy("merge files").mergeFiles();
    }
    let hasMore = true;
    for (let batch = 1; hasMore && batch <= MAX_BACKFILL_BATCHES; batch++) {
      const backfillResult = await createCollectorProxy(`look up titles ${batch}`).backfillMarketTitles();
      skipNotes.push(backfillResult.note);
      hasMore = backfillResult.more;
    }
    await createCollectorProxy("merge files").mergeFiles();
    const { unreadable: unreadableNote, absent: absentNote } =
      await createLocalActivityProxy("name the gaps").describeGaps(gaps);
    const untitledNote = hasMore && "Older markets still lack their titles. The next collection goes on with them.";
    const report = [unreadableNote, absentNote, ...skipNotes, untitledNote].filter(Boolean).join(" ");
    if (unreadableNote !== null) throw ApplicationFailure.nonRetryable(report);
    await completeJob(id, report || null);
  });
}

/** The workflow that the collection Schedule starts. */
export async function scheduledCollection(): Promise<void> {
  const id = await createLocalActivityProxy("open a collection").openScheduledCollection(workflowInfo().runId);
  if (id === null) return;
  const { workflowId } = buildJobOptions({ kind: "collection", id, attempt: 1 });
  await executeChild(kalshiCollection, { workflowId, args: [id] });
}
