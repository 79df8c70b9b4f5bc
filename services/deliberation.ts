// Runs one agent turn of a deliberation, and stores its answer.
import { executeTurn } from "../agents/deliberation/execute-turn.ts";
import { QUESTIONS } from "../agents/questions.ts";
import { findDeliberation, loadTurns, saveTurn } from "../db/deliberation.ts";
import { toSingleLine } from "../domain/core/text.ts";
import type { Turn, TurnRequest } from "../domain/deliberation/deliberation.ts";
import type { Dependencies } from "./dependencies.ts";
import { createModelClient } from "./llm.ts";
import { createTurnTools } from "./research/toolbox.ts";

const MAX_SUMMARY_CHARS = 400;

export interface TurnSummary {
  step: string;
  model: string;
  gist: string;
}

/** The returned `gist` is a truncated answer for display in the Temporal UI. */
async function runAgentTurn(
  dependencies: Dependencies,
  deliberationId: string,
  request: TurnRequest,
  signal: AbortSignal,
): Promise<TurnSummary> {
  const { db, prompts } = dependencies;
  const { step, role, sees: visibleSteps } = request;
  const [deliberation, turns] = await Promise.all([
    findDeliberation(db, deliberationId),
    loadTurns(db, deliberationId),
  ]);
  const model = deliberation?.cast[role];
  if (!deliberation || !model) throw new Error(`Deliberation ${deliberationId} has no model for role ${role}`);
  let turn = turns.get(step);
  if (!turn) {
    const { briefing, portfolioId, budget } = deliberation;
    const [modelClient, tools] = await Promise.all([
      createModelClient(dependencies, { deliberationId, step, role, portfolioId, budget, model }, signal),
      createTurnTools(dependencies, deliberation, request, turns, signal),
    ]);
    const visibleTurns = visibleSteps.map((visibleStep) => turns.get(visibleStep) as Turn);
    const context = { briefing, question: QUESTIONS[briefing.question], model, prompts, toolResults: tools?.results };
    turn = {
      ...(await executeTurn(request, visibleTurns, context, modelClient, tools?.toolbox)),
      notes: tools?.listNotes(),
    };
    await saveTurn(db, deliberationId, turn);
  }
  return { step, model: model.name, gist: toSingleLine(turn.text, MAX_SUMMARY_CHARS) };
}

export function createDeliberationService(dependencies: Dependencies) {
  return {
    runAgentTurn: (deliberationId: string, request: TurnRequest, signal: AbortSignal): Promise<TurnSummary> =>
      runAgentTurn(dependencies, deliberationId, request, signal),
  };
}
