// Starts the terminal UI.
import { render } from "ink";
import { DomainError } from "../../../domain/core/errors.ts";
import { connectClient } from "../../client.ts";
import { writeStatusMessage } from "../../output.ts";
import { App } from "./app.tsx";

export async function startTui(): Promise<undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new DomainError("invalid", "The TUI needs a terminal. In a script, use `council kalshi ask`.");
  }
  await render(<App client={await connectClient()} />, { alternateScreen: true, interactive: true }).waitUntilExit();
  writeStatusMessage("The analyst and any orders go on without you. `council kalshi tui` comes back to them.");
  // Exit explicitly, because a pending long poll would keep the process alive.
  process.exit();
}
