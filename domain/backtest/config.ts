// A backtest's request, its configuration and its limits.
import { z } from "zod";
import { countDaysBetween } from "../core/dates.ts";
import { DomainError } from "../core/errors.ts";
import { hashValue } from "../core/hash.ts";
import { capSchema } from "../core/job.ts";
import { dateSchema, createTextSchema } from "../core/schema.ts";
import { MAX_STRATEGY_CHARS, modeSchema, MODES } from "../deliberation/deliberation.ts";
import { MOCK } from "../llm/label.ts";
import { modelNameSchema } from "../llm/model.ts";
import { tickerSchema } from "../market/ticker.ts";
import { DEFAULT_MAX_TOOL_CALLS, MAX_TOOL_CALLS } from "../research/tool-call.ts";
import { priceSourceSchema } from "../market/price-source.ts";

const LIMITS = { tickers: 1_000, dates: 20_000, cells: 1_000_000, perCallCells: 50_000, windowDays: 4_000_000 };
export const DEFAULT_COST_BPS = 10;
export const DIMENSIONS = ["depth", "rebuttals", "forecast", "sentiment", "model"] as const;
export const DEFAULT_STRATEGY = "Judge from the evidence whether the stock will beat the market over the window.";

const fundamentalsSchema = z.enum(["none", "edgar", "current"]);
const roundsSchema = z.int().min(0).max(5);

/** The fields that the request and the stored configuration share. */
const experimentShape = {
  tickers: z.array(tickerSchema).min(1).max(LIMITS.tickers),
  start: dateSchema.refine((date) => date >= "1900", "must not be before 1900"),
  end: dateSchema.refine((date) => date < "2200", "must be before 2200"),
  step: z.int().min(1).max(3_650).default(21).meta({ description: "Calendar days between grid dates" }),
  costBps: z.number().min(0).max(2_000).meta({ description: "For a round trip" }),
  short: z.boolean().default(false).meta({ description: "A SELL goes short, and does not stay in cash" }),
  benchmark: tickerSchema.default("SPY"),
  fundamentals: fundamentalsSchema.default("none"),
  maxToolCalls: z
    .int()
    .min(0)
    .max(MAX_TOOL_CALLS)
    .optional()
    .meta({
      description: `For each role in each cell. Default: the portfolio's, or ${DEFAULT_MAX_TOOL_CALLS}. The mock calls none`,
    }),
  holdout: dateSchema.optional().meta({ description: "The verdict rests on dates from this one on" }),
  seed: z
    .int()
    .min(0)
    .max(2 ** 31 - 1)
    .default(1)
    .meta({ description: "Of the bootstrap" }),
};

export const backtestRequestSchema = z
  .strictObject({
    ...experimentShape,
    costBps: experimentShape.costBps
      .optional()
      .meta({ description: `For a round trip. Default: twice the portfolio's fee_rate, or ${DEFAULT_COST_BPS}` }),
    horizon: z.int().min(1).max(3_650).optional().meta({ description: "Calendar days held. Default: the step" }),
    mode: modeSchema.optional().meta({ description: "Default: the portfolio's, or research", example: "research" }),
    rounds: roundsSchema.optional(),
    portfolio: createTextSchema(80).optional().meta({ description: "Takes this persona's strategy, mode and fee" }),
    model: modelNameSchema.default(MOCK),
    cutoff: dateSchema.optional().meta({ description: "The model's training cutoff, if its table has none" }),
    paired: z.string().max(300).optional().meta({ description: "DIMENSION=A:B", example: "forecast=on:off" }),
    source: priceSourceSchema.optional().meta({ description: "Of prices. Default: COUNCIL_MARKET" }),
    offline: z.boolean().default(false).meta({ description: "Data that is not cached is an error" }),
    driver: z
      .enum(["batch", "per-call"])
      .optional()
      .meta({ description: "Default: batch for mock, which alone can use it" }),
    concurrency: z.int().min(1).max(64).default(8).meta({ description: "Model calls in flight" }),
    maxCostUsd: capSchema.optional().meta({ description: "Required for a paid model" }),
  })
  .meta({ id: "BacktestRequest" });
export type BacktestRequest = z.infer<typeof backtestRequestSchema>;

/** The decision settings of one arm. A paired experiment has two arms. */
const armSchema = z.object({
  mode: z.enum(MODES),
  rounds: roundsSchema,
  includeNeutral: z.boolean(),
  forecast: z.boolean(),
  sentiment: z.boolean().meta({ description: "Scored from the headlines, and not a stated neutral" }),
  model: modelNameSchema,
  cutoff: dateSchema.nullable().meta({ description: "Null for the mock, or where it is unknown" }),
});
export type Arm = z.infer<typeof armSchema>;

/** The settings that determine a backtest's results. Run options are excluded. */
export const configSchema = z
  .object({
    ...experimentShape,
    horizon: z.int().min(1).max(3_650),
    source: priceSourceSchema,
    policyVersion: z.int().optional().meta({ description: "Absent before policy version 3" }),
    strategy: z.string().max(MAX_STRATEGY_CHARS),
    arms: z.array(armSchema).min(1).max(2),
    paired: z.object({ dimension: z.enum(DIMENSIONS), values: z.array(z.string()).length(2) }).optional(),
  })
  .meta({ id: "BacktestConfig" });
export type Config = z.infer<typeof configSchema>;

/** Whether the backtest predates policy version 3. Such a backtest is graded and replayed with its original rules. */
export function isEarlierPolicy({ policyVersion }: Pick<Config, "policyVersion">): boolean {
  return policyVersion === undefined;
}

const switchSchema = z.stringbool({ truthy: ["on", "true", "yes", "news"], falsy: ["off", "false", "no", "neutral"] });

const VARIATIONS: Record<(typeof DIMENSIONS)[number], { example: string; schema: z.ZodType<Partial<Arm>, string> }> = {
  depth: { example: "simple:research", schema: modeSchema.transform((mode) => ({ mode })) },
  rebuttals: {
    example: "1:3",
    schema: z
      .string()
      .regex(/^[0-5]$/)
      .transform((rounds) => ({ rounds: Number(rounds) })),
  },
  forecast: { example: "on:off", schema: switchSchema.transform((forecast) => ({ forecast })) },
  sentiment: { example: "off:on", schema: switchSchema.transform((sentiment) => ({ sentiment })) },
  model: { example: "mock:openai:gpt-6-luna", schema: modelNameSchema.transform((model) => ({ model })) },
};

export function parsePaired(text: string): { paired: NonNullable<Config["paired"]>; changes: Partial<Arm>[] } {
  const [name = "", valuesText = ""] = text.split(/=(.*)/);
  const dimension = DIMENSIONS.find((candidate) => candidate === name.trim().toLowerCase());
  if (!dimension)
    throw new DomainError(
      "invalid",
      `paired: unknown dimension "${name}". Write DIMENSION=A:B, where the dimension is one of ${DIMENSIONS.join(", ")}.`,
    );
  const { schema, example } = VARIATIONS[dimension];
  // Model names contain colons, so split at the first colon where both sides parse.
  for (const { index } of valuesText.matchAll(/:/g)) {
    const values = [valuesText.slice(0, index).trim(), valuesText.slice(index + 1).trim()];
    const changes = values.flatMap((value) => schema.safeParse(value).data ?? []);
    if (changes.length === 2) return { paired: { dimension, values }, changes };
  }
  throw new DomainError("invalid", `paired: give two values, as in ${dimension}=${example}. Received "${valuesText}".`);
}

/**
 * Returns why both arms must give the same results, or undefined if they can differ. An identical second arm is not
 * run.
 */
export function describeIdenticalArms({ arms: [first, second], paired }: Config, hasNews: boolean): string | undefined {
  if (!first || !second || !paired) return undefined;
  if (hashValue(first) === hashValue(second)) return "Both have the same value.";
  if (paired.dimension === "rebuttals" && first.mode !== "debate")
    return `Only a debate has rounds, and the mode is ${first.mode}.`;
  if (paired.dimension === "sentiment" && !hasNews) return "There are no headlines to take a sentiment from.";
  const changesOnlyDeliberation = paired.dimension === "depth" || paired.dimension === "rebuttals";
  return changesOnlyDeliberation && first.model === MOCK
    ? "The mock decides by the same rules, whatever is said before it does."
    : undefined;
}

/**
 * Returns one trial key per arm. `seed` and `cutoff` are excluded, because changing them does not count as a new trial.
 */
export function buildTrialKeys(
  { arms, paired: _paired, seed: _seed, policyVersion: _policyVersion, tickers, ...experiment }: Config,
  promptVersion: string,
): string[] {
  return arms.map(({ cutoff: _cutoff, ...arm }) => {
    const debateOverrides = arm.mode === "debate" ? {} : { rounds: 0, includeNeutral: false };
    return hashValue([
      Object.entries({ ...experiment, ...arm, ...debateOverrides })
        .filter(([, value]) => value !== undefined)
        .sort(([a], [b]) => a.localeCompare(b)),
      tickers.toSorted(),
      promptVersion,
    ]);
  });
}

export function assertWithinLimits(
  { start, end, step, horizon, tickers, holdout, arms }: Config,
  isPerCall: boolean,
): void {
  if (end < start)
    throw new DomainError("invalid", `The end (${end}) is before the start (${start}).`, {
      code: "set-option",
      id: "end",
    });
  if (holdout !== undefined && (holdout <= start || holdout > end)) {
    throw new DomainError(
      "invalid",
      `The holdout (${holdout}) must be after the start (${start}) and no later than the end (${end}).`,
      { code: "set-option", id: "holdout" },
    );
  }
  const dateCount = Math.floor(countDaysBetween(start, end) / step) + 1;
  const cellCount = dateCount * tickers.length * arms.length;
  const cellLimit = isPerCall ? LIMITS.perCallCells : LIMITS.cells;
  if (dateCount * horizon > LIMITS.windowDays) {
    throw new DomainError(
      "too-large",
      `${dateCount} dates times a horizon of ${horizon} days is over the limit of ${LIMITS.windowDays}. Increase step or decrease horizon.`,
    );
  }
  if (dateCount <= LIMITS.dates && cellCount <= cellLimit) return;
  const sizeDescription = `${dateCount} dates and ${cellCount} cells, and the limits are ${LIMITS.dates} and ${cellLimit}`;
  throw new DomainError(
    "too-large",
    `The grid has ${sizeDescription}. Use fewer tickers, a shorter span from start to end, or a longer step.`,
  );
}
