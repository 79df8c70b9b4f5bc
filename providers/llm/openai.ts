// The model provider for OpenAI's Responses API.
import type OpenAI from "openai";

import type {
  Response,
  ResponseCreateParamsNonStreaming,
  ResponseInputItem,
  ResponseOutputItem,
  Tool,
} from "openai/resources/responses/responses";
import { hashValue } from "../../domain/core/hash.ts";
import { splitModelName } from "../../domain/llm/model.ts";
import type { Message, ModelProvider, ModelRequest, Reply, Source, ToolCall, Usage } from "../../domain/llm/model.ts";
import { buildConversation, createCallIdAssigner } from "./conversation.ts";
import {
  CLIENT_OPTIONS,
  classifyToolRefusal,
  findBodyError,
  parseModelIds,
  sendVendorRequest,
  requireKey,
} from "./transport.ts";

const MESSAGE_SEPARATOR = "\n\n";

/**
 * From gpt-5.6 on, only a prefix with a cache breakpoint is cached, and cache writes cost extra. Older models reject
 * breakpoints.
 */
function supportsCacheBreakpoints(id: string): boolean {
  return Number(/^gpt-(\d+(\.\d+)?)/.exec(id)?.[1]) >= 5.6;
}

function assignCallIds({ id, output }: Response): ResponseOutputItem[] {
  const assignId = createCallIdAssigner(id);
  return output.map((item) => (item.type === "function_call" ? { ...item, call_id: assignId(item.call_id) } : item));
}

function listToolCalls(raw: unknown): ToolCall[] {
  return assignCallIds(raw as Response).flatMap((item) =>
    item.type === "function_call" ? [{ id: item.call_id, name: item.name, input: item.arguments }] : [],
  );
}

async function toInputItems(messages: Message[]): Promise<ResponseInputItem[]> {
  const { toResponseInputItems } = await import("openai/lib/responses/ResponseInputItems");
  return messages.flatMap((message): ResponseInputItem[] => {
    if (message.role === "user") return [{ role: "user", content: message.text }];
    if (message.role === "tools")
      return message.results.map(({ id, output }) => ({ type: "function_call_output", call_id: id, output }));
    const items = assignCallIds(message.raw as Response);
    // A truncated answer can end with a reasoning item, which the API rejects without the item that follows it.
    return toResponseInputItems(items.slice(0, items.findLastIndex(({ type }) => type !== "reasoning") + 1));
  });
}

function listTools({ search, dialogue }: ModelRequest): Tool[] {
  return [
    ...(search ? [{ type: "web_search" } as const] : []),
    ...(dialogue?.tools ?? []).map(
      ({ name, description, schema }) =>
        ({ type: "function", name, description, parameters: schema, strict: false }) as const,
    ),
  ];
}

async function buildRequestBody(request: ModelRequest): Promise<ResponseCreateParamsNonStreaming> {
  const { zodTextFormat } = await import("openai/helpers/zod");
  const { model, prompt, search, format, dialogue } = request;
  const { instructions, firstPrompt, messages } = buildConversation(request, listToolCalls);
  const { id } = splitModelName(model.name);
  const cacheMode = supportsCacheBreakpoints(id) ? ({ mode: "explicit" } as const) : undefined;
  const promptBlocks = firstPrompt && [
    ...firstPrompt.shared.map((text) => ({ type: "input_text", text, prompt_cache_breakpoint: cacheMode }) as const),
    { type: "input_text", text: firstPrompt.task } as const,
  ];
  const tools = listTools(request);
  const include = [
    ...(search ? (["web_search_call.action.sources"] as const) : []),
    // With `store: false`, the encrypted reasoning must be resent with the conversation.
    ...(dialogue ? (["reasoning.encrypted_content"] as const) : []),
  ];
  return {
    model: id,
    instructions,
    input: [
      ...(promptBlocks ? [{ role: "user", content: promptBlocks } as const] : []),
      ...(await toInputItems(messages)),
    ],
    max_output_tokens: model.maxOutputTokens,
    reasoning: model.reasoning && { effort: model.reasoning },
    text: format && { format: zodTextFormat(format.schema, format.name) },
    prompt_cache_key: hashValue(prompt.shared[0] ?? "").slice(0, 32),
    // A dialogue keeps the default mode, which adds an implicit breakpoint for the growing conversation.
    prompt_cache_options: dialogue ? undefined : cacheMode,
    store: false,
    ...(tools.length > 0 && { tools, tool_choice: dialogue?.mustAnswer ? "none" : undefined }),
    // This limit counts only built-in tools, not function calls.
    max_tool_calls: search ? model.maxSearches : undefined,
    include: include.length > 0 ? include : undefined,
  };
}

async function streamResponse(
  client: OpenAI,
  body: ResponseCreateParamsNonStreaming,
  onText: (chunk: string) => void,
  signal: AbortSignal,
): Promise<Response> {
  let currentOutputIndex: number | undefined;
  for await (const event of await client.responses.create({ ...body, stream: true }, { signal })) {
    if (event.type === "response.output_text.delta") {
      onText(
        (currentOutputIndex ?? event.output_index) === event.output_index
          ? event.delta
          : MESSAGE_SEPARATOR + event.delta,
      );
      currentOutputIndex = event.output_index;
    }
    if (event.type === "response.completed" || event.type === "response.incomplete" || event.type === "response.failed")
      return event.response;
  }
  throw new Error("its stream ended before the answer did");
}

function listConsultedSources(item: ResponseOutputItem): Source[] {
  if (item.type !== "web_search_call" || !item.action) return [];
  if (item.action.type !== "search") return item.action.url ? [{ url: item.action.url, title: "" }] : [];
  return (item.action.sources ?? []).flatMap(({ url }) => (url ? [{ url, title: "" }] : []));
}

function extractText(item: ResponseOutputItem | undefined): string {
  if (item?.type !== "message") return "";
  return item.content.map((part) => (part.type === "output_text" ? part.text : "")).join("");
}

function extractUsage({ usage, output }: Response): Usage | null {
  if (!usage) return null;
  return {
    inputTokens: usage.input_tokens,
    cachedTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: usage.output_tokens,
    // Searches are not in `usage`. Opening a page, or finding text in one, is not charged as a search.
    searches: output.filter((item) => item.type === "web_search_call" && (item.action?.type ?? "search") === "search")
      .length,
  };
}

function parseReply(raw: unknown): Reply {
  const response = raw as Response;
  // `output_text` would join the commentary to the answer.
  const answer = response.output.findLast((item) => item.type === "message" && item.phase !== "commentary");
  const parts = answer?.type === "message" ? answer.content : [];
  const texts = parts.filter((part) => part.type === "output_text");
  const citations = texts
    .flatMap(({ annotations }) => annotations ?? [])
    .filter((annotation) => annotation.type === "url_citation");
  const refusal = parts.find((part) => part.type === "refusal");
  let parseError;
  if (refusal) parseError = `the model refused (${refusal.refusal})`;
  else if (response.status === "incomplete") parseError = `it was cut off (${response.incomplete_details?.reason})`;
  else if (response.status === "failed") parseError = "the vendor failed";
  return {
    text: extractText(answer),
    spoken: response.output.map(extractText).filter(Boolean).join(MESSAGE_SEPARATOR),
    sources: [
      ...citations.map(({ url, title }) => ({ url, title: title ?? "" })),
      ...response.output.flatMap(listConsultedSources),
    ],
    toolCalls: listToolCalls(response),
    replay: { output: assignCallIds(response) },
    usage: extractUsage(response),
    paused: false,
    parseError,
  };
}

export function createOpenAi({ key, baseUrl }: { key?: string; baseUrl?: string }): ModelProvider {
  const credentials = { vendor: "OpenAI", keyName: "OPENAI_API_KEY", key };
  let client: OpenAI | undefined;
  const getClient = async (): Promise<OpenAI> =>
    (client ??= new (await import("openai")).OpenAI({
      ...CLIENT_OPTIONS,
      apiKey: requireKey(credentials),
      baseURL: baseUrl,
    }));
  return {
    search: "always",
    enforcesFormatWithTools: true,
    read: parseReply,
    async send(request, signal) {
      const body = await buildRequestBody(request);
      const onText = request.dialogue?.onText;
      const response = await sendVendorRequest(credentials, async () =>
        onText
          ? streamResponse(await getClient(), body, onText, signal)
          : (await getClient()).responses.create(body, { signal }),
      ).catch((error: unknown) => {
        throw classifyToolRefusal(error, request);
      });
      const failure = findBodyError(response, credentials, response.status === "failed");
      if (failure) throw Object.assign(failure, { usage: extractUsage(response) });
      return response;
    },
    async listModels(signal) {
      const body = await sendVendorRequest(credentials, async () =>
        (await getClient()).get<unknown>("/models", { signal }),
      );
      return parseModelIds(body, credentials);
    },
    async probe({ name }, signal) {
      await sendVendorRequest(credentials, async () =>
        (await getClient()).models.retrieve(splitModelName(name).id, { signal }),
      );
    },
  };
}
