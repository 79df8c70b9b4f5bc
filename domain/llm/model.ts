// The vendor-neutral types of model requests, replies and errors.
import { z } from "zod";
import type { Check } from "../core/health.ts";
import { CHAT_VENDOR_NAMES } from "./chat-vendors.ts";

export const PROVIDERS = ["openai", "anthropic", ...CHAT_VENDOR_NAMES, "ollama", "mock"] as const;
export type Provider = (typeof PROVIDERS)[number];

export const REASONING_EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

export const modelNameSchema = z
  .string()
  .trim()
  .overwrite((name) => name.replace(/^[^:]*/, (provider) => provider.toLowerCase()))
  .regex(
    new RegExp(`^(mock|(${PROVIDERS.filter((name) => name !== "mock").join("|")}):[\\w.:/@+~-]{1,120})$`),
    "must be mock or provider:model, such as anthropic:claude-sonnet-5-6",
  );

export function splitModelName(name: string): { provider: Provider; id: string } {
  const [provider, ...id] = name.split(":");
  return { provider: provider as Provider, id: id.join(":") };
}

/** Rates in USD per million tokens. */
export interface TokenRates {
  input: string;
  cachedInput: string;
  cacheWrite: string;
  output: string;
}

export interface Rates extends TokenRates {
  perThousandSearches: string;
  /** The rates for the whole request if its input tokens exceed `overTokens`. */
  long?: TokenRates & { overTokens: number };
}

/** A model's configuration. It is fixed when a run or job starts, and contains no API key. */
export interface Model {
  name: string;
  /** Null for a free model. */
  rates: Rates | null;
  contextTokens: number;
  maxOutputTokens: number;
  maxSearches: number;
  reasoning?: ReasoningEffort;
  /** The Chat Completions server behind an `ollama` model. */
  baseUrl?: string;
}

export interface ModelOptions extends Pick<Model, "maxOutputTokens" | "maxSearches" | "reasoning"> {
  contextTokens?: number;
  ollamaBaseUrl?: string;
}

/** The options of a model that is not configured by a persona. */
export const JOB_MODEL_OPTIONS: ModelOptions = { maxSearches: 0, maxOutputTokens: 8_000 };

/** What is known about a model. `rates` is null if it is free, and undefined if its price is unknown. */
export interface ModelDescription {
  name: string;
  rates?: Rates | null;
  contextTokens?: number;
  cutoff?: string;
  retirementNotice?: string;
}

export interface ConfiguredProvider {
  provider: Provider;
  /** Why it cannot be called, such as a withheld key. */
  error?: string;
  /** The ids of its deployments in the user's `models.yaml`, if its model list does not contain them. */
  deployments?: string[];
}

export interface ModelCatalog {
  /** Returns each provider that has a key, or for `ollama` an explicit address. */
  listProviders(): ConfiguredProvider[];
  describeModels(names: string[]): ModelDescription[];
  /** Throws for a paid model that has no known price. */
  resolve(name: string, options: ModelOptions): Model;
  /** Returns the errors that would prevent a call: a missing API key, a retired id or an unknown price. */
  validateModel(name: string, options: ModelOptions): string[];
  /** Returns the model's training cutoff date, if it is known. */
  findTrainingCutoff(name: string): string | undefined;
  /** Returns a notice of the model's future retirement, if there is one. */
  findRetirementNotice(name: string): string | undefined;
}

/** `shared` comes first and is the same for many roles, so that a vendor's cache can serve it. */
export interface Prompt {
  shared: string[];
  task: string;
}

export function formatPrompt(prompt: Prompt): string {
  return [...prompt.shared, prompt.task].join("\n\n");
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. */
  input: string;
}

export interface ToolResult {
  id: string;
  output: string;
  failed: boolean;
}

/** An assistant message is sent back unmodified in `raw`, because the vendor signs its reasoning. */
export type Message =
  { role: "user"; text: string } | { role: "assistant"; raw: unknown } | { role: "tools"; results: ToolResult[] };

/**
 * A multi-turn conversation with tools. With `onText`, the request's `prompt` is the system instructions. Without it,
 * `messages[0]` is the task, and is sent after `prompt.shared` as in a plain request. Anthropic binds its thinking blocks
 * to the tool list, so `tools` and the request's `search` must not change within a dialogue.
 */
export interface Dialogue {
  messages: Message[];
  tools: { name: string; description: string; schema: Record<string, unknown> }[];
  /** The tools stay declared, because earlier messages refer to them, but the model may call none. */
  mustAnswer?: boolean;
  /** Called with each chunk of the streamed answer. Absent if nobody reads the answer as it arrives. */
  onText?: (chunk: string) => void;
}

/** Returns the text that is stored as the request's prompt. */
export function formatStoredPrompt({ prompt, dialogue }: ModelRequest): string {
  if (!dialogue || dialogue.onText) return formatPrompt(prompt);
  const userTexts = dialogue.messages.flatMap((message) => (message.role === "user" ? [message.text] : []));
  return formatPrompt({ shared: prompt.shared, task: userTexts.join("\n\n") });
}

export interface ModelRequest {
  model: Model;
  prompt: Prompt;
  search: boolean;
  format?: { name: string; schema: z.ZodType };
  /** Raw answers that paused in the middle of this turn, oldest first. */
  paused: unknown[];
  dialogue?: Dialogue;
  /** Returns the `mock` model's response. In a dialogue, that is JSON with `text` and `toolCalls`. */
  getMockResponse: () => string;
}

export const sourceSchema = z.object({ url: z.string(), title: z.string() });
export type Source = z.infer<typeof sourceSchema>;

export const usageSchema = z.object({
  inputTokens: z.number().meta({ description: "Cached tokens included" }),
  cachedTokens: z.number(),
  cacheWriteTokens: z.number(),
  outputTokens: z.number().meta({ description: "Reasoning included" }),
  searches: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

/** Far above any model's context window, even when it is read again after each search. */
const MAX_TOKEN_COUNT = 100_000_000;
const MAX_SEARCH_COUNT = 1_000;

/** Rounds the counts up. Returns null if any is out of range, so that the call is charged at its reserved cost. */
export function normalizeUsage(usage: unknown): Usage | null {
  const counts = usageSchema.safeParse(usage).data;
  if (!counts || counts.searches > MAX_SEARCH_COUNT) return null;
  const entries = Object.entries(counts).map(([name, value]) => [name, Math.ceil(value)] as const);
  return entries.every(([, value]) => value >= 0 && value <= MAX_TOKEN_COUNT)
    ? (Object.fromEntries(entries) as Usage)
    : null;
}

/** Far above the cost of any one call. */
const MAX_REPORTED_COST_USD = 10_000;

/** Returns undefined unless `costUsd` is a decimal in range, so that the call is priced by its usage. */
export function normalizeCost(costUsd: string | undefined): string | undefined {
  return /^\d+(\.\d{1,30})?$/.test(costUsd ?? "") && Number(costUsd) <= MAX_REPORTED_COST_USD ? costUsd : undefined;
}

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0, outputTokens: 0, searches: 0 };

export interface Reply {
  text: string;
  /** Reasoning that the server sent apart from `text`. */
  reasoning?: string;
  /** All text that was streamed to the user, if the vendor returns its commentary separately from `text`. */
  spoken?: string;
  sources: Source[];
  toolCalls?: ToolCall[];
  /** The vendor checked a tool call against its schema and rejected it. `parseError` says why. */
  isToolCallRejected?: boolean;
  /** The subset of the raw answer that a dialogue sends back. Absent if the whole answer is sent. */
  replay?: unknown;
  /** Null if the vendor reported no usage. */
  usage: Usage | null;
  /** The billed amount as an exact decimal, if the vendor reports it. */
  costUsd?: string;
  paused: boolean;
  /** Why `text` is incomplete: it was truncated, or the request was refused or failed. */
  parseError?: string;
}

export interface ModelProvider {
  /** Whether it can search the web, and whether it can do so in a call that must answer in JSON. */
  readonly search: "never" | "in-prose" | "always";
  /** Whether the vendor enforces the answer's format in a request that offers tools. */
  readonly enforcesFormatWithTools?: boolean;
  /** Sends exactly one request, and returns the vendor's raw response. Throws `ModelError`. */
  send(request: ModelRequest, signal: AbortSignal): Promise<unknown>;
  read(raw: unknown): Reply;
  /** Returns the ids of the models that the key reaches. The request is free. Throws `ModelError`. */
  listModels(signal: AbortSignal): Promise<string[]>;
  /**
   * A free, read-only request that shows whether the key and the model work. Throws `ModelError`. Returns a result only
   * if it could confirm the key but not the model.
   */
  probe(model: Model, signal: AbortSignal): Promise<Omit<Check, "name"> | void>;
}

export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly retryable: boolean;
  /** True if no response arrived, so the vendor may have processed and billed the request. */
  readonly possiblyBilled: boolean;
  readonly retryAfterMs: number | undefined;
  /** The usage that the vendor reported before the failure. */
  usage: Usage | null = null;

  constructor(message: string, options: { retryable?: boolean; possiblyBilled?: boolean; retryAfterMs?: number } = {}) {
    super(message);
    this.retryable = options.retryable ?? false;
    this.possiblyBilled = options.possiblyBilled ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** The server or the model does not support tools. The request was refused, so it was not billed. */
export class ToolsRefused extends ModelError {}

/** Neither the model's answer nor its repair could be parsed, or the model exceeded its tool round limit. */
export class UnusableAnswer extends ModelError {}
