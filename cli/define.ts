// Helpers that define commands. A command's handler is imported only when it runs, which keeps `--help` fast.
import type { Command } from "commander";
import type { Output } from "./output.ts";

type Action = (...args: never[]) => Promise<Output | undefined>;

export function defineGroup(parent: Command, usage: string, description: string, example: string): Command {
  return parent.command(usage).description(description).addHelpText("after", `\nExample:\n  council ${example}`);
}

export function defineCommand(
  parent: Command,
  usage: string,
  description: string,
  example: string,
  loadAction: () => Promise<Action>,
): Command {
  return defineGroup(parent, usage, description, example)
    .option("--json", "print one JSON value")
    .action(async (...args: unknown[]) => {
      const [action, { printOutput }] = await Promise.all([loadAction(), import("./output.ts")]);
      const output = await action(...(args.slice(0, -1) as never[]));
      if (output) printOutput(output, (args.at(-1) as Command).opts());
    });
}
