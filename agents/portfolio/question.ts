// The answer format of a portfolio run, and its conversion to order requests.
import { z } from "zod";
import { decimalInputSchema, toPrice, toQuantity } from "../../domain/core/money.ts";
import { normalizeNumber } from "../../domain/llm/answer.ts";
import { sourceSchema } from "../../domain/llm/model.ts";
import { normalizeTicker } from "../../domain/market/ticker.ts";
import { MAX_TRADES } from "../../domain/portfolio/persona.ts";
import type { OrderRequest } from "../../domain/portfolio/proposal.ts";
import type { Question } from "../deliberation/turn.ts";
import {
  createProseSchema,
  createOptionalTextSchema,
  createTruncatedTextSchema,
  citedIdsSchema,
} from "../llm/answer-fields.ts";
import { createMockDecision, listMockToolCalls } from "./mock-research.ts";
import { createMockComment, type PortfolioFacts } from "./mock.ts";

// Vendors' strict modes reject optional fields, so an absent value is null.
const formatSchema = z.object({
  summary: z.string(),
  trades: z.array(
    z.object({
      ticker: z.string(),
      name: z.string(),
      action: z.enum(["BUY", "SELL"]),
      quantity: z.number(),
      reasoning: z.string(),
      evidence: z.array(z.string()),
      exitConditions: z.string().nullable(),
      stopLossPrice: z.number().nullable(),
      takeProfitPrice: z.number().nullable(),
    }),
  ),
  sources: z.array(sourceSchema),
  notes: z.string().nullable(),
});

const numberSchema = z.preprocess(normalizeNumber, decimalInputSchema);
const exitPriceSchema = z
  .preprocess((value) => (/^(|n\/?a|none|null)$/i.test(String(value)) ? null : value), numberSchema.nullish())
  .optional();

const KEY_ALIASES = new Map([
  ["symbol", "ticker"],
  ["company", "name"],
  ["side", "action"],
  ["exitconditions", "exitConditions"],
  ["shares", "quantity"],
  ["stoploss", "stopLossPrice"],
  ["stoplossprice", "stopLossPrice"],
  ["takeprofit", "takeProfitPrice"],
  ["takeprofitprice", "takeProfitPrice"],
]);

/** Maps key aliases to canonical keys. A server that enforces no schema lets a model choose its own key names. */
function normalizeKeys(line: unknown): unknown {
  if (typeof line !== "object" || line === null) return line;
  const renamedEntries = Object.entries(line).map(([key, value]) => {
    const normalizedKey = key.toLowerCase().replace(/[_ -]/g, "");
    return [KEY_ALIASES.get(normalizedKey) ?? normalizedKey, value];
  });
  return { ...Object.fromEntries(renamedEntries), ...line };
}

// Any price in the model's answer is ignored: orders are sized from quotes.
const lineSchema = z.object({
  ticker: createTruncatedTextSchema(24).overwrite(normalizeTicker),
  name: createOptionalTextSchema(120),
  action: z
    .string()
    .trim()
    .toUpperCase()
    .pipe(z.enum(["BUY", "SELL"])),
  quantity: numberSchema,
  reasoning: createOptionalTextSchema(6_000),
  evidence: citedIdsSchema,
  exitConditions: createProseSchema(2_000),
  stopLossPrice: exitPriceSchema,
  takeProfitPrice: exitPriceSchema,
});

const holdSchema = z.object({ action: z.string().regex(/^\s*(hold|keep|watch|none|no[ _-]?(action|trade))\s*$/i) });

/** Normalizes the keys of each line, and removes HOLD lines. */
const rawLinesSchema = z
  .array(z.unknown())
  .transform((lines) => lines.map(normalizeKeys).filter((line) => !holdSchema.safeParse(line).success));

const answerSchema = z.object({
  summary: createOptionalTextSchema(4_000),
  notes: createProseSchema(4_000),
  trades: rawLinesSchema.pipe(z.array(lineSchema).max(2 * MAX_TRADES)),
  /** Set by `partialAnswerSchema`. */
  unreadableLines: z
    .array(createTruncatedTextSchema(300))
    .max(2 * MAX_TRADES)
    .optional()
    .catch(undefined),
  sources: z
    .array(
      z.union([
        z.object({ url: z.string(), title: z.string().catch("") }),
        z.string().transform((url) => ({ url, title: "" })),
      ]),
    )
    .catch([]),
});

/** Retains the valid lines. It fails if there are none, so that an invalid answer is not treated as "no trades". */
const partialAnswerSchema = z
  .looseObject({ trades: rawLinesSchema })
  .transform((rawAnswer): unknown => {
    const isReadable = (line: unknown): boolean => lineSchema.safeParse(line).success;
    const unreadableLines = rawAnswer.trades.filter((line) => !isReadable(line)).map((line) => JSON.stringify(line));
    return { ...rawAnswer, trades: rawAnswer.trades.filter(isReadable), unreadableLines };
  })
  .pipe(answerSchema)
  .refine(({ trades }) => trades.length > 0);

export const tradesQuestion: Question<PortfolioFacts, z.infer<typeof answerSchema>> = {
  format: formatSchema,
  answer: answerSchema,
  partialAnswer: partialAnswerSchema,
  promptOverrides: [],
  getSources: ({ sources }) => sources,
  listMockToolCalls,
  createMockDecision,
  createMockComment,
};

/** Parses `turnText`, the JSON answer of a deciding turn, into order requests. */
export function parseOrderRequests(turnText: string): {
  summary: string;
  agentNotes: string | null;
  drafts: OrderRequest[];
  /** The tool results that each line cites. */
  citedIds: string[][];
  unreadableLines: string[];
} {
  const { summary, notes, trades, unreadableLines = [] } = answerSchema.parse(JSON.parse(turnText));
  const orderRequests = trades.map(
    ({ stopLossPrice: stop, takeProfitPrice: target, evidence: _evidence, exitConditions, ...trade }, index) => ({
      line: index + 1,
      ...trade,
      ...(trade.action === "BUY" && exitConditions && { exitConditions }),
      quantity: toQuantity(trade.quantity),
      stopLossPrice: trade.action === "BUY" && stop ? toPrice(stop) : null,
      takeProfitPrice: trade.action === "BUY" && target ? toPrice(target) : null,
    }),
  );
  const citedIds = trades.map(({ evidence }) => evidence);
  return { summary, agentNotes: notes || null, drafts: orderRequests, citedIds, unreadableLines };
}
