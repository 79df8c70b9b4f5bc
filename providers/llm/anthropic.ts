// The model provider for Anthropic's Messages API.
import type Anthropic from "@anthropic-ai/sdk";

import type {
  ContentBlock,
  ContentBlockParam,
  Message,
  MessageCreateParamsNonStreaming,
  MessageParam,
  ToolResultBlockParam,
  ToolUnion,
} from "@anthropic-ai/sdk/resources/messages";
import { splitModelName } from "../../domain/llm/model.ts";
import type {
  Message as DialogueMessage,
  ModelProvider,
  ModelRequest,
  Prompt,
  Reply,
  Source,
  ToolCall,
} from "../../domain/llm/model.ts";
import { EMPTY_ANSWER_TEXT, buildConversation, createCallIdAssigner } from "./conversation.ts";
import {
  CLIENT_OPTIONS,
  findBodyError,
  parseModelIds,
  sendVendorRequest,
  requireKey,
  classifyToolRefusal,
} from "./transport.ts";

const CACHE_CONTROL = { type: "ephemeral" } as const;
const MAX_MODELS_PER_PAGE = 1_000;
const MAX_CACHE_BREAKPOINTS = 4;

function assignCallIds({ id, content }: Message): ContentBlock[] {
  const assignId = createCallIdAssigner(id);
  return content.map((block) => (block.type === "tool_use" ? { ...block, id: assignId(block.id) } : block));
}

function listToolCalls(raw: unknown): ToolCall[] {
  return assignCallIds(raw as Message).flatMap((block) =>
    block.type === "tool_use" ? [{ id: block.id, name: block.name, input: JSON.stringify(block.input) }] : [],
  );
}

/** The API returns blank text blocks, but rejects them in requests. */
function listReplayableBlocks(raw: unknown): ContentBlock[] {
  return assignCallIds(raw as Message).filter((block) => block.type !== "text" || block.text.trim() !== "");
}

function toPromptMessage({ shared, task }: Prompt, maxBreakpoints: number): MessageParam {
  const sharedBlocks = shared.map(
    (text, index) =>
      ({ type: "text", text, cache_control: index < maxBreakpoints ? CACHE_CONTROL : undefined }) as const,
  );
  return { role: "user", content: [...sharedBlocks, { type: "text", text: task }] };
}

/**
 * A search that is requested beside a function call runs only with the next request. Until then the API accepts nothing
 * but tool results, so a user's text must go into the last one.
 */
function findResultBeforePendingSearch(parameters: MessageParam[]): ToolResultBlockParam | undefined {
  const [assistantBlocks = [], userBlocks = []] = parameters
    .slice(-2)
    .map(({ content }) => (Array.isArray(content) ? content : []));
  const answeredIds = new Set(assistantBlocks.flatMap((block) => ("tool_use_id" in block ? block.tool_use_id : [])));
  const hasPendingSearch = assistantBlocks.some(
    (block) => block.type === "server_tool_use" && !answeredIds.has(block.id),
  );
  return hasPendingSearch ? userBlocks.findLast((block) => block.type === "tool_result") : undefined;
}

/** Merges consecutive assistant messages, which are the parts of one paused turn. */
function toMessageParameters(messages: DialogueMessage[]): MessageParam[] {
  const parameters: MessageParam[] = [];
  let blocks: ContentBlockParam[] = [];
  for (const [index, message] of messages.entries()) {
    const lastResult = message.role === "user" ? findResultBeforePendingSearch(parameters) : undefined;
    if (message.role === "user" && lastResult)
      lastResult.content = `${lastResult.content as string}\n\n${message.text}`;
    else if (message.role === "user") parameters.push({ role: "user", content: message.text });
    else if (message.role === "tools") {
      const content = message.results.map(
        ({ id, output, failed }) =>
          ({ type: "tool_result", tool_use_id: id, content: output, is_error: failed }) as const,
      );
      parameters.push({ role: "user", content });
    } else {
      blocks.push(...listReplayableBlocks(message.raw));
      const nextRole = messages[index + 1]?.role;
      if (nextRole === "assistant") continue;
      // The API rejects a finished turn that is empty or ends with a thinking block.
      if (nextRole && (blocks.at(-1)?.type ?? "thinking").endsWith("thinking"))
        blocks.push({ type: "text", text: EMPTY_ANSWER_TEXT });
      if (blocks.length > 0) parameters.push({ role: "assistant", content: blocks });
      blocks = [];
    }
  }
  return parameters;
}

function listTools({ model, search, dialogue }: ModelRequest): ToolUnion[] {
  return [
    ...(search ? [{ type: "web_search_20250305", name: "web_search", max_uses: model.maxSearches } as const] : []),
    ...(dialogue?.tools ?? []).map(({ name, description, schema }) => ({
      name,
      description,
      input_schema: { ...schema, type: "object" as const },
    })),
  ];
}

async function buildRequestBody(request: ModelRequest): Promise<MessageCreateParamsNonStreaming> {
  const { zodOutputFormat } = await import("@anthropic-ai/sdk/helpers/zod");
  const { model, format, paused, dialogue } = request;
  const { instructions, firstPrompt, messages } = buildConversation(request, listToolCalls);
  // Thinking cannot be turned off, and `low` is the least effort.
  const effort = model.reasoning === "none" || model.reasoning === "minimal" ? "low" : model.reasoning;
  const schema = format && zodOutputFormat(format.schema).schema;
  const tools = listTools(request);
  return {
    model: splitModelName(model.name).id,
    max_tokens: model.maxOutputTokens,
    system: instructions,
    messages: [
      ...(firstPrompt ? [toPromptMessage(firstPrompt, MAX_CACHE_BREAKPOINTS - (dialogue ? 1 : 0))] : []),
      // A paused turn is resent with the same tools and no new user message.
      ...toMessageParameters([...messages, ...paused.map((raw) => ({ role: "assistant", raw }) as const)]),
    ],
    ...((effort || schema) && { output_config: { effort, format: schema && { type: "json_schema", schema } } }),
    ...(tools.length > 0 && { tools, tool_choice: dialogue?.mustAnswer ? { type: "none" } : undefined }),
    // Each request of a dialogue extends the previous one, so cache the whole prompt.
    cache_control: dialogue && CACHE_CONTROL,
  };
}

/** Streams the response, because a request can take up to an hour, and an idle connection is dropped. */
async function streamMessage(
  client: Anthropic,
  body: MessageCreateParamsNonStreaming,
  signal: AbortSignal,
): Promise<Message> {
  const { data: events, response } = await client.messages.create({ ...body, stream: true }, { signal }).withResponse();
  // A gateway may buffer the stream into one JSON body, which is still billed.
  if (!response.headers.get("content-type")?.includes("event-stream"))
    return response.json().catch(() => ({})) as Promise<Message>;
  const { MessageStream } = await import("@anthropic-ai/sdk/lib/MessageStream");
  return MessageStream.fromReadableStream(events.toReadableStream()).finalMessage();
}

function listCitedSources(block: ContentBlock): Source[] {
  const citations = block.type === "text" ? (block.citations ?? []) : [];
  return citations.flatMap((citation) =>
    "url" in citation ? [{ url: citation.url, title: citation.title ?? "" }] : [],
  );
}

/** A failed search has an error object instead of a result list. */
function listConsultedSources(block: ContentBlock): Source[] {
  if (block.type !== "web_search_tool_result" || !Array.isArray(block.content)) return [];
  return block.content.map(({ url, title }) => ({ url, title: title ?? "" }));
}

function describeStopReason({ stop_reason: reason, stop_details: details }: Message): string | undefined {
  if (reason === "end_turn" || reason === "stop_sequence" || reason === "pause_turn" || reason === "tool_use")
    return undefined;
  if (reason === "refusal") return `the model refused (${details?.explanation ?? details?.category ?? "no reason"})`;
  return `it was cut off (${reason})`;
}

function parseReply(raw: unknown): Reply {
  const message = raw as Message;
  const { content, usage } = message;
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    // From Claude 5.5 on, the notes between tool calls come as thinking blocks.
    spoken: content
      .map((block) => (block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : ""))
      .join(""),
    sources: [...content.flatMap(listCitedSources), ...content.flatMap(listConsultedSources)],
    toolCalls: listToolCalls(message),
    replay: { content: assignCallIds(message) },
    usage: {
      // Unlike OpenAI's, Anthropic's input count excludes cached tokens.
      inputTokens: usage.input_tokens + cachedTokens + cacheWriteTokens,
      cachedTokens,
      cacheWriteTokens,
      outputTokens: usage.output_tokens,
      searches: usage.server_tool_use?.web_search_requests ?? 0,
    },
    paused: message.stop_reason === "pause_turn",
    parseError: describeStopReason(message),
  };
}

export function createAnthropic({ key, baseUrl }: { key?: string; baseUrl?: string }): ModelProvider {
  const credentials = { vendor: "Anthropic", keyName: "ANTHROPIC_API_KEY", key };
  let client: Anthropic | undefined;
  const getClient = async (): Promise<Anthropic> =>
    (client ??= new (await import("@anthropic-ai/sdk")).Anthropic({
      ...CLIENT_OPTIONS,
      apiKey: requireKey(credentials),
      authToken: null,
      baseURL: baseUrl,
    }));
  return {
    // Search results have citations, and the API rejects citations combined with a JSON output format.
    search: "in-prose",
    enforcesFormatWithTools: true,
    read: parseReply,
    async send(request, signal) {
      const body = await buildRequestBody(request);
      const onText = request.dialogue?.onText;
      const message = await sendVendorRequest(credentials, async () =>
        onText
          ? (await getClient()).messages
              .stream(body, { signal })
              .on("thinking", onText)
              .on("text", onText)
              .finalMessage()
          : streamMessage(await getClient(), body, signal),
      ).catch((error: unknown) => {
        throw classifyToolRefusal(error, request);
      });
      const failure = findBodyError(message, credentials);
      if (failure) throw failure;
      return message;
    },
    async listModels(signal) {
      const options = { query: { limit: MAX_MODELS_PER_PAGE }, signal };
      const body = await sendVendorRequest(credentials, async () =>
        (await getClient()).get<unknown>("/v1/models", options),
      );
      return parseModelIds(body, credentials);
    },
    async probe({ name }, signal) {
      await sendVendorRequest(credentials, async () =>
        (await getClient()).models.retrieve(splitModelName(name).id, {}, { signal }),
      );
    },
  };
}
