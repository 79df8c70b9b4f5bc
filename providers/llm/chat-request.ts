// Builds the body of a Chat Completions request in a vendor's dialect.
import { z } from "zod";
import type { ChatDialect, FormatLevel } from "../../domain/llm/chat-vendors.ts";
import { formatPrompt, splitModelName, type Message, type ModelRequest } from "../../domain/llm/model.ts";
import { parseChatReply, toAssistantMessage } from "./chat-reply.ts";
import { EMPTY_ANSWER_TEXT, buildConversation, deriveCallId } from "./conversation.ts";

interface ChatMessage {
  [field: string]: unknown;
  role: "system" | "user" | "assistant" | "tool";
  content: unknown;
}

/** Ollama rejects a request in which an earlier call's arguments are not a JSON object. The call's result has the error. */
function toReplayableArguments(json: string): string {
  try {
    return z.record(z.string(), z.unknown()).safeParse(JSON.parse(json)).success ? json : "{}";
  } catch {
    return "{}";
  }
}

export interface ChatBody {
  [field: string]: unknown;
  messages: ChatMessage[];
  tools?: object[];
}

function toChatMessages(messages: Message[], dialect: ChatDialect): ChatMessage[] {
  /** Maps each call id to its id in the request. Some servers reuse ids between responses, and reject duplicates. */
  const wireIds = new Map<string, string>();
  function assignWireId(id: string, messageIndex: number): string {
    const isAccepted = !wireIds.has(id) && (dialect.callIdPattern?.test(id) ?? true);
    const wireId = isAccepted ? id : deriveCallId(id, messageIndex);
    wireIds.set(id, wireId);
    return wireId;
  }
  return messages.flatMap((message, index): ChatMessage[] => {
    if (message.role === "tools")
      return message.results.map(({ id, output }) => ({
        role: "tool",
        tool_call_id: wireIds.get(id) ?? id,
        content: output,
      }));
    if (message.role === "user") {
      const userMessage = { role: "user", content: message.text } as const;
      const needsAssistant = dialect.needsAssistantAfterTools && messages[index - 1]?.role === "tools";
      return needsAssistant ? [{ role: "assistant", content: "I have the results." }, userMessage] : [userMessage];
    }
    const { tool_calls: calls, ...fields } = toAssistantMessage(message.raw, dialect);
    const assistantMessage = { role: "assistant", ...dialect.assistantDefaults, ...fields } as const;
    return calls.length > 0
      ? [
          {
            ...assistantMessage,
            tool_calls: calls.map((call) => ({
              ...call,
              id: assignWireId(call.id, index),
              function: { ...call.function, arguments: toReplayableArguments(call.function.arguments) },
            })),
          },
        ]
      : [{ ...assistantMessage, content: fields.content || EMPTY_ANSWER_TEXT }];
  });
}

function appendUserText(messages: Message[], text: string): Message[] {
  const lastMessage = messages.at(-1);
  return lastMessage?.role === "user"
    ? messages.with(-1, { role: "user", text: `${lastMessage.text}\n\n${text}` })
    : [...messages, { role: "user", text }];
}

function buildToolFields({ dialogue }: ModelRequest, dialect: ChatDialect): object {
  if (!dialogue?.tools.length || (dialogue.mustAnswer && dialect.omitsToolsToAnswer)) return {};
  return {
    tools: dialogue.tools.map(({ name, description, schema }) => ({
      type: "function",
      function: { name, description, parameters: schema },
    })),
    tool_choice: dialogue.mustAnswer ? "none" : undefined,
  };
}

function buildReasoningFields({ model: { reasoning } }: ModelRequest, dialect: ChatDialect): object {
  if (reasoning === undefined) return {};
  const effort = dialect.efforts?.[reasoning] ?? reasoning;
  return dialect.buildReasoningFields?.(effort) ?? { reasoning_effort: effort };
}

/** Below `json_schema`, the schema is in the prompt. If `formatLevel` is undefined, `request.format` is not sent. */
export async function buildChatBody(
  request: ModelRequest,
  dialect: ChatDialect,
  formatLevel: FormatLevel | undefined,
): Promise<ChatBody> {
  const { zodResponseFormat } = await import("openai/helpers/zod");
  const { model, format, dialogue } = request;
  const conversation = buildConversation(request, (raw) => parseChatReply(raw, dialect).toolCalls ?? []);
  const { instructions, firstPrompt } = conversation;
  let { messages } = conversation;
  if (firstPrompt) messages = [{ role: "user", text: formatPrompt(firstPrompt) }, ...messages];
  const strictFormat = format && formatLevel && zodResponseFormat(format.schema, format.name);
  if (strictFormat && formatLevel !== "json_schema") {
    const schemaJson = JSON.stringify(strictFormat.json_schema.schema);
    messages = appendUserText(messages, `Answer with one JSON object of this schema: ${schemaJson}`);
  }
  const responseFormats = { json_schema: strictFormat, json_object: { type: "json_object" }, text: undefined };
  return {
    model: splitModelName(model.name).id,
    messages: [
      ...(instructions === undefined ? [] : [{ role: "system", content: instructions } as const]),
      ...toChatMessages(messages, dialect),
    ],
    [dialect.usesMaxCompletionTokens ? "max_completion_tokens" : "max_tokens"]: model.maxOutputTokens,
    response_format: formatLevel && responseFormats[formatLevel],
    ...buildReasoningFields(request, dialect),
    ...buildToolFields(request, dialect),
    ...dialect.requestFields,
    ...(dialogue && dialect.dialogueFields),
    ...(dialogue?.onText && {
      stream: true,
      stream_options: dialect.omitsStreamOptions ? undefined : { include_usage: true },
    }),
  };
}
