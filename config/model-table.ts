// Loads model prices and limits from the user's file, the bundled file and genai-prices, in order of precedence.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";
import { z } from "zod";
import { dateSchema } from "../domain/core/schema.ts";
import {
  createDecimalTextSchema,
  createIntegerTextSchema,
  createChoiceTextSchema,
} from "../domain/core/text-schemas.ts";
import { createFieldsSchema, MAX_YAML_CHARS, parseYaml } from "../domain/core/yaml.ts";
import { mapChatVendors } from "../domain/llm/chat-vendors.ts";
import {
  modelNameSchema,
  splitModelName,
  type Provider,
  type Rates,
  type TokenRates,
  REASONING_EFFORTS,
  type ReasoningEffort,
} from "../domain/llm/model.ts";
import { readText } from "./read-text.ts";
import type { Settings } from "./settings.ts";

/** The price in USD per 1,000 web searches, at both OpenAI and Anthropic. */
const DEFAULT_SEARCH_PRICE = "10";

const PRICE_PROVIDER_IDS: Partial<Record<Provider, string>> = {
  openai: "openai",
  anthropic: "anthropic",
  ...mapChatVendors(({ priceProviderId }) => priceProviderId),
};

export interface ModelFacts {
  /** The model that supplies the facts that this entry omits, such as the model behind an Azure deployment. */
  baseModel?: string;
  rates?: Rates;
  contextTokens?: number;
  cutoff?: string;
  /** The reasoning efforts that the model rejects with an error. */
  rejectedEfforts?: ReasoningEffort[];
}

const usdSchema = createDecimalTextSchema(0, 100_000);
const rateFields = {
  input: usdSchema,
  cached_input: usdSchema.optional(),
  cache_write: usdSchema.optional(),
  output: usdSchema,
};

function toTokenRates(row: z.output<z.ZodObject<typeof rateFields>>): TokenRates {
  const { input, output } = row;
  return { input, output, cachedInput: row.cached_input ?? input, cacheWrite: row.cache_write ?? input };
}

const tableSchema = z.record(
  modelNameSchema,
  createFieldsSchema({
    ...rateFields,
    input: usdSchema.optional(),
    output: usdSchema.optional(),
    base_model: modelNameSchema.optional(),
    cutoff: dateSchema.optional(),
    rejects_reasoning: z.array(createChoiceTextSchema(REASONING_EFFORTS)).optional(),
    searches: usdSchema.default(DEFAULT_SEARCH_PRICE),
    context_tokens: createIntegerTextSchema(2_048, 10_000_000).optional(),
    long: createFieldsSchema({ ...rateFields, over_tokens: createIntegerTextSchema(1, 10_000_000) }).optional(),
  })
    .refine(
      ({ input, output }) => (input === undefined) === (output === undefined),
      "needs both an input and an output price",
    )
    .transform(({ input, output, ...row }): ModelFacts => {
      const long = row.long && { ...toTokenRates(row.long), overTokens: row.long.over_tokens };
      const rates =
        input && output
          ? { ...toTokenRates({ ...row, input, output }), perThousandSearches: row.searches, long }
          : undefined;
      return {
        baseModel: row.base_model,
        rates,
        contextTokens: row.context_tokens,
        cutoff: row.cutoff,
        rejectedEfforts: row.rejects_reasoning,
      };
    }),
  {
    error: (issue) => (issue.code === "invalid_key" ? "must be provider:model, such as openai:gpt-6.2-sol" : undefined),
  },
);

function readModelTable(path: string): Record<string, ModelFacts> {
  return parseYaml(path, readText(path, MAX_YAML_CHARS), tableSchema);
}

function toRates(prices: ModelPrice): Rates | undefined {
  const getTierRates = (tier: "base" | "long"): TokenRates | undefined => {
    const getRate = (key: string): string | undefined => {
      const price = prices[key];
      if (typeof price !== "object") return price?.toString();
      return String(tier === "long" ? (price.tiers.at(-1)?.price ?? price.base) : price.base);
    };
    const input = getRate("input_mtok");
    const output = getRate("output_mtok");
    if (input === undefined || output === undefined) return undefined;
    return toTokenRates({
      input,
      output,
      cached_input: getRate("cache_read_mtok"),
      cache_write: getRate("cache_write_mtok"),
    });
  };
  const base = getTierRates("base");
  const long = getTierRates("long");
  const overTokens = typeof prices["input_mtok"] === "object" ? prices["input_mtok"].tiers[0]?.start : undefined;
  const searchPrice = prices["web_searches_kcount"];
  const perThousandSearches = typeof searchPrice === "number" ? String(searchPrice) : DEFAULT_SEARCH_PRICE;
  return base && { ...base, perThousandSearches, long: long && overTokens ? { ...long, overTokens } : undefined };
}

/** DeepSeek's prices depend on the time of day. A run's rates are fixed when it starts, so it uses the highest. */
function findPeakPrices(id: string, providerId: string): ModelPrice | undefined {
  const hourlyResults = Array.from({ length: 24 }, (_, hour) =>
    calcPrice({ input_tokens: 1_000, output_tokens: 1_000 }, id, {
      providerId,
      timestamp: new Date(new Date().setUTCHours(hour, 45)),
    }),
  );
  return hourlyResults.toSorted((a, b) => (b?.total_price ?? 0) - (a?.total_price ?? 0))[0]?.model_price;
}

function findPublishedFacts(name: string): ModelFacts {
  const { provider, id } = splitModelName(name);
  const providerId = PRICE_PROVIDER_IDS[provider];
  const published = providerId === undefined ? null : calcPrice({ input_tokens: 0 }, id, { providerId });
  // The lookup also matches prefixes, which says nothing about the model behind a deployment's name.
  if (!published || (provider === "azure" && published.model.id !== id)) return {};
  const { prices, context_window: contextTokens } = published.model;
  const variesByTime = Array.isArray(prices) && prices.some(({ constraint }) => constraint?.type === "time_of_date");
  const peakPrices = variesByTime ? findPeakPrices(id, published.provider.id) : undefined;
  return { rates: toRates(peakPrices ?? published.model_price), contextTokens };
}

export function getModelsFilePath(settings: Settings): string {
  return settings.COUNCIL_MODELS_FILE ?? join(settings.COUNCIL_HOME, "models.yaml");
}

const bundledTable = readModelTable(join(import.meta.dirname, "models.yaml"));

/** Returns the bundled facts of an OpenAI or Anthropic model that Azure or OpenRouter serves under its own name. */
function findUpstreamFacts(name: string): ModelFacts | undefined {
  const { provider, id } = splitModelName(name);
  if (provider === "azure") return bundledTable[`openai:${id}`];
  if (provider !== "openrouter") return undefined;
  // OpenRouter writes Anthropic's version numbers with a dot, and sets its own prices.
  const upstreamName = (id.startsWith("anthropic/") ? id.replaceAll(".", "-") : id).replace("/", ":");
  return { cutoff: bundledTable[upstreamName]?.cutoff };
}

/** Rereads the user's file, so an edit needs no restart. */
export function loadUserTable(settings: Settings): Record<string, ModelFacts> {
  const path = getModelsFilePath(settings);
  return settings.COUNCIL_MODELS_FILE !== undefined || existsSync(path) ? readModelTable(path) : {};
}

/** Returns a lookup by model name in the user's table, then the bundled table, then genai-prices. */
export function loadModelTable(settings: Settings): (name: string) => ModelFacts {
  const userTable = loadUserTable(settings);
  return (name) => {
    const baseModel = userTable[name]?.baseModel ?? name;
    const tables = [
      userTable[name],
      userTable[baseModel],
      bundledTable[baseModel],
      findUpstreamFacts(baseModel),
      findPublishedFacts(baseModel),
    ];
    const findField = <Fact extends keyof ModelFacts>(fact: Fact): ModelFacts[Fact] =>
      tables.find((table) => table?.[fact] !== undefined)?.[fact];
    return {
      rates: findField("rates"),
      contextTokens: findField("contextTokens"),
      cutoff: findField("cutoff"),
      rejectedEfforts: findField("rejectedEfforts"),
    };
  };
}
