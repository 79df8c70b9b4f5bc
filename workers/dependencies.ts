// Constructs the providers and other dependencies that the services use.
import type { Logger } from "pino";
import { readExamplePersonas } from "../config/example-personas.ts";
import { createModelCatalog, findOllamaKey } from "../config/models.ts";
import { PROMPT_VERSION, loadPrompt } from "../config/prompts.ts";
import { getCodeRevision } from "../config/revision.ts";
import { createSettingsEditor } from "../config/settings-editor.ts";
import { DEFAULT_PORT, type Settings } from "../config/settings.ts";
import { SHIPPED_SKILLS, readSkills } from "../config/skills.ts";
import type { Db } from "../db/database.ts";
import { findMarketDate } from "../db/home-state.ts";
import { createRateLimiter } from "../db/rate-limit.ts";
import { mapChatVendors } from "../domain/llm/chat-vendors.ts";
import type { ModelCatalog } from "../domain/llm/model.ts";
import { connectFinnhub, FINNHUB_RATE } from "../providers/finnhub.ts";
import { createAnthropic } from "../providers/llm/anthropic.ts";
import { createHostedChatProvider, createLocalChatProvider } from "../providers/llm/chat-completions.ts";
import { mockProvider } from "../providers/llm/mock.ts";
import { createOpenAi } from "../providers/llm/openai.ts";
import { connectEdgar, EDGAR_RATE } from "../providers/sec.ts";
import { connectWebhook } from "../providers/webhook.ts";
import { connectYahoo, YAHOO_RATE } from "../providers/yahoo/client.ts";
import type { Dependencies } from "../services/dependencies.ts";
import type { LlmDependencies } from "../services/llm.ts";
import { createStoredMarket } from "../services/market/stored-market.ts";
import { createYahooHistory } from "../services/market/yahoo-history.ts";
import { createYahooMarket } from "../services/market/yahoo-market.ts";
import { findRunningServer, loadOrCreateSecret } from "../stack/home.ts";
import { runImport } from "./imports.ts";
import { createKalshiDependencies } from "./kalshi.ts";
import { createComputeThreads } from "./threads.ts";

/** The services' dependencies, plus those that only the server's start-up code needs. */
export interface ServerDependencies extends Dependencies {
  /** The settings at start-up. */
  settings: Settings;
  /** Returns the settings with the current keys. */
  getSettings: () => Settings;
  log: Logger;
}

/** Returns a function that gives the result of `create`, which is called again only after `getInput` changes its result. */
function memoizeLatest<Input, Value>(getInput: () => Input, create: (input: Input) => Value): () => Value {
  let latest: { input: Input; value: Value } | undefined;
  return () => {
    const input = getInput();
    if (latest === undefined || latest.input !== input) latest = { input, value: create(input) };
    return latest.value;
  };
}

/** Returns an object that reads each of its properties from the current result of `getTarget`. */
function createDelegate<Target extends object>(getTarget: () => Target): Target {
  const descriptors = Object.keys(getTarget()).map((name) => [
    name,
    { enumerable: true, get: () => getTarget()[name as keyof Target] },
  ]);
  return Object.defineProperties({}, Object.fromEntries(descriptors) as PropertyDescriptorMap) as Target;
}

function createSources(
  getSettings: () => Settings,
  db: Db,
  now: () => Date,
  getMarketDateOverride?: () => string | undefined,
): Pick<Dependencies, "market" | "externalSources" | "getMarketDate"> {
  const settings = getSettings();
  if (settings.COUNCIL_MARKET === "files") {
    const loadMarketDate = async (): Promise<string | undefined> => getMarketDateOverride?.() ?? findMarketDate(db);
    return {
      market: createStoredMarket({ db, now, source: "files", findMarketDate: loadMarketDate }),
      getMarketDate: loadMarketDate,
    };
  }
  const callYahoo = connectYahoo(settings.COUNCIL_YAHOO_URL, createRateLimiter(db, "yahoo", YAHOO_RATE));
  const yahoo = createYahooHistory({ db, now, call: callYahoo });
  const getEdgar = memoizeLatest(
    () => getSettings().SEC_USER_AGENT,
    (userAgent) =>
      userAgent === undefined
        ? undefined
        : connectEdgar(userAgent, settings.COUNCIL_SEC_URL, createRateLimiter(db, "edgar", EDGAR_RATE)),
  );
  const getFinnhub = memoizeLatest(
    () => getSettings().FINNHUB_API_KEY,
    (key) =>
      key === undefined
        ? undefined
        : connectFinnhub(key, settings.COUNCIL_FINNHUB_URL, createRateLimiter(db, "finnhub", FINNHUB_RATE)),
  );
  const getMarket = memoizeLatest(getEdgar, (edgar) =>
    createYahooMarket({ db, now, call: callYahoo, yahoo, edgar, fredUrl: settings.COUNCIL_FRED_URL }),
  );
  return {
    // Only filings depend on EDGAR.
    market: { ...getMarket(), getFilings: (tickers) => getMarket().getFilings(tickers) },
    externalSources: createDelegate(() => ({ callYahoo, yahoo, edgar: getEdgar(), finnhub: getFinnhub() })),
    getMarketDate: () => Promise.resolve(undefined),
  };
}

export function createProviders(settings: Settings): LlmDependencies["providers"] {
  return {
    openai: createOpenAi({ key: settings.OPENAI_API_KEY, baseUrl: settings.OPENAI_BASE_URL }),
    anthropic: createAnthropic({ key: settings.ANTHROPIC_API_KEY, baseUrl: settings.ANTHROPIC_BASE_URL }),
    ...mapChatVendors((vendor) =>
      createHostedChatProvider(vendor, { key: settings[vendor.keyName], baseUrl: settings[vendor.baseUrlName] }),
    ),
    ollama: createLocalChatProvider(settings.OLLAMA_BASE_URL, (baseUrl) => findOllamaKey(settings, baseUrl)),
    mock: mockProvider,
  };
}

function createWebhook({ COUNCIL_WEBHOOK_URL: url, ...settings }: Settings): Dependencies["webhook"] {
  if (url === undefined) return undefined;
  const { hostname } = new URL(url);
  const defaultFormat = hostname === "hooks.slack.com" ? "slack" : /(^|\.)ntfy\./.test(hostname) ? "ntfy" : "json";
  const secret = settings.COUNCIL_WEBHOOK_SECRET ?? loadOrCreateSecret(settings.COUNCIL_HOME, "webhook-secret");
  return connectWebhook({ url, format: settings.COUNCIL_WEBHOOK_FORMAT ?? defaultFormat, secret });
}

export function assembleDependencies(
  baseDependencies: Pick<
    ServerDependencies,
    | "settings"
    | "getSettings"
    | "db"
    | "changes"
    | "temporal"
    | "temporalUiUrl"
    | "log"
    | "now"
    | "shutdownSignal"
    | "prepareNamespace"
    | "restart"
  >,
  databaseUrl: string,
  getMarketDateOverride?: () => string | undefined,
): ServerDependencies {
  const { settings, getSettings, db, now, log } = baseDependencies;
  const { COUNCIL_ANALYSIS_MODEL, COUNCIL_FILING_MODEL, COUNCIL_JUDGE_MODEL, KALSHI_MODEL } = settings;
  return {
    ...baseDependencies,
    ...createSources(getSettings, db, now, getMarketDateOverride),
    benchmark: settings.COUNCIL_BENCHMARK,
    ...createComputeThreads(baseDependencies.shutdownSignal),
    kalshi: createKalshiDependencies(baseDependencies),
    webhook: createWebhook(settings),
    reportError: (error) => log.error({ err: error }, "A request failed"),
    defaultModels: { COUNCIL_ANALYSIS_MODEL, COUNCIL_FILING_MODEL, COUNCIL_JUDGE_MODEL, KALSHI_MODEL },
    shippedSkills: readSkills(SHIPPED_SKILLS),
    importPrices: (readBody) => runImport(databaseUrl, "prices", readBody),
    importNews: (readBody) => runImport(databaseUrl, "news", readBody),
    getPublicUrl: () =>
      settings.COUNCIL_PUBLIC_URL ??
      findRunningServer(settings.COUNCIL_HOME)?.url ??
      `http://127.0.0.1:${settings.COUNCIL_PORT || DEFAULT_PORT}`,
    codeRevision: getCodeRevision,
    promptVersion: PROMPT_VERSION,
    catalog: createDelegate<ModelCatalog>(memoizeLatest(getSettings, (current) => createModelCatalog(current, now))),
    providers: createDelegate(memoizeLatest(getSettings, createProviders)),
    settingsEditor: createSettingsEditor(getSettings),
    readExamplePersonas,
    prompts: loadPrompt,
    monthlyBudgetUsd: settings.COUNCIL_MONTHLY_BUDGET_USD,
    modelAttempts: settings.COUNCIL_MODEL_ATTEMPTS,
  };
}
