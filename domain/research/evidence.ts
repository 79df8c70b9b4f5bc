// The evidence for a model's text: the tool results behind it, and the check of each figure in it.
import { z } from "zod";
import type { BriefEvidence } from "../deliberation/deliberation.ts";
import { filingReferenceSchema, type Fact } from "./fact.ts";
import { createFigureChecker, figureCheckSchema, type EvidenceSource } from "./figure-check.ts";
import { toolCallSchema, type ToolCallLog } from "./tool-call.ts";

/** This tool returns the agent's own earlier reasoning, which confirms nothing. */
const SELF_AUTHORED_TOOL = "get_portfolio_record";

export const citationSchema = toolCallSchema
  .pick({ id: true, tool: true, input: true })
  .extend({ filing: filingReferenceSchema.nullable().meta({ description: "The filing that the result is from" }) })
  .meta({ id: "Citation" });
export type Citation = z.infer<typeof citationSchema>;

export const evidenceSchema = z
  .object({
    citations: z.array(citationSchema),
    unknownCitations: z.array(z.string()).meta({ description: "Cited ids that match no successful tool call" }),
    figures: z.array(figureCheckSchema).meta({ description: "`start` and `end` are offsets in the checked text" }),
  })
  .meta({ id: "Evidence" });
export type Evidence = z.infer<typeof evidenceSchema>;

export interface EvidenceInputs {
  toolCalls: readonly ToolCallLog[];
  brief: BriefEvidence;
}

export type EvidenceBuilder = (text: string, ticker: string | undefined, citedIds: readonly string[]) => Evidence;

function toEvidenceSource({ id, tool, facts, output, ticker, filing }: ToolCallLog): EvidenceSource {
  return {
    id,
    facts,
    text: tool === SELF_AUTHORED_TOOL ? "" : output,
    ticker: ticker ?? undefined,
    filing: filing ?? undefined,
  };
}

function toCitation({ id, tool, input, ticker, filing, facts }: ToolCallLog): Citation {
  const factFiling = ticker === null ? undefined : facts.find((fact) => fact.filing)?.filing;
  return { id, tool, input, filing: filing ?? factFiling ?? null };
}

function listIdsInText(text: string): string[] {
  return (text.match(/\[[^[\]]{1,200}\]/g) ?? []).flatMap((brackets) => brackets.match(/\b[a-z]+\d*-\d+\b/g) ?? []);
}

/**
 * `orderFacts` are the figures of the proposed orders themselves. The citations are those that the model gave, the
 * results that a figure was compared with, and the results about `ticker`.
 */
export function createEvidenceBuilder({ toolCalls, brief }: EvidenceInputs, orderFacts: Fact[] = []): EvidenceBuilder {
  const results = toolCalls.filter(({ failed }) => !failed);
  const resultIds = new Set(results.map(({ id }) => id));
  const checkFigures = createFigureChecker([
    ...results.map(toEvidenceSource),
    { id: "brief", ...brief },
    { id: "order", facts: orderFacts, text: "" },
  ]);
  return (text, ticker, citedIds) => {
    const figures = checkFigures(text, ticker);
    const claimedIds = new Set([...citedIds, ...listIdsInText(text)]);
    const usedIds = new Set(figures.map(({ sourceId }) => sourceId));
    const isCited = (result: ToolCallLog): boolean =>
      claimedIds.has(result.id) || usedIds.has(result.id) || result.ticker === ticker;
    return {
      citations: results.filter(isCited).map(toCitation),
      unknownCitations: [...claimedIds].filter((id) => !resultIds.has(id) && id !== "brief"),
      figures,
    };
  };
}
