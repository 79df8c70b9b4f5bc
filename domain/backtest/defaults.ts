// The default options of a new backtest.
import Big from "big.js";
import { z } from "zod";
import { MODES, type Mode } from "../deliberation/deliberation.ts";
import { DEFAULT_MAX_TOOL_CALLS } from "../research/tool-call.ts";
import { DEFAULT_COST_BPS } from "./config.ts";
import { priceSourceSchema } from "../market/price-source.ts";

const personaDefaultsSchema = z.object({
  mode: z.enum(MODES),
  rounds: z.number(),
  costBps: z.number(),
  maxToolCalls: z.number(),
});
const suggestionSchema = personaDefaultsSchema.extend({ tickers: z.array(z.string()), model: z.string() });

export const backtestDefaultsSchema = suggestionSchema
  .extend({
    start: z.string(),
    end: z.string(),
    step: z.number(),
    benchmark: z.string(),
    source: priceSourceSchema,
    seed: z.number(),
    concurrency: z.number(),
    personas: z
      .array(suggestionSchema.extend({ id: z.string(), name: z.string() }))
      .meta({ description: "The values that each portfolio's persona overrides" }),
  })
  .meta({ id: "BacktestDefaults" });
export type BacktestDefaults = z.infer<typeof backtestDefaultsSchema>;

/** The fields of a portfolio's persona that a backtest's defaults depend on. */
interface PersonaSettings {
  mode: Mode;
  debate: { rounds: number };
  feeRate: string;
  maxToolCalls?: number;
}

/** Returns the options that `persona` determines unless the request sets them. */
export function getPersonaDefaults(persona: PersonaSettings | undefined): z.infer<typeof personaDefaultsSchema> {
  return {
    mode: persona?.mode ?? "research",
    rounds: persona?.debate.rounds ?? 2,
    costBps: persona
      ? Big(persona.feeRate)
          .times(2 * 10_000)
          .toNumber()
      : DEFAULT_COST_BPS,
    maxToolCalls: persona?.maxToolCalls ?? DEFAULT_MAX_TOOL_CALLS,
  };
}
