// One child workflow for each mode.
import { runDebateFlow, runResearchFlow, runSimpleFlow } from "../agents/deliberation/modes.flow.ts";
import type { TurnRunner, Decision, Plan } from "../domain/deliberation/deliberation.ts";
import { RETRIES, createActivityProxy } from "./steps.ts";

export function createTurnRunner(deliberationId: string): TurnRunner {
  return async (turn) => (await createActivityProxy(turn.step, RETRIES.capped).runAgentTurn(deliberationId, turn)).step;
}

export function simpleMode(deliberationId: string, plan: Plan): Promise<Decision> {
  return runSimpleFlow(createTurnRunner(deliberationId), plan);
}

export function debateMode(deliberationId: string, plan: Plan): Promise<Decision> {
  return runDebateFlow(createTurnRunner(deliberationId), plan);
}

export function researchMode(deliberationId: string, plan: Plan): Promise<Decision> {
  return runResearchFlow(createTurnRunner(deliberationId), plan);
}

export const MODE_WORKFLOWS = { simple: simpleMode, debate: debateMode, research: researchMode };
