// Sends one turn's request and parses the answer.
import type { Turn, TurnRequest } from "../../domain/deliberation/deliberation.ts";
import { normalizeSources } from "../../domain/llm/answer.ts";
import { generateText, generateStructuredAnswer, type AgentRequest } from "../llm/conversation.ts";
import type { ModelClient } from "../llm/model-client.ts";
import type { Toolbox } from "../llm/tool-loop.ts";
import { isDecidingRole, buildTurnRequest, type TurnContext } from "./turn.ts";

/** Builds the request for `turn`, sends it through `client`, and returns the validated answer. */
export async function executeTurn(
  turn: TurnRequest,
  visibleTurns: readonly Turn[],
  context: TurnContext,
  client: ModelClient,
  toolbox?: Toolbox,
): Promise<Turn> {
  const request: AgentRequest = buildTurnRequest(turn, visibleTurns, context);
  request.toolbox = toolbox;
  if (!isDecidingRole(turn.role)) {
    const { value, sources } = await generateText(client, request);
    return { step: turn.step, text: value, sources };
  }
  const { value, sources } = await generateStructuredAnswer(
    client,
    request,
    context.question.answer,
    context.question.partialAnswer,
  );
  const citedSources = normalizeSources([...context.question.getSources(value), ...sources]);
  return { step: turn.step, text: JSON.stringify(value), sources: citedSources };
}
