// Parses a Chat Completions response into text, tool calls, usage and cost.
import Big from "big.js";
import { z } from "zod";
import type { ChatDialect } from "../../domain/llm/chat-vendors.ts";
import { NO_USAGE, type Reply, type Usage } from "../../domain/llm/model.ts";
import { createCallIdAssigner } from "./conversation.ts";

const USD_PER_TICK = "1e-10";

export const contentSchema = z
  .union([z.string(), z.array(z.looseObject({ type: z.string(), text: z.string().optional() }))])
  .nullish();

const toolCallSchema = z.looseObject({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});

const messageSchema = z.looseObject({
  content: contentSchema,
  refusal: z.string().nullish(),
  tool_calls: z.array(toolCallSchema).nullish(),
});

const completionSchema = z.object({
  id: z.string().optional().catch(undefined),
  choices: z.array(z.object({ message: messageSchema.nullish(), finish_reason: z.string().nullish() })),
  usage: z.unknown().optional(),
  /** Set by `buildRejectedCompletion`. */
  rejection: z.string().optional(),
});

const countSchema = z.number().nullish();
const usageSchema = z.object({
  prompt_tokens: z.number(),
  completion_tokens: countSchema,
  total_tokens: countSchema,
  prompt_cache_hit_tokens: countSchema,
  prompt_tokens_details: z.object({ cached_tokens: countSchema, cache_write_tokens: countSchema }).nullish(),
});

const amountSchema = z.number().nonnegative().optional().catch(undefined);
const costSchema = z.object({
  cost: amountSchema,
  cost_in_usd_ticks: amountSchema,
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: amountSchema }).nullish(),
});

export interface AssistantMessage {
  [field: string]: unknown;
  content: unknown;
  tool_calls: {
    [field: string]: unknown;
    id: string;
    type: "function";
    function: { name: string; arguments: string };
  }[];
}

/** Mistral returns `content` as a list of parts, which includes its reasoning. */
export function extractText(content: z.infer<typeof contentSchema>): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (part.type === "text" ? (part.text ?? "") : "")).join("");
}

export function parseUsage(rawUsage: unknown): Usage | null {
  const usage = usageSchema.safeParse(rawUsage).data;
  if (!usage) return null;
  const { prompt_tokens: inputTokens, completion_tokens: completionTokens, total_tokens: totalTokens } = usage;
  return {
    ...NO_USAGE,
    inputTokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    // Gemini and xAI count reasoning only in `total_tokens`. Without either count, the result is negative and invalid.
    outputTokens: Math.max(completionTokens ?? -1, totalTokens ? totalTokens - inputTokens : -1),
  };
}

function parseCost(rawUsage: unknown, { costField }: ChatDialect): string | undefined {
  const usage = costSchema.safeParse(rawUsage).data;
  const amount = costField && usage?.[costField];
  if (amount === undefined) return undefined;
  if (costField === "cost_in_usd_ticks") return Big(amount).times(USD_PER_TICK).toFixed();
  // With the user's own upstream key, `cost` is only OpenRouter's fee.
  const upstreamCost = usage?.is_byok ? usage.cost_details?.upstream_inference_cost : 0;
  return upstreamCost === undefined ? undefined : Big(amount).plus(upstreamCost).toFixed();
}

/** Returns the message of `raw` as it is sent back: with unique call ids, and only the fields that `dialect` accepts. */
export function toAssistantMessage(raw: unknown, { replayedFields = [] }: ChatDialect): AssistantMessage {
  const { id, choices } = completionSchema.parse(raw);
  const message = choices[0]?.message ?? {};
  const pickReplayedFields = (source: Record<string, unknown>): object =>
    Object.fromEntries(replayedFields.flatMap((field) => (source[field] ? [[field, source[field]]] : [])));
  const assignId = createCallIdAssigner(id);
  return {
    content: extractText(message.content),
    ...pickReplayedFields(message),
    tool_calls: (message.tool_calls ?? []).map((call) => {
      const { name, arguments: input } = call.function;
      // A call without parameters can have empty `arguments`, which servers reject in a request.
      const json = typeof input === "string" ? input.trim() || "{}" : JSON.stringify(input ?? {});
      return {
        id: assignId(call.id),
        type: "function",
        function: { name, arguments: json },
        ...pickReplayedFields(call),
      };
    }),
  };
}

/** Returns the raw response for output that the vendor generated and then rejected with the error `rejection`. */
export function buildRejectedCompletion(generation: string, rejection: string): object {
  return { choices: [{ message: { content: generation } }], rejection };
}

function findParseError({ choices: [choice], rejection }: z.infer<typeof completionSchema>): string | undefined {
  if (rejection !== undefined) return `the vendor rejected it (${rejection})`;
  if (choice?.message?.refusal) return `the model refused (${choice.message.refusal})`;
  // Mistral has `model_length`, and Gemini has values such as `function_call_filter: MALFORMED_FUNCTION_CALL`.
  return /length|_filter/.test(choice?.finish_reason ?? "") ? `it was cut off (${choice?.finish_reason})` : undefined;
}

export function parseChatReply(raw: unknown, dialect: ChatDialect): Reply {
  const completion = completionSchema.parse(raw);
  const message = completion.choices[0]?.message;
  const replayedMessage = toAssistantMessage(raw, dialect);
  return {
    text: extractText(message?.content),
    reasoning: [message?.["reasoning_content"], message?.["reasoning"]].find((value) => typeof value === "string"),
    sources: [],
    ...(/tool/i.test(completion.rejection ?? "") && { isToolCallRejected: true }),
    toolCalls: replayedMessage.tool_calls.map(({ id, function: { name, arguments: input } }) => ({ id, name, input })),
    replay: { choices: [{ message: replayedMessage }] },
    usage: parseUsage(completion.usage),
    costUsd: parseCost(completion.usage, dialect),
    paused: false,
    parseError: findParseError(completion),
  };
}
