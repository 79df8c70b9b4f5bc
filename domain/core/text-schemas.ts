// Schemas that parse the string values of YAML and `.env` files.
import Big from "big.js";
import { z } from "zod";
import { formatSuggestion, toSingleLine } from "./text.ts";

const NUMBER_PATTERN = /^\+?\$?\s*(\d+(?:_\d+)*|[1-9]\d{0,2}(?:,\d{3})+|(?=\.\d))(\.\d*)?(e[+-]?\d{1,2})?\s*(%?)$/i;

/**
 * Returns a schema that parses text such as 10000, 10_000, $10,000.00 or 1% to an exact decimal string from `min` to
 * `max`.
 */
export function createDecimalTextSchema(min: number, max: number): z.ZodType<string, string> {
  return z.string().transform((text, context) => {
    const [, integerPart, fraction = "", exponent = "", percentSign] = NUMBER_PATTERN.exec(text.trim()) ?? [];
    const digits = integerPart === undefined ? undefined : `0${integerPart.replace(/[_,]/g, "")}${fraction}${exponent}`;
    const value = digits === undefined ? undefined : Big(digits).times(percentSign ? "0.01" : 1);
    if (value?.gte(min) && value.lte(max)) return value.toFixed();
    const range = `from ${min} to ${max.toLocaleString("en-US")}${max < 1 ? " (0.01 is 1%)" : ""}`;
    const hint = value === undefined && text.includes(",") ? ". Write decimals with a point" : "";
    context.addIssue({ code: "custom", message: `must be a number ${range}, not "${toSingleLine(text, 40)}"${hint}` });
    return z.NEVER;
  });
}

export function createIntegerTextSchema(min: number, max: number): z.ZodType<number, string> {
  return createDecimalTextSchema(min, max).transform(Number).refine(Number.isInteger, "must be a whole number");
}

export const booleanTextSchema = z.string().trim().pipe(z.stringbool("must be true or false"));

export function createChoiceTextSchema<const Choice extends string>(
  choices: readonly Choice[],
  aliases: Record<string, NoInfer<Choice>> = {},
): z.ZodType<Choice, string> {
  return z.string().transform((text, context) => {
    const word = text.trim().toLowerCase();
    const choice = Object.hasOwn(aliases, word) ? aliases[word] : choices.find((candidate) => candidate === word);
    if (choice !== undefined) return choice;
    const message = `must be one of ${choices.join(", ")}, not "${toSingleLine(text, 40)}".${formatSuggestion(word, choices)}`;
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });
}

export const urlTextSchema = z
  .url({ protocol: /^https?$/, error: "must be an address that starts with http:// or https://" })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "must not contain a user name or password")
  .transform((url) => url.replace(/\/+$/, ""));
