// The requests that each hosted Chat Completions vendor rejects, and the fields that it adds to a response.
import type { Json } from "./rest.ts";

export interface FakeChatVendor {
  key: string;
  /** A model that has a price in the catalog. */
  model: string;
  /** Returns true if the real service is known to reject `body`. */
  isInvalid(body: Json): boolean;
  /** Added to each assistant message. */
  messageFields?: object;
  /** Added to the first tool call of each message. */
  callFields?: object;
}

const SIGNATURE = { google: { thought_signature: "sealed" } };
const REASONING_DETAILS = [{ type: "reasoning.text", index: 0, text: "Thinking.", signature: "sealed" }];

const listCallMessages = ({ messages }: Json): Json[] => messages.filter((message: Json) => message.tool_calls);
const hasUnknownMessageField = ({ messages }: Json): boolean =>
  messages.flatMap(Object.keys).some((field: string) => !/^(role|content|tool_calls|tool_call_id)$/.test(field));

export const FAKE_CHAT_VENDORS: Record<string, FakeChatVendor> = {
  gemini: {
    key: "gemini-planted-secret",
    model: "gemini-2.5-pro",
    callFields: { extra_content: SIGNATURE },
    isInvalid: (body) =>
      Boolean(body.tools && body.response_format) ||
      listCallMessages(body).some(
        (message) => message.tool_calls[0].extra_content?.google.thought_signature !== "sealed",
      ),
  },
  openrouter: {
    key: "openrouter-planted-secret",
    model: "openai/gpt-5-mini",
    messageFields: { reasoning_details: REASONING_DETAILS },
    isInvalid: (body) =>
      listCallMessages(body).some((message) => message.reasoning_details?.[0].signature !== "sealed"),
  },
  deepseek: {
    key: "deepseek-planted-secret",
    model: "deepseek-v4-pro",
    messageFields: { reasoning_content: "Thinking." },
    isInvalid: (body) =>
      body.response_format?.type === "json_schema" ||
      (body.response_format && !/json/i.test(JSON.stringify(body.messages))) ||
      listCallMessages(body).some((message) => message.reasoning_content !== "Thinking."),
  },
  xai: { key: "xai-planted-secret", model: "grok-4", isInvalid: (body) => "stop" in body },
  groq: {
    key: "groq-planted-secret",
    model: "openai/gpt-oss-120b",
    messageFields: { reasoning: "Thinking." },
    isInvalid: (body) => Boolean(body.response_format && (body.tools || body.stream)) || hasUnknownMessageField(body),
  },
  mistral: {
    key: "mistral-planted-secret",
    model: "mistral-large-latest",
    isInvalid: (body) =>
      "max_completion_tokens" in body ||
      "stream_options" in body ||
      hasUnknownMessageField(body) ||
      body.messages.some(
        ({ role, tool_call_id: id }: Json, index: number) =>
          role === "tool" && (!/^[a-z\d]{9}$/i.test(id) || body.messages[index + 1]?.role === "user"),
      ),
  },
  azure: { key: "azure-planted-secret", model: "gpt-6.2-sol", isInvalid: (body) => "max_tokens" in body },
};

/** Returns the settings that direct each vendor to its own path on the server at `url`. */
export function buildChatVendorEnv(url: string): Record<string, string> {
  const entries = Object.entries(FAKE_CHAT_VENDORS).flatMap(([name, { key }]) => [
    [name === "azure" ? "AZURE_OPENAI_API_KEY" : `${name.toUpperCase()}_API_KEY`, key],
    name === "azure"
      ? ["AZURE_OPENAI_ENDPOINT", `${url}/azure`]
      : [`${name.toUpperCase()}_BASE_URL`, `${url}/${name}/v1`],
  ]);
  return Object.fromEntries(entries);
}
