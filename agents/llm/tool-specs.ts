// Converts tool definitions to the JSON Schema that models receive.
import { z } from "zod";
import type { Dialogue } from "../../domain/llm/model.ts";

export function toToolSpecs(tools: Record<string, { description: string; input: z.ZodType }>): Dialogue["tools"] {
  return Object.entries(tools).map(([name, { description, input }]) => {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(input, { io: "input" });
    return { name, description, schema };
  });
}
