// Computes and bounds the cost of a model call.
import Big from "big.js";
import { NO_USAGE, formatPrompt, type ModelRequest, type Rates, type Usage } from "./model.ts";

/** Batch jobs leave the last fifth of the monthly budget for portfolio runs. */
export function computeBatchBudget(monthlyBudgetUsd: string): Big {
  return Big(monthlyBudgetUsd).times("0.8");
}

// A recorded turn with ten searches used 401,468 input tokens: about 7,300 for each result, billed again at every later
// step.
const TOKENS_PER_SEARCH = { typical: 7_300, bound: 10_000 };
const TYPICAL_SEARCHES = 3;
const TYPICAL_OUTPUT_TOKENS = 1_500;
// Numeric tables have far fewer bytes per token than prose.
const BYTES_PER_TOKEN = { typical: 3.5, bound: 2 };
/** Tool definitions and the answer's schema, which the vendor adds to the prompt. */
const OVERHEAD_TOKENS = { search: 3_000, format: 600 };

export function computeCost(usage: Usage, rates: Rates | null): Big {
  if (rates === null) return Big(0);
  const rate = rates.long && usage.inputTokens > rates.long.overTokens ? rates.long : rates;
  const uncachedTokens = Math.max(0, usage.inputTokens - usage.cachedTokens - usage.cacheWriteTokens);
  return Big(rate.input)
    .times(uncachedTokens)
    .plus(Big(rate.cachedInput).times(usage.cachedTokens))
    .plus(Big(rate.cacheWrite).times(usage.cacheWriteTokens))
    .plus(Big(rate.output).times(usage.outputTokens))
    .div(1_000_000)
    .plus(Big(rates.perThousandSearches).times(usage.searches).div(1_000));
}

export function estimateTokens(text: string, estimateKind: "typical" | "bound"): number {
  return Math.ceil(new TextEncoder().encode(text).length / BYTES_PER_TOKEN[estimateKind]);
}

type CostEstimateRequest = Pick<ModelRequest, "model" | "prompt" | "search" | "format" | "paused" | "dialogue">;

function estimateUsage(
  { model, prompt, search, format, paused, dialogue }: CostEstimateRequest,
  estimateKind: "typical" | "bound",
): Usage {
  const maxSearches = search && !dialogue?.mustAnswer ? model.maxSearches : 0;
  const searches = estimateKind === "bound" ? maxSearches : Math.min(maxSearches, TYPICAL_SEARCHES);
  const overheadTokens = (search ? OVERHEAD_TOKENS.search : 0) + (format ? OVERHEAD_TOKENS.format : 0);
  const continuationTokens = paused.length * (maxSearches * TOKENS_PER_SEARCH[estimateKind] + model.maxOutputTokens);
  const contextTokens =
    estimateTokens(formatPrompt(prompt) + (dialogue ? JSON.stringify(dialogue) : ""), estimateKind) +
    overheadTokens +
    continuationTokens;
  const searchResultTokens = (TOKENS_PER_SEARCH[estimateKind] * searches * (searches + 1)) / 2;
  const outputTokens = Math.min(model.maxOutputTokens, estimateKind === "bound" ? Infinity : TYPICAL_OUTPUT_TOKENS);
  return { ...NO_USAGE, inputTokens: contextTokens * (searches + 1) + searchResultTokens, outputTokens, searches };
}

export function estimateTypicalCost(request: CostEstimateRequest): Big {
  return computeCost(estimateUsage(request, "typical"), request.model.rates);
}

/** The amount that is reserved before a call: every search and output token used, and all input at its highest rate. */
export function computeCostBound(request: CostEstimateRequest): Big {
  const usage = estimateUsage(request, "bound");
  const uncachedCost = computeCost(usage, request.model.rates);
  const cacheWriteCost = computeCost({ ...usage, cacheWriteTokens: usage.inputTokens }, request.model.rates);
  return (cacheWriteCost.gt(uncachedCost) ? cacheWriteCost : uncachedCost).round(6, Big.roundUp);
}

/** Estimates the tokens of `prompt`, plus `maxOutputTokens`. */
export function estimateContextTokens({ maxOutputTokens }: { maxOutputTokens: number }, prompt: string): number {
  return estimateTokens(prompt, "typical") + maxOutputTokens;
}
