// The workflow of a run, from its brief to its proposal.
import { executeChild, isCancellation } from "@temporalio/workflow";
import type { PublishResult } from "../services/portfolio/run-steps.ts";
import { buildPortfolioAttributes, getRunWorkflowId, type RunInput } from "./contracts.ts";
import { createTurnRunner, MODE_WORKFLOWS } from "./deliberation.ts";
import { runJob } from "./jobs.ts";
import { createLocalActivityProxy, getFailureReason, RETRIES, createActivityProxy } from "./steps.ts";

async function decideAndPublish({ runId, portfolioId }: RunInput): Promise<PublishResult> {
  const plan = await createLocalActivityProxy("brief").prepareBrief(runId);
  const decision = await executeChild(MODE_WORKFLOWS[plan.mode], {
    workflowId: `${getRunWorkflowId(runId)}/${plan.mode}`,
    args: [runId, plan],
    typedSearchAttributes: buildPortfolioAttributes(portfolioId),
  });
  const checkResult = await createLocalActivityProxy("check and publish").checkAndPublish(runId, decision);
  if ("proposalId" in checkResult) return checkResult;

  const { publishWithViolations } = createLocalActivityProxy("check again and publish");
  const correctionTurn = { step: "mend", role: decision.role };
  return createTurnRunner(runId)({
    ...correctionTurn,
    sees: [decision.step, checkResult.problemsStep],
    mend: true,
  }).then(
    () => publishWithViolations(runId, correctionTurn, null),
    // If the correction turn fails, publish the first decision: it is already billed, and the reviewer can edit it.
    (error: unknown) =>
      isCancellation(error) ? Promise.reject(error) : publishWithViolations(runId, decision, getFailureReason(error)),
  );
}

/** Builds the brief, runs the deliberation and publishes the proposal. The review is a separate workflow. */
export function portfolioRun(input: RunInput): Promise<PublishResult> {
  return runJob(
    input.runId,
    () => decideAndPublish(input),
    (id, status, reason) => createActivityProxy(status, RETRIES.always).abandonRun(id, status, reason),
  );
}
