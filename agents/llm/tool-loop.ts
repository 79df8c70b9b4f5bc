// Runs an agent with tools in process. Each request extends the one before, so the vendor's cache applies, and is stored
// under its own part, so a retry repeats no answered request. Every limit ends in a request for the answer.
import { CapExceededError } from "../../domain/core/errors.ts";
import { estimateTokens } from "../../domain/llm/cost.ts";
import { formatPrompt, ToolsRefused } from "../../domain/llm/model.ts";
import type { Dialogue, Message, ModelRequest, Reply, Source, ToolCall, ToolResult } from "../../domain/llm/model.ts";
import { runAgentLoop } from "./agent-loop.flow.ts";
import { appendToTask, callUntilComplete, type CompleteReply, type ModelClient } from "./model-client.ts";

export const MAX_TOOL_RESULT_CHARS = 8_000;
/** Another round of tools is allowed only if the context window has room for this much. */
const MIN_ROUND_CHARS = 1_500;
/** The inverse of the upper bound that `estimateTokens` uses. */
const CHARS_PER_TOKEN = 2;
/** How many calls that the vendor itself rejected go back to the model. A further one gets the repair turn. */
const MAX_REJECTED_CALLS = 3;

/** Why an agent could call no tools, or no more of them. */
export type ToolLimit = "refused" | "calls" | "cost" | "context";

/** The tools that an agent may call before it answers. */
export interface Toolbox {
  specs: Dialogue["tools"];
  maxCalls: number;
  /** Runs `calls` concurrently. It returns a stored result instead of running a call again, and never throws for a tool. */
  runTools(calls: ToolCall[], round: number, maxResultChars: number): Promise<ToolResult[]>;
  /** Whether the caps leave room for `request` and for the decision after it. If absent, a cap ends the work instead. */
  canAffordRound?(part: string, request: ModelRequest): Promise<boolean>;
  reportLimit(limit: ToolLimit): void;
  /** The calls that the `mock` model makes next. */
  listMockCalls(): ToolCall[];
}

export interface AgentOutcome {
  reply: Reply;
  /** Whether the request that got `reply` offered tools. */
  offeredTools: boolean;
  /** The results of the agent's tool calls, as it received them. */
  toolOutputs: string[];
  /** Builds a request that continues the conversation with `additions`, and that allows no more tool calls. */
  buildFollowUp(...additions: string[]): ModelRequest;
}

/** Sends `request` without tools. `toolOutputs` are appended to its task as text. */
export async function runWithoutTools(
  client: ModelClient,
  part: string,
  request: ModelRequest,
  toolOutputs: string[] = [],
): Promise<AgentOutcome> {
  const plainRequest = toolOutputs.length > 0 ? appendToTask(request, ...toolOutputs) : request;
  return {
    reply: await callUntilComplete(client, part, plainRequest),
    offeredTools: false,
    toolOutputs,
    buildFollowUp: (...additions) => ({ ...appendToTask(plainRequest, ...additions), search: false }),
  };
}

/** The tools and the search settings never change, because Anthropic binds earlier thinking blocks to them. */
function buildDialogueRequest(
  request: ModelRequest,
  toolbox: Toolbox,
  messages: readonly Message[],
  finalInstruction?: string,
): ModelRequest {
  const mustAnswer = finalInstruction !== undefined;
  return {
    ...request,

    prompt: { ...request.prompt, task: "" },
    dialogue: {
      messages: mustAnswer ? [...messages, { role: "user", text: finalInstruction }] : [...messages],
      tools: toolbox.specs,
      mustAnswer,
    },
    getMockResponse() {
      const toolCalls = mustAnswer ? [] : toolbox.listMockCalls();
      return JSON.stringify({ text: toolCalls.length > 0 ? "" : request.getMockResponse(), toolCalls });
    },
  };
}

/** Returns how many characters of tool results still fit, beside `request` and a quarter of the window for the answer. */
function computeFreeChars({ model, prompt, dialogue }: ModelRequest, toolOutputs: readonly string[]): number {
  const answerTokens = Math.min(model.maxOutputTokens, model.contextTokens / 4);
  // Tool results are mostly numbers, which take more tokens than prose.
  const resultText = toolOutputs.join("");
  const extraTokens = estimateTokens(resultText, "bound") - estimateTokens(resultText, "typical");
  const usedTokens = estimateTokens(formatPrompt(prompt) + JSON.stringify(dialogue), "typical") + extraTokens;
  return Math.floor((model.contextTokens - answerTokens - usedTokens) * CHARS_PER_TOKEN);
}

export async function runWithTools(
  client: ModelClient,
  part: string,
  request: ModelRequest,
  toolbox: Toolbox,
): Promise<AgentOutcome> {
  const messages: Message[] = [{ role: "user", text: request.prompt.task }];
  const sources: Source[] = [];
  const toolOutputs: string[] = [];
  const buildRequest = (finalInstruction?: string): ModelRequest =>
    buildDialogueRequest(request, toolbox, messages, finalInstruction);

  let rejectedCallCount = 0;

  async function findLimit(roundPart: string): Promise<ToolLimit | undefined> {
    if (toolOutputs.length >= toolbox.maxCalls) return "calls";
    if (computeFreeChars(buildRequest(), toolOutputs) < MIN_ROUND_CHARS) return "context";
    return (await toolbox.canAffordRound?.(roundPart, buildRequest())) === false ? "cost" : undefined;
  }

  function toOutcome(reply: CompleteReply): AgentOutcome {
    // Without tool calls, a follow-up needs no tools either, and every server can then enforce the answer's format.
    const buildFollowUp = (...additions: string[]): ModelRequest =>
      toolOutputs.length > 0
        ? buildRequest(additions.join("\n\n"))
        : { ...appendToTask(request, ...additions), search: false };
    return { reply, offeredTools: true, toolOutputs, buildFollowUp };
  }

  async function requestRound(round: number): Promise<AgentOutcome & { toolCalls: ToolCall[] }> {
    const requestNumber = round + rejectedCallCount;
    const roundPart = requestNumber === 1 ? part : `${part}/${requestNumber}`;
    const answerWithoutTools = async (outputs: string[]): ReturnType<typeof requestRound> => ({
      ...(await runWithoutTools(
        client,
        `${part} without tools`,
        { ...request, search: request.search && round === 1 },
        outputs,
      )),
      toolCalls: [],
    });
    const limit = await findLimit(roundPart);
    if (limit) toolbox.reportLimit(limit);
    if (limit && round === 1) return answerWithoutTools([]);
    try {
      const reply = await callUntilComplete(client, roundPart, buildRequest(limit && client.prompts("tools-done")));
      if (reply.isToolCallRejected && !limit && rejectedCallCount < MAX_REJECTED_CALLS) {
        rejectedCallCount++;
        messages.push({ role: "user", text: `Your tool call was not run: ${reply.parseError}.` });
        return await requestRound(round);
      }
      // A response that was cut off may end in an incomplete call, so it goes to the repair turn.
      const toolCalls = reply.parseError === undefined ? (reply.toolCalls ?? []) : [];
      // Some servers ignore the prohibition of tool calls.
      if (limit && toolCalls.length > 0) return await answerWithoutTools(toolOutputs);
      sources.push(...reply.sources);
      if (toolCalls.length > 0) messages.push(...reply.replays.map((raw): Message => ({ role: "assistant", raw })));
      return { ...toOutcome(reply), toolCalls };
    } catch (error) {
      if (error instanceof ToolsRefused) {
        toolbox.reportLimit("refused");
        return answerWithoutTools(toolOutputs);
      }
      if (!(error instanceof CapExceededError && toolbox.canAffordRound && round > 1)) throw error;
      // The results made the request too expensive, but the brief alone may still fit.
      toolbox.reportLimit("cost");
      return answerWithoutTools([]);
    }
  }

  const outcome = await runAgentLoop({
    callModel: requestRound,
    async runTools(calls, round) {
      const allowedCalls = calls.slice(0, toolbox.maxCalls - toolOutputs.length);
      const charsPerCall = Math.floor(
        Math.max(MIN_ROUND_CHARS, computeFreeChars(buildRequest(), toolOutputs)) / allowedCalls.length,
      );
      const results = await toolbox.runTools(allowedCalls, round, Math.min(MAX_TOOL_RESULT_CHARS, charsPerCall));
      toolOutputs.push(...results.map(({ output }) => output));
      const refusals = calls
        .slice(allowedCalls.length)
        .map(({ id }) => ({ id, output: "Not run: no tool calls are left.", failed: true }));
      messages.push({ role: "tools", results: [...results, ...refusals] });
    },
  });
  return { ...outcome, reply: { ...outcome.reply, sources: [...outcome.reply.sources, ...sources] } };
}
