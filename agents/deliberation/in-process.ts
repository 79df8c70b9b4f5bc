// Runs a mode's flow without Temporal.
import type { Deliberation, Turn, TurnRequest } from "../../domain/deliberation/deliberation.ts";
import type { Model } from "../../domain/llm/model.ts";
import type { ModelClient } from "../llm/model-client.ts";
import { QUESTIONS } from "../questions.ts";
import { FLOWS } from "./modes.flow.ts";
import { executeTurn } from "./execute-turn.ts";
import type { Prompts } from "./turn.ts";

export type DeliberationInput = Pick<Deliberation, "plan" | "briefing" | "cast">;

/**
 * Runs a deliberation without a workflow or a database, and returns the decision as JSON. Use it only for unbilled
 * calls.
 */
export async function runDeliberationInProcess(
  { plan, briefing, cast: modelsByRole }: DeliberationInput,
  prompts: Prompts,
  createClient: (turn: TurnRequest, model: Model) => ModelClient,
): Promise<string> {
  const turnsByStep = new Map<string, Turn>();
  const question = QUESTIONS[briefing.question];
  const { step } = await FLOWS[plan.mode](async (turn) => {
    const model = modelsByRole[turn.role] as Model;
    const visibleTurns = turn.sees.map((earlierStep) => turnsByStep.get(earlierStep) as Turn);
    turnsByStep.set(
      turn.step,
      await executeTurn(turn, visibleTurns, { briefing, question, model, prompts }, createClient(turn, model)),
    );
    return turn.step;
  }, plan);
  return (turnsByStep.get(step) as Turn).text;
}
