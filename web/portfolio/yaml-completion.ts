// Completes the keys and choices of a persona's YAML.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Text } from "@codemirror/state";
import type { PersonaField } from "../../domain/portfolio/persona-fields.ts";

/** Returns the top-level key above line `lineNumber`. A persona's blocks are nested only one level deep. */
function findParentKey(document: Text, lineNumber: number): string {
  for (let number = lineNumber - 1; number > 0; number--) {
    const [, key] = /^([\w-]+):/.exec(document.line(number).text) ?? [];
    if (key !== undefined) return key;
  }
  return "";
}

export function completePersona(fields: readonly PersonaField[], context: CompletionContext): CompletionResult | null {
  const { doc: document } = context.state;
  const line = document.lineAt(context.pos);
  const match = /^( *)(?:(\w+): +)?([\w-]*)$/.exec(line.text.slice(0, context.pos - line.from));
  if (!match) return null;
  const [, indentation, key, prefix = ""] = match;
  const parentPath = indentation ? findParentKey(document, line.number) : "";
  const siblings = fields.filter(({ path }) => path.slice(0, -1).join() === parentPath);
  const range = { from: context.pos - prefix.length, validFor: /^[\w-]*$/ };
  if (key !== undefined) {
    const choices = siblings.find(({ path }) => path.at(-1) === key)?.choices ?? [];
    return { ...range, options: choices.map((label) => ({ label })) };
  }
  if (prefix === "" && !context.explicit) return null;
  const options = siblings.map(({ path, isBlock, defaultValue }) => {
    const label = path.at(-1) as string;
    const suffix = line.text.includes(":") ? "" : isBlock ? ":\n  " : ": ";
    return { label, apply: label + suffix, detail: defaultValue === null ? undefined : `default ${defaultValue}` };
  });
  return { ...range, options };
}
