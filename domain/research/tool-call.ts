// The stored record of a research tool's call.
import { z } from "zod";
import { factSchema, filingReferenceSchema } from "./fact.ts";

export const DEFAULT_MAX_TOOL_CALLS = 12;
export const MAX_TOOL_CALLS = 100;

export const toolCallSchema = z
  .object({
    id: z.string().meta({ description: "What the model cites, such as bull-2" }),
    step: z.string(),
    round: z.number().meta({ description: "Which response of the step requested it" }),
    tool: z.string(),
    input: z.string().meta({ description: "JSON, as the model wrote it" }),
    ticker: z.string().nullable(),
    failed: z.boolean(),
    isSourceFailure: z
      .boolean()
      .meta({ description: "It failed because its source did, and not for a bad argument or absent data" }),
    latencyMs: z.number(),
    startedAt: z.string(),
  })
  .meta({ id: "ToolCall" });
export type ToolCallSummary = z.infer<typeof toolCallSchema>;

export const toolCallLogSchema = toolCallSchema
  .extend({
    output: z.string().meta({ description: "The text that the model received" }),
    facts: z.array(factSchema),
    filing: filingReferenceSchema.nullable(),
  })
  .meta({ id: "ToolCallLog" });
export type ToolCallLog = z.infer<typeof toolCallLogSchema>;
