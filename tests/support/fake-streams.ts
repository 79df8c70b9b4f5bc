// Each vendor's server-sent events for an answer with text and tool calls.
import type { Answer } from "./loopback.ts";
import type { Json } from "./rest.ts";

export type Vendor = "openai" | "anthropic" | "ollama";

export interface ScriptedAnswer {
  text?: string;
  ending?: "cut-off" | "refusal" | "paused";
  input?: number;
  cached?: number;
  written?: number;
  output?: number;
  searches?: number;
  /** Tool calls. A call without `id` gets a unique one. */
  calls?: { name: string; input: object | string; id?: string }[];
  /** Added to the first tool call of a Chat Completions response. */
  callFields?: object;
  /** Before each word of a streamed answer. If it rejects, the stream is cut. */
  pace?: (word: string) => Promise<unknown>;
}

let callCount = 0;

type Call = { id: string; name: string; json: string; fields?: object };
type Events = (whole: Json, words: AsyncIterable<string>, made: Call[]) => AsyncGenerator<Json>;

function createCalls({ calls = [], callFields }: ScriptedAnswer): Call[] {
  return calls.map(({ id, name, input }, index) => ({
    fields: index === 0 ? callFields : undefined,
    id: id ?? `call_${++callCount}`,
    name,
    json: typeof input === "string" ? input : JSON.stringify(input),
  }));
}

function toChatCall({ id, name, json, fields }: Call): object {
  return { id, type: "function", function: { name, arguments: json }, ...fields };
}

/** Each function returns the response body `whole` with the tool calls `made`. */
const CALL_WRITERS: Record<Vendor, (whole: Json, made: Call[]) => Json> = {
  openai: (whole, made) => ({
    ...whole,
    output: [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
      ...whole.output.filter(({ type }: Json) => type === "web_search_call"),
      { ...whole.output.at(-1), id: "msg_1", status: "completed" },
      ...made.map(({ id, name, json }) => ({
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: json,
      })),
    ],
  }),
  anthropic: (whole, made) => ({
    ...whole,
    content: [
      ...whole.content,
      ...made.map(({ id, name, json }) => ({ type: "tool_use", id, name, input: JSON.parse(json) })),
    ],
    stop_reason: "tool_use",
  }),
  ollama(whole, made) {
    const toolCalls = made.map(toChatCall);
    const message = { ...whole.choices[0].message, role: "assistant", tool_calls: toolCalls };
    return { ...whole, choices: [{ message, finish_reason: "tool_calls" }] };
  },
};

export function buildBufferedResponse(vendor: Vendor, whole: object, answer: ScriptedAnswer): Answer {
  return { body: answer.calls?.length ? CALL_WRITERS[vendor](whole, createCalls(answer)) : whole };
}

const EVENTS: Record<Vendor, Events> = {
  async *openai(whole, words, made) {
    yield { type: "response.created", response: { ...whole, status: "in_progress", output: [] } };
    for await (const delta of words) yield { type: "response.output_text.delta", delta };
    yield { type: `response.${whole.status}`, response: CALL_WRITERS.openai(whole, made) };
  },

  async *anthropic(whole, words, made) {
    yield {
      type: "message_start",
      message: { ...whole, id: "msg_1", content: [], stop_reason: null, usage: { ...whole.usage, output_tokens: 1 } },
    };
    yield { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "", signature: "" } };
    yield { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "sealed" } };
    yield { type: "content_block_stop", index: 0 };
    let index = 1;
    for (const block of whole.content.slice(1, -1)) {
      yield { type: "content_block_start", index, content_block: block };
      yield { type: "content_block_stop", index: index++ };
    }
    yield { type: "content_block_start", index, content_block: { type: "text", text: "" } };
    for (const citation of whole.content.at(-1).citations ?? [])
      yield { type: "content_block_delta", index, delta: { type: "citations_delta", citation } };
    for await (const text of words) yield { type: "content_block_delta", index, delta: { type: "text_delta", text } };
    yield { type: "content_block_stop", index: index++ };
    for (const { id, name, json } of made) {
      yield { type: "content_block_start", index, content_block: { type: "tool_use", id, name, input: {} } };
      yield { type: "content_block_delta", index, delta: { type: "input_json_delta", partial_json: json } };
      yield { type: "content_block_stop", index: index++ };
    }
    yield {
      type: "message_delta",
      delta: { stop_reason: made.length > 0 ? "tool_use" : whole.stop_reason },
      usage: { output_tokens: whole.usage.output_tokens },
    };
    yield { type: "message_stop" };
  },

  async *ollama(whole, words, made) {
    const buildChunk = (delta: object, ending: string | null = null) => ({
      id: "1",
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason: ending }],
    });
    yield buildChunk({ ...whole.choices[0].message, role: "assistant", content: "" });
    for await (const content of words) yield buildChunk({ content });
    for (const [index, call] of made.entries()) yield buildChunk({ tool_calls: [{ index, ...toChatCall(call) }] });
    yield buildChunk({}, made.length > 0 ? "tool_calls" : whole.choices[0].finish_reason);
    yield { id: "1", object: "chat.completion.chunk", choices: [], usage: whole.usage };
  },
};

const HEADERS = { "content-type": "text/event-stream" };
const formatEvent = (event: Json): string =>
  `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;

/** Exactly these events. */
export function buildEventStream(...events: Json[]): Answer {
  return { headers: HEADERS, body: events.map(formatEvent).join("") };
}

export function buildStreamedResponse(vendor: Vendor, whole: object, answer: ScriptedAnswer): Answer {
  const { text = "", pace } = answer;
  const made = createCalls(answer);
  async function* iterateWords(): AsyncGenerator<string> {
    for (const word of text.match(/\S+\s*/g) ?? []) yield (await pace?.(word), word);
  }
  async function* iterateEvents(): AsyncGenerator<string> {
    for await (const event of EVENTS[vendor](whole, iterateWords(), made)) yield formatEvent(event);
    if (vendor === "ollama") yield "data: [DONE]\n\n";
  }
  return { headers: HEADERS, body: iterateEvents() };
}

/** Every vendor refuses a history in which a call has no result: each id must stand there twice. */
export function hasUnansweredCalls(body: object): boolean {
  const ids = JSON.stringify(body).match(/"call_\d+"/g) ?? [];
  return ids.some((id) => ids.filter((other) => other === id).length !== 2);
}
