// Turns a backtest request or a manifest into a complete configuration.
import { isDeepStrictEqual } from "node:util";
import { findBacktest } from "../../db/backtest/backtests.ts";
import { loadPortfolio } from "../../db/portfolio/portfolios.ts";
import {
  assertWithinLimits,
  parsePaired,
  DEFAULT_STRATEGY,
  type Arm,
  type BacktestRequest,
  type Config,
} from "../../domain/backtest/config.ts";
import { getPersonaDefaults } from "../../domain/backtest/defaults.ts";
import type { BacktestRunOptions } from "../../domain/backtest/job.ts";
import { POLICY_VERSION, type Manifest } from "../../domain/backtest/report.ts";
import { DomainError } from "../../domain/core/errors.ts";
import { hashValue } from "../../domain/core/hash.ts";
import { MOCK } from "../../domain/llm/label.ts";
import type { ModelOptions } from "../../domain/llm/model.ts";
import type { Dependencies } from "../dependencies.ts";
import { selectResearchTools } from "../research/tool-registry.ts";

/** A backtest call covers one ticker with a short answer, so `maxOutputTokens` is lower than for a portfolio run. */
const DEFAULT_OPTIONS: ModelOptions = { maxSearches: 0, maxOutputTokens: 6_000 };

export interface BacktestPlan {
  config: Config;
  execution: BacktestRunOptions;
  /** Configuration errors that would prevent model calls. */
  problems: string[];
}

/** Applies defaults to `request` from the server's settings and, if `request.portfolio` is set, from its persona. */
export async function planBacktest(dependencies: Dependencies, request: BacktestRequest): Promise<BacktestPlan> {
  const { db, catalog, market } = dependencies;
  const {
    portfolio,
    mode,
    rounds,
    model,
    cutoff,
    paired: pairing,
    offline,
    driver,
    concurrency,
    maxCostUsd: _cap,
    maxToolCalls,
    ...experiment
  } = request;
  const owner = portfolio === undefined ? undefined : await loadPortfolio(db, portfolio);
  const persona = owner?.persona;
  const defaults = getPersonaDefaults(persona);
  const { paired, changes = [{}] } = pairing === undefined ? {} : parsePaired(pairing);
  const debate = {
    rounds: rounds ?? defaults.rounds,
    includeNeutral: persona?.debate.includeNeutral ?? true,
  };
  const arms = changes.map((change): Arm => {
    const arm = {
      mode: mode ?? defaults.mode,
      ...debate,
      forecast: true,
      sentiment: false,
      model,
      ...change,
    };
    // Use the later cutoff, so that `cutoff` cannot mark dates in the model's training data as out of sample.
    const latestCutoff = [cutoff, catalog.findTrainingCutoff(arm.model)]
      .filter((date) => date !== undefined)
      .sort()
      .at(-1);
    return { ...arm, cutoff: arm.model === MOCK ? null : (latestCutoff ?? null) };
  });
  const isMockOnly = arms.every((arm) => arm.model === MOCK);
  const config: Config = {
    ...experiment,
    maxToolCalls: isMockOnly ? undefined : (maxToolCalls ?? defaults.maxToolCalls),
    policyVersion: POLICY_VERSION,
    costBps: experiment.costBps ?? defaults.costBps,
    tickers: [...new Set(experiment.tickers)],
    horizon: experiment.horizon ?? experiment.step,
    source: experiment.source ?? market.source,
    strategy: persona?.strategy ?? DEFAULT_STRATEGY,
    arms,
    paired,
  };
  if (driver === "batch" && !isMockOnly)
    throw new DomainError("invalid", "driver: only the mock can use batch, which stores no calls.");
  const perCall = driver === "per-call" || !isMockOnly;
  assertWithinLimits(config, perCall);
  const options = {
    ...DEFAULT_OPTIONS,
    reasoning: persona?.reasoning,
    ollamaBaseUrl: persona?.ollamaBaseUrl,
    contextTokens: persona?.contextTokens,
  };
  const models = arms.map((arm) => catalog.resolve(arm.model, options));
  const problems = [...new Set(arms.flatMap((arm) => catalog.validateModel(arm.model, options)))];
  const scope = { source: config.source, date: config.start, offline };
  const research = await selectResearchTools(
    dependencies,
    { maxCalls: config.maxToolCalls ?? 0, scope, watchlist: config.tickers, universe: persona?.universe },
    null,
  );
  return {
    config,
    execution: {
      models,
      research,
      perCall,
      concurrency,
      offline,
      requestHash: hashValue(request),
      persona: owner && { id: owner.id, name: owner.persona.name, version: owner.personaVersion },
    },
    problems,
  };
}

export async function planReplay({ db, catalog }: Dependencies, manifest: Manifest): Promise<BacktestPlan> {
  const { config, backtestId, policyVersion, codeRevision } = manifest;

  if (policyVersion > POLICY_VERSION) {
    throw new DomainError(
      "conflict",
      `The manifest has policy version ${policyVersion}, and this code ${POLICY_VERSION}. Replay it with ${codeRevision}.`,
    );
  }
  const usesRealModel = config.arms.some(({ model }) => model !== MOCK);
  assertWithinLimits(config, usesRealModel);
  const original = await findBacktest(db, backtestId);
  if (usesRealModel && original?.status !== "done") {
    throw new DomainError(
      "not-found",
      `The model's answers are stored with ${backtestId}, which is not in this home. Replay it there.`,
    );
  }
  // A replay reads stored answers, so it would succeed even with an edited strategy or model.
  if (usesRealModel && !isDeepStrictEqual(JSON.parse(JSON.stringify(config)), original?.config))
    throw new DomainError(
      "conflict",
      `The manifest's config differs from that of ${backtestId}, whose stored answers a replay reads. Run a new backtest.`,
    );
  const models =
    usesRealModel && original
      ? original.execution.models
      : config.arms.map(() => catalog.resolve(MOCK, DEFAULT_OPTIONS));
  return {
    config,
    execution: {
      models,
      perCall: usesRealModel,
      concurrency: 1,
      offline: false,
      requestHash: hashValue(manifest),
      replayOf: manifest,
      persona: original?.config.strategy === config.strategy ? original.execution.persona : undefined,
    },
    problems: [],
  };
}
