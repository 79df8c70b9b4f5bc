// The answer format of a backtest cell.
import { z } from "zod";
import { ACTIONS } from "../../domain/backtest/grading.ts";
import type { Question } from "../deliberation/turn.ts";
import { createTruncatedTextSchema, confidenceSchema } from "../llm/answer-fields.ts";
import { createMockComment, createMockDecision, type CallFacts } from "./mock.ts";

const formatSchema = z.object({ reasoning: z.string(), action: z.enum(ACTIONS), confidence: z.number() });

const answerSchema = z.object({
  action: z.string().trim().toUpperCase().pipe(z.enum(ACTIONS)),
  confidence: confidenceSchema,
  reasoning: createTruncatedTextSchema(1_000),
});

export const callQuestion: Question<CallFacts, z.infer<typeof answerSchema>> = {
  format: formatSchema,
  answer: answerSchema,
  // The default prompts mention a portfolio and the current date, which would encourage look-ahead from training data.
  promptOverrides: ["council", "agent", "scout", "decider"],
  getSources: () => [],
  createMockDecision,
  createMockComment,
};
