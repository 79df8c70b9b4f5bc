// Gives one turn its research tools. Each finished call is stored before the model sees it, so a retry of the turn
// repeats none.
import { addAbortListener } from "node:events";
import Big from "big.js";
import { dryRunDeliberation, removeTools } from "../../agents/deliberation/dry-run.ts";
import { isDecidingRole, mayUseTools } from "../../agents/deliberation/turn.ts";
import { MAX_TOOL_RESULT_CHARS, type Toolbox, type ToolLimit } from "../../agents/llm/tool-loop.ts";
import { QUESTIONS } from "../../agents/questions.ts";
import { formatToolResult, listResearchToolSpecs } from "../../agents/research/tools.ts";
import { findCapViolation, loadBudgetUsage } from "../../db/llm/budget.ts";
import { listAttempts } from "../../db/llm/calls.ts";
import { listRoleToolCalls, saveToolCall, type ToolCallRow } from "../../db/research/tool-calls.ts";
import { sumDecimals } from "../../domain/core/money.ts";
import { stripControlCharacters, toSingleLine, truncateText } from "../../domain/core/text.ts";
import type { Deliberation, Turn, TurnRequest } from "../../domain/deliberation/deliberation.ts";
import { computeCostBound } from "../../domain/llm/cost.ts";
import type { Model, ModelRequest, ToolCall, Dialogue } from "../../domain/llm/model.ts";
import { getBudgetMonth } from "../../domain/llm/spend.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import type { Dependencies } from "../dependencies.ts";
import { canSearchWithJson } from "../llm.ts";
import { createToolContext, executeTool, type ToolContext } from "./tool-registry.ts";

const MAX_STORED_INPUT_CHARS = 4_000;

export interface TurnTools {
  toolbox: Toolbox;
  /** This turn's results so far. */
  results: ToolCallLog[];
  /** Describes the limits that this turn has reached and the sources that failed, for the reviewer. */
  listNotes(): string[];
}

function describeLimit(limit: ToolLimit, role: string, model: Model): string {
  return {
    refused: `The server of ${model.name} refuses tools, so that model got the brief alone.`,
    calls: `The ${role} used all the tool calls that max_tool_calls allows.`,
    cost: `The ${role}'s research was cut short, to leave room for the decision under the cost cap.`,
    context: `The ${role}'s research was cut short, because the context window of ${model.name} had no room for tool results.`,
  }[limit];
}

/** Returns what the caps must leave for the unfinished turns other than `step`: their typical cost, and one reservation. */
async function estimateRemainingCost(
  dependencies: Dependencies,
  deliberation: Deliberation,
  finishedSteps: readonly string[],
): Promise<Big> {
  const allSteps = await dryRunDeliberation(removeTools(deliberation), dependencies.prompts, (model) =>
    canSearchWithJson(dependencies, model),
  );
  const steps = allSteps.filter(({ step }) => !finishedSteps.includes(step.split(" ")[0] as string));
  const largestReservation = Math.max(0, ...steps.map(({ atMostUsd }) => Number(atMostUsd)));
  return sumDecimals(steps.map(({ typicalUsd }) => typicalUsd)).plus(largestReservation);
}

/** Returns undefined if the turn gets no tools, or if its role has no calls left. */
export async function createTurnTools(
  dependencies: Dependencies,
  deliberation: Deliberation,
  request: TurnRequest,
  finishedTurns: ReadonlyMap<string, Turn>,
  signal: AbortSignal,
): Promise<TurnTools | undefined> {
  const { db, now, monthlyBudgetUsd } = dependencies;
  const { id: deliberationId, briefing, budget, portfolioId } = deliberation;
  const { research } = briefing;
  const { role, step } = request;
  const model = deliberation.cast[role] as Model;
  const refusalNote = describeLimit("refused", role, model);
  if (!research || !mayUseTools(request) || finishedTurns.values().some(({ notes }) => notes?.includes(refusalNote)))
    return undefined;
  const storedCalls = await listRoleToolCalls(db, deliberationId, role);
  const earlierCallCount = storedCalls.filter((call) => call.step !== step).length;
  if (earlierCallCount >= research.maxCalls) return undefined;
  const results: ToolCallLog[] = [];
  const notes: string[] = [];
  let contextPromise: Promise<ToolContext> | undefined;
  let remainingCostPromise: Promise<Big> | undefined;

  const runCall = async (call: ToolCall, sequence: number, round: number, maxChars: number): Promise<ToolCallRow> => {
    const stored = storedCalls.find((row) => row.sequence === sequence);
    if (stored) return stored;
    const startTimeMs = performance.now();
    const context = await (contextPromise ??= createToolContext(dependencies, research, portfolioId));
    // A cancelled run does not wait for a slow source, and stores nothing, so a resume makes the call again.
    signal.throwIfAborted();
    const { promise: aborted, reject } = Promise.withResolvers<never>();
    using _listener = addAbortListener(signal, () => reject(signal.reason));
    const {
      text,
      facts = [],
      filing = null,
      ...outcome
    } = await Promise.race([executeTool(context, research.tools, call), aborted]);
    return saveToolCall(db, {
      ...outcome,
      deliberationId,
      id: `${research.idPrefix ?? role}-${sequence}`,
      sequence,
      role,
      step,
      round,
      tool: toSingleLine(call.name, 60),
      input: toSingleLine(call.input, MAX_STORED_INPUT_CHARS),
      output: truncateText(stripControlCharacters(text), maxChars),
      facts,
      filing,
      latencyMs: Math.floor(performance.now() - startTimeMs),
    });
  };

  async function canAffordRound(part: string, modelRequest: ModelRequest): Promise<boolean> {
    if (model.rates === null) return true;
    remainingCostPromise ??= estimateRemainingCost(dependencies, deliberation, [step, ...finishedTurns.keys()]);
    const [usage, remainingCost] = await Promise.all([
      loadBudgetUsage(db, getBudgetMonth(now()), budget.scope),
      remainingCostPromise,
    ]);
    const answerRequest = {
      ...modelRequest,
      dialogue: { ...(modelRequest.dialogue as Dialogue), mustAnswer: true },
      prompt: { ...modelRequest.prompt, task: "x".repeat(MAX_TOOL_RESULT_CHARS) },
    };
    const answerCost = computeCostBound(answerRequest);
    const reservedUsd = computeCostBound(modelRequest)
      .plus(answerCost.gt(remainingCost) ? answerCost : remainingCost)
      .toFixed();
    if (findCapViolation({ step, reservedUsd }, budget, monthlyBudgetUsd, usage) === undefined) return true;
    // On a retry, the spending includes rounds that are stored and so cost nothing more.
    return (await listAttempts(db, deliberationId, step)).some(
      (attempt) => attempt.part === part && attempt.status === "answered",
    );
  }

  const toolbox: Toolbox = {
    specs: listResearchToolSpecs(research.tools),
    maxCalls: research.maxCalls - earlierCallCount,
    async runTools(calls, round, maxChars) {
      const firstSequence = earlierCallCount + results.length + 1;
      const rows = await Promise.all(calls.map((call, index) => runCall(call, firstSequence + index, round, maxChars)));
      results.push(...rows.map((row) => ({ ...row, startedAt: row.startedAt.toISOString() })));
      return rows.map((row, index) => ({
        id: (calls[index] as ToolCall).id,
        output: formatToolResult(row),
        failed: row.failed,
      }));
    },
    // The cells of a backtest share one cap. Cutting research short would make the last cells differ from the first.
    canAffordRound: budget.batch ? undefined : canAffordRound,
    reportLimit: (limit) => void notes.push(describeLimit(limit, role, model)),
    listMockCalls() {
      const calls = isDecidingRole(role)
        ? QUESTIONS[briefing.question].listMockToolCalls?.(briefing.facts as never, results)
        : [];
      return (calls ?? []).map(({ name, input }, index) => ({
        id: `call-${results.length + index + 1}`,
        name,
        input: JSON.stringify(input),
      }));
    },
  };
  const describeSourceFailure = ({ tool, output }: ToolCallLog): string =>
    `The source of ${tool} failed: ${toSingleLine(output, 200)}`;
  const listSourceFailures = (): ToolCallLog[] => [
    ...new Map(results.filter((result) => result.isSourceFailure).map((result) => [result.tool, result])).values(),
  ];
  return { toolbox, results, listNotes: () => [...notes, ...listSourceFailures().map(describeSourceFailure)] };
}
