// Drives the terminal UI through tmux.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import which from "which";
import type { CliFixture } from "./cli.ts";
import { waitUntil } from "./rest.ts";

export const hasTmux = which.sync("tmux", { nothrow: true }) !== null;

/** The TUI in a tmux server of its own. */
export function openTui(user: CliFixture, columns: number, rows: number) {
  const socket = join(user.directory, `tmux-${Date.now()}`);
  const runTmux = (...args: string[]): string =>
    execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], { env: user.env, encoding: "utf8" });
  const launcher = join(import.meta.dirname, "..", "..", "bin", "council.js");
  runTmux(
    "new-session",
    "-d",
    "-x",
    String(columns),
    "-y",
    String(rows),
    "-c",
    user.directory,
    process.execPath,
    launcher,
    "kalshi",
    "tui",
  );
  const captureScreen = (...options: string[]): string => runTmux("capture-pane", "-p", ...options);
  const waitForScreenText = (expected: string): Promise<string> =>
    waitUntil(() => captureScreen().includes(expected) && captureScreen(), 20_000).catch(() =>
      Promise.reject(new Error(`No "${expected}" in:\n${captureScreen()}`)),
    ) as Promise<string>;
  return {
    screen: captureScreen,
    shows: waitForScreenText,
    title: (): string => runTmux("display-message", "-p", "#{pane_title}"),
    press: (...keys: string[]): string => runTmux("send-keys", ...keys),
    paste: (text: string): string => runTmux("set-buffer", "--", text, ";", "paste-buffer", "-p"),
    async say(text: string): Promise<void> {
      runTmux("send-keys", "-l", text);
      await waitForScreenText(text.slice(-20));
      runTmux("send-keys", "Enter");
    },
    close: (): string => runTmux("kill-server"),
  };
}
