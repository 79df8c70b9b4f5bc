// Parses and validates a persona's YAML file.
import { z } from "zod";
import { DomainError } from "../core/errors.ts";
import { toCash, type Cash } from "../core/money.ts";
import { createTextSchema } from "../core/schema.ts";
import {
  booleanTextSchema,
  createChoiceTextSchema,
  createDecimalTextSchema,
  createIntegerTextSchema,
  urlTextSchema,
} from "../core/text-schemas.ts";
import { createFieldsSchema, parseYaml } from "../core/yaml.ts";
import {
  DEBATERS,
  MAX_STRATEGY_CHARS,
  MODES,
  modeSchema,
  ROLES,
  listRoles,
  type Mode,
  type Role,
  type ResearchSetup,
} from "../deliberation/deliberation.ts";
import { MOCK } from "../llm/label.ts";
import {
  modelNameSchema,
  PROVIDERS,
  REASONING_EFFORTS,
  type ModelCatalog,
  type ReasoningEffort,
} from "../llm/model.ts";
import { NEW_YORK } from "../market/calendar.ts";
import { USD } from "../market/currency.ts";
import { NYSE, getExchangeCalendar } from "../market/exchange-calendars.ts";
import { tickerSchema } from "../market/ticker.ts";
import { DEFAULT_MAX_TOOL_CALLS, MAX_TOOL_CALLS } from "../research/tool-call.ts";
import { universeNameSchema } from "../research/universe.ts";
import type { AccountBalance } from "./ledger.ts";
import { listSchemaFields, registerChoices, type PersonaField } from "./persona-fields.ts";
import type { TradingRules } from "./proposal.ts";
import { validateCron, getDefaultSchedule, type Frequency, type ScheduleSpecification } from "./schedule.ts";

export const MAX_TRADES = 50;
const MAX_WATCHLIST_TICKERS = 200;

export interface Persona {
  name: string;
  strategy: string;
  initialAmount: Cash;
  initialTrades: number;
  tradesPerRun: number;
  runFrequency: Frequency | "manual" | "cron";
  timetable: ScheduleSpecification | null;
  /** False if the schedule starts paused. */
  scheduleEnabled: boolean;
  crypto: boolean;
  currency: string;
  mode: Mode;
  debate: { rounds: number; includeNeutral: boolean };
  watchlist: string[];
  feeRate: string;
  maxSlippage: string;
  /** Absent: until the close of the next trading day. */
  proposalHours?: number;
  model: string;
  roleModels: Partial<Record<Role, string>>;
  reasoning?: ReasoningEffort;
  ollamaBaseUrl?: string;
  maxCostPerRunUsd: string;
  maxSearches: number;
  /** Absent from a persona that 0.2.0 stored, which gets the default. */
  maxToolCalls?: number;
  /** The imported universe that a screen searches, besides the watchlist. */
  universe?: string;
  maxOutputTokens: number;
  contextTokens?: number;
}

const watchlistSchema = z.preprocess(
  (value) => (typeof value === "string" ? value.split(/[\s,;]+/).filter(Boolean) : value),
  z.array(tickerSchema).max(MAX_WATCHLIST_TICKERS, `must have at most ${MAX_WATCHLIST_TICKERS} tickers`),
);

const roleModelsSchema = createFieldsSchema(
  Object.fromEntries([...ROLES, "debaters"].map((role) => [role, modelNameSchema.optional()])),
);

const timezoneSchema = z
  .string()
  .trim()
  .transform((timeZone, context) => {
    try {
      // Only UTC and IANA region names are accepted: Temporal's server supports only some offsets and abbreviations.
      if (/^UTC$|\//i.test(timeZone)) return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    } catch {
      // Reported below.
    }
    context.addIssue({ code: "custom", message: "must be a time zone, such as Europe/London or UTC" });
    return z.NEVER;
  });

const cronSchema = createTextSchema(200)
  .overwrite((cron) => cron.replace(/\s+/g, " ").toLowerCase())
  .superRefine((cron, context) => {
    const message = validateCron(cron);
    if (message !== undefined) context.addIssue({ code: "custom", message });
  });

const currencySchema = z
  .string()
  .trim()
  .toUpperCase()
  .refine(
    (code) => Intl.supportedValuesOf("currency").includes(code),
    "must be a currency's code, such as USD, EUR or GBP",
  );

function createChoiceFieldSchema<const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice, string> {
  return registerChoices(createChoiceTextSchema(choices), choices);
}

const booleanFieldSchema = registerChoices(booleanTextSchema, ["true", "false"]);

const personaFileSchema = createFieldsSchema({
  name: createTextSchema(120).min(1, "is required"),
  strategy_prompt: createTextSchema(MAX_STRATEGY_CHARS).min(1, "is required"),
  initial_amount: z
    .string()
    .refine((amount) => !/\.\d{3}/.test(amount), "has more than two decimals. Write thousands with no point")
    .pipe(createDecimalTextSchema(1, 1e12)),
  num_initial_trades: createIntegerTextSchema(0, MAX_TRADES).default(5),
  trades_per_run: createIntegerTextSchema(0, MAX_TRADES).default(3),
  run_frequency: createChoiceFieldSchema(["daily", "weekly", "monthly", "manual"]).default("manual"),
  schedule: createFieldsSchema({ cron: cronSchema, timezone: timezoneSchema.default(NEW_YORK) }).optional(),
  asset_class: createChoiceFieldSchema(["stocks", "crypto"]).default("stocks"),
  display_currency: currencySchema.default(USD),
  llm_provider: createChoiceFieldSchema(PROVIDERS),
  llm_model: z.string().trim().optional(),
  llm_reasoning: createChoiceFieldSchema(REASONING_EFFORTS).optional(),
  ollama_base_url: urlTextSchema.optional(),
  agent_mode: registerChoices(modeSchema, MODES).default("research"),
  debate_config: createFieldsSchema({
    rounds: createIntegerTextSchema(1, 5).optional(),
    include_neutral: booleanFieldSchema.optional(),
  }).optional(),
  watchlist: watchlistSchema.default([]),
  fee_rate: createDecimalTextSchema(0, 0.1).default("0.01"),
  max_slippage: createDecimalTextSchema(0, 0.5).default("0.03"),
  proposal_hours: createDecimalTextSchema(0.0001, 8_760).transform(Number).optional(),
  role_models: roleModelsSchema.default({}),
  max_cost_per_run: createDecimalTextSchema(0, 10_000).default("5"),
  max_searches: createIntegerTextSchema(0, 20).default(5),
  max_tool_calls: createIntegerTextSchema(0, MAX_TOOL_CALLS).default(DEFAULT_MAX_TOOL_CALLS),
  universe: universeNameSchema.optional(),
  max_output_tokens: createIntegerTextSchema(256, 64_000).default(12_000),
  context_tokens: createIntegerTextSchema(2_048, 10_000_000).optional(),
  // Accepted for compatibility with FinTradeAgent's files.
  scheduler_enabled: booleanFieldSchema.default(true),
  auto_apply_trades: booleanFieldSchema.optional(),
}).transform((file, context) => {
  const { llm_provider: provider, llm_model: id } = file;
  const model = provider === MOCK ? MOCK : `${provider}:${id?.replace(`${provider}:`, "") ?? ""}`;
  if (!modelNameSchema.safeParse(model).success) {
    const message = id === undefined ? `is required with llm_provider ${provider}` : "is not a model's id";
    context.addIssue({ code: "custom", path: ["llm_model"], message });
  }
  return { ...file, model };
});

export function listPersonaFields(): PersonaField[] {
  return listSchemaFields(personaFileSchema);
}

function parseScheduleSpecification(file: z.output<typeof personaFileSchema>): ScheduleSpecification | null {
  const { schedule, run_frequency: frequency, watchlist } = file;
  const crypto = file.asset_class === "crypto";
  if (!schedule) return frequency === "manual" ? null : getDefaultSchedule(frequency, crypto);
  const isAllNonNyse = watchlist.length > 0 && watchlist.every((ticker) => getExchangeCalendar(ticker) !== NYSE);
  return { ...schedule, skipsHolidays: !crypto && !isAllNonNyse };
}

export function parsePersona(fileName: string, source: string): { persona: Persona; notes: string[] } {
  const file = parseYaml(fileName, source, personaFileSchema);
  const { debaters, ...namedRoles } = file.role_models;
  const roleModels = [...DEBATERS.map((role) => [role, debaters]), ...Object.entries(namedRoles)];
  const persona: Persona = {
    name: file.name.replace(/\s+/g, " "),
    strategy: file.strategy_prompt,
    initialAmount: toCash(file.initial_amount),
    initialTrades: file.num_initial_trades,
    tradesPerRun: file.trades_per_run,
    runFrequency: file.schedule ? "cron" : file.run_frequency,
    timetable: parseScheduleSpecification(file),
    scheduleEnabled: file.scheduler_enabled,
    crypto: file.asset_class === "crypto",
    currency: file.display_currency,
    mode: file.agent_mode,
    debate: { rounds: file.debate_config?.rounds ?? 2, includeNeutral: file.debate_config?.include_neutral ?? true },
    watchlist: [...new Set(file.watchlist)],
    feeRate: file.fee_rate,
    maxSlippage: file.max_slippage,
    proposalHours: file.proposal_hours,
    model: file.model,
    roleModels: Object.fromEntries(roleModels.filter(([, model]) => model !== undefined)),
    reasoning: file.llm_reasoning,
    ollamaBaseUrl: file.ollama_base_url,
    maxCostPerRunUsd: file.max_cost_per_run,
    maxSearches: file.max_searches,
    maxToolCalls: file.max_tool_calls,
    universe: file.universe,
    maxOutputTokens: file.max_output_tokens,
    contextTokens: file.context_tokens,
  };
  const notes = file.auto_apply_trades ? ["auto_apply_trades has no effect: nothing trades without an approval."] : [];
  return { persona, notes };
}

/** Returns the model name for each role of `mode`. */
export function listModelsByRole(persona: Persona, mode: Mode): [Role, string][] {
  const roles = listRoles({ mode, includeNeutral: persona.debate.includeNeutral });
  return roles.map((role) => [role, getRoleModel(persona, role)]);
}

export function getRoleModel(persona: Persona, role: Role): string {
  return persona.roleModels[role] ?? persona.model;
}

export function getResearchOptions({
  maxToolCalls,
  watchlist,
  universe,
}: Persona): Pick<ResearchSetup, "maxCalls" | "watchlist" | "universe"> {
  return { maxCalls: maxToolCalls ?? DEFAULT_MAX_TOOL_CALLS, watchlist, universe };
}

export function validateModels(persona: Persona, mode: Mode, catalog: ModelCatalog): string[] {
  const names = new Set(listModelsByRole(persona, mode).map(([, name]) => name));
  return [...names].flatMap((name) => catalog.validateModel(name, persona));
}

/** A model that fails validation counts as paid, because it may be billed once it is usable. */
export function isPaid(persona: Persona, catalog: ModelCatalog): boolean {
  return listModelsByRole(persona, persona.mode).some(
    ([, name]) => catalog.validateModel(name, persona).length > 0 || catalog.resolve(name, persona).rates !== null,
  );
}

export function getTradingRules({ feeRate, maxSlippage, currency, crypto }: Persona, maxTrades: number): TradingRules {
  return { maxTrades, feeRate, maxSlippage, currency, crypto };
}

/** Returns the rules of a run. A portfolio without holdings may make `initialTrades` trades. */
export function getRunRules(persona: Persona, { lots }: AccountBalance): TradingRules {
  return getTradingRules(persona, lots.length === 0 ? persona.initialTrades : persona.tradesPerRun);
}

const PORTFOLIO_ID_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._()+-]{0,79}$/u;

export const portfolioIdSchema = z
  .string()
  .normalize()
  .regex(
    PORTFOLIO_ID_PATTERN,
    "must be up to 80 letters, digits, spaces and . _ - + ( ), starting with a letter or digit",
  );

export function derivePortfolioId(fileName: string): string {
  const id = portfolioIdSchema.safeParse(fileName.replace(/^.*[/\\]/, "").replace(/(\.(ya?ml|txt))+$/i, ""));
  if (id.success) return id.data;
  throw new DomainError(
    "invalid",
    `${fileName}: the file's name is the portfolio's id, and ${id.error.issues[0]?.message}`,
  );
}
