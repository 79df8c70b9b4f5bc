// Builds the model request for one turn from the brief and the earlier turns.
import type { z } from "zod";
import { truncateText, formatCount } from "../../domain/core/text.ts";
import type { Briefing, Role, Turn, TurnRequest } from "../../domain/deliberation/deliberation.ts";
import type { Model, ModelRequest, Source } from "../../domain/llm/model.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";

/** Returns the content of the Markdown file `name` in `config/prompts`. */
export type Prompts = (name: string) => string;

export interface MockToolCall {
  name: string;
  input: object;
}

/** The answer schemas of a deliberation, and the functions that generate the `mock` model's responses. */
export interface Question<Facts = never, Answer = unknown> {
  /** `format` is the schema that the model is given. `answer` is the more lenient schema that parses its reply. */
  format: z.ZodType;
  answer: z.ZodType<Answer>;
  /** Parses the valid part of an answer that is still invalid after the repair turn. */
  partialAnswer?: z.ZodType<Answer>;
  /** The names of the prompts that this question overrides, in the files `<question>-<name>.md`. */
  promptOverrides: string[];
  getSources(answer: Answer): Source[];
  /** The calls that the `mock` makes in a deciding role, after those in `results`. It answers once there are none. */
  listMockToolCalls?(facts: Facts, results: readonly ToolCallLog[]): MockToolCall[];
  createMockDecision(facts: Facts, results: readonly ToolCallLog[]): unknown;
  createMockComment(facts: Facts, turn: TurnRequest): string;
}

const DECIDING_ROLES: readonly Role[] = ["agent", "moderator", "decider"];
export const MAX_VISIBLE_TURN_CHARS = 8_000;
/** Earlier turns get at most a third of the context window, at two characters a token. */
const VISIBLE_CHARS_PER_CONTEXT_TOKEN = 2 / 3;

export function isDecidingRole(role: Role): boolean {
  return DECIDING_ROLES.includes(role);
}

/** A specialist reads one section, and a correction turn only edits a decision. */
export function mayUseTools({ role, mend }: TurnRequest): boolean {
  return role !== "specialist" && !mend;
}

function buildInstructions(turn: TurnRequest, briefing: Briefing, search: boolean, prompts: Prompts): string[] {
  const isDebater = turn.role === "bull" || turn.role === "bear" || turn.role === "neutral";
  const promptNames = [
    turn.mend ? "mend" : turn.role,
    isDebater && (turn.sees.length === 0 ? "opening" : "rebuttal"),
    search && "search",
    isDecidingRole(turn.role) && `answer-${briefing.question}`,
  ];
  const instructions = promptNames.filter((name) => name !== false).map(prompts);
  if (!briefing.research || !mayUseTools(turn)) return instructions;
  return instructions.toSpliced(
    1,
    0,
    `${prompts("tools")} You have ${formatCount(briefing.research.maxCalls, "call")} in all.`,
  );
}

function formatVisibleTurns(visibleTurns: readonly Turn[], turn: TurnRequest, model: Model): string[] {
  const charBudgetPerTurn = Math.floor(
    (model.contextTokens * VISIBLE_CHARS_PER_CONTEXT_TOKEN) / Math.max(1, visibleTurns.length),
  );
  // A correction turn needs the full decision, so it is not truncated.
  const maxChars = turn.mend ? Infinity : Math.min(MAX_VISIBLE_TURN_CHARS, charBudgetPerTurn);
  return visibleTurns.map(({ step, text }) => `<turn step="${step}">\n${truncateText(text, maxChars)}\n</turn>`);
}

export interface TurnContext {
  briefing: Briefing;
  question: Question;
  model: Model;
  prompts: Prompts;
  /** The results of this turn's tool calls so far, for the `mock`. */
  toolResults?: readonly ToolCallLog[];
}

/** Builds the request for `turn`. Runs, previews and backtests all call this, so their prompts are identical. */
export function buildTurnRequest(turn: TurnRequest, visibleTurns: readonly Turn[], context: TurnContext): ModelRequest {
  const { briefing, question, model } = context;
  const loadQuestionPrompt: Prompts = (name) =>
    context.prompts(question.promptOverrides.includes(name) ? `${briefing.question}-${name}` : name);
  const search = Boolean(turn.search) && model.maxSearches > 0;
  // A scout with web search receives no sections. A specialist receives only `turn.section`.
  const sections = briefing.sections.filter(
    ({ id }) => !(search && turn.role === "scout") && id === (turn.section ?? id),
  );
  const marketText = sections.map(({ text }) => text).join("\n\n");
  const shared = [`${loadQuestionPrompt("council")}\n\n${briefing.core}`];
  const task = [
    ...formatVisibleTurns(visibleTurns, turn, model),
    ...buildInstructions(turn, briefing, search, loadQuestionPrompt),
  ];
  // A cache write costs extra, so a section that only one specialist receives is not added to `shared`.
  if (turn.section !== undefined) task.unshift(marketText);
  else if (marketText) shared.push(marketText);
  const facts = briefing.facts as never;
  return {
    model,
    prompt: { shared, task: task.join("\n\n") },
    search,
    format: isDecidingRole(turn.role) ? { name: briefing.question, schema: question.format } : undefined,
    paused: [],
    getMockResponse: () =>
      isDecidingRole(turn.role)
        ? JSON.stringify(question.createMockDecision(facts, context.toolResults ?? []))
        : question.createMockComment(facts, turn),
  };
}
