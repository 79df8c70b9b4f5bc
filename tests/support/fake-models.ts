// OpenAI's Responses, Anthropic's Messages and Chat Completions, as the vendors document them.
import { FAKE_CHAT_VENDORS, buildChatVendorEnv } from "./fake-chat-vendors.ts";
import {
  buildBufferedResponse,
  buildStreamedResponse,
  hasUnansweredCalls,
  type ScriptedAnswer,
  type Vendor,
} from "./fake-streams.ts";
import { serveOnLoopback, type Answer, type Loopback } from "./loopback.ts";
import type { Json } from "./rest.ts";

export const KEYS = { openai: "sk-openai-planted-secret", anthropic: "sk-ant-planted-secret" };
export const SOURCE = { url: "https://example.com/article", title: "An article" };

interface Body {
  model: string;
  input?: { content: { text: string }[] }[];
  messages?: { content: string | { text?: string }[] }[];
  tools?: { type?: string; name?: string; function?: { name: string } }[];
  text?: { format?: unknown };
  output_config?: { format?: unknown };
  response_format?: unknown;
  [other: string]: unknown;
}

interface RecordedRequest {
  /** The wire format, which is `ollama` for every Chat Completions server. */
  vendor: Vendor;
  provider: string;
  body: Body;
  headers: Record<string, unknown>;
  prompt: string;
  search: boolean;
  wantsJson: boolean;
  /** The declared function tools, without web search. */
  toolNames: string[];
  /** The results of all earlier tool calls, oldest first. */
  toolResults: { id: string; name: string; output: string }[];
  /** The user messages after the first one, such as a repair instruction. */
  followUps: string[];
  /** Whether the request forbids tool calls: by `tool_choice`, or by continuing a dialogue without tools. */
  mustAnswer: boolean;
}

/** Text, a vendor-neutral answer, a raw HTTP answer, or `drop` to cut the connection. */
export type Script = (seen: RecordedRequest) => Scripted | Promise<Scripted>;
type Scripted = string | ScriptedAnswer | Answer | { drop: true };

export interface FakeModels extends Loopback {
  requests: RecordedRequest[];
  script: Script;
  env: Record<string, string>;
  /** The settings of the hosted Chat Completions vendors. */
  chatVendorEnv: Record<string, string>;
  /** By provider, a response that replaces its default model list. */
  modelLists: Record<string, Answer | Promise<Answer>>;
}

export function buildDecision(...trades: object[]): string {
  const defaults = {
    name: "",
    action: "BUY",
    quantity: 10,
    reasoning: "It fits.",
    stopLossPrice: 1,
    takeProfitPrice: 99_999,
  };
  return JSON.stringify({
    summary: "A summary.",
    trades: trades.map((trade) => ({ ...defaults, ...trade })),
    sources: [],
  });
}

/** A Chat Completions request that offers tools has no schema, so a model learns the format from the prompt. */
function isJsonRequested({ wantsJson, vendor, prompt }: RecordedRequest): boolean {
  return wantsJson || (vendor === "ollama" && prompt.includes("Answer with one JSON object"));
}

/** Prose for the roles that speak, and these trades for the one that decides. */
export function createProposalScript(...trades: object[]): Script {
  return (request) => (isJsonRequested(request) ? buildDecision(...trades) : "Some prose.");
}

function buildOpenAiBody({ text, ending, input, cached, written, output, searches }: Required<ScriptedAnswer>): object {
  const annotations = searches > 0 ? [{ type: "url_citation", ...SOURCE, start_index: 0, end_index: 1 }] : [];
  const part =
    ending === "refusal" ? { type: "refusal", refusal: "I cannot." } : { type: "output_text", text, annotations };
  return {
    object: "response",
    status: ending === "cut-off" ? "incomplete" : "completed",
    incomplete_details: ending === "cut-off" ? { reason: "max_output_tokens" } : null,
    output: [
      { type: "reasoning", summary: [] },
      {
        type: "message",
        phase: "commentary",
        content: [{ type: "output_text", text: "Let me look.", annotations: [] }],
      },
      ...Array.from({ length: searches }, () => ({
        type: "web_search_call",
        status: "completed",
        action: { type: "search" },
      })),
      { type: "message", phase: "final_answer", role: "assistant", content: [part] },
    ],
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
      output_tokens: output,
    },
  };
}

function buildAnthropicBody({
  text,
  ending,
  input,
  cached,
  written,
  output,
  searches,
}: Required<ScriptedAnswer>): object {
  const citations = searches > 0 ? [{ type: "web_search_result_location", ...SOURCE, cited_text: "…" }] : null;
  const failedSearch = { type: "web_search_tool_result", content: { error_code: "max_uses_exceeded" } };
  return {
    type: "message",
    role: "assistant",
    content: [
      { type: "thinking", thinking: "", signature: "sealed" },
      ...(searches > 0 ? [failedSearch] : []),
      { type: "text", text, citations },
    ],
    stop_reason: { "cut-off": "max_tokens", refusal: "refusal", paused: "pause_turn" }[ending] ?? "end_turn",
    usage: {
      input_tokens: input - cached - written,
      cache_read_input_tokens: cached || null,
      cache_creation_input_tokens: written || null,
      output_tokens: output,
      server_tool_use: searches > 0 ? { web_search_requests: searches } : null,
    },
  };
}

function buildChatBody(
  { text, ending, input, cached, output }: Required<ScriptedAnswer>,
  messageFields?: object,
): object {
  const message = ending === "refusal" ? { content: null, refusal: "I cannot." } : { content: text };
  return {
    choices: [{ message: { ...message, ...messageFields }, finish_reason: ending === "cut-off" ? "length" : "stop" }],
    usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cached } },
  };
}

const BODIES: Record<Vendor, typeof buildChatBody> = {
  openai: buildOpenAiBody,
  anthropic: buildAnthropicBody,
  ollama: buildChatBody,
};
const LISTED_MODELS: Record<string, string> = {
  openai: "gpt-6.2-sol",
  anthropic: "claude-sonnet-5-6",
  ollama: "qwen3:latest",
};
const VENDORS: Record<string, Vendor> = {
  "/v1/responses": "openai",
  "/v1/messages": "anthropic",
  "/v1/chat/completions": "ollama",
};

export function buildVendorError(status: number, error: object = {}, headers: Record<string, string> = {}): Answer {
  return {
    status,
    headers,
    body: { type: "error", error: { type: "api_error", message: "It went wrong.", ...error } },
  };
}

/** The requests that the real service is known to refuse. */
function validateRequest({ vendor, provider, body, headers, search, wantsJson }: RecordedRequest): Answer | undefined {
  const sent = String(headers["authorization"]);
  if (vendor !== "ollama" && sent !== `Bearer ${KEYS[vendor]}`)
    return buildVendorError(401, { message: `Incorrect key: ${sent}` });
  const isToolForced = ["any", "tool"].includes((body["tool_choice"] as Json)?.type);
  const wrong =
    "temperature" in body ||
    hasUnansweredCalls(body) ||
    FAKE_CHAT_VENDORS[provider]?.isInvalid(body) ||
    (vendor === "anthropic" && ((search && wantsJson) || "thinking" in body || isToolForced)) ||
    (vendor === "openai" &&
      /^gpt-(4|5\.[0-5])/.test(body.model) &&
      JSON.stringify(body).includes('"mode":"explicit"')) ||
    (vendor === "ollama" && search);
  return wrong ? buildVendorError(400, { type: "invalid_request_error" }) : undefined;
}

function extractPrompt({ input, messages }: Body): string {
  const content = (input ?? messages)?.[0]?.content ?? "";
  return typeof content === "string" ? content : content.map(({ text }) => text).join("\n\n");
}

function extractDialogue(body: Body): Pick<RecordedRequest, "toolNames" | "toolResults" | "followUps" | "mustAnswer"> {
  const messages: Json[] = body.input ?? body.messages ?? [];
  const items = messages.flatMap((message) => [
    message,
    ...(Array.isArray(message.content) ? message.content : []),
    ...(message.tool_calls ?? []),
  ]);
  const findCallName = (id: string): string => {
    const call = items.find((item) => (item.call_id ?? item.id) === id);
    return call?.function?.name ?? call?.name;
  };
  const toolResults = items
    .filter(({ type, role }) => type === "function_call_output" || type === "tool_result" || role === "tool")
    .map((item) => {
      const id = item.call_id ?? item.tool_use_id ?? item.tool_call_id;
      return { id, name: findCallName(id), output: item.output ?? item.content };
    });
  const toolNames = (body.tools ?? [])
    .filter(({ type }) => !type?.startsWith("web_search"))
    .map((tool) => tool.function?.name ?? tool.name ?? "");
  const followUps = messages
    .filter(({ role }) => role === "user")
    .slice(1)
    .flatMap(({ content }) => (typeof content === "string" ? [content] : []));
  const toolChoice: Json = body["tool_choice"];
  const mustAnswer =
    (toolChoice?.type ?? toolChoice) === "none" || (!body.tools && toolResults.length + followUps.length > 0);
  return { toolNames, toolResults, followUps, mustAnswer };
}

export async function startFakeModels(): Promise<FakeModels> {
  const server = await serveOnLoopback(async (url, { headers }, sent) => {
    const [, chatVendorName, chatVendorPath] =
      /^\/(azure(?=\/openai)|(?!azure)\w+(?=\/v1))(?:\/openai)?(\/v1\/.*)$/.exec(url.pathname) ?? [];
    const chatVendor = FAKE_CHAT_VENDORS[chatVendorName ?? ""];
    const pathname = chatVendorPath ?? url.pathname;
    // OpenRouter's model list needs no key.
    const isPublic = url.pathname === "/openrouter/v1/models";
    if (chatVendor && !isPublic && headers.authorization !== `Bearer ${chatVendor.key}`) return buildVendorError(401);
    if (url.pathname === "/openrouter/v1/key") return { body: { data: {} } };
    if (pathname === "/v1/models") {
      const keyOwner = Object.entries(KEYS).find(([, key]) => headers.authorization === `Bearer ${key}`)?.[0];
      const provider = chatVendorName ?? keyOwner ?? "ollama";
      const id = (provider === "gemini" ? "models/" : "") + (chatVendor?.model ?? LISTED_MODELS[provider]);
      return fake.modelLists[provider] ?? { body: { object: "list", data: [{ id }] } };
    }
    if (pathname.startsWith("/v1/models/")) {
      const known = Object.values(KEYS).some((key) => headers.authorization === `Bearer ${key}`);
      return known ? { body: { id: pathname.split("/").at(-1) } } : buildVendorError(401);
    }
    const vendor = VENDORS[pathname];
    if (!vendor) return buildVendorError(404);
    const body = JSON.parse(sent) as Body;
    const wantsJson = Boolean(body.text?.format ?? body.output_config?.format ?? body.response_format);
    const seen = {
      vendor,
      provider: chatVendorName ?? vendor,
      body,
      headers,
      prompt: extractPrompt(body),
      search: body.tools?.some(({ type }) => type?.startsWith("web_search")) ?? false,
      wantsJson,
      ...extractDialogue(body),
    };
    fake.requests.push(seen);
    const scripted = validateRequest(seen) ?? (await fake.script(seen));
    const said = typeof scripted === "string" ? { text: scripted } : scripted;
    if ("drop" in said) return undefined;
    if ("body" in said) return said;
    const defaults = { text: "", input: 1_000, cached: 0, written: 0, output: 200, searches: seen.search ? 1 : 0 };
    const whole = BODIES[vendor]({ ...defaults, ...said } as Required<ScriptedAnswer>, chatVendor?.messageFields);
    return (body["stream"] ? buildStreamedResponse : buildBufferedResponse)(vendor, whole, {
      ...said,
      callFields: chatVendor?.callFields,
    });
  });
  const fake: FakeModels = {
    ...server,
    requests: [],
    script: createProposalScript(),
    chatVendorEnv: buildChatVendorEnv(server.url),
    modelLists: {},
    env: {
      OPENAI_API_KEY: KEYS.openai,
      OPENAI_BASE_URL: `${server.url}/v1`,
      ANTHROPIC_API_KEY: KEYS.anthropic,
      ANTHROPIC_BASE_URL: server.url,
      OLLAMA_BASE_URL: server.url,
    },
  };
  return fake;
}

/** Prose for the roles that speak, and this call for the one that decides a backtest's cell. */
export function createCallScript(action: string, confidence = 0.7): Script {
  return (request) =>
    isJsonRequested(request) ? JSON.stringify({ action, confidence, reasoning: "It fits." }) : "Some prose.";
}
