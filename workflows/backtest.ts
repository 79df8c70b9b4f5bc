// The workflow of a backtest.
import { ApplicationFailure, continueAsNew, executeChild, isCancellation } from "@temporalio/workflow";
import { CAPPED_FAILURE_TYPE } from "./contracts.ts";
import { MODE_WORKFLOWS } from "./deliberation.ts";
import { runJob } from "./jobs.ts";
import { hasFailureType, getFailureReason, RETRIES, createActivityProxy } from "./steps.ts";

/** A child adds up to nine events to its parent's history, which must stay under 10,000. */
const PAGE_SIZE = 600;
/** This many consecutive failures indicate an invalid API key or an outage, and fail the backtest. */
const MAX_CONSECUTIVE_FAILURES = 10;

/** Processes up to `pageSize` cells. Returns the grading result, or undefined if cells may remain. */
async function processPage(id: string, pageSize: number): Promise<string | undefined> {
  const { asksModel } = await createActivityProxy("freeze the data", RETRIES.capped).prepareBacktest(id);
  if (asksModel && (await decidePage(id, pageSize)) >= pageSize) return undefined;
  return createActivityProxy(asksModel ? "grade" : "decide and grade", RETRIES.capped).gradeBacktest(id);
}

/** Loads the inputs, decides each cell and grades the results. A resume restarts it, and skips the stored cells. */
export async function backtest(id: string, pageSize = PAGE_SIZE): Promise<string> {
  const result = await runJob(id, () => processPage(id, pageSize));
  return result ?? continueAsNew<typeof backtest>(id, pageSize);
}

/** Runs a child workflow for each of the next `pageSize` open cells, and returns the cell count. */
async function decidePage(id: string, pageSize: number): Promise<number> {
  const { cells, concurrency } = await createActivityProxy("next cells", RETRIES.always).listOpenCells(id, pageSize);
  let nextCellIndex: number = 0;
  let consecutiveFailures: number = 0;
  let fatalError: unknown;

  async function processCells(): Promise<void> {
    for (let cell; fatalError === undefined && (cell = cells[nextCellIndex++]);) {
      try {
        await executeChild(MODE_WORKFLOWS[cell.plan.mode], {
          workflowId: `backtest/${cell.id}`,
          args: [cell.id, cell.plan],
        });
        consecutiveFailures = 0;
      } catch (error) {
        if (isCancellation(error) || hasFailureType(CAPPED_FAILURE_TYPE, error)) return void (fatalError ??= error);
        await createActivityProxy("record a failed cell", RETRIES.always).failCell(cell.id, getFailureReason(error));
        const failureCount = ++consecutiveFailures;
        if (failureCount >= MAX_CONSECUTIVE_FAILURES)
          fatalError ??= ApplicationFailure.nonRetryable(
            `${failureCount} cells failed in a row. ${getFailureReason(error)}`,
          );
      }
    }
  }
  // More cells run than calls are allowed, so that a call is ready whenever one ends. Calls in flight finish, because
  // they are billed.
  await Promise.all(Array.from({ length: Math.ceil(concurrency * 1.5) }, processCells));
  if (fatalError !== undefined) throw fatalError;
  return cells.length;
}
