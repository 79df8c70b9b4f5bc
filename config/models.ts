// Resolves a model name to its rates and options, and validates that the model can be called.
import { toUtcDate } from "../domain/core/dates.ts";
import { DomainError } from "../domain/core/errors.ts";
import { mapChatVendors, type ChatVendor } from "../domain/llm/chat-vendors.ts";
import {
  PROVIDERS,
  splitModelName,
  type ConfiguredProvider,
  type ModelDescription,
  type Model,
  type ModelCatalog,
  type ModelOptions,
  type Provider,
} from "../domain/llm/model.ts";
import { loadModelTable, loadUserTable, getModelsFilePath } from "./model-table.ts";
import { findRetirement } from "./retired-models.ts";
import { getHomeEnvPath, type Settings } from "./settings.ts";

interface ProviderCapabilities {
  /** The default for a model whose context size is unknown. */
  contextTokens: number;
  supportsSearch: boolean;
  requiredKey?: keyof Settings;
  /** The address setting of a provider that has no default address. */
  requiredAddress?: keyof Settings;
  usesDeployments?: boolean;
}

const PROVIDER_CAPABILITIES: Record<Provider, ProviderCapabilities> = {
  openai: { contextTokens: 128_000, supportsSearch: true, requiredKey: "OPENAI_API_KEY" },
  anthropic: { contextTokens: 200_000, supportsSearch: true, requiredKey: "ANTHROPIC_API_KEY" },
  ...mapChatVendors((vendor) => ({
    contextTokens: 128_000,
    supportsSearch: false,
    requiredKey: vendor.keyName,
    requiredAddress: "defaultBaseUrl" in vendor ? undefined : vendor.baseUrlName,
    usesDeployments: (vendor as ChatVendor).dialect.usesDeployments,
  })),
  ollama: { contextTokens: 32_768, supportsSearch: false },
  mock: { contextTokens: 1_000_000, supportsSearch: false },
};

/**
 * Returns OLLAMA_API_KEY only if `baseUrl` has the origin of OLLAMA_BASE_URL, because a persona file can name any
 * server.
 */
export function findOllamaKey(settings: Settings, baseUrl: string): string | undefined {
  return new URL(baseUrl).origin === new URL(settings.OLLAMA_BASE_URL).origin ? settings.OLLAMA_API_KEY : undefined;
}

function formatDeploymentExample(name: string): string {
  return `"${name}: { base_model: openai:gpt-6.2-sol }"`;
}

export function createModelCatalog(settings: Settings, now: () => Date): ModelCatalog {
  function isPaidModel(provider: Provider, ollamaBaseUrl = settings.OLLAMA_BASE_URL): boolean {
    return provider === "ollama" ? findOllamaKey(settings, ollamaBaseUrl) !== undefined : provider !== "mock";
  }

  /** Returns an error for each setting that `provider` requires and lacks. `subject` is named in the message. */
  function listMissingSettings(provider: Provider, subject: string): string[] {
    const { requiredKey, requiredAddress } = PROVIDER_CAPABILITIES[provider];
    return [requiredKey, requiredAddress].flatMap((settingName) =>
      settingName && settings[settingName] === undefined
        ? (settings.withheldKeys[settingName] ??
          `${subject} needs ${settingName}. Enter it on the dashboard's System page, or add it to ${getHomeEnvPath(settings.COUNCIL_HOME)}.`)
        : [],
    );
  }

  function listProviders(): ConfiguredProvider[] {
    const givenNames = new Set([...settings.given, ...Object.keys(settings.withheldKeys)]);
    return PROVIDERS.flatMap((provider): ConfiguredProvider[] => {
      const { requiredKey = "", usesDeployments } = PROVIDER_CAPABILITIES[provider];
      const settingNames = provider === "ollama" ? ["OLLAMA_BASE_URL", "OLLAMA_API_KEY"] : [requiredKey];
      if (!settingNames.some((settingName) => givenNames.has(settingName))) return [];
      const [error] = listMissingSettings(provider, provider);
      if (error !== undefined || !usesDeployments) return [{ provider, error }];
      const deployments = Object.keys(loadUserTable(settings))
        .map(splitModelName)
        .flatMap((model) => (model.provider === provider ? [model.id] : []));
      if (deployments.length > 0) return [{ provider, deployments }];
      return [
        {
          provider,
          error: `${provider} does not list its deployments. Add each to ${getModelsFilePath(settings)}: ${formatDeploymentExample(`${provider}:NAME`)}`,
        },
      ];
    });
  }

  function describeModels(names: string[]): ModelDescription[] {
    const findFacts = loadModelTable(settings);
    return names.map((name) => {
      const { rates, contextTokens, cutoff } = findFacts(name);
      return {
        name,
        rates: rates ?? (isPaidModel(splitModelName(name).provider) ? undefined : null),
        contextTokens,
        cutoff,
        retirementNotice: findRetirement(name, toUtcDate(now()))?.message,
      };
    });
  }

  function resolveModel(name: string, options: ModelOptions): Model {
    const { provider } = splitModelName(name);
    const { rates, contextTokens } = loadModelTable(settings)(name);
    const baseUrl = provider === "ollama" ? (options.ollamaBaseUrl ?? settings.OLLAMA_BASE_URL) : undefined;
    if (isPaidModel(provider, baseUrl) && !rates) {
      const deploymentAdvice = PROVIDER_CAPABILITIES[provider].usesDeployments
        ? `, or with the model that it deploys: ${formatDeploymentExample(name)}`
        : "";
      throw new DomainError(
        "invalid",
        `No price is known for ${name}, so its spending could not be capped. Check the id, or add it to ` +
          `${getModelsFilePath(settings)} (COUNCIL_MODELS_FILE), in dollars for a million tokens: ` +
          `"${name}: { input: 2, output: 10 }"${deploymentAdvice}`,
      );
    }
    const contextLimit = options.contextTokens ?? contextTokens ?? PROVIDER_CAPABILITIES[provider].contextTokens;
    return {
      name,
      rates: rates ?? null,
      contextTokens: contextLimit,
      maxOutputTokens: Math.min(options.maxOutputTokens, Math.floor(contextLimit / 4)),
      maxSearches: PROVIDER_CAPABILITIES[provider].supportsSearch ? options.maxSearches : 0,
      reasoning: options.reasoning,
      baseUrl,
    };
  }

  function validateModel(name: string, options: ModelOptions): string[] {
    const retirement = findRetirement(name, toUtcDate(now()));
    const violations = retirement?.retired ? [retirement.message] : [];
    violations.push(...listMissingSettings(splitModelName(name).provider, name));
    try {
      resolveModel(name, options);
      const { rejectedEfforts = [] } = loadModelTable(settings)(name);
      if (options.reasoning && rejectedEfforts.includes(options.reasoning))
        violations.push(`${name} rejects llm_reasoning: ${options.reasoning}. Choose low or higher, or leave it out.`);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      violations.push(...error.reasons);
    }
    return violations;
  }

  function findRetirementNotice(name: string): string | undefined {
    const retirement = findRetirement(name, toUtcDate(now()));
    return retirement?.retired === false ? retirement.message : undefined;
  }

  return {
    listProviders,
    describeModels,
    resolve: resolveModel,
    validateModel,
    findRetirementNotice,
    findTrainingCutoff: (name) => loadModelTable(settings)(name).cutoff,
  };
}
