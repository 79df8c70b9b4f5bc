// Assembles a streamed Chat Completions response. The SDK's accumulator keeps only the last chunk of a reasoning field,
// rejects a tool call without `index`, and drops the usage that comes with an error.
import { z } from "zod";
import { contentSchema, extractText } from "./chat-reply.ts";

/** The fields of a delta whose values are concatenated. Any other field keeps its last value. */
const TEXT_FIELDS = new Set(["reasoning_content", "reasoning", "refusal"]);
const MAX_TOOL_CALLS = 1_000;

const callDeltaSchema = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
const reasoningDetailSchema = z.looseObject({
  type: z.string().nullish(),
  index: z.number().nullish(),
  text: z.string().nullish(),
  summary: z.string().nullish(),
});
const deltaSchema = z.looseObject({
  content: contentSchema,
  tool_calls: z.array(callDeltaSchema).nullish(),
  reasoning_details: z.array(reasoningDetailSchema).nullish(),
});
const chunkSchema = z.object({
  id: z.string().nullish(),
  choices: z
    .array(
      z.object({ delta: deltaSchema.nullish(), finish_reason: z.string().nullish(), error: z.unknown().optional() }),
    )
    .nullish(),
  usage: z.unknown().optional(),
  x_groq: z.object({ usage: z.unknown().optional() }).nullish(),
  error: z.unknown().optional(),
});

type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;

interface StreamedCall {
  [field: string]: unknown;
  function: { name: string; arguments: string };
}

export interface StreamResult {
  /** The same shape as an unstreamed response. */
  completion: { id?: string; choices: [{ message: object; finish_reason?: string }]; usage?: unknown };
  /** The error object that ended the stream. */
  error?: unknown;
  hasOutput: boolean;
}

function omitEmptyFields(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));
}

/** Gemini omits `index` or repeats it, so a name starts a new call unless its id continues the previous one. */
function appendCallDelta(calls: StreamedCall[], { function: part, ...fields }: z.infer<typeof callDeltaSchema>): void {
  const { id, index } = fields;
  let call = calls.findLast((known) => typeof index !== "number" || known["index"] === index);
  const isOtherCall = id ? id !== call?.["id"] : !call?.["id"];
  if (!call || (part?.name && call.function.name && isOtherCall)) {
    if (calls.length >= MAX_TOOL_CALLS) throw new Error(`its stream has over ${MAX_TOOL_CALLS} tool calls`);
    call = { function: { name: "", arguments: "" } };
    calls.push(call);
  }
  Object.assign(call, omitEmptyFields({ ...fields, id: call["id"] ?? id }));
  call.function.name ||= part?.name ?? "";
  const input = part?.arguments ?? "";
  call.function.arguments += typeof input === "string" ? input : JSON.stringify(input);
}

/** OpenRouter splits a reasoning block over many chunks, and its signature is valid only for the whole text. */
function appendReasoningDetail(details: ReasoningDetail[], detail: ReasoningDetail): void {
  const previous = details.at(-1);
  const textField = detail.type === "reasoning.summary" ? "summary" : "text";
  if (!previous || previous.type !== detail.type || previous.index !== detail.index || "data" in detail) {
    details.push(detail);
    return;
  }
  Object.assign(previous, omitEmptyFields(detail), {
    [textField]: (previous[textField] ?? "") + (detail[textField] ?? ""),
  });
}

export async function readChatStream(response: Response, onText: (chunk: string) => void): Promise<StreamResult> {
  const { _iterSSEMessages: iterateEvents } = await import("openai/core/streaming");
  const message = new Map<string, unknown>();
  const calls: StreamedCall[] = [];
  const reasoningDetails: ReasoningDetail[] = [];
  let text = "";
  let id: string | undefined;
  let finishReason: string | undefined;
  let usage: unknown;
  let error: unknown;
  for await (const { data } of iterateEvents(response, new AbortController())) {
    if (data.startsWith("[DONE]")) break;
    if (data === "") continue;
    const chunk = chunkSchema.parse([JSON.parse(data) as unknown].flat()[0]);
    const choice = chunk.choices?.[0];
    const { content, tool_calls: callDeltas, reasoning_details: details, ...fields } = choice?.delta ?? {};
    const chunkText = extractText(content);
    text += chunkText;
    if (chunkText !== "") onText(chunkText);
    for (const callDelta of callDeltas ?? []) appendCallDelta(calls, callDelta);
    for (const detail of details ?? []) appendReasoningDetail(reasoningDetails, detail);
    for (const [field, value] of Object.entries(omitEmptyFields(fields)))
      message.set(field, TEXT_FIELDS.has(field) ? [message.get(field) ?? "", value].join("") : value);
    id ||= chunk.id ?? undefined;
    finishReason = choice?.finish_reason || finishReason;
    usage = chunk.usage ?? chunk.x_groq?.usage ?? usage;
    error = chunk.error ?? choice?.error ?? undefined;
    if (error !== undefined) break;
  }
  if (error === undefined && finishReason === undefined) throw new Error("its stream ended before the answer did");
  const assembledMessage = {
    ...Object.fromEntries(message),
    content: text,
    tool_calls: calls,
    reasoning_details: reasoningDetails.length > 0 ? reasoningDetails : undefined,
  };
  return {
    completion: { id, choices: [{ message: assembledMessage, finish_reason: finishReason }], usage },
    error,
    hasOutput: text !== "" || calls.length > 0 || TEXT_FIELDS.values().some((field) => message.has(field)),
  };
}
