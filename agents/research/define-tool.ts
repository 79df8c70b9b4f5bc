// The definition of a research tool: what a model is told about it. Its implementation is in `services/research`.
import { z } from "zod";
import { tickerSchema } from "../../domain/market/ticker.ts";

export interface ToolDefinition<Input extends z.ZodType = z.ZodType> {
  description: string;
  input: Input;
}

/** Every request repeats the definitions, so keep `description` to a sentence or two. Unknown keys are ignored. */
export function defineTool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
): ToolDefinition<z.ZodObject<Shape>> {
  return { description, input: z.object(shape) };
}

/** The JSON Schema of this is a plain string, which keeps the definitions short. */
export const toolTickerSchema = z.string().pipe(tickerSchema);
