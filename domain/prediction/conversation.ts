// The events and limits of an analyst conversation.
import { z } from "zod";
import { JOB_STATUSES } from "../core/job.ts";
import { decimalSchema } from "../core/money.ts";
import type { Model } from "../llm/model.ts";

export const MAX_MESSAGE_CHARS = 8_000;
export const MAX_KNOWLEDGE_CHARS = 20_000;
/** The maximum number of model calls in one turn, regardless of their cost. */
export const MAX_ROUNDS = 30;

const stringSchema = z.string();

/** `key` correlates the events of one answer, or a tool call and its result. */
const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user"), text: stringSchema }),
  z.object({
    type: z.literal("delta"),
    key: stringSchema,
    text: stringSchema,
    from: z.number().meta({ description: "Where in the answer it starts. A retry starts at 0 again" }),
  }),
  z.object({
    type: z.literal("said"),
    key: stringSchema,
    text: stringSchema.meta({ description: "The whole answer, in place of its deltas" }),
    turnCostUsd: decimalSchema,
  }),
  z.object({ type: z.literal("call"), key: stringSchema, name: stringSchema, input: stringSchema }),
  z.object({ type: z.literal("question"), key: stringSchema, text: stringSchema, until: stringSchema }),
  z.object({ type: z.literal("result"), key: stringSchema, output: stringSchema, failed: z.boolean() }),
  z.object({
    type: z.literal("end"),
    status: z.enum(JOB_STATUSES),
    reason: stringSchema.nullable(),
    turnCostUsd: decimalSchema,
  }),
]);
export type AnalystEvent = z.infer<typeof eventSchema>;

export const numberedEventSchema = z.intersection(z.object({ number: z.number(), turnId: stringSchema }), eventSchema);
export type NumberedEvent = z.infer<typeof numberedEventSchema>;

export const conversationSchema = z
  .object({
    id: stringSchema,
    model: stringSchema,
    topic: stringSchema.meta({ description: "Its first message" }),
    startedAt: stringSchema,
    clearedAt: stringSchema.nullable(),
    summary: stringSchema.nullable(),
    costUsd: decimalSchema,
    runningTurnId: stringSchema.nullable(),
  })
  .meta({ id: "Conversation" });
export type Conversation = z.infer<typeof conversationSchema>;

/** The `author` of a knowledge base version that the user wrote. */
export const USER = "you";

export const knowledgeSchema = z
  .object({
    version: z.number(),
    text: stringSchema,
    author: stringSchema,
    note: stringSchema,
    createdAt: stringSchema,
  })
  .meta({ id: "Knowledge" });
export type Knowledge = z.infer<typeof knowledgeSchema>;

/** The parameters of a `turn` or `summary` job. */
export interface ConversationJob {
  conversationId: string;
  model: Model;
}
