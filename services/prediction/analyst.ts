// The steps of an analyst turn: calling the model, running tools and recording the user's answers.
import { callUntilComplete } from "../../agents/llm/model-client.ts";
import { createMockAnswer } from "../../agents/prediction/mock.ts";
import { MAX_OUTPUT_CHARS, listToolSpecs } from "../../agents/prediction/tools.ts";
import { buildCallKey, buildInstructions, toMessages } from "../../agents/prediction/transcript.ts";
import { loadJob, type JobRow } from "../../db/jobs.ts";
import {
  appendEvents,
  findPreviousConversation,
  setColumnIfNull,
  findEvent,
  loadConversation,
  listTranscriptRows,
  pinTools,
} from "../../db/prediction/conversations.ts";
import { listKnowledgeVersions, listScripts } from "../../db/prediction/notes.ts";
import { MINUTE_MS } from "../../domain/core/dates.ts";
import { getErrorMessage, DomainError } from "../../domain/core/errors.ts";
import { truncateText, toSingleLine, stripControlCharacters } from "../../domain/core/text.ts";
import { estimateContextTokens } from "../../domain/llm/cost.ts";
import { ModelError } from "../../domain/llm/model.ts";
import { MAX_ROUNDS, type AnalystEvent, type ConversationJob } from "../../domain/prediction/conversation.ts";
import { createModelClientFactory, type LlmDependencies } from "../llm.ts";
import { readAccount } from "./account.ts";
import type { PredictionDependencies } from "./dependencies.ts";
import { loadSummary } from "./summary.ts";
import { callTool, parseToolArguments } from "./tools.ts";

type AnalystDependencies = LlmDependencies & PredictionDependencies;
type Turn = JobRow<ConversationJob>;

/** The tool calls that the model requested. Their arguments stay in Postgres. */
export interface AnalystResponse {
  toolCalls: { key: string; name: string }[];
}

async function loadInstructions(dependencies: AnalystDependencies, conversationId: string): Promise<string> {
  const { db, kalshi, now, prompts } = dependencies;
  const conversation = await loadConversation(db, conversationId);
  if (conversation.instructions !== null) return conversation.instructions;
  const [summary, account, [knowledge], scripts] = await Promise.all([
    findPreviousConversation(db, conversation).then((previous) => previous && loadSummary(dependencies, previous)),
    readAccount(dependencies).catch((error: unknown) => `It could not be read: ${getErrorMessage(error)}`),
    listKnowledgeVersions(db, { limit: 1 }),
    listScripts(db),
  ]);
  const instructionContext = {
    now: now(),
    limits: kalshi.limits,
    proposalMinutes: kalshi.proposalMs / MINUTE_MS,
    summary,
    account,
    knowledge: knowledge?.text,
    scripts,
  };
  await setColumnIfNull(db, conversationId, "instructions", buildInstructions(prompts, instructionContext));
  return loadInstructions(dependencies, conversationId);
}

/** Stores streamed text as delta events. Chunks that arrive during a write are buffered for the next write. */
function createDeltaWriter(
  { db }: AnalystDependencies,
  turn: Turn,
  key: string,
): { onText: (chunk: string) => void; waitForWrites: () => Promise<void> } {
  let buffer = "";
  let offset = 0;
  let pendingWrite = Promise.resolve();
  async function flushDeltas(): Promise<void> {
    const text = stripControlCharacters(buffer);
    buffer = "";
    // Ignore a failed write, because the complete answer is stored afterwards.
    await appendEvents(db, turn, [{ type: "delta", key, text, from: offset }]).catch(() => undefined);
    offset += text.length;
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
  return {
    onText(chunk) {
      if (buffer === "" && chunk !== "") pendingWrite = pendingWrite.then(flushDeltas);
      buffer += chunk;
    },
    waitForWrites: () => pendingWrite,
  };
}

async function callAnalystModel(
  dependencies: AnalystDependencies,
  turnId: string,
  round: number,
  signal: AbortSignal,
): Promise<AnalystResponse> {
  const { db } = dependencies;
  if (round > MAX_ROUNDS)
    throw new DomainError(
      "conflict",
      `It was stopped after ${MAX_ROUNDS} rounds of tools. Tell it to go on, if it should.`,
    );
  const turn = await loadJob<ConversationJob>(db, turnId);
  const { conversationId, model } = turn.input;
  const key = `${turnId}/${round}`;
  const [instructions, tools, entries] = await Promise.all([
    loadInstructions(dependencies, conversationId),
    pinTools(db, conversationId, listToolSpecs()),
    listTranscriptRows(db, conversationId),
  ]);
  const { onText, waitForWrites } = createDeltaWriter(dependencies, turn, key);
  const dialogue = { messages: toMessages(entries), tools, onText };
  const exceedsContextWindow =
    estimateContextTokens(model, instructions + JSON.stringify(dialogue)) > model.contextTokens;
  if (exceedsContextWindow && !(await findEvent(db, "said", key))) {
    throw new DomainError(
      "too-large",
      `The conversation has outgrown ${model.name}'s context window. Clear it: its summary carries over.`,
    );
  }
  const modelClient = await createModelClientFactory(dependencies, turn, "analyst", model, signal).createClient(
    "kalshi-analyst",
    String(round),
  );
  const request = {
    model,
    prompt: { shared: [instructions], task: "" },
    search: false,
    paused: [],
    dialogue,
    getMockResponse: () => JSON.stringify(createMockAnswer(entries)),
  };
  const reply = await callUntilComplete(modelClient, "answer", request).finally(waitForWrites);
  const text = stripControlCharacters(reply.spoken ?? reply.text);
  const {
    toolCalls = [],
    replay,
    parseError = text.trim() === "" && toolCalls.length === 0 ? "it is empty" : undefined,
  } = reply;
  if (parseError !== undefined) await modelClient.discard?.("answer");
  if (parseError !== undefined) throw new ModelError(`${model.name} gave no usable answer: ${parseError}.`);
  const calls = toolCalls.map(
    ({ name, input }, index) =>
      ({
        type: "call",
        key: buildCallKey(key, index),
        name: toSingleLine(name, 60),
        input: stripControlCharacters(input),
      }) as const,
  );
  const answerEvent: AnalystEvent = { type: "said", key, text, turnCostUsd: (await loadJob(db, turnId)).costUsd };
  await appendEvents(db, turn, [answerEvent, ...calls], { raw: replay, callIds: toolCalls.map(({ id }) => id) });
  return { toolCalls: calls.map((call) => ({ key: call.key, name: call.name })) };
}

export function createAnalystSteps(dependencies: AnalystDependencies) {
  const { db, now, kalshi } = dependencies;

  /**
   * Stores the result of `computeOutput`, unless the call `key` already has one. A `DomainError` is stored as a failed
   * result for the model. Returns false if there is no output yet.
   */
  async function recordToolResult(
    turnId: string,
    key: string,
    computeOutput: (turn: Turn, call: { name: string; input: string }) => Promise<string | undefined>,
  ): Promise<boolean> {
    const [turn, call, result] = await Promise.all([
      loadJob<ConversationJob>(db, turnId),
      findEvent(db, "call", key),
      findEvent(db, "result", key),
    ]);
    if (result || !call) return true;
    const { output, failed } = await computeOutput(turn, call).then(
      (text) => ({ output: text, failed: false }),
      (error: unknown) =>
        error instanceof DomainError
          ? { output: truncateText(error.message, MAX_OUTPUT_CHARS), failed: true }
          : Promise.reject(error),
    );
    if (output !== undefined)
      await appendEvents(db, turn, [{ type: "result", key, output: stripControlCharacters(output), failed }]);
    return output !== undefined;
  }

  return {
    callAnalystModel: (turnId: string, round: number, signal: AbortSignal): Promise<AnalystResponse> =>
      callAnalystModel(dependencies, turnId, round, signal),

    async runAnalystTool(turnId: string, key: string, signal: AbortSignal): Promise<void> {
      await recordToolResult(turnId, key, ({ input: { model, conversationId } }, { name, input }) =>
        callTool(dependencies, name, input, { key, model: model.name, conversationId, signal }),
      );
    },

    /** Stores the question if it is new. Returns the milliseconds left to wait, or 0 once it has an answer or has timed out. */
    async awaitAnswer(turnId: string, key: string): Promise<number> {
      let remainingMs = 0;
      const answered = await recordToolResult(turnId, key, async (turn, { input }) => {
        const until =
          (await findEvent(db, "question", key))?.until ?? new Date(now().getTime() + kalshi.questionMs).toISOString();
        await appendEvents(db, turn, [
          { type: "question", key, text: parseToolArguments("ask_user", input).question, until },
        ]);
        remainingMs = Date.parse(until) - now().getTime();
        if (remainingMs <= 0)
          throw new DomainError(
            "unavailable",
            "The user did not answer in time. Go on without an answer, and say what you assumed.",
          );
        return undefined;
      });
      return answered ? 0 : remainingMs;
    },
  };
}
