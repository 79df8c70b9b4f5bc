// A reviewer's question about a proposal, and the agent's reply.
import { z } from "zod";
import { capSchema, jobSchema } from "../core/job.ts";
import { createTextSchema } from "../core/schema.ts";
import { evidenceSchema } from "./evidence.ts";

export const questionRequestSchema = z.strictObject({
  question: createTextSchema(2_000).min(1, "must not be empty"),
  maxCostUsd: capSchema.optional().meta({ description: "Default: the persona's max_cost_per_run" }),
});
export type QuestionRequest = z.infer<typeof questionRequestSchema>;

/** The stored input of the job. */
export interface QuestionInput {
  proposalId: string;
  question: string;
  model: string;
}

export const replyResultSchema = z.object({ answer: z.string(), evidence: evidenceSchema, notes: z.array(z.string()) });
export type ReplyResult = z.infer<typeof replyResultSchema>;

export const proposalQuestionSchema = jobSchema
  .extend({ proposalId: z.string(), question: z.string(), model: z.string(), ...replyResultSchema.partial().shape })
  .meta({ id: "ProposalQuestion", description: "The answer and its evidence are present once it is done" });
export type ProposalQuestion = z.infer<typeof proposalQuestionSchema>;
