// The workflows that a worker registers. Their names are stored in Temporal's histories and Schedules.
export { debateMode, researchMode, simpleMode } from "./deliberation.ts";
export { portfolioRun } from "./portfolio.ts";
export { proposalReview } from "./review.ts";
export { backtest } from "./backtest.ts";
export { dailyUpkeep, scheduledRun } from "./scheduled.ts";
export { sendAlert } from "./alerts.ts";
export { filingAnalysis, filingEvaluation } from "./filings.ts";
export { optimization } from "./optimizer.ts";
export { analystTurn, conversationSummary, kalshiCollection, scheduledCollection } from "./prediction.ts";

export { deliberationJob } from "./research.ts";
