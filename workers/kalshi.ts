// Constructs the Kalshi dependencies. Only the execution queue gets an exchange.
import { join } from "node:path";
import { createPaperExchange } from "../services/prediction/paper.ts";
import type { Kalshi, PredictionDependencies } from "../services/prediction/dependencies.ts";
import { createKalshiReviewSteps } from "../services/prediction/review.ts";
import type { ReviewSteps } from "../services/review/review.ts";
import { loadKalshiAccess } from "../config/kalshi.ts";
import type { Settings } from "../config/settings.ts";
import { createRateLimiter } from "../db/rate-limit.ts";
import { MINUTE_MS } from "../domain/core/dates.ts";
import { createSyntheticKalshi } from "../domain/prediction/synthetic.ts";
import type { KalshiSource } from "../domain/prediction/source.ts";
import { KALSHI_RATES, type Connection, KALSHI_BALANCE_RATE } from "../providers/kalshi/client.ts";
import { connectExchange } from "../providers/kalshi/exchange.ts";
import { connectKalshi } from "../providers/kalshi/source.ts";
import { createDataProcessPool } from "./data-processes.ts";

const SANDBOX_PROCESS_COUNT = 2;
/** The collector's queries spill to disk well below `memoryMb`. */
const WRITER_LIMITS = { processes: 1, seconds: 3_600, memoryMb: 2_048 };

type BaseDependencies = Pick<PredictionDependencies, "db" | "now"> & {
  settings: Settings;
  shutdownSignal: AbortSignal;
};

function createKalshiConnections(
  { settings, db, now }: BaseDependencies,
  rateLimitGroup: keyof typeof KALSHI_RATES,
): { source: KalshiSource; trading: Connection | undefined } {
  const tradingEnvironment = settings.KALSHI_TRADING;
  if (tradingEnvironment === "invented") return { source: createSyntheticKalshi(now), trading: undefined };
  const connection = {
    ...loadKalshiAccess(settings),
    waitForRateLimit: createRateLimiter(db, `kalshi ${rateLimitGroup}`, KALSHI_RATES[rateLimitGroup]),
    waitForBalanceLimit: createRateLimiter(db, "kalshi balance", KALSHI_BALANCE_RATE),
  };
  return {
    source: connectKalshi(connection, tradingEnvironment !== "paper"),
    trading: tradingEnvironment === "paper" ? undefined : connection,
  };
}

export function createKalshiDependencies(dependencies: BaseDependencies): Kalshi {
  const { settings, shutdownSignal } = dependencies;
  const { KALSHI_TRADING: tradingEnvironment, KALSHI_SANDBOX_MB: memoryMb } = settings;
  const datasetName = tradingEnvironment === "paper" ? "real" : tradingEnvironment;
  const settingNames = { seconds: "KALSHI_SANDBOX_SECONDS", memory: "KALSHI_SANDBOX_MB" };
  return {
    source: createKalshiConnections(dependencies, "research").source,
    venue: tradingEnvironment,
    limits: {
      positionUsd: settings.KALSHI_MAX_POSITION_USD,
      totalUsd: settings.KALSHI_MAX_TOTAL_USD,
      orderContracts: settings.KALSHI_MAX_ORDER_CONTRACTS,
      slippage: settings.KALSHI_MAX_SLIPPAGE_USD,
    },
    proposalMs: settings.KALSHI_PROPOSAL_MINUTES * MINUTE_MS,
    makerMs: settings.KALSHI_MAKER_SECONDS * 1_000,
    questionMs: settings.KALSHI_QUESTION_SECONDS * 1_000,
    turnCapUsd: settings.KALSHI_MAX_TURN_USD,
    data: {
      name: datasetName,
      directory: join(settings.COUNCIL_HOME, "kalshi", datasetName),
      dailyUrl: loadKalshiAccess(settings).dailyUrl,
      sandboxMb: memoryMb,
      sandbox: createDataProcessPool(
        { processes: SANDBOX_PROCESS_COUNT, seconds: settings.KALSHI_SANDBOX_SECONDS, memoryMb, settingNames },
        shutdownSignal,
      ),
      write: createDataProcessPool(WRITER_LIMITS, shutdownSignal),
    },
  };
}

/** Creates the review steps for the execution queue. No other code receives an exchange client. */
export function createKalshiExecution(dependencies: BaseDependencies & PredictionDependencies): ReviewSteps {
  const { source, trading } = createKalshiConnections(dependencies, "execution");
  return createKalshiReviewSteps(
    { ...dependencies, kalshi: { ...dependencies.kalshi, source } },
    trading ? connectExchange(trading) : createPaperExchange(source, dependencies),
  );
}
