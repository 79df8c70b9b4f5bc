// Defines the `models` commands.
import type { Command } from "commander";
import { defineCommand, defineGroup } from "./define.ts";

export function defineModelCommands(program: Command): void {
  const models = defineGroup(program, "models", "list the models that your keys reach", "models list");
  defineCommand(
    models,
    "list",
    "list the models that your keys reach, with prices and cutoffs",
    "models list --provider gemini",
    async () => (await import("./models.ts")).listModels,
  ).option("--provider <name>", "ask only this provider");
}
