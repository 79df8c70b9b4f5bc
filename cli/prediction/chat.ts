// The `kalshi ask` and `kalshi clear` commands.
import { DomainError, getErrorMessage } from "../../domain/core/errors.ts";
import { MOCK } from "../../domain/llm/label.ts";
import type { NumberedEvent } from "../../domain/prediction/conversation.ts";
import { readAnswer } from "../ask.ts";
import { toIdParameter, connectClient, readJson } from "../client.ts";
import { writeStatusMessage, type Output } from "../output.ts";
import { followEvents, buildTranscript } from "./events.ts";

export async function askAnalyst(text: string): Promise<Output> {
  if (text.trim() === "")
    throw new DomainError("invalid", 'The message is empty. Try: council kalshi ask "Is anything mispriced?"');
  const client = await connectClient();
  const { conversationId, turnId } = await readJson(client.kalshi.messages.$post({ json: { text }, header: {} }));
  const events: NumberedEvent[] = [];
  for await (const event of followEvents(client, conversationId)) {
    if (event.turnId !== turnId || event.type === "delta") continue;
    events.push(event);
    if (event.type === "end") break;
    if (event.type === "call") writeStatusMessage(`Using ${event.name}…`);
    if (event.type === "question") {
      const answer = (await readAnswer(event.text)) || "Nobody is there to answer. Go on, and say what you assumed.";
      await client.kalshi.turns[":id"].answer
        .$post({ ...toIdParameter(turnId), json: { text: answer } })
        .catch((error: unknown) => writeStatusMessage(`The answer was not delivered. ${getErrorMessage(error)}`));
    }
  }
  const lastEvent = events.at(-1);
  const transcript = buildTranscript(events);
  const answer = transcript
    .filter(({ kind }) => kind === "analyst")
    .map((entry) => entry.text)
    .join("\n\n");
  const turnResult =
    lastEvent?.type === "end"
      ? lastEvent
      : { status: "cancelled", reason: "Its workflow was ended in Temporal.", turnCostUsd: null };
  // An LLM may recover from a failed tool call. The mock cannot, so the command fails.
  const hasMockToolFailure =
    events.findLast((event) => event.type === "result")?.failed === true &&
    (await readJson(client.kalshi.analyst.$get())).model === MOCK;
  const data = {
    conversationId,
    turnId,
    status: turnResult.status,
    reason: turnResult.reason,
    costUsd: turnResult.turnCostUsd,
    answer,
    events,
  };
  return {
    data,
    text: () => `${answer}\n\n${lastEvent?.type === "end" ? transcript.at(-1)?.text : turnResult.reason}`.trim(),
    failed: turnResult.status !== "done" || hasMockToolFailure,
  };
}

export async function clearConversation(): Promise<Output> {
  const data = await readJson((await connectClient()).kalshi.conversations.clear.$post());
  return {
    data,
    text: () =>
      data.cleared ? "Cleared. The next conversation starts with its summary." : "There is no conversation to clear.",
  };
}
