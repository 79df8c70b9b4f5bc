// The modes, roles and turns of a deliberation.
import type { IsoDate } from "../core/dates.ts";
import { createChoiceTextSchema } from "../core/text-schemas.ts";
import type { Model, Source } from "../llm/model.ts";
import type { Fact } from "../research/fact.ts";

export const MODES = ["simple", "debate", "research"] as const;
export type Mode = (typeof MODES)[number];

export const modeSchema = createChoiceTextSchema(MODES, { langgraph: "research" });

export const MAX_STRATEGY_CHARS = 200_000;

export const DEBATERS = ["bull", "bear", "neutral"] as const;
export const ROLES = ["agent", ...DEBATERS, "moderator", "scout", "specialist", "analyst", "decider"] as const;
export type Role = (typeof ROLES)[number];

/** The parameters that determine a deliberation's turn order. */
export interface Plan {
  mode: Mode;
  rounds: number;
  includeNeutral: boolean;
  /** The sections of the brief that have data. */
  sections: string[];
}

export interface TurnRequest {
  /** Also the turn's id, within its deliberation. */
  step: string;
  role: Role;
  /** The earlier steps whose text is included in this turn's prompt. */
  sees: string[];
  search?: boolean;
  /** A specialist's section of the brief. */
  section?: string;
  /** True for a turn that corrects a decision with rule violations. */
  mend?: boolean;
}

/** Executes `turn`, and resolves to its step id. */
export type TurnRunner = (turn: TurnRequest) => Promise<string>;

/** Resolves to the turn that holds the decision. */
export type Flow = (runTurn: TurnRunner, plan: Plan) => Promise<Decision>;

export interface Decision {
  step: string;
  role: Role;
}

export interface Turn {
  step: string;
  /** Plain text, or a decision as validated JSON. */
  text: string;
  sources: Source[];
  /** Remarks for the reviewer, such as that the model's server refused tools. */
  notes?: string[];
}

export interface BriefSection {
  id: string;
  text: string;
}

/** The tools of a deliberation, and the data that they may read. It is fixed when the brief is built. */
export interface ResearchSetup {
  tools: string[];
  /** For each role, over all its turns. */
  maxCalls: number;
  /** Empty on the live market, where tools read the present. */
  scope: { date?: IsoDate; source?: "files" | "yahoo"; offline?: boolean };
  watchlist: string[];
  universe?: string;

  /** Replaces the role in the ids of tool results, so that they differ from the inherited ones. */
  idPrefix?: string;
}

/** The rendered text for a model, and the same facts as data for the rule-based `mock`. */
export interface Briefing<Facts = unknown> {
  /** Selects the answer format of the deciding role. */
  question: "trades" | "call" | "rating" | "reply";
  /** The text that every role receives. */
  core: string;
  sections: BriefSection[];
  facts: Facts;
  /** Absent from a deliberation without tools. */
  research?: ResearchSetup;
  /** The earlier deliberations whose tool results this one may cite, oldest first. */
  inheritedDeliberationIds?: string[];
}

/** The part of a brief that can confirm a figure. It excludes what the agent itself wrote in earlier runs. */
export interface BriefEvidence {
  facts: Fact[];
  text: string;
}

export type ModelsByRole = Partial<Record<Role, Model>>;

export interface Deliberation {
  id: string;
  portfolioId: string | null;
  plan: Plan;
  briefing: Briefing;
  cast: ModelsByRole;
  budget: Budget;
  /** Only the figure check loads this. */
  briefEvidence?: BriefEvidence;
}

/** The cost cap that applies to a call, in addition to the monthly budget. */
export interface Budget {
  /** The id of the run or job. */
  scope: string;
  capUsd: string;
  batch: boolean;
  /** The option or setting that raises the cap, if it is not the default one. */
  raisedBy?: string;
  /** The maximum number of concurrent calls for `scope`, across all workers. */
  concurrency?: number;
  /** The time of the job's last resume. Earlier failed attempts do not count toward a call's attempt limit. */
  since?: string;
}

export function listTurnNotes(turns: ReadonlyMap<string, Turn>): string[] {
  return [...new Set(turns.values().flatMap(({ notes = [] }) => notes))].sort();
}

export function getDecidingRole(mode: Mode): Role {
  return listRoles({ mode, includeNeutral: false }).at(-1) as Role;
}

export function listRoles({ mode, includeNeutral }: Pick<Plan, "mode" | "includeNeutral">): Role[] {
  if (mode === "simple") return ["agent"];
  if (mode === "research") return ["scout", "specialist", "analyst", "decider"];
  return includeNeutral ? [...DEBATERS, "moderator"] : ["bull", "bear", "moderator"];
}
