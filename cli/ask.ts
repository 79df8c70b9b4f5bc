// Interactive prompts.
import { createInterface } from "node:readline/promises";
import { stripControlCharacters } from "../domain/core/text.ts";

/** Prompts with `question` and returns the answer. Returns an empty string if stdin is not a TTY. */
export async function readAnswer(question: string): Promise<string> {
  if (!process.stdin.isTTY) return "";
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal
    .question(`${stripControlCharacters(question)} `)
    .catch(() => "")
    .finally(() => terminal.close());
  return answer.trim();
}

export async function askConfirmation(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await readAnswer(`${question} [y/N]`));
}
