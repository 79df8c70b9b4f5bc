// The type of a research tool's implementation.
import type { z } from "zod";
import type { ToolDefinition } from "../../agents/research/define-tool.ts";
import type { ToolOutput } from "../../domain/research/fact.ts";
import type { ResearchContext } from "./context.ts";

export interface ToolHandler<Input, Context = ResearchContext> {
  /** Whether the tool is offered. Default: always. A tool whose source knows only today requires `context.isLive`. */
  isAvailable?(context: Context): boolean;
  /** A thrown error goes back to the model with its message. An empty result must never stand in for a failure. */
  run(input: Input, context: Context): Promise<ToolOutput>;
}

export type ToolHandlers<Definitions extends Record<string, ToolDefinition>, Context = ResearchContext> = {
  [Name in keyof Definitions]: ToolHandler<z.output<Definitions[Name]["input"]>, Context>;
};
