// The answer format of a reply to a reviewer's question.
import { z } from "zod";
import { MOCK_LABEL } from "../../domain/llm/label.ts";
import type { Question } from "../deliberation/turn.ts";
import { citedIdsSchema, createProseSchema } from "../llm/answer-fields.ts";

export interface ReplyFacts {
  /** The reasoning of each proposed line, which is all that the `mock` can answer with. */
  reasons: string[];
}

const formatSchema = z.object({ answer: z.string(), evidence: z.array(z.string()) });

export const replyAnswerSchema = z.object({
  answer: createProseSchema(6_000).refine((text) => text !== "", "must not be empty"),
  evidence: citedIdsSchema,
});

function createMockAnswer({ reasons }: ReplyFacts): string {
  return [`[${MOCK_LABEL}] The rules cannot read a question, and can only repeat their reasons.`, ...reasons].join(" ");
}

export const replyQuestion: Question<ReplyFacts, z.infer<typeof replyAnswerSchema>> = {
  format: formatSchema,
  answer: replyAnswerSchema,
  promptOverrides: ["agent"],
  getSources: () => [],
  createMockDecision: (facts) => ({ answer: createMockAnswer(facts), evidence: [] }),
  createMockComment: createMockAnswer,
};
