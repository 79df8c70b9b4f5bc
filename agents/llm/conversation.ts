// Runs an agent until it yields a text or JSON answer, and allows one repair turn. An answer that is still unusable
// throws `UnusableAnswer`.
import type { z } from "zod";
import { parseJson, parseProse, normalizeSources, stripReasoning, type ParseResult } from "../../domain/llm/answer.ts";
import { UnusableAnswer, type ModelRequest, type Reply, type Source } from "../../domain/llm/model.ts";
import { appendToTask, callUntilComplete, quoteInTag, type ModelClient } from "./model-client.ts";
import { runWithoutTools, runWithTools, type AgentOutcome, type Toolbox } from "./tool-loop.ts";

export interface AgentRequest extends ModelRequest {
  toolbox?: Toolbox;
}

interface ParsedAnswer<Value> {
  value: Value;
  sources: Source[];
}

/** A server that cannot enforce a format beside tools may answer in prose. It is then asked for the JSON alone. */
async function requestFormattedAnswer(client: ModelClient, part: string, outcome: AgentOutcome): Promise<Reply> {
  const notes = quoteInTag("notes", stripReasoning(outcome.reply.text));
  return callUntilComplete(client, `${part} in JSON`, outcome.buildFollowUp(notes, client.prompts("tools-done")));
}

/**
 * Sends `request`, and one repair turn if `parse` fails. If the repair also fails, it tries `parsePartial` on both
 * replies.
 */
async function requestWithRepair<Value>(
  client: ModelClient,
  part: "answer" | "search",
  { toolbox, ...request }: AgentRequest,
  parse: (reply: Reply) => ParseResult<Value>,
  parsePartial?: (reply: Reply) => ParseResult<Value>,
): Promise<ParsedAnswer<Value> & { toolOutputs: string[] }> {
  const outcome = await (toolbox
    ? runWithTools(client, part, request, toolbox)
    : runWithoutTools(client, part, request));
  const provenance = { sources: normalizeSources(outcome.reply.sources), toolOutputs: outcome.toolOutputs };
  const { text, reasoning = "", parseError } = outcome.reply;
  const isFormatUnenforced = outcome.offeredTools && request.format !== undefined && !client.supportsToolsWithJson;
  const isUnformatted = isFormatUnenforced && parseError === undefined && !(text.trim() || reasoning).includes("{");
  const firstReply = isUnformatted ? await requestFormattedAnswer(client, part, outcome) : outcome.reply;
  const parsed = parse(firstReply);
  if (parsed.parseError === undefined) return { value: parsed.value, ...provenance };
  const repairInstruction = `That answer cannot be used: ${parsed.parseError}. ${client.prompts("repair")}`;
  const repairRequest = outcome.buildFollowUp(quoteInTag("answer", stripReasoning(firstReply.text)), repairInstruction);
  const repairPart = part === "answer" ? "repair" : "search repair";
  const repairReply = await callUntilComplete(client, repairPart, repairRequest);
  const repaired = parse(repairReply);
  const validResult = [repaired, parsePartial?.(firstReply), parsePartial?.(repairReply)].find(
    (result) => result && result.parseError === undefined,
  );
  if (validResult) return { value: validResult.value as Value, ...provenance };
  await client.discard?.(repairPart);
  throw new UnusableAnswer(
    `${request.model.name} gave no usable answer, even after a repair turn: ${repaired.parseError}.`,
  );
}

/** Generates a text answer, with tools, searches and one repair turn. Throws `UnusableAnswer` if parsing fails. */
export function generateText(client: ModelClient, request: AgentRequest): Promise<ParsedAnswer<string>> {
  return requestWithRepair(client, "answer", request, parseProse);
}

/** Like `generateText`, for a JSON answer that matches `schema`. */
export async function generateStructuredAnswer<Value>(
  client: ModelClient,
  agentRequest: AgentRequest,
  schema: z.ZodType<Value>,
  partialSchema?: z.ZodType<Value>,
): Promise<ParsedAnswer<Value>> {
  const parsePartial = partialSchema && ((reply: Reply): ParseResult<Value> => parseJson(reply, partialSchema));
  const parseAnswer = (reply: Reply): ParseResult<Value> => parseJson(reply, schema);
  if (!agentRequest.search || client.supportsSearchWithJson)
    return requestWithRepair(client, "answer", agentRequest, parseAnswer, parsePartial);
  const { toolbox, ...request } = agentRequest;
  const searchRequest = { ...appendToTask(request, client.prompts("search-first")), format: undefined, toolbox };
  const { value: notes, sources, toolOutputs } = await requestWithRepair(client, "search", searchRequest, parseProse);
  const sourcesBlock = quoteInTag("sources", sources.map(({ title, url }) => `- ${title} ${url}`).join("\n"));
  const answerRequest = {
    ...appendToTask(request, ...toolOutputs, quoteInTag("notes", notes), sourcesBlock, client.prompts("search-done")),
    search: false,
  };
  return {
    value: (await requestWithRepair(client, "answer", answerRequest, parseAnswer, parsePartial)).value,
    sources,
  };
}
