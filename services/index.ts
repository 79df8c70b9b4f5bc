// The service layer: one object of operations per feature. Routes and activities call only these operations, never the
// lower layers. An operation throws a `DomainError` for an error that its caller can correct.
import { createAlertService } from "./alerts.ts";
import { createBacktestService } from "./backtest/service.ts";
import { createBacktestSteps } from "./backtest/steps.ts";
import { createChangeService } from "./changes.ts";
import { createDeliberationService } from "./deliberation.ts";
import type { Dependencies } from "./dependencies.ts";
import { createAnalysisSteps } from "./filings/analysis.ts";
import { createEvaluationSteps } from "./filings/evaluation.ts";
import { createFilingService } from "./filings/service.ts";
import { createSkillService } from "./filings/skills.ts";
import { createJobService } from "./jobs.ts";
import { createMarketService } from "./market/service.ts";
import { createModelService } from "./models.ts";
import { createOptimizerSteps } from "./optimizer/experiments.ts";
import { createOptimizerService } from "./optimizer/service.ts";
import { createPersonaService } from "./portfolio/personas.ts";
import { createRunSteps } from "./portfolio/run-steps.ts";
import { createRunService } from "./portfolio/runs.ts";
import { createScheduleService } from "./portfolio/schedules.ts";
import { createPortfolioService } from "./portfolio/service.ts";
import { createAnalystSteps } from "./prediction/analyst.ts";
import { createCollectorSteps } from "./prediction/collector.ts";
import { createConversationService } from "./prediction/conversation-service.ts";
import { createKalshiDataService } from "./prediction/data-service.ts";
import { createSummarySteps } from "./prediction/summary.ts";
import { createKalshiTradingService } from "./prediction/trading-service.ts";
import { createCompanyService } from "./research/company-service.ts";
import { createDeliberationJobSteps } from "./research/deliberation-jobs.ts";
import { createQuestionService } from "./research/questions.ts";
import { createTickerAnalysisService } from "./research/ticker-analysis.ts";
import { createTickerService } from "./research/tickers.ts";
import { createUniverseService } from "./research/universes.ts";
import { createDecisionService } from "./review/decisions.ts";
import { createProposalService } from "./review/proposals.ts";
import { createSetupService } from "./setup.ts";
import { createSystemService } from "./system.ts";

export function createServices(dependencies: Dependencies) {
  return {
    alerts: createAlertService(dependencies),
    backtests: { ...createBacktestService(dependencies), ...createBacktestSteps(dependencies) },
    changes: createChangeService(dependencies),
    companies: createCompanyService(dependencies),
    deliberations: createDeliberationService(dependencies),
    filings: {
      ...createFilingService(dependencies),
      ...createAnalysisSteps(dependencies),
      ...createEvaluationSteps(dependencies),
    },
    jobs: createJobService(dependencies),
    kalshi: {
      ...createKalshiDataService(dependencies),
      ...createKalshiTradingService(dependencies),
      ...createConversationService(dependencies),
      ...createAnalystSteps(dependencies),
      ...createSummarySteps(dependencies),
      ...createCollectorSteps(dependencies),
    },
    market: createMarketService(dependencies),
    models: createModelService(dependencies),
    optimizer: { ...createOptimizerService(dependencies), ...createOptimizerSteps(dependencies) },
    portfolios: { ...createPortfolioService(dependencies), ...createPersonaService(dependencies) },
    research: {
      ...createTickerAnalysisService(dependencies),
      ...createQuestionService(dependencies),
      ...createDeliberationJobSteps(dependencies),
    },
    reviews: { ...createProposalService(dependencies), ...createDecisionService(dependencies) },
    runs: { ...createRunService(dependencies), ...createRunSteps(dependencies) },
    schedules: createScheduleService(dependencies),
    setup: createSetupService(dependencies),
    skills: createSkillService(dependencies),
    system: createSystemService(dependencies),
    tickers: createTickerService(dependencies),
    universes: createUniverseService(dependencies),
  };
}

export type Services = ReturnType<typeof createServices>;
