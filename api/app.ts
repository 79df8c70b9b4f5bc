// Assembles the REST API, its middleware and the dashboard.
import { Hono } from "hono";
import type { ClientResponse } from "hono/client";
import { secureHeaders } from "hono/secure-headers";
import { createActivityRoutes } from "./activity.ts";
import { createAlertRoutes } from "./alerts.ts";
import { createBacktestRoutes } from "./backtest/backtests.ts";
import type { ApiContext } from "./context.ts";
import { createDashboardRoutes } from "./dashboard.ts";
import { createDocsRoutes, buildOpenApiDocument } from "./docs.ts";
import { createAnalysisRoutes } from "./filings/analyses.ts";
import { createEvaluationRoutes } from "./filings/evaluations.ts";
import { createSkillRoutes } from "./filings/skills.ts";
import { readBodyAsJson, requireSameSettings } from "./guards.ts";
import { createJobRoutes } from "./jobs.ts";
import { createLiveUpdates } from "./live.ts";
import { createMarketRoutes } from "./market.ts";
import { createModelRoutes } from "./models.ts";
import { createHealthRoute, createMetricsRoute } from "./monitoring.ts";
import { createOptimizerRoutes } from "./optimizer.ts";
import { createCorrectionRoutes } from "./portfolio/corrections.ts";
import { createGuidanceRoutes } from "./portfolio/guidance.ts";
import { createLedgerRoutes } from "./portfolio/ledger.ts";
import { createPersonaRoutes } from "./portfolio/personas.ts";
import { createPortfolioRoutes } from "./portfolio/portfolios.ts";
import { createRunRoutes } from "./portfolio/runs.ts";
import { createScheduleRoutes } from "./portfolio/schedules.ts";
import { createKalshiAnalystRoutes } from "./prediction/analyst.ts";
import { createKalshiDataRoutes } from "./prediction/data.ts";
import { createKalshiTradingRoutes } from "./prediction/trading.ts";
import { createPriceReviewRoutes } from "./price-review.ts";
import { buildProblemResponse, toProblemResponse } from "./problems.ts";
import { createResearchRoutes } from "./research/analyses.ts";
import { createCompanyRoutes } from "./research/companies.ts";
import { createTickerRoutes } from "./research/tickers.ts";
import { createUniverseRoutes } from "./research/universes.ts";
import { createDecisionRoutes } from "./review/decisions.ts";
import { createProposalRoutes } from "./review/proposals.ts";
import { createRouter } from "./routing.ts";
import { createLinkRoutes, requireTokenOrSession, createSignInRoutes } from "./sessions.ts";
import { createSetupRoutes } from "./setup.ts";
import { createSystemRoutes } from "./system.ts";
import { createTokenGuard } from "./token.ts";

const CONTENT_SECURITY_POLICY = {
  defaultSrc: ["'self'"],
  imgSrc: ["'self'", "data:"],
  objectSrc: ["'none'"],
  baseUri: ["'none'"],
  formAction: ["'self'"],
  frameAncestors: ["'none'"],
};

function createApiRoutes(context: ApiContext) {
  const { services } = context;
  return createRouter()
    .route("/api", createPersonaRoutes(services))
    .route("/api", createPortfolioRoutes(services))

    .route("/api", createLedgerRoutes(services))
    .route("/api", createCorrectionRoutes(services))
    .route("/api", createScheduleRoutes(services))
    .route("/api", createGuidanceRoutes(services))
    .route("/api", createRunRoutes(services))
    .route("/api", createProposalRoutes(services))
    .route("/api", createDecisionRoutes(services))
    .route("/api", createBacktestRoutes(services))
    .route("/api", createAnalysisRoutes(services))
    .route("/api", createEvaluationRoutes(services))
    .route("/api", createSkillRoutes(services))
    .route("/api", createOptimizerRoutes(services))
    .route("/api", createKalshiDataRoutes(services))
    .route("/api", createKalshiAnalystRoutes(services))
    .route("/api", createKalshiTradingRoutes(services))
    .route("/api", createJobRoutes(services))
    .route("/api", createMarketRoutes(services))
    .route("/api", createPriceReviewRoutes(services))
    .route("/api", createResearchRoutes(services))
    .route("/api", createCompanyRoutes(services))
    .route("/api", createUniverseRoutes(services))
    .route("/api", createModelRoutes(services))
    .route("/api", createSetupRoutes(services))
    .route("/api", createTickerRoutes(services))
    .route("/api", createAlertRoutes(services))
    .route("/api", createActivityRoutes(services))
    .route("/api", createLinkRoutes(context))
    .route("/api", createSystemRoutes(services, context.serverInfo));
}

/** The type of the routes, for Hono's typed client. */
export type Api = ReturnType<typeof createApiRoutes>;
export type ResponseBody<Response> = Response extends ClientResponse<infer Body, number, string> ? Body : never;

export function createApp(context: ApiContext): Hono {
  const liveUpdates = createLiveUpdates(context);
  const api = createApiRoutes(context).route("/api", liveUpdates.routes);
  let document: object | undefined;
  const getOpenApiDocument = (): object => (document ??= buildOpenApiDocument(api));
  const guard = createTokenGuard(context.token, context.now);
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: CONTENT_SECURITY_POLICY, strictTransportSecurity: false }));
  app.route("/", createHealthRoute(context.listUnavailableServers));
  app.route("/", createMetricsRoute(context.services, guard));
  app.route("/", createDashboardRoutes(context.dashboardDirectory));
  app.route("/session", createSignInRoutes(context, guard));
  app.route("/docs", createDocsRoutes(getOpenApiDocument));
  app.use(
    "/api/*",
    requireTokenOrSession(context, guard),
    requireSameSettings(context.getSettingFingerprint),
    readBodyAsJson,
    liveUpdates.shareReads,
  );
  app.get("/api/openapi.json", (c) => c.json(getOpenApiDocument()));
  app.route("/", api);
  app.notFound((c) =>
    buildProblemResponse(404, [`There is no ${c.req.method} route at this address. /docs lists them.`]),
  );
  app.onError((error) => toProblemResponse(error, context.reportError));
  return app;
}
