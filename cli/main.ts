// The CLI's entry point. It maps errors to exit codes.
import { Command, CommanderError } from "commander";
import { defineCommands } from "./commands.ts";

const EXIT_FAILURE = 1;
const EXIT_USAGE_ERROR = 2;

export async function main(argv: string[]): Promise<void> {
  // `council logs RUN | head` closes the pipe early, so EPIPE and EIO are ignored.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
  const program = new Command("council")
    .description("LLM trading personas research the market and propose trades. Code checks them, and you decide.")
    .showHelpAfterError("Add --help to see the options and an example.")
    .exitOverride();
  defineCommands(program);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const isUsageError = error instanceof CommanderError;
    if (isUsageError && error.exitCode === 0) return;
    process.exitCode = isUsageError ? EXIT_USAGE_ERROR : EXIT_FAILURE;
    const { reportFailure } = await import("./output.ts");
    reportFailure(error, { json: argv.includes("--json"), printed: isUsageError });
  }
}
