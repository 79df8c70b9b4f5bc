// Loads the prompt texts, and computes their version hash.
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { hashValue } from "../domain/core/hash.ts";

const PROMPTS_DIRECTORY = join(import.meta.dirname, "prompts");

/** Prompt texts by name. Line breaks that only wrap a paragraph are replaced with spaces. */
const promptTexts = new Map(
  readdirSync(PROMPTS_DIRECTORY).map((file) => [
    parse(file).name,
    readFileSync(join(PROMPTS_DIRECTORY, file), "utf8")
      .trim()
      .replace(/(?<=\S)\r?\n(?=[^\s-])/g, " "),
  ]),
);

/** Returns the text of `prompts/<name>.md`. */
export function loadPrompt(name: string): string {
  const text = promptTexts.get(name);
  if (text === undefined) throw new Error(`There is no prompt named ${name}`);
  return text;
}

export const PROMPT_VERSION = hashValue([...promptTexts].sort(([first], [second]) => first.localeCompare(second)));
