// The model provider for every Chat Completions server: the hosted vendors, Ollama and other local servers.
import type OpenAI from "openai";

import { z } from "zod";
import { FORMAT_LEVELS, LOCAL_DIALECT, resolveDialect } from "../../domain/llm/chat-vendors.ts";
import type { ChatDialect, ChatVendor } from "../../domain/llm/chat-vendors.ts";
import { estimateTokens } from "../../domain/llm/cost.ts";
import { ModelError, splitModelName } from "../../domain/llm/model.ts";
import type { Model, ModelProvider, ModelRequest } from "../../domain/llm/model.ts";
import { buildRejectedCompletion, parseChatReply, parseUsage } from "./chat-reply.ts";
import { buildChatBody, type ChatBody } from "./chat-request.ts";
import { readChatStream } from "./chat-stream.ts";
import {
  CLIENT_OPTIONS,
  classifyToolRefusal,
  findBodyError,
  parseModelIds,
  requireKey,
  sendVendorRequest,
  sanitizeMessage,
  toStreamError,
  type VendorCredentials,
} from "./transport.ts";

interface Endpoint extends VendorCredentials {
  baseUrl: string;
}

/** A gateway can report a failure on the choice, after some of its text. */
const outcomeSchema = z.object({
  choices: z.array(z.looseObject({ finish_reason: z.unknown().optional() })).nullish(),
  usage: z.unknown().optional(),
});
const FAILED_FINISH_REASONS = new Set<unknown>(["error", "insufficient_system_resource"]);

/** Groq returns an error for a tool call or a JSON answer that does not match its schema. */
const rejectedGenerationSchema = z.object({
  error: z.object({
    code: z.enum(["tool_use_failed", "json_validate_failed", "output_parse_failed"]),
    message: z.string(),
    failed_generation: z.string().catch(""),
  }),
});

/**
 * Throws if the prompt was truncated. Ollama silently truncates a prompt that exceeds its context window, and
 * reports a token count within a few tokens of the window size or, since June 2026, of half of it. Window sizes are
 * multiples of 256 or 500.
 */
function assertPromptNotTruncated({ messages, tools }: ChatBody, tokensRead: number): void {
  const texts = messages.map((message) =>
    message.role !== "assistant" && typeof message.content === "string" ? message.content : JSON.stringify(message),
  );
  const estimate = estimateTokens(texts.join("") + (JSON.stringify(tools) ?? ""), "typical");
  const isFullWindow = tokensRead >= 2_044 && Math.abs(tokensRead - 2 ** Math.round(Math.log2(tokensRead))) <= 4;
  const isHalfWindow =
    tokensRead > 1_000 && [128, 250].some((step) => tokensRead % step >= 1 && tokensRead % step <= 4);
  if ((isFullWindow && estimate > tokensRead * 1.2) || (isHalfWindow && estimate > tokensRead * 1.7)) {
    throw new ModelError(
      `The server read only ${tokensRead} tokens of a prompt of about ${estimate}. Give it a larger context ` +
        `(OLLAMA_CONTEXT_LENGTH), or set context_tokens in the persona to the size of its window.`,
      { possiblyBilled: true },
    );
  }
}

function isFormatRejection(error: unknown): boolean {
  if (!(error instanceof ModelError)) return false;
  if (/No endpoints found that can handle the requested parameters/.test(error.message)) return true;
  return (
    / 4(00|22)\b/.test(error.message) &&
    /response.(format|mime)|json.(schema|object|mode)|structured.output/i.test(error.message)
  );
}

async function createClient({ baseUrl, key }: Endpoint): Promise<OpenAI> {
  const authorization = `Bearer ${key ?? "none"}`;
  // The SDK adds the user's OpenAI credentials and gateway headers from the environment. None may go to this server.
  const headers = { authorization, accept: "application/json", "content-type": "application/json" };
  const sendWithPolicy: typeof fetch = (url, init) => CLIENT_OPTIONS.fetch(url, { ...init, headers });
  const { OpenAI: Client } = await import("openai");
  return new Client({ ...CLIENT_OPTIONS, fetch: sendWithPolicy, apiKey: "none", baseURL: baseUrl });
}

/** Returns a raw response if `failure` holds generated output, so that the model gets a repair turn. */
function findRejectedCompletion(failure: unknown, endpoint: Endpoint): object | undefined {
  const error = rejectedGenerationSchema.safeParse(failure).data?.error;
  return error && buildRejectedCompletion(error.failed_generation, sanitizeMessage(error.message, endpoint));
}

async function receiveCompletion(
  endpoint: Endpoint,
  body: ChatBody,
  onText: ((chunk: string) => void) | undefined,
  signal: AbortSignal,
): Promise<unknown> {
  const request = (await createClient(endpoint)).post<unknown>("/chat/completions", { body, signal });
  if (!onText) return request;
  const response = await request.asResponse();
  // A gateway may buffer the stream into one JSON body, which is still billed.
  if (response.headers.get("content-type")?.includes("json")) return response.json();
  const { completion, error, hasOutput } = await readChatStream(response, onText);
  // OpenRouter can follow a truncated answer with an error.
  if (error === undefined || completion.choices[0].finish_reason === "length") return completion;
  const rejectedCompletion = findRejectedCompletion({ error }, endpoint);
  if (rejectedCompletion) return rejectedCompletion;
  throw Object.assign(toStreamError(error, endpoint, hasOutput), { usage: parseUsage(completion.usage) });
}

async function postCompletion(
  endpoint: Endpoint,
  body: ChatBody,
  { dialogue }: ModelRequest,
  signal: AbortSignal,
): Promise<unknown> {
  const completion = await sendVendorRequest(endpoint, () =>
    receiveCompletion(endpoint, body, dialogue?.onText, signal).catch(
      (error: unknown) => findRejectedCompletion(error, endpoint) ?? Promise.reject(error as Error),
    ),
  );
  const outcome = outcomeSchema.safeParse(completion).data;
  const choice = outcome?.choices?.[0];
  const failure =
    findBodyError(completion, endpoint) ??
    findBodyError(choice, endpoint, FAILED_FINISH_REASONS.has(choice?.finish_reason));
  if (failure) throw Object.assign(failure, { usage: parseUsage(outcome?.usage) });
  return completion;
}

async function fetchModelIds(
  endpoint: Endpoint,
  { keyCheckPath }: ChatDialect,
  signal: AbortSignal,
): Promise<string[]> {
  const body = await sendVendorRequest(endpoint, async () => {
    const client = await createClient(endpoint);
    if (keyCheckPath !== undefined) await client.get(keyCheckPath, { signal });
    return client.get<unknown>("/models", { signal });
  });
  // Gemini's ids have this prefix only in its model list.
  return parseModelIds(body, endpoint).map((id) => id.replace(/^models\//, ""));
}

/** `getEndpoint` is called without a model to list the models. */
function createChatProvider(
  serverDialect: ChatDialect,
  getEndpoint: (model?: Model) => Endpoint,
): Omit<ModelProvider, "probe"> {
  /** By server and model, the index of the strictest format level that it has accepted. */
  const formatLevels = new Map<string, number>();

  async function sendRequest(request: ModelRequest, signal: AbortSignal): Promise<unknown> {
    const { model, format, dialogue } = request;
    const endpoint = getEndpoint(model);
    const dialect = resolveDialect(serverDialect, splitModelName(model.name).id);
    const levelKey = `${endpoint.baseUrl} ${model.name}`;
    // A grammar for the response would prevent tool calls.
    const mayCallTools = Boolean(dialogue?.tools.length) && !dialogue?.mustAnswer;
    const firstLevelIndex =
      formatLevels.get(levelKey) ?? FORMAT_LEVELS.indexOf(dialect.strictestFormat ?? "json_schema");
    // A request whose format is rejected is free and produces no answer, so it does not count as an attempt.
    for (let levelIndex = firstLevelIndex; ; levelIndex++) {
      const level = format && !mayCallTools ? FORMAT_LEVELS[levelIndex] : undefined;
      const body = await buildChatBody(request, dialect, level);
      try {
        const completion = await postCompletion(endpoint, body, request, signal);
        if (level) formatLevels.set(levelKey, levelIndex);
        const usage = parseUsage(outcomeSchema.safeParse(completion).data?.usage);
        if (dialect.truncatesPrompts && usage) assertPromptNotTruncated(body, usage.inputTokens);
        return completion;
      } catch (error) {
        if (!level || level === "text" || !isFormatRejection(error)) throw classifyToolRefusal(error, request);
      }
    }
  }

  return {
    search: "never",
    read: (raw) => parseChatReply(raw, serverDialect),
    send: sendRequest,
    listModels: async (signal) => fetchModelIds(getEndpoint(), serverDialect, signal),
  };
}

/** Creates the `ollama` provider, for any server that implements Chat Completions under `/v1`. */
export function createLocalChatProvider(
  defaultBaseUrl: string,
  findKey: (baseUrl: string) => string | undefined,
): ModelProvider {
  function getEndpoint(model?: Model): Endpoint {
    const address = model?.baseUrl ?? defaultBaseUrl;
    const baseUrl = `${address.replace(/\/v1$/, "")}/v1`;
    return { vendor: `The server at ${address}`, keyName: "OLLAMA_API_KEY", key: findKey(address), baseUrl };
  }
  return {
    ...createChatProvider(LOCAL_DIALECT, getEndpoint),
    async probe(model, signal) {
      const { id } = splitModelName(model.name);
      const ids = await fetchModelIds(getEndpoint(model), LOCAL_DIALECT, signal);
      if (ids.includes(id) || ids.includes(`${id}:latest`)) return undefined;
      const detail = `The server at ${model.baseUrl} has no model ${id}. Download it there, or choose another.`;
      return { status: "failed", detail, advice: { code: "pull-model", id } };
    },
  };
}

/** Creates the provider of a hosted vendor. Its key is sent only to `baseUrl` or the default, never to `Model.baseUrl`. */
export function createHostedChatProvider(
  { label, keyName, baseUrlName, defaultBaseUrl, apiPath, dialect }: ChatVendor,
  { key, baseUrl = defaultBaseUrl }: { key?: string; baseUrl?: string },
): ModelProvider {
  function getEndpoint(): Endpoint {
    const credentials = { vendor: label, keyName, key };
    requireKey(credentials);
    if (baseUrl === undefined) throw new ModelError(`${label} needs ${baseUrlName}, which the worker does not have.`);
    if (apiPath === undefined) return { ...credentials, baseUrl };
    // Azure's portal also shows addresses that end in a deployment's path and a query.
    const { origin, pathname } = new URL(baseUrl);
    return { ...credentials, baseUrl: origin + pathname.replace(/\/(openai(\/.*)?)?$/, "") + apiPath };
  }
  const provider = createChatProvider(dialect, getEndpoint);
  return {
    ...provider,
    async probe({ name }, signal) {
      const { id } = splitModelName(name);
      const ids = await provider.listModels(signal);
      if (dialect.usesDeployments)
        return {
          status: "ok",
          detail: `${label} accepts the key. Only a billed call shows whether ${id} is deployed.`,
        };
      if (ids.includes(id)) return undefined;
      const detail = `${label} accepts the key, but does not list ${id}. Unless it is an alias, choose a listed model.`;
      return { status: "warning", detail, advice: { code: "list-models" } };
    },
  };
}
