// Converts a model request to the vendor-neutral message list that every provider serializes.
import { hashValue } from "../../domain/core/hash.ts";
import { formatPrompt } from "../../domain/llm/model.ts";
import type { Message, ModelRequest, Prompt, ToolCall } from "../../domain/llm/model.ts";

/** Replaces an assistant message without text where a vendor requires one. */
export const EMPTY_ANSWER_TEXT = "(No answer.)";
const MISSING_RESULT_TEXT = "This call was not run.";

export interface Conversation {
  /** The system instructions. Only a streamed dialogue has them. */
  instructions?: string;
  /** The first user message. Absent in a streamed dialogue. */
  firstPrompt?: Prompt;
  /** The messages after `firstPrompt`, without `request.paused`. Every tool call in them has a result. */
  messages: Message[];
}

/** Adds a failed result for each call without one, such as a call in a truncated answer. Every vendor requires it. */
function addMissingResults(messages: Message[], listCalls: (raw: unknown) => ToolCall[]): Message[] {
  const completed: Message[] = [];
  let pendingIds: string[] = [];
  for (const message of messages) {
    if (message.role === "assistant") {
      pendingIds.push(...listCalls(message.raw).map(({ id }) => id));
      completed.push(message);
      continue;
    }
    const givenResults = message.role === "tools" ? message.results : [];
    const missingResults = pendingIds
      .filter((id) => !givenResults.some((result) => result.id === id))
      .map((id) => ({ id, output: MISSING_RESULT_TEXT, failed: true }));
    const results = [...givenResults, ...missingResults];
    if (results.length > 0) completed.push({ role: "tools", results });
    if (message.role === "user") completed.push(message);
    pendingIds = [];
  }
  return completed;
}

/** A dialogue without `onText` starts with the same message as a plain request for its task. */
export function buildConversation(
  { prompt, dialogue }: ModelRequest,
  listCalls: (raw: unknown) => ToolCall[],
): Conversation {
  if (!dialogue) return { firstPrompt: prompt, messages: [] };
  const messages = addMissingResults(dialogue.messages, listCalls);
  if (dialogue.onText) return { instructions: formatPrompt(prompt), messages };
  const [firstMessage, ...laterMessages] = messages;
  if (firstMessage?.role !== "user") throw new Error("dialogue.messages[0] must be a user message.");
  return { firstPrompt: { shared: prompt.shared, task: firstMessage.text }, messages: laterMessages };
}

/** Returns a deterministic id of nine hexadecimal digits, a length that every vendor accepts. */
export function deriveCallId(...seed: unknown[]): string {
  return hashValue(seed).slice(0, 9);
}

/** Returns a function that replaces each empty or repeated call id of the response `responseId` with a derived one. */
export function createCallIdAssigner(responseId: string | undefined): (id: string | null | undefined) => string {
  const assignedIds = new Set<string>();
  return (id) => {
    const uniqueId = id && !assignedIds.has(id) ? id : deriveCallId(responseId ?? "", assignedIds.size);
    assignedIds.add(uniqueId);
    return uniqueId;
  };
}
