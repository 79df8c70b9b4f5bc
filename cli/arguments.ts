// Parsers for command-line argument values.
import { InvalidArgumentError } from "commander";

export function parseWholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1 to 999999999.");
  return Number(text);
}

export function parseDate(text: string): string {
  const isValid = /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);
  if (!isValid) throw new InvalidArgumentError("It must be a date, such as 2025-03-14.");
  return text;
}

export function createChoiceParser(...choices: string[]): (text: string) => string {
  return (text) => {
    if (!choices.includes(text.toLowerCase())) throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
    return text.toLowerCase();
  };
}

/** Creates a parser for an option that can be repeated or given comma-separated values. */
export function createListParser<Value>(parse: (text: string) => Value): (text: string, previous?: Value[]) => Value[] {
  return (text, previous = []) => [...previous, ...text.split(",").map((item) => parse(item.trim()))];
}

export function createPairParser<Key>(
  parseKey: (text: string) => Key,
  example: string,
  valuePattern = /./,
): (text: string) => [Key, string] {
  return (text) => {
    const [, key, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
    if (key === undefined || value === undefined || !valuePattern.test(value))
      throw new InvalidArgumentError(`Expected KEY=VALUE, as in ${example}.`);
    return [parseKey(key), value];
  };
}

export const parseMode = createChoiceParser("simple", "debate", "research", "langgraph");

export function parseAmount(text: string): string {
  if (!/^\$?\d{1,12}(\.\d{1,8})?$/.test(text)) throw new InvalidArgumentError("It must be a number, such as 12.50.");
  return text.replace("$", "");
}
