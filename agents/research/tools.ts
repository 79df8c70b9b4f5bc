// The list of research tools, and the form in which their results reach a model.
import type { Dialogue } from "../../domain/llm/model.ts";
import type { ToolCallLog } from "../../domain/research/tool-call.ts";
import { toToolSpecs } from "../llm/tool-specs.ts";
import { COMPANY_TOOLS } from "./company-tools.ts";
import { FILING_TOOLS } from "./filing-tools.ts";
import { MARKET_TOOLS } from "./market-tools.ts";
import { PORTFOLIO_TOOLS } from "./portfolio-tools.ts";

export const RESEARCH_TOOLS = { ...MARKET_TOOLS, ...COMPANY_TOOLS, ...FILING_TOOLS, ...PORTFOLIO_TOOLS };
export type ResearchToolName = keyof typeof RESEARCH_TOOLS;

let cachedSpecs: Dialogue["tools"] | undefined;

export function listResearchToolSpecs(names: readonly string[]): Dialogue["tools"] {
  return (cachedSpecs ??= toToolSpecs(RESEARCH_TOOLS)).filter(({ name }) => names.includes(name));
}

/** Marks a result as data. Tag openers in it are replaced, so that a headline or filing cannot close or forge a tag. */
export function formatToolResult({ id, output, failed }: Pick<ToolCallLog, "id" | "output" | "failed">): string {
  return `<tool_result id="${id}">\n${failed ? "Error: " : ""}${output.replace(/<(?=\s*\/|[a-z])/gi, "‹")}\n</tool_result>`;
}
