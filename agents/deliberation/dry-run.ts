// Runs a mode's turns with placeholder answers, to render its prompts and estimate their cost.
import Big from "big.js";
import { sumDecimals } from "../../domain/core/money.ts";
import type { Role } from "../../domain/deliberation/deliberation.ts";
import { computeCostBound, estimateTypicalCost } from "../../domain/llm/cost.ts";
import { formatPrompt, type Model, type ModelRequest } from "../../domain/llm/model.ts";
import { MAX_TOOL_RESULT_CHARS } from "../llm/tool-loop.ts";
import { listResearchToolSpecs } from "../research/tools.ts";
import { runDeliberationInProcess, type DeliberationInput } from "./in-process.ts";
import { MAX_VISIBLE_TURN_CHARS, mayUseTools, type Prompts } from "./turn.ts";

const TYPICAL_ANSWER_CHARS = 2_400;
/** A role that has tools typically uses them in its first turn only. */
const TYPICAL_TOOL_USE = { rounds: 2, callsPerRound: 3, resultChars: 1_500, outputTokens: 300 };
const ANSWER_PLACEHOLDER = /\[The answer to [^\]]+ goes here\.\]/g;

export interface DryRunStep {
  step: string;
  model: string;
  search: boolean;
  prompt: string;
  /** The most tool calls of this step's role. It is 0 on the role's later steps, which share that limit. */
  maxToolCalls: number;
  /** The typical cost of the step, with its tool rounds. */
  typicalUsd: string;
  /** The reservation of the step's first request. */
  atMostUsd: string;
  /** The sum of the reservations of its further requests, if each tool call takes a round and has the longest result. */
  toolRoundsAtMostUsd: string;
}

/** Returns `request` with the tool definitions of `toolNames` and `resultChars` of tool results. */
function addTools(request: ModelRequest, toolNames: readonly string[], resultChars: number): ModelRequest {
  if (toolNames.length === 0) return request;
  const messages = [{ role: "user", text: "x".repeat(resultChars) } as const];
  return { ...request, dialogue: { messages, tools: listResearchToolSpecs(toolNames) } };
}

/** Sums the requests that end in tool calls, and the one that answers. Cache discounts are not counted. */
function estimateTypicalStepCost(request: ModelRequest, toolNames: readonly string[], maxToolCalls: number): Big {
  const { rounds, callsPerRound, resultChars, outputTokens } = TYPICAL_TOOL_USE;
  const roundCount = Math.min(rounds, Math.ceil(maxToolCalls / callsPerRound));
  const toolRequest = { ...request, search: false, model: { ...request.model, maxOutputTokens: outputTokens } };
  const costs = Array.from({ length: roundCount + 1 }, (_, round) =>
    estimateTypicalCost(
      addTools(round < roundCount ? toolRequest : request, toolNames, round * callsPerRound * resultChars),
    ),
  );
  return sumDecimals(costs).round(6, Big.roundUp);
}

function computeToolRoundsBound(request: ModelRequest, toolNames: readonly string[], maxToolCalls: number): Big {
  if (maxToolCalls === 0 || request.model.rates === null) return Big(0);
  // The cost is linear in the length of the results, so the mean round stands for all of them.
  const meanResultChars = (MAX_TOOL_RESULT_CHARS * (maxToolCalls + 1)) / 2;
  return computeCostBound(addTools(request, toolNames, meanResultChars)).times(maxToolCalls);
}

function addPlaceholderAnswers(charCount: number, request: ModelRequest): ModelRequest {
  return {
    ...request,
    prompt: { ...request.prompt, task: request.prompt.task.replace(ANSWER_PLACEHOLDER, "x".repeat(charCount)) },
  };
}

/** Returns `input` without its tools. A run that cannot afford tools still decides from the brief. */
export function removeTools(input: DeliberationInput): DeliberationInput {
  return { ...input, briefing: { ...input.briefing, research: undefined } };
}

/** Runs the deliberation's flow without calling a model, and returns each request that it would send. */
export async function dryRunDeliberation(
  input: DeliberationInput,
  prompts: Prompts,
  supportsSearchWithJson: (model: Model) => boolean,
  maxAnswerChars = MAX_VISIBLE_TURN_CHARS,
): Promise<DryRunStep[]> {
  const { research } = input.briefing;
  const steps: DryRunStep[] = [];
  const seenRoles = new Set<Role>();
  await runDeliberationInProcess(input, prompts, (turn, model) => ({
    prompts,
    supportsSearchWithJson: supportsSearchWithJson(model),
    call(part, request) {
      const step = part === "answer" ? turn.step : `${turn.step} (${part})`;
      const isRoleFirstRequest = !seenRoles.has(turn.role);
      seenRoles.add(turn.role);
      const toolNames = research && mayUseTools(turn) ? research.tools : [];
      const maxToolCalls = research && toolNames.length > 0 && isRoleFirstRequest ? research.maxCalls : 0;
      const largestRequest = addPlaceholderAnswers(maxAnswerChars, request);
      steps.push({
        step,
        model: model.name,
        search: request.search,
        prompt: formatPrompt(request.prompt),
        maxToolCalls,
        typicalUsd: estimateTypicalStepCost(
          addPlaceholderAnswers(TYPICAL_ANSWER_CHARS, request),
          toolNames,
          maxToolCalls,
        ).toFixed(),
        atMostUsd: computeCostBound(addTools(largestRequest, toolNames, 0)).toFixed(),
        toolRoundsAtMostUsd: computeToolRoundsBound(largestRequest, toolNames, maxToolCalls).toFixed(),
      });
      const text = request.format ? request.getMockResponse() : `[The answer to ${step} goes here.]`;
      return Promise.resolve({ raw: null, reply: { text, sources: [], usage: null, paused: false } });
    },
  }));
  return steps;
}
