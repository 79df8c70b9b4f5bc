// The activities of each task queue. An activity is a service operation, with a heartbeat if it can take long. Its key
// is its type in Temporal's histories, so a rename needs a new revision in `WORKFLOW_REVISIONS`.
import { Context } from "@temporalio/activity";
import { isKalshiProposal } from "../domain/review/decision.ts";
import type { Services } from "../services/index.ts";
import type { ReviewSteps } from "../services/review/review.ts";
import { addSingleFlight, addHeartbeat, runWithHeartbeat } from "./heartbeat.ts";

function createSharedActivities({ deliberations, jobs }: Services, shutdownSignal: AbortSignal) {
  return { runAgentTurn: addSingleFlight(deliberations.runAgentTurn, shutdownSignal), endJob: jobs.endJob };
}

export function createLiveActivities(services: Services, shutdownSignal: AbortSignal) {
  const { runs, schedules, alerts, kalshi, research } = services;
  return {
    ...createSharedActivities(services, shutdownSignal),
    prepareBrief: runs.prepareBrief,
    checkAndPublish: runs.checkAndPublish,
    publishWithViolations: runs.publishWithViolations,
    abandonRun: runs.abandonRun,
    prepareJobDeliberation: research.prepareJobDeliberation,
    concludeJobDeliberation: research.concludeJobDeliberation,
    startDueRun: schedules.startDueRun,
    processPortfoliosEndOfDay: addHeartbeat(schedules.processPortfoliosEndOfDay),
    deliverAlert: (id: string) => runWithHeartbeat(() => alerts.deliverAlert(id, Context.current().info.attempt)),
    callAnalystModel: addSingleFlight(kalshi.callAnalystModel, shutdownSignal),
    runAnalystTool: addHeartbeat(kalshi.runAnalystTool),
    awaitAnswer: kalshi.awaitAnswer,
    summarizeConversation: addSingleFlight(kalshi.summarizeConversation, shutdownSignal),
  };
}

export function createBatchActivities(services: Services, shutdownSignal: AbortSignal) {
  const { backtests, filings, optimizer, kalshi } = services;
  return {
    ...createSharedActivities(services, shutdownSignal),
    prepareBacktest: addHeartbeat(backtests.prepareBacktest),
    listOpenCells: backtests.listOpenCells,
    failCell: backtests.failCell,
    gradeBacktest: addHeartbeat(backtests.gradeBacktest),
    obtainFiling: (id: string) => runWithHeartbeat(() => filings.obtainFiling(id)),
    runStage: addSingleFlight(filings.runStage, shutdownSignal),
    gatherCases: (id: string) => runWithHeartbeat(() => filings.gatherCases(id)),
    listUnscoredCases: filings.listUnscoredCases,
    scoreCase: addSingleFlight(filings.scoreCase, shutdownSignal),
    getVersionIds: optimizer.getVersionIds,
    listUnscoredInSplit: optimizer.listUnscoredInSplit,
    planNextExperiment: optimizer.planNextExperiment,
    proposeExperiment: addSingleFlight(optimizer.proposeExperiment, shutdownSignal),
    judgeExperiment: optimizer.judgeExperiment,
    openScheduledCollection: kalshi.openScheduledCollection,
    snapshotMarkets: addHeartbeat(kalshi.snapshotMarkets),
    fetchClosedMarkets: addHeartbeat(kalshi.fetchClosedMarkets),
    listMonthsToSync: kalshi.listMonthsToSync,
    syncMonth: addHeartbeat(kalshi.syncMonth),
    backfillMarketTitles: addHeartbeat(kalshi.backfillMarketTitles),
    mergeFiles: addHeartbeat(kalshi.mergeFiles),
    describeGaps: kalshi.describeGaps,
  };
}

/** These activities are not in `Services`, because only the execution queue may fill orders or hold exchange keys. */
export function createExecutionActivities(stockSteps: ReviewSteps, kalshiSteps: ReviewSteps): ReviewSteps {
  const getSteps = (proposalId: string): ReviewSteps => (isKalshiProposal(proposalId) ? kalshiSteps : stockSteps);
  return {
    answerSignal: (proposalId, signal) => getSteps(proposalId).answerSignal(proposalId, signal),
    advanceReview: (proposalId) => getSteps(proposalId).advanceReview(proposalId),
  };
}

export type Activities = ReturnType<typeof createLiveActivities> &
  ReturnType<typeof createBatchActivities> &
  ReviewSteps;
