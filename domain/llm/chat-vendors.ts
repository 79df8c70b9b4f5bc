// Describes each hosted Chat Completions vendor: its settings, and how its API differs from OpenAI's.

/** Response formats, from strictest to unconstrained. */
export const FORMAT_LEVELS = ["json_schema", "json_object", "text"] as const;
export type FormatLevel = (typeof FORMAT_LEVELS)[number];

/** The differences from OpenAI's API. An absent field means no difference. */
export interface ChatDialect {
  /** The server rejects or deprecates `max_tokens`. */
  usesMaxCompletionTokens?: boolean;
  /** The first response format to request. */
  strictestFormat?: FormatLevel;
  /** The server ignores `tool_choice: "none"`, or rejects `tools` combined with `response_format`. */
  omitsToolsToAnswer?: boolean;
  /** The server rejects `stream_options`, and reports a stream's usage without it. */
  omitsStreamOptions?: boolean;
  /** The server rejects a user message directly after a tool result. */
  needsAssistantAfterTools?: boolean;
  /** A tool call id that does not match is replaced in requests. */
  callIdPattern?: RegExp;
  /** The fields of an assistant message or tool call that must be sent back. Other servers reject them. */
  replayedFields?: readonly string[];
  /** The fields of an assistant message that the server requires, with their defaults. */
  assistantDefaults?: object;
  /** The nearest value for each effort that the server does not have. */
  efforts?: Record<string, string>;
  /** Returns the request fields for `effort`, if they are not `reasoning_effort`. */
  buildReasoningFields?: (effort: string) => object;
  /** Added to every request. */
  requestFields?: object;
  /** Added to every request of a dialogue. */
  dialogueFields?: object;
  /** The field of `usage` that holds the billed amount. */
  costField?: "cost" | "cost_in_usd_ticks";
  /** The server truncates a prompt that exceeds its context window, without an error. */
  truncatesPrompts?: boolean;
  /** An authenticated path, for a server whose model list needs no key. */
  keyCheckPath?: string;
  /** A model id is the name of a deployment, which the model list does not contain. */
  usesDeployments?: boolean;
  /** Overrides for the models whose id matches. */
  modelOverrides?: readonly [idPattern: RegExp, overrides: ChatDialect][];
}

export interface ChatVendor {
  label: string;
  keyName: string;
  baseUrlName: string;
  /** Absent if each user has their own address. */
  defaultBaseUrl?: string;
  /** The API's path, for an address setting that names only the resource. */
  apiPath?: string;
  /** The vendor's id in genai-prices. */
  priceProviderId: string;
  dialect: ChatDialect;
}

/** Mistral's models have these constraints on every host. */
const MISTRAL_MODEL_DIALECT: ChatDialect = {
  usesMaxCompletionTokens: false,
  needsAssistantAfterTools: true,
  callIdPattern: /^[a-z\d]{9}$/i,
};
const MISTRAL_OVERRIDE: [RegExp, ChatDialect] = [/[sx]tral/i, MISTRAL_MODEL_DIALECT];

/** The dialect of the `ollama` provider, which must suit Ollama, LM Studio and vLLM. */
export const LOCAL_DIALECT: ChatDialect = {
  omitsToolsToAnswer: true,
  truncatesPrompts: true,
  modelOverrides: [MISTRAL_OVERRIDE],
};

export const CHAT_VENDORS = {
  gemini: {
    label: "Gemini",
    keyName: "GEMINI_API_KEY",
    baseUrlName: "GEMINI_BASE_URL",
    defaultBaseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    priceProviderId: "google",
    dialect: {
      omitsToolsToAnswer: true,
      // This field holds the thought signature.
      replayedFields: ["extra_content"],
      efforts: { xhigh: "high", max: "high" },
    },
  },
  openrouter: {
    label: "OpenRouter",
    keyName: "OPENROUTER_API_KEY",
    baseUrlName: "OPENROUTER_BASE_URL",
    defaultBaseUrl: "https://openrouter.ai/api/v1",
    priceProviderId: "openrouter",
    dialect: {
      replayedFields: ["reasoning_details"],
      buildReasoningFields: (effort) => ({ reasoning: { effort } }),
      // Excludes the routes that would ignore the schema or the tools.
      requestFields: { provider: { require_parameters: true } },
      costField: "cost",
      keyCheckPath: "/key",
      modelOverrides: [
        MISTRAL_OVERRIDE,
        [/^~?anthropic\//, { dialogueFields: { cache_control: { type: "ephemeral" } } }],
      ],
    },
  },
  deepseek: {
    label: "DeepSeek",
    keyName: "DEEPSEEK_API_KEY",
    baseUrlName: "DEEPSEEK_BASE_URL",
    defaultBaseUrl: "https://api.deepseek.com",
    priceProviderId: "deepseek",
    dialect: {
      strictestFormat: "json_object",
      replayedFields: ["reasoning_content"],
      assistantDefaults: { reasoning_content: "" },
      efforts: { minimal: "low", medium: "high", xhigh: "max" },
      buildReasoningFields: (effort) =>
        effort === "none" ? { thinking: { type: "disabled" } } : { reasoning_effort: effort },
    },
  },
  xai: {
    label: "xAI",
    keyName: "XAI_API_KEY",
    baseUrlName: "XAI_BASE_URL",
    defaultBaseUrl: "https://api.x.ai/v1",
    priceProviderId: "x-ai",
    dialect: {
      usesMaxCompletionTokens: true,
      efforts: { minimal: "low", xhigh: "high", max: "high" },
      costField: "cost_in_usd_ticks",
    },
  },
  groq: {
    label: "Groq",
    keyName: "GROQ_API_KEY",
    baseUrlName: "GROQ_BASE_URL",
    defaultBaseUrl: "https://api.groq.com/openai/v1",
    priceProviderId: "groq",
    dialect: {
      usesMaxCompletionTokens: true,
      omitsToolsToAnswer: true,
      efforts: { none: "low", minimal: "low", xhigh: "high", max: "high" },
      modelOverrides: [
        [
          /qwen3/i,
          {
            efforts: {},
            buildReasoningFields: (effort) => ({ reasoning_effort: effort === "none" ? effort : "default" }),
          },
        ],
      ],
    },
  },
  mistral: {
    label: "Mistral",
    keyName: "MISTRAL_API_KEY",
    baseUrlName: "MISTRAL_BASE_URL",
    defaultBaseUrl: "https://api.mistral.ai/v1",
    priceProviderId: "mistral",
    dialect: {
      ...MISTRAL_MODEL_DIALECT,
      omitsStreamOptions: true,
      // A reasoning model's `content` is a list that includes its thinking.
      replayedFields: ["content"],
      efforts: { minimal: "none", low: "high", medium: "high", xhigh: "high", max: "high" },
    },
  },
  azure: {
    label: "Azure",
    keyName: "AZURE_OPENAI_API_KEY",
    baseUrlName: "AZURE_OPENAI_ENDPOINT",
    apiPath: "/openai/v1",
    priceProviderId: "azure",
    dialect: { usesMaxCompletionTokens: true, usesDeployments: true, modelOverrides: [MISTRAL_OVERRIDE] },
  },
} as const satisfies Record<string, ChatVendor>;

export type ChatVendorName = keyof typeof CHAT_VENDORS;
export const CHAT_VENDOR_NAMES = Object.keys(CHAT_VENDORS) as ChatVendorName[];

/** Returns an object that maps each vendor's name to the result of `createValue`. */
export function mapChatVendors<Value>(
  createValue: (vendor: (typeof CHAT_VENDORS)[ChatVendorName]) => Value,
): Record<ChatVendorName, Value> {
  const entries = CHAT_VENDOR_NAMES.map((name) => [name, createValue(CHAT_VENDORS[name])]);
  return Object.fromEntries(entries) as Record<ChatVendorName, Value>;
}

export function resolveDialect(dialect: ChatDialect, modelId: string): ChatDialect {
  return { ...dialect, ...dialect.modelOverrides?.find(([idPattern]) => idPattern.test(modelId))?.[1] };
}
