// Checks the figures in a model's reasoning against the sources that the model saw.
import { z } from "zod";
import { factSchema, filingReferenceSchema, type Fact, type FilingReference } from "./fact.ts";
import { findClaims, type Claim } from "./figures/claims.ts";
import { compareWithFacts, OPERATIONS, type Candidate } from "./figures/fact-evidence.ts";
import { indexFacts } from "./figures/fact-selection.ts";
import { createTextSearch } from "./figures/text-evidence.ts";

export interface EvidenceSource {
  id: string;
  facts: Fact[];
  /** What the model saw. */
  text: string;
  /** The company that `text` is about, where a line names no other. */
  ticker?: string;
  /** The document that `text` quotes. */
  filing?: FilingReference;
}

export const figureCheckSchema = z
  .object({
    text: z.string().meta({ description: "The figure as written: the reasoning from `start` up to `end`" }),
    start: z.number().int(),
    end: z.number().int(),
    status: z.enum(["verified", "contradicted", "unsourced"]),
    sourceId: z.string().optional(),
    fact: factSchema.optional().meta({
      description: "The value in the source. For a derived figure, such as a distance, it is the first operand",
    }),
    derivation: z
      .object({
        operation: z.enum(OPERATIONS).meta({
          description: "`change` is a / b - 1, `shortfall` is 1 - a / b, and `rewardToRisk` is (a - b) / (b - c)",
        }),
        operands: z.array(z.object({ sourceId: z.string(), fact: factSchema })),
        value: z.number(),
      })
      .optional()
      .meta({ description: "The calculation of a figure that no source states directly" }),
    filing: filingReferenceSchema.optional(),
  })
  .meta({ id: "FigureCheck" });
export type FigureCheck = z.infer<typeof figureCheckSchema>;

type Verdict = Omit<FigureCheck, "text" | "start" | "end">;

function citeFact(status: FigureCheck["status"], { fact, sourceId, value, derivation }: Candidate): Verdict {
  const verdict = { status, sourceId, fact, ...(fact.filing && { filing: fact.filing }) };
  if (!derivation) return verdict;
  const operands = derivation.operands.map((operand) => ({ sourceId: operand.sourceId, fact: operand.fact }));
  return { ...verdict, derivation: { operation: derivation.operation, operands, value } };
}

/**
 * Indexes `sources` once, and returns a function that checks one text. `ticker` is the company that the text is about.
 * If several values agree, a stated fact wins over a derived one, then a fact with a filing, and then the earliest source.
 */
export function createFigureChecker(
  sources: EvidenceSource[],
): (reasoning: string, ticker: string | undefined) => FigureCheck[] {
  const factIndex = indexFacts(sources);
  const tickersBySourceId = new Map(sources.flatMap(({ id, ticker }) => (ticker ? [[id, ticker] as const] : [])));
  const companies = { tickers: new Set([...factIndex.keys(), ...tickersBySourceId.values()]), tickersBySourceId };
  const findQuotingSource = createTextSearch(sources, companies);

  function checkClaim(claim: Claim): Verdict {
    const { match, conflict, isMisattributed } = compareWithFacts(claim, factIndex);
    if (match) return citeFact("verified", match);
    const source = isMisattributed ? undefined : findQuotingSource(claim, conflict !== undefined);
    if (source) return { status: "verified", sourceId: source.id, ...(source.filing && { filing: source.filing }) };
    return conflict ? citeFact("contradicted", conflict) : { status: "unsourced" };
  }

  return (reasoning, ticker) =>
    findClaims(reasoning, ticker, companies).map((claim) => {
      const start = claim.sentenceStart + claim.figure.start;
      const end = claim.sentenceStart + claim.figure.end;
      return { text: reasoning.slice(start, end), start, end, ...checkClaim(claim) };
    });
}
