// Selects the research tools that a deliberation may use, and runs one call. A call that fails yields an error message
// for the model, and never an empty result.
import { z } from "zod";
import { RESEARCH_TOOLS, type ResearchToolName } from "../../agents/research/tools.ts";
import { DomainError, getErrorMessage } from "../../domain/core/errors.ts";
import { describeIssues } from "../../domain/core/schema.ts";
import { formatSuggestion, toSingleLine } from "../../domain/core/text.ts";
import type { ResearchSetup } from "../../domain/deliberation/deliberation.ts";
import type { ToolCall } from "../../domain/llm/model.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import type { Dependencies } from "../dependencies.ts";
import { COMPANY_TOOL_HANDLERS } from "./company-tools.ts";
import { createResearchContext } from "./context.ts";
import type { FilingToolContext } from "./filing-text.ts";
import { FILING_TOOL_HANDLERS } from "./filing-tools.ts";
import { MARKET_TOOL_HANDLERS } from "./market-tools.ts";
import { PORTFOLIO_TOOL_HANDLERS, type PortfolioToolContext } from "./portfolio-tools.ts";
import type { ToolHandler, ToolHandlers } from "./tool.ts";

const MAX_INPUT_CHARS = 20_000;
/** A slow source, such as a first screen of a large universe, continues to fill the cache after this timeout. */
const TOOL_TIMEOUT_MS = 180_000;

export type ToolContext = PortfolioToolContext & FilingToolContext & Pick<ResearchSetup, "watchlist" | "universe">;

const TOOL_HANDLERS: ToolHandlers<typeof RESEARCH_TOOLS, ToolContext> = {
  ...MARKET_TOOL_HANDLERS,
  ...COMPANY_TOOL_HANDLERS,
  ...FILING_TOOL_HANDLERS,
  ...PORTFOLIO_TOOL_HANDLERS,
};

export async function createToolContext(
  dependencies: Dependencies,
  { scope, watchlist, universe }: Pick<ResearchSetup, "scope" | "watchlist" | "universe">,
  portfolioId: string | null,
): Promise<ToolContext> {
  return {
    ...(await createResearchContext(dependencies, scope)),
    splitFiling: dependencies.splitFiling,
    watchlist,
    universe,
    portfolioId,
  };
}

/** Returns undefined if `setup.maxCalls` is 0, which turns tools off. */
export async function selectResearchTools(
  dependencies: Dependencies,
  setup: Omit<ResearchSetup, "tools">,
  portfolioId: string | null,
): Promise<ResearchSetup | undefined> {
  if (setup.maxCalls === 0) return undefined;
  const context = await createToolContext(dependencies, setup, portfolioId);
  const tools = Object.entries(TOOL_HANDLERS).flatMap(([name, handler]) =>
    (handler.isAvailable?.(context) ?? true) ? name : [],
  );
  return { ...setup, tools };
}

/** Models send null for an omitted argument, and some send no text at all for a tool without arguments. */
function parseArguments({ name, input }: Pick<ToolCall, "name" | "input">): unknown {
  if (input.length > MAX_INPUT_CHARS)
    throw new DomainError("too-large", `The arguments are over ${MAX_INPUT_CHARS} characters.`);
  let value: unknown;
  try {
    value = JSON.parse(input.trim() || "{}", (_key, field: unknown) => field ?? undefined) ?? {};
  } catch {
    throw new DomainError("invalid", "The arguments are not valid JSON.");
  }
  const schema: z.ZodObject = RESEARCH_TOOLS[name as ResearchToolName].input;
  // An ignored argument, such as a misnamed filter, would return a result that looks right and is not.
  const knownKeys = Object.keys(schema.shape);
  const unknownKey =
    typeof value === "object" ? Object.keys(value as object).find((key) => !knownKeys.includes(key)) : undefined;
  if (unknownKey !== undefined)
    throw new DomainError(
      "invalid",
      `Bad arguments. ${name} has no argument "${toSingleLine(unknownKey, 40)}". It takes ${knownKeys.join(", ") || "none"}.`,
    );
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new DomainError("invalid", `Bad arguments. ${describeIssues(parsed.error).join("; ")}`);
  return parsed.data;
}

async function applyTimeout<Result>(operation: Promise<Result>): Promise<Result> {
  const { promise: timeout, reject } = Promise.withResolvers<never>();
  using _timer = setTimeout(
    reject,
    TOOL_TIMEOUT_MS,
    new Error(`The source did not answer in ${TOOL_TIMEOUT_MS / 1_000} seconds.`),
  );
  return await Promise.race([operation, timeout]);
}

export interface ToolExecution extends ToolOutput {
  ticker: string | null;
  failed: boolean;
  isSourceFailure: boolean;
}

export async function executeTool(
  context: ToolContext,
  offeredTools: readonly string[],
  call: Pick<ToolCall, "name" | "input">,
): Promise<ToolExecution> {
  let ticker: string | null = null;
  try {
    if (!offeredTools.includes(call.name) || !Object.hasOwn(TOOL_HANDLERS, call.name)) {
      const name = toSingleLine(call.name, 60);
      throw new DomainError("not-found", `There is no tool ${name}.${formatSuggestion(name, offeredTools)}`);
    }
    const input = parseArguments(call);
    ticker = (input as { ticker?: string }).ticker ?? null;
    const handler = TOOL_HANDLERS[call.name as ResearchToolName] as ToolHandler<unknown, ToolContext>;
    return { ...(await applyTimeout(handler.run(input, context))), ticker, failed: false, isSourceFailure: false };
  } catch (error) {
    const text = error instanceof z.ZodError ? "The source's answer has an unexpected form." : getErrorMessage(error);
    const isSourceFailure = !(error instanceof DomainError) || error.kind === "unavailable";
    return { text: toSingleLine(text, 1_000), ticker, failed: true, isSourceFailure };
  }
}
