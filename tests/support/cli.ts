// A fixture that runs the real CLI in a temporary home.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createRestClient, type Json, type Rest } from "./rest.ts";

const LAUNCHER = join(import.meta.dirname, "..", "..", "bin", "council.js");

export interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A user at a shell, in an empty folder with a home of their own. No real vendor's settings get in. */
export function createCliFixture(settings: Record<string, string> = {}) {
  const directory = mkdtempSync(join(tmpdir(), "council-user-"));
  const home = join(directory, "home");
  const machine = Object.entries(process.env).filter(
    ([name]) =>
      !/^(COUNCIL|TEMPORAL|DATABASE|OPENAI|ANTHROPIC|OLLAMA|GEMINI|OPENROUTER|DEEPSEEK|XAI|GROQ|MISTRAL|AZURE|SEC|FINNHUB|KALSHI)_/.test(
        name,
      ),
  );
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(machine),
    COUNCIL_HOME: home,
    COUNCIL_MARKET: "files",
    ...settings,
  };

  function spawnCli(args: string[], more: NodeJS.ProcessEnv = {}): ChildProcessWithoutNullStreams {
    return spawn(process.execPath, [LAUNCHER, ...args], { cwd: directory, env: { ...env, ...more } });
  }
  async function runCli(args: string[], more?: NodeJS.ProcessEnv): Promise<CommandResult> {
    const child = spawnCli(args, more);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code: child.exitCode, stdout, stderr };
  }
  async function runCliJson(...args: string[]): Promise<Json> {
    const { code, stdout, stderr } = await runCli([...args, "--json"]);
    if (code !== 0) throw new Error(`council ${args.join(" ")} exited with ${code}: ${stderr}${stdout}`);
    return JSON.parse(stdout);
  }
  return {
    directory,
    home,
    env,
    start: spawnCli,
    council: runCli,
    json: runCliJson,
    write(name: string, content: string | Uint8Array): string {
      writeFileSync(join(directory, name), content);
      return name;
    },
    /** Of the running server. */
    rest: (): Rest =>
      createRestClient(
        JSON.parse(readFileSync(join(home, "server.json"), "utf8")).url,
        env["COUNCIL_TOKEN"] ?? readFileSync(join(home, "token"), "utf8"),
      ),
    async leave(): Promise<void> {
      await runCli(["stop"]);
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

export type CliFixture = ReturnType<typeof createCliFixture>;
